//! A card's primary context, and the driver calls that work inside it.
//!
//! SAFETY, throughout: the unsafe methods have the contract of `Backend`, and each of the driver's
//! answers goes to memory of its size.

use super::api::{Api, out_value};
use super::driver::Driver;
use super::status;
use crate::backend::{Address, Handle, Marker, Op, Resource, Space, process};
use crate::error::Result;
use cudarc::driver::sys::{self, CUdevice, CUevent_flags, CUstream_flags};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

/// The runtime orders streams itself.
const STREAM_FLAGS: u32 = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;

/// Other libraries, such as torch, share the primary context, so cur never resets it.
pub struct Context {
    api: &'static Api,
    device: CUdevice,
    handle: Handle,
}

/// The context, current on this thread until dropped. Then the earlier one is current again.
pub struct Current {
    pub api: &'static Api,
}

impl Context {
    pub fn retain(driver: &'static Driver, ordinal: i32) -> Result<Self> {
        let (api, device) = (&driver.api, driver.device(ordinal)?);
        let handle = out_value(|out| unsafe { api.cuDevicePrimaryCtxRetain(out, device) })?;
        Ok(Self {
            api,
            device,
            handle: handle as Handle,
        })
    }

    pub fn enter(&self) -> Result<Current> {
        unsafe { self.api.cuCtxPushCurrent_v2(self.handle as _) }?;
        Ok(Current { api: self.api })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let _ = unsafe { self.api.cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        let _ = out_value(|out| unsafe { self.api.cuCtxPopCurrent_v2(out) });
    }
}

impl Current {
    pub fn allocate(&self, bytes: usize, space: Space) -> Result<Address> {
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        match space {
            Space::Device => out_value(|out| unsafe { self.api.cuMemAlloc_v2(out, bytes) }),
            Space::Pinned => {
                Ok(
                    out_value(|out| unsafe { self.api.cuMemHostAlloc(out, bytes, flags) })?
                        as Address,
                )
            }
        }
    }

    pub fn create_stream(&self) -> Result<Handle> {
        Ok(out_value(|out| unsafe { self.api.cuStreamCreate(out, STREAM_FLAGS) })? as Handle)
    }

    /// The driver brings the priority into the card's range.
    pub fn create_stream_with_priority(&self, priority: i32) -> Result<Handle> {
        let create = |out| unsafe {
            self.api
                .cuStreamCreateWithPriority(out, STREAM_FLAGS, priority)
        };
        Ok(out_value(create)? as Handle)
    }

    pub fn create_event(&self, timed: bool) -> Result<Handle> {
        let flags = if timed {
            0
        } else {
            CUevent_flags::CU_EVENT_DISABLE_TIMING as u32
        };
        Ok(out_value(|out| unsafe { self.api.cuEventCreate(out, flags) })? as Handle)
    }

    /// A failure here is a fault's echo, which the next call reports.
    pub unsafe fn destroy(&self, resource: Resource) {
        unsafe {
            let _ = match resource {
                Resource::Instance(handle) => self.api.cuGraphExecDestroy(handle as _),
                Resource::Graph(handle) => self.api.cuGraphDestroy(handle as _),
                Resource::Event(handle) => self.api.cuEventDestroy_v2(handle as _),
                Resource::Stream(handle) => self.api.cuStreamDestroy_v2(handle as _),
                Resource::Module(handle) => self.api.cuModuleUnload(handle as _),
                Resource::Memory(address) => self.api.cuMemFree_v2(address),
                Resource::Pinned(address) => self.api.cuMemFreeHost(address as _),
            };
        }
    }

    pub unsafe fn submit(&self, stream: Handle, op: &Op) -> Result<()> {
        unsafe {
            let (api, stream) = (self.api, stream as sys::CUstream);
            match *op {
                Op::Copy { dst, src, bytes } => api.cuMemcpyAsync(dst, src, bytes, stream),
                Op::Fill { dst, value, bytes } => api.cuMemsetD8Async(dst, value, bytes, stream),
                Op::Record(event) => api.cuEventRecord(event as _, stream),
                Op::Await(event) => api.cuStreamWaitEvent(stream, event as _, 0),
                Op::Replay(instance) => api.cuGraphLaunch(instance as _, stream),
                Op::Launch(ref launch) => {
                    let ([gx, gy, gz], [bx, by, bz]) = (launch.grid, launch.block);
                    let (function, shared) = (launch.function as _, launch.shared);
                    let mut params = launch.params.pointers();
                    let params = params.as_mut_ptr().cast();
                    if launch.cooperative {
                        return api.cuLaunchCooperativeKernel(
                            function, gx, gy, gz, bx, by, bz, shared, stream, params,
                        );
                    }
                    api.cuLaunchKernel(
                        function,
                        gx,
                        gy,
                        gz,
                        bx,
                        by,
                        bz,
                        shared,
                        stream,
                        params,
                        null_mut(),
                    )
                }
            }
        }
    }

    pub unsafe fn is_done(&self, marker: Marker) -> Result<bool> {
        unsafe {
            let outcome = match marker {
                Marker::Stream(stream) => self.api.cuStreamQuery(stream as _),
                Marker::Event(event) => self.api.cuEventQuery(event as _),
            };
            match outcome {
                Err(error) if status::of(&error) == Some(status::NOT_READY) => Ok(false),
                other => other.map(|()| true),
            }
        }
    }

    /// The driver's own waits cannot be interrupted, so this polls: at first without a pause, then
    /// with pauses that add at most a hundredth to the wait.
    pub unsafe fn wait(&self, marker: Marker) -> Result<()> {
        unsafe {
            let start = Instant::now();
            while !self.is_done(marker)? {
                process::check_interrupt()?;
                let waited = start.elapsed();
                if waited > Duration::from_millis(50) {
                    std::thread::sleep((waited / 200).min(Duration::from_millis(5)));
                }
            }
            // Returns at once, and is what prints a kernel's printf() output.
            self.block_on(marker)
        }
    }

    /// For work that is known to be brief.
    pub unsafe fn block_on(&self, marker: Marker) -> Result<()> {
        unsafe {
            match marker {
                Marker::Stream(stream) => self.api.cuStreamSynchronize(stream as _),
                Marker::Event(event) => self.api.cuEventSynchronize(event as _),
            }
        }
    }

    pub unsafe fn elapsed_ms(&self, start: Handle, end: Handle) -> Result<f64> {
        unsafe {
            Ok(out_value(|out| self.api.cuEventElapsedTime(out, start as _, end as _))?.into())
        }
    }
}

/// Resources that are destroyed together.
pub struct Temporaries<'a> {
    current: &'a Current,
    resources: Vec<Resource>,
}

impl<'a> Temporaries<'a> {
    pub fn new(current: &'a Current) -> Self {
        Self {
            current,
            resources: Vec::new(),
        }
    }

    pub fn stream(&mut self) -> Result<Handle> {
        self.current
            .create_stream()
            .inspect(|&stream| self.resources.push(Resource::Stream(stream)))
    }

    pub fn event(&mut self, timed: bool) -> Result<Handle> {
        self.current
            .create_event(timed)
            .inspect(|&event| self.resources.push(Resource::Event(event)))
    }

    /// Hands the resources to a longer-lived owner.
    pub fn keep(mut self) -> Vec<Resource> {
        std::mem::take(&mut self.resources)
    }
}

impl Drop for Temporaries<'_> {
    fn drop(&mut self) {
        self.resources
            .iter()
            .for_each(|&resource| unsafe { self.current.destroy(resource) });
    }
}
