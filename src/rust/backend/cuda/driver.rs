//! Finding the driver, starting it, and asking it about cards without opening a context.

use super::api::{Api, out_value};
use super::status;
use crate::backend::{DETAILS, Properties, process};
use crate::error::{Error, Result};
use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::{CUdevice, CUdevice_attribute as Attribute};
use libloading::Library;
use std::ffi::CStr;
use std::path::PathBuf;
use std::sync::OnceLock;

/// Never `libcuda.so`: that name is for linking, and toolkits ship a stub under it.
const LIBRARY: &str = "libcuda.so.1";

/// Where to look on if the loader's first answer is a stub all the same.
const SYSTEM_FOLDERS: [&str; 5] = [
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib/wsl/lib",
    "/usr/local/nvidia/lib64",
];

/// The attribute behind each of `backend::DETAILS`.
const DETAIL_ATTRIBUTES: [Attribute; DETAILS.len()] = [
    CU_DEVICE_ATTRIBUTE_WARP_SIZE,
    CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK,
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
    CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY,
    CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
    CU_DEVICE_ATTRIBUTE_CLOCK_RATE,
    CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH,
    CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT,
    CU_DEVICE_ATTRIBUTE_ECC_ENABLED,
];

pub struct Driver {
    pub(super) api: Api,
    /// As in `cuDriverGetVersion`: 12080 is CUDA 12.8.
    pub version: i32,
    pub device_count: i32,
    process: u32,
}

pub enum State {
    Ready(Box<Driver>),
    /// No driver or no card, and which.
    Absent(&'static str),
    Broken(Error),
}

static STATE: OnceLock<State> = OnceLock::new();

/// Starts the driver if nothing has yet. That fixes CUDA_VISIBLE_DEVICES and rules out CUDA in
/// forked children, so it happens at first use and never at load.
pub fn state() -> &'static State {
    STATE.get_or_init(find)
}

pub fn state_if_started() -> Option<&'static State> {
    STATE.get()
}

fn find() -> State {
    let first = start(LIBRARY.into());
    if let Some(state) = first {
        return state;
    }
    let path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain(SYSTEM_FOLDERS.map(PathBuf::from));
    let found = folders
        .map(|folder| folder.join(LIBRARY))
        .filter(|file| file.exists())
        .find_map(start);
    found.unwrap_or(State::Absent(
        "the only NVIDIA driver found is a toolkit's stub",
    ))
}

/// `None` for a stub.
fn start(file: PathBuf) -> Option<State> {
    // SAFETY: the driver's initialisers have no preconditions.
    let api = match unsafe { Library::new(&file) } {
        Ok(library) => Api::new(library),
        Err(error) => {
            let cause =
                std::error::Error::source(&error).map_or(error.to_string(), |e| e.to_string());
            // The loader's text starts with the bare name only when it found no such file.
            return Some(if cause.starts_with(&format!("{LIBRARY}: ")) {
                State::Absent("no NVIDIA driver is installed")
            } else {
                State::Broken(Error::driver(format!(
                    "The NVIDIA driver could not be loaded ({cause}). Reinstall it, or use the CPU \
                     with cudaSetDevice(\"cpu\")."
                )))
            });
        }
    };
    // SAFETY: each answer goes to a live integer.
    let started = unsafe {
        api.cuInit(0).and_then(|()| {
            Ok((
                out_value(|out| api.cuDriverGetVersion(out))?,
                out_value(|out| api.cuDeviceGetCount(out))?,
            ))
        })
    };
    let no_card = State::Absent("the NVIDIA driver sees no card");
    let state = match started {
        Ok((_, 0)) => no_card,
        Ok((version, device_count)) => {
            let process = process::identity();
            return Some(State::Ready(Box::new(Driver {
                api,
                version,
                device_count,
                process,
            })));
        }
        Err(error) => match status::of(&error) {
            Some(status::STUB_LIBRARY) => return None,
            Some(status::NO_DEVICE) => no_card,
            // What the driver says when another package started it before the fork.
            Some(3) if process::identity() != 0 => State::Broken(fork_error()),
            _ => State::Broken(error),
        },
    };
    // A driver that has been started is not safe to unload.
    std::mem::forget(api);
    Some(state)
}

pub fn fork_error() -> Error {
    Error::fork(
        "CUDA was started before this process was forked, and cannot be used in the child. Use \
         parallel::makeCluster() and cuda_assign() instead of mclapply(), or leave the GPU alone \
         until after the fork.",
    )
}

impl Driver {
    pub fn check_process(&self) -> Result<()> {
        if self.process == process::identity() {
            Ok(())
        } else {
            Err(fork_error())
        }
    }

    pub fn missing_symbols(&self) -> Vec<&'static str> {
        self.api.missing_symbols()
    }

    pub(super) fn device(&self, ordinal: i32) -> Result<CUdevice> {
        self.check_process()?;
        // SAFETY: the answer goes to a live integer.
        out_value(|out| unsafe { self.api.cuDeviceGet(out, ordinal) })
    }

    /// As NVML and nvidia-smi write it. A MIG partition has a UUID apart from its card's, and its
    /// profile in its name.
    fn uuid(&self, device: CUdevice, name: &str) -> Option<String> {
        // SAFETY: each answer goes to 16 bytes.
        let (card, own) = unsafe {
            (
                out_value(|out: *mut [u8; 16]| self.api.cuDeviceGetUuid(out.cast(), device)).ok(),
                out_value(|out: *mut [u8; 16]| self.api.cuDeviceGetUuid_v2(out.cast(), device))
                    .ok()?,
            )
        };
        let is_partition = card.is_some_and(|card| card != own) || name.contains(" MIG ");
        Some(format_uuid(if is_partition { "MIG" } else { "GPU" }, own))
    }

    /// `number` is a `cudaDeviceAttr`. `None` if the driver does not know it.
    pub fn attribute(&self, ordinal: i32, number: i32) -> Result<Option<i32>> {
        Ok(self.api.attribute_by_number(number, self.device(ordinal)?))
    }

    pub fn properties(&self, ordinal: i32) -> Result<Properties> {
        let (api, device) = (&self.api, self.device(ordinal)?);
        // SAFETY, here and below: each answer goes to memory of its size.
        let attribute =
            |which| out_value(|out| unsafe { api.cuDeviceGetAttribute(out, which, device) });
        let size = |which| attribute(which).map(|value| value as u32);
        let mut name = [0u8; 256];
        unsafe { api.cuDeviceGetName(name.as_mut_ptr().cast(), 255, device) }?;
        let name = CStr::from_bytes_until_nul(&name)
            .unwrap_or_default()
            .to_string_lossy();
        let pci_bus_id = || -> Result<String> {
            let domain = size(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)?;
            let (bus, slot) = (
                size(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)?,
                size(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)?,
            );
            Ok(format!("{domain:08X}:{bus:02X}:{slot:02X}.0"))
        };
        Ok(Properties {
            uuid: self.uuid(device, &name),
            name: name.into(),
            pci_bus_id: pci_bus_id().ok(),
            total_memory: out_value(|out| unsafe { api.cuDeviceTotalMem_v2(out, device) })?,
            shares_host_memory: attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0,
            compute_capability: Some((
                size(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                size(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            )),
            multiprocessors: size(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            max_threads: size(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            max_block: [
                size(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
                size(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
                size(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
            ],
            max_grid: [
                size(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
                size(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
                size(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
            ],
            shared_per_block: size(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?,
            shared_opt_in: size(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
                .max(size(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?),
            details: DETAIL_ATTRIBUTES.map(|which| attribute(which).ok()),
        })
    }
}

fn format_uuid(prefix: &str, bytes: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    format!(
        "{prefix}-{}-{}-{}-{}-{}",
        &hex[..8],
        &hex[8..12],
        &hex[12..16],
        &hex[16..20],
        &hex[20..]
    )
}
