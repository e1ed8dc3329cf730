//! Flattening a graph into the steps of one kernel, and its arguments.

use super::node::{Axis, Product, Span, Vector, Work, source_for};
use super::reuse;
use super::steps::{Line, Step};
use crate::element::Type;
use crate::ops::launch::Argument;
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Program {
    pub steps: Vec<Step>,
    /// The line of each of the vectors that it was made of.
    pub results: Vec<Line>,
    pub arguments: Vec<Argument<'static>>,
    /// The line that gives each vector at each index.
    known: FxHashMap<(*const Vector, Line), Line>,
    /// Each vector that it computes, with the lines of its index and of its value.
    pub pending: Vec<(Rc<Vector>, Line, Line)>,
    /// For each step that can warn: the place of its flag among the arguments, its vector, and
    /// whether all of that is computed.
    pub flags: Vec<(usize, Rc<Vector>, bool)>,
    /// The earlier versions that it reads. It cannot run until they are restored.
    pub earlier: Vec<Rc<Vector>>,
    /// Each product with several columns, with the line of its index and its rows.
    pub products: Vec<(Rc<Vector>, Line, usize)>,
    pub precision: Option<Type>,
    pub has_floats: bool,
    /// Whether an index in any of its vectors may not fit an `int`.
    pub is_long: bool,
    loads: usize,
    pub size: usize,
    /// The rows of a matrix that is best computed a row at a time, as a transpose is.
    pub transposed_rows: Option<usize>,
}

impl Program {
    /// `results` are of one length, and need no more than one precision.
    pub fn of(results: &[Rc<Vector>]) -> Self {
        let mut program = Self::default();
        for result in results {
            let value = program.value(result, 0);
            program.precision = program.precision.or(result.backlog().precision);
            program.results.push(value);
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
        self.has_floats |= ty == Type::Float;
        self.is_long |= vector.len > i32::MAX as usize;
        let line = match work {
            Work::Earlier(_) => {
                self.earlier.push(vector.clone());
                self.add(Step::Load { ty, index })
            }
            Work::Product(product) => self.product(vector, product, index),
            Work::Stored(buffer) => {
                reuse::note_use(vector);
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
                if !function.warning.is_empty() {
                    self.flags
                        .push((self.arguments.len(), vector.clone(), index == 0));
                    // The flag's address, and the round. The launch sets them.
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
                self.value(&source_for(source, *offset, axes), index)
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
            self.pending.push((vector.clone(), index, line));
        }
        self.size += work.size();
        self.known.insert(key, line);
        line
    }

    fn product(&mut self, vector: &Rc<Vector>, product: &Product, index: Line) -> Line {
        let (rows, depth) = (product.factors[0].2.count, product.depth);
        if rows < vector.len {
            self.products.push((vector.clone(), index, rows));
            self.transposed_rows = Some(rows);
        }
        self.pass_divisor(rows);
        for (factor, offset, lines) in &product.factors {
            let buffer = factor.buffer().expect("it is stored");
            self.arguments
                .push(Argument::buffer(&buffer.part(*offset..buffer.len)));
            self.pass(lines.line_step);
            self.pass(lines.depth_step);
        }
        // The columns of one row share their loads.
        self.loads += if rows < vector.len { 1 } else { depth };
        self.add(Step::Product { index, depth })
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
        // Several results take so many registers that few threads run, and each must load more.
        let copies = 64 * self.results.len().min(2) / self.size;
        let affordable = (16 / self.loads.max(1)).min(copies).clamp(1, most);
        1 << affordable.ilog2()
    }
}
