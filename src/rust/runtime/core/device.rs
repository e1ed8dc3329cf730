//! An open device: its back end, whether it can still be used, and what must be given back to it.

use super::ledger::Ledger;
use super::order::Order;
use super::recent::RecentKernels;
use crate::backend::cuda::driver::fork_error;
use crate::backend::{
    Address, Backend, CPU, Handle, Marker, Op, Properties, Resource, Space, process,
};
use crate::error::{Error, Kind, Result};
use crate::notice;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::Duration;

/// How long a call waits for a kernel that Ctrl-C left running, before it says so.
const PATIENCE: Duration = Duration::from_millis(500);

/// Enough for a reduction of any length.
const LEAST_SLOT_BYTES: usize = 64 << 10;
pub const ARRIVAL_COUNT: usize = 2048;
pub const FLAG_COUNT: usize = 256;

pub struct Device {
    pub ordinal: i32,
    pub properties: Properties,
    /// `None` after a reset.
    backend: RefCell<Option<Box<dyn Backend>>>,
    process: u32,
    fault: OnceCell<String>,
    recent_kernels: RefCell<RecentKernels>,
    /// Ctrl-C ended a wait for a kernel, and no later call has yet been held up by it.
    left_running: Cell<bool>,
    /// Ctrl-C ended such a wait, and the device has not been seen idle since.
    was_given_up_on: Cell<bool>,
    live: RefCell<BTreeSet<Resource>>,
    /// Released, but perhaps still used by queued work.
    retired: RefCell<Vec<Resource>>,
    /// False when no work can be pending.
    busy: Cell<bool>,
    /// With its size.
    result_slot: Cell<Option<(Address, usize)>>,
    arrivals: Cell<Option<Address>>,
    flags: Cell<Option<Address>>,
    pub(super) order: RefCell<Order>,
    pub(super) ledger: RefCell<Ledger>,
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
            recent_kernels: RefCell::default(),
            left_running: Cell::new(false),
            live: RefCell::new([Resource::Stream(stream), Resource::Event(event)].into()),
            retired: RefCell::default(),
            busy: Cell::new(false),
            result_slot: Cell::new(None),
            arrivals: Cell::new(None),
            flags: Cell::new(None),
            was_given_up_on: Cell::new(false),
            order: RefCell::new(Order::new(stream, event)),
            ledger: RefCell::default(),
        }))
    }

    pub fn is_cpu(&self) -> bool {
        self.ordinal == CPU
    }

    pub fn is_closed(&self) -> bool {
        self.backend.borrow().is_none()
    }

    pub fn is_inherited(&self) -> bool {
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
    pub fn call<T>(&self, call: impl FnOnce(&dyn Backend) -> Result<T>) -> Result<T> {
        self.check()?;
        let backend = self.backend.borrow();
        let run = || call(backend.as_deref().expect("checked above"));
        let outcome = if self.left_running.get() {
            self.impatiently(run)
        } else {
            run().inspect_err(|error| self.note_interrupt(error))
        };
        outcome.map_err(|mut error| {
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
        let likely = self.recent_kernels.borrow().name_likely();
        format!("{cause}.{likely} The device cannot recover in this process: restart R.")
    }

    /// Cuts a long wait short, so that R can show what it is for and then call again.
    #[cold]
    fn impatiently<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let (outcome, was_cut_short) = process::interrupt_after(PATIENCE, run);
        if !was_cut_short {
            return outcome.inspect_err(|error| self.note_interrupt(error));
        }
        self.left_running.set(false);
        self.tell_what_runs("This call is waiting for earlier work");
        outcome
    }

    fn note_interrupt(&self, error: &Error) {
        if error.kind == Kind::Interrupt {
            let is_running = self.tell_what_runs("Later calls will wait for work");
            self.left_running.set(is_running);
            self.was_given_up_on.set(is_running);
        }
    }

    /// Says nothing, and gives false, if no kernel is running.
    #[cold]
    fn tell_what_runs(&self, lead: &str) -> bool {
        if self.recent_kernels.borrow().name_likely().is_empty() || self.is_idle() {
            return false;
        }
        let remedy = if self.is_cpu() {
            "cudaDeviceReset() ends it, and frees all of the device's buffers."
        } else {
            "A GPU's kernel cannot be stopped, and cudaDeviceReset() waits for it too. If it never \
             ends, restart R."
        };
        let mut recent = self.recent_kernels.borrow_mut();
        recent.pin();
        notice::inform(format!(
            "{lead} that is still running on {}: Ctrl-C ends only the wait.{} {remedy}",
            describe(self.ordinal),
            recent.name_likely()
        ));
        true
    }

    /// Whether a reset is wanted to stop a kernel that may never end.
    pub fn is_stuck(&self) -> bool {
        self.is_cpu() && self.was_given_up_on.get() && !self.is_idle()
    }

    /// Remembers a kernel, so that a message can name it.
    pub fn note_launch(&self, name: &Rc<str>) {
        self.recent_kernels.borrow_mut().note(name);
    }

    /// At least so many bytes of pinned memory, for a kernel to leave its results in. A copy
    /// afterwards would take three times as long. An earlier address may no longer be good.
    pub fn result_slot(&self, bytes: usize) -> Result<Address> {
        let old = self.result_slot.get();
        if let Some((address, _)) = old.filter(|&(_, size)| size >= bytes) {
            return Ok(address);
        }
        let size = bytes.next_power_of_two().max(LEAST_SLOT_BYTES);
        let address = self.allocate_own(size, Space::Pinned)?;
        self.result_slot.set(Some((address, size)));
        // SAFETY: nothing gives that address out any more.
        old.inspect(|&(old, _)| unsafe { self.release(Resource::Pinned(old)) });
        Ok(address)
    }

    /// `ARRIVAL_COUNT` 32-bit zeros, by which the blocks of a kernel in the default stream count how
    /// many of them have ended. The kernel leaves zeros again.
    pub fn arrivals(&self) -> Result<Address> {
        if let Some(address) = self.arrivals.get() {
            return Ok(address);
        }
        let (bytes, stream) = (4 * ARRIVAL_COUNT, self.join_streams()?);
        let dst = self.allocate_own(bytes, Space::Device)?;
        self.note_busy();
        // SAFETY: the memory has just been allocated, with this size.
        self.call(|backend| unsafe {
            backend.submit(
                stream,
                Op::Fill {
                    dst,
                    value: 0,
                    bytes,
                },
            )
        })?;
        self.arrivals.set(Some(dst));
        Ok(dst)
    }

    /// `FLAG_COUNT` bytes of pinned memory, which a kernel may set to 1 at any time.
    pub fn flags(&self) -> Result<Address> {
        if let Some(address) = self.flags.get() {
            return Ok(address);
        }
        let address = self.allocate_own(FLAG_COUNT, Space::Pinned)?;
        // SAFETY: it has just been allocated, with this size.
        unsafe { (address as *mut u8).write_bytes(0, FLAG_COUNT) };
        self.flags.set(Some(address));
        Ok(address)
    }

    /// Clears those of the first `count` flags that are set, and gives `found` the place of each.
    pub fn take_flags(&self, count: usize, mut found: impl FnMut(usize)) {
        let Some(address) = self.flags.get().filter(|_| self.is_usable()) else {
            return;
        };
        // SAFETY: pinned memory is the host's own, and this lasts until the device is closed.
        let flags = unsafe { std::slice::from_raw_parts(address as *const AtomicU8, FLAG_COUNT) };
        for (place, flag) in flags[..count].iter().enumerate() {
            if flag.load(Relaxed) != 0 {
                flag.store(0, Relaxed);
                found(place);
            }
        }
    }

    /// Memory that is outside the ledger, and is given back at a reset.
    fn allocate_own(&self, bytes: usize, space: Space) -> Result<Address> {
        let address = self.call(|backend| backend.allocate(bytes, space))?;
        // SAFETY: the back end has just made it.
        unsafe {
            self.register(match space {
                Space::Pinned => Resource::Pinned(address),
                Space::Device => Resource::Memory(address),
            })
        };
        Ok(address)
    }

    /// Waits for all work, and gives `read` what it left in the result slot.
    ///
    /// # Safety
    /// That work writes `count` of `T` there.
    pub unsafe fn read_results<T, R>(
        &self,
        count: usize,
        read: impl FnOnce(&[T]) -> R,
    ) -> Result<R> {
        self.finish()?;
        let slot = self.result_slot(count * size_of::<T>())?;
        // SAFETY: pinned memory is the host's own, on either back end, and the device is idle.
        Ok(read(unsafe {
            std::slice::from_raw_parts(slot as *const T, count)
        }))
    }

    /// Notes a resource, so that a reset can give it back.
    ///
    /// # Safety
    /// This device's back end made it.
    pub(super) unsafe fn register(&self, resource: Resource) {
        self.live.borrow_mut().insert(resource);
    }

    /// Gives a resource back, now or once no queued work can be using it. It never waits or fails,
    /// since finalizers call it; after a fork, fault or reset it does nothing.
    ///
    /// # Safety
    /// No more work will be queued that uses it.
    pub(super) unsafe fn release(&self, resource: Resource) {
        match resource {
            Resource::Memory(_) | Resource::Pinned(_) | Resource::Module(_) => {
                self.retired.borrow_mut().push(resource);
                self.destroy_retired();
            }
            _ => unsafe { self.destroy(resource) },
        }
    }

    /// # Safety
    /// Nothing uses the resource any more.
    unsafe fn destroy(&self, resource: Resource) {
        if self.is_usable() && self.live.borrow_mut().remove(&resource) {
            let backend = self.backend.borrow();
            backend
                .iter()
                .for_each(|backend| unsafe { backend.destroy(resource) });
        }
    }

    /// Makes the default stream follow all others, and all others follow it. Gives that stream.
    pub fn join_streams(&self) -> Result<Handle> {
        let order = &mut *self.order.borrow_mut();
        // SAFETY: the order is this device's own.
        self.call(|backend| unsafe { order.enter(backend, order.default) })?;
        Ok(order.default)
    }

    /// Sets the work up to `marker` going, and says whether it is done.
    ///
    /// # Safety
    /// The marker is a live stream or event of this device.
    pub(super) unsafe fn poll(&self, marker: Marker) -> Result<bool> {
        self.call(|backend| unsafe { backend.start(marker).and_then(|()| backend.is_done(marker)) })
    }

    /// Waits for all of cur's work on the device. Captured work has not been queued.
    pub fn finish(&self) -> Result<()> {
        self.check()?;
        if self.busy.get() {
            let marker = Marker::Stream(self.join_streams()?);
            // SAFETY: the default stream lives as long as the back end.
            self.call(|backend| unsafe { backend.wait(marker) })?;
        }
        self.note_idle();
        Ok(())
    }

    /// Never waits, and starts nothing.
    pub(super) fn is_idle(&self) -> bool {
        // SAFETY: the order holds only live streams.
        let is_done = |stream| {
            self.call(|backend| Ok(unsafe { backend.has_ended(stream) }))
                .unwrap_or(false)
        };
        !self.busy.get() || self.order.borrow_mut().all_done(is_done)
    }

    /// Destroys what is retired, if the device is idle.
    pub(super) fn destroy_retired(&self) {
        if self.has_retired() && self.is_idle() {
            for resource in self.retired.take() {
                // SAFETY: it has been released, and no work is queued.
                unsafe { self.destroy(resource) };
            }
        }
    }

    pub(super) fn has_retired(&self) -> bool {
        !self.retired.borrow().is_empty()
    }

    /// Called before work is queued.
    pub fn note_busy(&self) {
        self.busy.set(true);
    }

    /// Called when all work is known to have finished.
    pub fn note_idle(&self) {
        self.busy.set(false);
        self.left_running.set(false);
        self.was_given_up_on.set(false);
        self.recent_kernels.borrow_mut().clear();
        self.destroy_retired();
    }

    pub(super) fn close(&self) -> Result<()> {
        self.call(|backend| {
            backend.cancel();
            Ok(())
        })?;
        self.finish()?;
        let live = self.live.borrow().clone();
        for resource in live {
            // SAFETY: no work is queued, and a closed device refuses every later call.
            unsafe { self.destroy(resource) };
        }
        self.ledger.take();
        self.backend.take();
        Ok(())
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
