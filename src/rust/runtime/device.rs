//! An open device: its back end, whether it can still be used, and what must be given back to it.

use super::capture;
use super::kernel::Module;
use super::memory::Ledger;
use super::stream::Order;
use crate::backend::cuda::driver::fork_error;
use crate::backend::{Address, Backend, CPU, Handle, Marker, Properties, Resource, Space, process};
use crate::error::{Error, Kind, Result};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

/// How many kernels a fault's message names.
const MOST_SUSPECTS: usize = 4;

const MAILBOX_BYTES: usize = 64;

pub struct Device {
    pub ordinal: i32,
    pub properties: Properties,
    /// `None` after a reset.
    backend: RefCell<Option<Box<dyn Backend>>>,
    process: u32,
    fault: OnceCell<String>,
    /// Kernels launched since the device was last seen idle, latest last.
    suspects: RefCell<Vec<Rc<str>>>,
    live: RefCell<BTreeSet<Resource>>,
    /// Released, but perhaps still used by queued work.
    retired: RefCell<Vec<Resource>>,
    /// False when no work can be pending.
    pub(super) busy: Cell<bool>,
    mailbox: Cell<Option<Address>>,
    pub(super) order: Order,
    pub(super) ledger: RefCell<Ledger>,
    pub(super) builtins: RefCell<HashMap<&'static str, Rc<Module>>>,
}

/// "the CPU device" or "device 2".
pub fn describe(ordinal: i32) -> String {
    if ordinal == CPU {
        "the CPU device".into()
    } else {
        format!("device {ordinal}")
    }
}

impl Device {
    pub(super) fn new(
        ordinal: i32,
        properties: Properties,
        backend: Box<dyn Backend>,
    ) -> Result<Rc<Self>> {
        let (stream, event) = (backend.create_stream()?, backend.create_event(false)?);
        Ok(Rc::new(Self {
            ordinal,
            properties,
            backend: RefCell::new(Some(backend)),
            process: process::identity(),
            fault: OnceCell::new(),
            suspects: RefCell::default(),
            live: RefCell::new([Resource::Stream(stream), Resource::Event(event)].into()),
            retired: RefCell::default(),
            busy: Cell::new(false),
            mailbox: Cell::new(None),
            order: Order::new(stream, event),
            ledger: RefCell::default(),
            builtins: RefCell::default(),
        }))
    }

    pub fn is_cpu(&self) -> bool {
        self.ordinal == CPU
    }

    pub fn is_closed(&self) -> bool {
        self.backend.borrow().is_none()
    }

    fn is_inherited(&self) -> bool {
        !self.is_cpu() && self.process != process::identity()
    }

    fn is_usable(&self) -> bool {
        !self.is_closed() && !self.is_inherited() && self.fault.get().is_none()
    }

    pub fn check(&self) -> Result<()> {
        if self.is_usable() {
            Ok(())
        } else if self.is_closed() {
            Err(Error::handle(
                "This object was destroyed by cudaDeviceReset(). Create it again.",
            ))
        } else if let Some(fault) = self.fault.get().filter(|_| !self.is_inherited()) {
            Err(Error::fault(format!(
                "An earlier fault has stopped {}. {fault}",
                describe(self.ordinal)
            )))
        } else {
            Err(fork_error())
        }
    }

    /// The only way to the back end. A fault that comes back is remembered for good.
    pub(super) fn call<T>(&self, call: impl FnOnce(&dyn Backend) -> Result<T>) -> Result<T> {
        self.check()?;
        let backend = self.backend.borrow();
        call(backend.as_deref().expect("checked above")).map_err(|mut error| {
            if error.kind == Kind::Fault {
                error.message = self
                    .fault
                    .get_or_init(|| self.explain_fault(&error.message))
                    .clone();
            }
            error
        })
    }

    fn explain_fault(&self, cause: &str) -> String {
        let names: Vec<_> = self
            .suspects
            .borrow()
            .iter()
            .rev()
            .map(|name| format!("`{name}`"))
            .collect();
        let likely = match &names[..] {
            [] => String::new(),
            [only] => format!(" The likely kernel is {only}."),
            [last, earlier @ ..] => format!(
                " The likely kernel is {last}, or before it {}.",
                earlier.join(", ")
            ),
        };
        format!("{cause}.{likely} The device cannot recover in this process: restart R.")
    }

    pub(super) fn suspect(&self, name: &Rc<str>) {
        let mut suspects = self.suspects.borrow_mut();
        if suspects.last() != Some(name) {
            suspects.retain(|other| other != name);
            if suspects.len() == MOST_SUSPECTS {
                suspects.remove(0);
            }
            suspects.push(name.clone());
        }
    }

    /// Waits for a few bytes that the work queued by `send` writes to the address it is given.
    /// They go straight to the host's memory, as a copy afterwards would take three times as long.
    pub(super) fn receive<const BYTES: usize>(
        &self,
        send: impl FnOnce(Address) -> Result<()>,
    ) -> Result<[u8; BYTES]> {
        const { assert!(BYTES <= MAILBOX_BYTES) };
        let allocate = || self.call(|backend| backend.allocate(MAILBOX_BYTES, Space::Pinned));
        let address = self.mailbox.get().map_or_else(allocate, Ok)?;
        if self.mailbox.replace(Some(address)).is_none() {
            self.register(Resource::Pinned(address));
        }
        send(address)?;
        self.finish()?;
        self.call(|backend| {
            let mut bytes = [0; BYTES];
            backend.read_pinned(address, &mut bytes);
            Ok(bytes)
        })
    }

    /// Notes a resource, so that a reset can give it back.
    pub(super) fn register(&self, resource: Resource) {
        self.live.borrow_mut().insert(resource);
    }

    pub(super) fn create(
        self: &Rc<Self>,
        kind: fn(Handle) -> Resource,
        create: impl FnOnce(&dyn Backend) -> Result<Handle>,
    ) -> Result<Owned> {
        Ok(Owned::adopt(self, kind, self.call(create)?))
    }

    /// Gives a resource back, now or once no queued work can be using it. It never waits or fails,
    /// since finalizers call it; after a fork, fault or reset it does nothing.
    pub(super) fn release(&self, resource: Resource) {
        match resource {
            Resource::Memory(_) | Resource::Pinned(_) | Resource::Module(_) => {
                self.retired.borrow_mut().push(resource);
                self.sweep();
            }
            _ => self.destroy(resource),
        }
    }

    fn destroy(&self, resource: Resource) {
        if self.is_usable() && self.live.borrow_mut().remove(&resource) {
            self.backend
                .borrow()
                .iter()
                .for_each(|backend| backend.destroy(resource));
        }
    }

    /// Never waits, and starts nothing.
    pub(super) fn is_idle(&self) -> bool {
        let is_done = |stream| {
            self.call(|backend| backend.is_done(Marker::Stream(stream)))
                .unwrap_or(false)
        };
        // The CPU device reports a kernel's failure only once, and must not report it here.
        !self.busy.get() || (!self.is_cpu() && self.order.all().into_iter().all(is_done))
    }

    /// Destroys what is retired, if the device is idle.
    pub(super) fn sweep(&self) {
        if self.has_retired() && self.is_idle() {
            self.retired
                .take()
                .into_iter()
                .for_each(|resource| self.destroy(resource));
        }
    }

    pub(super) fn has_retired(&self) -> bool {
        !self.retired.borrow().is_empty()
    }

    /// Called when all work is known to have finished.
    pub(super) fn note_idle(&self) {
        self.busy.set(false);
        self.suspects.borrow_mut().clear();
        self.sweep();
    }

    pub(super) fn close(&self) -> Result<()> {
        self.call(|backend| {
            backend.cancel();
            Ok(())
        })?;
        self.finish()?;
        capture::abandon_on(self);
        self.builtins.take();
        let live = self.live.borrow().clone();
        live.into_iter().for_each(|resource| self.destroy(resource));
        self.ledger.take();
        self.backend.take();
        Ok(())
    }
}

/// A resource that is released when this is dropped.
pub struct Owned {
    pub device: Rc<Device>,
    pub handle: Handle,
    resource: Resource,
}

impl Owned {
    pub(super) fn adopt(device: &Rc<Device>, kind: fn(Handle) -> Resource, handle: Handle) -> Self {
        device.register(kind(handle));
        Self {
            device: device.clone(),
            handle,
            resource: kind(handle),
        }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.device.release(self.resource);
    }
}

/// The one device that several things are on, each given with what to call it.
pub fn common_device<'a, 'b>(
    things: impl IntoIterator<Item = (&'b str, &'a Rc<Device>)>,
) -> Result<Option<&'a Rc<Device>>> {
    let mut first: Option<(&str, &Rc<Device>)> = None;
    for (name, device) in things {
        device.check()?;
        let (first_name, first_device) = *first.get_or_insert((name, device));
        if !Rc::ptr_eq(first_device, device) {
            return Err(Error::argument(format!(
                "`{first_name}` is on {}, but `{name}` is on {}. Keep one operation on one device; \
                 cudaMemcpy() moves data between them.",
                describe(first_device.ordinal),
                describe(device.ordinal)
            )));
        }
    }
    Ok(first.map(|(_, device)| device))
}
