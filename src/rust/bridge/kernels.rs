//! Routines that launch compiled kernels.
//!
//! A launch answers with a device's number if the kernel must first be loaded there, and with NA
//! if its handle is dead, as after `readRDS()`. R then compiles, loads, and calls again.
//! One that was made answers NULL, or TRUE if it writes to a new result, which may be a mistake.

use super::device_vector;
use super::handle::{self, Object};
use super::modules::module_on;
use super::respond::{respond, respond_raw};
use super::settings::{self, device_of};
use super::value::{Value, as_count};
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::vector::evaluate;
use crate::runtime::work::geometry::{Extent, Request};
use crate::runtime::work::kernel::Kernel;
use crate::runtime::work::operand::Operand;
use crate::runtime::work::parameter::{Layout, Parameter, Scalar};
use crate::runtime::work::stream;
use extendr_api::{Robj, SEXP, extendr, extendr_module, list};

const NA_INTEGER: i32 = i32::MIN;

/// `parameters` has the columns name, declared, type, pointer, const and size.
#[extendr]
fn kernel_new(name: Value, parameters: Value) -> Robj {
    respond(|| {
        let text = |column, row| {
            parameters
                .field(column)
                .text_at(row)
                .ok_or_else(|| Error::internal(format!("no {column} for a parameter")))
        };
        let number = |column, row| {
            parameters
                .field(column)
                .source(column)
                .map(|values| values.get(row))
        };
        let parameters = (0..parameters.field("name").len()).map(|row| {
            Ok(Parameter {
                name: text("name", row)?.into(),
                declared: text("declared", row)?.into(),
                scalar: Scalar::parse(text("type", row)?),
                layout: Layout::parse(text("type", row)?),
                pointer: number("pointer", row)? != 0.0,
                constant: number("const", row)? != 0.0,
                size: number("size", row)? as usize,
            })
        });
        Ok(Object::Kernel(Kernel::new(
            name.text("name")?,
            parameters.collect::<Result<_>>()?,
        )))
    })
}

fn extent(value: Value, name: &str) -> Result<Option<Extent>> {
    let Some(value) = value.given() else {
        return Ok(None);
    };
    let refuse = || value.refuse(name, "one to three whole numbers that are not negative");
    let sizes = value
        .source(name)
        .ok()
        .filter(|sizes| (1..=3).contains(&sizes.len) && sizes.ty != Type::Logical)
        .ok_or_else(refuse)?;
    let mut extent = [1; 3];
    for (axis, size) in extent.iter_mut().enumerate().take(sizes.len) {
        *size = as_count(sizes.get(axis)).ok_or_else(refuse)?;
    }
    Ok(Some(extent))
}

fn request(n: Value, grid: Value, block: Value, shared: Value) -> Result<Request> {
    let shared = shared
        .given()
        .map_or(Ok(0), |shared| shared.count(".shared"))?;
    Ok(Request {
        n: extent(n, ".n")?,
        grid: extent(grid, ".grid")?,
        block: extent(block, ".block")?,
        shared,
    })
}

/// The grid, block and shared memory that a launch would have on a device where the kernel is
/// loaded. The grid is 0 if nothing would be launched.
#[extendr]
fn kernel_geometry(
    kernel: Value,
    device: Value,
    n: Value,
    grid: Value,
    block: Value,
    shared: Value,
) -> Robj {
    respond(|| {
        let module = module_on(kernel, device)?;
        let geometry = request(n, grid, block, shared)?
            .resolve(module.function(), &module.device().properties)?;
        let (grid, block, shared) = geometry.map_or(([0; 3], [1; 3], 0), |found| {
            (found.grid, found.block, found.shared)
        });
        let sizes = |extent: [u32; 3]| extent.map(f64::from).to_vec();
        Ok(list!(
            grid = sizes(grid),
            block = sizes(block),
            shared = f64::from(shared)
        ))
    })
}

/// `None` for a null pointer. A pointer to `const` reads a device vector where it is.
fn argument<'a>(parameter: &Parameter, value: Value<'a>) -> Result<Option<Operand<'a>>> {
    if parameter.pointer && value.is_null() {
        return Ok(None);
    }
    if !parameter.pointer || value.device_vector().is_none() {
        return handle::any_operand(value, &parameter.name).map(Some);
    }
    if !parameter.constant {
        return Err(parameter.refuse(
            "was given a device vector, which never changes. Pass a buffer from to_device(), or \
             declare the pointer `const`.",
        ));
    }
    settings::refresh()?;
    evaluate::store(&device_vector::required(value)?).map(|buffer| Some(Operand::Buffer(buffer)))
}

fn operands<'a>(
    parameters: &[Parameter],
    arguments: Value<'a>,
) -> Result<Vec<Option<Operand<'a>>>> {
    if arguments.items().len() != parameters.len() {
        return Err(Error::argument(format!(
            "The kernel takes {} arguments, not {}.",
            parameters.len(),
            arguments.len()
        )));
    }
    parameters
        .iter()
        .zip(arguments.items())
        .map(|(parameter, value)| argument(parameter, value))
        .collect()
}

/// Saved kernels call this routine, so it must keep its name and its arguments.
///
/// # Safety
/// Only for R to call.
pub unsafe extern "C" fn kernel_launch(
    kernel: SEXP,
    arguments: SEXP,
    n: SEXP,
    grid: SEXP,
    block: SEXP,
    shared: SEXP,
    stream: SEXP,
) -> SEXP {
    let objects = [kernel, arguments, n, grid, block, shared, stream];
    // SAFETY: R protects the arguments of a call.
    respond_raw(|| launch(objects.map(|object| unsafe { Value::from_sexp(object) })))
}

fn launch([kernel, arguments, n, grid, block, shared, stream]: [Value; 7]) -> Result<Option<Robj>> {
    let Some(Object::Kernel(kernel)) = handle::object(kernel) else {
        return Ok(Some(NA_INTEGER.into()));
    };
    let (arguments, stream) = (
        operands(&kernel.parameters, arguments)?,
        handle::optional_stream(stream, ".stream")?,
    );
    let request = request(n, grid, block, shared)?;
    let pairs = || {
        let pairs = kernel.parameters.iter().zip(&arguments);
        pairs.filter_map(|(parameter, argument)| Some((parameter, argument.as_ref()?.buffer())))
    };
    let buffers =
        pairs().filter_map(|(parameter, buffer)| Some((&*parameter.name, &buffer?.device)));
    let device =
        device_of(buffers.chain(stream.as_ref().map(|stream| (".stream", stream.device()))))?;
    let Some(loaded) = kernel.loaded_on(&device) else {
        return Ok(Some(device.ordinal.into()));
    };
    if device.is_cpu() || pairs().any(|(parameter, buffer)| parameter.pointer && buffer.is_none()) {
        settings::refresh()?;
    }
    let written = pairs().filter_map(|(parameter, buffer)| buffer.filter(|_| !parameter.constant));
    if written.filter(|buffer| buffer.take_novelty()).count() > 0 {
        return Ok(Some(true.into()));
    }
    let queue = stream::given_or_current(stream.as_deref(), &device);
    kernel.launch(&loaded, queue, &arguments, &request)?;
    Ok(None)
}

extendr_module! {
    mod kernels;
    fn kernel_new;
    fn kernel_geometry;
}
