//! Flattening a graph into the text of a program, and the arguments of its kernel.
//!
//! The text is the key of the kernel's plan, and is all that R needs to write the kernel: see
//! R/translate-fused.R for its lines. Numbers, lengths and offsets are arguments and never text, so
//! a loop compiles once.

use super::node::{Axis, Span, Vector, Work};
use crate::element::Type;
use crate::error::{Error, Kind, Result};
use crate::ops::cache::{self, Key};
use crate::ops::inputs::Signature;
use crate::ops::launch::Argument;
use crate::ops::plan::Plan;
use crate::runtime::core::device::Device;
use std::collections::HashMap;
use std::fmt::Write;
use std::rc::Rc;

/// A line's number, from 1. It names the value that the line gives, the index, or both. Index 0 is
/// that of the result's element.
type Line = usize;

#[derive(Default)]
pub struct Program {
    text: String,
    lines: Line,
    pub arguments: Vec<Argument<'static>>,
    /// The line that gives each vector at each index.
    known: HashMap<(*const Vector, Line), Line>,
    pending: Vec<Rc<Vector>>,
    precision: Option<Type>,
    loads: usize,
    pub size: usize,
    /// The first extent of a view that reads its source across, as a transpose does.
    pub transposed_rows: Option<usize>,
}

impl Program {
    /// `results` are of one length, and need no more than one precision.
    pub fn of(results: &[Rc<Vector>]) -> Self {
        let mut program = Self::default();
        for result in results {
            let value = program.value(result, 0);
            program.precision = program.precision.or(result.backlog().precision);
            program.line(format_args!("give {} {value}", result.ty.name()));
        }
        program
    }

    fn line(&mut self, text: std::fmt::Arguments) -> Line {
        writeln!(self.text, "{text}").expect("a string takes any text");
        self.lines += 1;
        self.lines
    }

    pub fn pass(&mut self, whole: usize) {
        self.arguments.push(Argument::Int64(whole as u64));
    }

    /// For `split` in `<cur/r/fused.cuh>`, which divides by multiplying.
    pub fn pass_divisor(&mut self, divisor: usize) {
        self.pass(divisor);
        self.pass(usize::MAX / divisor);
    }

    fn value(&mut self, vector: &Rc<Vector>, index: Line) -> Line {
        let work = &*vector.work();
        let is_constant = matches!(work, Work::Constant(_));
        let key = (Rc::as_ptr(vector), if is_constant { 0 } else { index });
        if let Some(&line) = self.known.get(&key) {
            return line;
        }
        let ty = vector.ty.name();
        let line = match work {
            Work::Stored(buffer) => {
                self.loads += 1;
                self.arguments.push(Argument::buffer(buffer));
                self.line(format_args!("load {ty} {index}"))
            }
            &Work::Constant(value) => {
                self.arguments.push(Argument::Double(value));
                self.line(format_args!("constant {ty}"))
            }
            &Work::Sequence { first, step } => {
                self.arguments.extend([first, step].map(Argument::Double));
                self.line(format_args!("sequence {ty} {index}"))
            }
            Work::Apply { function, operands } => {
                let mut values = String::new();
                for operand in operands {
                    write!(values, " {}", self.value(operand, index)).expect("a string");
                }
                self.line(format_args!("apply {function}{values}"))
            }
            Work::View {
                source,
                offset,
                axes,
            } => {
                let index = self.view(index, *offset, axes);
                self.value(source, index)
            }
            Work::Patch { base, patch, block } => {
                let inside = self.block(index, block);
                let (patch, base) = (self.value(patch, inside), self.value(base, index));
                self.line(format_args!("choose {inside} {patch} {base}"))
            }
            Work::Join(first, second) => {
                let span = Span {
                    extent: vector.len,
                    first: 0,
                    count: first.len,
                };
                let inside = self.block(index, &[span]);
                self.pass(first.len);
                let after = self.line(format_args!("after {index}"));
                let (first, second) = (self.value(first, inside), self.value(second, after));
                self.line(format_args!("choose {inside} {first} {second}"))
            }
        };
        if vector.backlog().computes {
            self.pending.push(vector.clone());
        }
        self.size += work.size();
        self.known.insert(key, line);
        line
    }

    fn view(&mut self, index: Line, offset: usize, axes: &[Axis]) -> Line {
        if let [first, second] = axes
            && index == 0
            && first.stride.abs() > 1
            && second.stride.abs() == 1
        {
            self.transposed_rows = Some(first.extent);
        }
        self.pass(offset);
        for (place, axis) in axes.iter().enumerate() {
            if place + 1 < axes.len() {
                self.pass_divisor(axis.extent);
            }
            self.pass(axis.stride as usize);
        }
        self.line(format_args!("view {index} {}", axes.len()))
    }

    fn block(&mut self, index: Line, block: &[Span]) -> Line {
        for (place, span) in block.iter().enumerate() {
            if place + 1 < block.len() {
                self.pass_divisor(span.extent);
            }
            self.pass(span.first);
            self.pass(span.count);
        }
        self.line(format_args!("block {index} {}", block.len()))
    }

    /// How many elements a GPU thread loads before it uses any: `most`, or fewer where their
    /// registers or their copies of the code would cost more than that gains.
    pub fn width(&self, most: usize) -> usize {
        let affordable = (16 / self.loads.max(1)).min(64 / self.size).clamp(1, most);
        1 << affordable.ilog2()
    }

    /// The plan that ends this program with `ending`, or else the request that R compile it.
    pub fn plan(&self, device: &Rc<Device>, ending: &str, width: usize) -> Result<Rc<Plan>> {
        let precision = self.precision.unwrap_or(Type::Double).name();
        let text = || format!("{}end {precision} {width} {ending}", self.text);
        cache::find(device, Key::Compiled(text(), Signature::new())).ok_or_else(|| {
            Error::new(Kind::KernelWanted, text()).with("device", device.ordinal.into())
        })
    }

    /// Called once the kernel has been queued.
    pub fn note_computed(&self) {
        self.pending
            .iter()
            .for_each(|vector| vector.was_computed.set(true));
    }
}
