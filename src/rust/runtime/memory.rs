//! The ledger of a device's memory, and what happens when it runs short.
//!
//! An allocation that wants a collection fails with a request for one, R collects, and the whole
//! call runs again. So a call must allocate all it needs before it changes anything.

use super::device::{Device, describe};
use super::pool::{Pool, size_class};
use super::pressure::Pressure;
use super::session;
use crate::backend::{Address, Backend, MemoryInfo, Resource, Space, process};
use crate::error::{Error, Kind, Result, format_bytes};
use std::cell::Cell;
use std::time::{Duration, Instant};

/// How a block is obtained.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// From the driver, at its exact size, and back to the driver when freed.
    Exact,
    Pooled,
    Pinned,
}

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub address: Address,
    /// As asked for.
    bytes: usize,
    /// As obtained.
    size: usize,
    origin: Origin,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub bytes: usize,
    pub peak_bytes: usize,
    pub buffers: usize,
    pub pinned_bytes: usize,
    pub cached_bytes: usize,
    pub collections: usize,
}

#[derive(Default)]
pub struct Ledger {
    usage: Usage,
    pool: Pool,
    /// Freed while work was queued, and so not yet given back. Stale once none is retired.
    retired_bytes: usize,
    pressure: Pressure,
    last_full: Option<Instant>,
    /// Whether this device asked for the collection now under way.
    asked: bool,
}

impl Ledger {
    /// A tiny buffer costs more than its bytes, in the driver and in R.
    fn held(&self) -> usize {
        self.usage.bytes + self.usage.pinned_bytes + self.usage.buffers * 256
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Collected {
    Nothing,
    Minor,
    Full,
}

thread_local! {
    static LIMIT: Cell<usize> = const { Cell::new(usize::MAX) };
    /// What R has done so far for the call that is being retried.
    static COLLECTED: Cell<Collected> = const { Cell::new(Collected::Nothing) };
}

pub fn set_limit(limit: Option<usize>) {
    LIMIT.set(limit.unwrap_or(usize::MAX));
}

pub fn note_collection(full: bool, cost: Duration) {
    COLLECTED.set(if full {
        Collected::Full
    } else {
        Collected::Minor
    });
    for device in session::all_open() {
        let ledger = &mut *device.ledger.borrow_mut();
        ledger.pressure = ledger.pressure.after_collection(full, cost, ledger.held());
        ledger.usage.collections += usize::from(std::mem::take(&mut ledger.asked));
        ledger.last_full = full.then(Instant::now).or(ledger.last_full);
    }
}

pub fn end_retries() {
    COLLECTED.set(Collected::Nothing);
}

impl Device {
    pub fn usage(&self) -> Usage {
        let ledger = self.ledger.borrow();
        Usage {
            cached_bytes: ledger.pool.bytes(),
            ..ledger.usage
        }
    }

    fn capacity(&self) -> usize {
        self.properties.total_memory.min(LIMIT.get())
    }

    /// The device's own figures, once cur has given back what it was not using.
    pub fn physical_memory(&self) -> Result<MemoryInfo> {
        self.trim()?;
        self.call(|backend| backend.memory_info())
    }

    /// The same within `cur.memory_limit`: what an allocation can count on.
    pub fn memory_info(&self) -> Result<MemoryInfo> {
        let (info, limit) = (self.physical_memory()?, LIMIT.get());
        Ok(MemoryInfo {
            free: info.free.min(limit.saturating_sub(self.usage().bytes)),
            total: info.total.min(limit),
        })
    }

    /// Gives back all memory that no buffer holds.
    pub fn trim(&self) -> Result<()> {
        if self.has_retired() || self.usage().cached_bytes > 0 {
            self.finish()?;
            let cached = self.ledger.borrow_mut().pool.drain();
            cached
                .into_iter()
                .for_each(|address| self.release(Resource::Memory(address)));
        }
        Ok(())
    }

    pub fn trim_if_idle(&self) {
        if self.is_idle() {
            let _ = self.trim();
        }
    }

    pub(super) fn allocate(&self, bytes: usize, origin: Origin) -> Result<Block> {
        self.check()?;
        let most = if origin == Origin::Pinned {
            process::memory_size()
        } else {
            self.capacity()
        };
        if bytes > most {
            return Err(self.out_of_memory(bytes, origin));
        }
        self.relieve_pressure()?;
        let mut block = self.obtain(bytes, origin, true)?;
        if block.is_none() {
            self.trim()?;
            block = self.obtain(bytes, origin, false)?;
        }
        let Some(block) = block else {
            return Err(self
                .next_collection()
                .unwrap_or_else(|| self.out_of_memory(bytes, origin)));
        };
        let usage = &mut self.ledger.borrow_mut().usage;
        *(if origin == Origin::Pinned {
            &mut usage.pinned_bytes
        } else {
            &mut usage.bytes
        }) += bytes;
        usage.peak_bytes = usage.peak_bytes.max(usage.bytes);
        usage.buffers += 1;
        Ok(block)
    }

    /// The request for a collection that has not been tried yet.
    fn next_collection(&self) -> Option<Error> {
        match COLLECTED.get() {
            Collected::Nothing => Some(self.request(Kind::CollectMinor)),
            Collected::Minor => Some(self.request(Kind::CollectFull)),
            Collected::Full => None,
        }
    }

    /// Makes room, as for a buffer, if a call fails for want of memory that the back end itself needs.
    pub(super) fn call_with_room<T>(&self, call: impl Fn(&dyn Backend) -> Result<T>) -> Result<T> {
        match self.call(&call) {
            Err(error) if error.kind == Kind::Memory => self.trim()?,
            outcome => return outcome,
        }
        self.call(&call).map_err(|error| match error.kind {
            Kind::Memory => self.next_collection().unwrap_or(error),
            _ => error,
        })
    }

    fn request(&self, collection: Kind) -> Error {
        self.ledger.borrow_mut().asked = true;
        Error::new(collection, "")
    }

    /// Collects early, so that garbage does not fill a card that others share.
    fn relieve_pressure(&self) -> Result<()> {
        let (pressure, held, last_full) = {
            let ledger = self.ledger.borrow();
            (ledger.pressure, ledger.held(), ledger.last_full)
        };
        let since_full = || last_full.map_or(Duration::MAX, |time| time.elapsed());
        // A small limit must not make small allocations collect: reaching it will.
        let capacity = self.capacity().max(1 << 30);
        match COLLECTED.get() {
            Collected::Nothing if pressure.wants_minor(held, capacity) => {
                Err(self.request(Kind::CollectMinor))
            }
            Collected::Minor if pressure.wants_full(capacity, since_full()) => {
                Err(self.request(Kind::CollectFull))
            }
            _ => Ok(()),
        }
    }

    fn retired_bytes(&self) -> usize {
        if self.has_retired() {
            self.ledger.borrow().retired_bytes
        } else {
            0
        }
    }

    /// `None` when there is no room, or none until the device has been waited for.
    fn obtain(&self, bytes: usize, origin: Origin, round_up: bool) -> Result<Option<Block>> {
        let size = if origin == Origin::Pooled && round_up {
            size_class(bytes)
        } else {
            bytes
        };
        let block = |address| {
            Some(Block {
                address,
                bytes,
                size,
                origin,
            })
        };
        let usage = self.usage();
        if bytes == 0 {
            return Ok(block(0));
        }
        if origin == Origin::Pooled && usage.bytes + bytes <= LIMIT.get() {
            let reused = self.ledger.borrow_mut().pool.take(size);
            if let Some(address) = reused {
                // Its last user may still be queued. Whatever comes next is ordered after this.
                return match self.join_all() {
                    Ok(_) => Ok(block(address)),
                    Err(error) => {
                        self.ledger.borrow_mut().pool.put(size, address);
                        Err(error)
                    }
                };
            }
        }
        let pinned = origin == Origin::Pinned;
        self.sweep();
        let retired = self.retired_bytes();
        let over_limit = !pinned && usage.bytes + usage.cached_bytes + retired + size > LIMIT.get();
        if over_limit || retired > self.capacity() / 16 {
            return Ok(None);
        }
        match self.call(|backend| {
            backend.allocate(size, if pinned { Space::Pinned } else { Space::Device })
        }) {
            Ok(address) => {
                self.register(if pinned {
                    Resource::Pinned(address)
                } else {
                    Resource::Memory(address)
                });
                Ok(block(address))
            }
            Err(error) if error.kind == Kind::Memory => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) fn deallocate(&self, block: Block) {
        if self.is_closed() {
            return;
        }
        let retired = self.retired_bytes();
        let mut ledger = self.ledger.borrow_mut();
        let usage = &mut ledger.usage;
        *(if block.origin == Origin::Pinned {
            &mut usage.pinned_bytes
        } else {
            &mut usage.bytes
        }) -= block.bytes;
        usage.buffers -= 1;
        ledger.pressure = ledger.pressure.after_release(ledger.held());
        let fits_pool = block.size == size_class(block.size)
            && ledger.pool.bytes() + block.size <= self.capacity() / 4;
        match block.origin {
            _ if block.size == 0 => {}
            Origin::Pooled if fits_pool => ledger.pool.put(block.size, block.address),
            origin => {
                ledger.retired_bytes = retired + block.size;
                self.release(if origin == Origin::Pinned {
                    Resource::Pinned(block.address)
                } else {
                    Resource::Memory(block.address)
                });
            }
        }
    }

    fn out_of_memory(&self, bytes: usize, origin: Origin) -> Error {
        let usage = self.usage();
        if origin == Origin::Pinned {
            return Error::memory(format!(
                "Could not pin {} of host memory; cur holds {} pinned. Ask for less, or free some with cudaFree().",
                format_bytes(bytes),
                format_bytes(usage.pinned_bytes)
            ))
            .with("requested", bytes as f64)
            .with("held", usage.pinned_bytes as f64);
        }
        let info = match self.memory_info() {
            Ok(info) => info,
            Err(error) => return error,
        };
        let remedy = if LIMIT.get() < self.properties.total_memory {
            "raise `cur.memory_limit`"
        } else {
            "see who else uses it with smi_processes()"
        };
        Error::memory(format!(
            "Out of memory on {}: asked for {}, with {} free of {}; cur holds {} in {} buffers. Ask for \
             less, free buffers with cudaFree(), or {remedy}.",
            describe(self.ordinal),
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
}
