//! Random samples of the whole numbers from 1 to `most`.

use super::keys::entry;
use super::order::matching;
use super::order::sort::{Cargo, sort};
use super::plan::Grid;
use super::random::Distribution;
use super::step::{self, MOST_ELEMENTS, Step};
use super::{philox, select};
use crate::backend::Block;
use crate::backend::host::Source;
use crate::element::{Element, Type};
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::work::view::{View, to_device};
use crate::runtime::work::{capture, stream};
use std::ffi::c_void;
use std::rc::Rc;

/// Integers, or doubles if `most` is too large for those.
pub fn with_replacement(
    device: &Rc<Device>,
    most: usize,
    size: usize,
    seed: u64,
) -> Result<Rc<Buffer>> {
    let is_long = most > MOST_ELEMENTS;
    let ty = if is_long { Type::Double } else { Type::Int };
    let draw = Step {
        label: "sample",
        ptx: include_str!("../../kernels/sample.ptx"),
        entry: &entry("draw", ty),
        twin: if is_long { twin::<f64> } else { twin::<i32> },
    };
    let (out, seed) = (Buffer::pooled(device, ty, size)?, seed as usize);
    // SAFETY: it only fills the output.
    unsafe { draw.launch(device, Grid::THREAD_EACH, size, &[&seed, &most, &out]) }?;
    Ok(out)
}

/// `size` is at most `most`. The work grows with `size`, however large `most` is.
pub fn without_replacement(
    device: &Rc<Device>,
    most: usize,
    size: usize,
    seed: u64,
) -> Result<Rc<Buffer>> {
    step::check_length(size)?;
    capture::forbid_on(device, "Sampling without replacement")?;
    let enough = if size > most / 2 && most <= MOST_ELEMENTS {
        shuffled(device, most, seed)?
    } else {
        distinct_draws(device, most, size, seed)?
    };
    if enough.len == size {
        return Ok(enough);
    }
    let sample = Buffer::pooled(device, enough.ty, size)?;
    let start = View::new("sample", &enough, enough.ty, 0, size)?;
    View::whole(&sample)?.copy_from(&start, stream::current(device))?;
    Ok(sample)
}

/// The order of as many uniform draws.
fn shuffled(device: &Rc<Device>, len: usize, seed: u64) -> Result<Rc<Buffer>> {
    let uniform = Distribution::Uniform { min: 0.0, max: 1.0 };
    let keys = uniform.draw(device, len, Type::Double, seed)?;
    let unmoved = || {
        to_device(
            device,
            &Source::sequence(Type::Int, len, 1.0, 1.0),
            Type::Int,
        )
    };
    (sort(&keys, Cargo::Positions, 0)?.cargo).map_or_else(unmoved, Ok)
}

/// At least `size` draws, with any that repeats an earlier one left out.
fn distinct_draws(device: &Rc<Device>, most: usize, size: usize, seed: u64) -> Result<Rc<Buffer>> {
    let expected = -(most as f64) * (-(size as f64) / most.max(1) as f64).ln_1p();
    let mut count = (1.01 * expected) as usize + 16;
    loop {
        // A longer run of draws starts as the shorter one did, so trying again adds no bias.
        let draws = with_replacement(device, most, count, seed)?;
        let distinct = select::select(&matching::firsts(&draws)?, Some(draws), false)?;
        if distinct.len >= size {
            return Ok(distinct);
        }
        count *= 2;
    }
}

#[repr(C)]
struct Draw<T> {
    len: usize,
    seed: u64,
    most: u64,
    out: *mut T,
}

unsafe fn twin<T: Element>(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    let p = unsafe { params.cast::<Draw<T>>().read() };
    for index in block.tile(p.len) {
        let words = philox::first_bits(p.seed, index as u64).map(u128::from);
        let scaled = |at: usize| (words[at] << 32 | words[at + 1]) * u128::from(p.most);
        let draw = ((scaled(0) + (scaled(2) >> 64)) >> 64) as u64 + 1;
        // SAFETY: likewise.
        unsafe { p.out.add(index).write(T::narrow(draw as f64)) };
    }
}
