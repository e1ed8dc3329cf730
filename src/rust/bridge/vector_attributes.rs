//! The attributes of device vectors: cur's mark, and what R's elementwise functions keep.
//!
//! R finds a method by the class attribute alone, so a device vector has a mark there:
//! "cuda_vector", after any class of its own, or else before its implicit class. R copies attributes
//! to results on the host, so the mark proves nothing.
//!
//! SAFETY, throughout: a `Value` protects its attributes, and a result is protected by its `Robj`.

use super::handle::class_vector;
use super::r::{self, SEXPTYPE};
use super::respond::respond_raw;
use super::value::Value;
use crate::element::Type;
use crate::lock;
use extendr_api::{List, Robj, SEXP};
use std::sync::OnceLock;

const MARK: &str = "cuda_vector";
const FRAME_MARK: &str = "cuda_frame";
const IMPLICIT_CLASSES: [&str; 7] = [
    "matrix", "array", "logical", "integer", "double", "numeric", "complex",
];

/// R's classes that get a class of cur's in front as well. R's comparisons of them would never ask
/// cur, and vctrs goes by the first class alone. R/core-mark.R has the same list.
const FRONT_MARKS: [(&str, &[&str]); 5] = [
    ("cuda_factor", &["factor"]),
    ("cuda_ordered", &["ordered", "factor"]),
    ("cuda_date", &["Date"]),
    ("cuda_time", &["POSIXct", "POSIXt"]),
    ("cuda_difftime", &["difftime"]),
];

/// For a vector with no class of its own, by shape and then by type. S4 goes by the first class
/// alone, so each has another. R/core-mark.R declares them.
#[rustfmt::skip]
const PLAIN_CLASSES: [[&[&str]; 4]; 3] = [
    [
        &["cuda_logical", MARK, "logical"],
        &["cuda_integer", MARK, "integer", "numeric"],
        &["cuda_complex", MARK, "complex"],
        &[MARK, "double", "numeric"],
    ],
    [
        &["cuda_logical_matrix", MARK, "matrix", "array", "logical"],
        &["cuda_integer_matrix", MARK, "matrix", "array", "integer", "numeric"],
        &["cuda_complex_matrix", MARK, "matrix", "array", "complex"],
        &["cuda_double_matrix", MARK, "matrix", "array", "double", "numeric"],
    ],
    [
        &["cuda_logical_array", MARK, "array", "logical"],
        &["cuda_integer_array", MARK, "array", "integer", "numeric"],
        &["cuda_complex_array", MARK, "array", "complex"],
        &["cuda_double_array", MARK, "array", "double", "numeric"],
    ],
];

fn is_plain_class(class: Value) -> bool {
    static MADE: OnceLock<Vec<usize>> = OnceLock::new();
    let address = |classes: &&'static [&'static str]| {
        let _lock = lock::hold();
        class_vector(classes) as usize
    };
    let made = MADE.get_or_init(|| PLAIN_CLASSES.as_flattened().iter().map(address).collect());
    made.contains(&(class.sexp() as usize))
}

/// The positions of the classes that cur did not add.
fn own_positions(class: Value<'_>) -> impl Iterator<Item = usize> {
    let mut is_after_mark = false;
    // Nearly every class that comes here is one of these, and reading names is slow.
    let count = if is_plain_class(class) {
        0
    } else {
        class.len()
    };
    (0..count).filter(move |&place| {
        let name = class.text_at(place).unwrap_or_default();
        is_after_mark |= name == MARK;
        let plain = PLAIN_CLASSES
            .as_flattened()
            .iter()
            .map(|classes| classes[0]);
        let mut marks = plain.chain(FRONT_MARKS.iter().map(|&(mark, _)| mark));
        !(is_after_mark && IMPLICIT_CLASSES.contains(&name)
            || name == MARK
            || name == FRAME_MARK
            || marks.any(|mark| mark == name))
    })
}

pub fn has_own_class(x: Value) -> bool {
    own_positions(x.class()).next().is_some()
}

/// # Safety
/// `x` is protected, and this is R's thread.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub unsafe extern "C" fn cur_has_own_class(x: SEXP) -> bool {
    has_own_class(unsafe { Value::from_sexp(x) })
}

/// Those classes between the ones to go `before` and `after` them, or `None` if there are none.
fn own_classes(class: Value, before: Option<&str>, after: Option<&str>) -> Option<Robj> {
    let count = own_positions(class).count();
    (count > 0).then(|| {
        let names = before
            .into_iter()
            .chain(std::iter::repeat_n("", count))
            .chain(after);
        let classes = Robj::from(Vec::from_iter(names));
        for (place, from) in (before.iter().len()..).zip(own_positions(class)) {
            Value::from(&classes).set_text_from(place, class, from);
        }
        classes
    })
}

fn front_mark(class: Value) -> Option<&'static str> {
    let own = || own_positions(class).filter_map(|place| class.text_at(place));
    let found = FRONT_MARKS
        .iter()
        .find(|(_, classes)| own().eq(classes.iter().copied()));
    found.map(|&(mark, _)| mark)
}

/// The class attribute of a device vector that has `rank` dimensions, and the own classes of `class`.
/// It must be stored before anything else is allocated.
fn marked_class(class: Value, ty: Type, rank: usize) -> SEXP {
    match own_classes(class, front_mark(class), Some(MARK)) {
        Some(own) => Value::from(&own).sexp(),
        None => {
            let by_type = [Type::Logical, Type::Int, Type::Complex]
                .iter()
                .position(|&its| its == ty);
            let by_shape = [0, 2].iter().position(|&its| its == rank);
            class_vector(PLAIN_CLASSES[by_shape.unwrap_or(2)][by_type.unwrap_or(3)])
        }
    }
}

/// Marks a new device vector, once it has all its other attributes.
pub fn mark(vector: Value, ty: Type) {
    unsafe {
        let class = r::Rf_protect(marked_class(vector.class(), ty, vector.dim().len()));
        r::Rf_setAttrib(vector.sexp(), r::R_ClassSymbol, class);
        r::Rf_unprotect(1);
    }
}

fn type_of(x: Value) -> Type {
    match x.kind() {
        SEXPTYPE::LGLSXP => Type::Logical,
        SEXPTYPE::INTSXP => Type::Int,
        SEXPTYPE::CPLXSXP => Type::Complex,
        _ => Type::Double,
    }
}

/// # Safety
/// `x` is a new device vector, and is protected. This is R's thread.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub unsafe extern "C" fn cur_mark(x: SEXP) {
    let (_lock, x) = (lock::hold(), unsafe { Value::from_sexp(x) });
    mark(x, type_of(x));
}

/// # Safety
/// `x` is new, and is protected. This is R's thread.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub unsafe extern "C" fn cur_unmark(x: SEXP) {
    let x = unsafe { Value::from_sexp(x) };
    let own = own_classes(x.class(), None, None).unwrap_or_default();
    unsafe { r::Rf_setAttrib(x.sexp(), r::R_ClassSymbol, Value::from(&own).sexp()) };
}

/// Whether `x` is a device vector that has elements, and no class of its own.
///
/// # Safety
/// Only for R to call.
pub unsafe extern "C" fn is_plain_vector(x: SEXP) -> SEXP {
    let x = unsafe { Value::from_sexp(x) };
    unsafe {
        r::Rf_ScalarLogical(
            (x.device_vector().is_some() && x.len() > 0 && !has_own_class(x)).into(),
        )
    }
}

/// The class attribute of `x` without the mark.
///
/// # Safety
/// Only for R to call.
pub unsafe extern "C" fn own_class(x: SEXP) -> SEXP {
    respond_raw(|| {
        Ok(own_classes(
            unsafe { Value::from_sexp(x) }.class(),
            None,
            None,
        ))
    })
}

/// The class attribute for the device vector `x`, were it to have this `class` and `dim`.
///
/// # Safety
/// Only for R to call.
pub unsafe extern "C" fn vector_class(x: SEXP, class: SEXP, dim: SEXP) -> SEXP {
    let [x, class, dim] = [x, class, dim].map(|x| unsafe { Value::from_sexp(x) });
    let ty = type_of(x);
    respond_raw(|| {
        Ok(Some(unsafe {
            Robj::from_sexp(marked_class(class, ty, dim.len()))
        }))
    })
}

/// Which attributes the result of an elementwise function has. It takes them only from operands
/// that are as long as itself, and the first of those prevails.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keeps {
    Nothing,
    /// Dimensions with their names, or else names, as a comparison has.
    Layout,
    /// That, and all the others, as arithmetic has.
    LayoutAndOthers,
    /// All those of one operand, as a mathematical function has.
    AllOfLongest,
    /// All those of the first operand, or none if that is short.
    AllOfFirst,
}

impl Keeps {
    /// Gives the new `result` its attributes from the `operands`.
    pub fn apply(self, result: Value, operands: &[Value]) {
        let full = || {
            operands
                .iter()
                .copied()
                .filter(|operand| operand.len() == result.len())
        };
        let copy_all =
            |from: Value| unsafe { r::SHALLOW_DUPLICATE_ATTRIB(result.sexp(), from.sexp()) };
        match self {
            Self::Nothing => {}
            Self::AllOfLongest => full().take(1).for_each(copy_all),
            Self::AllOfFirst if operands[0].len() == result.len() => copy_all(operands[0]),
            Self::AllOfFirst => {}
            Self::Layout | Self::LayoutAndOthers => {
                if self == Self::LayoutAndOthers {
                    full().rev().for_each(|from| unsafe {
                        r::Rf_copyMostAttrib(from.sexp(), result.sexp())
                    });
                    // A mark alone must not prevail over the other operand's class.
                    if let Some(classed) = full().find(|&operand| has_own_class(operand)) {
                        result.set(unsafe { r::R_ClassSymbol }, classed.class());
                    }
                }
                let copy = |name: SEXP| {
                    let found = full().find_map(|operand| operand.get(name).given());
                    found.inspect(|value| result.set(name, *value)).is_some()
                };
                unsafe {
                    copy(if copy(r::R_DimSymbol) {
                        r::R_DimNamesSymbol
                    } else {
                        r::R_NamesSymbol
                    })
                };
            }
        }
    }
}

/// The extents of an array. There are none for a vector.
pub fn extents(x: Value) -> Vec<usize> {
    let dim = x.dim().given().and_then(|dim| dim.source("dim").ok());
    dim.map_or_else(Vec::new, |dim| {
        (0..dim.len).map(|axis| dim.get(axis) as usize).collect()
    })
}

/// Whether it has no attributes but the mark, and dimensions that have no names.
pub fn is_bare(x: Value) -> bool {
    let known = [x.class(), x.dim()].map(|attribute| usize::from(!attribute.is_null()));
    x.attribute_count() == known[0] + known[1] && x.dim().names().is_null() && !has_own_class(x)
}

/// For a new vector. It is no array if there are fewer than two.
pub fn set_extents(x: Value, extents: &[usize]) {
    if extents.len() > 1 {
        // SAFETY: the vector is new, has that many integers, and is stored at once.
        unsafe {
            let dim = r::Rf_protect(r::Rf_allocVector(SEXPTYPE::INTSXP, extents.len() as _));
            for (axis, &extent) in extents.iter().enumerate() {
                r::INTEGER(dim).add(axis).write(extent as i32);
            }
            x.set(r::R_DimSymbol, Value::from_sexp(dim));
            r::Rf_unprotect(1);
        }
    }
}

/// The names along one axis of an array, or NULL.
pub fn labels_along(x: Value<'_>, axis: usize) -> Value<'_> {
    let labels = x.attribute(c"dimnames").items().nth(axis);
    labels.unwrap_or(Value::null())
}

/// For a new matrix that has its extents. It gets no dimnames if neither axis has any.
pub fn set_labels(x: Value, labels: [Robj; 2]) {
    if labels.iter().any(|its| !Value::from(its).is_null()) {
        let both = Robj::from(List::from_values(labels));
        x.set(Value::symbol(c"dimnames").sexp(), Value::from(&both));
    }
}
