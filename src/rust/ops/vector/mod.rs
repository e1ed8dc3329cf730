//! Device vectors: immutable values, each of which is stored or is still a graph of pending work.
//!
//! `build` adds to the graph and keeps it small, as `retention` does the memory that it holds. When
//! a value is needed, `program` flattens its graph into `steps`, which `emit` writes as one kernel
//! and `toolchain` compiles. `evaluate` or `margins` ends that in a store or a reduction.
//!
//! Only adding to the graph ever needs R. Computing and `download` need nothing of it.

pub mod build;
pub mod download;
pub mod eager;
mod emit;
pub mod evaluate;
pub mod function;
pub mod margins;
pub mod moments;
pub mod node;
pub mod product;
mod program;
pub mod retention;
mod steps;
pub mod toolchain;
pub mod warnings;
