//! An argument that may be a buffer or an R vector.

use crate::backend::host::Source;
use crate::element::Type;
use crate::runtime::core::buffer::Buffer;
use std::rc::Rc;

/// A list that a small call need not allocate.
pub type ShortList<T> = smallvec::SmallVec<[T; 8]>;

#[derive(Clone)]
pub enum Operand<'a> {
    Buffer(Rc<Buffer>),
    Host(Source<'a>),
}

impl Operand<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Buffer(buffer) => buffer.len,
            Self::Host(source) => source.len,
        }
    }

    pub fn ty(&self) -> Type {
        match self {
            Self::Buffer(buffer) => buffer.ty,
            Self::Host(source) => source.ty,
        }
    }

    pub fn buffer(&self) -> Option<&Rc<Buffer>> {
        match self {
            Self::Buffer(buffer) => Some(buffer),
            Self::Host(_) => None,
        }
    }
}
