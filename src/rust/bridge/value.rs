//! Reading and checking arguments.
//!
//! SAFETY, throughout: a `Value` is a live R object, and its type is checked before each accessor.

use super::r::{self, SEXPTYPE, SEXPTYPE::*};
use crate::backend::host::Source;
use crate::element::Type;
use crate::error::{Error, Kind, Result, format_bytes, format_number};
use extendr_api::{GetSexp, Robj, SEXP};
use std::ffi::{CStr, c_void};
use std::marker::PhantomData;

/// The longest vector that R allows.
const MOST_ELEMENTS: f64 = 4_503_599_627_370_496.0;

/// An R object that something else protects for `'a`: an argument, or a part of one. Any object
/// converts to one, so extendr never has a bad argument to raise an error about.
#[derive(Clone, Copy)]
pub struct Value<'a>(SEXP, PhantomData<&'a Robj>);

impl<'a> From<&'a Robj> for Value<'a> {
    fn from(object: &'a Robj) -> Self {
        unsafe { Self::from_sexp(object.get()) }
    }
}

impl From<Value<'_>> for Robj {
    fn from(value: Value) -> Self {
        unsafe { Self::from_sexp(value.0) }
    }
}

impl<'a> Value<'a> {
    /// # Safety
    /// The object stays protected for `'a`.
    pub unsafe fn from_sexp(object: SEXP) -> Self {
        Self(object, PhantomData)
    }

    pub fn sexp(self) -> SEXP {
        self.0
    }

    pub fn null() -> Self {
        unsafe { Self::from_sexp(r::R_NilValue) }
    }

    /// R keeps every symbol for good.
    pub fn symbol(name: &CStr) -> Self {
        unsafe { Self::from_sexp(r::Rf_install(name.as_ptr())) }
    }

    pub fn kind(self) -> SEXPTYPE {
        unsafe { r::TYPEOF(self.0) }
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == EXTPTRSXP
    }

    pub fn is_null(self) -> bool {
        self.kind() == NILSXP
    }

    /// `None` for NULL.
    pub fn given(self) -> Option<Self> {
        (!self.is_null()).then_some(self)
    }

    pub fn len(self) -> usize {
        unsafe { r::Rf_xlength(self.0) as usize }
    }

    pub fn inherits(self, class: &CStr) -> bool {
        unsafe { r::Rf_isObject(self.0).into() && r::Rf_inherits(self.0, class.as_ptr()) != 0 }
    }

    pub fn attribute(self, name: &CStr) -> Self {
        self.get(Self::symbol(name).0)
    }

    /// The attribute with this symbol.
    pub fn get(self, name: SEXP) -> Self {
        unsafe { Self::from_sexp(r::Rf_getAttrib(self.0, name)) }
    }

    /// For a new object, and a value that R will not refuse.
    pub fn set(self, name: SEXP, value: Value) {
        unsafe { r::Rf_setAttrib(self.0, name, value.0) };
    }

    /// For a new character vector: copies an element of another, with its encoding.
    pub fn set_text_from(self, index: usize, source: Value, from: usize) {
        assert!(self.kind() == STRSXP && source.kind() == STRSXP);
        assert!(index < self.len() && from < source.len());
        unsafe {
            r::SET_STRING_ELT(
                self.0,
                index as isize,
                r::STRING_ELT(source.0, from as isize),
            )
        };
    }

    pub fn class(self) -> Self {
        self.get(unsafe { r::R_ClassSymbol })
    }

    pub fn dim(self) -> Self {
        self.get(unsafe { r::R_DimSymbol })
    }

    pub fn attribute_count(self) -> usize {
        unsafe { r::cur_attribute_count(self.0) as usize }
    }

    pub fn names(self) -> Self {
        self.get(unsafe { r::R_NamesSymbol })
    }

    /// Whether it is a logical, integer or double vector.
    pub fn is_numbers(self) -> bool {
        matches!(self.kind(), LGLSXP | INTSXP | REALSXP)
    }

    /// Whether it is one that a device vector can hold as it is stored.
    pub fn is_plain_numbers(self) -> bool {
        self.is_numbers() && !unsafe { r::cur_is_s4(self.0) } && !self.inherits(c"integer64")
    }

    /// The device vector that this is, or that it wraps.
    pub fn device_vector(self) -> Option<Self> {
        unsafe { Self::from_sexp(r::cur_vector_inside(self.0)) }.given()
    }

    pub fn has_class_names_or_dim(self) -> bool {
        unsafe {
            let symbols = [r::R_ClassSymbol, r::R_NamesSymbol, r::R_DimSymbol];
            symbols
                .iter()
                .any(|&name| r::Rf_getAttrib(self.0, name) != r::R_NilValue)
        }
    }

    /// A list's elements; none for anything else.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        let len = if self.kind() == VECSXP { self.len() } else { 0 };
        (0..len).map(move |index| unsafe { Self::from_sexp(r::VECTOR_ELT(self.0, index as isize)) })
    }

    /// A list's element by name; NULL if there is none.
    pub fn field(self, name: &str) -> Self {
        let names = self.names();
        let found = self
            .items()
            .enumerate()
            .find(|&(index, _)| names.text_at(index) == Some(name));
        found.map_or(Self::null(), |(_, item)| item)
    }

    /// `None` unless this is a character vector with valid UTF-8, and not NA, at `index`.
    pub fn text_at(self, index: usize) -> Option<&'a str> {
        if self.kind() != STRSXP || index >= self.len() {
            return None;
        }
        let string = unsafe { r::STRING_ELT(self.0, index as isize) };
        (string != unsafe { r::R_NaString })
            .then(|| unsafe { CStr::from_ptr(r::R_CHAR(string)) }.to_str().ok())?
    }

    pub fn as_text(self) -> Option<&'a str> {
        self.text_at(0).filter(|_| self.len() == 1)
    }

    /// The value of a single integer or double, NA included.
    pub fn as_number(self) -> Option<f64> {
        let numeric =
            matches!(self.kind(), INTSXP | REALSXP) && self.len() == 1 && !self.inherits(c"factor");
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
            (_, NILSXP, _) => "NULL".into(),
            (_, STRSXP, 1) => "NA or invalid text".into(),
            (_, LGLSXP, 1) => self
                .flag("")
                .map_or("NA".into(), |flag| flag.to_string().to_uppercase()),
            (_, LGLSXP | INTSXP | REALSXP | CPLXSXP | STRSXP | RAWSXP, len) => {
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

    pub fn text(self, name: &str) -> Result<&'a str> {
        self.as_text()
            .ok_or_else(|| self.refuse(name, "a single string"))
    }

    pub fn number(self, name: &str) -> Result<f64> {
        self.as_number()
            .filter(|number| !number.is_nan())
            .ok_or_else(|| self.refuse(name, "a single number"))
    }

    pub fn flag(self, name: &str) -> Result<bool> {
        let value = (self.kind() == LGLSXP && self.len() == 1)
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
        self.choice_after("", name, choices, senior)
    }

    /// The same where the text may begin with `prefix`, as CUDA's own names do.
    pub fn choice_after(
        self,
        prefix: &str,
        name: &str,
        choices: &[&str],
        senior: usize,
    ) -> Result<usize> {
        let text = self.as_text().unwrap_or_default();
        let text = match text.split_at_checked(prefix.len()) {
            Some((start, rest)) if start.eq_ignore_ascii_case(prefix) => rest,
            _ => text,
        };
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

    pub fn precision(self, name: &str) -> Result<Type> {
        let types = [Type::Double, Type::Float];
        Ok(types[self.choice(name, &types.map(Type::name), 0)?])
    }

    /// The vector that holds the elements, and their type.
    pub fn storage(self) -> Option<(Self, Type)> {
        match self.kind() {
            INTSXP => Some((self, Type::Int)),
            REALSXP => Some((
                self,
                if self.inherits(c"integer64") {
                    Type::Int64
                } else {
                    Type::Double
                },
            )),
            LGLSXP => Some((self, Type::Logical)),
            RAWSXP => Some((self, Type::Raw)),
            _ if self.inherits(c"float32") => Some((self.attribute(c"Data"), Type::Float))
                .filter(|(data, _)| data.kind() == INTSXP),
            _ => None,
        }
    }

    /// The same for complex vectors too, which can be moved but not computed with.
    pub fn any_storage(self) -> Option<(Self, Type)> {
        match self.kind() {
            CPLXSXP => Some((self, Type::Complex)),
            _ => self.storage(),
        }
    }

    /// The elements, without a copy.
    pub fn source(self, name: &str) -> Result<Source<'a>> {
        let refuse = || self.refuse(name, "an integer, double, logical or raw vector");
        self.storage().ok_or_else(refuse).and_then(Self::elements)
    }

    /// The same for complex vectors too.
    pub fn any_source(self, name: &str) -> Result<Source<'a>> {
        let refuse = || self.refuse(name, "an integer, double, logical, raw or complex vector");
        self.any_storage()
            .ok_or_else(refuse)
            .and_then(Self::elements)
    }

    fn elements((vector, ty): (Self, Type)) -> Result<Source<'a>> {
        let (x, len) = (vector.0, vector.len());
        if len == 0 {
            return Ok(Source::new(ty, &[]));
        }
        // SAFETY: `x` is an atomic vector of `len` elements of this size.
        unsafe {
            let mut data = r::DATAPTR_OR_NULL(x);
            if data.is_null() {
                let pairs = Self::from_sexp(r::cur_complex_pairs(x)).given();
                if let Some(held) = vector.device_vector().or(pairs) {
                    return Err(
                        Error::new(Kind::DownloadWanted, "").with("length", held.len() as f64)
                    );
                }
                if r::cur_is_sequence(x) {
                    let at = |index| {
                        if ty == Type::Int {
                            r::INTEGER_ELT(x, index).into()
                        } else {
                            r::REAL_ELT(x, index)
                        }
                    };
                    return Ok(Source::sequence(
                        ty,
                        len,
                        at(0),
                        (at(len as isize - 1) - at(0)).signum(),
                    ));
                }
                if !catching_errors(|| data = r::DATAPTR_RO(x)) {
                    return Err(no_host_memory(len * ty.size()));
                }
            }
            Ok(Source::new(
                ty,
                std::slice::from_raw_parts(data.cast(), len * ty.size()),
            ))
        }
    }
}

pub fn as_count(number: f64) -> Option<usize> {
    (number.fract() == 0.0 && (0.0..=MOST_ELEMENTS).contains(&number)).then_some(number as usize)
}

/// Runs `body`, which must own nothing. False if it raised an R error.
pub fn catching_errors<F: FnMut()>(mut body: F) -> bool {
    unsafe extern "C" fn run<F: FnMut()>(body: *mut c_void) -> SEXP {
        // SAFETY: the pointer is the one passed below.
        unsafe { (*body.cast::<F>())() };
        Value::null().sexp()
    }
    extern "C" fn give_back(condition: SEXP, _: *mut c_void) -> SEXP {
        condition
    }
    // SAFETY: `body` outlives the call.
    unsafe {
        Value::from_sexp(r::R_tryCatchError(
            run::<F>,
            (&raw mut body).cast(),
            give_back,
            std::ptr::null_mut(),
        ))
    }
    .is_null()
}

pub fn no_host_memory(bytes: usize) -> Error {
    let message = format!(
        "R could not allocate a vector of {}. Free some of R's memory, or move less at a time.",
        format_bytes(bytes)
    );
    Error::memory(message).with("requested", bytes as f64)
}
