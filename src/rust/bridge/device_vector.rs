//! Between R's device vectors, which are the ALTREP objects of `src/vector.c`, and `Vector`.

use super::handle;
use super::holder::{self, Holder};
use super::r;
use super::r_vector::r_type;
use super::respond::Fresh;
use super::settings::{self, device_of};
use super::value::Value;
use super::vector_attributes::mark;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::step;
use crate::ops::vector::node::Vector;
use crate::ops::vector::{eager, evaluate};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::work::operand::{Operand, ShortList};
use crate::runtime::work::view::to_device;
use extendr_api::Robj;
use std::rc::Rc;

/// A new device vector with no attribute but its mark.
pub fn to_r(vector: Rc<Vector>) -> Robj {
    with_attributes(vector, |_| {}).into()
}

/// The same with the attributes that `set` gives it.
pub fn with_attributes(vector: Rc<Vector>, set: impl FnOnce(Value)) -> Fresh {
    let ty = vector.ty;
    // SAFETY: each new object is protected before the next allocation.
    unsafe {
        let handle = r::Rf_protect(holder::new_handle(vector));
        let object = r::Rf_protect(r::cur_vector_new(r_type(ty.values_as()), handle));
        set(Value::from_sexp(object));
        mark(Value::from_sexp(object), ty);
        r::Rf_unprotect(2);
        Fresh(object)
    }
}

/// The value of a device vector, and `None` for anything else.
pub fn from_r(x: Value) -> Result<Option<Rc<Vector>>> {
    Holder::of(x).map(Holder::value).transpose()
}

pub fn required(x: Value) -> Result<Rc<Vector>> {
    from_r(x)?.ok_or_else(|| x.refuse("x", "a device vector"))
}

/// For an operation that runs at once: the buffers of device vectors, whose pending work is queued.
/// An R vector among them is uploaded with its own type. One that is too long is refused first.
pub fn stored<const N: usize>(values: [Value; N]) -> Result<[Rc<Buffer>; N]> {
    values
        .iter()
        .try_for_each(|value| step::check_length(value.len()))?;
    stored_of_any_length(values)
}

pub fn stored_of_any_length<const N: usize>(values: [Value; N]) -> Result<[Rc<Buffer>; N]> {
    settings::refresh()?;
    let given: Vec<_> = values.into_iter().map(from_r).collect::<Result<_>>()?;
    let resident = given.iter().flatten();
    let device = device_of(resident.map(|vector| ("a device vector", &vector.device)))?;
    evaluate::forbid_in_capture(&device)?;
    evaluate::store_all(&Vec::from_iter(given.iter().flatten().cloned()))?;
    let store = |(value, vector): (Value, Option<Rc<Vector>>)| match vector {
        Some(vector) => evaluate::store(&vector),
        None => (value.source("x")).and_then(|source| to_device(&device, &source, source.ty)),
    };
    let buffers = values.into_iter().zip(given).map(store);
    let buffers: Vec<_> = buffers.collect::<Result<_>>()?;
    Ok(std::array::from_fn(|place| buffers[place].clone()))
}

/// The operands of one operation, as vectors on one device.
pub struct Operands {
    pub vectors: ShortList<Rc<Vector>>,
    /// `Float` if they have floats on the device, and no doubles. R's doubles become this type.
    pub real: Type,
}

enum Given<'a> {
    Vector(Rc<Vector>),
    Other(Operand<'a>),
}

impl Given<'_> {
    /// The device and type of what is on one.
    fn resident(&self) -> Option<(&Rc<Device>, Type)> {
        match self {
            Self::Vector(vector) => Some((&vector.device, vector.ty)),
            Self::Other(operand) => operand.buffer().map(|buffer| (&buffer.device, buffer.ty)),
        }
    }
}

impl Operands {
    /// Buffers and R vectors among `values` give their present contents.
    pub fn read<'a>(values: impl Iterator<Item = Value<'a>>) -> Result<Self> {
        let read = |value| match from_r(value)? {
            Some(vector) => Ok(Given::Vector(vector)),
            None => handle::operand(value, "x").map(Given::Other),
        };
        let given: ShortList<_> = values.map(read).collect::<Result<_>>()?;
        let resident = || given.iter().filter_map(Given::resident);
        let device = device_of(resident().map(|(device, _)| ("a device vector", device)))?;
        let has = |wanted| resident().any(|(_, ty)| ty == wanted);
        let real = if has(Type::Float) && !has(Type::Double) {
            Type::Float
        } else {
            Type::Double
        };
        let convert = |given: &Given| match given {
            Given::Vector(vector) => Ok(vector.clone()),
            Given::Other(operand) if operand.ty() == Type::Double => {
                convert(operand, &device, real)
            }
            Given::Other(operand) => convert(operand, &device, operand.ty()),
        };
        let vectors = given.iter().map(convert).collect::<Result<_>>()?;
        Ok(Self { vectors, real })
    }
}

/// A buffer stays on its own device, and an R vector goes to `device`.
pub fn convert(operand: &Operand, device: &Rc<Device>, ty: Type) -> Result<Rc<Vector>> {
    if let Some(unfit) = [operand.ty(), ty]
        .into_iter()
        .find(|ty| matches!(ty, Type::Int64 | Type::Raw))
    {
        return Err(Error::argument(format!(
            "A device vector holds logicals, integers or doubles, not \"{}\". Convert it first, or use a buffer.",
            unfit.name()
        )));
    }
    match operand {
        Operand::Host(values) => eager::from_host(device, values, ty),
        Operand::Buffer(buffer) => eager::from_buffer(buffer, ty),
    }
}
