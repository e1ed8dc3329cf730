//! Thread pools that follow the `cur.threads` setting and survive a fork.

use super::{limits, process};
use crate::error::{Error, Result};
use crate::lock::Locked;
use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub const STACK_BYTES: usize = 8 << 20;

static THREADS: AtomicUsize = AtomicUsize::new(0);

pub fn set_threads(threads: Option<usize>) {
    THREADS.store(threads.unwrap_or(0), Relaxed);
}

/// The setting, or else what the affinity mask, the cgroup's quota and `R CMD check` allow.
pub fn threads() -> usize {
    static AVAILABLE: OnceLock<usize> = OnceLock::new();
    match THREADS.load(Relaxed) {
        0 => *AVAILABLE.get_or_init(available_threads),
        threads => threads,
    }
}

/// CRAN's checks share their machines, and set this variable to hold each package to two cores.
fn available_threads() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let is_checked = std::env::var("_R_CHECK_LIMIT_CORES_")
        .is_ok_and(|limit| !limit.is_empty() && !limit.eq_ignore_ascii_case("false"));
    if is_checked { cores.min(2) } else { cores }
}

/// A pool that is built at first use, and again whenever it no longer fits.
#[derive(Default)]
pub struct Workers {
    pool: RefCell<Option<(u32, Arc<ThreadPool>)>>,
    /// The setting that it was built for. Under `ulimit -v` it may have fewer threads.
    wanted: Cell<usize>,
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.forget_inherited();
    }
}

impl Workers {
    /// A parent's threads do not exist in its child, and their locks may be held.
    fn forget_inherited(&self) {
        std::mem::forget(
            self.pool
                .borrow_mut()
                .take_if(|(owner, _)| *owner != process::identity()),
        );
    }

    pub fn pool(&self) -> Result<Arc<ThreadPool>> {
        self.forget_inherited();
        let mut slot = self.pool.borrow_mut();
        if self.wanted.replace(threads()) != threads() {
            *slot = None;
        }
        if let Some((_, pool)) = &*slot {
            return Ok(pool.clone());
        }
        let stacks = limits::prepare_for_threads() / STACK_BYTES;
        if stacks == 0 {
            return Err(Error::memory(
                "There is no address space left for a thread. Free some of R's memory, or raise `ulimit -v`.",
            ));
        }
        let builder = ThreadPoolBuilder::new()
            .num_threads(threads().min(stacks.div_ceil(4)))
            .stack_size(STACK_BYTES);
        let pool = builder
            .thread_name(|index| format!("cur-{index}"))
            .build()
            .map_err(|cause| {
                Error::memory(format!(
                    "Threads could not be started ({cause}). Lower `cur.threads`."
                ))
            })?;
        Ok(slot.insert((process::identity(), Arc::new(pool))).1.clone())
    }
}

/// Hands out the pieces of `0..len` to several lanes, until one fails or Ctrl-C is pressed.
pub struct Partition {
    len: usize,
    piece: usize,
    lanes: usize,
    next: AtomicUsize,
    failed: AtomicBool,
    failure: Mutex<Option<Error>>,
    interruptible: bool,
}

impl Partition {
    pub fn new(len: usize, piece: usize, lanes: usize) -> Self {
        Self {
            len,
            piece,
            lanes: lanes.clamp(1, len.div_ceil(piece).max(1)),
            next: AtomicUsize::new(0),
            failed: AtomicBool::new(false),
            failure: Mutex::new(None),
            interruptible: true,
        }
    }

    /// For queued work, which goes on when the wait for it is interrupted.
    pub fn ignoring_interrupts(self) -> Self {
        Self {
            interruptible: false,
            ..self
        }
    }

    pub fn lanes(&self) -> usize {
        self.lanes
    }

    /// One lane's pieces. It claims long runs first and short ones last, so that lanes finish
    /// together, yet seldom meet in one huge page, which both would then have to clear.
    pub fn pieces(&self) -> impl Iterator<Item = Range<usize>> {
        let run = |start: usize| ((self.len - start) / self.piece / (2 * self.lanes)).max(1);
        let end = move |start: usize| (start + run(start) * self.piece).min(self.len);
        let claim = move || {
            let advance = |start| (start < self.len).then(|| end(start));
            self.next.fetch_update(Relaxed, Relaxed, advance).ok()
        };
        std::iter::from_fn(claim)
            .flat_map(move |start| (start..end(start)).step_by(self.piece))
            .map(|start| start..(start + self.piece).min(self.len))
            .take_while(|_| self.may_go_on())
    }

    fn may_go_on(&self) -> bool {
        if self.interruptible {
            self.note(process::check_interrupt());
        }
        !self.failed.load(Relaxed)
    }

    /// Keeps the first failure, and stops the other lanes.
    pub fn note(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.failure.lock().get_or_insert(error);
            self.failed.store(true, Relaxed);
        }
    }

    pub fn outcome(&self) -> Result<()> {
        self.failure.lock().take().map_or(Ok(()), Err)
    }

    /// Runs `lane(0)` on this thread and the other lanes in `pool`.
    pub fn run_in(
        &self,
        pool: &ThreadPool,
        lane: impl Fn(usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let lane = |index| self.note(lane(index));
        pool.in_place_scope(|scope| {
            for index in 1..self.lanes {
                scope.spawn(move |_| lane(index));
            }
            lane(0);
        });
        self.outcome()
    }

    /// The same in the pool for copies, which no kernel ever occupies. It is not for workers.
    pub fn run(&self, lane: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
        static COPIERS: Locked<Workers> = Locked::new();
        if self.lanes == 1 {
            self.note(lane(0));
            return self.outcome();
        }
        self.run_in(&*COPIERS.pool()?, lane)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_the_range_once() {
        for (len, piece, lanes) in [(0, 4, 3), (1, 4, 3), (1000, 7, 4), (4096, 64, 16)] {
            let partition = Partition::new(len, piece, lanes);
            let covered: Vec<usize> = partition.pieces().flatten().collect();
            assert_eq!(covered, (0..len).collect::<Vec<_>>());
        }
    }
}
