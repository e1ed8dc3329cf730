//! What stands behind one of R's device vectors: its value, and its elements once they are on the
//! host. `src/vector.c` calls the `extern` functions from the middle of any C code, on any thread.
//! They evaluate no R code, and on another thread they do not touch R at all.

use super::respond::{beneath_r, defer_failure, has_deferred_failure};
use super::value::{Value, no_host_memory};
use super::{forks, r};
use crate::backend::host::{self, Source};
use crate::element::NA_DOUBLE;
use crate::error::{Error, Kind, Result};
use crate::lock::{self, Locked};
use crate::ops::vector::eager;
use crate::ops::vector::node::Vector;
use crate::runtime::core::device::Device;
use crate::runtime::core::session;
use extendr_api::SEXP;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicPtr};

/// Reading this many elements one by one is no fallback. They come a `WINDOW` at a time.
pub const FEW_ELEMENTS: usize = 10_000;
const WINDOW: usize = 512;

/// The values of `enum trust` in `src/vector.c`, which explains them.
const SAME_AS_DEVICE: i32 = 0;
const UPLOAD_ONCE: i32 = 1;

/// The address of each, for a reset or a fork.
static HOLDERS: Locked<RefCell<Vec<usize>>> = Locked::new();

/// C reads the first three fields, with no lock. The others need it.
#[repr(C)]
pub struct Holder {
    len: usize,
    /// Null until they are downloaded, and then never changed.
    elements: AtomicPtr<u8>,
    trust: AtomicI32,
    value: RefCell<Rc<Vector>>,
    /// The memory of `elements`, unless that is an R vector.
    own_memory: RefCell<Vec<u64>>,
    /// Its first element, and its bytes.
    window: RefCell<Option<(usize, Vec<u8>)>>,
    single_reads: Cell<u16>,
    /// Where it is in `HOLDERS`.
    place: Cell<u32>,
}

impl Drop for Holder {
    fn drop(&mut self) {
        self.value.borrow().holders.update(|count| count - 1);
        let (mut holders, place) = (HOLDERS.borrow_mut(), self.place.get());
        holders.swap_remove(place as usize);
        if let Some(&moved) = holders.get(place as usize) {
            // SAFETY: a holder is listed until it is dropped.
            unsafe { &*(moved as *const Self) }.place.set(place);
        }
    }
}

/// An external pointer to a new holder. The caller must protect it.
pub fn new_handle(value: Rc<Vector>) -> SEXP {
    unsafe extern "C" fn finalize(pointer: SEXP) {
        let _lock = lock::hold();
        // SAFETY: the address is the box made below, and R finalizes a pointer once.
        let holder = unsafe { Box::from_raw(r::R_ExternalPtrAddr(pointer).cast::<Holder>()) };
        _ = catch_unwind(AssertUnwindSafe(|| drop(holder)));
    }
    forks::watch(values_on_gpus);
    value.holders.update(|count| count + 1);
    let holder = Box::new(Holder {
        len: value.len,
        elements: AtomicPtr::default(),
        trust: AtomicI32::new(SAME_AS_DEVICE),
        value: RefCell::new(value),
        own_memory: RefCell::default(),
        window: RefCell::default(),
        single_reads: Cell::new(0),
        place: Cell::new(HOLDERS.borrow().len() as u32),
    });
    // SAFETY: the pointer is protected while its finalizer is allocated.
    unsafe {
        let address = Box::into_raw(holder);
        HOLDERS.borrow_mut().push(address as usize);
        let pointer = r::Rf_protect(r::R_MakeExternalPtr(
            address.cast(),
            r::R_NilValue,
            r::R_NilValue,
        ));
        r::R_RegisterCFinalizerEx(pointer, Some(finalize), r::Rboolean::FALSE);
        r::Rf_unprotect(1);
        pointer
    }
}

impl Holder {
    /// That of a device vector, or of the one that `x` wraps.
    pub fn of(x: Value<'_>) -> Option<&Self> {
        // SAFETY: a device vector keeps its handle, and the handle its holder.
        x.device_vector()
            .map(|x| unsafe { &*r::R_ExternalPtrAddr(r::R_altrep_data1(x.sexp())).cast() })
    }

    /// The value as it last was on the device.
    pub fn last_value(&self) -> Rc<Vector> {
        self.value.borrow().clone()
    }

    /// The elements, if they are on the host.
    pub fn on_host(&self) -> Option<Source<'_>> {
        let (ty, elements) = (
            self.last_value().ty.values_as(),
            self.elements.load(Acquire),
        );
        // SAFETY: they are this many, and last as long as the R object does.
        (!elements.is_null()).then(|| {
            Source::new(ty, unsafe {
                std::slice::from_raw_parts(elements, self.len * ty.size())
            })
        })
    }

    /// The value. If the device may not have the elements that are on the host, they are uploaded.
    pub fn value(&self) -> Result<Rc<Vector>> {
        let last = self.last_value();
        if self.trust.load(Relaxed) == SAME_AS_DEVICE {
            return last.device.check().map(|()| last);
        }
        let device = match last.device.is_closed() {
            true => session::device(last.device.ordinal)?,
            false => last.device.clone(),
        };
        device.check()?;
        let changed = self
            .on_host()
            .expect("only elements on the host can change");
        let value = eager::from_host(&device, &changed, last.ty)?;
        self.replace_value(value.clone());
        _ = self
            .trust
            .compare_exchange(UPLOAD_ONCE, SAME_AS_DEVICE, Relaxed, Relaxed);
        Ok(value)
    }

    fn replace_value(&self, value: Rc<Vector>) {
        value.holders.update(|count| count + 1);
        self.value.replace(value).holders.update(|count| count - 1);
    }

    fn bytes(&self) -> usize {
        self.len * self.last_value().ty.values_as().size()
    }

    /// Room for the elements that is not R's. It never moves, and is never null.
    fn own_room(&self) -> Result<*mut u8> {
        let (mut memory, words) = (self.own_memory.borrow_mut(), self.bytes() / 8 + 1);
        if memory.is_empty() {
            memory
                .try_reserve_exact(words)
                .map_err(|_| no_host_memory(self.bytes()))?;
            memory.resize(words, 0);
        }
        Ok(memory.as_mut_ptr().cast())
    }

    /// # Safety
    /// `room` is null, or has room for the elements for as long as the R object lasts.
    unsafe fn download(&self, room: *mut u8) -> Result<()> {
        if self.on_host().is_some() {
            return Ok(());
        }
        let (value, room) = (
            self.last_value(),
            if room.is_null() {
                self.own_room()?
            } else {
                room
            },
        );
        host::prefer_huge_pages(room, self.bytes());
        forks::read(&value, 0, unsafe {
            std::slice::from_raw_parts_mut(room, self.bytes())
        })?;
        self.elements.store(room, Release);
        Ok(())
    }

    /// Copies one element to `out`. False once so many have been read that all should come.
    unsafe fn read_one(&self, index: usize, out: *mut u8) -> Result<bool> {
        if self.len <= FEW_ELEMENTS || usize::from(self.single_reads.get()) >= FEW_ELEMENTS {
            return Ok(false);
        }
        let (value, start) = (self.last_value(), index - index % WINDOW);
        let (size, mut window) = (value.ty.values_as().size(), self.window.borrow_mut());
        if window
            .as_ref()
            .is_none_or(|(its_start, _)| *its_start != start)
        {
            let count = WINDOW.min(self.len - start);
            let mut bytes = vec![0; count * size];
            forks::read(&value, start, &mut bytes)?;
            *window = Some((start, bytes));
        }
        let element = &window.as_ref().expect("just read").1[(index - start) * size..][..size];
        unsafe { out.copy_from_nonoverlapping(element.as_ptr(), size) };
        self.single_reads.update(|count| count + 1);
        Ok(true)
    }
}

/// Until R's collector next runs, which nothing in Rust starts.
fn all<'a>() -> impl Iterator<Item = &'a Holder> {
    let addresses = HOLDERS.borrow().clone();
    // SAFETY: a holder is listed until its finalizer runs.
    addresses
        .into_iter()
        .map(|address| unsafe { &*(address as *const Holder) })
}

fn values_on_gpus() -> Vec<Rc<Vector>> {
    let values = all()
        .filter(|holder| holder.on_host().is_none())
        .map(Holder::last_value);
    values.filter(|value| !value.device.is_cpu()).collect()
}

/// Makes room on a full device, by moving its stored vectors to the host. Each can go back.
pub fn evict_all(device: &Rc<Device>) -> Result<()> {
    for holder in all() {
        let value = holder.last_value();
        if !Rc::ptr_eq(&value.device, device) || value.buffer().is_none() {
            continue;
        }
        // SAFETY: with no room given, it finds its own.
        unsafe { holder.download(std::ptr::null_mut()) }?;
        _ = (holder.trust).compare_exchange(SAME_AS_DEVICE, UPLOAD_ONCE, Relaxed, Relaxed);
        holder.replace_value(Vector::constant(device, value.ty, value.len, 0.0));
    }
    Ok(())
}

/// Brings the elements of all of a device's vectors to the host, before it is reset. Each goes back
/// at its next use.
pub fn rescue_all(device: &Rc<Device>) -> Result<()> {
    let can_compute = !device.is_stuck();
    for holder in all().filter(|holder| Rc::ptr_eq(&holder.last_value().device, device)) {
        if can_compute {
            unsafe { holder.download(std::ptr::null_mut()) }?;
        }
        if holder.on_host().is_some() {
            _ = (holder.trust).compare_exchange(SAME_AS_DEVICE, UPLOAD_ONCE, Relaxed, Relaxed);
        }
    }
    Ok(())
}

/// Whether a fault or a reset has destroyed the elements. It waits for the device to find out.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub extern "C" fn cur_holder_is_lost(holder: &Holder) -> bool {
    let _lock = lock::hold();
    let device = holder.last_value().device.clone();
    let is_loss = |error: Error| matches!(error.kind, Kind::Fault | Kind::Handle);
    holder.on_host().is_none() && beneath_r(true, || device.finish()).is_err_and(is_loss)
}

/// A new handle with the same value.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub extern "C" fn cur_holder_share(holder: &Holder) -> SEXP {
    let _lock = lock::hold();
    new_handle(holder.last_value())
}

/// Sets the holder's `elements`: to `room`, if that is given and no other thread came first. After a
/// failure they stay null, and the next routine returns the error.
///
/// # Safety
/// As for `Holder::download`.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub unsafe extern "C" fn cur_holder_download(holder: &Holder, room: *mut u8, is_r_thread: bool) {
    let _lock = lock::hold();
    // Another thread cannot be stopped by an error, and would try again for each element.
    if is_r_thread || !has_deferred_failure() {
        beneath_r(is_r_thread, || unsafe { holder.download(room) }).unwrap_or_else(defer_failure);
    }
}

/// 1 if the element at `index` is now in `out`, 0 if all should be downloaded, and -1 for a failure.
///
/// # Safety
/// `out` has room for an element.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub unsafe extern "C" fn cur_holder_read_one(
    holder: &Holder,
    index: usize,
    out: *mut u8,
    is_r_thread: bool,
) -> i32 {
    let _lock = lock::hold();
    if !is_r_thread && has_deferred_failure() {
        return -1;
    }
    let outcome = beneath_r(is_r_thread, || unsafe { holder.read_one(index, out) });
    outcome.map_err(defer_failure).map_or(-1, i32::from)
}

/// As many NAs as there are elements, for a thread whose read has failed. Null if there is no room.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub extern "C" fn cur_holder_missing_values(holder: &Holder) -> *mut u8 {
    let _lock = lock::hold();
    if holder.on_host().is_some() {
        return holder.elements.load(Acquire);
    }
    holder.own_room().map_or(std::ptr::null_mut(), |room| {
        // SAFETY: the room is this long, and holds no elements yet.
        let bytes = unsafe { std::slice::from_raw_parts_mut(room, holder.bytes()) };
        holder
            .last_value()
            .ty
            .values_as()
            .generate(bytes, |_| NA_DOUBLE);
        room
    })
}
