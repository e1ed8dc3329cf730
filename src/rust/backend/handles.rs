//! The plain numbers by which a back end knows its memory and its objects.

pub type Address = u64;
pub type Handle = usize;
