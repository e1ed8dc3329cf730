//! Obtaining and giving back a device's memory, and what happens when it runs short.

use super::device::{Device, describe};
use super::ledger::Usage;
use super::pool::size_class;
use super::{collection, session};
use crate::backend::{Address, Backend, MemoryInfo, Resource, Space, process};
use crate::error::{Error, Kind, Result, format_bytes};
use std::cell::Cell;

/// How a block is obtained.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// From the driver, at its exact size, and back to the driver when freed.
    Exact,
    Pooled,
    Pinned,
}

impl Origin {
    fn resource(self, address: Address) -> Resource {
        match self {
            Self::Pinned => Resource::Pinned(address),
            _ => Resource::Memory(address),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Allocation {
    pub address: Address,
    /// As asked for.
    bytes: usize,
    /// As obtained.
    size: usize,
    origin: Origin,
}

thread_local! {
    static LIMIT: Cell<usize> = const { Cell::new(usize::MAX) };
}

pub fn set_limit(limit: Option<usize>) {
    LIMIT.set(limit.unwrap_or(usize::MAX));
}

pub fn usage(device: &Device) -> Usage {
    let ledger = device.ledger.borrow();
    Usage {
        cached_bytes: ledger.pool.bytes(),
        ..ledger.usage
    }
}

fn capacity(device: &Device) -> usize {
    device.properties.total_memory.min(LIMIT.get())
}

/// The device's own figures, once cur has given back what it was not using.
pub fn physical_info(device: &Device) -> Result<MemoryInfo> {
    trim(device)?;
    device.call(|backend| backend.memory_info())
}

/// The same within `cur.memory_limit`: what an allocation can count on.
pub fn info(device: &Device) -> Result<MemoryInfo> {
    let (info, limit) = (physical_info(device)?, LIMIT.get());
    Ok(MemoryInfo {
        free: info.free.min(limit.saturating_sub(usage(device).bytes)),
        total: info.total.min(limit),
    })
}

/// Gives back all memory that no buffer holds.
fn trim(device: &Device) -> Result<()> {
    if device.has_retired() || usage(device).cached_bytes > 0 {
        device.finish()?;
        let cached = device.ledger.borrow_mut().pool.drain();
        for address in cached {
            // SAFETY: the pool was its only owner.
            unsafe { device.release(Resource::Memory(address)) };
        }
    }
    Ok(())
}

/// The same for each open device where that needs no wait.
pub fn trim_idle_devices() {
    for device in session::all_open().iter().filter(|device| device.is_idle()) {
        let _ = trim(device);
    }
}

pub(super) fn allocate(device: &Device, bytes: usize, origin: Origin) -> Result<Allocation> {
    device.check()?;
    let most = match origin {
        Origin::Pinned => process::memory_size(),
        _ => capacity(device),
    };
    if bytes > most {
        return Err(out_of_memory(device, bytes, origin));
    }
    collection::relieve_pressure(device, capacity(device))?;
    let mut size = match origin {
        Origin::Pooled => size_class(bytes),
        _ => bytes,
    };
    let mut address = obtain(device, bytes, size, origin)?;
    if address.is_none() {
        trim(device)?;
        size = bytes;
        address = obtain(device, bytes, size, origin)?;
    }
    let address = address.ok_or_else(|| {
        collection::next_request(device).unwrap_or_else(|| out_of_memory(device, bytes, origin))
    })?;
    let ledger = &mut *device.ledger.borrow_mut();
    *ledger.bytes_mut(origin == Origin::Pinned) += bytes;
    ledger.usage.peak_bytes = ledger.usage.peak_bytes.max(ledger.usage.bytes);
    ledger.usage.buffers += 1;
    Ok(Allocation {
        address,
        bytes,
        size,
        origin,
    })
}

/// Makes room, as for a buffer, if a call fails for want of memory that the back end itself needs.
pub fn call_with_room<T>(device: &Device, call: impl Fn(&dyn Backend) -> Result<T>) -> Result<T> {
    match device.call(&call) {
        Err(error) if error.kind == Kind::Memory => trim(device)?,
        outcome => return outcome,
    }
    device.call(&call).map_err(|error| match error.kind {
        Kind::Memory => collection::next_request(device).unwrap_or(error),
        _ => error,
    })
}

fn retired_bytes(device: &Device) -> usize {
    if device.has_retired() {
        device.ledger.borrow().retired_bytes
    } else {
        0
    }
}

/// A block of `size` for a buffer of `bytes`. `None` when there is no room, or none until the
/// device has been waited for.
fn obtain(device: &Device, bytes: usize, size: usize, origin: Origin) -> Result<Option<Address>> {
    let usage = usage(device);
    if bytes == 0 {
        return Ok(Some(0));
    }
    if origin == Origin::Pooled && usage.bytes + bytes <= LIMIT.get() {
        let reused = device.ledger.borrow_mut().pool.take(size);
        if let Some(address) = reused {
            // Its last user may still be queued. Whatever comes next is ordered after this.
            let joined = device.join_streams();
            let put_back = |_: &Error| device.ledger.borrow_mut().pool.put(size, address);
            return joined.inspect_err(put_back).map(|_| reused);
        }
    }
    let pinned = origin == Origin::Pinned;
    device.destroy_retired();
    let retired = retired_bytes(device);
    let over_limit = !pinned && usage.bytes + usage.cached_bytes + retired + size > LIMIT.get();
    if over_limit || retired > capacity(device) / 16 {
        return Ok(None);
    }
    let space = if pinned { Space::Pinned } else { Space::Device };
    match device.call(|backend| backend.allocate(size, space)) {
        Ok(address) => {
            // SAFETY: it has just been allocated.
            unsafe { device.register(origin.resource(address)) };
            Ok(Some(address))
        }
        Err(error) if error.kind == Kind::Memory => Ok(None),
        Err(error) => Err(error),
    }
}

/// # Safety
/// The allocation is this device's, and no more work will be queued on it.
pub(super) unsafe fn deallocate(device: &Device, block: Allocation) {
    if device.is_closed() {
        return;
    }
    let retired = retired_bytes(device);
    let mut ledger = device.ledger.borrow_mut();
    *ledger.bytes_mut(block.origin == Origin::Pinned) -= block.bytes;
    ledger.usage.buffers -= 1;
    ledger.pressure = ledger.pressure.after_release(ledger.held());
    let fits_pool = block.size == size_class(block.size)
        && ledger.pool.bytes() + block.size <= capacity(device) / 4;
    match block.origin {
        _ if block.size == 0 => {}
        Origin::Pooled if fits_pool => ledger.pool.put(block.size, block.address),
        origin => {
            ledger.retired_bytes = retired + block.size;
            unsafe { device.release(origin.resource(block.address)) };
        }
    }
}

fn out_of_memory(device: &Device, bytes: usize, origin: Origin) -> Error {
    let usage = usage(device);
    if origin == Origin::Pinned {
        return Error::memory(format!(
                "Could not pin {} of host memory; cur holds {} pinned. Ask for less, or free some with cudaFree().",
                format_bytes(bytes),
                format_bytes(usage.pinned_bytes)
            ))
            .with("requested", bytes as f64)
            .with("held", usage.pinned_bytes as f64);
    }
    let info = match info(device) {
        Ok(info) => info,
        Err(error) => return error,
    };
    let remedy = if LIMIT.get() < device.properties.total_memory {
        "raise `cur.memory_limit`"
    } else {
        "see who else uses it with smi_processes()"
    };
    Error::memory(format!(
            "Out of memory on {}: asked for {}, with {} free of {}; cur holds {} in {} buffers. Ask for \
             less, free buffers with cudaFree(), or {remedy}.",
            describe(device.ordinal),
            format_bytes(bytes),
            format_bytes(info.free),
            format_bytes(info.total),
            format_bytes(usage.bytes),
            usage.buffers
        ))
        .with("requested", bytes as f64)
        .with("free", info.free as f64)
        .with("held", usage.bytes as f64)
}
