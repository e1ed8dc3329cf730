//! The measuring and checking behind `bench_bandwidth()` and `bench_graph()`. R chooses the cases,
//! times its own functions, and shows the results.

pub mod bandwidth;
pub mod graph;
pub mod pattern;
