//! When to ask R for a garbage collection. R cannot see device memory, so left alone it would
//! never collect a dropped buffer in time.

use std::time::Duration;

/// About what a card writes in a second. Garbage may grow by what it could write during one
/// collection, which keeps collecting from outweighing the work.
const BYTES_PER_SECOND: f64 = 2e12;

/// Full collections that memory does not force take at most one part in this many of the time.
const FULL_SHARE: u32 = 10;

#[derive(Clone, Copy, Default)]
pub struct Pressure {
    /// Bytes still held after the last collection.
    survived: usize,
    /// The least that has survived since the last full collection.
    baseline: usize,
    minor_cost: Duration,
    full_cost: Duration,
}

impl Pressure {
    fn headroom(&self, capacity: usize) -> usize {
        let earned = (self.minor_cost.as_secs_f64() * BYTES_PER_SECOND) as usize;
        earned.clamp((capacity / 16).min(4 << 30), capacity / 8)
    }

    fn has_outgrown(&self, before: usize, held: usize, capacity: usize) -> bool {
        held > before + self.headroom(capacity).max(before / 2)
    }

    pub fn wants_minor(&self, held: usize, capacity: usize) -> bool {
        self.has_outgrown(self.survived, held, capacity)
    }

    /// Survivors that keep growing may be aged garbage, which only a full collection finds.
    pub fn wants_full(&self, capacity: usize, since_full: Duration) -> bool {
        self.has_outgrown(
            2 * self.baseline + self.headroom(capacity),
            self.survived,
            capacity,
        ) && since_full >= self.full_cost * FULL_SHARE
    }

    pub fn after_collection(self, full: bool, cost: Duration, held: usize) -> Self {
        if full {
            Self {
                survived: held,
                baseline: held,
                full_cost: cost,
                ..self
            }
        } else {
            Self {
                survived: held,
                baseline: self.baseline.min(held),
                minor_cost: cost,
                ..self
            }
        }
    }

    /// What is freed by hand no longer counts as live.
    pub fn after_release(self, held: usize) -> Self {
        Self {
            survived: self.survived.min(held),
            baseline: self.baseline.min(held),
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIB: usize = 1 << 30;
    const MS: Duration = Duration::from_millis(1);

    #[test]
    fn the_trigger_grows_with_what_stays_live() {
        let fresh = Pressure::default();
        assert!(!fresh.wants_minor(GIB, 80 * GIB) && fresh.wants_minor(5 * GIB, 80 * GIB));
        let loaded = fresh.after_collection(false, MS, 20 * GIB);
        assert!(!loaded.wants_minor(29 * GIB, 80 * GIB) && loaded.wants_minor(31 * GIB, 80 * GIB));
    }

    #[test]
    fn full_collections_keep_to_their_budget() {
        let aged = Pressure::default()
            .after_collection(true, 30 * MS, 0)
            .after_collection(false, MS, 20 * GIB);
        assert!(!aged.wants_full(80 * GIB, 100 * MS) && aged.wants_full(80 * GIB, 400 * MS));
    }
}
