//! Device vectors: immutable values, each of which is stored or is still a graph of pending work.
//!
//! `build` adds to the graph and keeps it small, as `retention` does the memory that it holds, and
//! `versions` assigns in place. When a value is needed, `evaluate`, `margins` or `group_sums` makes a
//! `pass` over it, which stores what `reuse` expects to be needed again. For that, `program` flattens
//! the graph into `steps`. `emit` writes those as a kernel for `toolchain` to compile, and until that
//! is ready, `kernels` has the `interpreter` run them.
//!
//! Only adding to the graph ever needs R. Computing and `download` need nothing of it.

pub mod algebra;
pub mod build;
mod change;
pub mod download;
pub mod eager;
mod emit;
pub mod evaluate;
pub mod function;
pub mod group_sums;
pub mod interpreter;
mod journal;
pub mod kernels;
pub mod margins;
pub mod moments;
pub mod node;
pub mod pairs;
mod pass;
pub mod product;
mod program;
pub mod retention;
mod reuse;
pub mod sparse;
mod steps;
pub mod toolchain;
mod versions;
pub mod warnings;
