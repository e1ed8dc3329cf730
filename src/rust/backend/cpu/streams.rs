//! Streams and events on the CPU device.
//!
//! Work stays in its stream until something waits for it. So a missing synchronisation gives a
//! wrong result every time, where a GPU would give one now and then.

use super::executor::{Executor, Stamp, Work};
use crate::backend::{Handle, Marker};
use std::collections::{HashMap, VecDeque};

/// The first `count` entries of a stream.
#[derive(Clone, Copy)]
struct Position {
    stream: Handle,
    count: u64,
}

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
    queues: HashMap<Handle, Queue>,
    recorded: HashMap<Handle, (Position, Stamp)>,
}

impl Streams {
    /// How many entries the stream is holding back.
    pub fn backlog(&self, stream: Handle) -> usize {
        self.queues.get(&stream).map_or(0, |queue| queue.held.len())
    }

    pub fn push(&mut self, stream: Handle, work: Work) {
        self.queues
            .entry(stream)
            .or_default()
            .held
            .push_back(Entry::Work(work));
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
        let entry = self.position(Marker::Event(event)).map(Entry::After);
        self.queues.entry(stream).or_default().held.extend(entry);
    }

    pub fn stamp(&self, event: Handle) -> Option<&Stamp> {
        self.recorded.get(&event).map(|(_, stamp)| stamp)
    }

    fn position(&self, marker: Marker) -> Option<Position> {
        match marker {
            Marker::Event(event) => self.recorded.get(&event).map(|&(position, _)| position),
            Marker::Stream(stream) => {
                let queue = self.queues.get(&stream)?;
                Some(Position {
                    stream,
                    count: queue.released + queue.held.len() as u64,
                })
            }
        }
    }

    /// The ticket that covers `marker`, unless some of its work is still held back.
    pub fn ticket(&self, marker: Marker) -> Option<u64> {
        let Some(position) = self.position(marker) else {
            return Some(0);
        };
        let queue = &self.queues[&position.stream];
        (queue.released >= position.count).then_some(queue.ticket)
    }

    /// Gives the executor the work up to `marker`, after whatever that waits for.
    pub fn release(&mut self, marker: Marker, executor: &Executor) -> u64 {
        self.position(marker)
            .map_or(0, |position| self.release_to(position, executor))
    }

    fn release_to(&mut self, end: Position, executor: &Executor) -> u64 {
        loop {
            let queue = self.queues.entry(end.stream).or_default();
            if queue.released >= end.count {
                return queue.ticket;
            }
            queue.released += 1;
            let ticket = match queue.held.pop_front() {
                Some(Entry::Work(work)) => executor.accept(work),
                Some(Entry::After(earlier)) => self.release_to(earlier, executor),
                None => 0,
            };
            let queue = self.queues.entry(end.stream).or_default();
            queue.ticket = queue.ticket.max(ticket);
        }
    }

    pub fn forget_event(&mut self, event: Handle) {
        self.recorded.remove(&event);
    }

    /// Events may still point into a destroyed stream, so its counters stay.
    pub fn retire(&mut self, stream: Handle, executor: &Executor) {
        self.release(Marker::Stream(stream), executor);
        self.queues.entry(stream).or_default().held.shrink_to_fit();
    }
}
