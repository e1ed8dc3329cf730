//! Putting values in order, and finding them among others. All take buffers of the types that
//! device vectors have, and make new ones.

pub mod matching;
pub mod ranked;
pub mod search;
pub mod sort;
