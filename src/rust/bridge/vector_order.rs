//! Routines that sort, search and group device vectors.

use super::device_vector::{stored, to_r};
use super::respond::respond;
use super::value::Value;
use crate::element::Type;
use crate::ops::columns;
use crate::ops::keys::{DECREASING, MISSING_FIRST};
use crate::ops::order::sort::{Cargo, sort};
use crate::ops::order::{matching, ranked, search};
use crate::ops::reduce::groups;
use crate::ops::tabulate::tabulate;
use crate::ops::vector::node::Vector;
use crate::runtime::core::buffer::Buffer;
use extendr_api::{Robj, extendr, extendr_module, list};
use std::rc::Rc;

fn result(buffer: Rc<Buffer>) -> Robj {
    to_r(Vector::stored(buffer))
}

/// `x`, stored, for a first look at it. It is refused if the operations here could not take it.
#[extendr]
fn vector_admit(x: Value) -> Robj {
    respond(|| stored([x]).map(|[values]| result(values)))
}

/// The sorted `values`, how many are `missing`, and the `positions` moved with them. Those are given
/// as integers, as TRUE for 1 to n, or as NULL for none.
#[extendr]
fn vector_sort(x: Value, positions: Value, decreasing: Value, na_last: Value) -> Robj {
    respond(|| {
        let given = positions.device_vector().map(|_| positions);
        let [values, cargo] = stored([x, given.unwrap_or(x)])?;
        let cargo = match given {
            Some(_) => Cargo::Given(cargo),
            None if positions.is_null() => Cargo::Nothing,
            None => Cargo::Positions,
        };
        let direction = DECREASING * usize::from(decreasing.flag("decreasing")?)
            + MISSING_FIRST * usize::from(!na_last.flag("na.last")?);
        let sorted = sort(&values, cargo, direction)?;
        let unmoved = || Vector::sequence(&values.device, Type::Int, values.len, 1.0, 1.0);
        Ok(list!(
            values = result(sorted.values),
            positions = to_r(sorted.cargo.map_or_else(unmoved, Vector::stored)),
            missing = sorted.missing as f64
        ))
    })
}

/// `sort(x)[ranks]`, as doubles on the host.
#[extendr]
fn vector_ranked(x: Value, ranks: Value) -> Robj {
    respond(|| {
        let ([values], ranks) = (stored([x])?, ranks.source("ranks")?);
        let from_zero = (0..ranks.len).map(|index| ranks.get(index) as usize - 1);
        ranked::values_at(&values, &Vec::from_iter(from_zero))
    })
}

/// As `search::count_below()`.
#[extendr]
fn vector_search(x: Value, breaks: Value, or_equal: Value) -> Robj {
    respond(|| {
        let [values, breaks] = stored([x, breaks])?;
        search::count_below(&values, &breaks, or_equal.flag("or_equal")?).map(result)
    })
}

/// `match(x, table)`, for vectors of one type.
#[extendr]
fn vector_match(x: Value, table: Value) -> Robj {
    respond(|| {
        let [values, table] = stored([x, table])?;
        matching::positions(&values, &table).map(result)
    })
}

/// `!duplicated(x)`.
#[extendr]
fn vector_firsts(x: Value) -> Robj {
    respond(|| matching::firsts(&stored([x])?[0]).map(result))
}

#[extendr]
fn vector_tabulate(codes: Value, bins: Value) -> Robj {
    respond(|| tabulate(&stored([codes])?[0], bins.count("nbins")?).map(result))
}

/// As `groups::reduce()`, with the statistic by name.
#[extendr]
fn vector_groups(x: Value, codes: Value, count: Value, statistic: Value, na_rm: Value) -> Robj {
    respond(|| {
        let [values, codes] = stored([x, codes])?;
        let statistic = statistic.choice("statistic", &groups::STATISTICS, 0)?;
        let (count, na_rm) = (count.count("groups")?, na_rm.flag("na.rm")?);
        groups::reduce(&values, &codes, count, statistic, na_rm).map(result)
    })
}

/// As `columns::scan()`, with the scan by name.
#[extendr]
fn vector_scan_columns(x: Value, rows: Value, name: Value) -> Robj {
    respond(|| {
        let kind = name.choice("name", &columns::SCANS, 0)?;
        columns::scan(&stored([x])?[0], rows.count("rows")?, kind).map(result)
    })
}

extendr_module! {
    mod vector_order;
    fn vector_admit;
    fn vector_sort;
    fn vector_ranked;
    fn vector_search;
    fn vector_match;
    fn vector_firsts;
    fn vector_tabulate;
    fn vector_groups;
    fn vector_scan_columns;
}
