//! Timing copies: warm up, time batches of them, and then verify every byte outside the timing.

use super::pattern::End;
use crate::backend::host::Plain;
use crate::backend::process;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::work::event::Event;
use crate::runtime::work::stream::{self, Stream};
use crate::runtime::work::view::View;
use std::rc::Rc;
use std::time::Instant;

#[derive(Clone, Copy)]
pub struct Schedule {
    /// Copies that are timed together.
    pub batch: usize,
    /// Batches that are timed, after one that is not.
    pub reps: usize,
}

pub struct Measurement {
    /// Of one copy, from each batch.
    pub seconds: Vec<f64>,
    pub verified: bool,
}

enum Clock {
    /// For copies that keep the host busy.
    Host,
    Device,
}

impl Schedule {
    /// Each batch runs from an idle device to an idle device.
    fn time(
        self,
        device: &Rc<Device>,
        clock: Clock,
        mut copy: impl FnMut() -> Result<()>,
    ) -> Result<Vec<f64>> {
        let (start, end) = (Event::new(device)?, Event::new(device)?);
        let mut time_batch = || {
            process::check_interrupt()?;
            stream::synchronize_all(device)?;
            let began = Instant::now();
            start.record(stream::current(device))?;
            (0..self.batch).try_for_each(|_| copy())?;
            end.record(stream::current(device))?;
            end.synchronize()?;
            let seconds = match clock {
                Clock::Host => began.elapsed().as_secs_f64(),
                Clock::Device => start.elapsed_ms(&end)? / 1e3,
            };
            Ok(seconds / self.batch as f64)
        };
        time_batch()?;
        (0..self.reps).map(|_| time_batch()).collect()
    }
}

/// Readies the two ends of a copy, so that only the copy can put the pattern in `dst`.
pub fn prepare(mut dst: End, mut src: End) -> Result<()> {
    dst.clear()?;
    src.write_pattern()
}

/// The driver's own copy between a buffer and as many bytes of ordinary memory.
pub fn pageable(
    buffer: &Rc<Buffer>,
    host: &mut [u8],
    upload: bool,
    schedule: Schedule,
) -> Result<Measurement> {
    let (view, device) = (View::whole(buffer)?, &buffer.device);
    let (seconds, dst) = if upload {
        prepare(End::Buffer(buffer), End::Host(host))?;
        let copy = || view.plain_copy(Plain::From(host));
        (
            schedule.time(device, Clock::Host, copy)?,
            End::Buffer(buffer),
        )
    } else {
        prepare(End::Host(host), End::Buffer(buffer))?;
        let copy = || view.plain_copy(Plain::Into(host));
        (schedule.time(device, Clock::Host, copy)?, End::Host(host))
    };
    let verified = dst.holds_pattern()?;
    Ok(Measurement { seconds, verified })
}

/// Copies between buffers on `device`, each a destination and a source, in a stream each.
pub fn queued(
    device: &Rc<Device>,
    copies: &[(Rc<Buffer>, Rc<Buffer>)],
    schedule: Schedule,
) -> Result<Measurement> {
    let mut lanes = Vec::new();
    for (dst, src) in copies {
        prepare(End::Buffer(dst), End::Buffer(src))?;
        lanes.push((View::whole(dst)?, View::whole(src)?, Stream::new(device)?));
    }
    let seconds = schedule.time(device, Clock::Device, || {
        let mut lanes = lanes.iter();
        lanes.try_for_each(|(dst, src, stream)| dst.copy_from(src, stream.queue()))
    })?;
    let mut verified = true;
    for (dst, _) in copies {
        verified &= End::Buffer(dst).holds_pattern()?;
    }
    Ok(Measurement { seconds, verified })
}
