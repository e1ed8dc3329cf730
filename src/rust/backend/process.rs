//! Facts about this process: Ctrl-C and forks.

use crate::error::{Error, Kind, Result};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

static PENDING: OnceLock<&AtomicI32> = OnceLock::new();
static INTERRUPTIBLE: AtomicBool = AtomicBool::new(true);
static FORKS: AtomicU32 = AtomicU32::new(0);
/// When waits are to end as if by Ctrl-C, on the scale of `milliseconds`. 0 for never.
static DEADLINE: AtomicU64 = AtomicU64::new(0);
static DEADLINE_STRUCK: AtomicBool = AtomicBool::new(false);

/// Takes R's flag for a pending Ctrl-C, which any thread may read, whereas only R may act on it.
pub fn watch(pending: &'static AtomicI32) {
    extern "C" fn count_fork() {
        FORKS.fetch_add(1, Relaxed);
    }
    if PENDING.set(pending).is_ok() {
        // SAFETY: the library is never unloaded, so the handler stays valid.
        unsafe { libc::pthread_atfork(None, None, Some(count_fork)) };
    }
}

/// A Ctrl-C during `work` is lost, so that must be brief.
pub fn ignoring_ctrl_c<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: all zeros is a valid action, and the one that was in place is put back.
    unsafe {
        let [mut ignore, mut before]: [libc::sigaction; 2] = std::mem::zeroed();
        ignore.sa_sigaction = libc::SIG_IGN;
        libc::sigaction(libc::SIGINT, &ignore, &mut before);
        let outcome = work();
        libc::sigaction(libc::SIGINT, &before, std::ptr::null_mut());
        outcome
    }
}

/// False while R code has suspended interrupts. Gives the earlier value.
pub fn set_interruptible(interruptible: bool) -> bool {
    INTERRUPTIBLE.swap(interruptible, Relaxed)
}

fn milliseconds() -> u64 {
    static START: OnceLock<Instant> = OnceLock::new();
    START.get_or_init(Instant::now).elapsed().as_millis() as u64
}

/// Runs `work`, whose waits end after `patience` as they would at Ctrl-C. Says whether one did.
pub fn interrupt_after<T>(patience: Duration, work: impl FnOnce() -> T) -> (T, bool) {
    struct Disarm;
    impl Drop for Disarm {
        fn drop(&mut self) {
            DEADLINE.store(0, Relaxed);
        }
    }
    let _disarm = Disarm;
    DEADLINE.store(milliseconds() + patience.as_millis() as u64, Relaxed);
    (work(), DEADLINE_STRUCK.swap(false, Relaxed))
}

fn is_past_deadline() -> bool {
    let deadline = DEADLINE.load(Relaxed);
    let is_past = deadline != 0 && milliseconds() >= deadline;
    if is_past {
        DEADLINE_STRUCK.store(true, Relaxed);
    }
    is_past
}

pub fn is_ctrl_c_pending() -> bool {
    PENDING
        .get()
        .is_some_and(|pending| pending.load(Relaxed) != 0)
}

pub fn check_interrupt() -> Result<()> {
    if INTERRUPTIBLE.load(Relaxed) && (is_ctrl_c_pending() || is_past_deadline()) {
        return Err(Error::new(Kind::Interrupt, "The call was interrupted."));
    }
    Ok(())
}

/// Differs between a process and its forked child, and costs no system call.
pub fn identity() -> u32 {
    FORKS.load(Relaxed)
}
