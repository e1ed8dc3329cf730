//! Threads that compile while R goes on. Each ends when nothing is waiting.
//!
//! A forked child starts afresh, and never touches a lock that its parent's threads may have held.

use super::{limits, process, workers};
use crate::error::{Error, Kind, Result};
use crate::lock::Locked;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

const MOST_THREADS: usize = 6;
/// The latest goes first, and past this the earliest is dropped: a kernel in use is asked for again.
const MOST_WAITING: usize = 64;

/// What a compiler made, in the order in which to offer it to the device.
pub type Images = Vec<Vec<u8>>;
/// It is given a check to make now and then, which fails once it should stop.
type Work = Box<dyn FnOnce(&dyn Fn() -> Result<()>) -> Result<Images> + Send>;

#[derive(Clone)]
pub struct Job {
    outcome: Arc<OnceLock<Result<Images>>>,
    process: u32,
}

impl Job {
    /// `None` until it has ended. One that was stopped, or is a parent's, ends as if interrupted.
    pub fn outcome(&self) -> Option<Result<&Images>> {
        match self.outcome.get() {
            None if self.process != process::identity() => Some(Err(stopped())),
            outcome => outcome.map(|ended| ended.as_ref().map_err(Error::clone)),
        }
    }
}

fn stopped() -> Error {
    Error::new(Kind::Interrupt, "The compiler was stopped.")
}

#[derive(Default)]
struct State {
    waiting: VecDeque<(Job, Work)>,
    threads: usize,
}

impl State {
    fn drop_all_but(&mut self, count: usize) {
        for (job, _) in self
            .waiting
            .drain(..self.waiting.len().saturating_sub(count))
        {
            _ = job.outcome.set(Err(stopped()));
        }
    }
}

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    thread_ended: Condvar,
    times_stopped: AtomicU64,
}

impl Queue {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stop(&self) {
        let mut state = self.state();
        state.drop_all_but(0);
        self.times_stopped.fetch_add(1, Relaxed);
    }

    fn serve(&self) {
        let mut state = self.state();
        while let Some((job, work)) = state.waiting.pop_back() {
            let started = self.times_stopped.load(Relaxed);
            drop(state);
            let check = || {
                if process::is_ctrl_c_pending() {
                    self.stop();
                }
                let goes_on = self.times_stopped.load(Relaxed) == started;
                goes_on.then_some(()).ok_or_else(stopped)
            };
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&check)));
            let panicked = |_| Err(Error::internal("a panic while compiling"));
            _ = job.outcome.set(outcome.unwrap_or_else(panicked));
            state = self.state();
        }
        state.threads -= 1;
        self.thread_ended.notify_all();
    }
}

fn queue() -> Arc<Queue> {
    static QUEUE: Locked<RefCell<(u32, Arc<Queue>)>> = Locked::new();
    let (owner, queue) = &mut *QUEUE.borrow_mut();
    if std::mem::replace(owner, process::identity()) != process::identity() {
        std::mem::forget(std::mem::take(queue));
    }
    queue.clone()
}

/// `None` if there can be no thread for it.
pub fn start(work: Work) -> Option<Job> {
    let (queue, most) = (queue(), (workers::threads() / 2).clamp(1, MOST_THREADS));
    let mut state = queue.state();
    if state.threads < most {
        limits::prepare_for_threads();
        let (own, builder) = (queue.clone(), thread::Builder::new());
        builder.spawn(move || own.serve()).ok()?;
        state.threads += 1;
    }
    let job = Job {
        outcome: Arc::default(),
        process: process::identity(),
    };
    state.waiting.push_back((job.clone(), work));
    state.drop_all_but(MOST_WAITING);
    Some(job)
}

/// Drops what is waiting, and stops what can be stopped. NVRTC and the driver cannot.
pub fn stop() {
    queue().stop();
}

/// Returns once no thread is left.
pub fn finish() {
    let queue = queue();
    let busy = |state: &mut State| state.threads > 0;
    drop(queue.thread_ended.wait_while(queue.state(), busy));
}
