//! Obtaining and giving back a device's memory, and what happens when it runs short.

use super::device::{Device, describe};
use super::ledger::{Ledger, Usage};
use super::pool::size_class;
use super::{collection, session};
use crate::backend::{Address, Backend, MemoryInfo, Resource, Space, limits};
use crate::error::{Error, Kind, Result, format_bytes};
use crate::lock::Locked;
use std::cell::Cell;
use std::rc::Rc;

/// What a device that shares the host's memory may keep of it unused, for any length of time.
const HOST_SPARE_BYTES: usize = 16 << 20;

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

static LIMIT: Locked<Cell<usize>> = Locked::starting_as(|| Cell::new(usize::MAX));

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

/// The most that buffers may hold on the device.
pub fn capacity(device: &Device) -> usize {
    device.properties.total_memory.min(LIMIT.get())
}

/// What the process's limits leave for the device.
fn host_room(device: &Device) -> usize {
    if device.properties.shares_host_memory {
        limits::room()
    } else {
        usize::MAX
    }
}

/// The device's own figures, once cur has given back what it was not using.
pub fn physical_info(device: &Device) -> Result<MemoryInfo> {
    trim(device)?;
    device.call(|backend| backend.memory_info())
}

/// The same within `cur.memory_limit` and the process's limits: what an allocation can count on.
pub fn info(device: &Device) -> Result<MemoryInfo> {
    let (info, limit) = (physical_info(device)?, LIMIT.get());
    let free = info.free.min(host_room(device));
    Ok(MemoryInfo {
        free: free.min(limit.saturating_sub(usage(device).bytes)),
        total: info.total.min(limit),
    })
}

/// Gives back all memory that no buffer holds.
fn trim(device: &Device) -> Result<()> {
    if device.has_retired() || usage(device).cached_bytes > 0 {
        device.finish()?;
        empty_pool(device);
    }
    Ok(())
}

/// Never waits. The blocks go back once no queued work can be using them.
fn empty_pool(device: &Device) {
    let retired = retired_bytes(device);
    let ledger = &mut *device.ledger.borrow_mut();
    ledger.retired_bytes = retired + ledger.pool.bytes();
    for address in ledger.pool.drain() {
        // SAFETY: the pool was its only owner.
        unsafe { device.release(Resource::Memory(address)) };
    }
}

fn open_on_host() -> impl Iterator<Item = Rc<Device>> {
    session::all_open()
        .into_iter()
        .filter(|device| device.properties.shares_host_memory)
}

/// For any collection of R's. One that cur did not ask for gives the host its memory back.
pub fn release_to_host() {
    for device in open_on_host().filter(|device| !device.ledger.borrow().asked_to_collect) {
        if usage(&device).cached_bytes > HOST_SPARE_BYTES {
            empty_pool(&device);
        }
        device.destroy_retired();
        limits::trim_heap();
    }
}

/// Whether R may make a vector of `bytes`, once the devices that share its memory have made room.
pub fn make_room_on_host(bytes: usize) -> Result<bool> {
    let Some(first) = open_on_host().next().filter(|_| !limits::admits(bytes)) else {
        return Ok(true);
    };
    open_on_host()
        .filter(|device| device.check().is_ok())
        .try_for_each(|device| trim(&device))?;
    if limits::admits(bytes) {
        return Ok(true);
    }
    collection::next_request(&first).map_or(Ok(false), Err)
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
        Origin::Pinned => limits::memory_size(),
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
        // On the host, trimming is routine, and the block should still suit the pool.
        if device.properties.shares_host_memory {
            address = obtain(device, bytes, size, origin)?;
        }
    }
    if address.is_none() {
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
    if device.properties.shares_host_memory {
        let (ledger, spare) = (device.ledger.borrow(), usage.cached_bytes + retired);
        let outgrows = ledger.held() + spare + size > ledger.pressure.host_ceiling();
        if (outgrows && spare > HOST_SPARE_BYTES) || !limits::admits(size) {
            return Ok(None);
        }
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

/// On the host, only a collection that cur asked for leaves much: its blocks are needed at once.
fn pool_capacity(device: &Device, ledger: &Ledger) -> usize {
    let most = capacity(device) / 4;
    if device.properties.shares_host_memory && !ledger.asked_to_collect {
        most.min(HOST_SPARE_BYTES)
    } else {
        most
    }
}

/// # Safety
/// The allocation is this device's, and no more work will be queued on it.
pub(super) unsafe fn deallocate(device: &Device, block: Allocation) {
    if device.is_closed() {
        return;
    }
    let mut retired = retired_bytes(device);
    let mut ledger = device.ledger.borrow_mut();
    *ledger.bytes_mut(block.origin == Origin::Pinned) -= block.bytes;
    ledger.usage.buffers -= 1;
    ledger.pressure = ledger.pressure.after_release(ledger.held());
    let most = pool_capacity(device, &ledger);
    let suits_pool = block.origin == Origin::Pooled
        && block.size == size_class(block.size)
        && block.size <= most;
    while suits_pool
        && ledger.pool.bytes() + block.size > most
        && let Some((size, address)) = ledger.pool.take_stale(block.size)
    {
        retired += size;
        ledger.retired_bytes = retired;
        // SAFETY: the pool was its only owner.
        unsafe { device.release(Resource::Memory(address)) };
    }
    let fits_pool = suits_pool && ledger.pool.bytes() + block.size <= most;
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
    } else if host_room(device) < capacity(device).saturating_sub(usage.bytes) {
        "raise this process's limit on memory (`ulimit -v`, or its container's or job's)"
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
