//! Every rule: bounds, lifetimes, ordering, capture and memory pressure. The same code runs over
//! both back ends, and all of it on R's thread.

#![forbid(unsafe_code)]

pub mod buffer;
pub mod capture;
pub mod copy;
pub mod device;
pub mod event;
pub mod function;
pub mod geometry;
pub mod graph;
pub mod index;
pub mod kernel;
pub mod map;
pub mod memory;
pub mod options;
pub mod parameter;
mod pool;
pub mod pressure;
pub mod profile;
pub mod random;
pub mod reduce;
pub mod sampler;
pub mod session;
pub mod stream;
