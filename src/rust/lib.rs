//! The native half of cur. Calls go one way: `bridge`, then `runtime`, then `backend`.

mod backend;
mod bridge;
mod element;
mod error;
mod notice;
mod runtime;
