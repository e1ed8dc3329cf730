//! Routines behind `cuda_function()`, operators, reductions and random numbers.
//!
//! Like a launch, a call of a generated kernel answers with an integer if R must first load it.

use super::handle::Object;
use super::kernels::run_map;
use super::r;
use super::settings::{self, current_device, device_of};
use super::value::Value;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::runtime::buffer::Buffer;
use crate::runtime::function::{Call, common_length};
use crate::runtime::map::Operand;
use crate::runtime::random::Distribution;
use crate::runtime::reduce::{self, Reduced, Statistic};
use extendr_api::{List, Robj, list};

/// Each input with its name.
fn named<'a>(inputs: Value) -> impl Iterator<Item = (&'a str, Value)> {
    let names = inputs.attribute(c"names");
    inputs.items().enumerate().map(move |(index, input)| {
        (
            names
                .text_at(index)
                .filter(|name| !name.is_empty())
                .unwrap_or("argument"),
            input,
        )
    })
}

fn has_attributes(input: Value) -> bool {
    if input.is_pointer() {
        return !input.shape().is_null();
    }
    thread_local! {
        static NAMES: [Value; 3] = [c"class", c"names", c"dim"].map(Value::symbol);
    }
    // SAFETY: both are live objects, and the second is a symbol.
    let has = |name: &Value| !Value(unsafe { r::Rf_getAttrib(input.0, name.0) }).is_null();
    NAMES.with(|names| names.iter().any(has))
}

/// A string that is the same for all inputs that one kernel serves, and that `describe_inputs()`
/// decodes. It starts with "+" if any input has attributes, and "=" if not. Each input adds the
/// number of its type, and a letter for a **b**uffer, a buffer of length **o**ne, a **v**ector or
/// a **s**calar.
pub fn key_of<'a>(inputs: impl Iterator<Item = (&'a str, Value)>) -> Result<Vec<u8>> {
    let mut key = Vec::with_capacity(16);
    key.push(b'=');
    for (name, input) in inputs {
        if has_attributes(input) {
            key[0] = b'+';
        }
        let (ty, letter) = match input.storage() {
            Some((vector, ty)) => (ty, if vector.len() == 1 { b's' } else { b'v' }),
            None if input.is_pointer() => {
                let buffer = input.buffer(name)?;
                (buffer.ty, if buffer.len == 1 { b'o' } else { b'b' })
            }
            None => {
                return Err(input.refuse(name, "a buffer, or a logical, integer or double vector"));
            }
        };
        if ty == Type::Raw {
            return Err(Error::argument(format!(
                "`{name}` is raw, and holds bytes, not numbers. Convert it to integers first."
            )));
        }
        key.extend([b'1' + ty as u8, letter]);
    }
    Ok(key)
}

pub fn function_key(inputs: Value) -> Result<Value> {
    let key = key_of(named(inputs))?;
    // SAFETY: the key is ASCII, and Rf_ScalarString protects its argument.
    Ok(Value(unsafe {
        r::Rf_ScalarString(r::Rf_mkCharLenCE(
            key.as_ptr().cast(),
            key.len() as i32,
            r::CHARSXP_UTF8,
        ))
    }))
}

/// What a generated kernel's signature does not say.
pub struct Layout {
    /// Elements that a GPU thread takes.
    pub per_thread: usize,
    pub precision: Type,
    pub outputs: Vec<Type>,
}

impl Layout {
    /// From those numbers in order, with types as positions in `Type::ALL` that count from 1.
    pub fn read(layout: Value) -> Result<Self> {
        let numbers = layout.source("layout")?;
        let ty = |index| Type::ALL[numbers.get(index) as usize - 1];
        Ok(Self {
            per_thread: numbers.get(0) as usize,
            precision: ty(1),
            outputs: (2..numbers.len).map(ty).collect(),
        })
    }
}

fn with_call(
    kernel: Value,
    inputs: Value,
    n: Value,
    layout: Value,
    run: impl FnOnce(&Call, &[Type]) -> Result<Robj>,
) -> Result<Robj> {
    let Some(Object::Kernel(kernel)) = kernel.object() else {
        return Ok(i32::MIN.into());
    };
    let operands = named(inputs).map(|(name, input)| input.operand(name));
    let operands: Vec<Operand> = operands.collect::<Result<_>>()?;
    let wanted = n.given().map(|n| n.count(".n")).transpose()?;
    let name = |index| named(inputs).nth(index).map_or("", |(name, _)| name).into();
    let len = common_length(&operands, wanted, name)?;
    let buffers = named(inputs).zip(&operands);
    let buffers = buffers.filter_map(|((name, _), input)| Some((name, &input.buffer()?.device)));
    let device = &device_of(buffers)?;
    let Some(module) = &kernel.module_on(device) else {
        return Ok(device.ordinal.into());
    };
    settings::refresh()?;

    let Layout {
        per_thread,
        precision,
        outputs,
    } = Layout::read(layout)?;
    let call = Call::new(device, module, operands, len, per_thread, precision);
    run(&call, &outputs)
}

/// Gives a list of buffers if `resident`, and otherwise of R vectors.
pub fn function_map(
    kernel: Value,
    inputs: Value,
    n: Value,
    layout: Value,
    resident: Value,
) -> Result<Robj> {
    with_call(kernel, inputs, n, layout, |call, outputs| {
        let resident = resident.flag("resident")?;
        call.map(|map| run_map(map, outputs, resident))
            .map(|all| List::from_values(all).into())
    })
}

pub fn function_reduce(
    kernel: Value,
    inputs: Value,
    n: Value,
    layout: Value,
    statistic: Value,
) -> Result<Robj> {
    with_call(kernel, inputs, n, layout, |call, outputs| {
        call.reduce(statistic_named(statistic)?)
            .map(|found| describe(&found, outputs[0]).into())
    })
}

/// A number where that is R's answer as it stands, and otherwise a list for R to interpret.
pub fn reduce(x: Value, statistic: Value) -> Result<Robj> {
    let (buffer, statistic) = (x.buffer("x")?, statistic_named(statistic)?);
    settings::refresh()?;
    let found = reduce::reduce(&buffer, statistic)?;
    let is_plain = matches!(buffer.ty, Type::Float | Type::Double) && x.shape().is_null();
    if is_plain && !found.saw_missing && matches!(statistic, Statistic::Sum | Statistic::Mean) {
        return Ok(found.values[0].into());
    }
    Ok(describe(&found, buffer.ty).into())
}

fn statistic_named(name: Value) -> Result<Statistic> {
    use Statistic::{Count, Mean, Product, Range, Sum};
    let index = name.choice(
        "statistic",
        &["sum", "mean", "product", "range", "count"],
        0,
    )?;
    Ok([Sum, Mean, Product, Range, Count][index])
}

fn describe(reduced: &Reduced, ty: Type) -> List {
    list!(
        values = reduced.values,
        exact = reduced.exact.map(|whole| f64::from_bits(whole as u64)),
        type_name = ty.name(),
        present = reduced.present as f64,
        saw_missing = reduced.saw_missing,
        saw_na = reduced.saw_na
    )
}

pub fn draw_uniform(n: Value, min: Value, max: Value, ty: Value, seed: Value) -> Result<Value> {
    draw(
        Distribution::Uniform {
            min: min.number("min")?,
            max: max.number("max")?,
        },
        n,
        ty,
        seed,
    )
}

pub fn draw_normal(n: Value, mean: Value, sd: Value, ty: Value, seed: Value) -> Result<Value> {
    draw(
        Distribution::Normal {
            mean: mean.number("mean")?,
            sd: sd.number("sd")?,
        },
        n,
        ty,
        seed,
    )
}

fn draw(distribution: Distribution, n: Value, ty: Value, seed: Value) -> Result<Value> {
    let ty = [Type::Double, Type::Float][ty.choice("type", &["double", "float"], 0)?];
    let (len, seed) = (n.count("n")?, seed.count("seed")? as u64);
    settings::refresh()?;
    Ok(Object::Buffer(distribution.draw(&current_device()?, len, ty, seed)?).wrap())
}

/// Room for a result on the device that holds `x`. Unlike `cudaMalloc()`, a capture allows it.
pub fn buffer_beside(x: Value, count: Value, ty: Value) -> Result<Value> {
    let (x, len, ty) = (
        x.buffer("x")?,
        count.count("count")?,
        ty.element_type("type")?,
    );
    settings::refresh()?;
    Ok(Object::Buffer(Buffer::pooled(&x.device, ty, len)?).wrap())
}
