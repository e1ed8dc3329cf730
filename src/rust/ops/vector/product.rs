//! Matrix products of device vectors: finding each factor in a buffer, for `ops::matrix`.

use super::build::MOST_THIN;
use super::evaluate::{forbid_in_capture, store, temporary};
use super::margins::{self, Margin};
use super::node::{Axis, Product, Vector, Work, stored_run};
use super::{build, toolchain};
use crate::backend::blas::Lines;
use crate::element::Type;
use crate::error::Result;
use crate::ops::launch::on_device;
use crate::ops::matrix::factor::Factor;
use crate::ops::matrix::{self, Shape};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::operand::Operand;
use std::rc::Rc;

/// A product is thin if one extent is longer than this, and the others are at most `MOST_THIN`.
const LEAST_LONG: usize = 10_000;

/// A vector as a factor of a product.
pub struct Side {
    pub vector: Rc<Vector>,
    /// Whether it holds the transpose of the factor.
    pub is_transposed: bool,
}

/// The product, in `real`, which is `Float` or `Double`. `cublas` is as for `matrix::multiply`.
pub fn multiply(
    [left, right]: &[Side; 2],
    shape: Shape,
    real: Type,
    cublas: Option<&str>,
) -> Result<Rc<Vector>> {
    let Shape {
        rows,
        depth,
        columns,
    } = shape;
    let device = &left.vector.device;
    assert!(left.vector.len == rows * depth && right.vector.len == depth * columns);
    if rows.min(depth).min(columns) == 0 {
        return Ok(Vector::constant(device, real, rows * columns, 0.0));
    }
    forbid_in_capture(device)?;
    if real == Type::Double
        && let Some(product) = thin(left, right, shape)?
    {
        return Ok(product);
    }
    // R's own BLAS has no routines for floats.
    let ty = if device.is_cpu() { Type::Double } else { real };
    let (left_is_along, right_is_along) = (left.is_transposed, !right.is_transposed);
    // If one factor is the other's transpose, its pending work is done once, for both.
    if is_view_of(&left.vector, &right.vector) {
        store(&right.vector)?;
    } else if is_view_of(&right.vector, &left.vector) {
        store(&left.vector)?;
    }
    let may_weigh = !device.is_cpu() && shape.takes_weights();
    let find = |vector: &Rc<Vector>, along: bool| match weighted(vector, depth) {
        Some((matrix, weights)) if may_weigh && along && vector.ty == ty => {
            weighted_factor(&matrix, &weights)
        }
        _ => factor(vector, along, depth, ty),
    };
    let a = find(&left.vector, left_is_along)?;
    let b = if Rc::ptr_eq(&left.vector, &right.vector) && left_is_along == right_is_along {
        a.clone()
    } else {
        find(&right.vector, right_is_along)?
    };
    let product = converted(matrix::multiply(&a, &b, depth, cublas)?, real)?;
    for side in [left, right] {
        side.vector.was_computed.set(true);
    }
    Ok(Vector::stored(product))
}

/// A thin product takes no longer than reading its long factor, so it is fused with the work before or
/// after it. Either way an element has the same bits. `None` for any other, or with no compiler.
fn thin(left: &Side, right: &Side, shape: Shape) -> Result<Option<Rc<Vector>>> {
    let Shape {
        rows,
        depth,
        columns,
    } = shape;
    let is_tall = rows > LEAST_LONG && depth.max(columns) <= MOST_THIN;
    // Its lines must lie along the depth, as in crossprod(x, y).
    let is_deep = depth > LEAST_LONG
        && columns == 1
        && rows <= MOST_THIN
        && (left.is_transposed || rows == 1);
    let (x, y) = (&left.vector, &right.vector);
    let has_floats = [x.ty, y.ty].contains(&Type::Float);
    if !is_tall && !is_deep || has_floats || !toolchain::is_present(&x.device)? {
        return Ok(None);
    }
    let add_up = |weights, margin| {
        let terms = [build::cast(x, Type::Double)?, weights];
        let terms = build::apply("*", &terms, Type::Double, x.len)?;
        margins::reduce(&terms, margin, "plain_sum", Type::Double, false).map(Some)
    };
    if is_deep {
        return add_up(
            y.clone(),
            Margin {
                results: rows,
                length: depth,
                is_contiguous: true,
            },
        );
    }
    if columns == 1 && !left.is_transposed && x.backlog().computes && !x.was_computed.get() {
        let margin = Margin {
            results: rows,
            length: depth,
            is_contiguous: false,
        };
        return add_up(build::across(y, rows)?, margin);
    }
    let find = |vector, along| {
        let Factor {
            buffer,
            offset,
            lines,
            ..
        } = factor(vector, along, depth, Type::Double)?;
        Ok((Vector::stored(buffer), offset, lines))
    };
    let factors = [find(x, left.is_transposed)?, find(y, !right.is_transposed)?];
    build::product(Product { factors, depth }).map(Some)
}

fn is_view_of(vector: &Vector, other: &Rc<Vector>) -> bool {
    matches!(&*vector.work(), Work::View { source, .. } if Rc::ptr_eq(source, other))
}

/// The lines are the columns of the matrix in `vector` if they lie `along` it, and else its rows.
fn factor(vector: &Rc<Vector>, along: bool, depth: usize, ty: Type) -> Result<Factor> {
    let count = vector.len / depth;
    let height = if along { depth } else { count };
    let (buffer, offset, [down, across]) = match in_place(vector, height) {
        Some(found) if vector.ty == ty => found,
        _ => (
            converted(vector.buffer().map_or_else(|| temporary(vector), Ok)?, ty)?,
            0,
            [1, height],
        ),
    };
    let (line_step, depth_step) = if along {
        (across, down)
    } else {
        (down, across)
    };
    Ok(Factor {
        buffer,
        offset,
        lines: Lines {
            count,
            line_step,
            depth_step,
        },
        weights: None,
    })
}

/// The two sides of `matrix * weights`, where there is a weight for each of `height` rows.
fn weighted(vector: &Vector, height: usize) -> Option<(Rc<Vector>, Rc<Vector>)> {
    let recycled = |operand: &Vector| match &*operand.work() {
        Work::View { source, axes, .. } if source.len == height => {
            let steps: Vec<_> = axes.iter().map(|axis| (axis.extent, axis.stride)).collect();
            (steps == [(height, 1), (vector.len / height, 0)]).then(|| source.clone())
        }
        _ => None,
    };
    let Work::Apply { function, operands } = &*vector.work() else {
        return None;
    };
    if function.name != "*" || operands.iter().any(|operand| operand.ty != vector.ty) {
        return None;
    }
    (0..2).find_map(|side| Some((operands[side].clone(), recycled(&operands[1 - side])?)))
}

/// `crossprod(x, x * w)` is the step of most regressions. This spares it a copy of `x`, which would
/// take longer than the product.
fn weighted_factor(matrix: &Rc<Vector>, weights: &Rc<Vector>) -> Result<Factor> {
    store(matrix)?;
    Ok(Factor {
        weights: Some(store(weights)?),
        ..factor(matrix, true, weights.len, matrix.ty)?
    })
}

/// Where a matrix of `height` rows lies, with its steps down and across, if it is a block of a
/// stored matrix or the transpose of one. BLAS reads those without a copy.
fn in_place(vector: &Vector, height: usize) -> Option<(Rc<Buffer>, usize, [usize; 2])> {
    if let Some((buffer, offset)) = stored_run(vector) {
        return Some((buffer, offset, [1, height]));
    }
    let Work::View {
        source,
        offset,
        axes,
    } = &*vector.work()
    else {
        return None;
    };
    let [down, across] = axes[..].try_into().ok()?;
    let follows = |inner: Axis, outer: Axis| {
        inner.stride == 1 && (inner.extent as i64..=i32::MAX.into()).contains(&outer.stride)
    };
    let is_block = down.extent == height
        && down.extent * across.extent == vector.len
        && (follows(down, across) || follows(across, down));
    let steps = [down, across].map(|axis| axis.stride as usize);
    Some((source.buffer().filter(|_| is_block)?, *offset, steps))
}

fn converted(buffer: Rc<Buffer>, ty: Type) -> Result<Rc<Buffer>> {
    let device = buffer.device.clone();
    on_device(&Operand::Buffer(buffer), &device, ty)
}
