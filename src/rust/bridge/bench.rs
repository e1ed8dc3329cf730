//! Routines behind `bench_bandwidth()` and `bench_graph()`.

use super::handle::{self, Object};
use super::r_vector::{NewVector, bytes_mut};
use super::respond::respond;
use super::settings::{self, current_device};
use super::value::Value;
use crate::bench::bandwidth::{self, Measurement, Schedule};
use crate::bench::graph::{self, Trial};
use crate::bench::pattern::End;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use extendr_api::{List, Robj, extendr, extendr_module, list};
use std::cell::RefCell;
use std::rc::Rc;

/// A buffer, or else a vector from `bench_vector()`, which is written in place.
fn with_end<T>(x: Value, action: impl FnOnce(End) -> Result<T>) -> Result<T> {
    if x.is_pointer() {
        action(End::Buffer(&handle::buffer(x, "x")?))
    } else {
        // SAFETY: the benchmark shows its vector to nobody, and passes it once in a call.
        action(End::Host(unsafe { bytes_mut(x) }))
    }
}

fn read_schedule(batch: Value, reps: Value) -> Result<Schedule> {
    settings::refresh()?;
    Ok(Schedule {
        batch: batch.count("batch")?,
        reps: reps.count("reps")?,
    })
}

fn describe(measurement: Measurement) -> List {
    list!(
        seconds = measurement.seconds,
        verified = measurement.verified
    )
}

/// A raw vector in ordinary pages, as R would make it, but not cleared.
#[extendr]
fn bench_vector(bytes: Value) -> Robj {
    respond(|| NewVector::ordinary_bytes(bytes.count("bytes")?))
}

#[extendr]
fn bench_prepare(dst: Value, src: Value) -> Robj {
    respond(|| with_end(dst, |dst| with_end(src, |src| bandwidth::prepare(dst, src))))
}

#[extendr]
fn bench_verify(dst: Value) -> Robj {
    respond(|| with_end(dst, |dst| dst.holds_pattern()))
}

#[extendr]
fn bench_pageable(buffer: Value, vector: Value, upload: Value, batch: Value, reps: Value) -> Robj {
    respond(|| {
        let (buffer, schedule) = (
            handle::buffer(buffer, "buffer")?,
            read_schedule(batch, reps)?,
        );
        // SAFETY: as in `with_end`.
        let host = unsafe { bytes_mut(vector) };
        bandwidth::pageable(&buffer, host, upload.flag("upload")?, schedule).map(describe)
    })
}

/// `dst` and `src` are lists of buffers, with one of each for every copy that runs at once.
#[extendr]
fn bench_queued(dst: Value, src: Value, batch: Value, reps: Value) -> Robj {
    respond(|| {
        let ends = |(dst, src)| Ok((handle::buffer(dst, "dst")?, handle::buffer(src, "src")?));
        let copies: Result<Vec<(Rc<Buffer>, _)>> = dst.items().zip(src.items()).map(ends).collect();
        bandwidth::queued(&current_device()?, &copies?, read_schedule(batch, reps)?).map(describe)
    })
}

#[extendr]
fn increment(counts: Value, amount: Value) -> Robj {
    respond(|| {
        graph::increment(
            &handle::buffer(counts, "counts")?,
            amount.count("increments")? as u64,
        )
    })
}

#[extendr]
fn graph_trial_begin(graph: Value) -> Robj {
    respond(|| {
        let trial = Trial::begin(handle::graph(graph, "graph")?)?;
        Ok(Object::Trial(Rc::new(RefCell::new(trial))))
    })
}

#[extendr]
fn graph_trial_grow(trial: Value, count: Value) -> Robj {
    respond(|| {
        handle::trial(trial, "trial")?
            .borrow_mut()
            .grow_to(count.count("count")?)
    })
}

/// `counts` has had `passes` of the graph's work, each of which adds `gain`.
#[extendr]
fn graph_trial_finish(
    trial: Value,
    count: Value,
    counts: Value,
    passes: Value,
    gain: Value,
) -> Robj {
    respond(|| {
        let (counts, gain) = (
            handle::buffer(counts, "counts")?,
            gain.count("gain")? as u64,
        );
        let (count, expected) = (count.count("count")?, passes.count("passes")? as u64 * gain);
        let running = handle::trial(trial, "trial")?;
        let verdict = running
            .borrow_mut()
            .finish(count, &counts, expected, gain)?;
        handle::destroy(trial, "bench_graph");
        Ok(list!(
            retained_bytes = verdict.retained_bytes,
            leaked_bytes = verdict.leaked_bytes,
            verified = verdict.verified
        ))
    })
}

extendr_module! {
    mod bench;
    fn bench_vector;
    fn bench_prepare;
    fn bench_verify;
    fn bench_pageable;
    fn bench_queued;
    fn increment;
    fn graph_trial_begin;
    fn graph_trial_grow;
    fn graph_trial_finish;
}
