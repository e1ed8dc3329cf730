//! Products of a sparse matrix and a dense one.

use super::algebra::dense;
use super::evaluate::{forbid_in_capture, store};
use super::node::Vector;
use crate::backend::routine::{Routine, Sparse};
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::routine;
use std::rc::{Rc, Weak};

/// As the slots `p`, `i` and `x` of a dgCMatrix. By rows, those are its transpose.
type Slots<T> = [Rc<T>; 3];

/// A matrix by rows. It is kept with the node of the matrix's values, for as long as that lasts.
struct ByRows {
    pattern: [Weak<Vector>; 2],
    rows: usize,
    slots: Slots<Buffer>,
}

fn sparse([starts, places, values]: &Slots<Buffer>, columns: usize) -> Result<Sparse> {
    assert!([starts.ty, places.ty, values.ty] == [Type::Int, Type::Int, Type::Double]);
    assert!(starts.len > 1 && places.len == values.len && values.len > 0);
    let [rows, columns, entries] =
        [starts.len - 1, columns, values.len].map(|count| count.try_into().expect("R's integer"));
    Ok(Sparse {
        rows,
        columns,
        entries,
        starts: starts.address()?,
        places: places.address()?,
        values: values.address()?,
    })
}

fn stored([p, i, x]: &Slots<Vector>) -> Result<Slots<Buffer>> {
    Ok([store(p)?, store(i)?, store(x)?])
}

unsafe fn by_rows(slots: &Slots<Vector>, rows: usize, path: &str) -> Result<Slots<Buffer>> {
    let [p, i, x] = slots;
    let pattern = [p, i].map(Rc::downgrade);
    if let Some(kept) = x.derived.borrow().as_ref()
        && let Some(kept) = kept.downcast_ref::<ByRows>()
        && kept.rows == rows
        && (0..2).all(|part| kept.pattern[part].ptr_eq(&pattern[part]))
    {
        return Ok(kept.slots.clone());
    }
    let new = |ty, len| Buffer::pooled(&x.device, ty, len);
    let from = stored(slots)?;
    let to = [
        new(Type::Int, rows + 1)?,
        new(Type::Int, x.len)?,
        new(Type::Double, x.len)?,
    ];
    let routine = Routine::TransposeSparse {
        from: sparse(&from, rows)?,
        to: sparse(&to, p.len - 1)?,
    };
    unsafe { routine::enqueue(&x.device, &routine, path) }?;
    let slots = to.clone();
    x.derived.replace(Some(Box::new(ByRows {
        pattern,
        rows,
        slots,
    })));
    Ok(to)
}

/// The matrix of so many `rows`, or else its transpose, times the doubles in `other`.
///
/// # Safety
/// The slots are those of a valid matrix.
pub unsafe fn multiply(
    slots: &Slots<Vector>,
    rows: usize,
    is_transposed: bool,
    other: &Rc<Vector>,
    path: &str,
) -> Result<Rc<Buffer>> {
    forbid_in_capture(&other.device)?;
    let (factor, depth) = match is_transposed {
        true => (stored(slots)?, rows),
        false => (unsafe { by_rows(slots, rows, path) }?, slots[0].len - 1),
    };
    let (other, height) = (store(other)?, factor[0].len - 1);
    let out = Buffer::pooled(&other.device, Type::Double, other.len / depth * height)?;
    let routine = Routine::MultiplySparse {
        sparse: sparse(&factor, depth)?,
        dense: dense(&other, depth)?,
        out: dense(&out, height)?,
    };
    unsafe { routine::enqueue(&other.device, &routine, path) }.map(|()| out)
}
