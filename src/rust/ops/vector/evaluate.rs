//! Running pending work. Any of these may ask R for a toolchain or a collection, and be called again:
//! all that they change is which vectors are stored.

use super::node::{Vector, Work, stored_run};
use super::pass::{MOST_RESULTS, MOST_SIZE_TOGETHER, Pass, Purpose};
use super::program::Program;
use super::steps::Ending;
use super::{change, reuse};
use crate::backend::host::Source;
use crate::element::Type;
use crate::error::{Kind, Result};
use crate::ops::launch::Argument;
use crate::ops::plan::{GPU_THREADS, Grid};
use crate::ops::reduce::{self, Reduced, Statistic, Totals};
use crate::ops::sequence;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::core::memory::Origin;
use crate::runtime::work::operand::ShortList;
use crate::runtime::work::view::{View, to_device};
use crate::runtime::work::{capture, stream};
use std::rc::Rc;

/// A graph would give a vector its values later, and again at each launch.
pub fn forbid_in_capture(device: &Device) -> Result<()> {
    capture::forbid_on(device, "Computing a device vector (unlike a buffer)")
}

/// Queues the vector's pending work, if it has any, and gives the buffer that will hold it.
pub fn store(vector: &Rc<Vector>) -> Result<Rc<Buffer>> {
    vector.device.check()?;
    reuse::note_use(vector);
    if let Some(buffer) = vector.buffer() {
        return Ok(buffer);
    }
    let buffer = computed(vector)?;
    vector.origin.take();
    vector.keep(buffer.clone());
    Ok(buffer)
}

/// A buffer with its elements that no other vector lies in. The first time that pending work is met,
/// that is a temporary, which is free again at once and not only when R next collects.
pub(super) fn temporary(vector: &Rc<Vector>) -> Result<Rc<Buffer>> {
    let is_kept = vector.was_computed.get() && !vector.is_expanded();
    match vector.buffer() {
        None if is_kept => store(vector),
        _ => own_copy(vector),
    }
}

/// A new buffer with its elements, which the caller may overwrite.
pub(super) fn own_copy(vector: &Rc<Vector>) -> Result<Rc<Buffer>> {
    match vector.buffer() {
        Some(buffer) => copy_of(View::whole(&buffer)?),
        None => computed(vector),
    }
}

fn needs_kernel(vector: &Vector) -> bool {
    let is_at_hand = generated(vector).is_some() || stored_run(vector).is_some();
    !is_at_hand && vector.len > 0 && !matches!(*vector.work(), Work::Earlier(_))
}

/// A new buffer with the elements of a vector that is not stored.
fn computed(vector: &Rc<Vector>) -> Result<Rc<Buffer>> {
    let (device, ty, len) = (&vector.device, vector.ty, vector.len);
    forbid_in_capture(device)?;
    if needs_kernel(vector) {
        return computed_together(std::slice::from_ref(vector)).map(|mut all| all.remove(0));
    }
    match (progression(vector), stored_run(vector)) {
        _ if len == 0 => Buffer::pooled(device, ty, 0),
        // A short one goes up in less time than a kernel takes to load.
        (Some((first, step)), _) if len > 1 << 12 && ty != Type::Float => {
            sequence::write(device, ty, len, first, step)
        }
        (Some((first, step)), _) => to_device(device, &Source::sequence(ty, len, first, step), ty),
        (_, Some((source, offset))) => copy_of(View::new("x", &source, ty, offset, len)?),
        _ => restored(vector),
    }
}

/// A new buffer with the elements of an earlier version. On a full device it is in pinned memory,
/// since a read must not fail for want of room.
fn restored(vector: &Rc<Vector>) -> Result<Rc<Buffer>> {
    let latest = store(&change::latest(vector))?;
    let copy = match copy_of(View::whole(&latest)?) {
        Err(error) if error.kind == Kind::Memory => {
            let pinned = Buffer::new(&vector.device, vector.ty, vector.len, Origin::Pinned)?;
            let queue = stream::current(&vector.device);
            View::whole(&pinned)?.copy_from(&View::whole(&latest)?, queue)?;
            pinned
        }
        copy => copy?,
    };
    change::undo(vector, &copy)?;
    vector.is_shared.set(true);
    Ok(copy)
}

/// First stores whatever the kernel should not compute itself.
pub(super) fn new_pass(vectors: &[Rc<Vector>], purpose: Purpose) -> Result<Pass<'_>> {
    let (mut pass, first) = Pass::new(vectors, purpose);
    if !first.is_empty() || !pass.program.earlier.is_empty() {
        match store_all(&first) {
            // Computing them again needs no memory.
            Err(error) if error.kind == Kind::Memory => {}
            outcome => outcome?,
        }
        let mut earlier = pass.program.earlier.iter();
        earlier.try_for_each(|its| store(its).map(drop))?;
        pass.program = Program::of(vectors);
    }
    Ok(pass)
}

fn computed_together(vectors: &[Rc<Vector>]) -> Result<Vec<Rc<Buffer>>> {
    let pass = new_pass(vectors, Purpose::Store)?;
    let place = |vector: &Rc<Vector>| Buffer::pooled(&vector.device, vector.ty, vector.len);
    let places: Vec<_> = vectors.iter().map(place).collect::<Result<_>>()?;
    run_store_kernel(pass, vectors[0].len, &places).map(|()| places)
}

/// Stores each. Those of one length share a kernel, and so read their common inputs once.
pub fn store_all(vectors: &[Rc<Vector>]) -> Result<()> {
    let can_share = |vector: &Rc<Vector>| needs_kernel(vector) && vector.can_share_kernel();
    let fits = |together: &[Rc<Vector>]| {
        let program = Program::of(together);
        program.size <= MOST_SIZE_TOGETHER && !program.has_floats
    };
    for (place, first) in vectors.iter().enumerate() {
        let mut together = vec![first.clone()];
        // Only the next few are looked at, so a long list takes no more time for each.
        for other in vectors[place + 1..].iter().take(4 * MOST_RESULTS) {
            let is_alike = other.len == first.len && Rc::ptr_eq(&other.device, &first.device);
            let is_new = !together.iter().any(|its| Rc::ptr_eq(its, other));
            if is_alike
                && is_new
                && together.len() < MOST_RESULTS
                && can_share(first)
                && can_share(other)
            {
                together.push(other.clone());
                together.truncate(together.len() - usize::from(!fits(&together)));
            }
        }
        if together.len() == 1 {
            store(first)?;
            continue;
        }
        first.device.check()?;
        forbid_in_capture(&first.device)?;
        together.iter().for_each(|vector| reuse::note_use(vector));
        for (vector, buffer) in together.iter().zip(computed_together(&together)?) {
            vector.origin.take();
            vector.keep(buffer);
        }
    }
    Ok(())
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

/// Queues a copy, on the same device, into a new buffer.
pub fn copy_of(source: View) -> Result<Rc<Buffer>> {
    let device = &source.buffer().device;
    forbid_in_capture(device)?;
    let copy = Buffer::pooled(device, source.ty(), source.len())?;
    View::whole(&copy)?.copy_from(&source, stream::current(device))?;
    Ok(copy)
}

/// Computes the vector into `place`, and takes no memory of the device's.
pub(super) fn compute_into(vector: &Rc<Vector>, place: &Rc<Buffer>) -> Result<()> {
    let pass = new_pass(std::slice::from_ref(vector), Purpose::StoreOnly)?;
    run_store_kernel(pass, vector.len, std::slice::from_ref(place))
}

fn run_store_kernel(pass: Pass, len: usize, places: &[Rc<Buffer>]) -> Result<()> {
    let on_cpu = places[0].device.is_cpu();
    // SAFETY: either grid covers the elements.
    unsafe {
        if let Some(rows) = pass.program.transposed_rows.filter(|_| !on_cpu) {
            let width = pass.program.width(8);
            let blocks = (len.div_ceil(rows * width) * rows).div_ceil(GPU_THREADS);
            let fields = [rows, usize::MAX / rows].map(|number| Argument::Int64(number as u64));
            return pass.launch(Ending::StoreAcross, [width, blocks], &fields, places);
        }
        let width = pass.program.width(4);
        let blocks = Grid::Covering {
            per_gpu_thread: width,
        }
        .blocks(len, on_cpu);
        pass.launch(Ending::Store, [width, blocks], &[], places)
    }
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

/// A statistic of each of a few vectors of one length, in one pass.
pub fn reduce(vectors: &[Rc<Vector>], statistics: &[Statistic]) -> Result<ShortList<Reduced>> {
    let (first, device) = (&vectors[0], &vectors[0].device);
    assert!(vectors.len() == statistics.len() && vectors.len() <= MOST_RESULTS);
    assert!(
        vectors
            .iter()
            .all(|its| its.len == first.len && Rc::ptr_eq(&its.device, device))
    );
    device.check()?;
    // A product's last digits depend on the order, so it always takes the same kernel.
    if statistics == [Statistic::Product] && !first.is_expanded() {
        store(first)?;
    }
    if let (Some(_), &[statistic]) = (first.buffer(), statistics)
        && statistic != Statistic::Greatest
    {
        return Ok([reduce::of_buffer(&store(first)?, statistic)?]
            .into_iter()
            .collect());
    }
    let wanted: ShortList<_> = statistics.iter().map(|&its| (its, Type::Double)).collect();
    let mut totals = Totals::new(device, &wanted)?;
    let pass = reducing_pass(vectors)?;
    let (width, blocks) = (
        pass.program.width(8),
        reduce::GRID.blocks(first.len, device.is_cpu()),
    );
    let room = [Argument::Kept(totals.room(blocks)?)];
    // SAFETY: there is room for a summary of each result from each block.
    unsafe {
        pass.launch(Ending::Reduce(statistics), [width, blocks], &room, &[])?;
        totals.take_in(blocks)?;
    }
    Ok(totals.finish(first.len))
}

/// For any few vectors of one length, however much work they have.
pub(super) fn reducing_pass(vectors: &[Rc<Vector>]) -> Result<Pass<'_>> {
    agree_on_precision(vectors.iter(), None)?;
    let pass = new_pass(vectors, Purpose::Reduce)?;
    if pass.program.size <= MOST_SIZE_TOGETHER {
        return Ok(pass);
    }
    store_all(vectors)?;
    new_pass(vectors, Purpose::Reduce)
}

/// The same for any vectors, in as few passes as will do.
pub fn reduce_each(wanted: &[(Rc<Vector>, Statistic)]) -> Result<Vec<Reduced>> {
    let shares = |(a, _): &(Rc<Vector>, _), (b, _): &(Rc<Vector>, _)| {
        let is_alike = a.len == b.len && Rc::ptr_eq(&a.device, &b.device);
        is_alike && a.can_share_kernel() && b.can_share_kernel()
    };
    let mut found = Vec::new();
    for together in wanted
        .chunk_by(shares)
        .flat_map(|run| run.chunks(MOST_RESULTS))
    {
        let (vectors, statistics): (Vec<_>, Vec<_>) = together.iter().cloned().unzip();
        found.extend(reduce(&vectors, &statistics)?);
    }
    Ok(found)
}
