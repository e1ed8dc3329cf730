//! The built-in kernels that move and convert elements: `src/kernels/elements.cu`, and the same
//! for the CPU device. That file documents the parameters.

use super::{Builtin, TILE};
use crate::element::{self, Type};
use std::ops::Range;
use std::slice::{from_raw_parts, from_raw_parts_mut};

const PTX: &str = include_str!("../../kernels/elements.ptx");

pub static GATHER: Builtin = Builtin {
    name: "gather",
    ptx: PTX,
    cpu: gather,
};
pub static SCATTER: Builtin = Builtin {
    name: "scatter",
    ptx: PTX,
    cpu: scatter,
};
pub static CONVERT: Builtin = Builtin {
    name: "convert",
    ptx: PTX,
    cpu: convert,
};
pub static INCREMENT: Builtin = Builtin {
    name: "increment",
    ptx: PTX,
    cpu: increment,
};

/// The elements of `0..len` that belong to a block.
pub fn tile(block: usize, len: usize) -> Range<usize> {
    (block * TILE).min(len)..((block + 1) * TILE).min(len)
}

/// # Safety
/// `params` must point to at least `N` words.
unsafe fn words<const N: usize>(params: *const u64) -> [usize; N] {
    unsafe { params.cast::<[u64; N]>().read() }.map(|word| word as usize)
}

unsafe fn gather(params: *const u64, block: usize) {
    unsafe {
        let [len, size, positions, whole, packed] = words(params);
        for index in tile(block, len) {
            let position = *(positions as *const usize).add(index) - 1;
            ((packed + index * size) as *mut u8).copy_from((whole + position * size) as _, size);
        }
    }
}

unsafe fn scatter(params: *const u64, block: usize) {
    unsafe {
        let [len, size, positions, whole, packed, step] = words(params);
        for index in tile(block, len) {
            let position = if positions == 0 {
                index
            } else {
                *(positions as *const usize).add(index) - 1
            };
            let value = (packed + index * step * size) as *const u8;
            ((whole + position * size) as *mut u8).copy_from(value, size);
        }
    }
}

unsafe fn convert(params: *const u64, block: usize) {
    unsafe {
        let [len, from, source, to, out] = words(params);
        let (from, to, tile) = (Type::ALL[from], Type::ALL[to], tile(block, len));
        let source = (source + tile.start * from.size()) as *const u8;
        let out = (out + tile.start * to.size()) as *mut u8;
        let source = from_raw_parts(source, tile.len() * from.size());
        element::convert(
            from,
            source,
            to,
            from_raw_parts_mut(out, tile.len() * to.size()),
        );
    }
}

unsafe fn increment(params: *const u64, block: usize) {
    unsafe {
        let [data, len, times] = words(params);
        for count in &mut from_raw_parts_mut(data as *mut i64, len)[tile(block, len)] {
            *count = count.wrapping_add(times as i64);
        }
    }
}
