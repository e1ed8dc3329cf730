//! Products of one of Matrix's sparse matrices. R/op-sparse.R has the calls that are not usual.

use super::arguments::{UsualCall, is_resident};
use super::device_vector::{Operands, to_r, with_attributes};
use super::holder::FEW_ELEMENTS;
use super::libraries::{with_chosen, with_proven};
use super::respond::{Fresh, respond};
use super::value::Value;
use super::vector_attributes::{extents, is_bare};
use super::{r, settings};
use crate::backend::routine::Maths;
use crate::element::Type;
use crate::error::Result;
use crate::ops::vector::node::Vector;
use crate::ops::vector::{build, sparse};
use extendr_api::{Robj, extendr, extendr_module};
use std::cell::OnceCell;
use std::mem::ManuallyDrop;
use std::rc::Rc;

thread_local! {
    /// An empty "dgeMatrix", of which each usual result is a copy. R may be gone when the thread ends.
    static EMPTY_RESULT: OnceCell<ManuallyDrop<Robj>> = const { OnceCell::new() };
}

/// The three slots, and the doubles of the dense factor.
fn factors<'a>(
    slots: impl Iterator<Item = Value<'a>>,
    dense: Value<'a>,
) -> Result<([Rc<Vector>; 3], Rc<Vector>)> {
    let all = Operands::read(slots.chain([dense]))?.vectors;
    let slots = std::array::from_fn(|place| all[place].clone());
    Ok((slots, build::cast(&all[3], Type::Double)?))
}

/// As `sparse::multiply()`, with the `slots` in a list.
#[extendr]
fn vector_sparse_product(
    slots: Value,
    rows: Value,
    is_transposed: Value,
    dense: Value,
    library: Value,
) -> Robj {
    respond(|| {
        settings::refresh()?;
        let (slots, dense) = factors(slots.items(), dense)?;
        let (rows, is_transposed) = (rows.count("rows")?, is_transposed.flag("transpose")?);
        let path = library.text("library")?;
        // SAFETY: Matrix checks each matrix that it makes, and its own code counts on that too.
        let values = with_chosen(&dense.device, Maths::Sparse, path, || unsafe {
            sparse::multiply(&slots, rows, is_transposed, &dense, path)
        })?;
        Ok(to_r(Vector::stored(values)))
    })
}

#[extendr]
fn keep_empty_result(empty: Robj) -> Robj {
    respond(|| {
        EMPTY_RESULT.with(|kept| _ = kept.set(ManuallyDrop::new(empty.clone())));
        Ok(empty)
    })
}

/// The usual call is `sparse %*% dense`, with both on the device and no labels.
pub fn call(call: &UsualCall) -> Option<Result<Fresh>> {
    let mut given = call
        .arguments()
        .map(|(name, x)| name.is_empty().then_some(x));
    let (matrix, dense) = (given.next()??, given.next()??);
    let is_sparse = call.name == "%*%" && matrix.class().text_at(0) == Some("dgCMatrix");
    (is_sparse && is_resident(dense) && is_bare(dense)).then_some(())?;
    let slots = [c"p", c"i", c"x"].map(|name| matrix.attribute(name));
    let (sides, labels) = (matrix.attribute(c"Dim"), matrix.attribute(c"Dimnames"));
    let sides = sides.source("Dim").ok().filter(|its| its.len == 2)?;
    let [rows, depth] = [0, 1].map(|axis| sides.get(axis) as usize);
    let columns = match extents(dense)[..] {
        [] if dense.len() == depth => 1,
        [its_rows, columns] if its_rows == depth => columns,
        _ => return None,
    };
    let is_usual = slots.into_iter().all(is_resident)
        && [slots[0].len(), slots[1].len()] == [depth + 1, slots[2].len()]
        && slots[2].len() > FEW_ELEMENTS
        && rows.min(depth) > 1
        && labels.names().is_null()
        && labels.items().next()?.is_null();
    is_usual.then_some(())?;
    let empty = EMPTY_RESULT.with(|kept| kept.get().map(|its| Value::from(&**its).sexp()))?;
    let make = || {
        let (slots, dense) = factors(slots.into_iter(), dense)?;
        // SAFETY: as above.
        let multiply = |path: &str| unsafe { sparse::multiply(&slots, rows, false, &dense, path) };
        let values = with_proven(&dense.device, Maths::Sparse, multiply).transpose()?;
        Ok(values.map(|values| {
            let values = with_attributes(Vector::stored(values), |_| {});
            // SAFETY: it protects its arguments.
            Fresh(unsafe { r::cur_dense_result(empty, values.0, rows as _, columns as _) })
        }))
    };
    make().transpose()
}

extendr_module! {
    mod vector_sparse;
    fn vector_sparse_product;
    fn keep_empty_result;
}
