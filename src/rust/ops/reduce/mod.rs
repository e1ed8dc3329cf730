//! The one reduction. The blocks of any kernel each leave a summary in pinned memory, and the
//! host merges those. How many blocks there are depends on the length alone, so a result always has the same bits.

mod fold;
pub mod groups;
mod summary;

use super::launch::{Argument, Call};
use super::plan::Plan;
use crate::backend::Address;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::work::capture;
use crate::runtime::work::operand::{Operand, ShortList};
pub use fold::{GRID, grid};
use std::rc::Rc;
use summary::{Item, Method, SUM_SCALE, Summary};

pub const SUMMARY_BYTES: usize = size_of::<Summary>();

/// R vectors are reduced this many elements at a time, so that they need not fit the device.
const UPLOADED_AT_ONCE: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Statistic {
    Sum,
    Mean,
    Product,
    Range,
    /// How many values are not zero.
    Count,
    /// The greatest value, and the first index at which it is. Only for a fused kernel.
    Greatest,
}

/// A statistic of the values that are neither NA nor NaN.
pub struct Reduced {
    /// The second is for a range, or the index of the greatest.
    pub values: [f64; 2],
    /// The same without rounding, for the sum or range of `int64` values. NA on overflow.
    pub exact: [i64; 2],
    pub present: usize,
    pub saw_missing: bool,
    pub saw_na: bool,
}

pub fn of_buffer(buffer: &Rc<Buffer>, statistic: Statistic) -> Result<Reduced> {
    if buffer.ty == Type::Raw {
        return Err(Error::argument(
            "A \"raw\" buffer holds bytes, not numbers. Convert it with `to_device(x, \"int\")`.",
        ));
    }
    let plan = fold::of_elements(&buffer.device, statistic.method(buffer.ty), buffer.ty)?;
    let inputs = [Operand::Buffer(buffer.clone())];
    // SAFETY: that is what the built-in does.
    Ok(unsafe { run(&plan, &inputs, &[], buffer.len, &[(statistic, buffer.ty)]) }?.remove(0))
}

/// For each of `wanted`, that statistic of `len` values of that type, which the plan's kernel computes.
///
/// # Safety
/// As for `Call::new`. After `inputs` and `tables`, the kernel takes scratch memory for each
/// statistic, with room for one summary a block.
pub unsafe fn run(
    plan: &Plan,
    inputs: &[Operand],
    tables: &[Operand],
    len: usize,
    wanted: &[(Statistic, Type)],
) -> Result<ShortList<Reduced>> {
    let mut totals = Totals::new(plan.device(), wanted)?;
    let columns = || inputs.iter().filter(|input| input.len() != 1);
    let uploads = columns().next().is_some() && columns().all(|input| input.buffer().is_none());
    let piece = if uploads {
        UPLOADED_AT_ONCE
    } else {
        len.max(1)
    };
    let pieces = (0..len.max(1))
        .step_by(piece)
        .map(|start| start..len.min(start + piece));

    for piece in pieces {
        let part = |input| match input {
            &Operand::Host(source) if source.len != 1 => Operand::Host(source.slice(piece.clone())),
            whole => whole.clone(),
        };
        let blocks = plan.blocks(piece.len());
        let (room, bytes) = (totals.room(blocks)?, blocks * SUMMARY_BYTES);
        let parts = inputs.iter().map(part).chain(tables.iter().cloned());
        let rooms =
            (0..wanted.len()).map(|result| Argument::Kept(room + (result * bytes) as Address));
        let arguments: ShortList<_> = parts.map(Argument::Values).chain(rooms).collect();
        unsafe {
            Call::new(plan, piece, &arguments)?.enqueue()?;
            totals.take_in(blocks)?;
        }
    }
    Ok(totals.finish(len))
}

/// What the launches so far have found, for each of some statistics and the type of its values.
pub struct Totals<'a> {
    device: &'a Device,
    wanted: &'a [(Statistic, Type)],
    summaries: ShortList<Summary>,
}

impl<'a> Totals<'a> {
    /// Made first, so that a capture refuses a reduction before any of it is recorded.
    pub fn new(device: &'a Device, wanted: &'a [(Statistic, Type)]) -> Result<Self> {
        capture::forbid_on(device, "A reduction, whose result goes to R,")?;
        let empty = |&(statistic, ty): &(Statistic, Type)| Summary::empty(statistic.method(ty));
        Ok(Self {
            device,
            wanted,
            summaries: wanted.iter().map(empty).collect(),
        })
    }

    /// Where so many blocks leave their summaries, all of one statistic before those of the next.
    pub fn room(&self, blocks: usize) -> Result<Address> {
        (self.device).result_slot(self.wanted.len() * blocks * SUMMARY_BYTES)
    }

    /// Waits for them, and merges them in order.
    ///
    /// # Safety
    /// A kernel that fills the room has been queued.
    pub unsafe fn take_in(&mut self, blocks: usize) -> Result<()> {
        let merge = |left: &[Summary]| {
            let each = self.summaries.iter_mut().zip(self.wanted);
            for ((total, &(statistic, ty)), run) in each.zip(left.chunks(blocks)) {
                let method = statistic.method(ty);
                run.iter().for_each(|summary| summary.add_to(total, method));
            }
        };
        unsafe { (self.device).read_results(self.wanted.len() * blocks, merge) }
    }

    pub fn finish(self, len: usize) -> ShortList<Reduced> {
        let each = self.summaries.into_iter().zip(self.wanted);
        each.map(|(summary, &(statistic, ty))| statistic.of(summary, len, ty))
            .collect()
    }
}

impl Statistic {
    fn method(self, ty: Type) -> Method {
        match self {
            Self::Sum | Self::Mean => Method::Summing,
            Self::Product => Method::Multiplying,
            Self::Range if ty == Type::Int64 => Method::Ranging64,
            Self::Range => Method::Ranging,
            Self::Count => Method::Counting,
            Self::Greatest => Method::Locating,
        }
    }

    /// In `<cur/summary.cuh>`, for doubles.
    pub fn method_name(self) -> &'static str {
        self.method(Type::Double).name()
    }

    /// From the summary of `len` values.
    fn of(self, summary: Summary, len: usize, ty: Type) -> Reduced {
        let (a, b, present) = (summary.a, summary.b, len - summary.skipped as usize);
        let scale = if summary.scaled == 0 { 1.0 } else { SUM_SCALE };
        let exact = match (self, ty) {
            (Self::Range, Type::Int64) => [a, b].map(|bits| bits.to_bits() as i64),
            (Self::Sum, Type::Int64) => [(a as i128 + b as i128).try_into().unwrap_or(i64::MIN), 0],
            _ => [0; 2],
        };
        let values = match self {
            Self::Range if present == 0 => [f64::INFINITY, f64::NEG_INFINITY],
            Self::Range if ty == Type::Int64 => exact.map(|whole| whole as f64),
            Self::Range | Self::Greatest => [a, b],
            Self::Product => [times_power_of_two(a, b), 0.0],
            Self::Mean => [quotient(a, b, present as f64) * scale, 0.0],
            _ if a.is_finite() => [(a + b) * scale, 0.0],
            _ => [a, 0.0],
        };
        Reduced {
            values,
            exact,
            present,
            saw_missing: summary.skipped > 0,
            saw_na: summary.saw_na != 0,
        }
    }
}

/// `(a + b) / divisor` with one rounding, so that the mean of equal values is that value.
pub fn quotient(a: f64, b: f64, divisor: f64) -> f64 {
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
