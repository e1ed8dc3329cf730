//! One pass over the elements of some vectors: a fused kernel, which also stores whichever of its
//! values will be needed again.

use super::node::{Vector, Work};
use super::program::Program;
use super::steps::{Ending, Kernel, Line};
use super::{kernels, reuse, warnings};
use crate::element::Type;
use crate::error::{Kind, Result};
use crate::ops::launch::Argument;
use crate::runtime::core::buffer::Buffer;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::rc::Rc;

/// The most values that a kernel stores, and the most that it reduces.
pub const MOST_RESULTS: usize = 8;
/// The size of a program whose parameters just fit in the 4 KiB that a kernel may have.
pub const MOST_SIZE_TOGETHER: usize = 160;

/// What a pass does with its vectors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Store,
    /// The same on a device that has no room for anything else.
    StoreOnly,
    Reduce,
    /// Reduce each of so many rows.
    ReduceRows(usize),
}

/// A value, its line, and where it is to be stored.
type ByProduct<'a> = (&'a Rc<Vector>, Line, Rc<Buffer>);

pub struct Pass<'a> {
    pub program: Program,
    vectors: &'a [Rc<Vector>],
    purpose: Purpose,
    /// What it computes, but not for the first time.
    met_again: Vec<Rc<Vector>>,
}

impl<'a> Pass<'a> {
    /// With it come the vectors that its kernel should not compute itself.
    pub fn new(vectors: &'a [Rc<Vector>], purpose: Purpose) -> (Self, Vec<Rc<Vector>>) {
        let is_new = |vector: &&Rc<Vector>| purpose != Purpose::Store || !vector.was_computed.get();
        let mut met_again = match purpose {
            Purpose::StoreOnly => Vec::new(),
            _ => reuse::met_again(vectors.iter().filter(is_new)),
        };
        let program = Program::of(vectors);
        let is_all_computed = |vector: &Rc<Vector>| {
            let mut uses = program
                .pending
                .iter()
                .filter(|its| Rc::ptr_eq(&its.0, vector));
            uses.all(|&(_, index, _)| index == 0)
        };
        let can_share = !program.has_floats && program.precision != Some(Type::Float);
        let mut first =
            Vec::from_iter(met_again.extract_if(.., |its| !can_share || !is_all_computed(its)));
        // Column by column, a product would read its long factor again for each.
        let is_by_row = |index, rows| match purpose {
            Purpose::StoreOnly => true,
            Purpose::Store => index == 0,
            _ => index == 0 && purpose == Purpose::ReduceRows(rows),
        };
        let products = program
            .products
            .iter()
            .filter(|its| !is_by_row(its.1, its.2));
        first.extend(products.map(|its| its.0.clone()));
        let pass = Self {
            program,
            vectors,
            purpose,
            met_again,
        };
        (pass, first)
    }

    fn outline(&self) -> u64 {
        FxBuildHasher.hash_one((self.vectors[0].len, self.purpose, &self.program.steps))
    }

    /// The values to store on the way, as far as there is room.
    fn by_products(&self, outline: u64, most: usize) -> Result<Vec<ByProduct<'_>>> {
        let (expected, mut found) = (reuse::expected(outline), Vec::new());
        if self.purpose == Purpose::StoreOnly || self.program.has_floats {
            return Ok(found);
        }
        let is_among = |vector, all: &[Rc<Vector>]| all.iter().any(|its| Rc::ptr_eq(its, vector));
        for &(ref vector, index, line) in &self.program.pending {
            let is_wanted = is_among(vector, &self.met_again) || expected.contains(&line);
            let is_stored = self.purpose == Purpose::Store && is_among(vector, self.vectors);
            let is_fit = index == 0 && vector.can_share_kernel() && !vector.is_expanded();
            if is_wanted && is_fit && !is_stored && found.len() < most {
                match Buffer::pooled(&vector.device, vector.ty, vector.len) {
                    Err(error) if error.kind == Kind::Memory => break,
                    buffer => found.push((vector, line, buffer?)),
                }
            }
        }
        Ok(found)
    }

    fn pass_flags(&mut self) -> Result<()> {
        let Program {
            flags, arguments, ..
        } = &mut self.program;
        for (place, vector, _) in flags {
            if let Work::Apply { function, .. } = &*vector.work()
                && vector.may_warn.get()
            {
                arguments[*place] = Argument::Int64(warnings::flag(&vector.device, function)?);
                arguments[*place + 1] = Argument::Int64(warnings::round());
            }
        }
        Ok(())
    }

    /// Queues the kernel. To store, it takes a place for each vector.
    ///
    /// # Safety
    /// The `fields` and the `blocks` are as the ending needs them, with threads of this `width`.
    pub unsafe fn launch(
        mut self,
        ending: Ending,
        [width, blocks]: [usize; 2],
        fields: &[Argument],
        places: &[Rc<Buffer>],
    ) -> Result<()> {
        self.pass_flags()?;
        let (program, first, outline) = (&self.program, &self.vectors[0], self.outline());
        assert!(program.earlier.is_empty() && places.iter().all(|place| place.len >= first.len));
        let by_products = self.by_products(outline, MOST_RESULTS - places.len())?;
        let asked = places.iter().zip(program.results.iter().copied());
        let stored = asked.chain(by_products.iter().map(|(_, line, buffer)| (buffer, *line)));
        let outputs = Vec::from_iter(stored.clone().map(|(buffer, line)| (buffer.ty, line)));
        let kernel = Kernel {
            steps: &program.steps,
            outputs: &outputs,
            results: &program.results[places.len()..],
            precision: program.precision.unwrap_or(Type::Double),
            width,
            is_long: program.is_long,
            ending,
        };
        let mut arguments = program.arguments.clone();
        arguments.extend(stored.map(|(buffer, _)| Argument::buffer(buffer)));
        arguments.extend_from_slice(fields);
        // SAFETY: each index in a graph lies within its vector, and each output has its length.
        unsafe { kernels::launch(&first.device, &kernel, first.len, blocks, &arguments) }?;

        let number = reuse::note_launch(outline);
        for (vector, index, line) in &program.pending {
            if *index == 0 && !vector.was_computed.get() {
                vector.origin.set(Some((number, *line)));
            }
        }
        self.met_again
            .iter()
            .for_each(|vector| reuse::note_use(vector));
        for (vector, ..) in &program.pending {
            vector.was_computed.set(true);
        }
        for (_, vector, is_whole) in &program.flags {
            vector.may_warn.update(|may| may && !is_whole);
        }
        for (vector, _, buffer) in by_products {
            vector.keep(buffer);
        }
        Ok(())
    }
}
