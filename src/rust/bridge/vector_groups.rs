//! Counts and sums for a few groups that are numbered from 1.

use super::arguments::{UsualCall, is_resident};
use super::device_vector::{Operands, required};
use super::respond::{Fresh, respond};
use super::settings;
use super::value::{Value, as_count};
use super::vector_attributes::{extents, is_bare, labels_along, set_extents, set_labels};
use crate::element::Type;
use crate::error::Result;
use crate::ops::reduce::quotient;
use crate::ops::step::{MOST_ELEMENTS, read_counters};
use crate::ops::tabulate::tabulate;
use crate::ops::vector::evaluate::{forbid_in_capture, store};
use crate::ops::vector::group_sums::{self, MOST_GROUPS};
use crate::ops::vector::node::Vector;
use extendr_api::{Robj, extendr, extendr_module};
use std::rc::Rc;

fn counts(codes: &Rc<Vector>, groups: usize) -> Result<Vec<usize>> {
    forbid_in_capture(&codes.device)?;
    read_counters(&tabulate(&store(codes)?, groups)?, groups)
}

fn has_type(x: Value, wanted: Type) -> bool {
    is_resident(x) && x.storage().is_some_and(|(_, ty)| ty == wanted)
}

/// Of `tabulate()` or `rowsum()`.
pub fn call(call: &UsualCall) -> Option<Result<Fresh>> {
    let are_codes = |&x: &Value| has_type(x, Type::Int) && x.len() <= MOST_ELEMENTS;
    let made = if call.name == "tabulate" {
        let [codes, bins] = call.matched_to(["bin", "nbins"])?;
        let bins = as_count(
            bins.filter(|bins| bins.device_vector().is_none())?
                .as_number()?,
        )?;
        let codes = codes
            .filter(are_codes)
            .filter(|_| (1..=MOST_GROUPS).contains(&bins))?;
        let counted = required(codes).and_then(|codes| counts(&codes, bins));
        counted.map(|counts| Vec::from_iter(counts.iter().map(|&count| count as i32)).into())
    } else {
        let [x, codes] = call.matched_to(["x", "group"])?;
        let (x, codes) = (
            x.filter(|&x| has_type(x, Type::Double))?,
            codes.filter(are_codes)?,
        );
        let dim = extents(x);
        let is_filled = dim.len() <= 2 && *dim.first().unwrap_or(&x.len()) == codes.len();
        (is_filled && dim.len() != 1 && is_bare(codes) && codes.dim().is_null()).then_some(())?;
        row_sums(x, codes).transpose()?
    };
    Some(made.map(|made| Fresh(Value::from(&made).sexp())))
}

/// A matrix with a row for each group that occurs. `None` if there are other codes, or other rules.
fn row_sums(x: Value, codes: Value) -> Result<Option<Robj>> {
    let both = Operands::read([x, codes].into_iter())?.vectors;
    let counts = counts(&both[1], MOST_GROUPS)?;
    if counts.iter().sum::<usize>() < codes.len() {
        return Ok(None);
    }
    let occurring = Vec::from_iter((0..MOST_GROUPS).filter(|&group| counts[group] > 0));
    let groups = occurring[occurring.len() - 1] + 1;
    let Some(sums) = group_sums::sums(&both[0], &both[1], groups)? else {
        return Ok(None);
    };
    let columns = sums.chunks(groups);
    let kept = columns.flat_map(|column| occurring.iter().map(|&at| column[at][0] + column[at][1]));
    let matrix = Robj::from(Vec::from_iter(kept));
    let rows = Vec::from_iter(occurring.iter().map(|group| (group + 1).to_string()));
    let labels = [rows.into(), labels_along(x, 1).into()];
    set_extents(
        Value::from(&matrix),
        &[occurring.len(), sums.len() / groups],
    );
    set_labels(Value::from(&matrix), labels);
    Ok(Some(matrix))
}

/// As `group_sums::sums()`, or NULL. Given the `counts` of the groups' elements, their means.
#[extendr]
fn vector_group_sums(x: Value, codes: Value, groups: Value, counts: Value) -> Robj {
    respond(|| {
        settings::refresh()?;
        let both = Operands::read([x, codes].into_iter())?.vectors;
        let counts = counts.given().map(|it| it.source("counts")).transpose()?;
        let finish = |(group, [a, b]): (usize, [f64; 2])| match counts {
            Some(counts) => quotient(a, b, counts.get(group)),
            None => a + b,
        };
        let sums = group_sums::sums(&both[0], &both[1], groups.count("groups")?)?;
        Ok(sums.map_or(Robj::default(), |sums| {
            Vec::from_iter(sums.into_iter().enumerate().map(finish)).into()
        }))
    })
}

extendr_module! {
    mod vector_groups;
    fn vector_group_sums;
}
