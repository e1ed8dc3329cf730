//! R vectors as the host's end of a transfer.

use super::r;
use super::value::Value;
use crate::backend::host::{self, Sink, Source};
use crate::element::Type;
use crate::error::{Error, Result, format_bytes};
use extendr_api::{GetSexp, Robj, SEXP};
use std::cell::RefCell;
use std::ffi::c_void;

/// A smaller allocation that fails is left to R's own error. Catching one costs microseconds.
const GUARDED_BYTES: usize = 4 << 20;

thread_local! {
    static SEQUENCE_CLASSES: RefCell<Vec<SEXP>> = const { RefCell::new(Vec::new()) };
}

/// Learns from examples how R represents `a:b`, which its API does not tell.
pub fn learn_sequences(examples: Value) -> Result<()> {
    // SAFETY: only an ALTREP object is asked for its class, and R keeps classes for good.
    let classes = examples
        .items()
        .filter(|x| unsafe { r::ALTREP(x.0) } != 0)
        .map(|x| unsafe { r::ALTREP_CLASS(x.0) });
    SEQUENCE_CLASSES.set(classes.collect());
    Ok(())
}

/// Runs `body`, which must own nothing. False if it raised an R error.
fn catching_errors<F: FnMut()>(mut body: F) -> bool {
    extern "C" fn run<F: FnMut()>(body: *mut c_void) -> SEXP {
        // SAFETY: the pointer is the one passed below.
        unsafe { (*body.cast::<F>())() };
        Value::null().0
    }
    extern "C" fn give_back(condition: SEXP, _: *mut c_void) -> SEXP {
        condition
    }
    // SAFETY: `body` outlives the call.
    Value(unsafe {
        r::R_tryCatchError(
            run::<F>,
            (&raw mut body).cast(),
            give_back,
            std::ptr::null_mut(),
        )
    })
    .is_null()
}

fn no_host_memory(bytes: usize) -> Error {
    let message = format!(
        "R could not allocate a vector of {}. Free some of R's memory, or move less at a time.",
        format_bytes(bytes)
    );
    Error::memory(message).with("requested", bytes as f64)
}

impl Value {
    /// The vector that holds the elements, and their type.
    pub fn storage(self) -> Option<(Self, Type)> {
        match self.kind() {
            r::INTSXP => Some((self, Type::Int)),
            r::REALSXP => Some((
                self,
                if self.inherits(c"integer64") {
                    Type::Int64
                } else {
                    Type::Double
                },
            )),
            r::LGLSXP => Some((self, Type::Logical)),
            r::RAWSXP => Some((self, Type::Raw)),
            _ if self.inherits(c"float32") => Some((self.attribute(c"Data"), Type::Float))
                .filter(|(data, _)| data.kind() == r::INTSXP),
            _ => None,
        }
    }

    /// The elements, without a copy. They live as long as the argument does.
    pub fn source<'a>(self, name: &str) -> Result<Source<'a>> {
        let (vector, ty) = self
            .storage()
            .ok_or_else(|| self.refuse(name, "an integer, double, logical or raw vector"))?;
        let (x, len) = (vector.0, vector.len());
        if len == 0 {
            return Ok(Source::new(ty, &[]));
        }
        // SAFETY: `x` is an atomic vector of `len` elements of this size.
        unsafe {
            let mut data = r::DATAPTR_OR_NULL(x);
            if data.is_null() {
                let is_sequence =
                    SEQUENCE_CLASSES.with_borrow(|classes| classes.contains(&r::ALTREP_CLASS(x)));
                if is_sequence && matches!(ty, Type::Int | Type::Double) {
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

    /// The bytes of a vector of type `ty`, to be written.
    ///
    /// # Safety
    /// The vector is not ALTREP, and nothing else refers to it or reads it meanwhile.
    pub(super) unsafe fn bytes_mut<'a>(self, ty: Type) -> &'a mut [u8] {
        match self.len() {
            0 => &mut [],
            len => unsafe {
                std::slice::from_raw_parts_mut(r::DATAPTR_RO(self.0) as *mut u8, len * ty.size())
            },
        }
    }
}

/// The type in which R holds a buffer's values.
pub fn host_type(ty: Type) -> Type {
    if matches!(ty, Type::Float | Type::Int64) {
        Type::Double
    } else {
        ty
    }
}

/// An R vector that has yet to be filled.
pub struct NewVector {
    object: Robj,
    ty: Type,
}

impl NewVector {
    /// `Float` and `Int64` give their bits, in an integer and a double vector.
    ///
    /// Like `Value::source`, this may run R's finalizers, and so any R code.
    pub fn new(ty: Type, len: usize) -> Result<Self> {
        let kind = match ty {
            Type::Int | Type::Float => r::INTSXP,
            Type::Double | Type::Int64 => r::REALSXP,
            Type::Logical => r::LGLSXP,
            Type::Raw => r::RAWSXP,
        };
        let bytes = len * ty.size();
        // SAFETY: each new object is protected before the next allocation.
        unsafe {
            if bytes < GUARDED_BYTES {
                return Ok(Self {
                    object: Robj::from_sexp(r::Rf_allocVector(kind, len as isize)),
                    ty,
                });
            }
            // Returned through tryCatch(), the vector would count as shared ever after.
            let holder = Robj::from_sexp(r::Rf_allocVector(r::VECSXP, 1));
            if !catching_errors(|| {
                _ = r::SET_VECTOR_ELT(holder.get(), 0, r::Rf_allocVector(kind, len as isize))
            }) {
                return Err(no_host_memory(bytes));
            }
            let mut vector = Self {
                object: Robj::from_sexp(r::VECTOR_ELT(holder.get(), 0)),
                ty,
            };
            r::SET_VECTOR_ELT(holder.get(), 0, Value::null().0);
            host::prefer_huge_pages(vector.bytes().as_mut_ptr(), bytes);
            Ok(vector)
        }
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: R has not seen this vector yet.
        unsafe { Value(self.object.get()).bytes_mut(self.ty) }
    }

    pub fn sink(&mut self) -> Sink<'_> {
        host::populate(self.bytes());
        Sink::fresh(self.ty, self.bytes())
    }

    /// `other` must be a vector of the same length.
    pub fn copy_attributes(&mut self, other: Value) {
        // SAFETY: both are live vectors.
        unsafe { r::SHALLOW_DUPLICATE_ATTRIB(self.object.get(), other.0) };
    }

    pub fn finish(self) -> Robj {
        self.object
    }
}
