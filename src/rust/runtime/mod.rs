//! Every rule: bounds, lifetimes, ordering, capture and memory pressure. The same code runs over
//! both back ends, and all of it on R's thread.
//!
//! This is where the contract of `Backend` is met. Its types own what they refer to, and whatever
//! is dropped is destroyed only once no queued work can be using it.

pub mod core;
pub mod work;
