//! Running an element-wise kernel from R vectors to R vectors, a chunk at a time.

use super::{capture, profile};
use crate::backend::Pipeline;
use crate::error::Result;
use crate::runtime::core::device::Device;
use crate::runtime::core::memory;
use crate::runtime::core::module::Module;

pub fn forbid_in_capture(device: &Device) -> Result<()> {
    capture::forbid_on(device, "A computation on R vectors (unlike one on buffers)")
}

/// Returns once every output is filled.
///
/// # Safety
/// The job's launches are of `module`, and touch only their chunk and memory that stays alive.
pub unsafe fn run(module: &Module, job: &Pipeline) -> Result<()> {
    let device = module.device();
    forbid_in_capture(device)?;
    if job.len == 0 {
        return Ok(());
    }
    device.finish()?;
    let stream = device.join_streams()?;
    let spans = memory::call_with_room(device, |backend| {
        device.note_busy();
        device.note_launch(&module.name);
        unsafe { backend.pipeline(stream, job) }
    })?;
    device.note_idle();
    profile::add_spans(device, &module.name, spans);
    Ok(())
}
