//! Freed blocks, kept for the next result of about their size. The driver takes tens of
//! microseconds to allocate and waits for the card to free, which would swamp a small operation.

use crate::backend::Address;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Pool {
    free: BTreeMap<usize, Blocks>,
    bytes: usize,
    takings: u64,
}

/// Those of one size.
#[derive(Default)]
struct Blocks {
    addresses: Vec<Address>,
    /// The number of the last taking that asked for one.
    last_wanted: u64,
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
        self.takings += 1;
        let blocks = self.free.entry(size).or_default();
        blocks.last_wanted = self.takings;
        blocks.addresses.pop().inspect(|_| self.bytes -= size)
    }

    pub fn put(&mut self, size: usize, address: Address) {
        self.free.entry(size).or_default().addresses.push(address);
        self.bytes += size;
    }

    /// A block, after its size, of the size that has been unwanted longest, and longer than `size`.
    pub fn take_stale(&mut self, size: usize) -> Option<(usize, Address)> {
        let limit = self.free.get(&size)?.last_wanted;
        let stale = (self.free.iter_mut())
            .filter(|(_, its)| its.last_wanted < limit && !its.addresses.is_empty());
        let (&size, blocks) = stale.min_by_key(|(_, its)| its.last_wanted)?;
        self.bytes -= size;
        Some((size, blocks.addresses.pop()?))
    }

    pub fn drain(&mut self) -> Vec<Address> {
        let sizes = std::mem::take(self).free.into_values();
        sizes.flat_map(|blocks| blocks.addresses).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Pool;

    #[test]
    fn sizes_that_are_no_longer_wanted_make_way() {
        let mut pool = Pool::default();
        for size in [512, 256, 1024] {
            assert_eq!(pool.take(size), None);
            pool.put(size, size as _);
        }
        assert_eq!(pool.take_stale(512), None);
        assert_eq!(pool.take_stale(1024), Some((512, 512)));
        assert_eq!(pool.take_stale(1024), Some((256, 256)));
        assert_eq!((pool.take_stale(1024), pool.bytes()), (None, 1024));
    }
}
