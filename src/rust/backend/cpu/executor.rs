//! Runs the CPU device's work in order, away from R's thread, so that waiting for it can be
//! interrupted just as waiting for a card can.

use super::kernel::{self, KernelThreads};
use crate::backend::workers::Partition;
use crate::backend::{Op, process};
use crate::error::{Error, Kind, Result};
use rayon_core::ThreadPool;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
// Not parking_lot's: its table of waiters is shared, and a fork can catch that table locked.
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// How long a kernel has to finish its block before it is jumped out of.
pub const GRACE: Duration = Duration::from_millis(100);
const COPY_PIECE: usize = 1 << 20;
/// The room that the queue keeps once it has run empty.
const KEPT_WORK: usize = 4096;

/// When an event happened.
pub type Stamp = Arc<OnceLock<Instant>>;

/// A copy, a fill or a launch whose addresses and kernel stay valid until it has run.
pub struct Task(Op);

impl Task {
    /// # Safety
    /// As for `Backend::submit`.
    pub unsafe fn new(op: Op) -> Self {
        Self(op)
    }
}

pub enum Work {
    Task(Task),
    Stamp(Stamp),
}

impl Work {
    /// Whether it takes less time than waking a thread.
    fn is_brief(&self) -> bool {
        match self {
            Self::Task(Task(Op::Copy { bytes, .. } | Op::Fill { bytes, .. })) => {
                *bytes <= COPY_PIECE
            }
            // SAFETY: a task's kernel is loaded.
            Self::Task(Task(Op::Launch(launch))) => unsafe {
                kernel::is_builtin(launch) && kernel::blocks(launch) == 1
            },
            _ => true,
        }
    }
}

#[derive(Default)]
struct State {
    ready: VecDeque<Work>,
    accepted: u64,
    finished: u64,
    running: bool,
    failure: Option<Error>,
}

#[derive(Default)]
pub struct Executor {
    state: Mutex<State>,
    progress: Condvar,
    cancelled: AtomicBool,
    pub kernel_threads: KernelThreads,
}

impl Executor {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// False in a child that was forked while a thread was at work: that work is half done.
    pub fn is_at_rest(&self) -> bool {
        self.state.try_lock().is_ok_and(|state| !state.running)
    }

    /// Takes work, and gives the ticket to wait for.
    pub fn accept(&self, work: Work) -> u64 {
        let mut state = self.state();
        state.ready.push_back(work);
        state.accepted += 1;
        state.accepted
    }

    pub fn start(self: &Arc<Self>, pool: impl FnOnce() -> Result<Arc<ThreadPool>>) -> Result<()> {
        let mut state = self.state();
        if state.running {
            return Ok(());
        }
        while state.ready.front().is_some_and(Work::is_brief) {
            let outcome = state
                .ready
                .pop_front()
                .map_or(Ok(()), |work| self.perform(work, None));
            state.finish(outcome);
        }
        if !state.ready.is_empty() {
            let (executor, pool) = (self.clone(), pool()?);
            state.running = true;
            pool.clone().spawn(move || executor.drain(&pool));
        }
        Ok(())
    }

    fn drain(&self, pool: &ThreadPool) {
        let mut state = self.state();
        while let Some(work) = state.ready.pop_front() {
            drop(state);
            let attempt = std::panic::AssertUnwindSafe(|| self.perform(work, Some(pool)));
            let outcome = std::panic::catch_unwind(attempt);
            state = self.state();
            state.finish(outcome.unwrap_or_else(|_| Err(Error::internal("a kernel panicked"))));
            self.progress.notify_all();
        }
        state.running = false;
    }

    fn perform(&self, work: Work, pool: Option<&ThreadPool>) -> Result<()> {
        match work {
            // SAFETY: a task is made only of an operation that may be run.
            Work::Task(Task(op)) => unsafe { self.run(op, pool) },
            Work::Stamp(stamp) => {
                stamp.get_or_init(Instant::now);
                Ok(())
            }
        }
    }

    unsafe fn run(&self, op: Op, pool: Option<&ThreadPool>) -> Result<()> {
        let threads = pool.map_or(1, ThreadPool::current_num_threads);
        let spread = |len, piece, run: &(dyn Fn(std::ops::Range<usize>) -> Result<()> + Sync)| {
            let partition = Partition::new(len, piece, threads).ignoring_interrupts();
            let lane = |_| {
                partition
                    .pieces()
                    .take_while(|_| !self.cancelled.load(Relaxed))
                    .try_for_each(run)
            };
            match pool {
                Some(pool) => partition.run_in(pool, lane),
                None => lane(0),
            }
        };
        match op {
            Op::Copy { dst, src, bytes } => spread(bytes, COPY_PIECE, &|piece| {
                let at = |address| (address as usize + piece.start) as *mut u8;
                unsafe { at(dst).copy_from(at(src), piece.len()) };
                Ok(())
            }),
            Op::Fill { dst, value, bytes } => spread(bytes, COPY_PIECE, &|piece| {
                let start = (dst as usize + piece.start) as *mut u8;
                unsafe { start.write_bytes(value, piece.len()) };
                Ok(())
            }),
            Op::Launch(launch) if launch.cooperative => unsafe {
                self.kernel_threads.run_together(&launch)
            },
            Op::Launch(launch) => {
                let blocks = kernel::blocks(&launch);
                spread(
                    blocks,
                    (blocks / (16 * threads)).clamp(1, 64),
                    &|piece| unsafe { self.kernel_threads.run(&launch, piece) },
                )
            }
            _ => Err(Error::internal("an event or a graph reached the executor")),
        }
    }

    pub fn has_finished(&self, ticket: u64) -> Result<bool> {
        self.state().has_finished(ticket)
    }

    /// Unlike `has_finished`, it leaves a failure for the next who asks.
    pub fn has_succeeded(&self, ticket: u64) -> bool {
        let state = self.state();
        state.failure.is_none() && state.finished >= ticket
    }

    pub fn wait(&self, ticket: u64) -> Result<()> {
        let mut state = self.state();
        while !state.has_finished(ticket)? {
            process::check_interrupt()?;
            state = self.pause(state, Duration::from_millis(20));
        }
        Ok(())
    }

    /// Drops all work, and returns once no thread is running any.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
        let mut state = self.state();
        state.ready.clear();
        while state.running {
            state = self.pause(state, GRACE);
            self.kernel_threads.abort();
        }
        state.finished = state.accepted;
        state.failure.take_if(|failure| failure.kind != Kind::Fault);
        self.cancelled.store(false, Relaxed);
    }

    fn pause<'a>(&self, state: MutexGuard<'a, State>, most: Duration) -> MutexGuard<'a, State> {
        self.progress
            .wait_timeout(state, most)
            .unwrap_or_else(PoisonError::into_inner)
            .0
    }
}

impl State {
    fn finish(&mut self, outcome: Result<()>) {
        self.finished += 1;
        if self.ready.is_empty() {
            self.ready.shrink_to(KEPT_WORK);
        }
        if let Err(error) = outcome {
            if error.kind == Kind::Fault {
                self.ready.clear();
                self.failure = Some(error);
            } else {
                self.failure.get_or_insert(error);
            }
        }
    }

    /// A failure is reported to the first who asks.
    fn has_finished(&mut self, ticket: u64) -> Result<bool> {
        self.failure.take().map_or(Ok(self.finished >= ticket), Err)
    }
}
