//! Timing each copy and kernel while `cuda_profile()` runs.

use super::label::Label;
use crate::backend::{Activity, Span};
use crate::error::{Error, Result};
use crate::lock::Locked;
use crate::runtime::core::device::Device;
use crate::runtime::core::event::DeviceEvent;
use crate::runtime::core::queue::Queue;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

pub struct Row {
    pub activity: Activity,
    /// A kernel's name.
    pub name: Option<Rc<str>>,
    pub bytes: usize,
    pub device: i32,
    pub track: Track,
    pub start: Instant,
    pub duration: Duration,
}

/// Rows on one track never overlap.
#[derive(Clone, Copy)]
pub enum Track {
    Stream(usize),
    Lane(usize),
}

pub struct Timeline {
    pub start: Instant,
    pub rows: Vec<Row>,
    /// When the host was getting a kernel ready, and for how long.
    pub compilations: Vec<(Instant, Duration)>,
}

struct Profile {
    timeline: Timeline,
    /// Rows of queued work, with the events before and after it.
    pending: Vec<(Row, [DeviceEvent; 2])>,
    /// For each device, an event whose time on the host's clock is known.
    origins: Vec<(DeviceEvent, Instant)>,
}

static OPEN: Locked<RefCell<Option<Profile>>> = Locked::new();

fn with_open<T>(action: impl FnOnce(&mut Profile) -> T) -> Option<T> {
    OPEN.borrow_mut().as_mut().map(action)
}

static COMPILING: Locked<Cell<Duration>> = Locked::new();
static MOVED: Locked<[Cell<usize>; 2]> = Locked::new();

/// All that has been uploaded from R's vectors, or downloaded to them.
pub fn bytes_moved(is_download: bool) -> usize {
    MOVED[usize::from(is_download)].get()
}

pub fn is_open() -> bool {
    with_open(|_| ()).is_some()
}

pub fn begin() -> Result<()> {
    if is_open() {
        return Err(Error::argument(
            "cuda_profile() is already running, and does not nest. Remove the inner call.",
        ));
    }
    let profile = Profile {
        timeline: Timeline {
            start: Instant::now(),
            rows: Vec::new(),
            compilations: Vec::new(),
        },
        pending: Vec::new(),
        origins: Vec::new(),
    };
    OPEN.replace(Some(profile));
    Ok(())
}

pub fn abandon() {
    OPEN.take();
}

/// Waits for the work, and gives the timeline with its rows in order of time.
pub fn end() -> Result<Timeline> {
    // First, so that a wait that is interrupted leaves the profile open.
    let devices = with_open(|profile| {
        profile
            .origins
            .iter()
            .map(|(event, _)| event.device().clone())
            .collect()
    });
    let devices: Vec<Rc<Device>> = devices.unwrap_or_default();
    devices
        .iter()
        .filter(|device| !device.is_closed())
        .try_for_each(|device| device.finish())?;
    let profile = OPEN
        .take()
        .ok_or_else(|| Error::internal("no profile is open"))?;
    let mut timeline = profile.timeline;
    for (row, [before, after]) in profile.pending {
        let device = before.device();
        let origin = profile
            .origins
            .iter()
            .find(|(event, _)| Rc::ptr_eq(event.device(), device));
        // A reset took the events with it.
        let Some((origin, time)) = origin.filter(|_| !device.is_closed()) else {
            continue;
        };
        let between = |a: &DeviceEvent, b: &DeviceEvent| {
            let ms = a.ms_until(b)?;
            Ok::<_, Error>(Duration::from_secs_f64(ms.max(0.0) / 1e3))
        };
        timeline.rows.push(Row {
            start: *time + between(origin, &before)?,
            duration: between(&before, &after)?,
            ..row
        });
    }
    timeline.rows.sort_by_key(|row| row.start);
    Ok(timeline)
}

/// Of all compilations so far.
pub fn compiling_time() -> Duration {
    COMPILING.get()
}

/// Notes a compilation that has just ended.
pub fn add_compilation(duration: Duration) {
    COMPILING.update(|sum| sum + duration);
    with_open(|Profile { timeline, .. }| {
        let duration = duration.min(timeline.start.elapsed());
        timeline
            .compilations
            .push((Instant::now() - duration, duration));
    });
}

/// Runs `load`, in which the driver may compile PTX.
pub fn compiling<T>(load: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let loaded = load();
    add_compilation(start.elapsed());
    loaded
}

fn stamp(queue: Queue) -> Result<DeviceEvent> {
    let event = DeviceEvent::new(queue.device())?;
    event.record(queue)?;
    Ok(event)
}

/// Runs `submit`, between two events if a profile is open.
pub(super) fn around(
    queue: Queue,
    label: &Label,
    submit: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let device = queue.device();
    let has_origin = with_open(|profile| {
        profile
            .origins
            .iter()
            .any(|(event, _)| Rc::ptr_eq(event.device(), device))
    });
    let Some(has_origin) = has_origin else {
        return submit();
    };
    if !has_origin {
        let origin = stamp(queue)?;
        origin.wait()?;
        with_open(|profile| profile.origins.push((origin, Instant::now())));
    }
    let before = stamp(queue)?;
    submit()?;
    let events = [before, stamp(queue)?];
    let (activity, name, bytes) = match label {
        Label::Kernel(module) => (Activity::Kernel, Some(module.name.clone()), 0),
        Label::Library(name) => (Activity::Kernel, Some(name.clone()), 0),
        Label::Transfer(activity, bytes) => (*activity, None, *bytes),
    };
    let track = Track::Stream(queue.number());
    let row = Row {
        activity,
        name,
        bytes,
        device: device.ordinal,
        track,
        start: Instant::now(),
        duration: Duration::ZERO,
    };
    with_open(|profile| profile.pending.push((row, events)));
    Ok(())
}

/// Runs a transfer that the host takes part in, and times it on the host's clock.
pub(super) fn transfer(
    device: &Device,
    activity: Activity,
    bytes: usize,
    run: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if let Activity::Upload | Activity::Download = activity {
        MOVED[usize::from(matches!(activity, Activity::Download))].update(|sum| sum + bytes);
    }
    if !is_open() {
        return run();
    }
    device.finish()?;
    let start = Instant::now();
    run()?;
    device.finish()?;
    let row = Row {
        activity,
        name: None,
        bytes,
        device: device.ordinal,
        track: Track::Stream(0),
        start,
        duration: start.elapsed(),
    };
    with_open(|profile| profile.timeline.rows.push(row));
    Ok(())
}

pub(super) fn add_spans(device: &Device, kernel: &Rc<str>, spans: Vec<Span>) {
    let rows = spans
        .into_iter()
        .filter(|span| span.activity == Activity::Kernel || span.bytes > 0)
        .map(|span| Row {
            activity: span.activity,
            name: (span.activity == Activity::Kernel).then(|| kernel.clone()),
            bytes: span.bytes,
            device: device.ordinal,
            track: Track::Lane(span.lane + 1),
            start: span.start,
            duration: span.duration,
        });
    with_open(|profile| profile.timeline.rows.extend(rows));
}
