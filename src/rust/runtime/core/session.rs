//! The devices that this process has open, and which of them is current.

use super::device::Device;
use crate::backend::cuda::driver::{self, Driver, State};
use crate::backend::{Backend, CPU, Properties, cpu, cuda};
use crate::error::{Error, Result};
use crate::lock::Locked;
use crate::notice;
use std::cell::{Cell, RefCell};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::rc::Rc;

/// The `cur.device` setting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Auto,
    Gpu,
    Ordinal(i32),
}

static OPEN: Locked<RefCell<Vec<Rc<Device>>>> = Locked::new();
static CURRENT: Locked<Cell<Option<i32>>> = Locked::new();

/// The driver, or why there is no GPU.
fn gpu_driver() -> Result<std::result::Result<&'static Driver, &'static str>> {
    match driver::state() {
        State::Ready(driver) => driver.check_process().map(|()| Ok(&**driver)),
        State::Absent(reason) => Ok(Err(reason)),
        State::Broken(error) => Err(error.clone()),
    }
}

pub fn gpu_count() -> Result<i32> {
    Ok(gpu_driver()?.map_or(0, |driver| driver.device_count))
}

/// The driver, if it has a card with this number.
pub fn driver_for(ordinal: i32) -> Result<&'static Driver> {
    match gpu_driver()? {
        Ok(driver) if (0..driver.device_count).contains(&ordinal) => Ok(driver),
        Ok(driver) => Err(Error::argument(format!(
            "There is no device {ordinal}. Use 0 to {}, as smi() lists them, or \"cpu\".",
            driver.device_count - 1
        ))),
        Err(reason) => Err(Error::argument(format!(
            "There is no device {ordinal}: {reason}. Use \"cpu\"."
        ))),
    }
}

/// Opens no context.
pub fn properties(ordinal: i32) -> Result<Properties> {
    if ordinal == CPU {
        Ok(cpu::properties())
    } else {
        driver_for(ordinal)?.properties(ordinal)
    }
}

/// One of a GPU's attributes, by its number in `cudaDeviceAttr`.
pub fn gpu_attribute(ordinal: i32, number: i32) -> Result<Option<i32>> {
    driver_for(ordinal)?.attribute(ordinal, number)
}

/// The current device's number, if one has been chosen yet.
pub fn current_ordinal() -> Option<i32> {
    CURRENT.get()
}

/// Makes a device current. It is opened when it is first needed.
pub fn choose(choice: Choice) -> Result<i32> {
    let ordinal = match choice {
        Choice::Ordinal(CPU) => CPU,
        Choice::Ordinal(ordinal) => driver_for(ordinal).map(|_| ordinal)?,
        Choice::Auto | Choice::Gpu => match gpu_driver()? {
            Ok(_) => 0,
            Err(reason) if choice == Choice::Gpu => {
                return Err(Error::driver(format!(
                    "A GPU was asked for, but {reason}. Run cuda_sitrep() for details, or \
                     ask for \"auto\" to allow the CPU device."
                )));
            }
            Err(reason) => {
                notice::inform(format!("cur is using its CPU device, because {reason}."));
                CPU
            }
        },
    };
    CURRENT.set(Some(ordinal));
    Ok(ordinal)
}

/// Makes current the card that the fewest of this user's processes have taken in this way. To take
/// one is to bind a name, which the system frees when the process ends, and on which nothing listens.
pub fn take_turn() -> Result<()> {
    const MOST_TURNS: usize = 64;
    let cards = (0..gpu_count()?).map(|ordinal| Ok((ordinal, properties(ordinal)?.uuid)));
    let cards: Vec<_> = cards.collect::<Result<_>>()?;
    for turn in 0..MOST_TURNS {
        for (ordinal, uuid) in &cards {
            // SAFETY: it cannot fail.
            let name = format!(
                "cur-{}-{}-{turn}",
                unsafe { libc::getuid() },
                uuid.as_deref().unwrap_or_default()
            );
            let claim = SocketAddr::from_abstract_name(name)
                .and_then(|name| UnixDatagram::bind_addr(&name));
            if claim.is_ok() && device(*ordinal).is_ok() {
                std::mem::forget(claim);
                return choose(Choice::Ordinal(*ordinal)).map(drop);
            }
        }
    }
    Ok(())
}

pub fn find_open(ordinal: i32) -> Option<Rc<Device>> {
    OPEN.borrow()
        .iter()
        .find(|device| device.ordinal == ordinal)
        .cloned()
}

pub fn all_open() -> Vec<Rc<Device>> {
    OPEN.borrow().clone()
}

pub fn device(ordinal: i32) -> Result<Rc<Device>> {
    if let Some(device) = find_open(ordinal) {
        return device.check().map(|()| device);
    }
    let properties = properties(ordinal)?;
    let backend: Box<dyn Backend> = match ordinal {
        CPU => Box::new(cpu::Cpu::default()),
        _ => Box::new(cuda::Gpu::open(driver_for(ordinal)?, ordinal, &properties)?),
    };
    let device = Device::new(ordinal, properties, backend)?;
    OPEN.borrow_mut().push(device.clone());
    Ok(device)
}

/// Gives back everything that cur holds on a device. Old handles keep the closed `Device`, so
/// they can never touch an address that the next one is given.
pub fn reset(ordinal: i32) -> Result<()> {
    let Some(device) = find_open(ordinal) else {
        return if ordinal == CPU {
            Ok(())
        } else {
            driver_for(ordinal).map(drop)
        };
    };
    device.close()?;
    OPEN.borrow_mut().retain(|other| other.ordinal != ordinal);
    Ok(())
}
