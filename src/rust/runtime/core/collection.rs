//! Asking R to collect garbage.
//!
//! An allocation that wants a collection fails with a request for one, R collects, and the whole
//! call runs again. So a call must allocate all it needs before it changes anything.

use super::device::Device;
use super::pressure::Room;
use super::{requests, session};
use crate::backend::limits;
use crate::error::{Error, Kind, Result};
use crate::lock::Locked;
use std::cell::Cell;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Collected {
    Nothing,
    Minor,
    Full,
}

/// What R has done so far for the call that is being retried.
static COLLECTED: Locked<Cell<Collected>> = Locked::starting_as(|| Cell::new(Collected::Nothing));

pub fn note(full: bool, cost: Duration) {
    COLLECTED.set(if full {
        Collected::Full
    } else {
        Collected::Minor
    });
    for device in session::all_open() {
        let ledger = &mut *device.ledger.borrow_mut();
        ledger.pressure = ledger.pressure.after_collection(full, cost, ledger.held());
        if full && device.properties.shares_host_memory {
            let own = ledger.held() + ledger.pool.bytes();
            ledger.pressure = ledger
                .pressure
                .with_beside(limits::resident().saturating_sub(own));
        }
        ledger.usage.collections += usize::from(std::mem::take(&mut ledger.asked_to_collect));
        ledger.last_full_collection = full.then(Instant::now).or(ledger.last_full_collection);
    }
}

pub fn end_retries() {
    COLLECTED.set(Collected::Nothing);
    for device in session::all_open() {
        device.ledger.borrow_mut().asked_to_collect = false;
    }
}

fn request(device: &Device, collection: Kind) -> Error {
    device.ledger.borrow_mut().asked_to_collect = true;
    Error::new(collection, "")
}

/// The request for a collection that this call has not tried yet.
pub fn next_request(device: &Device) -> Option<Error> {
    match COLLECTED.get() {
        _ if !requests::are_possible() => None,
        Collected::Nothing => Some(request(device, Kind::CollectMinor)),
        Collected::Minor => Some(request(device, Kind::CollectFull)),
        Collected::Full => None,
    }
}

/// Collects early, so that garbage does not fill a card that others share, or the host.
pub(super) fn relieve_pressure(device: &Device, capacity: usize) -> Result<()> {
    let (pressure, held, last_full) = {
        let ledger = device.ledger.borrow();
        (ledger.pressure, ledger.held(), ledger.last_full_collection)
    };
    let since_full = || last_full.map_or(Duration::MAX, |time| time.elapsed());
    let room = if device.properties.shares_host_memory {
        Room::Host
    } else {
        // A small limit must not make small allocations collect: reaching it will.
        Room::Card(capacity.max(1 << 30))
    };
    match COLLECTED.get() {
        _ if !requests::are_possible() => Ok(()),
        Collected::Nothing if pressure.wants_minor(held, room) => {
            Err(request(device, Kind::CollectMinor))
        }
        Collected::Minor if pressure.wants_full(room, since_full()) => {
            Err(request(device, Kind::CollectFull))
        }
        _ => Ok(()),
    }
}
