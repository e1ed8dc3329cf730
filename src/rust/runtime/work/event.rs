//! Events: points in a stream to wait for, and to measure between.

use super::capture;
use crate::error::{Error, Result};
use crate::runtime::core::device::Device;
use crate::runtime::core::event::DeviceEvent;
use crate::runtime::core::queue::Queue;
use std::cell::RefCell;
use std::rc::Rc;

enum State {
    Fresh,
    Recorded,
    /// It stands for nodes of a graph, not for a moment.
    Captured(capture::Mark),
}

pub struct Event {
    event: DeviceEvent,
    state: RefCell<State>,
}

impl Event {
    pub fn new(device: &Rc<Device>) -> Result<Rc<Self>> {
        Ok(Rc::new(Self {
            event: DeviceEvent::new(device)?,
            state: RefCell::new(State::Fresh),
        }))
    }

    pub fn device(&self) -> &Rc<Device> {
        self.event.device()
    }

    pub fn record(&self, queue: Queue) -> Result<()> {
        let state = if capture::admits(queue)? {
            State::Captured(capture::mark(queue))
        } else {
            queue.enter()?;
            self.event.record(queue)?;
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
                self.event.hold_back(queue)
            }
        }
    }

    /// `None` if it was never recorded, which counts as complete.
    fn recorded(&self) -> Result<Option<&DeviceEvent>> {
        match *self.state.borrow() {
            State::Fresh => Ok(None),
            State::Recorded => Ok(Some(&self.event)),
            State::Captured(_) => Err(Error::capture(
                "This event was last recorded during a capture, where it only orders streams. Record \
                 it again outside the capture.",
            )),
        }
    }

    pub fn synchronize(&self) -> Result<()> {
        self.recorded()?.map_or(Ok(()), DeviceEvent::wait)
    }

    pub fn is_done(&self) -> Result<bool> {
        self.recorded()?.map_or(Ok(true), DeviceEvent::is_done)
    }

    /// Waits for both events, which must be on one device.
    pub fn elapsed_ms(&self, end: &Self) -> Result<f64> {
        for (name, event) in [("start", self), ("end", end)] {
            if event.recorded()?.is_none() {
                return Err(Error::argument(format!(
                    "`{name}` has not been recorded. Call cudaEventRecord() on it first."
                )));
            }
            event.synchronize()?;
        }
        self.event.ms_until(&end.event)
    }
}
