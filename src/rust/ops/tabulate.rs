//! Counting how often each code occurs.

use super::step::{self, STRETCHES, Step, part};
use crate::backend::Block;
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const TABULATE: Step = Step {
    label: "tabulate",
    ptx: include_str!("../../kernels/tabulate.ptx"),
    entry: "tabulate",
    twin,
};

/// A block of the CPU device counts this many bins by itself, before it adds to the shared counts.
const LOCAL_BINS: usize = 4096;

/// Of the integers 1 to `bins`. Any other is ignored.
pub fn tabulate(codes: &Rc<Buffer>, bins: usize) -> Result<Rc<Buffer>> {
    assert!(codes.ty == Type::Int);
    step::check_length(codes.len.max(bins))?;
    let counts = step::counters(&codes.device, bins)?;
    // SAFETY: it checks each code against the bins.
    unsafe {
        TABULATE.launch(
            &codes.device,
            STRETCHES,
            codes.len,
            &[codes, &bins, &counts],
        )
    }?;
    Ok(counts)
}

/// The twin of `Histogram` in `src/kernels/block.cuh`.
pub fn add_counts(counts: &[AtomicU32], bins: impl Iterator<Item = usize>) {
    let mut local = [0; LOCAL_BINS];
    bins.for_each(|bin| {
        if let Some(count) = local.get_mut(bin) {
            *count += 1;
        } else if let Some(count) = counts.get(bin) {
            count.fetch_add(1, Relaxed);
        }
    });
    for (count, seen) in counts.iter().zip(local).filter(|&(_, seen)| seen > 0) {
        count.fetch_add(seen, Relaxed);
    }
}

#[repr(C)]
struct Tabulate {
    len: usize,
    codes: *const u32,
    bins: usize,
    counts: *const AtomicU32,
}

unsafe fn twin(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Tabulate>().read();
        let codes = part(p.codes, block.share(p.len)).iter();
        let bins = codes.map(|code| code.wrapping_sub(1) as usize);
        add_counts(part(p.counts, 0..p.bins), bins);
    }
}
