//! Routines for streams, events and graphs.

use super::handle::Object;
use super::settings::{current_device, device_of};
use super::value::Value;
use crate::error::Result;
use crate::runtime::capture::{self, Scope};
use crate::runtime::device::Device;
use crate::runtime::event::Event;
use crate::runtime::graph::Graph;
use crate::runtime::stream::{Queue, Stream};
use std::rc::Rc;

/// Runs `action` on a stream, or on the current one of the device that `other` is on.
fn with_queue<T>(
    stream: Value,
    other: Option<(&str, &Rc<Device>)>,
    action: impl FnOnce(Queue) -> Result<T>,
) -> Result<T> {
    let stream = stream.optional_stream("stream")?;
    let device = device_of(
        other
            .into_iter()
            .chain(stream.as_ref().map(|stream| ("stream", stream.device()))),
    )?;
    action(Queue::new(&device, stream.as_deref()))
}

pub fn stream_create() -> Result<Value> {
    Ok(Object::Stream(Stream::new(&current_device()?)?).wrap())
}

pub fn stream_synchronize(stream: Value) -> Result<()> {
    with_queue(stream, None, |queue| queue.synchronize())
}

pub fn stream_query(stream: Value) -> Result<bool> {
    with_queue(stream, None, |queue| queue.is_done())
}

pub fn stream_wait_event(stream: Value, event: Value) -> Result<()> {
    let event = event.event("event")?;
    with_queue(stream, None, |queue| event.hold_back(queue))
}

pub fn stream_destroy(stream: Value) -> Result<()> {
    stream
        .stream("stream")
        .map(|_| stream.destroy("cudaStreamDestroy"))
}

pub fn event_create() -> Result<Value> {
    Ok(Object::Event(Event::new(&current_device()?)?).wrap())
}

pub fn event_record(event: Value, stream: Value) -> Result<()> {
    let event = event.event("event")?;
    with_queue(stream, Some(("event", event.device())), |queue| {
        event.record(queue)
    })
}

pub fn event_synchronize(event: Value) -> Result<()> {
    event.event("event")?.synchronize()
}

pub fn event_query(event: Value) -> Result<bool> {
    event.event("event")?.is_done()
}

pub fn event_elapsed(start: Value, end: Value) -> Result<f64> {
    let (start, end) = (start.event("start")?, end.event("end")?);
    device_of([("start", start.device()), ("end", end.device())])?;
    start.elapsed_ms(&end)
}

pub fn event_destroy(event: Value) -> Result<()> {
    event
        .event("event")
        .map(|_| event.destroy("cudaEventDestroy"))
}

fn scope(everything: Value) -> Result<Scope> {
    Ok(if everything.flag("everything")? {
        Scope::Everything
    } else {
        Scope::Stream
    })
}

pub fn capture_begin(stream: Value, everything: Value) -> Result<()> {
    with_queue(stream, None, |queue| {
        capture::begin(queue, scope(everything)?)
    })
}

pub fn capture_end(stream: Value, everything: Value) -> Result<Value> {
    let graph = with_queue(stream, None, |queue| {
        Graph::new(queue.device, capture::end(queue, scope(everything)?)?)
    })?;
    Ok(Object::Graph(graph).wrap())
}

pub fn capture_abandon() -> Result<()> {
    capture::abandon();
    Ok(())
}

pub fn graph_instantiate(graph: Value) -> Result<Value> {
    Ok(Object::Instance(graph.graph("graph")?.instantiate()?).wrap())
}

pub fn graph_launch(exec: Value, stream: Value) -> Result<()> {
    let instance = exec.instance("exec")?;
    with_queue(stream, Some(("exec", instance.device())), |queue| {
        instance.launch(queue)
    })
}

pub fn graph_destroy(graph: Value) -> Result<()> {
    graph
        .graph("graph")
        .map(|_| graph.destroy("cudaGraphDestroy"))
}

pub fn instance_destroy(exec: Value) -> Result<()> {
    exec.instance("exec")
        .map(|_| exec.destroy("cudaGraphExecDestroy"))
}
