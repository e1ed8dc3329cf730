//! Recording work instead of running it.
//!
//! The driver's own capture is broken by a free, and R's collector frees at any moment. So work is
//! recorded here as a list of nodes, and the back end sees it only when the capture has ended.

use super::draws::{self, Issued, Mode};
use super::label::Label;
use crate::backend::{Handle, Node, Op};
use crate::error::{Error, Result};
use crate::lock::Locked;
use crate::notice;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::{Device, describe};
use crate::runtime::core::queue::Queue;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

/// Recorded work, with everything that it needs kept alive.
#[derive(Default)]
pub struct Recording {
    pub(super) nodes: Vec<Node>,
    pub(super) labels: Vec<Label>,
    pub(super) buffers: HashMap<*const Buffer, Rc<Buffer>>,
    pub(super) keys: Issued,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// One stream, and those that wait for its events: `cudaStreamBeginCapture()`.
    Stream,
    /// All streams, in the order of the calls: `cuda_capture()`.
    Everything,
}

struct Capture {
    serial: u64,
    device: Rc<Device>,
    origin: Handle,
    scope: Scope,
    /// For each stream in the capture, the nodes that its next one must follow.
    tails: HashMap<Handle, BTreeSet<usize>>,
    recording: Recording,
}

/// What an event stands for when it is recorded in a capture.
pub struct Mark {
    serial: u64,
    nodes: BTreeSet<usize>,
}

static OPEN: Locked<RefCell<Option<Capture>>> = Locked::new();
static SERIAL: Locked<Cell<u64>> = Locked::new();

fn with_open<T>(action: impl FnOnce(&mut Capture) -> T) -> Option<T> {
    OPEN.borrow_mut().as_mut().map(action)
}

/// Closes the capture if it is `wanted`. The caller drops it, outside the borrow.
fn close_if(wanted: impl FnOnce(&mut Capture) -> bool) -> Option<Capture> {
    OPEN.borrow_mut().take_if(wanted)
}

impl Capture {
    fn is_on(&self, device: &Device) -> bool {
        std::ptr::eq(&*self.device, device)
    }

    fn tail(&mut self, queue: Queue) -> &mut BTreeSet<usize> {
        let stream = if self.scope == Scope::Everything {
            self.origin
        } else {
            queue.handle()
        };
        self.tails.entry(stream).or_default()
    }

    fn refusal(&self, what: &str) -> Error {
        let remedy = match self.scope {
            Scope::Stream => {
                "Do it before cudaStreamBeginCapture(), or after cudaStreamEndCapture()."
            }
            Scope::Everything => "Do it before or after cuda_capture().",
        };
        Error::capture(format!("{what} cannot be captured in a graph. {remedy}"))
    }
}

pub fn is_open() -> bool {
    with_open(|_| ()).is_some()
}

pub fn device() -> Option<Rc<Device>> {
    with_open(|capture| capture.device.clone())
}

pub(super) fn origin_on(device: &Device) -> Option<Handle> {
    with_open(|capture| capture.is_on(device).then_some(capture.origin))?
}

pub(super) fn includes(queue: Queue) -> bool {
    let includes = |capture: &mut Capture| {
        capture.is_on(queue.device())
            && (capture.scope == Scope::Everything || capture.tails.contains_key(&queue.handle()))
    };
    with_open(includes).unwrap_or(false)
}

/// Whether work in `queue` is to be recorded. An error if it may be neither recorded nor run.
pub(super) fn admits(queue: Queue) -> Result<bool> {
    let elsewhere = |capture: &mut Capture| {
        capture.scope == Scope::Everything && !capture.is_on(queue.device())
    };
    if with_open(elsewhere) == Some(true) {
        forbid(&format!(
            "Work on {}, which is not the capture's device,",
            describe(queue.device().ordinal)
        ))?;
    }
    Ok(includes(queue))
}

fn forbid(what: &str) -> Result<()> {
    with_open(|capture| capture.refusal(what)).map_or(Ok(()), Err)
}

/// Refuses `what` if work in `queue` is being recorded.
pub fn forbid_in(queue: Queue, what: &str) -> Result<()> {
    if admits(queue)? { forbid(what) } else { Ok(()) }
}

/// Refuses `what` if any work on `device` is being recorded.
pub fn forbid_on(device: &Device, what: &str) -> Result<()> {
    let applies = with_open(|capture| capture.is_on(device) || capture.scope == Scope::Everything);
    if applies == Some(true) {
        forbid(what)
    } else {
        Ok(())
    }
}

pub fn begin(queue: Queue, scope: Scope, draws: Mode) -> Result<()> {
    if is_open() {
        return Err(Error::capture(
            "A capture is already open, and captures do not nest. End it first, with cudaStreamEndCapture().",
        ));
    }
    SERIAL.set(SERIAL.get() + 1);
    let capture = Capture {
        serial: SERIAL.get(),
        device: queue.device().clone(),
        origin: queue.handle(),
        scope,
        tails: [(queue.handle(), BTreeSet::new())].into(),
        recording: Recording {
            keys: Issued::new(draws),
            ..Recording::default()
        },
    };
    OPEN.replace(Some(capture));
    Ok(())
}

pub fn end(queue: Queue, scope: Scope) -> Result<Recording> {
    let capture = close_if(|capture| {
        capture.is_on(queue.device()) && capture.origin == queue.handle() && capture.scope == scope
    });
    capture.map(|capture| capture.recording).ok_or_else(|| {
        Error::capture("No capture was begun on this stream. Pass the stream that was given to cudaStreamBeginCapture().")
    })
}

/// For each key that `cuda_seed()` issues.
pub fn note_key(key: u64) {
    if with_open(|capture| capture.recording.keys.add(key)).is_none() {
        draws::remember(key);
    }
}

/// Ends `cuda_capture()` without a graph.
pub fn abandon() {
    close_if(|capture| capture.scope == Scope::Everything);
}

/// Ends a capture whose device is about to be reset.
pub fn abandon_on(device: &Device) {
    close_if(|capture| capture.is_on(device));
}

/// For a stream that is about to be destroyed. If it began the capture, that ends.
pub(super) fn forget_stream(queue: Queue) {
    let (device, stream) = (queue.device(), queue.handle());
    let capture = close_if(|capture| {
        let here = capture.is_on(device);
        // The driver may give this handle to a new stream.
        if here {
            capture.tails.remove(&stream);
        }
        here && capture.origin == stream
    });
    // After an error in mid-capture, the user may not know that later work was being recorded.
    if let Some(lost @ 1..) = capture.map(|capture| capture.recording.nodes.len()) {
        notice::warn(format!(
            "A stream was destroyed or collected while it was being captured, so the work issued since \
             cudaStreamBeginCapture() never ran (operations: {lost}). cuda_capture() ends its capture on an error."
        ));
    }
}

/// # Safety
/// As for `stream::enqueue`.
pub(super) unsafe fn record(queue: Queue, op: Op, label: Label, buffers: &[&Rc<Buffer>]) {
    with_open(|capture| {
        let index = capture.recording.nodes.len();
        let after = std::mem::replace(capture.tail(queue), [index].into());
        let after = after.into_iter().collect();
        let recording = &mut capture.recording;
        recording.nodes.push(Node { op, after });
        recording.labels.push(label);
        recording.buffers.extend(
            buffers
                .iter()
                .map(|&buffer| (Rc::as_ptr(buffer), buffer.clone())),
        );
    });
}

pub(super) fn mark(queue: Queue) -> Mark {
    let mark = with_open(|capture| Mark {
        serial: capture.serial,
        nodes: capture.tail(queue).clone(),
    });
    mark.expect("a capture is open")
}

/// Makes `queue` follow `mark`, and so brings it into the capture.
pub(super) fn follow(queue: Queue, mark: &Mark) -> Result<()> {
    let followed = with_open(|capture| {
        (capture.serial == mark.serial && capture.is_on(queue.device()))
            .then(|| capture.tail(queue).extend(&mark.nodes))
    });
    followed.flatten().ok_or_else(|| {
        Error::capture("This event belongs to a capture that has ended, or is on another device. Record it again.")
    })
}
