//! Routines behind `smi()`. Tables go to R as lists of columns, with NA for what is unknown.

use super::respond::respond;
use super::value::Value;
use crate::backend::Reading;
use crate::backend::cpu::sensors::Sensors;
use crate::backend::cuda::nvml::{self, Monitor, Processes};
use crate::runtime::core::memory;
use crate::runtime::core::sampler;
use extendr_api::{List, Robj, RobjItertools, ToVectorValue, extendr, extendr_module, list};
use std::time::Duration;

fn column<'a, Row, T: ToVectorValue>(rows: &'a [Row], field: impl Fn(&'a Row) -> T) -> Robj {
    rows.iter().map(field).collect_robj()
}

fn text_column<Row>(rows: &[Row], field: impl Fn(&Row) -> &Option<String>) -> Robj {
    column(rows, |row| field(row).as_deref())
}

/// `columns`, and then those of each row's reading.
fn with_readings<Row>(
    mut columns: Vec<(&str, Robj)>,
    rows: &[Row],
    reading: impl Fn(&Row) -> Reading,
) -> List {
    columns.extend([
        ("memory_used", column(rows, |row| reading(row).memory_used)),
        (
            "memory_total",
            column(rows, |row| reading(row).memory_total),
        ),
        ("utilization", column(rows, |row| reading(row).utilization)),
        ("temperature", column(rows, |row| reading(row).temperature)),
        ("power", column(rows, |row| reading(row).power)),
    ]);
    List::from_pairs(columns)
}

#[extendr]
fn nvml_state() -> Robj {
    respond(|| {
        Ok(match nvml::monitor() {
            Ok(monitor) => list!(state = "ready", version = monitor.driver_version()),
            Err(failure) => {
                let state = if failure.installed {
                    "broken"
                } else {
                    "absent"
                };
                list!(state = state, reason = failure.cause)
            }
        })
    })
}

/// Every card that NVML sees, and no rows without NVML.
#[extendr]
fn smi() -> Robj {
    respond(|| {
        // Memory that cur keeps only for reuse would count as used.
        memory::trim_idle_devices();
        let cards = nvml::monitor().map(Monitor::cards).unwrap_or_default();
        let columns = vec![
            ("index", (0..cards.len() as i32).collect_robj()),
            ("name", text_column(&cards, |card| &card.name)),
            ("uuid", text_column(&cards, |card| &card.uuid)),
            ("pci_bus_id", text_column(&cards, |card| &card.pci_bus_id)),
            ("problem", text_column(&cards, |card| &card.problem)),
            ("power_limit", column(&cards, |card| card.power_limit)),
            ("mig", column(&cards, |card| card.mig)),
            ("pcie_gen", column(&cards, |card| card.link.generation)),
            (
                "pcie_gen_max",
                column(&cards, |card| card.best_link.generation),
            ),
            ("pcie_width", column(&cards, |card| card.link.width)),
            (
                "pcie_width_max",
                column(&cards, |card| card.best_link.width),
            ),
            ("ecc_corrected", column(&cards, |card| card.ecc_corrected)),
            (
                "ecc_uncorrected",
                column(&cards, |card| card.ecc_uncorrected),
            ),
            ("throttle", text_column(&cards, |card| &card.throttle)),
        ];
        Ok(with_readings(columns, &cards, |card| card.reading))
    })
}

#[extendr]
fn smi_partitions() -> Robj {
    respond(|| {
        let partitions = nvml::monitor().map(Monitor::partitions).unwrap_or_default();
        Ok(list!(
            index = column(&partitions, |partition| partition.index as i32),
            uuid = column(&partitions, |partition| partition.uuid.as_str())
        ))
    })
}

#[extendr]
fn smi_processes() -> Robj {
    respond(|| {
        let Processes { found, unread } =
            nvml::monitor().map(Monitor::processes).unwrap_or_default();
        Ok(list!(
            index = column(&found, |process| process.index as i32),
            pid = column(&found, |process| process.pid as i32),
            memory_used = column(&found, |process| process.memory_used),
            unread = list!(
                index = column(&unread, |card| card.0 as i32),
                cause = column(&unread, |card| card.1.as_str())
            )
        ))
    })
}

#[extendr]
fn cpu_reading() -> Robj {
    respond(|| {
        Ok(with_readings(
            Vec::new(),
            &[Sensors::default().read()],
            |reading| *reading,
        ))
    })
}

#[extendr]
fn sampler_start(interval: Value, cpu: Value) -> Robj {
    respond(|| {
        let seconds = interval
            .as_number()
            .filter(|seconds| (0.001..=3600.0).contains(seconds));
        let refuse = || interval.refuse("interval", "a number of seconds from 0.001 to 3600");
        let interval = Duration::from_secs_f64(seconds.ok_or_else(refuse)?);
        sampler::start(interval, cpu.flag("cpu")?).map(|depth| depth as i32)
    })
}

#[extendr]
fn sampler_stop(depth: Value) -> Robj {
    respond(|| {
        let samples = sampler::stop(depth.count("depth")?);
        let columns = vec![
            ("time_s", column(&samples, |sample| sample.seconds)),
            (
                "index",
                column(&samples, |sample| sample.index.map(|index| index as i32)),
            ),
        ];
        Ok(with_readings(columns, &samples, |sample| sample.reading))
    })
}

extendr_module! {
    mod monitor;
    fn nvml_state;
    fn smi;
    fn smi_partitions;
    fn smi_processes;
    fn cpu_reading;
    fn sampler_start;
    fn sampler_stop;
}
