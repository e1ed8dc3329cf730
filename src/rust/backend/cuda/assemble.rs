//! Having the driver compile PTX without loading it. That touches no stream and none of the card's
//! memory, so any thread may do it at any time.

use super::api::out_value;
use super::context::Context;
use super::driver::Driver;
use crate::error::{Error, Result};
use cudarc::driver::sys::CUjitInputType::CU_JIT_INPUT_PTX;
use std::ffi::CString;
use std::ptr::null_mut;

/// The cubin for one card. The driver keeps it in its own cache.
pub fn assemble(driver: &'static Driver, ordinal: i32, ptx: &str) -> Result<Vec<u8>> {
    let text = CString::new(ptx).map_err(Error::internal)?;
    let context = Context::retain(driver, ordinal)?;
    let current = context.enter()?;
    let (api, mut cubin, mut bytes) = (current.api, null_mut(), 0);
    // SAFETY: the text ends in a zero and is only read, and the cubin lasts as long as the state.
    unsafe {
        let state = out_value(|out| api.cuLinkCreate_v2(0, null_mut(), null_mut(), out))?;
        let (data, size, name) = (text.as_ptr() as _, ptx.len() + 1, c"cur".as_ptr());
        let image = api
            .cuLinkAddData_v2(
                state,
                CU_JIT_INPUT_PTX,
                data,
                size,
                name,
                0,
                null_mut(),
                null_mut(),
            )
            .and_then(|()| api.cuLinkComplete(state, &mut cubin, &mut bytes))
            .map(|()| std::slice::from_raw_parts(cubin.cast(), bytes).to_vec());
        api.cuLinkDestroy(state).and(image)
    }
}
