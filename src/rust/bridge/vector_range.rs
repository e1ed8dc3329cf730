//! Ranges as indices. They are index maps, and fuse with the work around them. Any other index
//! is for R/op-index.R.

use super::arguments::{UsualCall, as_flag};
use super::device_vector::{Operands, required, with_attributes};
use super::r;
use super::respond::Fresh;
use super::value::Value;
use super::vector_attributes::{Keeps, extents};
use crate::backend::host::Source;
use crate::element::Type;
use crate::error::Result;
use crate::ops::vector::build::{self, MOST_AXES};
use crate::ops::vector::node::{Axis, Span};
use crate::runtime::work::operand::ShortList;
use extendr_api::{List, Robj};

/// A stretch has no early exit, so that the compiler tests several of its elements at a time.
fn in_step<T: Copy>(elements: &[T], value: impl Fn(T) -> f64, step: f64) -> bool {
    let later = elements.get(1..).unwrap_or_default();
    elements
        .chunks(256)
        .zip(later.chunks(256))
        .all(|(before, after)| {
            let pairs = before.iter().zip(after);
            pairs.fold(true, |all, (&a, &b)| all & (value(a) + step == value(b)))
        })
}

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
    let is_sequence = match (positions.bytes(), positions.ty) {
        (None, _) => true,
        (Some(bytes), Type::Double) => in_step(bytes.as_chunks().0, f64::from_ne_bytes, step),
        (Some(bytes), _) => in_step(
            bytes.as_chunks().0,
            |its| i32::from_ne_bytes(its).into(),
            step,
        ),
    };
    (is_sequence && first.fract() == 0.0 && step.fract() == 0.0).then_some(step)
}

/// Evenly spaced positions along an axis of this `extent`. `first` counts from 0.
#[derive(Clone, Copy)]
struct Range {
    extent: usize,
    first: usize,
    step: i64,
    count: usize,
}

impl Range {
    fn of(index: Value, extent: usize) -> Option<Self> {
        let run = |first, count| Self {
            extent,
            first,
            step: 1,
            count,
        };
        if index.inherits(c"cur_everything") {
            return Some(run(0, extent));
        }
        let is_plain =
            index.class().is_null() && index.dim().is_null() && index.device_vector().is_none();
        let positions = (is_plain && index.is_numbers() && index.len() > 0)
            .then(|| index.source("i").ok())??;
        if positions.ty == Type::Logical {
            return (positions.len == 1 && positions.get(0) == 1.0 && extent > 0)
                .then(|| run(0, extent));
        }
        let (step, count) = (step_of(&positions)?, positions.len);
        let (first, last) = (positions.get(0), positions.get(count - 1));
        let (least, most) = (first.min(last), first.max(last));
        if least >= 1.0 && most <= extent as f64 {
            return Some(Self {
                extent,
                first: first as usize - 1,
                step: step as i64,
                count,
            });
        }
        // A run that is left out at one end leaves a range.
        match step.abs() == 1.0 && most <= -1.0 && -least <= extent as f64 {
            true if most == -1.0 => Some(run(count, extent - count)),
            true if -least == extent as f64 => Some(run(0, extent - count)),
            _ => None,
        }
    }

    /// Those of an axis's `labels` that it picks.
    fn pick(self, labels: Value) -> Robj {
        if labels.is_null() {
            return Robj::default();
        }
        let picked = Robj::from(vec![""; self.count]);
        for place in 0..self.count {
            let from = self.first as i64 + self.step * place as i64;
            Value::from(&picked).set_text_from(place, labels, from as usize);
        }
        picked
    }
}

/// A range for each axis of `x`, or one along all its elements.
fn ranges(x: Value, indices: &[Value]) -> Option<Vec<Range>> {
    let extents = if indices.len() == 1 {
        vec![x.len()]
    } else {
        extents(x)
    };
    let fits = extents.len() == indices.len() && (1..=MOST_AXES).contains(&extents.len());
    let ranges = indices
        .iter()
        .zip(extents)
        .map(|(index, extent)| Range::of(*index, extent));
    fits.then(|| ranges.collect())?
}

fn count_of(ranges: &[Range]) -> usize {
    ranges
        .iter()
        .map(|range| range.count)
        .fold(1, usize::saturating_mul)
}

/// Gives `part` the names or dimensions that R's `[` would. It has several elements.
fn lay_out(part: Value, x: Value, ranges: &[Range], drop: bool) {
    // SAFETY: R sets these once, as it starts.
    let [names, dim, dimnames] = unsafe { [r::R_NamesSymbol, r::R_DimSymbol, r::R_DimNamesSymbol] };
    let set = |name, value: Robj| part.set(name, Value::from(&value));
    if let [range] = ranges {
        return set(names, range.pick(x.names()));
    }
    let kept = Vec::from_iter((0..ranges.len()).filter(|&axis| !drop || ranges[axis].count != 1));
    let all_labels = x.get(dimnames);
    let labels =
        |&axis: &usize| ranges[axis].pick(all_labels.items().nth(axis).unwrap_or(Value::null()));
    let labels = Vec::from_iter(kept.iter().map(labels));
    if let [only] = &labels[..] {
        return set(names, only.clone());
    }
    set(
        dim,
        Vec::from_iter(kept.iter().map(|&axis| ranges[axis].count as i32)).into(),
    );
    let has_labels = labels.iter().any(|labels| !Value::from(labels).is_null());
    if has_labels || (kept.len() == ranges.len() && !all_labels.is_null()) {
        let labels = Robj::from(List::from_values(labels));
        if let Some(titles) = all_labels.names().given() {
            let kept_titles = Robj::from(vec![""; kept.len()]);
            for (place, &axis) in kept.iter().enumerate() {
                Value::from(&kept_titles).set_text_from(place, titles, axis);
            }
            Value::from(&labels).set(names, Value::from(&kept_titles));
        }
        set(dimnames, labels);
    }
}

/// `x[...]`. Fewer than two elements are for R to read.
fn part(x: Value, indices: &[Value], drop: bool) -> Option<Result<Fresh>> {
    let has_usual_dim = x.dim().len() != 1 && x.dim().names().is_null();
    let ranges = ranges(x, indices).filter(|ranges| has_usual_dim && count_of(ranges) > 1)?;
    let (mut axes, mut offset, mut stride) = (Vec::new(), 0, 1);
    for range in &ranges {
        axes.push(Axis {
            extent: range.count,
            stride: range.step * stride as i64,
        });
        offset += range.first * stride;
        stride *= range.extent;
    }
    let part = required(x).and_then(|whole| build::view(&whole, offset, &axes, count_of(&ranges)));
    let set = |part: Value| {
        lay_out(part, x, &ranges, drop);
        // Of all other attributes, R's `[` keeps only those that make a factor.
        for name in [c"levels", c"class"]
            .iter()
            .filter(|_| x.inherits(c"factor"))
        {
            part.set(Value::symbol(name).sexp(), x.attribute(name));
        }
    };
    Some(part.map(|part| with_attributes(part, set)))
}

/// `x` after `x[...] <- value`, where the indices count up by one and the value fills them evenly.
fn with_part(x: Value, indices: &[Value], value: Value) -> Option<Result<Fresh>> {
    let ranges = ranges(x, indices).filter(|ranges| ranges.iter().all(|range| range.step == 1))?;
    let span = |&Range {
                    extent,
                    first,
                    count,
                    ..
                }: &Range| Span {
        extent,
        first,
        count,
    };
    let assign = || {
        let both = build::unify(&Operands::read([x, value].into_iter())?.vectors)?;
        let whole = build::patch(&both[0], &both[1], &Vec::from_iter(ranges.iter().map(span)))?;
        Ok(with_attributes(whole, |whole| {
            Keeps::AllOfFirst.apply(whole, &[x])
        }))
    };
    let is_filled = value.len() > 0 && count_of(&ranges).is_multiple_of(value.len());
    (value.is_plain_numbers() && is_filled).then(assign)
}

/// Of `[` or `[<-`.
pub fn call(call: &UsualCall) -> Option<Result<Fresh>> {
    let mut named = call.arguments().filter(|(name, _)| !name.is_empty());
    let unnamed = call.arguments().filter(|(name, _)| name.is_empty());
    let unnamed: ShortList<_> = unnamed.map(|(_, x)| x).collect();
    let (&x, indices) = unnamed
        .split_first()
        .filter(|(x, _)| x.device_vector().is_some())?;
    match (call.name, named.next(), named.next()) {
        ("[<-", Some(("value", value)), None) => with_part(x, indices, value),
        // `x[]` keeps every attribute.
        _ if matches!(indices, [all] if all.inherits(c"cur_everything")) => None,
        ("[", None, _) => part(x, indices, true),
        ("[", Some(("drop", drop)), None) => part(x, indices, as_flag(drop)?),
        _ => None,
    }
}
