//! The driver's entry points, as functions that return a `Result`.
//!
//! cudarc supplies the types, and each signature here is checked against its binding at compile
//! time. Its own loader is not used: that panics on a missing symbol, prefers a toolkit's stub to
//! the driver, and reads a status into an enum, which a newer driver's codes do not fit.

use super::status;
use crate::error::{Error, Result};
use cudarc::driver::sys::{self, *};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

macro_rules! entry_points {
    ($($name:ident($($arg:ident: $ty:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            library: Library,
            $($name: Option<unsafe extern "C" fn($($ty),*) -> u32>,)*
        }

        $(const _: unsafe fn($($ty),*) -> CUresult = sys::$name;)*

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Api {
            pub fn new(library: Library) -> Self {
                Self {
                    // SAFETY: the types are the driver's own, and `library` keeps the code loaded.
                    $($name: unsafe { library.get(stringify!($name)) }.ok().map(|symbol| *symbol),)*
                    library,
                }
            }

            pub fn missing_symbols(&self) -> Vec<&'static str> {
                let symbols = [$((stringify!($name), self.$name.is_none())),*];
                symbols.iter().filter(|symbol| symbol.1).map(|symbol| symbol.0).collect()
            }

            $(
                /// # Safety
                /// As for the driver's function of this name.
                #[inline]
                pub unsafe fn $name(&self, $($arg: $ty),*) -> Result<()> {
                    let function = self.$name.ok_or_else(|| missing(stringify!($name)))?;
                    match unsafe { function($($arg),*) } {
                        0 => Ok(()),
                        status => Err(self.explain(stringify!($name), status)),
                    }
                }
            )*
        }
    };
}

entry_points! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: *mut c_int);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    cuDeviceGetName(name: *mut c_char, len: c_int, device: CUdevice);
    cuDeviceGetUuid(uuid: *mut CUuuid, device: CUdevice);
    cuDeviceGetUuid_v2(uuid: *mut CUuuid, device: CUdevice);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    cuCtxPushCurrent_v2(context: CUcontext);
    cuCtxPopCurrent_v2(context: *mut CUcontext);
    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    cuMemFree_v2(address: CUdeviceptr);
    cuMemHostAlloc(address: *mut *mut c_void, bytes: usize, flags: c_uint);
    cuMemFreeHost(address: *mut c_void);
    cuMemcpyAsync(dst: CUdeviceptr, src: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemsetD8Async(dst: CUdeviceptr, value: u8, bytes: usize, stream: CUstream);
    cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    cuStreamCreateWithPriority(stream: *mut CUstream, flags: c_uint, priority: c_int);
    cuStreamDestroy_v2(stream: CUstream);
    cuStreamQuery(stream: CUstream);
    cuStreamSynchronize(stream: CUstream);
    cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
    cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode);
    cuStreamEndCapture(stream: CUstream, graph: *mut CUgraph);
    cuStreamGetCaptureInfo_v2(
        stream: CUstream, status: *mut CUstreamCaptureStatus, id: *mut cuuint64_t,
        graph: *mut CUgraph, last_nodes: *mut *const CUgraphNode, count: *mut usize
    );
    cuEventCreate(event: *mut CUevent, flags: c_uint);
    cuEventDestroy_v2(event: CUevent);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventQuery(event: CUevent);
    cuEventSynchronize(event: CUevent);
    cuEventElapsedTime(ms: *mut f32, start: CUevent, end: CUevent);
    cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    cuLinkCreate_v2(
        count: c_uint, options: *mut CUjit_option, values: *mut *mut c_void, state: *mut CUlinkState
    );
    cuLinkAddData_v2(
        state: CUlinkState, kind: CUjitInputType, data: *mut c_void, bytes: usize,
        name: *const c_char, count: c_uint, options: *mut CUjit_option, values: *mut *mut c_void
    );
    cuLinkComplete(state: CUlinkState, cubin: *mut *mut c_void, bytes: *mut usize);
    cuLinkDestroy(state: CUlinkState);
    cuModuleUnload(module: CUmodule);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuModuleGetGlobal_v2(
        address: *mut CUdeviceptr, bytes: *mut usize, module: CUmodule, name: *const c_char
    );
    cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction);
    cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);
    cuOccupancyMaxPotentialBlockSize(
        grid: *mut c_int, block: *mut c_int, function: CUfunction, shared_of: CUoccupancyB2DSize,
        shared: usize, limit: c_int
    );
    cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut c_int, function: CUfunction, threads: c_int, shared: usize
    );
    cuLaunchCooperativeKernel(
        function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint,
        block_y: c_uint, block_z: c_uint, shared: c_uint, stream: CUstream,
        params: *mut *mut c_void
    );
    cuLaunchKernel(
        function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint,
        block_y: c_uint, block_z: c_uint, shared: c_uint, stream: CUstream,
        params: *mut *mut c_void, extra: *mut *mut c_void
    );
    cuGraphInstantiateWithFlags(instance: *mut CUgraphExec, graph: CUgraph, flags: u64);
    cuGraphExecKernelNodeSetParams(
        instance: CUgraphExec, node: CUgraphNode, params: *const CUDA_KERNEL_NODE_PARAMS
    );
    cuGraphLaunch(instance: CUgraphExec, stream: CUstream);
    cuGraphExecDestroy(instance: CUgraphExec);
    cuGraphDestroy(graph: CUgraph);
}

/// Runs a driver function that answers through its first argument.
pub fn out_value<T: Default>(call: impl FnOnce(*mut T) -> Result<()>) -> Result<T> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

fn missing(symbol: &str) -> Error {
    Error::driver(format!(
        "The NVIDIA driver is too old for this: it lacks {symbol}. {}",
        status::UPGRADE
    ))
}

impl Api {
    /// `cuDeviceGetAttribute` for a number that the enum may lack. `None` if the driver does too.
    pub fn attribute_by_number(&self, attribute: i32, device: CUdevice) -> Option<i32> {
        type Lookup = unsafe extern "C" fn(*mut c_int, c_int, CUdevice) -> u32;
        let mut value = 0;
        // SAFETY: C takes the attribute as an integer, and the answer goes to a live one.
        unsafe {
            let lookup = self.library.get::<Lookup>("cuDeviceGetAttribute").ok()?;
            (lookup(&mut value, attribute, device) == 0).then_some(value)
        }
    }

    fn status_name(&self, status: u32) -> String {
        type Lookup = unsafe extern "C" fn(u32, *mut *const c_char) -> u32;
        let mut name = std::ptr::null();
        // SAFETY: C takes the status as an integer, and answers with a static string or null.
        unsafe {
            if let Ok(lookup) = self.library.get::<Lookup>("cuGetErrorName") {
                lookup(status, &mut name);
            }
            if name.is_null() {
                return format!("status {status}");
            }
            format!("{} ({status})", CStr::from_ptr(name).to_string_lossy())
        }
    }

    #[cold]
    fn explain(&self, function: &str, status: u32) -> Error {
        status::explain(function, status, || self.status_name(status))
    }
}
