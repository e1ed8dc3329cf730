//! The values of given ranks, as for a median, by radix selection.
//!
//! Each pass counts the next digit of the keys that start as a wanted value's does, and so learns
//! more of how that starts. Once few values are still candidates, they are copied out and sorted.

use super::sort::{Cargo, sort};
use crate::backend::host::{Sink, Source};
use crate::backend::{Block, Twin};
use crate::element::Type;
use crate::error::Result;
use crate::ops::index;
use crate::ops::keys::{Keyed, entry, with_keyed};
use crate::ops::step::{self, STRETCHES, Step, part};
use crate::ops::tabulate::add_counts;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::view::to_device;
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// As in the kernel. For more ranks than prefixes, sorting everything is as quick.
const MOST_PREFIXES: usize = 32;
const MOST_BINS: usize = 4096;
/// Sorting so many takes about as long as another pass.
const FEW_CANDIDATES: usize = 1 << 18;

/// What is known of one wanted value.
#[derive(Clone, Copy)]
struct Wanted {
    /// The start of its key, at the top of the word.
    prefix: u64,
    /// How many keys start so, and its rank among them, from 0.
    candidates: usize,
    rank: usize,
}

struct Selection<'a> {
    values: &'a Rc<Buffer>,
    wanted: Vec<Wanted>,
    /// The bits in each prefix.
    known: usize,
}

/// `ranks` count from 0, and must be below the number of values that are not missing.
pub fn values_at(values: &Rc<Buffer>, ranks: &[usize]) -> Result<Vec<f64>> {
    step::check_length(values.len)?;
    assert!(ranks.iter().all(|&rank| rank < values.len));
    if ranks.len() > MOST_PREFIXES || values.len <= FEW_CANDIDATES {
        return read_sorted(values, ranks.iter().copied());
    }
    let wanted = ranks.iter().map(|&rank| Wanted {
        prefix: 0,
        candidates: values.len,
        rank,
    });
    let mut selection = Selection {
        values,
        wanted: wanted.collect(),
        known: 0,
    };
    let key_bits = 8 * values.ty.size();
    while selection.known < key_bits {
        if selection.candidates_before(u64::MAX) <= FEW_CANDIDATES {
            return selection.finish();
        }
        selection.narrow(key_bits - selection.known)?;
    }
    let keys = (selection.wanted.iter()).map(|wanted| wanted.prefix >> (64 - key_bits));
    Ok(with_keyed!(values.ty, T => keys.map(T::of_key).collect()))
}

fn read_sorted(values: &Rc<Buffer>, ranks: impl Iterator<Item = usize>) -> Result<Vec<f64>> {
    let positions = Vec::from_iter(ranks.flat_map(|rank| (rank as f64 + 1.0).to_ne_bytes()));
    let mut found = vec![0; positions.len()];
    index::read(
        &sort(values, Cargo::Nothing, 0)?.values,
        &Source::new(Type::Double, &positions),
        &Sink::new(Type::Double, &mut found),
    )?;
    let numbers = found.as_chunks().0.iter();
    Ok(numbers.map(|&bytes| f64::from_ne_bytes(bytes)).collect())
}

impl Selection<'_> {
    /// One for each prefix, in order.
    fn distinct(&self) -> Vec<Wanted> {
        let mut distinct = self.wanted.clone();
        distinct.sort_by_key(|wanted| wanted.prefix);
        distinct.dedup_by_key(|wanted| wanted.prefix);
        distinct
    }

    fn candidates_before(&self, prefix: u64) -> usize {
        let earlier = self.distinct().into_iter().filter(|at| at.prefix < prefix);
        earlier.map(|wanted| wanted.candidates).sum()
    }

    fn narrow(&mut self, most_bits: usize) -> Result<()> {
        let distinct = self.distinct();
        let bits = most_bits.min((MOST_BINS / distinct.len()).ilog2() as usize);
        let twin = with_keyed!(self.values.ty, T => count_twin::<T>);
        let counts = self.pass("count_digits", twin, bits, None)?;
        let counts = step::read_counters(&counts, counts.len)?;
        self.known += bits;
        for wanted in &mut self.wanted {
            let row = distinct.partition_point(|other| other.prefix < wanted.prefix) << bits;
            let mut digit = 0;
            while counts[row + digit] <= wanted.rank {
                wanted.rank -= counts[row + digit];
                digit += 1;
            }
            wanted.candidates = counts[row + digit];
            wanted.prefix |= (digit as u64) << (64 - self.known);
        }
        Ok(())
    }

    fn finish(&self) -> Result<Vec<f64>> {
        let (device, ty) = (&self.values.device, self.values.ty);
        let candidates = Buffer::pooled(device, ty, self.candidates_before(u64::MAX))?;
        let twin = with_keyed!(ty, T => collect_twin::<T>);
        self.pass("collect", twin, 0, Some(candidates.clone()))?;
        let rank = |wanted: &Wanted| self.candidates_before(wanted.prefix) + wanted.rank;
        read_sorted(&candidates, self.wanted.iter().map(rank))
    }

    /// Gives the kernel's counters, of which each prefix has one for each digit of `bits`.
    fn pass(
        &self,
        stem: &str,
        twin: Twin,
        bits: usize,
        out: Option<Rc<Buffer>>,
    ) -> Result<Rc<Buffer>> {
        let (values, device, distinct) = (self.values, &self.values.device, self.distinct());
        let bytes = Vec::from_iter(distinct.iter().flat_map(|at| at.prefix.to_ne_bytes()));
        let prefixes = to_device(device, &Source::new(Type::Raw, &bytes), Type::Raw)?;
        let counts = step::counters(device, distinct.len() << bits)?;
        let pass = Step {
            label: "quantile",
            ptx: include_str!("../../../kernels/ranked.ptx"),
            entry: &entry(stem, values.ty),
            twin,
        };
        let (count, known) = (distinct.len(), self.known);
        let fields: [&dyn step::Field; 7] =
            [values, &prefixes, &count, &known, &bits, &counts, &out];
        // SAFETY: there are that many prefixes, and the output has room for all their candidates.
        unsafe { pass.launch(device, STRETCHES, values.len, &fields) }?;
        Ok(counts)
    }
}

#[repr(C)]
struct Pass<T> {
    len: usize,
    values: *const T,
    prefixes: *const u64,
    prefix_count: usize,
    known: usize,
    digit_bits: usize,
    counts: *const AtomicU32,
    out: *mut T,
}

impl<T: Keyed> Pass<T> {
    /// Each of this block's candidates, which prefix it has, and the rest of its key.
    unsafe fn candidates(&self, block: Block) -> impl Iterator<Item = (T, usize, u64)> {
        let prefixes = unsafe { part(self.prefixes, 0..self.prefix_count) };
        let values = unsafe { part(self.values, block.share(self.len)) };
        values.iter().filter_map(move |&x| {
            let key = x.key(0) << (64 - 8 * size_of::<T>());
            let which = prefixes.binary_search(&(key & !(u64::MAX >> self.known)));
            Some((x, which.ok()?, key << self.known))
        })
    }
}

unsafe fn count_twin<T: Keyed>(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Pass<T>>().read();
        let bin = |(_, which, rest)| which << p.digit_bits | (rest >> (64 - p.digit_bits)) as usize;
        let counts = part(p.counts, 0..p.prefix_count << p.digit_bits);
        add_counts(counts, p.candidates(block).map(bin));
    }
}

unsafe fn collect_twin<T: Keyed>(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Pass<T>>().read();
        for (x, ..) in p.candidates(block) {
            let place = (*p.counts).fetch_add(1, Relaxed);
            p.out.add(place as usize).write(x);
        }
    }
}
