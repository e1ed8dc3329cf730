//! What is given to a device: copies, launches, events, captures and graphs.

pub mod capture;
pub mod copy;
pub mod draws;
pub mod event;
pub mod geometry;
pub mod graph;
pub mod kernel;
pub mod label;
pub mod operand;
pub mod parameter;
pub mod pipeline;
pub mod profile;
pub mod routine;
pub mod stream;
pub mod view;
