//! Routines that keep and run the kernels that R generates, for `cuda_function()` and operators.
//!
//! R gives each operation a name. If the cache has no plan of that name for these inputs, a routine
//! answers with the number of the device where one is wanted. R compiles it, and calls again.

use super::handle::{Object, operand, shape};
use super::r_vector::NewVector;
use super::respond::{respond, respond_fresh, respond_raw};
use super::settings::{self, device_of};
use super::value::Value;
use super::vector_elementwise;
use crate::backend::Code;
use crate::backend::host::Source;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::cache::{self, Key};
use crate::ops::inputs::{Form, common_length, signature};
use crate::ops::launch::{Argument, Call};
use crate::ops::plan::{Grid, Plan, Role};
use crate::ops::{reduce, scan};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::core::session;
use crate::runtime::work::capture;
use crate::runtime::work::operand::{Operand, ShortList};
use crate::runtime::work::view::{View, to_device};
use extendr_api::{List, Robj, SEXP, extendr, extendr_module};
use std::rc::Rc;

/// A named list of buffers and R vectors. Its attribute `tables`, if any, says how many of the last
/// ones are seen whole by every element.
pub struct Inputs<'a> {
    names: Value<'a>,
    pub operands: ShortList<Operand<'a>>,
    pub tables: usize,
}

impl<'a> Inputs<'a> {
    pub fn read(list: Value<'a>) -> Result<Self> {
        let mut inputs = Self {
            names: list.names(),
            operands: ShortList::new(),
            tables: list.attribute(c"tables").as_number().unwrap_or(0.0) as usize,
        };
        for (position, input) in list.items().enumerate() {
            let name = inputs.name(position);
            if input.storage().is_none() && !input.is_pointer() {
                return Err(input.refuse(name, "a buffer, or a logical, integer or double vector"));
            }
            let operand = operand(input, name)?;
            if operand.ty() == Type::Raw {
                return Err(Error::argument(format!(
                    "`{name}` is raw, and holds bytes, not numbers. Convert it to integers first."
                )));
            }
            inputs.operands.push(operand);
        }
        Ok(inputs)
    }

    fn name(&self, position: usize) -> &'a str {
        let name = self.names.text_at(position);
        name.filter(|name| !name.is_empty()).unwrap_or("argument")
    }

    fn key(&self, name: Value) -> Result<Key> {
        Ok(Key::Compiled(
            name.text("name")?.into(),
            signature(&self.operands),
        ))
    }

    fn device(&self) -> Result<Rc<Device>> {
        let buffers = self.operands.iter().enumerate();
        device_of(buffers.filter_map(|(at, input)| Some((self.name(at), &input.buffer()?.device))))
    }

    /// The length of the result: `n`, unless that is NULL.
    fn length(&self, n: Value) -> Result<usize> {
        let wanted = n.given().map(|n| n.count(".n")).transpose()?;
        let per_element = &self.operands[..self.operands.len() - self.tables];
        common_length(per_element, wanted).map_err(|misfit| {
            let standard = match misfit.set_by {
                Some(position) => format!("`{}` has", self.name(position)),
                None => "`.n` is".into(),
            };
            Error::argument(format!(
                "`{}` has {} elements, but {standard} {}. Give each that length, or length 1.",
                self.name(misfit.position),
                self.operands[misfit.position].len(),
                misfit.wanted
            ))
        })
    }

    /// What `run` makes of the plan and the length of the result, or else the device's number.
    pub fn with_plan(
        &self,
        name: Value,
        n: Value,
        run: impl FnOnce(&Plan, usize) -> Result<Robj>,
    ) -> Result<Robj> {
        let (len, device) = (self.length(n)?, self.device()?);
        match cache::find(&device, self.key(name)?) {
            Some(plan) => settings::refresh().and_then(|()| run(&plan, len)),
            None => Ok(device.ordinal.into()),
        }
    }

    fn map<T>(
        &self,
        plan: &Plan,
        len: usize,
        finish: impl FnOnce(&Call) -> Result<T>,
    ) -> Result<T> {
        let arguments: ShortList<_> = self
            .operands
            .iter()
            .cloned()
            .map(Argument::Values)
            .collect();
        // SAFETY: the plan was compiled for this signature, and stays within each table.
        finish(&unsafe { Call::new(plan, 0..len, &arguments) }?)
    }
}

/// A list of a call's outputs: new buffers, or else new R vectors.
pub fn outputs(call: &Call, as_buffers: bool) -> Result<Robj> {
    if as_buffers {
        let handles = call.enqueue()?.into_iter().map(Object::Buffer);
        return Ok(List::from_values(handles.map(Robj::from).collect::<Vec<_>>()).into());
    }
    if !call.can_stream() {
        let vectors = call.enqueue()?.into_iter().map(|buffer| {
            let mut vector = NewVector::new(buffer.ty.values_as(), buffer.len)?;
            View::whole(&buffer)?.download(&vector.sink())?;
            Ok(vector)
        });
        let vectors = vectors.collect::<Result<Vec<_>>>()?;
        return Ok(List::from_values(vectors.into_iter().map(Robj::from)).into());
    }
    let types = call.output_types().iter();
    let vectors = types.map(|ty| NewVector::new(ty.values_as(), call.len()));
    let mut vectors = vectors.collect::<Result<Vec<_>>>()?;
    call.run_into(vectors.iter_mut().map(NewVector::sink).collect())?;
    Ok(List::from_values(vectors.into_iter().map(Robj::from)).into())
}

fn has_attributes(input: Value) -> bool {
    if input.is_pointer() {
        !shape(input).is_null()
    } else {
        input.has_class_names_or_dim() || input.device_vector().is_some()
    }
}

/// Whether R must look at any input: it has a class, names or dimensions, or is a device vector.
#[extendr]
fn inputs_have_attributes(inputs: Value) -> Robj {
    respond(|| Ok(inputs.items().any(has_attributes)))
}

/// The type and form of each input, such as "double buffer, int scalar".
#[extendr]
fn input_signature(inputs: Value) -> Robj {
    respond(|| {
        let describe = |(ty, form): (Type, Form)| format!("{} {}", ty.name(), form.name());
        let signature = signature(&Inputs::read(inputs)?.operands);
        Ok(Vec::from_iter(signature.into_iter().map(describe)).join(", "))
    })
}

fn read_role(role: Option<&str>, ty: Option<&str>) -> Option<Role> {
    let ty = Type::ALL.into_iter().find(|known| Some(known.name()) == ty);
    Some(match role? {
        "length" => Role::Length,
        "start" => Role::Start,
        "per element" => Role::PerElement(ty?),
        "scalar" => Role::Scalar(ty?),
        "table" => Role::Table(ty?),
        "output" => Role::Output(ty?),
        "scratch" => Role::Scratch,
        other => Role::Columns(ty?, other.strip_prefix("columns of ")?.parse().ok()?),
    })
}

fn read_grid(plan: Value) -> Result<Grid> {
    let per_gpu_thread = plan.field("width").count("width")?;
    let grids = [
        Grid::Covering { per_gpu_thread },
        reduce::grid(per_gpu_thread),
        scan::GRID,
        Grid::THREAD_EACH,
    ];
    Ok(grids[plan
        .field("kind")
        .choice("kind", &["map", "reduce", "scan", "jobs"], 0)?])
}

/// `plan` is as R/cuda-plan.R describes it, and `image` its compiled code.
#[extendr]
fn plan_keep(
    name: Value,
    inputs: Value,
    plan: Value,
    device: Value,
    image: Value,
    entry: Value,
) -> Robj {
    respond(|| {
        let (roles, types) = (plan.field("roles"), plan.field("types"));
        let roles = (0..roles.len()).map(|at| read_role(roles.text_at(at), types.text_at(at)));
        let roles = roles.collect::<Option<_>>();
        let loaded = Plan::load(
            &session::device(device.number("device")? as i32)?,
            plan.field("label").text("label")?,
            &Code::Image {
                bytes: image.source("image")?.bytes().unwrap_or_default(),
                entry: entry.text("entry")?,
            },
            roles.ok_or_else(|| Error::internal("a plan has an unknown role"))?,
            read_grid(plan)?,
        )?;
        cache::keep(Inputs::read(inputs)?.key(name)?, loaded);
        Ok(())
    })
}

/// The blocks that a GPU would launch for `n` elements.
#[extendr]
fn plan_gpu_blocks(plan: Value, n: Value) -> Robj {
    respond(|| Ok(read_grid(plan)?.blocks(n.count("n")?, false) as f64))
}

#[extendr]
fn plan_map(name: Value, inputs: Value, n: Value, as_buffers: Value) -> Robj {
    respond(|| {
        let (inputs, as_buffers) = (Inputs::read(inputs)?, as_buffers.flag("as_buffers")?);
        inputs.with_plan(name, n, |plan, len| {
            inputs.map(plan, len, |call| outputs(call, as_buffers))
        })
    })
}

#[extendr]
fn plan_scan(name: Value, inputs: Value) -> Robj {
    respond(|| {
        let inputs = Inputs::read(inputs)?;
        let values = inputs.operands[0].buffer().expect("a buffer");
        // SAFETY: R gives these names only to scans.
        let run = |plan: &Plan, _| unsafe { scan::run(plan, values) };
        inputs.with_plan(name, Value::null(), |plan, len| {
            Ok(Object::Buffer(run(plan, len)?).into())
        })
    })
}

/// Runs so many `jobs` of a kernel of `<cur/jobs/jobs.cuh>`, which fill a new buffer of `len` doubles.
#[extendr]
fn plan_jobs(name: Value, inputs: Value, jobs: Value, len: Value) -> Robj {
    const MOST_CPU_BLOCKS: usize = 256;
    respond(|| {
        let inputs = Inputs::read(inputs)?;
        inputs.with_plan(name, jobs, |plan, jobs| {
            let out = Buffer::pooled(plan.device(), Type::Double, len.count("len")?)?;
            let given = inputs.operands.iter().cloned().map(Argument::Values);
            let arguments = Vec::from_iter(given.chain([Argument::buffer(&out)]));
            let blocks = match plan.device().is_cpu() {
                true => jobs.min(MOST_CPU_BLOCKS),
                false => plan.blocks(jobs),
            };
            // SAFETY: R gives each kernel the extents of its tables and of its output.
            unsafe { Call::new(plan, 0..jobs, &arguments)?.with_blocks(blocks) }.enqueue()?;
            Ok(Object::Buffer(out.clone()).into())
        })
    })
}

/// A buffer in which a kernel notes the first element that stops, on the device of these inputs.
/// In a capture nothing could read it, so it is empty.
#[extendr]
fn plan_stop_record(inputs: Value) -> Robj {
    respond(|| {
        let device = Inputs::read(inputs)?.device()?;
        let nobody = f64::INFINITY.to_ne_bytes();
        let record = if capture::device().is_some_and(|open| Rc::ptr_eq(&open, &device)) {
            Buffer::pooled(&device, Type::Double, 0)
        } else {
            to_device(&device, &Source::new(Type::Double, &nobody), Type::Double)
        };
        record.map(Object::Buffer)
    })
}

/// Runs a loaded plan on plain buffers and numbers, and gives its output or a list of several.
/// `None` if R must go the long way: to compile, to carry attributes over, or to explain a bad input.
fn run_quickly(name: Value, inputs: Value, n: Value) -> Result<Option<Robj>> {
    let prepare = || {
        let inputs = Inputs::read(inputs).ok()?;
        let plan = cache::find(&inputs.device().ok()?, inputs.key(name).ok()?)?;
        Some((inputs.length(n).ok()?, plan, inputs))
    };
    let is_plain = !inputs.items().any(has_attributes);
    let Some((len, plan, inputs)) = is_plain.then(prepare).flatten() else {
        return Ok(None);
    };
    settings::refresh()?;
    inputs.map(&plan, len, |call| match call.output_types() {
        [_] => Ok(call.enqueue()?.pop().map(Object::Buffer).map(Robj::from)),
        _ => outputs(call, true).map(Some),
    })
}

/// An operator on buffers or on device vectors, in one call. It gives the result, or NULL.
///
/// # Safety
/// Only for R to call.
pub unsafe extern "C" fn operator_run(name: SEXP, inputs: SEXP) -> SEXP {
    // SAFETY: R protects the arguments of a call.
    let (name, inputs) = unsafe { (Value::from_sexp(name), Value::from_sexp(inputs)) };
    if inputs.items().any(|input| input.device_vector().is_some()) {
        return respond_fresh(|| vector_elementwise::operator(name, inputs));
    }
    respond_raw(|| run_quickly(name, inputs, Value::null()))
}

/// The same for a `cuda_function()` on buffers.
///
/// # Safety
/// Only for R to call.
pub unsafe extern "C" fn function_run(name: SEXP, inputs: SEXP, n: SEXP) -> SEXP {
    // SAFETY: R protects the arguments of a call.
    let [name, inputs, n] = [name, inputs, n].map(|x| unsafe { Value::from_sexp(x) });
    respond_raw(|| run_quickly(name, inputs, n))
}

extendr_module! {
    mod plans;
    fn inputs_have_attributes;
    fn input_signature;
    fn plan_keep;
    fn plan_gpu_blocks;
    fn plan_map;
    fn plan_scan;
    fn plan_jobs;
    fn plan_stop_record;
}
