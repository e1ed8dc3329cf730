//! The order between a device's streams.
//!
//! As in CUDA, the default stream waits for all others and they wait for it, while the others are
//! independent of each other. cur keeps that rule itself, on a stream of its own, because the
//! driver's default stream would also wait for other libraries' work.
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
    /// The turn of the default stream that it last waited for.
    followed: Option<u64>,
}

pub struct Order {
    pub default: Handle,
    /// Carries each wait between the default stream and another.
    event: Handle,
    /// Counts the times that the default stream has been given work.
    turn: u64,
    sides: HashMap<Handle, Side>,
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
            sides: HashMap::new(),
            ahead: BTreeSet::new(),
            free_numbers: BTreeSet::new(),
        }
    }

    pub fn add(&mut self, stream: Handle) {
        let number = self.free_numbers.pop_first();
        let side = Side {
            number: number.unwrap_or(self.sides.len() + 1),
            followed: None,
        };
        self.sides.insert(stream, side);
    }

    pub fn remove(&mut self, stream: Handle) {
        self.ahead.remove(&stream);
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
        let (default, event) = (self.default, self.event);
        let make_wait = |waiter, other| unsafe {
            backend.submit(other, Op::Record(event))?;
            backend.submit(waiter, Op::Await(event))
        };
        if stream == default {
            while let Some(&side) = self.ahead.first() {
                make_wait(default, side)?;
                self.ahead.pop_first();
            }
            self.turn += 1;
        } else if let Some(side) = self.sides.get_mut(&stream) {
            if side.followed != Some(self.turn) {
                make_wait(stream, default)?;
                side.followed = Some(self.turn);
            }
            self.ahead.insert(stream);
        }
        Ok(())
    }
}
