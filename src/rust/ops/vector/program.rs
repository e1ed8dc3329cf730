//! Flattening a graph into the steps of one kernel, and its arguments.

use super::node::{Axis, Span, Vector, Work};
use super::steps::{Ending, Kernel, Line, Step};
use super::{emit, toolchain, warnings};
use crate::element::Type;
use crate::error::Result;
use crate::ops::cache::{self, Key};
use crate::ops::launch::Argument;
use crate::ops::plan::{Grid, Plan};
use crate::ops::reduce;
use crate::runtime::core::device::Device;
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Program {
    steps: Vec<Step>,
    results: Vec<(Type, Line)>,
    pub arguments: Vec<Argument<'static>>,
    /// The line that gives each vector at each index.
    known: HashMap<(*const Vector, Line), Line>,
    pending: Vec<Rc<Vector>>,
    /// For each step that can warn: the place of its flag among the arguments, its vector, and
    /// whether all of that is computed.
    flags: Vec<(usize, Rc<Vector>, bool)>,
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
            program.results.push((result.ty, value));
        }
        program
    }

    fn add(&mut self, step: Step) -> Line {
        self.steps.push(step);
        self.steps.len()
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
        let ty = vector.ty;
        let line = match work {
            Work::Stored(buffer) => {
                self.loads += 1;
                self.arguments.push(Argument::buffer(buffer));
                self.add(Step::Load { ty, index })
            }
            &Work::Constant(value) => {
                self.arguments.push(Argument::Double(value));
                self.add(Step::Constant(ty))
            }
            &Work::Sequence { first, step } => {
                self.arguments.extend([first, step].map(Argument::Double));
                self.add(Step::Sequence { ty, index })
            }
            Work::Apply { function, operands } => {
                let operands = operands
                    .iter()
                    .map(|operand| self.value(operand, index))
                    .collect();
                if vector.warner().is_some() {
                    self.flags
                        .push((self.arguments.len(), vector.clone(), index == 0));
                    // The flag's address, and the round. `plan` sets them.
                    [0, 0].into_iter().for_each(|unset| self.pass(unset));
                }
                self.add(Step::Apply {
                    function: function.clone(),
                    operands,
                })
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
                let block = self.block(index, block);
                let (inside, outside) = (self.value(patch, block), self.value(base, index));
                self.add(Step::Choose {
                    block,
                    inside,
                    outside,
                })
            }
            Work::Join(first, second) => {
                let span = Span {
                    extent: vector.len,
                    first: 0,
                    count: first.len,
                };
                let block = self.block(index, &[span]);
                self.pass(first.len);
                let after = self.add(Step::After { index });
                let (inside, outside) = (self.value(first, block), self.value(second, after));
                self.add(Step::Choose {
                    block,
                    inside,
                    outside,
                })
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
        self.add(Step::View {
            index,
            axes: axes.len(),
        })
    }

    fn block(&mut self, index: Line, block: &[Span]) -> Line {
        for (place, span) in block.iter().enumerate() {
            if place + 1 < block.len() {
                self.pass_divisor(span.extent);
            }
            self.pass(span.first);
            self.pass(span.count);
        }
        self.add(Step::Block {
            index,
            axes: block.len(),
        })
    }

    /// How many elements a GPU thread loads before it uses any: `most`, or fewer where their
    /// registers or their copies of the code would cost more than that gains.
    pub fn width(&self, most: usize) -> usize {
        let affordable = (16 / self.loads.max(1)).min(64 / self.size).clamp(1, most);
        1 << affordable.ilog2()
    }

    fn pass_flags(&mut self, device: &Rc<Device>) -> Result<()> {
        for (place, vector, _) in &self.flags {
            if let Work::Apply { function, .. } = &*vector.work()
                && vector.may_warn.get()
            {
                self.arguments[*place] = Argument::Int64(warnings::flag(device, function)?);
                self.arguments[place + 1] = Argument::Int64(warnings::round());
            }
        }
        Ok(())
    }

    /// The plan that ends this program with `ending`, compiled if need be.
    pub fn plan(&mut self, device: &Rc<Device>, ending: Ending, width: usize) -> Result<Rc<Plan>> {
        self.pass_flags(device)?;
        let kernel = Kernel {
            steps: &self.steps,
            results: &self.results,
            precision: self.precision.unwrap_or(Type::Double),
            width,
            ending,
        };
        if let Some(plan) = cache::find(device, Key::Fused(kernel.identity())) {
            return Ok(plan);
        }
        let grid = match ending {
            Ending::Reduce { .. } => reduce::grid(width),
            _ => Grid::Covering {
                per_gpu_thread: width,
            },
        };
        let plan = toolchain::load(device, &emit::source(&kernel), grid)?;
        Ok(cache::keep(Key::Fused(kernel.identity()), plan))
    }

    /// Called once the kernel has been queued.
    pub fn note_computed(&self) {
        self.pending
            .iter()
            .for_each(|vector| vector.was_computed.set(true));
        for (_, vector, is_whole) in &self.flags {
            vector.may_warn.update(|may| may && !is_whole);
        }
    }
}
