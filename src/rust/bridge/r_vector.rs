//! R vectors that Rust writes.

use super::r::{self, SEXPTYPE};
use super::value::{Value, catching_errors, no_host_memory};
use crate::backend::host::{self, Sink};
use crate::element::{RVector, Type};
use crate::error::Result;
use crate::runtime::core::memory;
use extendr_api::{GetSexp, Robj};

/// A smaller allocation that fails is left to R's own error. Catching one costs microseconds.
const GUARDED_BYTES: usize = 4 << 20;

/// The bytes of an integer, double, logical, raw or complex vector, to be written.
///
/// # Safety
/// The vector is not ALTREP, and nothing else refers to it or reads it meanwhile.
pub unsafe fn bytes_mut(vector: Value<'_>) -> &mut [u8] {
    let (vector, ty) = vector.any_storage().expect("a vector");
    match vector.len() * ty.size() {
        0 => &mut [],
        bytes => unsafe {
            std::slice::from_raw_parts_mut(r::DATAPTR_RO(vector.sexp()) as *mut u8, bytes)
        },
    }
}

/// The kind of R vector that holds the bits of `ty`.
pub fn r_type(ty: Type) -> SEXPTYPE {
    match ty.bits_in() {
        RVector::Integer => SEXPTYPE::INTSXP,
        RVector::Double => SEXPTYPE::REALSXP,
        RVector::Logical => SEXPTYPE::LGLSXP,
        RVector::Raw => SEXPTYPE::RAWSXP,
        RVector::Complex => SEXPTYPE::CPLXSXP,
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
        let mut vector = Self::allocate(ty, len)?;
        let bytes = vector.bytes();
        if bytes.len() >= GUARDED_BYTES {
            host::prefer_huge_pages(bytes.as_mut_ptr(), bytes.len());
        }
        Ok(vector)
    }

    /// A raw vector without the huge pages that `new` asks for.
    pub fn ordinary_bytes(len: usize) -> Result<Self> {
        Self::allocate(Type::Raw, len)
    }

    fn allocate(ty: Type, len: usize) -> Result<Self> {
        let bytes = len * ty.size();
        if bytes >= GUARDED_BYTES && !memory::make_room_on_host(bytes)? {
            return Err(no_host_memory(bytes));
        }
        // SAFETY: each new object is protected before the next allocation.
        unsafe {
            let allocate = || r::Rf_allocVector(r_type(ty), len as isize);
            if bytes < GUARDED_BYTES {
                let object = Robj::from_sexp(allocate());
                return Ok(Self { object, ty });
            }
            // Returned through tryCatch(), the vector would count as shared ever after.
            let holder = Robj::from_sexp(r::Rf_allocVector(SEXPTYPE::VECSXP, 1));
            if !catching_errors(|| _ = r::SET_VECTOR_ELT(holder.get(), 0, allocate())) {
                return Err(no_host_memory(bytes));
            }
            let object = Robj::from_sexp(r::VECTOR_ELT(holder.get(), 0));
            r::SET_VECTOR_ELT(holder.get(), 0, r::R_NilValue);
            Ok(Self { object, ty })
        }
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: R has not seen this vector yet.
        unsafe { bytes_mut(Value::from(&self.object)) }
    }

    pub fn sink(&mut self) -> Sink<'_> {
        host::populate(self.bytes());
        Sink::fresh(self.ty, self.bytes())
    }

    /// `other` must be a vector of the same length.
    pub fn copy_attributes(&mut self, other: Value) {
        // SAFETY: both are live vectors.
        unsafe { r::SHALLOW_DUPLICATE_ATTRIB(self.object.get(), other.sexp()) };
    }
}

impl From<NewVector> for Robj {
    fn from(vector: NewVector) -> Self {
        vector.object
    }
}
