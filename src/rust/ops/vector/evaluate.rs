//! Running pending work. Any of these may ask R for a toolchain or a collection, and be called again:
//! all that they change is which vectors are stored.

use super::node::{Vector, Work};
use super::program::Program;
use super::steps::Ending;
use crate::backend::host::Source;
use crate::element::Type;
use crate::error::{Kind, Result};
use crate::ops::launch::Call;
use crate::ops::plan::GPU_THREADS;
use crate::ops::reduce::{self, Reduced, Statistic};
use crate::ops::sequence;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::work::view::{View, to_device};
use crate::runtime::work::{capture, stream};
use std::collections::HashSet;
use std::rc::Rc;

/// A graph would give a vector its values later, and again at each launch.
pub fn forbid_in_capture(device: &Device) -> Result<()> {
    capture::forbid_on(device, "Computing a device vector (unlike a buffer)")
}

/// Queues the vector's pending work, if it has any, and gives the buffer that will hold it.
pub fn store(vector: &Rc<Vector>) -> Result<Rc<Buffer>> {
    let device = &vector.device;
    device.check()?;
    if let Some(buffer) = vector.buffer() {
        return Ok(buffer);
    }
    forbid_in_capture(device)?;
    let work = vector.work().clone();
    let buffer = match (generated(vector), stored_run(vector)) {
        _ if vector.len == 0 => Buffer::pooled(device, vector.ty, 0)?,
        // A short one goes up in less time than a kernel takes to load.
        (Some(_), _) if vector.len > 1 << 12 && vector.ty != Type::Float => {
            let (first, step) = progression(vector).expect("it is generated");
            sequence::write(device, vector.ty, vector.len, first, step)?
        }
        (Some(values), _) => to_device(device, &values, vector.ty)?,
        (_, Some((source, offset))) => {
            copy_of(View::new("x", &source, vector.ty, offset, vector.len)?)?
        }
        _ => {
            // The steps behind a vector that is met again were computed for its sake alone.
            if !vector.was_computed.get() {
                store_reused(work.operands())?;
            }
            run_store_kernel(vector, None)?
        }
    };
    vector.keep(buffer.clone());
    Ok(buffer)
}

/// The first element of a constant or a sequence, and its step.
fn progression(vector: &Vector) -> Option<(f64, f64)> {
    match *vector.work() {
        // Adding this zero leaves the sign of another as it is.
        Work::Constant(value) => Some((value, -0.0)),
        Work::Sequence { first, step } => Some((first, step)),
        _ => None,
    }
}

/// The elements of one, which the host can make with no kernel.
pub(super) fn generated(vector: &Vector) -> Option<Source<'static>> {
    progression(vector).map(|(first, step)| Source::sequence(vector.ty, vector.len, first, step))
}

/// The buffer and offset at which the vector's elements lie in order, if there is one.
pub fn stored_run(vector: &Vector) -> Option<(Rc<Buffer>, usize)> {
    match &*vector.work() {
        Work::Stored(buffer) => Some((buffer.clone(), 0)),
        Work::View {
            source,
            offset,
            axes,
        } if axes.len() == 1 && axes[0].stride == 1 => Some((source.buffer()?, *offset)),
        _ => None,
    }
}

/// Queues a copy, on the same device, into a new buffer.
pub fn copy_of(source: View) -> Result<Rc<Buffer>> {
    let device = &source.buffer().device;
    forbid_in_capture(device)?;
    let copy = Buffer::pooled(device, source.ty(), source.len())?;
    View::whole(&copy)?.copy_from(&source, stream::current(device))?;
    Ok(copy)
}

/// Computes the vector into `place`, or else into a new buffer.
pub(super) fn run_store_kernel(
    vector: &Rc<Vector>,
    place: Option<&Rc<Buffer>>,
) -> Result<Rc<Buffer>> {
    let (device, mut program) = (&vector.device, Program::of(std::slice::from_ref(vector)));
    let rows = program.transposed_rows.filter(|_| !device.is_cpu());
    let width = program.width(if rows.is_some() { 8 } else { 4 });
    let plan = program.plan(
        device,
        if rows.is_some() {
            Ending::StoreAcross
        } else {
            Ending::Store
        },
        width,
    )?;
    rows.into_iter().for_each(|rows| program.pass_divisor(rows));
    let threads = rows.map(|rows| vector.len.div_ceil(rows * width) * rows);
    let blocks = threads.map_or(plan.blocks(vector.len), |threads| {
        threads.div_ceil(GPU_THREADS)
    });
    // SAFETY: each index in a graph lies within its vector, and the grid covers the result.
    let call = unsafe { Call::new(&plan, 0..vector.len, &program.arguments)?.with_blocks(blocks) };
    let mut outputs = match place {
        Some(place) => call.enqueue_into([place.clone()].into_iter().collect())?,
        None => call.enqueue()?,
    };
    program.note_computed();
    Ok(outputs.remove(0))
}

/// Stores what an earlier kernel has computed already, so that a value that is used again and again
/// is computed at most twice. Only a value that R has kept can be met again.
pub(super) fn store_reused<'a>(vectors: impl Iterator<Item = &'a Rc<Vector>>) -> Result<()> {
    let mut waiting: Vec<_> = vectors
        .filter(|vector| vector.backlog().computes)
        .cloned()
        .collect();
    let mut seen = HashSet::new();
    while let Some(vector) = waiting.pop() {
        if !vector.backlog().computes || !seen.insert(Rc::as_ptr(&vector)) {
            continue;
        }
        if vector.was_computed.get() && !vector.is_expanded() {
            match store(&vector) {
                // Computing it again needs no memory.
                Err(error) if error.kind == Kind::Memory => {}
                outcome => outcome.map(drop)?,
            }
        }
        waiting.extend(vector.work().operands().cloned());
    }
    Ok(())
}

/// Stores those of the vectors whose work is in float, if any is to be met in double.
pub(super) fn agree_on_precision<'a>(
    vectors: impl Iterator<Item = &'a Rc<Vector>> + Clone,
    own: Option<Type>,
) -> Result<Option<Type>> {
    let precision = own.or_else(|| {
        vectors
            .clone()
            .find_map(|vector| vector.backlog().precision)
    });
    for vector in vectors {
        if vector
            .backlog()
            .precision
            .is_some_and(|its| Some(its) != precision)
        {
            store(vector)?;
        }
    }
    Ok(precision)
}

/// One statistic of each of a few vectors of one length, in one pass.
pub fn reduce(vectors: &[Rc<Vector>], statistic: Statistic) -> Result<Vec<Reduced>> {
    let first = &vectors[0];
    assert!(vectors.iter().all(|vector| vector.len == first.len));
    first.device.check()?;
    store_reused(vectors.iter())?;
    // A product's last digits depend on the order, so it always takes the same kernel.
    if statistic == Statistic::Product && !first.is_expanded() {
        store(first)?;
    }
    if let (Some(buffer), [_]) = (first.buffer(), vectors)
        && statistic != Statistic::Greatest
    {
        return Ok(vec![reduce::of_buffer(&buffer, statistic)?]);
    }
    agree_on_precision(vectors.iter(), None)?;
    let mut program = Program::of(vectors);
    if program.size > MOST_SIZE_TOGETHER {
        vectors
            .iter()
            .try_for_each(|vector| store(vector).map(drop))?;
        program = Program::of(vectors);
    }
    let ending = Ending::Reduce {
        method: statistic.method_name(),
    };
    let plan = program.plan(&first.device, ending, program.width(8))?;
    // SAFETY: each index in a graph lies within its vector, and the kernel ends in a reduction.
    let reduced = unsafe {
        reduce::run_several(
            &plan,
            &program.arguments,
            first.len,
            vectors.len(),
            statistic,
        )
    }?;
    program.note_computed();
    Ok(reduced)
}

/// The size of a program whose parameters just fit in the 4 KiB that a kernel may have.
const MOST_SIZE_TOGETHER: usize = 160;
