//! Loading a kernel onto a card.

use super::api::out_value;
use super::context::Current;
use super::{ptx, status};
use crate::backend::{
    Address, Code, DETAILS, FUNCTION_DETAILS, Function, Handle, Properties, Resource,
};
use crate::error::{Error, Result};
use cudarc::driver::sys::CUfunction_attribute::{self, *};
use std::ffi::CString;

/// Larger blocks reach no better occupancy, and leave small problems on few multiprocessors.
const AUTOMATIC_BLOCK_LIMIT: i32 = 256;

/// The attribute behind each of `backend::FUNCTION_DETAILS`.
const DETAIL_ATTRIBUTES: [CUfunction_attribute; FUNCTION_DETAILS.len()] = [
    CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_PTX_VERSION,
    CU_FUNC_ATTRIBUTE_BINARY_VERSION,
];

/// What loading needs to know of a card and its driver.
pub struct Target {
    driver_version: i32,
    compute_capability: Option<(u32, u32)>,
    resident_threads: u32,
    shared_opt_in: u32,
}

impl Target {
    pub fn new(driver_version: i32, properties: &Properties) -> Self {
        let mut details = DETAILS.into_iter().zip(properties.details);
        let resident_threads = details.find(|detail| detail.0 == "maxThreadsPerMultiProcessor");
        Self {
            driver_version,
            compute_capability: properties.compute_capability,
            resident_threads: resident_threads.and_then(|detail| detail.1).unwrap_or(0) as u32,
            shared_opt_in: properties.shared_opt_in,
        }
    }

    /// Only built-ins are refused: copies and compiled kernels may still work.
    fn check_runs(&self, ptx: &str) -> Result<()> {
        if let Some((card, oldest)) = self.compute_capability.zip(ptx::oldest_card(ptx))
            && card < oldest
        {
            return Err(Error::driver(format!(
                "This card is too old for cur's built-in kernels: it has compute capability \
                 {}.{}, and they need {}.{}. Use another card, or the CPU with \
                 cudaSetDevice(\"cpu\").",
                card.0, card.1, oldest.0, oldest.1
            )));
        }
        if Some(self.driver_version) < ptx::oldest_driver(ptx) {
            return Err(Error::driver(format!(
                "The NVIDIA driver is too old for cur's built-in kernels: it supports only CUDA \
                 {}.{}. {}",
                self.driver_version / 1000,
                self.driver_version % 1000 / 10,
                status::UPGRADE
            )));
        }
        Ok(())
    }
}

pub fn load(current: &Current, code: &Code, target: &Target) -> Result<Function> {
    let (mut image, entry) = match *code {
        Code::Builtin { ptx, entry, .. } => {
            target.check_runs(ptx)?;
            let kernel = ptx::with_one_entry(ptx, entry);
            (
                ptx::with_fitted_bounds(kernel, target.resident_threads).into_bytes(),
                entry,
            )
        }
        Code::Image { bytes, entry } => (bytes.to_vec(), entry),
    };
    image.push(0);
    // SAFETY: the image is a whole cubin, or PTX that ends in the zero added above.
    let module =
        out_value(|out| unsafe { current.api.cuModuleLoadData(out, image.as_ptr().cast()) })?;
    // SAFETY: the module has just been loaded, and nothing else knows of it.
    unsafe {
        find_function(current, module as Handle, entry, target)
            .inspect_err(|_| current.destroy(Resource::Module(module as Handle)))
    }
}

pub unsafe fn find_function(
    current: &Current,
    module: Handle,
    entry: &str,
    target: &Target,
) -> Result<Function> {
    let (api, entry) = (current.api, CString::new(entry).map_err(Error::internal)?);
    // SAFETY: the module is loaded, and each answer goes to memory of its size.
    unsafe {
        let function = out_value(|out| api.cuModuleGetFunction(out, module as _, entry.as_ptr()))?;
        let attribute =
            |which| out_value(|out| api.cuFuncGetAttribute(out, which, function)).map(|n| n as u32);
        let static_shared = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        // Without this, a launch may ask for only 48 KiB.
        let dynamic_shared = target.shared_opt_in.saturating_sub(static_shared) as i32;
        api.cuFuncSetAttribute(
            function,
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            dynamic_shared,
        )?;
        let best_threads = out_value(|out| {
            api.cuOccupancyMaxPotentialBlockSize(
                &mut 0,
                out,
                function,
                None,
                0,
                AUTOMATIC_BLOCK_LIMIT,
            )
        })?;
        Ok(Function {
            module,
            handle: function as Handle,
            registers: Some(attribute(CU_FUNC_ATTRIBUTE_NUM_REGS)?),
            static_shared: Some(static_shared),
            max_threads: attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            best_threads: best_threads.max(1) as u32,
            cooperative: false,
            details: DETAIL_ATTRIBUTES.map(|which| attribute(which).ok().map(|n| n as i32)),
        })
    }
}

pub unsafe fn find_variable(
    current: &Current,
    module: Handle,
    symbol: &str,
) -> Result<(Address, usize)> {
    let (symbol, mut address, mut bytes) = (CString::new(symbol).map_err(Error::internal)?, 0, 0);
    // SAFETY: the module is loaded, and both answers go to live integers.
    unsafe {
        current
            .api
            .cuModuleGetGlobal_v2(&mut address, &mut bytes, module as _, symbol.as_ptr())
    }?;
    Ok((address, bytes))
}

pub unsafe fn occupancy(
    current: &Current,
    function: Handle,
    threads: usize,
    shared: usize,
) -> Result<usize> {
    // SAFETY: the function is loaded, and the answer goes to a live integer.
    let blocks = out_value(|out| unsafe {
        current.api.cuOccupancyMaxActiveBlocksPerMultiprocessor(
            out,
            function as _,
            threads as i32,
            shared,
        )
    })?;
    Ok(blocks as usize)
}
