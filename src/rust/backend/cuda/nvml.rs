//! NVIDIA's management library, which reads the cards without starting CUDA.

use crate::backend::Reading;
use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{EccCounter, MemoryError, TemperatureSensor};
use nvml_wrapper::enums::device::UsedGpuMemory;
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::{Device, Nvml};
use std::sync::OnceLock;

pub struct Monitor(Nvml);

/// Why there is no `Monitor`.
pub struct Unavailable {
    /// Whether the library exists at all.
    pub installed: bool,
    pub cause: String,
}

/// `None` could not be read.
#[derive(Default)]
pub struct Card {
    pub name: Option<String>,
    pub uuid: Option<String>,
    pub pci_bus_id: Option<String>,
    pub power_limit: Option<f64>,
    pub mig: bool,
    pub reading: Reading,
    /// Set for a card that is out of order, not for one that merely lacks a sensor.
    pub problem: Option<String>,
    pub link: Link,
    /// The most that the card and its slot can do together.
    pub best_link: Link,
    pub ecc_corrected: Option<f64>,
    pub ecc_uncorrected: Option<f64>,
    /// What holds the clocks down, separated by commas. It is empty if nothing does.
    pub throttle: Option<String>,
}

/// The PCIe link.
#[derive(Default)]
pub struct Link {
    pub generation: Option<i32>,
    pub width: Option<i32>,
}

/// A MIG instance, on the card with this index.
pub struct Partition {
    pub index: u32,
    pub uuid: String,
}

#[derive(Default)]
pub struct Processes {
    pub found: Vec<Process>,
    /// The index of each card that may have others, and why they cannot be listed.
    pub unread: Vec<(u32, String)>,
}

pub struct Process {
    pub index: u32,
    pub pid: u32,
    pub memory_used: Option<f64>,
}

/// Starting NVML can take seconds on an idle node, so it is kept. A failure is tried again.
pub fn monitor() -> Result<&'static Monitor, Unavailable> {
    static MONITOR: OnceLock<Monitor> = OnceLock::new();
    if let Some(monitor) = MONITOR.get() {
        return Ok(monitor);
    }
    let nvml = Nvml::init().map_err(|error| {
        let cause = describe(&error);
        // The loader's text starts with the bare name only when it found no such file.
        Unavailable {
            installed: !cause.starts_with("libnvidia-ml.so.1: "),
            cause,
        }
    })?;
    Ok(MONITOR.get_or_init(|| Monitor(nvml)))
}

impl Monitor {
    pub fn driver_version(&self) -> Option<String> {
        self.0.sys_driver_version().ok()
    }

    /// In the order of NVML's indices.
    fn devices(&self) -> impl Iterator<Item = Result<Device<'_>, NvmlError>> {
        (0..self.0.device_count().unwrap_or(0)).map(|index| self.0.device_by_index(index))
    }

    pub fn cards(&self) -> Vec<Card> {
        let unreadable = |error| Card {
            problem: Some(describe(&error)),
            ..Card::default()
        };
        self.devices()
            .map(|device| device.map_or_else(unreadable, |device| card(&device)))
            .collect()
    }

    pub fn readings(&self) -> Vec<Reading> {
        self.devices()
            .map(|device| device.map(|device| read(&device)).unwrap_or_default())
            .collect()
    }

    pub fn partitions(&self) -> Vec<Partition> {
        let mut partitions = Vec::new();
        for (index, device) in (0..).zip(self.devices()) {
            let Ok(device) = device else { continue };
            // The count is of places, some of which may be empty.
            let uuids = (0..device.mig_device_count().unwrap_or(0))
                .filter_map(|place| device.mig_device_by_index(place).ok()?.uuid().ok());
            partitions.extend(uuids.map(|uuid| Partition { index, uuid }));
        }
        partitions
    }

    pub fn processes(&self) -> Processes {
        let (mut found, mut unread) = (Vec::new(), Vec::new());
        for (index, device) in (0..).zip(self.devices()) {
            let lists = match device {
                Ok(device) => vec![
                    device.running_compute_processes(),
                    match device.running_graphics_processes() {
                        // Not every card can draw.
                        Err(NvmlError::NotSupported) => Ok(Vec::new()),
                        other => other,
                    },
                ],
                Err(error) => vec![Err(error)],
            };
            let failure = lists.iter().find_map(|list| list.as_ref().err());
            unread.extend(failure.map(|error| (index, describe(error))));
            found.extend(
                lists
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|process| Process {
                        index,
                        pid: process.pid,
                        memory_used: match process.used_gpu_memory {
                            UsedGpuMemory::Used(bytes) => Some(bytes as f64),
                            UsedGpuMemory::Unavailable => None,
                        },
                    }),
            );
        }
        // A process that both computes and draws is on both lists.
        found.sort_by_key(|process| (process.index, process.pid));
        found.dedup_by_key(|process| (process.index, process.pid));
        Processes { found, unread }
    }
}

fn card(device: &Device) -> Card {
    let failure = device.memory_info().err().filter(|error| {
        use NvmlError::*;
        !matches!(error, NotSupported | NoPermission | FailedToLoadSymbol(_))
    });
    // The lifetime counts would go on accusing a card whose bad memory has been retired.
    let ecc_errors = |kind| {
        let count = device.total_ecc_errors(kind, EccCounter::Volatile);
        count.ok().map(|count| count as f64)
    };
    Card {
        name: device.name().ok(),
        uuid: device.uuid().ok(),
        pci_bus_id: device.pci_info().ok().map(|pci| pci.bus_id),
        power_limit: device.enforced_power_limit().ok().map(watts),
        mig: device.mig_mode().is_ok_and(|mode| mode.current != 0),
        reading: read(device),
        problem: failure.as_ref().map(describe),
        link: Link {
            generation: link_figure(device.current_pcie_link_gen()),
            width: link_figure(device.current_pcie_link_width()),
        },
        best_link: Link {
            generation: link_figure(device.max_pcie_link_gen()),
            width: link_figure(device.max_pcie_link_width()),
        },
        ecc_corrected: ecc_errors(MemoryError::Corrected),
        ecc_uncorrected: ecc_errors(MemoryError::Uncorrected),
        throttle: device.current_throttle_reasons().ok().map(name_reasons),
    }
}

/// No link has a generation or a width of 0, so that answer means that the driver does not know.
fn link_figure(answer: Result<u32, NvmlError>) -> Option<i32> {
    i32::try_from(answer.ok()?)
        .ok()
        .filter(|&figure| figure > 0)
}

/// The names are those that `nvidia-smi --query-gpu` has for the reasons.
fn name_reasons(reasons: ThrottleReasons) -> String {
    let names: Vec<_> = reasons.iter_names().map(|(name, _)| name).collect();
    names.join(",").to_lowercase()
}

fn read(device: &Device) -> Reading {
    let memory = device.memory_info().ok();
    Reading {
        memory_used: memory.as_ref().map(|memory| memory.used as f64),
        memory_total: memory.as_ref().map(|memory| memory.total as f64),
        utilization: device
            .utilization_rates()
            .ok()
            .map(|rates| rates.gpu.into()),
        temperature: device
            .temperature(TemperatureSensor::Gpu)
            .ok()
            .map(f64::from),
        power: device.power_usage().ok().map(watts),
    }
}

fn watts(milliwatts: u32) -> f64 {
    f64::from(milliwatts) / 1000.0
}

fn describe(error: &NvmlError) -> String {
    match error {
        NvmlError::LibloadingError(cause) => cause.to_string(),
        NvmlError::FailedToLoadSymbol(_) => "the driver is too old".into(),
        NvmlError::GpuLost => "the card has fallen off the bus".into(),
        NvmlError::LibRmVersionMismatch => "its version differs from the kernel module's".into(),
        NvmlError::UnexpectedVariant(status) => format!("status {status}"),
        other => other.to_string(),
    }
}
