//! Buffers of random numbers.

use super::launch::{Argument, Call};
use super::plan::{Builtin, Grid, Role};
use super::{cache, philox};
use crate::backend::{Block, Twin};
use crate::element::Type;
use crate::error::{Error, Result};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use std::ffi::c_void;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub enum Distribution {
    Uniform { min: f64, max: f64 },
    Normal { mean: f64, sd: f64 },
}

impl Distribution {
    /// What to add to a standard draw, and what to multiply it by first, in the precision of `ty`.
    fn shift_and_scale(self, ty: Type) -> Result<[f64; 2]> {
        let round = |value: f64| {
            if ty == Type::Float {
                f64::from(value as f32)
            } else {
                value
            }
        };
        let (shift, scale, rule) = match self {
            Self::Uniform { min, max } => (
                min,
                round(max) - round(min),
                "`min` and `max` must be finite, with `min <= max`",
            ),
            Self::Normal { mean, sd } => {
                (mean, sd, "`mean` and `sd` must be finite, with `sd >= 0`")
            }
        };
        if round(shift).is_finite() && round(scale).is_finite() && scale >= 0.0 {
            Ok([shift, scale])
        } else {
            Err(Error::argument(format!(
                "{rule}, and within the range of \"{}\".",
                ty.name()
            )))
        }
    }

    /// `ty` is `Float` or `Double`.
    pub fn draw(self, device: &Rc<Device>, len: usize, ty: Type, seed: u64) -> Result<Rc<Buffer>> {
        let [shift, scale] = self.shift_and_scale(ty)?;
        let (entry, twin): (_, Twin) = match (self, ty) {
            (Self::Uniform { .. }, Type::Float) => ("uniform_float", draw_floats::<false>),
            (Self::Uniform { .. }, _) => ("uniform_double", draw_doubles::<false>),
            (Self::Normal { .. }, Type::Float) => ("normal_float", draw_floats::<true>),
            (Self::Normal { .. }, _) => ("normal_double", draw_doubles::<true>),
        };
        let plan = cache::builtin(device, entry, || Builtin {
            label: "draw",
            ptx: include_str!("../../kernels/random.ptx"),
            twin,
            roles: vec![
                Role::Length,
                Role::Scalar(Type::Int64),
                Role::Scalar(Type::Double),
                Role::Scalar(Type::Double),
                Role::Output(ty),
            ],
            grid: Grid::THREAD_EACH,
        })?;
        let arguments = [
            Argument::Int64(seed),
            Argument::Double(shift),
            Argument::Double(scale),
        ];
        // SAFETY: it takes no table and no scratch memory.
        let call = unsafe { Call::new(&plan, 0..len, &arguments) }?;
        Ok(call.enqueue()?.remove(0))
    }
}

#[repr(C)]
struct Draw<T> {
    len: usize,
    seed: u64,
    shift: f64,
    scale: f64,
    out: *mut T,
}

unsafe fn draw_each<T>(
    params: *const c_void,
    block: Block,
    value: impl Fn(&Draw<T>, [u32; 4]) -> T,
) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Draw<T>>().read();
        for index in block.tile(p.len) {
            let bits = philox::first_bits(p.seed, index as u64);
            p.out.add(index).write(value(&p, bits));
        }
    }
}

unsafe fn draw_doubles<const NORMAL: bool>(params: *const c_void, block: Block) {
    let value = |p: &Draw<f64>, bits| p.shift + p.scale * philox::standard_double(bits, NORMAL);
    unsafe { draw_each(params, block, value) }
}

unsafe fn draw_floats<const NORMAL: bool>(params: *const c_void, block: Block) {
    let value = |p: &Draw<f32>, bits| {
        p.shift as f32 + p.scale as f32 * philox::standard_float(bits, NORMAL)
    };
    unsafe { draw_each(params, block, value) }
}
