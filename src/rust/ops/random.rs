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
    /// The two parameters, if they are valid in the precision of `ty`.
    fn parameters(self, ty: Type) -> Result<[f64; 2]> {
        let round = |value: f64| {
            if ty == Type::Float {
                f64::from(value as f32)
            } else {
                value
            }
        };
        let (parameters, in_order, rule) = match self {
            Self::Uniform { min, max } => (
                [min, max],
                round(min) <= round(max),
                "`min` and `max` must be finite, with `min <= max`",
            ),
            Self::Normal { mean, sd } => (
                [mean, sd],
                sd >= 0.0,
                "`mean` and `sd` must be finite, with `sd >= 0`",
            ),
        };
        if in_order && parameters.iter().all(|&value| round(value).is_finite()) {
            Ok(parameters)
        } else {
            Err(Error::argument(format!(
                "{rule}, and within the range of \"{}\".",
                ty.name()
            )))
        }
    }

    /// `ty` is `Float` or `Double`.
    pub fn draw(self, device: &Rc<Device>, len: usize, ty: Type, seed: u64) -> Result<Rc<Buffer>> {
        let [first, second] = self.parameters(ty)?;
        let (entry, twin): (_, Twin) = match (self, ty) {
            (Self::Uniform { .. }, Type::Float) => ("uniform_float", uniform_float),
            (Self::Uniform { .. }, _) => ("uniform_double", uniform_double),
            (Self::Normal { .. }, Type::Float) => ("normal_float", normal_float),
            (Self::Normal { .. }, _) => ("normal_double", normal_double),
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
            grid: Grid::Covering { per_gpu_thread: 8 },
        })?;
        let arguments = [
            Argument::Int64(seed),
            Argument::Double(first),
            Argument::Double(second),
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
    first: f64,
    second: f64,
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

/// The twins of `src/kernels/random.cu` for one precision.
macro_rules! twins {
    ($real:ty, $standard:path, $uniform:ident, $normal:ident) => {
        unsafe fn $uniform(params: *const c_void, block: Block) {
            let value = |p: &Draw<$real>, bits| {
                let (low, high) = (p.first as $real, p.second as $real);
                let (u, width) = ($standard(bits, false), high - low);
                let draw = if width.is_infinite() {
                    low * (1.0 - u) + high * u
                } else {
                    low + width * u
                };
                // As `strictly_between` in `inst/include/cur/between.cuh`.
                if (low < draw && draw < high) || low.next_up() >= high {
                    draw
                } else if draw <= low {
                    low.next_up()
                } else {
                    high.next_down()
                }
            };
            unsafe { draw_each(params, block, value) }
        }

        unsafe fn $normal(params: *const c_void, block: Block) {
            let value = |p: &Draw<$real>, bits| {
                p.first as $real + p.second as $real * $standard(bits, true)
            };
            unsafe { draw_each(params, block, value) }
        }
    };
}

twins!(f32, philox::standard_float, uniform_float, normal_float);
twins!(f64, philox::standard_double, uniform_double, normal_double);
