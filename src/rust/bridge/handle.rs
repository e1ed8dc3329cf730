//! External pointers that own a runtime object.

use super::r;
use super::value::Value;
use crate::bench::graph::Trial;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::lock::{self, Locked};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::work::event::Event;
use crate::runtime::work::graph::{Graph, Instance};
use crate::runtime::work::kernel::Kernel;
use crate::runtime::work::operand::Operand;
use crate::runtime::work::stream::Stream;
use crate::runtime::work::view;
use extendr_api::{GetSexp, Robj, SEXP};
use std::cell::RefCell;
use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

#[derive(Clone)]
pub enum Object {
    Buffer(Rc<Buffer>),
    Stream(Rc<Stream>),
    Event(Rc<Event>),
    Graph(Rc<Graph>),
    Instance(Rc<Instance>),
    Kernel(Rc<Kernel>),
    Trial(Rc<RefCell<Trial>>),
    /// By the function of this name.
    Destroyed(&'static str),
}

type Class = &'static [&'static str];

/// Marks a pointer as cur's, and is saved with it. The number is the version of the saved form.
const TAG: &CStr = c"cur_handle_1";

static TAG_SYMBOL: Locked<Value<'static>> = Locked::starting_as(|| Value::symbol(TAG));
/// Each class that has been used, as an R vector.
static CLASS_VECTORS: Locked<RefCell<Vec<(Class, Robj)>>> = Locked::new();

/// It is protected for good.
pub fn class_vector(class: Class) -> SEXP {
    let known = &CLASS_VECTORS;
    let position = known.borrow().iter().position(|(other, _)| *other == class);
    let position = position.unwrap_or_else(|| {
        let vector = Robj::from(class.to_vec());
        known.borrow_mut().push((class, vector));
        known.borrow().len() - 1
    });
    // SAFETY: the list keeps the object.
    unsafe { known.borrow()[position].1.get() }
}

/// # Safety
/// `pointer` is a handle.
unsafe extern "C" fn finalize(pointer: SEXP) {
    let _lock = lock::hold();
    // SAFETY: the address is the box made below, and is cleared so that it is dropped once.
    unsafe {
        let address = r::R_ExternalPtrAddr(pointer).cast::<RefCell<Object>>();
        r::R_ClearExternalPtr(pointer);
        if !address.is_null() {
            let _ = catch_unwind(AssertUnwindSafe(|| drop(Box::from_raw(address))));
        }
    }
}

/// The caller must protect it.
fn new_pointer(object: Object) -> SEXP {
    let tag = TAG_SYMBOL.sexp();
    let address = Box::into_raw(Box::new(RefCell::new(object)));
    // SAFETY: the pointer is protected while its finalizer is allocated.
    unsafe {
        let pointer = r::Rf_protect(r::R_MakeExternalPtr(address.cast(), tag, r::R_NilValue));
        r::R_RegisterCFinalizerEx(pointer, Some(finalize), r::Rboolean::FALSE);
        r::Rf_unprotect(1);
        pointer
    }
}

impl From<Object> for Robj {
    fn from(object: Object) -> Self {
        let class = class_vector(object.class());
        // SAFETY: the handle protects the pointer while its class is set.
        unsafe {
            let handle = Self::from_sexp(new_pointer(object));
            r::Rf_setAttrib(handle.get(), r::R_ClassSymbol, class);
            handle
        }
    }
}

impl Object {
    fn class(&self) -> Class {
        match self {
            Self::Buffer(buffer) if buffer.is_pinned() => {
                &["cuda_host_memory", "cuda_device_memory"]
            }
            Self::Buffer(_) => &["cuda_device_memory"],
            Self::Stream(_) => &["cuda_stream", "cuda_handle"],
            Self::Event(_) => &["cuda_event", "cuda_handle"],
            Self::Graph(_) => &["cuda_graph", "cuda_handle"],
            Self::Instance(_) => &["cuda_graph_exec", "cuda_handle"],
            Self::Kernel(_) => &["cuda_kernel_handle", "cuda_handle"],
            Self::Trial(_) | Self::Destroyed(_) => &["cuda_handle"],
        }
    }

    pub fn device(&self) -> Option<&Rc<Device>> {
        match self {
            Self::Buffer(buffer) => Some(&buffer.device),
            Self::Stream(stream) => Some(stream.device()),
            Self::Event(event) => Some(event.device()),
            Self::Graph(graph) => Some(graph.device()),
            Self::Instance(instance) => Some(instance.graph.device()),
            Self::Kernel(_) | Self::Trial(_) | Self::Destroyed(_) => None,
        }
    }
}

pub fn is_handle(x: Value) -> bool {
    // SAFETY: it is an external pointer.
    x.is_pointer() && TAG_SYMBOL.sexp() == unsafe { r::R_ExternalPtrTag(x.sexp()) }
}

fn cell(x: Value<'_>) -> Option<&RefCell<Object>> {
    // SAFETY: a pointer with cur's tag holds null, or a box that lives as long as it does.
    is_handle(x).then(|| unsafe {
        r::R_ExternalPtrAddr(x.sexp())
            .cast::<RefCell<Object>>()
            .as_ref()
    })?
}

/// `None` for anything but a handle made in this process.
pub fn object(x: Value) -> Option<Object> {
    cell(x).map(|cell| cell.borrow().clone())
}

/// Lets go of the object, which whatever depends on it may still keep.
pub fn destroy(x: Value, by: &'static str) {
    cell(x).map(|cell| cell.replace(Object::Destroyed(by)));
}

fn live_object(x: Value, name: &str, wanted: &str) -> Result<Object> {
    let refuse = |problem: &str| Err(Error::handle(format!("`{name}` {problem}")));
    match object(x) {
        Some(Object::Destroyed(by)) => {
            refuse(&format!("was destroyed by {by}(). Create a new one."))
        }
        Some(Object::Buffer(buffer)) if buffer.is_freed() => {
            refuse("was freed by cudaFree(). Allocate a new buffer.")
        }
        Some(object) => object
            .device()
            .map_or(Ok(()), |device| device.check())
            .map(|()| object),
        None if is_handle(x) => refuse(
            "was restored from a file or sent from another process, and what is on a device does not \
             travel with it. Save or send `to_host(x)` instead, and create buffers, streams and \
             graphs where they are used.",
        ),
        None if x.is_pointer() => refuse(&format!(
            "is an external pointer that cur did not make. Pass {wanted}."
        )),
        None => Err(x.refuse(name, wanted)),
    }
}

/// Defines functions that give the live object behind an argument, or an error that names it.
macro_rules! accessors {
    ($($function:ident: $variant:ident($ty:ty), $wanted:literal;)*) => {$(
        pub fn $function(x: Value, name: &str) -> Result<Rc<$ty>> {
            match live_object(x, name, $wanted)? {
                Object::$variant(object) => Ok(object),
                _ => Err(x.refuse(name, $wanted)),
            }
        }
    )*};
}

accessors! {
    any_buffer: Buffer(Buffer), "a buffer from cudaMalloc() or to_device()";
    stream: Stream(Stream), "a stream from cudaStreamCreate()";
    event: Event(Event), "an event from cudaEventCreate()";
    graph: Graph(Graph), "a graph from cudaStreamEndCapture()";
    instance: Instance(Instance), "an instance from cudaGraphInstantiate() or cuda_capture()";
    kernel: Kernel(Kernel), "a kernel from cuda_kernel()";
    trial: Trial(RefCell<Trial>), "a trial of bench_graph()";
}

/// A buffer for one of cur's own kernels to read. `any_buffer` gives one to move or to write.
pub fn buffer(x: Value, name: &str) -> Result<Rc<Buffer>> {
    let buffer = any_buffer(x, name)?;
    if buffer.ty == Type::Complex {
        return Err(Error::unsupported(format!(
            "`{name}` is a complex buffer, which only transfers and kernels take. Use to_host(), \
             or write a kernel with cuda_kernel()."
        )));
    }
    view::aligned(buffer)
}

/// `None` for the current stream, which is NULL or, as in C, 0.
pub fn optional_stream(x: Value, name: &str) -> Result<Option<Rc<Stream>>> {
    let given = x.given().filter(|x| x.as_number() != Some(0.0));
    given.map(|x| stream(x, name)).transpose()
}

/// A buffer or an R vector for one of cur's own kernels to read.
pub fn operand<'a>(x: Value<'a>, name: &str) -> Result<Operand<'a>> {
    match x.storage() {
        Some(_) => x.source(name).map(Operand::Host),
        None if x.is_pointer() => buffer(x, name).map(Operand::Buffer),
        None => Err(x.refuse(
            name,
            "a buffer, or an integer, double, logical or raw vector",
        )),
    }
}

/// The same for a copy or a user's kernel: of any type, and just where it is.
pub fn any_operand<'a>(x: Value<'a>, name: &str) -> Result<Operand<'a>> {
    match x.any_storage() {
        Some(_) => x.any_source(name).map(Operand::Host),
        None if x.is_pointer() => any_buffer(x, name).map(Operand::Buffer),
        None => operand(x, name),
    }
}

/// What R keeps with a buffer to restore its attributes: see `shape_of()` in R/cuda-transfer.R.
pub fn shape(x: Value<'_>) -> Value<'_> {
    if !is_handle(x) {
        return Value::null();
    }
    // SAFETY: the external pointer protects it.
    unsafe { Value::from_sexp(r::R_ExternalPtrProtected(x.sexp())) }
}

pub fn set_shape(x: Value, shape: Value) {
    assert!(is_handle(x));
    // SAFETY: it is an external pointer.
    unsafe { r::R_SetExternalPtrProtected(x.sexp(), shape.sexp()) };
}
