//! Launching a fused kernel without waiting for its compiler. Until a thread has compiled it, the
//! interpreter runs it, and gives the same bits.

use super::emit::{self, Source};
use super::interpreter::{self, Interpreted};
use super::steps::Kernel;
use super::toolchain::{self, Toolchain};
use crate::backend::background::Job;
use crate::backend::{process, workers};
use crate::error::{Kind, Result};
use crate::lock::Locked;
use crate::notice;
use crate::ops::cache::{self, Key};
use crate::ops::launch::{Argument, Call};
use crate::ops::plan::Plan;
use crate::runtime::core::device::Device;
use crate::runtime::work::profile;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

/// About as many steps as are interpreted in the time of a compilation: by a GPU, and by a core.
const MOST_INTERPRETED_STEPS: [usize; 2] = [1 << 33, 1 << 29];
/// Past this, those that have been compiled are forgotten. They are on the disk.
const MOST_AWAITED: usize = 256;

/// Tests set this, to run each kernel in a known way.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Preference {
    #[default]
    Soonest,
    Compiled,
    Interpreted,
}

pub static PREFERENCE: Locked<Cell<Preference>> = Locked::new();

/// A kernel that a thread has been given to compile.
struct Awaited {
    job: Job,
    source: Source,
    toolchain: Rc<Toolchain>,
    has_failed: Cell<bool>,
}

/// By the device's number, and the kernel's identity.
type AwaitedKernels = HashMap<(i32, Vec<u8>), Rc<Awaited>>;

static AWAITED: Locked<RefCell<AwaitedKernels>> = Locked::new();

enum Choice {
    Compiled(Plan),
    Interpreted(Rc<Plan>, Interpreted),
}

/// # Safety
/// As for `Call::new`, and the kernel expects so many blocks.
pub(super) unsafe fn launch(
    device: &Rc<Device>,
    kernel: &Kernel,
    len: usize,
    blocks: usize,
    arguments: &[Argument],
) -> Result<()> {
    let key = || Key::Fused(kernel.identity());
    let is_sought = PREFERENCE.get() != Preference::Interpreted;
    let plan = match is_sought.then(|| cache::find(device, key())).flatten() {
        Some(plan) => plan,
        None => match choose(device, kernel, len, arguments)? {
            Choice::Compiled(plan) => cache::keep(key(), plan),
            Choice::Interpreted(plan, program) => {
                return unsafe { program.launch(&plan, len, blocks) };
            }
        },
    };
    let call = unsafe { Call::new(&plan, 0..len, arguments)?.with_blocks(blocks) };
    call.enqueue().map(drop)
}

fn choose(
    device: &Rc<Device>,
    kernel: &Kernel,
    len: usize,
    arguments: &[Argument],
) -> Result<Choice> {
    let most = match device.is_cpu() {
        true => MOST_INTERPRETED_STEPS[1] * workers::threads(),
        false => MOST_INTERPRETED_STEPS[0],
    };
    let is_brief = len.saturating_mul(kernel.steps.len()) <= most;
    let may_interpret = is_brief && PREFERENCE.get() != Preference::Compiled;
    let program = (may_interpret.then(|| Interpreted::of(kernel, arguments))).transpose()?;
    let (program, key) = (program.flatten(), (device.ordinal, kernel.identity()));
    let known = AWAITED.borrow().get(&key).cloned();
    let awaited = match known {
        Some(awaited) => awaited,
        None => {
            let (toolchain, source) = (toolchain::current(device)?, emit::source(kernel));
            let can_interpret = program.is_some() && toolchain.matches_interpreter;
            if can_interpret && PREFERENCE.get() == Preference::Interpreted {
                interpreter::wait_until_ready(device)?;
            } else if let Some(plan) = toolchain.load_cached(device, &source)? {
                return Ok(Choice::Compiled(plan));
            }
            let job = can_interpret.then(|| toolchain.start_compiling(device, &source));
            let Some(job) = job.transpose()?.flatten() else {
                return toolchain.compile_now(device, &source).map(Choice::Compiled);
            };
            let mut all = AWAITED.borrow_mut();
            if all.len() >= MOST_AWAITED {
                all.retain(|_, other| other.job.outcome().is_none());
            }
            let awaited = Awaited {
                job,
                source,
                toolchain,
                has_failed: Cell::new(false),
            };
            all.entry(key.clone()).or_insert(Rc::new(awaited)).clone()
        }
    };
    let choice = first_ready(device, kernel, &awaited, program);
    let was_stopped =
        matches!(awaited.job.outcome(), Some(Err(error)) if error.kind == Kind::Interrupt);
    if was_stopped || !matches!(choice, Ok(Choice::Interpreted(..))) {
        AWAITED.borrow_mut().remove(&key);
    }
    choice
}

/// Only the driver's first compilation of the interpreter leaves neither ready.
fn first_ready(
    device: &Rc<Device>,
    kernel: &Kernel,
    awaited: &Awaited,
    program: Option<Interpreted>,
) -> Result<Choice> {
    let Awaited {
        job,
        source,
        toolchain,
        has_failed,
    } = awaited;
    loop {
        let interpreter = program
            .as_ref()
            .map(|_| interpreter::plan(device, kernel.ending));
        let interpreter = interpreter.transpose()?.flatten();
        let is_forced = interpreter.is_some() && PREFERENCE.get() == Preference::Interpreted;
        match (job.outcome().filter(|_| !is_forced), interpreter) {
            (Some(Ok(images)), _) => {
                return toolchain
                    .load_first(device, source, images)
                    .map(Choice::Compiled);
            }
            (Some(Err(_)), None) => {
                return toolchain.compile_now(device, source).map(Choice::Compiled);
            }
            (failure, Some(plan)) => {
                if let Some(Err(error)) = failure
                    && error.kind != Kind::Interrupt
                    && !has_failed.replace(true)
                {
                    notice::inform(format!(
                        "A kernel runs uncompiled, and so slowly. {}",
                        error.message
                    ));
                }
                return Ok(Choice::Interpreted(plan, program.expect("it has a plan")));
            }
            (None, None) => profile::compiling(|| {
                while job.outcome().is_none()
                    && !(program.is_some() && interpreter::has_arrived(device))
                {
                    process::check_interrupt()?;
                    std::thread::sleep(Duration::from_millis(1));
                }
                Ok(())
            })?,
        }
    }
}
