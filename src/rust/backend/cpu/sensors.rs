//! What `smi()` can tell of the CPU device, from any thread and without opening it.

use super::memory;
use crate::backend::{Reading, workers};
use std::time::Instant;

#[derive(Default)]
pub struct Sensors {
    /// When the last reading was taken, and the processor time used by then.
    last: Option<(Instant, f64)>,
}

impl Sensors {
    /// The load is this process's since the last reading, so the first has none.
    pub fn read(&mut self) -> Reading {
        let (now, busy) = (Instant::now(), processor_seconds());
        let utilization = self.last.replace((now, busy)).map(|(then, busy_then)| {
            let available = (now - then).as_secs_f64() * workers::threads() as f64;
            (100.0 * (busy - busy_then) / available).min(100.0)
        });
        Reading {
            memory_used: Some(memory::used() as f64),
            memory_total: Some(memory::total() as f64),
            utilization,
            ..Reading::default()
        }
    }
}

fn processor_seconds() -> f64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the answer goes to a live struct.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
