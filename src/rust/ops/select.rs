//! Keeping the elements where a mask is TRUE, in their order.

use super::keys::{Keyed, entry, with_keyed};
use super::step::{self, NULL, STRETCHES, Step, part};
use crate::backend::Block;
use crate::element::{NA_DOUBLE, Type};
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use std::ffi::c_void;
use std::rc::Rc;

const COUNT: Step = Step {
    label: "select",
    ptx: include_str!("../../kernels/select.ptx"),
    entry: "count_kept",
    twin: count_twin,
};

/// Of `values`, or else of the positions 1 to n. With `keeps_na`, an NA in the mask gives an NA.
pub fn select(mask: &Rc<Buffer>, values: Option<Rc<Buffer>>, keeps_na: bool) -> Result<Rc<Buffer>> {
    let (device, len) = (&mask.device, mask.len);
    assert!(mask.ty == Type::Logical && values.as_ref().is_none_or(|values| values.len == len));
    step::check_length(len)?;
    let counts = Buffer::pooled(device, Type::Int, STRETCHES.blocks(len, device.is_cpu()))?;
    // SAFETY: each block has a count.
    unsafe {
        COUNT.launch(
            device,
            STRETCHES,
            len,
            &[mask, &keeps_na, &counts, &NULL, &NULL],
        )
    }?;

    let ty = values.as_ref().map_or(Type::Int, |values| values.ty);
    let kept = step::read_counters(&counts, counts.len)?.iter().sum();
    let out = Buffer::pooled(device, ty, kept)?;
    let keep = Step {
        entry: &entry("keep", ty),
        twin: with_keyed!(ty, T => keep_twin::<T>),
        ..COUNT
    };
    // SAFETY: the output has room for all that was counted.
    unsafe {
        keep.launch(
            device,
            STRETCHES,
            len,
            &[mask, &keeps_na, &counts, &values, &out],
        )
    }?;
    Ok(out)
}

#[repr(C)]
struct Select<T> {
    len: usize,
    mask: *const i32,
    keeps_na: usize,
    counts: *mut u32,
    values: *const T,
    out: *mut T,
}

impl<T> Select<T> {
    fn is_kept(&self, flag: i32) -> bool {
        (flag != 0) & ((self.keeps_na != 0) | (flag != i32::MIN))
    }
}

unsafe fn count_twin(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Select<i32>>().read();
        let flags = part(p.mask, block.share(p.len)).iter();
        let count = flags.map(|&flag| u32::from(p.is_kept(flag))).sum();
        p.counts.add(block.index).write(count);
    }
}

unsafe fn keep_twin<T: Keyed>(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`. It writes only to the places that this block counted.
    unsafe {
        let p = params.cast::<Select<T>>().read();
        let mut place = part(p.counts, 0..block.index).iter().sum::<u32>() as usize;
        let end = place + p.counts.add(block.index).read() as usize;
        let mut index = block.share(p.len).start;
        // Every element is written, and the next overwrites one that is not kept. A branch on the
        // mask would often be mispredicted.
        while place < end {
            let flag = p.mask.add(index).read();
            p.out.add(place).write(match flag {
                i32::MIN => T::narrow(NA_DOUBLE),
                _ if p.values.is_null() => T::narrow(index as f64 + 1.0),
                _ => p.values.add(index).read(),
            });
            place += usize::from(p.is_kept(flag));
            index += 1;
        }
    }
}
