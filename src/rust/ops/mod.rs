//! Kernels that cur launches on whole vectors. Each has a `Plan`, which is kept in the one `cache`
//! and run by the one launcher, `launch::Call`.
//!
//! A built-in operation's file holds its plan and its twin for the CPU device. Its CUDA source, of
//! the same name in `src/kernels`, takes a struct with one field for each of the plan's roles.

pub mod assign;
pub mod cache;
pub mod columns;
mod convert;
pub mod disk_cache;
pub mod exchange;
mod factors;
pub mod index;
pub mod inputs;
mod jumps;
pub mod keys;
pub mod launch;
pub mod matrix;
pub mod order;
mod philox;
pub mod plan;
pub mod random;
pub mod reduce;
pub mod sample;
pub mod scan;
pub mod select;
pub mod sequence;
mod spectrum;
pub mod step;
pub mod tabulate;
pub mod twister;
pub mod vector;
