//! Devices, their memory and the order of their streams. Nothing here knows of any operation.

pub mod buffer;
pub mod collection;
pub mod device;
pub mod event;
mod ledger;
pub mod memory;
pub mod module;
mod order;
pub mod owned;
mod pool;
mod pressure;
pub mod queue;
mod recent;
pub mod requests;
pub mod sampler;
pub mod session;
