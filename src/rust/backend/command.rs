//! Running another program so that Ctrl-C stops it. R's `system()` ignores Ctrl-C while it waits.

use crate::error::{Error, Result};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(1);

/// Says whether it succeeded. It is stopped as soon as `check_interrupt` fails.
pub fn run(command: &mut Command, check_interrupt: &dyn Fn() -> Result<()>) -> Result<bool> {
    let failed = |cause: io::Error| {
        Error::compile(format!(
            "Cannot run the C++ compiler: {cause}. Check the limits on processes and memory."
        ))
    };
    // In a group of its own, it can be stopped along with all that it has started.
    let mut child = command
        .stdin(Stdio::null())
        .process_group(0)
        .spawn()
        .map_err(failed)?;
    loop {
        if let Err(interrupt) = check_interrupt() {
            // SAFETY: the child has not been waited for, so the group's number is still its own.
            unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
            child.wait().ok();
            return Err(interrupt);
        }
        if let Some(status) = child.try_wait().map_err(failed)? {
            return Ok(status.success());
        }
        std::thread::sleep(POLL);
    }
}
