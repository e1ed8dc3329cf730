//! Buffers of random numbers.

use super::buffer::Buffer;
use super::device::Device;
use super::map::enqueue_builtin;
use crate::backend::random::DRAW;
use crate::element::Type;
use crate::error::{Error, Result};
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
        let [shift, scale] = self.shift_and_scale(ty)?.map(f64::to_bits);
        let out = Buffer::pooled(device, ty, len)?;
        let (is_float, is_normal) = (ty == Type::Float, matches!(self, Self::Normal { .. }));
        let words = [
            len as u64,
            is_float.into(),
            is_normal.into(),
            seed,
            shift,
            scale,
            out.address()?,
        ];
        enqueue_builtin(device, &DRAW, len, &words, &[&out])?;
        Ok(out)
    }
}
