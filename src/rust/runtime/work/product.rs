//! A matrix product by the device's BLAS: cuBLAS on a card, and R's own on the CPU.

use super::label::Label;
use super::profile;
use crate::backend::blas::Product;
use crate::error::Result;
use crate::runtime::core::device::Device;
use crate::runtime::core::memory;
use crate::runtime::core::queue::Queue;
use std::rc::Rc;

/// Queues it in the default stream. A graph cannot hold it, so no capture may be open.
///
/// # Safety
/// `product` meets the contract of `Backend`.
pub unsafe fn enqueue(device: &Rc<Device>, product: &Product) -> Result<()> {
    let queue = Queue::default_of(device);
    let name = Rc::from(if device.is_cpu() { "BLAS" } else { "cuBLAS" });
    device.note_launch(&name);
    queue.enter()?;
    profile::around(queue, &Label::Library(name), || {
        memory::call_with_room(device, |backend| {
            // Making room waits for the device, which is then taken to be idle.
            device.note_busy();
            unsafe { backend.multiply(queue.handle(), product) }
        })
    })?;
    // The CPU has done the work already, and this ends its row in a profile.
    if device.is_cpu() {
        device.finish()?;
    }
    Ok(())
}
