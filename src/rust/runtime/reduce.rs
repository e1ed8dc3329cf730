//! Reductions. The blocks of one launch each leave a summary, and a second launch merges those.
//! How many blocks there are depends on the length alone, so a result always has the same bits.

use super::buffer::Buffer;
use super::capture;
use super::device::Device;
use super::kernel::Module;
use super::stream::{Label, Queue};
use crate::backend::reduce::{Method, REDUCE, SUM_SCALE, SUMMARIES, Summary};
use crate::backend::{Address, Launch, Op, Params};
use crate::element::Type;
use crate::error::{Error, Result};
use std::rc::Rc;

/// Enough that the last wave of blocks is a small part of the work on the largest card.
const MOST_BLOCKS: usize = 8192;
const ELEMENTS_PER_BLOCK: usize = 8192;
/// Fixed by `write_summary` in `inst/include/cur/summary.cuh`.
pub const GPU_THREADS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Statistic {
    Sum,
    Mean,
    Product,
    Range,
    /// How many values are not zero.
    Count,
}

/// A statistic of the values that are neither NA nor NaN.
pub struct Reduced {
    /// The second is for a range alone.
    pub values: [f64; 2],
    /// The same without rounding, for the sum or range of an `int64` buffer. NA on overflow.
    pub exact: [i64; 2],
    pub present: usize,
    pub saw_missing: bool,
    pub saw_na: bool,
}

impl Statistic {
    pub fn method(self) -> Method {
        match self {
            Self::Sum | Self::Mean => Method::Sum,
            Self::Product => Method::Product,
            Self::Range => Method::Range,
            Self::Count => Method::Count,
        }
    }

    /// From the summary of `len` values.
    pub fn finish(self, summary: Summary, len: usize) -> Reduced {
        let Summary {
            a,
            b,
            skipped,
            saw_na,
        } = summary;
        let present = len - skipped as usize;
        let values = match self {
            Self::Range => [a, b],
            Self::Product => [times_power_of_two(a, b), 0.0],
            Self::Mean => [quotient(a, b, present as f64), 0.0],
            _ if a.is_finite() => [a + b, 0.0],
            _ => [a, 0.0],
        };
        Reduced {
            values,
            exact: [0; 2],
            present,
            saw_missing: skipped > 0,
            saw_na: saw_na != 0,
        }
    }
}

/// `(a + b) / divisor` with one rounding, so that the mean of equal values is that value.
fn quotient(a: f64, b: f64, divisor: f64) -> f64 {
    let estimate = a / divisor;
    if estimate.is_finite() {
        estimate + ((-estimate).mul_add(divisor, a) + b) / divisor
    } else {
        estimate
    }
}

/// In two steps, since the power alone may be out of range when the result is not.
fn times_power_of_two(fraction: f64, exponent: f64) -> f64 {
    let exponent = exponent.clamp(-2000.0, 2000.0) as i32;
    fraction * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

pub fn block_count(len: usize, per_block: usize) -> usize {
    len.div_ceil(per_block).clamp(1, MOST_BLOCKS)
}

/// Room on the device for one summary a block.
pub struct Summaries {
    buffer: Rc<Buffer>,
    count: usize,
}

impl Summaries {
    pub fn new(device: &Rc<Device>, count: usize) -> Result<Self> {
        capture::forbid_on(device, "A reduction, whose result goes to R,")?;
        Ok(Self {
            buffer: Buffer::pooled(device, Type::Raw, count * size_of::<Summary>())?,
            count,
        })
    }

    pub fn address(&self, index: usize) -> Result<Address> {
        Ok(self.buffer.address()? + (index * size_of::<Summary>()) as Address)
    }

    /// Queues a kernel that writes a summary from each of `blocks` blocks.
    pub fn fill(&self, module: &Rc<Module>, blocks: usize, params: Params) -> Result<()> {
        let device = &self.buffer.device;
        let threads = if device.is_cpu() {
            1
        } else {
            GPU_THREADS as u32
        };
        let launch = Launch {
            function: module.function.handle,
            grid: [blocks as u32, 1, 1],
            block: [threads, 1, 1],
            shared: 0,
            params,
        };
        Queue::new(device, None).enqueue(Op::Launch(launch), Label::Kernel(module.clone()), &[])
    }

    /// Queues the built-in reduction of `len` elements, into `blocks` summaries at `out`.
    fn fold(
        &self,
        method: Method,
        data: Address,
        ty: u64,
        len: usize,
        blocks: usize,
        out: Address,
    ) -> Result<()> {
        let words = [len as u64, ty, data, method as u64, blocks as u64, out];
        self.fill(
            &self.buffer.device.builtin(&REDUCE)?,
            blocks,
            Params::of_struct(&words),
        )
    }

    pub fn merge(&self, method: Method) -> Result<Summary> {
        let send = |out| self.fold(method, self.address(0)?, SUMMARIES, self.count, 1, out);
        let bytes: [u8; size_of::<Summary>()] = self.buffer.device.receive(send)?;
        let word = |index: usize| u64::from_ne_bytes(bytes.as_chunks().0[index]);
        let (a, b) = (f64::from_bits(word(0)), f64::from_bits(word(1)));
        Ok(Summary {
            a,
            b,
            skipped: word(2),
            saw_na: word(3),
        })
    }
}

fn summarise(buffer: &Buffer, method: Method) -> Result<Summary> {
    let data = buffer.address()?;
    let summaries = Summaries::new(&buffer.device, block_count(buffer.len, ELEMENTS_PER_BLOCK))?;
    summaries.fold(
        method,
        data,
        buffer.ty as u64,
        buffer.len,
        summaries.count,
        summaries.address(0)?,
    )?;
    summaries.merge(method)
}

pub fn reduce(buffer: &Buffer, statistic: Statistic) -> Result<Reduced> {
    let method = match (buffer.ty, statistic) {
        (Type::Raw, _) => {
            return Err(Error::argument(
                "A \"raw\" buffer holds bytes, not numbers. Convert it with `to_device(x, \"int\")`.",
            ));
        }
        (Type::Int64, Statistic::Range) => Method::Range64,
        _ => statistic.method(),
    };
    let summary = summarise(buffer, method)?;
    // R adds in extended precision, where a running total does not overflow.
    if method == Method::Sum && buffer.ty == Type::Double && !summary.a.is_finite() {
        let scaled = statistic.finish(summarise(buffer, Method::ScaledSum)?, buffer.len);
        return Ok(Reduced {
            values: [scaled.values[0] * SUM_SCALE, 0.0],
            ..scaled
        });
    }
    let mut reduced = statistic.finish(summary, buffer.len);
    if method == Method::Range64 && reduced.present == 0 {
        reduced.values = [f64::INFINITY, f64::NEG_INFINITY];
    } else if method == Method::Range64 {
        reduced.exact = reduced.values.map(|bits| bits.to_bits() as i64);
        reduced.values = reduced.exact.map(|whole| whole as f64);
    } else if buffer.ty == Type::Int64 && statistic == Statistic::Sum {
        reduced.exact[0] = i64::try_from(summary.a as i128 + summary.b as i128).unwrap_or(i64::MIN);
    }
    Ok(reduced)
}
