//! An element-wise kernel from host memory to host memory. The kernel works on R's vectors in
//! place, and only those of another type pass through a small scratch array.

use super::executor::GRACE;
use super::kernel::{self, KernelThreads};
use crate::backend::host::Source;
use crate::backend::workers::{self, Partition, Workers};
use crate::backend::{Activity, Address, Chunk, Pipeline, Span, TILE, process};
use crate::element::Type;
use crate::error::Result;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::mpsc;
use std::time::Instant;

pub unsafe fn run(
    job: &Pipeline,
    workers: &Workers,
    kernel_threads: &KernelThreads,
) -> Result<Vec<Span>> {
    let threads = workers::threads();
    let partition = Partition::new(
        job.len,
        (job.len / TILE / (8 * threads)).clamp(1, 8) * TILE,
        threads,
    );
    let spans = Mutex::new(Vec::new());
    let lane = |lane: usize| {
        let mut scratch = Scratch::new(job);
        partition.note(partition.pieces().try_for_each(|piece| {
            let start = Instant::now();
            unsafe { scratch.run(job, piece, kernel_threads) }?;
            if job.traced {
                spans.lock().push(Span {
                    activity: Activity::Kernel,
                    bytes: 0,
                    lane,
                    start,
                    duration: start.elapsed(),
                });
            }
            Ok(())
        }));
    };
    if job.len <= TILE && unsafe { is_builtin(job) } {
        lane(0);
    } else {
        // The kernel writes to R's memory, so it must have stopped before an interrupt returns.
        workers.pool()?.in_place_scope(|scope| {
            let (alive, all_done) = mpsc::channel::<()>();
            for index in 0..partition.lanes() {
                let alive = alive.clone();
                scope.spawn(move |_| {
                    lane(index);
                    drop(alive);
                });
            }
            drop(alive);
            while all_done.recv_timeout(GRACE) == Err(mpsc::RecvTimeoutError::Timeout) {
                if let Err(interrupt) = process::check_interrupt() {
                    partition.note(Err(interrupt));
                    kernel_threads.abort();
                }
            }
        });
    }
    partition.outcome().map(|()| spans.into_inner())
}

unsafe fn is_builtin(job: &Pipeline) -> bool {
    let (inputs, outputs) = (&vec![0; job.inputs.len()], &vec![0; job.outputs.len()]);
    let launch = (job.launch)(&Chunk {
        start: 0,
        len: job.len,
        inputs,
        outputs,
    });
    unsafe { kernel::is_builtin(&launch) }
}

/// One array for each input and output, left empty until a conversion needs it.
struct Scratch {
    inputs: Vec<Vec<u8>>,
    outputs: Vec<Vec<u8>>,
}

fn sized(array: &mut Vec<u8>, len: usize, ty: Type) -> &mut [u8] {
    // Never below 16 bytes, from where malloc aligns for any element.
    array.resize((len * ty.size()).max(16), 0);
    &mut array[..len * ty.size()]
}

impl Scratch {
    fn new(job: &Pipeline) -> Self {
        Self {
            inputs: vec![Vec::new(); job.inputs.len()],
            outputs: vec![Vec::new(); job.outputs.len()],
        }
    }

    unsafe fn run(
        &mut self,
        job: &Pipeline,
        piece: Range<usize>,
        kernel_threads: &KernelThreads,
    ) -> Result<()> {
        let (start, len) = (piece.start, piece.len());
        let inputs = job
            .inputs
            .iter()
            .zip(&mut self.inputs)
            .map(|((source, ty), array)| {
                let part = source.slice(piece.clone());
                if let Some(bytes) = part.bytes().filter(|_| part.ty == *ty) {
                    return bytes.as_ptr() as Address;
                }
                part.write(*ty, sized(array, len, *ty));
                array.as_ptr() as Address
            });
        let outputs = job
            .outputs
            .iter()
            .zip(&mut self.outputs)
            .map(|((sink, ty), array)| {
                (if sink.ty == *ty {
                    sink.address_of(start)
                } else {
                    sized(array, len, *ty).as_mut_ptr()
                }) as Address
            });
        let (inputs, outputs): (Vec<_>, Vec<_>) = (inputs.collect(), outputs.collect());
        let launch = (job.launch)(&Chunk {
            start,
            len,
            inputs: &inputs,
            outputs: &outputs,
        });
        unsafe { kernel_threads.run(&launch, 0..kernel::blocks(&launch)) }?;
        for ((sink, ty), array) in job.outputs.iter().zip(&mut self.outputs) {
            if sink.ty != *ty {
                // SAFETY: each piece goes to one lane.
                unsafe { sink.store(start, &Source::new(*ty, sized(array, len, *ty))) };
            }
        }
        Ok(())
    }
}
