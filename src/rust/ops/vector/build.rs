//! Adding to the graph. Each function checks that no index can leave its vector, and stores whatever
//! should not be fused into the new work.

use super::evaluate::{agree_on_precision, store};
use super::node::{Axis, Backlog, Product, Span, Vector, Work, stored_run};
use super::program::Program;
use super::{function, retention, toolchain, versions};
use crate::backend::host::Source;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::lock::Locked;
pub use crate::ops::exchange::MOST_AXES;
use crate::ops::exchange::Part;
use crate::runtime::core::collection;
use crate::runtime::work::view::to_device;
use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

/// The most pending work behind one vector. It bounds a kernel's parameters and its compile time.
const MOST_SIZE: usize = 128;
/// From here on, a graph is cut wherever it looks as the last cut did. The cuts in a loop then fall
/// at one point of its body, and the pieces share one kernel.
const EARLY_CUT_SIZE: usize = 80;
/// R cannot see that the pieces of a loop are garbage, so it is asked to look after this many,
/// unless they are small.
const CUTS_PER_COLLECTION: usize = 16;
const LEAST_GARBAGE_BYTES: usize = 64 << 20;

/// The most that the short extents of a thin product may be.
pub(super) const MOST_THIN: usize = 16;

static LAST_CUT: Locked<Cell<u64>> = Locked::new();
static BYTES_CUT: Locked<Cell<usize>> = Locked::new();

/// The function `name` of the operands, which are recycled to `len`. `real` is the type of its
/// doubles.
pub fn apply(name: &str, operands: &[Rc<Vector>], real: Type, len: usize) -> Result<Rc<Vector>> {
    let function = function::find(name, operands.iter().map(|operand| operand.ty))?;
    let ty = if function.result == Type::Double {
        real
    } else {
        function.result
    };
    let is_real = |ty| matches!(ty, Type::Float | Type::Double);
    let uses_reals = is_real(ty) || operands.iter().any(|operand| is_real(operand.ty));
    let operands = operands.iter().map(|operand| recycle(operand, len));
    let operands = operands.collect::<Result<_>>()?;
    add(
        Work::Apply { function, operands },
        ty,
        len,
        uses_reals.then_some(real),
    )
}

/// The elements as another type, by R's rules.
pub fn cast(source: &Rc<Vector>, ty: Type) -> Result<Rc<Vector>> {
    let is_widened = source.ty == Type::Logical || source.ty == Type::Int && ty != Type::Logical;
    if let (Work::Constant(value), true) = (&*source.work(), is_widened) {
        return Ok(Vector::constant(
            &source.device,
            ty,
            source.len,
            ty.round(*value),
        ));
    }
    let (name, real) = match ty {
        _ if ty == source.ty => return Ok(source.clone()),
        Type::Logical => ("as.logical", source.ty),
        Type::Int => ("as.integer", source.ty),
        _ => ("as.double", ty),
    };
    apply(name, std::slice::from_ref(source), real, source.len)
}

/// The vectors, each as the widest of their types.
pub fn unify(vectors: &[Rc<Vector>]) -> Result<Vec<Rc<Vector>>> {
    let widest = [Type::Double, Type::Float, Type::Int]
        .into_iter()
        .find(|&ty| vectors.iter().any(|vector| vector.ty == ty));
    let widen = |vector| cast(vector, widest.unwrap_or(Type::Logical));
    vectors.iter().map(widen).collect()
}

pub fn recycle(source: &Rc<Vector>, len: usize) -> Result<Rc<Vector>> {
    if source.len == len {
        return Ok(source.clone());
    }
    let once = Axis {
        extent: source.len.min(len),
        stride: 1,
    };
    let again = Axis {
        extent: len.div_ceil(source.len.max(1)),
        stride: 0,
    };
    view(source, 0, &[once, again], len)
}

/// Of a matrix with so many `rows`.
pub fn transpose(matrix: &Rc<Vector>, rows: usize) -> Result<Rc<Vector>> {
    let axes = [(matrix.len / rows, rows as i64), (rows, 1)];
    view(
        matrix,
        0,
        &axes.map(|(extent, stride)| Axis { extent, stride }),
        matrix.len,
    )
}

/// A matrix with so many `rows`, each of whose rows is `values`.
pub fn across(values: &Rc<Vector>, rows: usize) -> Result<Rc<Vector>> {
    let axes = [(rows, 0), (values.len, 1)].map(|(extent, stride)| Axis { extent, stride });
    view(values, 0, &axes, rows * values.len)
}

/// The first `len` elements of the array that `axes` picks out of `source`, from `offset` on.
pub fn view(source: &Rc<Vector>, offset: usize, axes: &[Axis], len: usize) -> Result<Rc<Vector>> {
    let (device, ty) = (&source.device, source.ty);
    if len == 0 {
        return Ok(Vector::constant(device, ty, 0, 0.0));
    }
    let mut axes: Vec<_> = axes
        .iter()
        .copied()
        .filter(|axis| axis.extent != 1)
        .collect();
    if axes.is_empty() {
        axes.push(Axis {
            extent: 1,
            stride: 1,
        });
    }
    let [least, most] = Axis::ends(offset, &axes);
    let room = axes
        .iter()
        .fold(1, |room, axis| axis.extent.saturating_mul(room));
    if axes.len() > MOST_AXES || len > room || least < 0 || most >= source.len as i128 {
        return Err(Error::internal("a view leaves its vector"));
    }
    if matches!(axes[..], [Axis { stride: 1, .. }]) && len == source.len {
        return Ok(source.clone());
    }
    let (mut source, mut offset) = (source.clone(), offset);
    let inner = source.work().clone();
    match inner {
        Work::Constant(value) => return Ok(Vector::constant(device, ty, len, value)),
        // A view of a slice is one view, so that `x <- x[-1]` in a loop does not grow.
        Work::View {
            source: whole,
            offset: start,
            axes: slice,
        } if slice.len() == 1 => {
            axes.iter_mut()
                .for_each(|axis| axis.stride *= slice[0].stride);
            offset = start.wrapping_add_signed((offset as i64 * slice[0].stride) as isize);
            source = whole;
        }
        // It will be stored anyway. Until then each slice of it would count all its work again.
        _ if source.was_computed.get() && source.backlog().computes && !source.is_expanded() => {
            retention::store_if_room(&source)?;
        }
        _ => {}
    }
    add(
        Work::View {
            source,
            offset,
            axes,
        },
        ty,
        len,
        None,
    )
}

/// `base` with the elements of `block` replaced by those of `patch`, which is recycled.
pub fn patch(base: &Rc<Vector>, patch: &Rc<Vector>, block: &[Span]) -> Result<Rc<Vector>> {
    let product = |of: fn(&Span) -> usize| block.iter().map(of).fold(1, usize::saturating_mul);
    let is_inside = block
        .iter()
        .all(|span| span.first + span.count <= span.extent);
    if !is_inside
        || product(|span| span.extent) != base.len
        || !(1..=MOST_AXES).contains(&block.len())
    {
        return Err(Error::internal("a block leaves its array"));
    }
    let patch = recycle(patch, product(|span| span.count))?;
    match patch.len {
        0 => return Ok(base.clone()),
        len if len == base.len => return Ok(patch),
        _ => {}
    }
    if let Some(assigned) = versions::assign(base, Part::Block(block.into()), &patch)? {
        return Ok(assigned);
    }
    let (len, base, block) = (base.len, base.clone(), block.into());
    choose_between(Work::Patch { base, patch, block }, len)
}

/// `base` with the recycled `values` at a few `positions`, which count from 1. `None` unless those are
/// distinct and within it, and it can be done in place.
pub fn patch_at(
    base: &Rc<Vector>,
    positions: &Source,
    values: &Rc<Vector>,
) -> Result<Option<Rc<Vector>>> {
    // Sorting more would take longer than a copy.
    if positions.len == 0 || positions.len > 1 + base.len / 1024 {
        return Ok(None);
    }
    let mut sorted = Vec::from_iter((0..positions.len).map(|place| positions.get(place) as usize));
    sorted.sort_unstable();
    let (least, most) = (sorted[0], sorted[sorted.len() - 1]);
    if least < 1
        || most > base.len.min(i32::MAX as usize)
        || sorted.windows(2).any(|it| it[0] == it[1])
    {
        return Ok(None);
    }
    let part = Part::Positions(
        to_device(&base.device, positions, Type::Int)?,
        least - 1..most,
    );
    versions::assign(base, part, &recycle(values, positions.len)?)
}

pub(super) fn product(product: Product) -> Result<Rc<Vector>> {
    let len = product
        .factors
        .iter()
        .map(|(_, _, lines)| lines.count)
        .product();
    add(
        Work::Product(product),
        Type::Double,
        len,
        Some(Type::Double),
    )
}

pub fn join(first: &Rc<Vector>, second: &Rc<Vector>) -> Result<Rc<Vector>> {
    match (first.len, second.len) {
        (_, 0) => Ok(first.clone()),
        (0, _) => Ok(second.clone()),
        (before, after) => {
            choose_between(Work::Join(first.clone(), second.clone()), before + after)
        }
    }
}

/// For work that takes each element from one of two operands of one type.
fn choose_between(work: Work, len: usize) -> Result<Rc<Vector>> {
    let types: Vec<_> = work.operands().map(|operand| operand.ty).collect();
    if types[0] != types[1] {
        return Err(Error::internal("the parts of a vector differ in type"));
    }
    let precision = matches!(types[0], Type::Float | Type::Double).then_some(types[0]);
    add(work, types[0], len, precision)
}

fn add(work: Work, ty: Type, len: usize, precision: Option<Type>) -> Result<Rc<Vector>> {
    let device = work.operands().next().expect("an operand").device.clone();
    if len == 0 {
        return Ok(Vector::constant(&device, ty, 0, 0.0));
    }
    for operand in work.operands() {
        assert!(Rc::ptr_eq(&operand.device, &device));
        // The kernel would compute each of its elements many times.
        let is_costly =
            operand.backlog().computes && !(is_one_sum(operand) && len <= MOST_THIN * operand.len);
        if is_costly && len > 2 * operand.len && !operand.is_expanded() {
            store(operand)?;
        }
        retention::bound(operand)?;
    }
    let precision = agree_on_precision(work.operands(), precision)?;
    let size = cut_to_size(&work)?;
    let backlogs = || work.operands().map(|operand| operand.backlog());
    let longest_inputs = backlogs().map(|backlog| backlog.longest_input);
    let backlog = Backlog {
        size,
        precision,
        computes: !matches!(work, Work::View { .. }) || backlogs().any(|backlog| backlog.computes),
        longest_input: match work {
            Work::Join(..) => longest_inputs.sum(),
            _ => longest_inputs.max().unwrap_or(0),
        },
        input_bytes: backlogs().fold(0, |sum, backlog| backlog.input_bytes.saturating_add(sum)),
    };
    let vector = Vector::new(&device, ty, len, work, backlog);
    if stored_run(&vector).is_none() {
        toolchain::prepare(&device)?;
    }
    retention::watch(&vector);
    Ok(vector)
}

/// Whether it takes less time to compute than to store, even for each column of a thin matrix.
fn is_one_sum(vector: &Vector) -> bool {
    vector.backlog().size <= 3 && matches!(vector.work().name(), "+" | "-" | "*")
}

/// Stores operands until the new work is small enough, and gives its size.
fn cut_to_size(work: &Work) -> Result<usize> {
    loop {
        let sizes = work.operands().map(|operand| operand.backlog().size);
        let mut size = work.size() + sizes.clone().sum::<usize>();
        if size <= EARLY_CUT_SIZE {
            return Ok(size);
        }
        // Operands at one index may share most of their work.
        if let Work::Apply { operands, .. } = work
            && sizes.filter(|&size| size > 1).count() > 1
        {
            size = work.size() + Program::of(operands).size;
        }
        let largest = work.operands().max_by_key(|operand| operand.backlog().size);
        let largest = largest.expect("an operand");
        let is_familiar =
            largest.backlog().size > EARLY_CUT_SIZE && outline(largest) == LAST_CUT.get();
        if largest.backlog().size == 1 || (size <= MOST_SIZE && !is_familiar) {
            return Ok(size);
        }
        cut(largest)?;
    }
}

fn cut(vector: &Rc<Vector>) -> Result<()> {
    let bytes = vector.bytes();
    if BYTES_CUT.get() > (CUTS_PER_COLLECTION * bytes).max(LEAST_GARBAGE_BYTES) {
        BYTES_CUT.set(0);
        collection::next_request(&vector.device).map_or(Ok(()), Err)?;
    }
    let outline = outline(vector);
    store(vector)?;
    LAST_CUT.set(outline);
    BYTES_CUT.set(BYTES_CUT.get() + bytes);
    Ok(())
}

/// Tells one point in a loop's body from most others, by its last steps.
fn outline(vector: &Vector) -> u64 {
    let (mut hasher, work) = (DefaultHasher::new(), vector.work());
    work.name().hash(&mut hasher);
    work.operands()
        .for_each(|operand| operand.work().name().hash(&mut hasher));
    hasher.finish()
}
