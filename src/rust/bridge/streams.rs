//! Routines for streams, events and graphs.

use super::handle::{self, Object};
use super::respond::respond;
use super::settings::{current_device, device_of};
use super::value::Value;
use crate::error::Result;
use crate::runtime::core::device::Device;
use crate::runtime::core::queue::{Queue, StreamOptions};
use crate::runtime::work::capture::{self, Scope};
use crate::runtime::work::draws::Mode;
use crate::runtime::work::event::Event;
use crate::runtime::work::graph::Graph;
use crate::runtime::work::stream::{self, Stream};
use extendr_api::{Robj, extendr, extendr_module};
use std::rc::Rc;

/// Runs `action` on a stream, or on the current one of the device that `other` is on.
fn with_queue<T>(
    stream: Value,
    other: Option<(&str, &Rc<Device>)>,
    action: impl FnOnce(Queue) -> Result<T>,
) -> Result<T> {
    let stream = handle::optional_stream(stream, "stream")?;
    let device = device_of(
        other
            .into_iter()
            .chain(stream.as_ref().map(|stream| ("stream", stream.device()))),
    )?;
    action(stream::given_or_current(stream.as_deref(), &device))
}

#[extendr]
fn cudaStreamCreate(non_blocking: Value, priority: Value) -> Robj {
    respond(|| {
        let whole = priority.as_number().filter(|number| number.fract() == 0.0);
        let options = StreamOptions {
            non_blocking: non_blocking.flag("non_blocking")?,
            priority: whole.ok_or_else(|| priority.refuse("priority", "a whole number"))? as i32,
        };
        Ok(Object::Stream(Stream::with_options(
            &current_device()?,
            options,
        )?))
    })
}

#[extendr]
fn cudaStreamSynchronize(stream: Value) -> Robj {
    respond(|| with_queue(stream, None, stream::synchronize))
}

#[extendr]
fn cudaStreamQuery(stream: Value) -> Robj {
    respond(|| with_queue(stream, None, stream::is_done))
}

#[extendr]
fn cudaStreamWaitEvent(stream: Value, event: Value) -> Robj {
    respond(|| {
        let event = handle::event(event, "event")?;
        with_queue(stream, None, |queue| event.hold_back(queue))
    })
}

#[extendr]
fn cudaStreamDestroy(stream: Value) -> Robj {
    respond(|| {
        handle::stream(stream, "stream").map(|_| handle::destroy(stream, "cudaStreamDestroy"))
    })
}

#[extendr]
fn cudaEventCreate() -> Robj {
    respond(|| Ok(Object::Event(Event::new(&current_device()?)?)))
}

#[extendr]
fn cudaEventRecord(event: Value, stream: Value) -> Robj {
    respond(|| {
        let event = handle::event(event, "event")?;
        with_queue(stream, Some(("event", event.device())), |queue| {
            event.record(queue)
        })
    })
}

#[extendr]
fn cudaEventSynchronize(event: Value) -> Robj {
    respond(|| handle::event(event, "event")?.synchronize())
}

#[extendr]
fn cudaEventQuery(event: Value) -> Robj {
    respond(|| handle::event(event, "event")?.is_done())
}

#[extendr]
fn cudaEventElapsedTime(start: Value, end: Value) -> Robj {
    respond(|| {
        let (start, end) = (handle::event(start, "start")?, handle::event(end, "end")?);
        device_of([("start", start.device()), ("end", end.device())])?;
        start.elapsed_ms(&end)
    })
}

#[extendr]
fn cudaEventDestroy(event: Value) -> Robj {
    respond(|| handle::event(event, "event").map(|_| handle::destroy(event, "cudaEventDestroy")))
}

fn scope(everything: Value) -> Result<Scope> {
    Ok(if everything.flag("everything")? {
        Scope::Everything
    } else {
        Scope::Stream
    })
}

fn draws_mode(draws: Value) -> Result<Mode> {
    let text = draws.as_text().unwrap_or_default().to_ascii_lowercase();
    [("same", Mode::Same), ("fresh", Mode::Fresh)]
        .into_iter()
        .find(|(name, _)| !text.is_empty() && name.starts_with(&text))
        .map(|(_, mode)| mode)
        .ok_or_else(|| draws.refuse("draws", "\"same\" or \"fresh\""))
}

#[extendr]
fn cudaStreamBeginCapture(stream: Value, everything: Value, draws: Value) -> Robj {
    respond(|| {
        with_queue(stream, None, |queue| {
            capture::begin(queue, scope(everything)?, draws_mode(draws)?)
        })
    })
}

#[extendr]
fn cudaStreamEndCapture(stream: Value, everything: Value) -> Robj {
    respond(|| {
        let graph = with_queue(stream, None, |queue| {
            Graph::from_capture(queue, scope(everything)?)
        })?;
        Ok(Object::Graph(graph))
    })
}

#[extendr]
fn capture_abandon() -> Robj {
    respond(|| {
        capture::abandon();
        Ok(())
    })
}

#[extendr]
fn cudaGraphInstantiate(graph: Value) -> Robj {
    respond(|| {
        Ok(Object::Instance(
            handle::graph(graph, "graph")?.instantiate()?,
        ))
    })
}

/// Launches a graph that takes no keys. Of any other it gives their number, and launches nothing.
#[extendr]
fn cudaGraphLaunch(exec: Value, stream: Value) -> Robj {
    respond(|| {
        let instance = handle::instance(exec, "exec")?;
        with_queue(
            stream,
            Some(("exec", instance.graph.device())),
            |queue| match instance.graph.keys() {
                0 => instance.launch(queue, &[]).map(|()| Robj::default()),
                keys => instance.check(queue).map(|()| (keys as f64).into()),
            },
        )
    })
}

#[extendr]
fn graph_launch_with_keys(exec: Value, stream: Value, keys: Value) -> Robj {
    respond(|| {
        let keys = keys.source("keys")?;
        let keys: Vec<u64> = (0..keys.len).map(|index| keys.get(index) as u64).collect();
        let instance = handle::instance(exec, "exec")?;
        with_queue(stream, Some(("exec", instance.graph.device())), |queue| {
            instance.launch(queue, &keys)
        })
    })
}

#[extendr]
fn cudaGraphDestroy(graph: Value) -> Robj {
    respond(|| handle::graph(graph, "graph").map(|_| handle::destroy(graph, "cudaGraphDestroy")))
}

#[extendr]
fn cudaGraphExecDestroy(exec: Value) -> Robj {
    respond(|| {
        handle::instance(exec, "exec").map(|_| handle::destroy(exec, "cudaGraphExecDestroy"))
    })
}

extendr_module! {
    mod streams;
    fn cudaStreamCreate;
    fn cudaStreamSynchronize;
    fn cudaStreamQuery;
    fn cudaStreamWaitEvent;
    fn cudaStreamDestroy;
    fn cudaEventCreate;
    fn cudaEventRecord;
    fn cudaEventSynchronize;
    fn cudaEventQuery;
    fn cudaEventElapsedTime;
    fn cudaEventDestroy;
    fn cudaStreamBeginCapture;
    fn cudaStreamEndCapture;
    fn capture_abandon;
    fn cudaGraphInstantiate;
    fn cudaGraphLaunch;
    fn graph_launch_with_keys;
    fn cudaGraphDestroy;
    fn cudaGraphExecDestroy;
}
