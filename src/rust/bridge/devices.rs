//! Routines for starting up, and for choosing, describing and resetting devices.

use super::holder;
use super::respond::respond;
use super::settings::{self, current_device, current_ordinal};
use super::value::Value;
use crate::backend::DETAILS;
use crate::backend::cuda::driver::{self, State};
use crate::runtime::core::memory;
use crate::runtime::core::session::{self, Choice};
use crate::runtime::work::{capture, stream};
use extendr_api::{List, Robj, extendr, extendr_module, list};

#[extendr]
fn cudaGetDeviceCount() -> Robj {
    respond(session::gpu_count)
}

#[extendr]
fn cudaGetDevice() -> Robj {
    respond(current_ordinal)
}

#[extendr]
fn cudaSetDevice(device: Value) -> Robj {
    respond(|| session::choose(settings::device_choice(device, "device")?))
}

/// The numbers of the devices on which this process has a context. Starts nothing.
#[extendr]
fn devices_open() -> Robj {
    respond(|| {
        Ok(session::all_open()
            .iter()
            .map(|device| device.ordinal)
            .collect::<Vec<_>>())
    })
}

/// Starts the driver, and says what it found.
#[extendr]
fn driver_state() -> Robj {
    respond(|| {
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
    })
}

#[extendr]
fn driver_started() -> Robj {
    respond(|| Ok(driver::state_if_started().is_some()))
}

#[extendr]
fn cudaGetDeviceProperties(device: Value) -> Robj {
    respond(|| {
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
            DETAILS
                .into_iter()
                .zip(properties.details)
                .map(|(name, value)| (name, value.into())),
        );
        Ok(List::from_pairs(fields))
    })
}

/// NA if the driver does not know the attribute.
#[extendr]
fn gpu_attribute(device: Value, number: Value) -> Robj {
    respond(|| {
        session::gpu_attribute(
            device.number("device")? as i32,
            number.number("attribute")? as i32,
        )
    })
}

#[extendr]
fn cudaDeviceSynchronize() -> Robj {
    respond(|| stream::synchronize_all(&*current_device()?))
}

#[extendr]
fn cudaDeviceReset() -> Robj {
    respond(|| {
        let ordinal = current_ordinal()?;
        if let Some(device) = session::find_open(ordinal) {
            settings::refresh()?;
            capture::abandon_on(&device);
            holder::rescue_all(&device)?;
        }
        session::reset(ordinal)
    })
}

/// Gives back the memory that open devices keep for reuse, where that needs no wait.
#[extendr]
fn devices_trim() -> Robj {
    respond(|| {
        memory::trim_idle_devices();
        Ok(())
    })
}

/// The current device's `ordinal` and whether it `is_open`, or NULL if none has been chosen. It starts
/// nothing, but refuses a bad setting, which with_cuda() would otherwise take for a failing device.
#[extendr]
fn device_chosen() -> Robj {
    respond(|| {
        settings::refresh()?;
        settings::fallback_policy()?;
        Ok(
            session::current_ordinal().map_or(Robj::default(), |ordinal| {
                list!(
                    ordinal = ordinal,
                    is_open = session::find_open(ordinal).is_some()
                )
                .into()
            }),
        )
    })
}

#[extendr]
fn device_take_turn() -> Robj {
    respond(session::take_turn)
}

extendr_module! {
    mod devices;
    fn device_chosen;
    fn device_take_turn;
    fn cudaGetDeviceCount;
    fn cudaGetDevice;
    fn cudaSetDevice;
    fn devices_open;
    fn driver_state;
    fn driver_started;
    fn cudaGetDeviceProperties;
    fn gpu_attribute;
    fn cudaDeviceSynchronize;
    fn cudaDeviceReset;
    fn devices_trim;
}
