//! `cbind()` and `rbind()` of vectors and matrices. The arguments' names are their labels.

use super::arguments::{UsualCall, is_operand, is_resident};
use super::device_vector::{Operands, with_attributes};
use super::respond::Fresh;
use super::value::Value;
use super::vector_attributes::{extents, labels_along, set_extents, set_labels};
use crate::error::Result;
use crate::ops::vector::{build, eager};
use extendr_api::Robj;

/// An argument, as `count` lines of `length` elements: columns for `cbind()`, and rows for `rbind()`.
struct Lines<'a> {
    x: Value<'a>,
    is_matrix: bool,
    length: usize,
    count: usize,
    /// Those of a line's elements, and those of the lines.
    labels: [Value<'a>; 2],
    /// Its place among the arguments, if it has a name there.
    named_at: Option<usize>,
}

impl<'a> Lines<'a> {
    fn of(x: Value<'a>, named_at: Option<usize>, is_by_row: bool) -> Self {
        let (along, across) = (usize::from(is_by_row), usize::from(!is_by_row));
        match extents(x)[..] {
            [rows, columns] => Self {
                x,
                is_matrix: true,
                length: [rows, columns][along],
                count: [rows, columns][across],
                labels: [along, across].map(|axis| labels_along(x, axis)),
                named_at: None,
            },
            _ => Self {
                x,
                is_matrix: false,
                length: x.len(),
                count: 1,
                labels: [x.names(), Value::null()],
                named_at,
            },
        }
    }
}

/// NULL if no line has one.
fn line_labels(parts: &[Lines], names: Value, count: usize) -> Robj {
    if parts
        .iter()
        .all(|part| part.labels[1].is_null() && part.named_at.is_none())
    {
        return Robj::default();
    }
    let (labels, mut first) = (Robj::from(vec![""; count]), 0);
    for part in parts {
        for line in 0..part.labels[1].len() {
            Value::from(&labels).set_text_from(first + line, part.labels[1], line);
        }
        part.named_at
            .inspect(|&at| Value::from(&labels).set_text_from(first, names, at));
        first += part.count;
    }
    labels
}

pub fn call(call: &UsualCall) -> Option<Result<Fresh>> {
    let is_by_row = call.name == "rbind";
    let given = call
        .arguments()
        .enumerate()
        .filter(|(_, (_, x))| !x.is_null());
    let is_part = |(_, (name, x))| name != "deparse.level" && is_operand(x);
    (given.clone().all(is_part) && given.clone().any(|(_, (_, x))| is_resident(x))).then_some(())?;
    let lines = |(at, (name, x)): (usize, (&str, _))| {
        Lines::of(x, (!name.is_empty()).then_some(at), is_by_row)
    };
    let parts = Vec::from_iter(given.map(lines));
    let longest = || parts.iter().max_by_key(|part| part.length);
    let length = parts
        .iter()
        .find(|part| part.is_matrix)
        .or_else(longest)?
        .length;
    let count: usize = parts.iter().map(|part| part.count).sum();
    let fits = |part: &Lines| part.length == length || !part.is_matrix && length % part.length == 0;
    i32::try_from(length.max(count)).ok()?;
    let mut dim = [length, count];

    let bind =
        || {
            let vectors = build::unify(&Operands::read(parts.iter().map(|part| part.x))?.vectors)?;
            let as_columns = parts.iter().zip(&vectors).map(|(part, vector)| {
                match is_by_row && part.is_matrix {
                    true => build::transpose(vector, part.count),
                    false => build::recycle(vector, length * part.count),
                }
            });
            let mut bound = eager::concatenate(&as_columns.collect::<Result<Vec<_>>>()?)?;
            let mut whole = parts.iter().filter(|part| part.length == length);
            let along = whole
                .find_map(|part| part.labels[0].given())
                .map(Robj::from);
            let mut labels = [
                along.unwrap_or_default(),
                line_labels(&parts, call.names(), count),
            ];
            if is_by_row {
                bound = build::transpose(&bound, length)?;
                dim.reverse();
                labels.reverse();
            }
            Ok(with_attributes(bound, |bound| {
                set_extents(bound, &dim);
                set_labels(bound, labels);
            }))
        };
    parts.iter().all(fits).then(bind)
}
