//! Routines for choosing, describing and resetting devices.

use super::settings::{self, current_device, current_ordinal};
use super::value::Value;
use crate::backend::cuda::driver::{self, State};
use crate::backend::workers;
use crate::error::Result;
use crate::runtime::session::{self, Choice};
use extendr_api::{List, Robj, list};

pub fn device_count() -> Result<i32> {
    session::gpu_count()
}

pub fn device_current() -> Result<i32> {
    current_ordinal()
}

pub fn device_set(device: Value) -> Result<i32> {
    session::choose(settings::device_choice(device, "device")?)
}

/// The numbers of the devices on which this process has a context. Starts nothing.
pub fn devices_open() -> Result<Robj> {
    Ok(session::all_open()
        .iter()
        .map(|device| device.ordinal)
        .collect::<Vec<_>>()
        .into())
}

/// Starts the driver, and says what it found.
pub fn driver_state() -> Result<List> {
    Ok(match driver::state() {
        State::Ready(driver) => {
            let missing = driver.missing_symbols();
            list!(
                state = "ready",
                version = driver.version,
                devices = driver.device_count,
                missing = missing
            )
        }
        State::Absent(reason) => list!(state = "absent", reason = *reason),
        State::Broken(error) => list!(state = "broken", reason = error.message.as_str()),
    })
}

pub fn driver_started() -> Result<bool> {
    Ok(driver::state_if_started().is_some())
}

pub fn thread_count() -> Result<i32> {
    settings::refresh().map(|()| workers::threads() as i32)
}

pub fn device_properties(device: Value) -> Result<List> {
    settings::refresh()?;
    let ordinal = match settings::device_choice(device, "device")? {
        Choice::Ordinal(ordinal) => ordinal,
        Choice::Auto => current_ordinal()?,
        Choice::Gpu => 0,
    };
    let properties = session::properties(ordinal)?;
    let capability = properties.compute_capability;
    let triple = |extent: [u32; 3]| Robj::from(extent.map(|size| size as i32).to_vec());
    let mut fields: Vec<(&str, Robj)> = vec![
        ("device", ordinal.into()),
        ("name", properties.name.into()),
        ("uuid", properties.uuid.into()),
        ("pciBusId", properties.pci_bus_id.into()),
        ("totalGlobalMem", (properties.total_memory as f64).into()),
        ("major", capability.map(|(major, _)| major as i32).into()),
        ("minor", capability.map(|(_, minor)| minor as i32).into()),
        (
            "multiProcessorCount",
            (properties.multiprocessors as i32).into(),
        ),
        ("maxThreadsPerBlock", (properties.max_threads as i32).into()),
        ("maxThreadsDim", triple(properties.max_block)),
        ("maxGridSize", triple(properties.max_grid)),
        (
            "sharedMemPerBlock",
            (properties.shared_per_block as i32).into(),
        ),
        (
            "sharedMemPerBlockOptin",
            (properties.shared_opt_in as i32).into(),
        ),
    ];
    fields.extend(
        properties
            .details
            .into_iter()
            .map(|(name, value)| (name, value.into())),
    );
    Ok(List::from_pairs(fields))
}

pub fn device_synchronize() -> Result<()> {
    current_device()?.synchronize()
}

pub fn device_reset() -> Result<()> {
    session::reset(current_ordinal()?)
}

/// Gives back the memory that open devices keep for reuse, where that needs no wait.
pub fn devices_trim() -> Result<()> {
    session::all_open()
        .iter()
        .for_each(|device| device.trim_if_idle());
    Ok(())
}
