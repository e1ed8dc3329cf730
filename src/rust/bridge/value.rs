//! Reading and checking arguments.
//!
//! SAFETY, throughout: a `Value` is a live R object, and its type is checked before each accessor.

use super::r;
use crate::element::Type;
use crate::error::{Error, Result, format_number};
use extendr_api::{Robj, SEXP};
use std::ffi::{CStr, c_int};

/// The longest vector that R allows.
const MOST_ELEMENTS: f64 = 4_503_599_627_370_496.0;

/// An R object that something else protects: an argument, or a part of one. A new object may be
/// one only as a routine's return value; until then keep it as a `Robj`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Value(pub(super) SEXP);

impl From<Value> for Robj {
    fn from(value: Value) -> Self {
        unsafe { Self::from_sexp(value.0) }
    }
}

impl Value {
    pub fn null() -> Self {
        Self(r::R_NilValue as SEXP)
    }

    pub(super) fn symbol(name: &CStr) -> Self {
        Self(unsafe { r::Rf_install(name.as_ptr()) })
    }

    pub(super) fn kind(self) -> c_int {
        unsafe { r::TYPEOF(self.0) }
    }

    pub fn is_null(self) -> bool {
        self.kind() == r::NILSXP
    }

    /// `None` for NULL.
    pub fn given(self) -> Option<Self> {
        (!self.is_null()).then_some(self)
    }

    pub fn len(self) -> usize {
        unsafe { r::Rf_xlength(self.0) as usize }
    }

    pub fn inherits(self, class: &CStr) -> bool {
        unsafe { r::Rf_isObject(self.0) != 0 && r::Rf_inherits(self.0, class.as_ptr()) != 0 }
    }

    pub fn attribute(self, name: &CStr) -> Self {
        Self(unsafe { r::Rf_getAttrib(self.0, Self::symbol(name).0) })
    }

    /// A list's elements; none for anything else.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        let len = if self.kind() == r::VECSXP {
            self.len()
        } else {
            0
        };
        (0..len).map(move |index| Self(unsafe { r::VECTOR_ELT(self.0, index as isize) }))
    }

    /// A list's element by name; NULL if there is none.
    pub fn field(self, name: &str) -> Self {
        let names = self.attribute(c"names");
        let found = self
            .items()
            .enumerate()
            .find(|&(index, _)| names.text_at(index) == Some(name));
        found.map_or(Self::null(), |(_, item)| item)
    }

    /// `None` unless this is a character vector with valid UTF-8, and not NA, at `index`.
    pub fn text_at<'a>(self, index: usize) -> Option<&'a str> {
        if self.kind() != r::STRSXP || index >= self.len() {
            return None;
        }
        let string = unsafe { r::STRING_ELT(self.0, index as isize) };
        (string as usize != r::R_NaString)
            .then(|| unsafe { CStr::from_ptr(r::R_CHAR(string)) }.to_str().ok())?
    }

    pub fn as_text<'a>(self) -> Option<&'a str> {
        self.text_at(0).filter(|_| self.len() == 1)
    }

    /// The value of a single integer or double, NA included.
    pub fn as_number(self) -> Option<f64> {
        let numeric = matches!(self.kind(), r::INTSXP | r::REALSXP)
            && self.len() == 1
            && !self.inherits(c"factor");
        numeric.then(|| {
            self.source("x")
                .ok()
                .filter(|source| source.len == 1)
                .map(|source| source.get(0))
        })?
    }

    /// What a message calls this value.
    pub fn describe(self) -> String {
        if let Some(number) = self.as_number() {
            return format_number(number);
        }
        if let Some(text) = self.as_text() {
            return format!("{:?}", text.chars().take(40).collect::<String>());
        }
        let kind = unsafe { CStr::from_ptr(r::Rf_type2char(self.kind())) }.to_string_lossy();
        match (self.attribute(c"class").text_at(0), self.kind(), self.len()) {
            (Some(class), ..) => format!("an object of class \"{class}\""),
            (_, r::NILSXP, _) => "NULL".into(),
            (_, r::STRSXP, 1) => "NA or invalid text".into(),
            (_, r::LGLSXP, 1) => self
                .flag("")
                .map_or("NA".into(), |flag| flag.to_string().to_uppercase()),
            (_, r::LGLSXP..=r::STRSXP | r::RAWSXP, len) => {
                format!("a vector of type \"{kind}\" and length {len}")
            }
            _ => format!("an object of type \"{kind}\""),
        }
    }

    /// "`name` must be `wanted`, not" this.
    pub fn refuse(self, name: &str, wanted: &str) -> Error {
        if self.is_null() {
            return Error::argument(format!(
                "`{name}` must be {wanted}, but is missing or NULL."
            ));
        }
        Error::argument(format!(
            "`{name}` must be {wanted}, not {}.",
            self.describe()
        ))
    }

    pub fn text<'a>(self, name: &str) -> Result<&'a str> {
        self.as_text()
            .ok_or_else(|| self.refuse(name, "a single string"))
    }

    pub fn number(self, name: &str) -> Result<f64> {
        self.as_number()
            .filter(|number| !number.is_nan())
            .ok_or_else(|| self.refuse(name, "a single number"))
    }

    pub fn flag(self, name: &str) -> Result<bool> {
        let value = (self.kind() == r::LGLSXP && self.len() == 1)
            .then(|| self.source(name))
            .transpose()?;
        match value.map(|source| source.get(0)) {
            Some(value) if !value.is_nan() => Ok(value != 0.0),
            Some(_) => Err(Error::argument(format!(
                "`{name}` must be TRUE or FALSE, not NA."
            ))),
            None => Err(self.refuse(name, "TRUE or FALSE")),
        }
    }

    pub fn count(self, name: &str) -> Result<usize> {
        self.as_number()
            .and_then(as_count)
            .ok_or_else(|| self.refuse(name, "a whole number from 0 to 2^52"))
    }

    /// The index of the choice that this abbreviates, in any case. The first `senior` choices keep
    /// every abbreviation that would be theirs if there were no others.
    pub fn choice(self, name: &str, choices: &[&str], senior: usize) -> Result<usize> {
        let text = self.as_text().unwrap_or_default();
        let starts = |choice: &str| {
            choice
                .get(..text.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(text))
        };
        let only_among = |count: usize| {
            let mut matches = (0..count).filter(|&index| starts(choices[index]));
            matches
                .next()
                .filter(|_| !text.is_empty() && matches.next().is_none())
        };
        only_among(senior)
            .or_else(|| only_among(choices.len()))
            .ok_or_else(|| self.refuse(name, &format!("one of \"{}\"", choices.join("\", \""))))
    }

    pub fn element_type(self, name: &str) -> Result<Type> {
        self.choice(name, &Type::ALL.map(Type::name), 3)
            .map(|index| Type::ALL[index])
    }
}

pub fn as_count(number: f64) -> Option<usize> {
    (number.fract() == 0.0 && (0.0..=MOST_ELEMENTS).contains(&number)).then_some(number as usize)
}
