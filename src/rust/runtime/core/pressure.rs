//! When to ask R for a garbage collection. R cannot see device memory, so left alone it would
//! never collect a dropped buffer in time.

use std::time::Duration;

/// About what a card writes in a second. Garbage may grow by what it could write during one
/// collection, which keeps collecting from outweighing the work.
const BYTES_PER_SECOND: f64 = 2e12;

/// Full collections that memory does not force take at most one part in this many of the time.
const FULL_SHARE: u32 = 10;

/// The garbage that may always gather in the host's memory: what R allows its own vectors.
const LEAST_HOST_HEADROOM: usize = 64 << 20;

/// What garbage takes its room from.
#[derive(Clone, Copy)]
pub enum Room {
    /// A card's own memory, of this size.
    Card(usize),
    /// The host's, where garbage must stay in proportion to what is live, as R's own does.
    Host,
}

#[derive(Clone, Copy, Default)]
pub struct Pressure {
    /// Bytes still held after the last collection.
    survived: usize,
    /// The least that has survived since the last full collection.
    baseline: usize,
    /// What the rest of the process had resident after the last full collection.
    beside: usize,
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

    /// A larger process takes longer to collect, and so collects less often.
    fn host_headroom(&self) -> usize {
        ((self.baseline + self.beside) / 3).max(LEAST_HOST_HEADROOM)
    }

    /// The most of the host's memory to hold, garbage and spare blocks included.
    pub fn host_ceiling(&self) -> usize {
        self.baseline + self.host_headroom()
    }

    pub fn wants_minor(&self, held: usize, room: Room) -> bool {
        match room {
            Room::Card(capacity) => self.has_outgrown(self.survived, held, capacity),
            Room::Host => held > self.host_ceiling(),
        }
    }

    /// Survivors that keep growing may be aged garbage, which only a full collection finds.
    pub fn wants_full(&self, room: Room, since_full: Duration) -> bool {
        match room {
            Room::Card(capacity) => {
                let before = 2 * self.baseline + self.headroom(capacity);
                self.has_outgrown(before, self.survived, capacity)
                    && since_full >= self.full_cost * FULL_SHARE
            }
            Room::Host => self.survived > self.baseline + self.host_headroom() / 2,
        }
    }

    pub fn with_beside(self, beside: usize) -> Self {
        Self { beside, ..self }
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
    const CARD: Room = Room::Card(80 * GIB);
    const MS: Duration = Duration::from_millis(1);

    #[test]
    fn the_trigger_grows_with_what_stays_live() {
        let fresh = Pressure::default();
        assert!(!fresh.wants_minor(GIB, CARD) && fresh.wants_minor(5 * GIB, CARD));
        let loaded = fresh.after_collection(false, MS, 20 * GIB);
        assert!(!loaded.wants_minor(29 * GIB, CARD) && loaded.wants_minor(31 * GIB, CARD));
    }

    #[test]
    fn full_collections_keep_to_their_budget() {
        let aged = Pressure::default()
            .after_collection(true, 30 * MS, 0)
            .after_collection(false, MS, 20 * GIB);
        assert!(!aged.wants_full(CARD, 100 * MS) && aged.wants_full(CARD, 400 * MS));
    }

    #[test]
    fn garbage_on_the_host_stays_in_proportion() {
        let live = Pressure::default().after_collection(true, 900 * MS, 3 * GIB);
        assert!(!live.wants_minor(4 * GIB, Room::Host) && live.wants_minor(5 * GIB, Room::Host));
        assert!(!live.with_beside(6 * GIB).wants_minor(5 * GIB, Room::Host));
        let wants_full = |held| {
            live.after_collection(false, MS, held)
                .wants_full(Room::Host, MS)
        };
        assert!(!wants_full(3 * GIB) && wants_full(4 * GIB));
    }
}
