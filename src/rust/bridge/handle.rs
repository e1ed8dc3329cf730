//! External pointers that own a runtime object.

use super::r;
use super::value::Value;
use crate::error::{Error, Result};
use crate::runtime::buffer::Buffer;
use crate::runtime::device::Device;
use crate::runtime::event::Event;
use crate::runtime::graph::Graph;
use crate::runtime::kernel::Kernel;
use crate::runtime::map::Operand;
use crate::runtime::stream::Stream;
use extendr_api::SEXP;
use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::rc::Rc;

#[derive(Clone)]
pub enum Object {
    Buffer(Rc<Buffer>),
    Stream(Rc<Stream>),
    Event(Rc<Event>),
    Graph(Rc<Graph>),
    Instance(Rc<Graph>),
    Kernel(Rc<Kernel>),
    /// By the function of this name.
    Destroyed(&'static str),
}

const CLASSES: [&[&str]; 7] = [
    &["cuda_device_memory"],
    &["cuda_host_memory", "cuda_device_memory"],
    &["cuda_stream", "cuda_handle"],
    &["cuda_event", "cuda_handle"],
    &["cuda_graph", "cuda_handle"],
    &["cuda_graph_exec", "cuda_handle"],
    &["cuda_kernel_handle", "cuda_handle"],
];

/// Marks a pointer as cur's, and is saved with it. The number is the version of the saved form.
const TAG: &CStr = c"cur_handle_1";

thread_local! {
    static TAG_SYMBOL: Value = Value::symbol(TAG);
    static CLASS_VECTORS: [Cell<Option<SEXP>>; CLASSES.len()] = const { [const { Cell::new(None) }; CLASSES.len()] };
}

fn class_vector(index: usize) -> SEXP {
    // SAFETY: the vector is preserved before anything else is allocated.
    let make = || unsafe {
        let classes = r::Rf_allocVector(r::STRSXP, CLASSES[index].len() as isize);
        r::R_PreserveObject(classes);
        for (position, class) in CLASSES[index].iter().enumerate() {
            let class =
                r::Rf_mkCharLenCE(class.as_ptr().cast(), class.len() as i32, r::CHARSXP_UTF8);
            r::SET_STRING_ELT(classes, position as isize, class);
        }
        classes
    };
    CLASS_VECTORS.with(|cache| {
        let classes = cache[index].get().unwrap_or_else(make);
        cache[index].set(Some(classes));
        classes
    })
}

extern "C" fn finalize(pointer: SEXP) {
    // SAFETY: the address is the box made in `wrap`, and is cleared so that it is dropped once.
    unsafe {
        let address = r::R_ExternalPtrAddr(pointer).cast::<RefCell<Object>>();
        r::R_ClearExternalPtr(pointer);
        if !address.is_null() {
            let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                drop(Box::from_raw(address))
            }));
        }
    }
}

impl Object {
    /// A new external pointer, which nothing protects yet.
    pub fn wrap(self) -> Value {
        let class = class_vector(match &self {
            Self::Buffer(buffer) => buffer.is_pinned().into(),
            Self::Stream(_) => 2,
            Self::Event(_) => 3,
            Self::Graph(_) => 4,
            Self::Instance(_) => 5,
            Self::Kernel(_) | Self::Destroyed(_) => 6,
        });
        let (tag, address) = (
            TAG_SYMBOL.with(|tag| tag.0),
            Box::into_raw(Box::new(RefCell::new(self))),
        );
        // SAFETY: the pointer is protected while its finalizer and class are allocated.
        unsafe {
            let pointer = r::Rf_protect(r::R_MakeExternalPtr(address.cast(), tag, Value::null().0));
            r::R_RegisterCFinalizerEx(pointer, finalize, 0);
            r::Rf_classgets(pointer, class);
            r::Rf_unprotect(1);
            Value(pointer)
        }
    }

    pub fn device(&self) -> Option<&Rc<Device>> {
        match self {
            Self::Buffer(buffer) => Some(&buffer.device),
            Self::Stream(stream) => Some(stream.device()),
            Self::Event(event) => Some(event.device()),
            Self::Graph(graph) | Self::Instance(graph) => Some(graph.device()),
            Self::Kernel(_) | Self::Destroyed(_) => None,
        }
    }
}

macro_rules! accessors {
    ($($method:ident: $variant:ident($ty:ty), $wanted:literal;)*) => {$(
        pub fn $method(self, name: &str) -> Result<Rc<$ty>> {
            match self.live_object(name, $wanted)? {
                Object::$variant(object) => Ok(object),
                _ => Err(self.refuse(name, $wanted)),
            }
        }
    )*};
}

impl Value {
    pub fn is_pointer(self) -> bool {
        self.kind() == r::EXTPTRSXP
    }

    pub fn is_handle(self) -> bool {
        // SAFETY: it is an external pointer.
        self.is_pointer() && TAG_SYMBOL.with(|tag| tag.0 == unsafe { r::R_ExternalPtrTag(self.0) })
    }

    fn cell(&self) -> Option<&RefCell<Object>> {
        // SAFETY: a pointer with cur's tag holds null or the box made in `wrap`.
        self.is_handle().then(|| unsafe {
            r::R_ExternalPtrAddr(self.0)
                .cast::<RefCell<Object>>()
                .as_ref()
        })?
    }

    /// `None` for anything but a handle made in this process.
    pub fn object(self) -> Option<Object> {
        self.cell().map(|cell| cell.borrow().clone())
    }

    /// Lets go of the object, which whatever depends on it may still keep.
    pub fn destroy(self, by: &'static str) {
        self.cell().map(|cell| cell.replace(Object::Destroyed(by)));
    }

    fn live_object(self, name: &str, wanted: &str) -> Result<Object> {
        let refuse = |problem: &str| Err(Error::handle(format!("`{name}` {problem}")));
        match self.object() {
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
            None if self.is_handle() => refuse(
                "was restored from a file or sent from another process, and what is on a device does not \
                 travel with it. Save or send `to_host(x)` instead, and create buffers, streams and \
                 graphs where they are used.",
            ),
            None if self.is_pointer() => refuse(&format!(
                "is an external pointer that cur did not make. Pass {wanted}."
            )),
            None => Err(self.refuse(name, wanted)),
        }
    }

    accessors! {
        buffer: Buffer(Buffer), "a buffer from cudaMalloc() or to_device()";
        stream: Stream(Stream), "a stream from cudaStreamCreate()";
        event: Event(Event), "an event from cudaEventCreate()";
        graph: Graph(Graph), "a graph from cudaStreamEndCapture()";
        instance: Instance(Graph), "an instance from cudaGraphInstantiate() or cuda_capture()";
        kernel: Kernel(Kernel), "a kernel from cuda_kernel()";
    }

    /// `None` for NULL, the current stream.
    pub fn optional_stream(self, name: &str) -> Result<Option<Rc<Stream>>> {
        self.given().map(|stream| stream.stream(name)).transpose()
    }

    /// A buffer or an R vector.
    pub fn operand<'a>(self, name: &str) -> Result<Operand<'a>> {
        match self.storage() {
            Some(_) => self.source(name).map(Operand::Host),
            None if self.is_pointer() => self.buffer(name).map(Operand::Buffer),
            None => Err(self.refuse(
                name,
                "a buffer, or an integer, double, logical or raw vector",
            )),
        }
    }

    /// What R keeps with a handle: a buffer's attributes.
    pub fn shape(self) -> Self {
        // SAFETY: it is an external pointer.
        if self.is_handle() {
            Self(unsafe { r::R_ExternalPtrProtected(self.0) })
        } else {
            Self::null()
        }
    }

    pub fn set_shape(self, shape: Self) {
        assert!(self.is_handle());
        // SAFETY: it is an external pointer.
        unsafe { r::R_SetExternalPtrProtected(self.0, shape.0) };
    }
}
