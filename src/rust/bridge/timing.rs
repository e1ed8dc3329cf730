//! Routines for clocks and profiles.

use super::respond::{beneath_r, respond};
use super::value::Value;
use crate::backend::Activity;
use crate::lock;
use crate::runtime::core::session;
use crate::runtime::work::profile::{self, Row, Timeline, Track};
use extendr_api::{Robj, extendr, extendr_module, list};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Seconds on a monotonic clock, finer than `proc.time()`.
#[extendr]
fn clock() -> Robj {
    respond(|| {
        static START: OnceLock<Instant> = OnceLock::new();
        Ok(START.get_or_init(Instant::now).elapsed().as_secs_f64())
    })
}

#[extendr]
fn profile_begin() -> Robj {
    respond(profile::begin)
}

#[extendr]
fn profile_abandon() -> Robj {
    respond(|| {
        profile::abandon();
        Ok(())
    })
}

#[extendr]
fn profile_compiled(seconds: Value) -> Robj {
    respond(|| {
        let duration = seconds
            .as_number()
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .ok_or_else(|| seconds.refuse("seconds", "a length of time"))?;
        profile::add_compilation(duration);
        Ok(())
    })
}

#[extendr]
fn profile_end() -> Robj {
    respond(|| {
        fn column<R, T>(rows: &[R], cell: impl Fn(&R) -> T) -> Vec<T> {
            rows.iter().map(cell).collect()
        }
        let Timeline {
            start,
            rows,
            compilations,
        } = profile::end()?;
        let kind = |row: &Row| match row.activity {
            Activity::Upload => "h2d",
            Activity::Download => "d2h",
            Activity::DeviceCopy => "d2d",
            Activity::HostCopy => "h2h",
            Activity::Fill => "memset",
            Activity::Kernel => "kernel",
        };
        let operations = list!(
            kind = column(&rows, kind),
            name = column(&rows, |row| row
                .name
                .as_deref()
                .unwrap_or(kind(row))
                .to_owned()),
            bytes = column(&rows, |row| row.bytes as f64),
            start_s = column(&rows, |row| (row.start - start).as_secs_f64()),
            duration_s = column(&rows, |row| row.duration.as_secs_f64()),
            device = column(&rows, |row| row.device),
            stream = column(&rows, |row| match row.track {
                Track::Stream(0) => "default".to_owned(),
                Track::Stream(number) => format!("stream {number}"),
                Track::Lane(number) => format!("lane {number}"),
            })
        );
        let compiling = list!(
            start_s = column(&compilations, |&(began, _)| (began - start).as_secs_f64()),
            duration_s = column(&compilations, |(_, duration)| duration.as_secs_f64())
        );
        Ok(list!(operations = operations, compiling = compiling))
    })
}

#[extendr]
fn compiling_seconds() -> Robj {
    respond(|| Ok(profile::compiling_time().as_secs_f64()))
}

/// For cuda_explain(). A failure shows again when the device is next used.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub extern "C" fn cur_finish_work() {
    let _lock = lock::hold();
    for device in session::all_open() {
        _ = beneath_r(true, || device.finish());
    }
}

#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub extern "C" fn cur_bytes_moved(is_download: bool) -> f64 {
    let _lock = lock::hold();
    profile::bytes_moved(is_download) as f64
}

extendr_module! {
    mod timing;
    fn compiling_seconds;
    fn clock;
    fn profile_begin;
    fn profile_abandon;
    fn profile_compiled;
    fn profile_end;
}
