//! Running an element-wise kernel from host memory to host memory through the staging lanes.
//!
//! A slot holds one chunk of every input, then of every output, so a chunk costs one upload, one
//! launch and one download. Lanes overlap these, and the card never holds the whole problem.

use super::context::{Context, Current, Temporaries};
use super::staging::{Lane, SLOT_BYTES, Staging, alternate};
use crate::backend::host::Source;
use crate::backend::workers::Partition;
use crate::backend::{Activity, Address, Chunk, Handle, Marker, Op, Pipeline, Span};
use crate::error::Result;
use parking_lot::Mutex;
use std::ops::Range;
use std::time::{Duration, Instant};

/// Of all arrays together. The outputs are new vectors, which favour small pieces.
const CHUNK_BYTES: usize = 2 << 20;

const STEPS: [Activity; 3] = [Activity::Upload, Activity::Kernel, Activity::Download];

/// Where each array of a chunk lies in a slot.
struct Layout {
    inputs: Vec<Range<usize>>,
    outputs: Vec<Range<usize>>,
    /// The bytes that each of `STEPS` moves.
    moved: [usize; 3],
}

impl Layout {
    fn new(job: &Pipeline, len: usize) -> Self {
        let place = |end: &mut usize, size: usize| {
            let start = std::mem::replace(end, *end + len.next_multiple_of(64) * size);
            start..start + len * size
        };
        let mut end = 0;
        let inputs = job
            .inputs
            .iter()
            .map(|(_, ty)| place(&mut end, ty.size()))
            .collect();
        let uploaded = end;
        let outputs = job
            .outputs
            .iter()
            .map(|(_, ty)| place(&mut end, ty.size()))
            .collect();
        Self {
            inputs,
            outputs,
            moved: [uploaded, 0, end - uploaded],
        }
    }
}

/// The spans so far, and an event whose time on the host's clock is known.
struct Trace {
    origin: (Handle, Instant),
    spans: Mutex<Vec<Span>>,
}

pub unsafe fn run(
    context: &Context,
    staging: &mut Staging,
    stream: Handle,
    job: &Pipeline,
) -> Result<Vec<Span>> {
    unsafe {
        let current = context.enter()?;
        let types = job
            .inputs
            .iter()
            .map(|input| input.1)
            .chain(job.outputs.iter().map(|output| output.1));
        let partition = staging.divide(
            &current,
            job.len,
            types.map(|ty| ty.size()).sum(),
            CHUNK_BYTES,
        )?;
        staging.mirror(&current, partition.lanes())?;
        let mut temporaries = Temporaries::new(&current);
        let mut trace = None;
        if job.traced {
            let origin = temporaries.event(true)?;
            current.submit(stream, &Op::Record(origin))?;
            current.block_on(Marker::Event(origin))?;
            trace = Some(Trace {
                origin: (origin, Instant::now()),
                spans: Mutex::default(),
            });
        }
        let lanes = &staging.lanes[..partition.lanes()];
        let outcome = partition.run(|index| {
            run_lane(
                &context.enter()?,
                &lanes[index],
                index,
                job,
                &partition,
                trace.as_ref(),
            )
        });
        if outcome.is_err() {
            // An interrupted kernel runs on. Whatever uses the lanes next first waits for `stream`.
            let last = temporaries.event(false)?;
            for slot in lanes.iter().flat_map(|lane| lane.slots) {
                current.submit(slot.stream, &Op::Record(last))?;
                current.submit(stream, &Op::Await(last))?;
            }
        }
        outcome.map(|()| trace.map_or(Vec::new(), |trace| trace.spans.into_inner()))
    }
}

unsafe fn run_lane(
    current: &Current,
    lane: &Lane,
    index: usize,
    job: &Pipeline,
    partition: &Partition,
    trace: Option<&Trace>,
) -> Result<()> {
    unsafe {
        // For each slot, an event before each step and one after the last.
        let mut temporaries = Temporaries::new(current);
        let count = if trace.is_some() {
            2 * (STEPS.len() + 1)
        } else {
            0
        };
        let stamps = (0..count)
            .map(|_| temporaries.event(true))
            .collect::<Result<Vec<_>>>()?;
        let stamps_of = |side: usize| &stamps[side * count / 2..][..count / 2];

        let request = |side: usize, piece: &Range<usize>| {
            let (slot, layout) = (lane.slots[side], Layout::new(job, piece.len()));
            let mirror = lane.mirror.expect("a mirrored lane") + (side * SLOT_BYTES) as u64;
            for ((source, ty), place) in job.inputs.iter().zip(&layout.inputs) {
                // SAFETY: the slot's last chunk has been collected.
                source
                    .slice(piece.clone())
                    .write(*ty, slot.bytes(place.clone()));
            }
            let on_card = |places: &[Range<usize>]| -> Vec<Address> {
                places
                    .iter()
                    .map(|place| mirror + place.start as u64)
                    .collect()
            };
            let (inputs, outputs) = (&on_card(&layout.inputs), &on_card(&layout.outputs));
            let [up, _, down] = layout.moved;
            let steps = [
                Op::Copy {
                    dst: mirror,
                    src: slot.pinned,
                    bytes: up,
                },
                Op::Launch((job.launch)(&Chunk {
                    start: piece.start,
                    len: piece.len(),
                    inputs,
                    outputs,
                })),
                Op::Copy {
                    dst: slot.pinned + up as u64,
                    src: mirror + up as u64,
                    bytes: down,
                },
            ];
            let mut stamps = stamps_of(side).iter().map(|&event| Op::Record(event));
            for step in steps {
                stamps
                    .next()
                    .into_iter()
                    .chain([step])
                    .try_for_each(|op| current.submit(slot.stream, &op))?;
            }
            stamps.try_for_each(|op| current.submit(slot.stream, &op))
        };

        let collect = |side: usize, piece: &Range<usize>| {
            let (slot, layout) = (lane.slots[side], Layout::new(job, piece.len()));
            current.wait(Marker::Stream(slot.stream))?;
            for ((sink, ty), place) in job.outputs.iter().zip(&layout.outputs) {
                // SAFETY: the download has landed, and each piece goes to one lane.
                sink.store(piece.start, &Source::new(*ty, slot.bytes(place.clone())));
            }
            let Some(Trace { origin, spans }) = trace else {
                return Ok(());
            };
            let between = |a, b| {
                current
                    .elapsed_ms(a, b)
                    .map(|ms| Duration::from_secs_f64(ms.max(0.0) / 1e3))
            };
            for ((activity, bytes), pair) in STEPS
                .into_iter()
                .zip(layout.moved)
                .zip(stamps_of(side).windows(2))
            {
                let (start, duration) = (
                    origin.1 + between(origin.0, pair[0])?,
                    between(pair[0], pair[1])?,
                );
                spans.lock().push(Span {
                    activity,
                    bytes,
                    lane: 2 * index + side,
                    start,
                    duration,
                });
            }
            Ok(())
        };

        alternate(partition, request, collect)
    }
}
