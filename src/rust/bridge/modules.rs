//! Routines that load compiled code, find its kernels and variables, and describe them.

use super::handle::{self, Object};
use super::respond::respond;
use super::value::Value;
use crate::backend::{Code, FUNCTION_DETAILS};
use crate::element::Type;
use crate::error::{Error, Result};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::module::{Module, Traits};
use crate::runtime::core::session;
use crate::runtime::work::kernel::{Loaded, Mirror};
use extendr_api::{List, Robj, extendr, extendr_module};
use std::rc::Rc;

/// A kernel's code on a device where R has loaded it.
pub fn module_on(kernel: Value, device: Value) -> Result<Rc<Module>> {
    let device = session::device(device.number("device")? as i32)?;
    let loaded = handle::kernel(kernel, "kernel")?.loaded_on(&device);
    let module = loaded.map(|loaded| loaded.module.clone());
    module.ok_or_else(|| Error::internal("the kernel is not loaded"))
}

#[extendr]
fn kernel_is_loaded(kernel: Value, device: Value) -> Robj {
    respond(|| {
        let device = session::device(device.number("device")? as i32)?;
        Ok(
            matches!(handle::object(kernel), Some(Object::Kernel(kernel)) if kernel.loaded_on(&device).is_some()),
        )
    })
}

/// `code` is an image, or a loaded kernel that was compiled together with this one. `compiled` is
/// the entry's name, or a list with that `entry`, any of the fields of `Traits`, and `mirrors`. Each
/// of those has the `symbol` of a variable in the code, the `buffer` that it stands for, and
/// `may_change`.
#[extendr]
fn kernel_load(kernel: Value, device: Value, code: Value, compiled: Value) -> Robj {
    respond(|| {
        let kernel = handle::kernel(kernel, "kernel")?;
        let entry = compiled
            .field("entry")
            .given()
            .unwrap_or(compiled)
            .text("entry")?;
        let module = if code.is_pointer() {
            Rc::new(module_on(code, device)?.sibling(kernel.name.clone(), entry)?)
        } else {
            let device = session::device(device.number("device")? as i32)?;
            let bytes = code.source("image")?.bytes().unwrap_or_default();
            Module::load(&device, kernel.name.clone(), &Code::Image { bytes, entry })?
        };
        let limit = |name| compiled.field(name).as_number().map(|number| number as u32);
        let module = Rc::new(module.with_traits(&Traits {
            max_threads: limit("max_threads"),
            static_shared: limit("static_shared"),
            cooperative: compiled.field("cooperative").flag("").unwrap_or(false),
        }));
        let mirrors = compiled
            .field("mirrors")
            .items()
            .map(|mirror| read_mirror(&module, mirror));
        let mirrors = mirrors.collect::<Result<_>>()?;
        kernel.keep(Loaded { module, mirrors });
        Ok(())
    })
}

fn read_mirror(module: &Rc<Module>, mirror: Value) -> Result<Mirror> {
    let shared = handle::any_buffer(mirror.field("buffer"), "buffer")?;
    Ok(Mirror {
        own: Buffer::variable(module, mirror.field("symbol").text("symbol")?, shared.ty)?,
        shared,
        may_change: mirror.field("may_change").flag("may_change")?,
    })
}

/// A buffer over a variable of the code that `kernel` is in.
#[extendr]
fn kernel_variable(kernel: Value, device: Value, symbol: Value, ty: Value) -> Robj {
    respond(|| {
        let ty: Type = ty.element_type("type")?;
        Buffer::variable(&module_on(kernel, device)?, symbol.text("symbol")?, ty)
            .map(Object::Buffer)
    })
}

/// NA for what the device does not have.
#[extendr]
fn cudaFuncGetAttributes(kernel: Value, device: Value) -> Robj {
    respond(|| {
        let module = module_on(kernel, device)?;
        let function = module.function();
        let used = [
            ("maxThreadsPerBlock", Some(function.max_threads)),
            ("numRegs", function.registers),
            ("sharedSizeBytes", function.static_shared),
            ("maxDynamicSharedSizeBytes", Some(module.shared_room())),
        ];
        let used = used.map(|(name, value)| (name, value.map(|value| value as i32)));
        let fields = used
            .into_iter()
            .chain(FUNCTION_DETAILS.into_iter().zip(function.details));
        let fields = fields.map(|(name, value)| (name, Robj::from(value)));
        Ok(List::from_pairs(fields.collect::<Vec<_>>()))
    })
}

#[extendr]
fn kernel_occupancy(kernel: Value, device: Value, threads: Value, shared: Value) -> Robj {
    respond(|| {
        let (threads, shared) = (threads.count("block")?, shared.count("shared")?);
        Ok(module_on(kernel, device)?.occupancy(threads, shared)? as i32)
    })
}

extendr_module! {
    mod modules;
    fn kernel_is_loaded;
    fn kernel_load;
    fn kernel_variable;
    fn cudaFuncGetAttributes;
    fn kernel_occupancy;
}
