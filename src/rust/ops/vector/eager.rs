//! What is done to device vectors at once, with copies and built-in kernels.

use super::build;
use super::evaluate::{copy_of, forbid_in_capture, store, store_all};
use super::node::Vector;
use crate::backend::host::Source;
use crate::element::Type;
use crate::error::Result;
use crate::ops::launch::on_device;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::work::operand::Operand;
use crate::runtime::work::stream;
use crate::runtime::work::view::{View, to_device};
use std::rc::Rc;

/// The values as they are now, converted to `ty` without a check.
pub fn from_host(device: &Rc<Device>, values: &Source, ty: Type) -> Result<Rc<Vector>> {
    Ok(match (values.len, values.bytes()) {
        (1, _) => Vector::constant(device, ty, 1, ty.round(values.get(0))),
        (len @ 2.., None) => Vector::sequence(
            device,
            ty,
            len,
            values.get(0),
            values.get(1) - values.get(0),
        ),
        _ => Vector::stored(to_device(device, values, ty)?),
    })
}

/// The buffer's present contents, as its own type or as float or double.
pub fn from_buffer(buffer: &Rc<Buffer>, ty: Type) -> Result<Rc<Vector>> {
    let device = &buffer.device;
    forbid_in_capture(device)?;
    let copy = if buffer.ty == ty {
        copy_of(View::whole(buffer)?)
    } else {
        on_device(&Operand::Buffer(buffer.clone()), device, ty)
    };
    copy.map(Vector::stored)
}

/// Vectors of one type, end to end. A fused join looks at every part for each element, so many
/// parts are copied instead.
pub fn concatenate(parts: &[Rc<Vector>]) -> Result<Rc<Vector>> {
    const MOST_FUSED_PARTS: usize = 6;
    let (first, rest) = parts.split_first().expect("a part");
    if parts.len() <= MOST_FUSED_PARTS {
        return rest
            .iter()
            .try_fold(first.clone(), |whole, part| build::join(&whole, part));
    }
    let (device, ty) = (&first.device, first.ty);
    forbid_in_capture(device)?;
    store_all(parts)?;
    let buffers = parts.iter().map(store).collect::<Result<Vec<_>>>()?;
    let whole = Buffer::pooled(device, ty, parts.iter().map(|part| part.len).sum())?;
    let mut offset = 0;
    for part in &buffers {
        let place = View::new("x", &whole, ty, offset, part.len)?;
        place.copy_from(&View::whole(part)?, stream::current(device))?;
        offset += part.len;
    }
    Ok(Vector::stored(whole))
}
