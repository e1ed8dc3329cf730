//! Asking R to collect garbage.
//!
//! An allocation that wants a collection fails with a request for one, R collects, and the whole
//! call runs again. So a call must allocate all it needs before it changes anything.

use super::device::Device;
use super::session;
use crate::error::{Error, Kind, Result};
use std::cell::Cell;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Collected {
    Nothing,
    Minor,
    Full,
}

thread_local! {
    /// What R has done so far for the call that is being retried.
    static COLLECTED: Cell<Collected> = const { Cell::new(Collected::Nothing) };
}

pub fn note(full: bool, cost: Duration) {
    COLLECTED.set(if full {
        Collected::Full
    } else {
        Collected::Minor
    });
    for device in session::all_open() {
        let ledger = &mut *device.ledger.borrow_mut();
        ledger.pressure = ledger.pressure.after_collection(full, cost, ledger.held());
        ledger.usage.collections += usize::from(std::mem::take(&mut ledger.asked_to_collect));
        ledger.last_full_collection = full.then(Instant::now).or(ledger.last_full_collection);
    }
}

pub fn end_retries() {
    COLLECTED.set(Collected::Nothing);
}

fn request(device: &Device, collection: Kind) -> Error {
    device.ledger.borrow_mut().asked_to_collect = true;
    Error::new(collection, "")
}

/// The request for a collection that this call has not tried yet.
pub fn next_request(device: &Device) -> Option<Error> {
    match COLLECTED.get() {
        Collected::Nothing => Some(request(device, Kind::CollectMinor)),
        Collected::Minor => Some(request(device, Kind::CollectFull)),
        Collected::Full => None,
    }
}

/// Collects early, so that garbage does not fill a card that others share.
pub(super) fn relieve_pressure(device: &Device, capacity: usize) -> Result<()> {
    let (pressure, held, last_full) = {
        let ledger = device.ledger.borrow();
        (ledger.pressure, ledger.held(), ledger.last_full_collection)
    };
    let since_full = || last_full.map_or(Duration::MAX, |time| time.elapsed());
    // A small limit must not make small allocations collect: reaching it will.
    let capacity = capacity.max(1 << 30);
    match COLLECTED.get() {
        Collected::Nothing if pressure.wants_minor(held, capacity) => {
            Err(request(device, Kind::CollectMinor))
        }
        Collected::Minor if pressure.wants_full(capacity, since_full()) => {
            Err(request(device, Kind::CollectFull))
        }
        _ => Ok(()),
    }
}
