//! The account of what cur holds on a device.

use super::pool::Pool;
use super::pressure::Pressure;
use std::time::Instant;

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
    pub usage: Usage,
    pub pool: Pool,
    /// Freed while work was queued, and so not yet given back. Stale once none is retired.
    pub retired_bytes: usize,
    pub pressure: Pressure,
    pub last_full_collection: Option<Instant>,
    /// Whether this device asked for the collection now under way.
    pub asked_to_collect: bool,
}

impl Ledger {
    /// A tiny buffer costs more than its bytes, in the driver and in R.
    pub fn held(&self) -> usize {
        self.usage.bytes + self.usage.pinned_bytes + self.usage.buffers * 256
    }

    pub fn bytes_mut(&mut self, pinned: bool) -> &mut usize {
        if pinned {
            &mut self.usage.pinned_bytes
        } else {
            &mut self.usage.bytes
        }
    }
}
