//! Calls of the kernels that R/translate-kernel.R generates. Their parameters are the length, the
//! index of the first element, the inputs, and then the outputs or room for summaries.

use super::device::Device;
use super::kernel::Module;
use super::map::{Map, Operand};
use super::reduce::{GPU_THREADS, Reduced, Statistic, Summaries, block_count};
use crate::backend::{Chunk, Params};
use crate::element::Type;
use crate::error::{Error, Result};
use std::rc::Rc;

/// R vectors are reduced this many elements at a time, so that they need not fit the device.
const REDUCED_AT_ONCE: usize = 1 << 24;

/// The length of the result: `wanted` if given, or else that of the inputs not of length 1.
pub fn common_length(
    inputs: &[Operand],
    wanted: Option<usize>,
    name: impl Fn(usize) -> String,
) -> Result<usize> {
    let mut vectors = inputs
        .iter()
        .map(Operand::len)
        .enumerate()
        .filter(|&(_, len)| len != 1);
    let first = if wanted.is_none() {
        vectors.next()
    } else {
        None
    };
    let len = wanted.or(first.map(|(_, len)| len)).unwrap_or(1);
    let Some((index, other)) = vectors.find(|&(_, other)| other != len) else {
        return Ok(len);
    };
    let standard = match first {
        Some((first, _)) => format!("`{}` has {len}", name(first)),
        None => format!("`.n` is {len}"),
    };
    Err(Error::argument(format!(
        "`{}` has {other} elements, but {standard}. Give each that length, or length 1.",
        name(index)
    )))
}

pub struct Call<'a> {
    device: &'a Rc<Device>,
    module: &'a Rc<Module>,
    len: usize,
    per_thread: usize,
    /// The inputs that the kernel reads from memory, and as what.
    arrays: Vec<(Operand<'a>, Type)>,
    /// For each input, its value if it is a scalar, which is passed as a double.
    scalars: Vec<Option<u64>>,
}

impl<'a> Call<'a> {
    /// `precision` is what R's double vectors are converted to.
    pub fn new(
        device: &'a Rc<Device>,
        module: &'a Rc<Module>,
        inputs: Vec<Operand<'a>>,
        len: usize,
        per_thread: usize,
        precision: Type,
    ) -> Self {
        let mut arrays = Vec::with_capacity(inputs.len());
        let scalars = inputs.into_iter().map(|input| match &input {
            Operand::Host(source) if source.len == 1 => Some(source.get(0).to_bits()),
            _ => {
                let ty = if input.ty() == Type::Double {
                    precision
                } else {
                    input.ty()
                };
                arrays.push((input, ty));
                None
            }
        });
        let scalars = scalars.collect();
        Self {
            device,
            module,
            len,
            per_thread,
            arrays,
            scalars,
        }
    }

    pub fn map<T>(&self, run: impl FnOnce(&Map) -> Result<T>) -> Result<T> {
        let Self {
            device,
            module,
            len,
            per_thread,
            ref arrays,
            ref scalars,
        } = *self;
        let params = &|chunk: &Chunk| params(scalars, chunk);
        run(&Map {
            device,
            module,
            len,
            per_thread,
            inputs: arrays,
            extras: &[],
            params,
        })
    }

    pub fn reduce(&self, statistic: Statistic) -> Result<Reduced> {
        let resident = self
            .arrays
            .iter()
            .any(|(input, _)| input.buffer().is_some());
        let piece = if resident || self.arrays.is_empty() {
            self.len.max(1)
        } else {
            REDUCED_AT_ONCE
        };
        let pieces = self.len.div_ceil(piece).max(1);
        let blocks = block_count(piece.min(self.len), GPU_THREADS * self.per_thread);
        let summaries = Summaries::new(self.device, pieces * blocks)?;
        for index in 0..pieces {
            let range = index * piece..self.len.min((index + 1) * piece);
            let buffers = self.arrays.iter().map(|(input, ty)| match input {
                Operand::Host(source) => {
                    Operand::Host(source.slice(range.clone())).on_device(self.device, *ty)
                }
                Operand::Buffer(buffer) => Ok(buffer.clone()),
            });
            let buffers = buffers.collect::<Result<Vec<_>>>()?;
            let inputs = buffers
                .iter()
                .map(|buffer| buffer.address())
                .collect::<Result<Vec<_>>>()?;
            let outputs = &[summaries.address(index * blocks)?];
            let chunk = Chunk {
                start: range.start,
                len: range.len(),
                inputs: &inputs,
                outputs,
            };
            summaries.fill(self.module, blocks, params(&self.scalars, &chunk))?;
        }
        Ok(statistic.finish(summaries.merge(statistic.method())?, self.len))
    }
}

fn params(scalars: &[Option<u64>], chunk: &Chunk) -> Params {
    let mut params = Params::default();
    params.push(chunk.len as u64);
    params.push(chunk.start as u64);
    let mut addresses = chunk.inputs.iter().copied();
    for scalar in scalars {
        params.push(
            scalar
                .or_else(|| addresses.next())
                .expect("an address for each array"),
        );
    }
    chunk
        .outputs
        .iter()
        .for_each(|&address| params.push(address));
    params
}
