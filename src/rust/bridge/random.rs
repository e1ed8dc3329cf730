//! Routines that fill a new buffer with random numbers, and keep track of their keys.

use super::device_vector::to_r;
use super::handle::Object;
use super::respond::respond;
use super::settings::{self, current_device};
use super::value::Value;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::random::Distribution;
use crate::ops::sample;
use crate::ops::twister::{self, STATE, Seed};
use crate::ops::vector::node::{Axis, Vector};
use crate::ops::vector::{build, evaluate};
use crate::runtime::work::capture;
use extendr_api::{Robj, extendr, extendr_module, list};

fn draw(distribution: Distribution, n: Value, ty: Value, seed: Value) -> Result<Object> {
    let (ty, len, seed) = (
        ty.precision("type")?,
        n.count("n")?,
        seed.count("seed")? as u64,
    );
    settings::refresh()?;
    distribution
        .draw(&current_device()?, len, ty, seed)
        .map(Object::Buffer)
}

#[extendr]
fn draw_uniform(n: Value, min: Value, max: Value, ty: Value, seed: Value) -> Robj {
    respond(|| {
        let (min, max) = (min.number("min")?, max.number("max")?);
        draw(Distribution::Uniform { min, max }, n, ty, seed)
    })
}

#[extendr]
fn draw_normal(n: Value, mean: Value, sd: Value, ty: Value, seed: Value) -> Robj {
    respond(|| {
        let (mean, sd) = (mean.number("mean")?, sd.number("sd")?);
        draw(Distribution::Normal { mean, sd }, n, ty, seed)
    })
}

#[extendr]
fn draw_sample(n: Value, size: Value, replace: Value, seed: Value) -> Robj {
    respond(|| {
        let (most, size) = (n.count("n")?, size.count("size")?);
        let (replace, seed) = (replace.flag("replace")?, seed.count("seed")? as u64);
        if size > most && (!replace || most == 0) {
            return Err(Error::argument(format!(
                "A sample of {size} cannot be drawn from {most} numbers. Lower `size`{}.",
                if most == 0 {
                    ""
                } else {
                    ", or set `replace = TRUE`"
                }
            )));
        }
        settings::refresh()?;
        let draw = match replace {
            true => sample::with_replacement,
            false => sample::without_replacement,
        };
        draw(&current_device()?, most, size, seed).map(Object::Buffer)
    })
}

/// The next `values` of R's own stream, and the `seed` after them. Both seeds are `.Random.seed`
/// without its first element. R/op-draws.R has the forms.
#[extendr]
fn stream_draw(seed: Value, form: Value, n: Value, most: Value) -> Robj {
    respond(|| {
        let bytes = seed.source("seed")?.to_vec(Type::Int);
        let mut words = bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes);
        let used = words.next().unwrap_or(0) as usize;
        let seed = Seed {
            used,
            words: words.collect(),
        };
        let (len, most) = (n.count("n")?, most.count("most")?);
        assert!(seed.words.len() == STATE && used <= STATE && len > 0 && most < 1 << 31);
        settings::refresh()?;
        let device = current_device()?;
        evaluate::forbid_in_capture(&device)?;
        let (values, after) = match form.choice("form", &["uniform", "normal", "index"], 0)? {
            2 => twister::indices(&device, &seed, len, most)?,
            form => twister::reals(&device, &seed, len, form == 1)?,
        };
        let first = [Axis {
            extent: len,
            stride: 1,
        }];
        let values = build::view(&Vector::stored(values), 0, &first, len)?;
        let seed = [after.used as u32].into_iter().chain(after.words);
        Ok(list!(
            values = to_r(values),
            seed = Vec::from_iter(seed.map(u32::cast_signed))
        ))
    })
}

#[extendr]
fn note_key(key: Value) -> Robj {
    respond(|| key.count("key").map(|key| capture::note_key(key as u64)))
}

extendr_module! {
    mod random;
    fn draw_uniform;
    fn draw_normal;
    fn draw_sample;
    fn stream_draw;
    fn note_key;
}
