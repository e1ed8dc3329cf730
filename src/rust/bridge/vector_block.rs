//! Ranges as indices. A block of a plain matrix is taken or replaced here in one call: a stencil
//! does that several times a step, and R's general way takes longer than the step's kernel.

use super::device_vector::{required, with_layout};
use super::respond::respond;
use super::settings;
use super::value::Value;
use super::vector_layout::Layout;
use crate::backend::host::Source;
use crate::element::Type;
use crate::ops::vector::build;
use crate::ops::vector::node::{Axis, Span};
use extendr_api::{Robj, extendr, extendr_module};
use std::rc::Rc;

/// The step between the numbers, if it is always the same, and they are whole.
fn step_of(positions: &Source) -> Option<f64> {
    let first = if positions.len > 0 {
        positions.get(0)
    } else {
        1.0
    };
    let step = if positions.len > 1 {
        positions.get(1) - first
    } else {
        1.0
    };
    let is_in_step = |(index, value): (usize, f64)| value == first + step * index as f64;
    let is_sequence = match (positions.bytes(), positions.ty) {
        (None, _) => true,
        (Some(bytes), Type::Double) => {
            let values = bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes);
            values.enumerate().all(is_in_step)
        }
        _ => (0..positions.len).all(|index| is_in_step((index, positions.get(index)))),
    };
    (is_sequence && first.fract() == 0.0 && step.fract() == 0.0).then_some(step)
}

/// As `step_of`, or NULL.
#[extendr]
fn constant_step(positions: Value) -> Robj {
    respond(|| Ok(step_of(&positions.source("i")?).map_or_else(Robj::default, Robj::from)))
}

/// `None` unless `index` is TRUE, or counts up by one through several places of the axis.
fn span_of(index: Value, extent: usize) -> Option<Span> {
    let positions = index.is_bare_number().then(|| index.source("i").ok())??;
    let (first, count) = match (positions.ty, positions.len) {
        (Type::Logical, 1) if positions.get(0) == 1.0 => (1.0, extent),
        (Type::Int | Type::Double, 2..) if step_of(&positions) == Some(1.0) => {
            (positions.get(0), positions.len)
        }
        _ => return None,
    };
    let is_inside = first >= 1.0 && first - 1.0 + count as f64 <= extent as f64;
    (is_inside && count > 1).then(|| Span {
        extent,
        first: first as usize - 1,
        count,
    })
}

/// The layout of `x`, if it is a matrix on the device with no names, and the block at these indices.
fn block_of<'a>(x: Value<'a>, rows: Value, columns: Value) -> Option<(Layout<'a>, [Span; 2])> {
    let layout = Layout::of(x).filter(|layout| !layout.has_names())?;
    let [height, width] = x.device_vector().and(layout.matrix_extents())?;
    Some((layout, [span_of(rows, height)?, span_of(columns, width)?]))
}

/// `x[rows, columns]`, or NULL if R must go the long way.
#[extendr]
fn vector_block(x: Value, rows: Value, columns: Value) -> Robj {
    respond(|| {
        let Some((_, [down, across])) = block_of(x, rows, columns) else {
            return Ok(Robj::default());
        };
        settings::refresh()?;
        let axes = [(down, 1), (across, down.extent)].map(|(span, stride)| Axis {
            extent: span.count,
            stride: stride as i64,
        });
        let offset = down.first + across.first * down.extent;
        let view = build::view(&required(x)?, offset, &axes, down.count * across.count)?;
        let dim = Robj::from([down.count as i32, across.count as i32]);
        Ok(with_layout(view, Layout::of_dim(Value::from(&dim))))
    })
}

/// `x` after `x[rows, columns] <- value`, for a device vector of its type that fills the block.
/// Otherwise NULL.
#[extendr]
fn vector_with_block(x: Value, rows: Value, columns: Value, value: Value) -> Robj {
    respond(|| {
        let is_filled = |(_, [down, across]): &(_, [Span; 2])| {
            value.device_vector().and(Layout::of(value)).is_some()
                && value.len() == down.count * across.count
        };
        let Some((layout, block)) = block_of(x, rows, columns).filter(is_filled) else {
            return Ok(Robj::default());
        };
        settings::refresh()?;
        let (base, patch) = (required(x)?, required(value)?);
        if base.ty != patch.ty || !Rc::ptr_eq(&base.device, &patch.device) {
            return Ok(Robj::default());
        }
        Ok(with_layout(build::patch(&base, &patch, &block)?, layout))
    })
}

extendr_module! {
    mod vector_block;
    fn constant_step;
    fn vector_block;
    fn vector_with_block;
}
