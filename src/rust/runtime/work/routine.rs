//! Running a routine of one of the device's libraries, in a workspace that the ledger counts.

use super::label::Label;
use super::profile;
use crate::backend::Backend;
use crate::backend::routine::{Routine, Workspace};
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::core::memory;
use crate::runtime::core::queue::Queue;
use std::rc::Rc;

/// Queues it in the default stream. A graph cannot hold it, so no capture may be open. `path` is that
/// of the library.
///
/// # Safety
/// `routine` meets the contract of `Backend`.
pub unsafe fn enqueue(device: &Rc<Device>, routine: &Routine, path: &str) -> Result<()> {
    let queue = Queue::default_of(device);
    let run = |workspace| unsafe {
        move |backend: &dyn Backend| backend.run_routine(queue.handle(), routine, path, workspace)
    };
    // Starting a library takes memory that the ledger does not know of.
    let bytes = memory::call_with_room(device, run(None))?;
    // The pool orders its next use after this.
    let room = Buffer::pooled(device, Type::Raw, bytes)?;
    let address = room.address()?;
    let name = Rc::from(routine.library().title(device.is_cpu()));
    device.note_launch(&name);
    queue.enter()?;
    profile::around(queue, &Label::Library(name), || {
        device.note_busy();
        device
            .call(run(Some(Workspace { address, bytes })))
            .map(drop)
    })?;
    // The CPU has done the work already, and this ends its row in a profile.
    if device.is_cpu() {
        device.finish()?;
    }
    Ok(())
}
