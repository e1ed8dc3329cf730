//! Routines that fill a new buffer with random numbers, and keep track of their keys.

use super::handle::Object;
use super::respond::respond;
use super::settings::{self, current_device};
use super::value::Value;
use crate::error::{Error, Result};
use crate::ops::random::Distribution;
use crate::ops::sample;
use crate::runtime::work::capture;
use extendr_api::{Robj, extendr, extendr_module};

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

#[extendr]
fn note_key(key: Value) -> Robj {
    respond(|| key.count("key").map(|key| capture::note_key(key as u64)))
}

extendr_module! {
    mod random;
    fn draw_uniform;
    fn draw_normal;
    fn draw_sample;
    fn note_key;
}
