//! What each of the driver's statuses means for the user. The numbers are those of `CUresult`.

use crate::error::Error;

pub const STUB_LIBRARY: u32 = 34;
pub const NO_DEVICE: u32 = 100;
pub const NOT_READY: u32 = 600;

pub const UPGRADE: &str = "Install driver 470 or later.";

/// The driver's status behind an error.
pub fn of(error: &Error) -> Option<u32> {
    error
        .fields
        .iter()
        .find(|field| field.0 == "status")
        .map(|field| field.1 as u32)
}

/// The error for a call of `function`. `name` spells the status out.
pub fn explain(function: &str, status: u32, name: impl Fn() -> String) -> Error {
    let failed = |remedy: &str| format!("{function} failed with {}. {remedy}", name());
    let error = match (status, lasting_cause(status)) {
        // Polling meets this one often, and nobody reads its text.
        (NOT_READY, _) => Error::driver(String::new()),
        (_, Some(cause)) => Error::fault(format!("{cause}: {}", name())),
        (2, _) => Error::memory(failed("Free some memory on the card.")),
        (701, _) => Error::argument(failed("Launch fewer threads in a block.")),
        (720, _) => Error::argument(failed("Launch fewer blocks, so that all can run at once.")),
        _ => Error::driver(failed(remedy(status))),
    };
    error.with("status", status.into())
}

/// For the statuses after which the process can do no more CUDA work.
fn lasting_cause(status: u32) -> Option<&'static str> {
    Some(match status {
        214 | 220 | 226 => "The card reported a hardware error",
        700 | 717 => "A kernel used an invalid address",
        702 => {
            "A display's watchdog ended a long kernel (split the work into shorter launches, or \
             use a card that drives no display)"
        }
        710 => "An assertion failed in a kernel",
        714 | 715 | 718 | 719 => "A kernel crashed",
        716 => "A kernel used an invalid address, not aligned for its type",
        721 => "A kernel ended without freeing its tensor memory",
        810 => "The MPS server has terminated this client",
        911 => "A device that CUDA was waiting for reported an error",
        _ => return None,
    })
}

fn remedy(status: u32) -> &'static str {
    match status {
        36 => "This call needs a newer driver: upgrade it.",
        46 => "The card is busy or in exclusive mode: see smi_processes().",
        102 => "This virtual GPU has no licence: ask its administrator for one.",
        209 | 218 | 222 => {
            "The driver cannot load this code: give no `-arch` option for another card, and \
             use an NVRTC no newer than the driver, which cur::cuda_install() fetches."
        }
        221 => {
            "The driver's compiler, libnvidia-ptxjitcompiler.so.1, is missing: reinstall the \
             driver, or pass all of it into the container."
        }
        223 => "The driver is forbidden to compile PTX: unset CUDA_DISABLE_PTX_JIT and restart R.",
        709 => "Another library has reset the card under cur: restart R.",
        802 | 919 => {
            "The system is not ready for CUDA: check that the driver's daemons, such as \
             nvidia-fabricmanager, are running, and then restart R."
        }
        803 => {
            "The driver's library and kernel module differ in version: reboot, or reinstall the \
             driver. If LD_LIBRARY_PATH has a toolkit's `compat` folder, take that off first."
        }
        804 => {
            "A forward compatibility library (cuda-compat) was loaded in place of the driver's \
             own, and does not support this card: take its `compat` folder off the loader's path, \
             or hide the card with CUDA_VISIBLE_DEVICES, and restart R."
        }
        805..=807 => {
            "The MPS server does not answer: check nvidia-cuda-mps-control and \
             CUDA_MPS_PIPE_DIRECTORY, and then restart R."
        }
        808 | 809 => {
            "The MPS server has no room for another client: run fewer processes on the card."
        }
        _ => "Run cuda_sitrep() to check the driver, or use the CPU with cudaSetDevice(\"cpu\").",
    }
}
