//! Device vectors: immutable values, each of which is stored or is still a graph of pending work.
//!
//! `build` adds to the graph and keeps it small. When a value is needed, `program` flattens its
//! graph into one kernel, which `evaluate` or `margins` ends in a store or a reduction.

pub mod build;
pub mod eager;
pub mod evaluate;
pub mod margins;
pub mod moments;
pub mod node;
pub mod product;
mod program;
