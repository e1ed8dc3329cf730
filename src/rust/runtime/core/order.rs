//! The order between a device's streams.
//!
//! As in CUDA, the default stream waits for all others and they wait for it, while the others are
//! independent of each other. cur keeps that rule itself, on a stream of its own, because the
//! driver's default stream would also wait for other libraries' work.
//!
//! A non-blocking stream and users' kernels in the default stream do not wait for each other. With
//! the rest of the default stream's work it is ordered like any other, as reusing memory needs.
//!
//! SAFETY, throughout: `backend` is the one that made the streams, and each is removed from the
//! order before it is destroyed.

use crate::backend::{Backend, Handle, Op};
use crate::error::Result;
use std::collections::{BTreeSet, HashMap};

/// A stream other than the default.
struct Side {
    /// For profiles: the least that was free when the stream was made, from 1.
    number: usize,
    /// The turn of the default stream that it last waited for, or if it is non-blocking, the join.
    followed: Option<u64>,
}

pub struct Order {
    pub default: Handle,
    /// Carries each wait between the default stream and another.
    event: Handle,
    /// Counts the times that the default stream has been given work.
    turn: u64,
    /// Counts those of the turns that all streams must follow.
    joins: u64,
    sides: HashMap<Handle, Side>,
    non_blocking: BTreeSet<Handle>,
    /// The sides with work that the default stream has not waited for.
    ahead: BTreeSet<Handle>,
    free_numbers: BTreeSet<usize>,
}

impl Order {
    pub fn new(default: Handle, event: Handle) -> Self {
        Self {
            default,
            event,
            turn: 0,
            joins: 0,
            sides: HashMap::new(),
            non_blocking: BTreeSet::new(),
            ahead: BTreeSet::new(),
            free_numbers: BTreeSet::new(),
        }
    }

    pub fn add(&mut self, stream: Handle, non_blocking: bool) {
        self.non_blocking.extend(non_blocking.then_some(stream));
        let number = self.free_numbers.pop_first();
        let side = Side {
            number: number.unwrap_or(self.sides.len() + 1),
            followed: None,
        };
        self.sides.insert(stream, side);
    }

    pub fn remove(&mut self, stream: Handle) {
        self.ahead.remove(&stream);
        self.non_blocking.remove(&stream);
        let number = self.sides.remove(&stream).map(|side| side.number);
        self.free_numbers.extend(number);
    }

    /// 0 for the default stream.
    pub fn number(&self, stream: Handle) -> usize {
        self.sides.get(&stream).map_or(0, |side| side.number)
    }

    /// Whether all streams are done. One that is need not be asked, or waited for, again.
    pub fn all_done(&mut self, is_done: impl Fn(Handle) -> bool) -> bool {
        while self.ahead.first().is_some_and(|&side| is_done(side)) {
            self.ahead.pop_first();
        }
        self.ahead.is_empty() && is_done(self.default)
    }

    /// Makes what comes next in `stream` wait for all that it must follow.
    ///
    /// # Safety
    /// See the module.
    pub unsafe fn enter(&mut self, backend: &dyn Backend, stream: Handle) -> Result<()> {
        if stream != self.default {
            return unsafe { self.follow_default(backend, stream) }
                .map(|()| _ = self.ahead.insert(stream));
        }
        while let Some(&side) = self.ahead.first() {
            unsafe { self.make_wait(backend, stream, side) }?;
            self.ahead.pop_first();
        }
        self.turn += 1;
        self.joins += 1;
        Ok(())
    }

    /// The same for a user's kernel.
    ///
    /// # Safety
    /// See the module.
    pub unsafe fn enter_for_launch(&mut self, backend: &dyn Backend, stream: Handle) -> Result<()> {
        if stream != self.default || self.non_blocking.is_empty() {
            return unsafe { self.enter(backend, stream) };
        }
        // If they caught up later, they would have to wait for this kernel too.
        for side in self.non_blocking.clone() {
            unsafe { self.follow_default(backend, side) }?;
        }
        for side in &self.ahead - &self.non_blocking {
            unsafe { self.make_wait(backend, stream, side) }?;
            self.ahead.remove(&side);
        }
        self.turn += 1;
        Ok(())
    }

    /// Tells the back end that the default stream has work, which someone else will queue.
    ///
    /// # Safety
    /// See the module.
    pub unsafe fn touch_default(&self, backend: &dyn Backend) -> Result<()> {
        unsafe { backend.submit(self.default, Op::Record(self.event)) }
    }

    unsafe fn follow_default(&mut self, backend: &dyn Backend, stream: Handle) -> Result<()> {
        let latest = Some(if self.non_blocking.contains(&stream) {
            self.joins
        } else {
            self.turn
        });
        if self.sides[&stream].followed != latest {
            unsafe { self.make_wait(backend, stream, self.default) }?;
            self.sides
                .entry(stream)
                .and_modify(|side| side.followed = latest);
        }
        Ok(())
    }

    unsafe fn make_wait(&self, backend: &dyn Backend, waiter: Handle, other: Handle) -> Result<()> {
        unsafe {
            backend.submit(other, Op::Record(self.event))?;
            backend.submit(waiter, Op::Await(self.event))
        }
    }
}
