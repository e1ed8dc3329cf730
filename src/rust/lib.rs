//! The native half of cur. A module imports only those listed after it; `tools/layers` checks that.

// R's arguments, handles and errors.
mod bridge;

// The measuring loops, and option pricing.
mod bench;
mod pricing;

// Kernels that cur launches on whole vectors, and the one launcher that they share.
mod ops;

// The rules for memory and for queued work, on any device.
mod runtime;

// NVIDIA's cards, and the CPU device.
mod backend;

// What every layer needs.
mod element;
mod error;
mod lock;
mod notice;
