//! Freed blocks, kept for the next result of about their size. The driver takes tens of
//! microseconds to allocate and waits for the card to free, which would swamp a small operation.

use crate::backend::Address;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Pool {
    free: BTreeMap<usize, Vec<Address>>,
    bytes: usize,
}

/// Sixteen sizes to each doubling, so a block is at most a sixteenth too large.
pub fn size_class(bytes: usize) -> usize {
    bytes.next_multiple_of((bytes.next_power_of_two() / 32).max(256))
}

impl Pool {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn take(&mut self, size: usize) -> Option<Address> {
        self.free
            .get_mut(&size)?
            .pop()
            .inspect(|_| self.bytes -= size)
    }

    pub fn put(&mut self, size: usize, address: Address) {
        self.free.entry(size).or_default().push(address);
        self.bytes += size;
    }

    pub fn drain(&mut self) -> Vec<Address> {
        std::mem::take(self).free.into_values().flatten().collect()
    }
}
