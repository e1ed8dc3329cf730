//! Reading the devices at intervals, on a thread that runs while R is busy.

use crate::backend::cpu::sensors::Sensors;
use crate::backend::cuda::nvml::{self, Monitor};
use crate::backend::{Reading, process};
use crate::error::{Error, Result};
use std::cell::RefCell;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub struct Sample {
    pub seconds: f64,
    /// NVML's index; `None` for the CPU device.
    pub index: Option<u32>,
    pub reading: Reading,
}

enum Subject {
    Cards(&'static Monitor),
    Cpu(Sensors),
}

struct Log {
    subject: Subject,
    start: Instant,
    samples: Vec<Sample>,
}

struct Sampler {
    /// Dropping it stops the thread.
    running: Sender<()>,
    thread: JoinHandle<Log>,
    process: u32,
}

thread_local! {
    /// Traces nest as R's calls do.
    static NESTED: RefCell<Vec<Sampler>> = const { RefCell::new(Vec::new()) };
}

/// Takes a first sample and goes on in the background. Gives the depth to pass to `stop`.
pub fn start(interval: Duration, cpu: bool) -> Result<usize> {
    let subject = if cpu {
        Subject::Cpu(Sensors::default())
    } else {
        Subject::Cards(nvml::monitor().map_err(|failure| Error::internal(failure.cause))?)
    };
    let mut log = Log {
        subject,
        start: Instant::now(),
        samples: Vec::new(),
    };
    log.sample();
    let (running, stopped) = mpsc::channel();
    let builder = thread::Builder::new().name("cur-sampler".into());
    let thread = builder
        .spawn(move || log.run(interval, &stopped))
        .map_err(|cause| {
            Error::memory(format!(
                "A thread could not be started ({cause}). Raise `ulimit -u`."
            ))
        })?;
    NESTED.with_borrow_mut(|nested| {
        nested.push(Sampler {
            running,
            thread,
            process: process::identity(),
        });
        Ok(nested.len() - 1)
    })
}

/// Ends the trace at `depth`, if it still runs, and any inside it.
pub fn stop(depth: usize) -> Vec<Sample> {
    let ended = NESTED.with_borrow_mut(|nested| nested.split_off(depth.min(nested.len())));
    let logs: Vec<_> = ended.into_iter().map(Sampler::finish).collect();
    logs.into_iter().next().unwrap_or_default()
}

impl Sampler {
    fn finish(self) -> Vec<Sample> {
        if self.process != process::identity() {
            // The thread does not exist in a forked child.
            std::mem::forget(self);
            return Vec::new();
        }
        drop(self.running);
        self.thread
            .join()
            .map(|log| log.samples)
            .unwrap_or_default()
    }
}

impl Log {
    fn run(mut self, interval: Duration, stopped: &Receiver<()>) -> Self {
        loop {
            // Aiming at multiples of the interval keeps slow readings from adding up to a drift.
            let late = self.start.elapsed().as_nanos() % interval.as_nanos();
            let outcome = stopped.recv_timeout(interval - Duration::from_nanos(late as u64));
            self.sample();
            if outcome != Err(RecvTimeoutError::Timeout) {
                return self;
            }
        }
    }

    fn sample(&mut self) {
        let seconds = self.start.elapsed().as_secs_f64();
        let sample = |index, reading| Sample {
            seconds,
            index,
            reading,
        };
        match &mut self.subject {
            Subject::Cpu(sensors) => self.samples.push(sample(None, sensors.read())),
            Subject::Cards(monitor) => {
                let readings = (0..).zip(monitor.readings());
                self.samples
                    .extend(readings.map(|(index, reading)| sample(Some(index), reading)));
            }
        }
    }
}
