//! Streams and events on the CPU device.
//!
//! Work stays in its stream until something waits for it. So a missing synchronisation gives a
//! wrong result every time, where a GPU would give one now and then.

use super::executor::{Executor, Stamp, Work};
use crate::backend::{Handle, Marker};
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

/// The first `count` entries of a stream. It keeps the stream's counters after that is destroyed.
#[derive(Clone)]
struct Position {
    queue: Rc<RefCell<Queue>>,
    count: u64,
}

impl Position {
    /// The ticket that covers these entries, unless some are still held back.
    fn ticket(&self) -> Option<u64> {
        let queue = self.queue.borrow();
        (queue.released >= self.count).then_some(queue.ticket)
    }

    /// Gives the executor these entries, each after whatever it waits for.
    fn release(&self, executor: &Executor) -> u64 {
        // Not recursive: a chain of waits may pass through any number of streams.
        let mut goals = vec![self.clone()];
        while let Some(goal) = goals.last() {
            if goal.ticket().is_some() {
                goals.pop();
            } else if let Some(earlier) = goal.blocker() {
                goals.push(earlier);
            } else {
                goal.release_next(executor);
            }
        }
        self.queue.borrow().ticket
    }

    /// What must be released before the stream's next entry.
    fn blocker(&self) -> Option<Self> {
        match self.queue.borrow().held.front()? {
            Entry::After(earlier) if earlier.ticket().is_none() => Some(earlier.clone()),
            _ => None,
        }
    }

    fn release_next(&self, executor: &Executor) {
        let entry = self.queue.borrow_mut().held.pop_front();
        let ticket = match entry {
            Some(Entry::Work(work)) => executor.accept(work),
            Some(Entry::After(earlier)) => earlier.queue.borrow().ticket,
            None => 0,
        };
        let mut queue = self.queue.borrow_mut();
        queue.released += 1;
        queue.ticket = queue.ticket.max(ticket);
        if queue.held.is_empty() {
            queue.held.shrink_to(KEPT_ENTRIES);
        }
    }
}

/// The room that a stream keeps once it has run empty.
const KEPT_ENTRIES: usize = 64;

enum Entry {
    Work(Work),
    After(Position),
}

#[derive(Default)]
struct Queue {
    held: VecDeque<Entry>,
    released: u64,
    /// The executor's ticket for the last entry released.
    ticket: u64,
}

#[derive(Default)]
pub struct Streams {
    queues: HashMap<Handle, Rc<RefCell<Queue>>>,
    recorded: HashMap<Handle, (Position, Stamp)>,
}

impl Drop for Streams {
    /// Streams that wait for each other would otherwise keep each other alive.
    fn drop(&mut self) {
        for queue in self.queues.values() {
            queue.take();
        }
    }
}

impl Streams {
    /// How many entries the stream is holding back.
    pub fn backlog(&self, stream: Handle) -> usize {
        let queue = self.queues.get(&stream);
        queue.map_or(0, |queue| queue.borrow().held.len())
    }

    fn hold(&mut self, stream: Handle, entry: Entry) {
        let queue = self.queues.entry(stream).or_default();
        queue.borrow_mut().held.push_back(entry);
    }

    pub fn push(&mut self, stream: Handle, work: Work) {
        self.hold(stream, Entry::Work(work));
    }

    pub fn record(&mut self, stream: Handle, event: Handle) {
        let stamp = Stamp::default();
        self.push(stream, Work::Stamp(stamp.clone()));
        self.recorded.extend(
            self.position(Marker::Stream(stream))
                .map(|end| (event, (end, stamp))),
        );
    }

    pub fn await_event(&mut self, stream: Handle, event: Handle) {
        if let Some(position) = self.position(Marker::Event(event)) {
            self.hold(stream, Entry::After(position));
        }
    }

    pub fn stamp(&self, event: Handle) -> Option<&Stamp> {
        self.recorded.get(&event).map(|(_, stamp)| stamp)
    }

    fn position(&self, marker: Marker) -> Option<Position> {
        match marker {
            Marker::Event(event) => Some(self.recorded.get(&event)?.0.clone()),
            Marker::Stream(stream) => {
                let queue = self.queues.get(&stream)?.clone();
                let count = queue.borrow().released + self.backlog(stream) as u64;
                Some(Position { queue, count })
            }
        }
    }

    /// The ticket that covers `marker`, unless some of its work is still held back.
    pub fn ticket(&self, marker: Marker) -> Option<u64> {
        self.position(marker).map_or(Some(0), |end| end.ticket())
    }

    /// Gives the executor the work up to `marker`, after whatever that waits for.
    pub fn release(&mut self, marker: Marker, executor: &Executor) -> u64 {
        self.position(marker).map_or(0, |end| end.release(executor))
    }

    pub fn forget_event(&mut self, event: Handle) {
        self.recorded.remove(&event);
    }

    pub fn retire(&mut self, stream: Handle, executor: &Executor) {
        self.release(Marker::Stream(stream), executor);
        self.queues.remove(&stream);
    }
}
