//! Events: points in a stream to wait for, and to measure between.

use super::capture;
use super::device::{Device, Owned};
use super::stream::Queue;
use crate::backend::{Marker, Op, Resource};
use crate::error::{Error, Result};
use std::cell::RefCell;
use std::rc::Rc;

enum State {
    Fresh,
    Recorded,
    /// It stands for nodes of a graph, not for a moment.
    Captured(capture::Mark),
}

pub struct Event {
    owned: Owned,
    state: RefCell<State>,
}

impl Event {
    pub fn new(device: &Rc<Device>) -> Result<Rc<Self>> {
        let owned = device.create(Resource::Event, |backend| backend.create_event(true))?;
        Ok(Rc::new(Self {
            owned,
            state: RefCell::new(State::Fresh),
        }))
    }

    pub fn device(&self) -> &Rc<Device> {
        &self.owned.device
    }

    pub fn record(&self, queue: Queue) -> Result<()> {
        let state = if capture::admits(queue)? {
            State::Captured(capture::mark(queue))
        } else {
            queue.enter()?;
            queue.submit(Op::Record(self.owned.handle))?;
            State::Recorded
        };
        self.state.replace(state);
        Ok(())
    }

    /// Makes later work in `queue` wait for this event.
    pub fn hold_back(&self, queue: Queue) -> Result<()> {
        match &*self.state.borrow() {
            State::Fresh => Ok(()),
            State::Captured(mark) => capture::follow(queue, mark),
            State::Recorded => {
                capture::forbid_in(queue, "Waiting for an event from outside the capture")?;
                if !Rc::ptr_eq(self.device(), queue.device)
                    && (self.device().is_cpu() || queue.device.is_cpu())
                {
                    // Only the host can carry an order between the two back ends.
                    return self.synchronize();
                }
                queue.enter()?;
                queue.submit(Op::Await(self.owned.handle))
            }
        }
    }

    /// `None` if it was never recorded, which counts as complete.
    fn marker(&self) -> Result<Option<Marker>> {
        match *self.state.borrow() {
            State::Fresh => Ok(None),
            State::Recorded => Ok(Some(Marker::Event(self.owned.handle))),
            State::Captured(_) => Err(Error::capture(
                "This event was last recorded during a capture, where it only orders streams. Record \
                 it again outside the capture.",
            )),
        }
    }

    pub fn synchronize(&self) -> Result<()> {
        self.marker()?.map_or(Ok(()), |marker| {
            self.device().call(|backend| backend.wait(marker))
        })
    }

    pub fn is_done(&self) -> Result<bool> {
        self.marker()?
            .map_or(Ok(true), |marker| self.device().poll(marker))
    }

    /// Waits for both events, which must be on one device.
    pub fn elapsed_ms(&self, end: &Self) -> Result<f64> {
        for (name, event) in [("start", self), ("end", end)] {
            if event.marker()?.is_none() {
                return Err(Error::argument(format!(
                    "`{name}` has not been recorded. Call cudaEventRecord() on it first."
                )));
            }
            event.synchronize()?;
        }
        self.device()
            .call(|backend| backend.elapsed_ms(self.owned.handle, end.owned.handle))
    }
}
