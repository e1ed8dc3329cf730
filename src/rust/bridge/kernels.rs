//! Routines that load and launch compiled kernels.
//!
//! A launch answers with a device's number if the kernel must first be loaded there, and with NA
//! if its handle is dead, as after `readRDS()`. R then compiles, loads, and calls again.

use super::handle::Object;
use super::settings::{self, device_of};
use super::value::{Value, as_count};
use super::vector::{NewVector, host_type};
use crate::backend::{Chunk, Params};
use crate::element::Type;
use crate::error::{Error, Result};
use crate::runtime::geometry::{Extent, Request};
use crate::runtime::kernel::{self, Kernel};
use crate::runtime::map::{Map, Operand};
use crate::runtime::parameter::{Parameter, Scalar, bits_of};
use crate::runtime::session;
use crate::runtime::stream::Queue;
use extendr_api::{List, Robj, list};

const NA_INTEGER: i32 = i32::MIN;

/// `parameters` has the columns name, declared, type, pointer, const and size.
pub fn kernel_new(name: Value, parameters: Value) -> Result<Value> {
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
            pointer: number("pointer", row)? != 0.0,
            constant: number("const", row)? != 0.0,
            size: number("size", row)? as usize,
        })
    });
    Ok(Object::Kernel(Kernel::new(
        name.text("name")?,
        parameters.collect::<Result<_>>()?,
    ))
    .wrap())
}

/// Gives the kernel's resource use there; NA on the CPU device.
pub fn kernel_load(kernel: Value, device: Value, image: Value, entry: Value) -> Result<List> {
    let device = session::device(device.number("device")? as i32)?;
    let image = image.source("image")?.bytes().unwrap_or_default();
    let function = kernel
        .kernel("kernel")?
        .load(&device, image, entry.text("entry")?)?
        .function;
    let (registers, shared) = (
        function.registers.map(|n| n as i32),
        function.static_shared.map(|n| n as i32),
    );
    Ok(list!(
        registers = registers,
        shared = shared,
        max_threads = function.max_threads as i32
    ))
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
pub fn kernel_geometry(
    kernel: Value,
    device: Value,
    n: Value,
    grid: Value,
    block: Value,
    shared: Value,
) -> Result<List> {
    let device = session::device(device.number("device")? as i32)?;
    let module = kernel.kernel("kernel")?.module_on(&device);
    let module = module.ok_or_else(|| Error::internal("the kernel is not loaded"))?;
    let geometry =
        request(n, grid, block, shared)?.resolve(&module.function, &device.properties)?;
    let (grid, block, shared) = geometry.map_or(([0; 3], [1; 3], 0), |found| {
        (found.grid, found.block, found.shared)
    });
    let sizes = |extent: [u32; 3]| extent.map(f64::from).to_vec();
    Ok(list!(
        grid = sizes(grid),
        block = sizes(block),
        shared = f64::from(shared)
    ))
}

fn operands<'a>(parameters: &[Parameter], arguments: Value) -> Result<Vec<Operand<'a>>> {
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
        .map(|(parameter, value)| value.operand(&parameter.name))
        .collect()
}

pub fn kernel_launch(
    kernel: Value,
    arguments: Value,
    n: Value,
    grid: Value,
    block: Value,
    shared: Value,
    stream: Value,
) -> Result<Option<i32>> {
    let Some(Object::Kernel(kernel)) = kernel.object() else {
        return Ok(Some(NA_INTEGER));
    };
    let (arguments, stream) = (
        operands(&kernel.parameters, arguments)?,
        stream.optional_stream(".stream")?,
    );
    let request = request(n, grid, block, shared)?;
    let pairs = || kernel.parameters.iter().zip(&arguments);
    let buffers = pairs()
        .filter_map(|(parameter, argument)| Some((&*parameter.name, &argument.buffer()?.device)));
    let device =
        device_of(buffers.chain(stream.as_ref().map(|stream| (".stream", stream.device()))))?;
    let Some(module) = kernel.module_on(&device) else {
        return Ok(Some(device.ordinal));
    };
    if device.is_cpu()
        || pairs().any(|(parameter, argument)| parameter.pointer && argument.buffer().is_none())
    {
        settings::refresh()?;
    }
    kernel
        .launch(
            module,
            Queue::new(&device, stream.as_deref()),
            &arguments,
            &request,
        )
        .map(|()| None)
}

/// Runs a kernel of the form `(long long n, long long offset, inputs..., outputs...)` over `n`
/// elements. `offset` is the index of the first of them that a launch covers. An input is a
/// `const` pointer or a scalar, and `types` names the outputs' types.
///
/// Gives a list: of buffers if `resident` or any input is one, and otherwise of R vectors.
pub fn kernel_map(
    kernel: Value,
    inputs: Value,
    n: Value,
    per_thread: Value,
    types: Value,
    resident: Value,
) -> Result<Robj> {
    let Some(Object::Kernel(kernel)) = kernel.object() else {
        return Ok(NA_INTEGER.into());
    };
    let type_of = |index| {
        Type::ALL
            .into_iter()
            .find(|ty| Some(ty.name()) == types.text_at(index))
    };
    let types = (0..types.len())
        .map(type_of)
        .collect::<Option<Vec<_>>>()
        .ok_or_else(|| Error::internal("an unknown output type"))?;
    let parameters = &kernel.parameters[2..kernel.parameters.len() - types.len()];
    let (operands, len) = (operands(parameters, inputs)?, n.count("n")?);
    let pairs = || parameters.iter().zip(&operands);
    let device =
        &device_of(pairs().filter_map(|(parameter, operand)| {
            Some((&*parameter.name, &operand.buffer()?.device))
        }))?;
    let Some(module) = &kernel.module_on(device) else {
        return Ok(device.ordinal.into());
    };
    settings::refresh()?;

    // For each input, its value if it is a scalar.
    let (mut arrays, mut scalars) = (Vec::new(), Vec::new());
    for (parameter, operand) in pairs() {
        let ty = parameter
            .scalar
            .element()
            .ok_or_else(|| Error::internal("a map's input has no element type"))?;
        // Logicals and integers have one layout.
        let ty = if (operand.ty(), ty) == (Type::Logical, Type::Int) {
            Type::Logical
        } else {
            ty
        };
        match operand {
            Operand::Host(source) if !parameter.pointer && source.len == 1 => {
                scalars.push(Some(bits_of(source, ty)))
            }
            _ if parameter.pointer
                && (operand.len() == len || (operand.len() == 1 && operand.buffer().is_some())) =>
            {
                arrays.push((operand.clone(), ty));
                scalars.push(None);
            }
            _ => {
                return Err(Error::argument(format!(
                    "`{}` has length {}, where the others have {len}. Give lengths of 1 or {len}.",
                    parameter.name,
                    operand.len()
                )));
            }
        }
    }
    let params = &|chunk: &Chunk| {
        let (mut params, mut addresses) = (Params::default(), chunk.inputs.iter().copied());
        let inputs = scalars
            .iter()
            .filter_map(|scalar| scalar.or_else(|| addresses.next()));
        [chunk.len as u64, chunk.start as u64]
            .into_iter()
            .chain(inputs)
            .chain(chunk.outputs.iter().copied())
            .for_each(|word| params.push(word));
        params
    };
    let map = Map {
        device,
        module,
        len,
        per_thread: per_thread.count("per_thread")?.max(1),
        inputs: &arrays,
        extras: &[],
        params,
    };
    let resident =
        resident.flag("resident")? || operands.iter().any(|operand| operand.buffer().is_some());
    Ok(List::from_values(run_map(&map, &types, resident)?).into())
}

/// A map's outputs: new buffers if `resident`, and otherwise new R vectors.
pub fn run_map(map: &Map, types: &[Type], resident: bool) -> Result<Vec<Robj>> {
    if resident {
        return Ok(map
            .to_buffers(types)?
            .into_iter()
            .map(|buffer| Object::Buffer(buffer).wrap().into())
            .collect());
    }
    let mut vectors = types
        .iter()
        .map(|&ty| NewVector::new(host_type(ty), map.len))
        .collect::<Result<Vec<_>>>()?;
    map.to_host(
        &vectors
            .iter_mut()
            .map(NewVector::sink)
            .zip(types.iter().copied())
            .collect::<Vec<_>>(),
    )?;
    Ok(vectors.into_iter().map(NewVector::finish).collect())
}

pub fn increment(counts: Value, times: Value) -> Result<()> {
    kernel::increment(&counts.buffer("counts")?, times.count("increments")?)
}
