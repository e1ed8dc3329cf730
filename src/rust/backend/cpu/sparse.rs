//! Sparse matrices on the CPU device.
//!
//! SAFETY, throughout: the arrays are as long as their matrices say, and only the outputs are written.

use crate::backend::Address;
use crate::backend::routine::{Dense, Sparse};
use std::ffi::c_int;
use std::ops::Range;

unsafe fn array<'a, T>(address: Address, len: usize) -> &'a mut [T] {
    unsafe { std::slice::from_raw_parts_mut(address as *mut T, len) }
}

unsafe fn arrays<'a>(it: Sparse) -> (&'a mut [c_int], &'a mut [c_int], &'a mut [f64]) {
    let (rows, entries) = (it.rows as usize, it.entries as usize);
    unsafe {
        (
            array(it.starts, rows + 1),
            array(it.places, entries),
            array(it.values, entries),
        )
    }
}

fn rows(starts: &[c_int]) -> impl Iterator<Item = Range<usize>> {
    starts.windows(2).map(|it| it[0] as usize..it[1] as usize)
}

pub unsafe fn transpose(from: Sparse, to: Sparse) {
    let (starts, places, values) = unsafe { arrays(from) };
    let (new_starts, new_places, new_values) = unsafe { arrays(to) };
    new_starts.fill(0);
    for &place in &*places {
        new_starts[place as usize + 1] += 1;
    }
    (1..new_starts.len()).for_each(|row| new_starts[row] += new_starts[row - 1]);
    let mut next = new_starts.to_vec();
    for (row, entries) in rows(starts).enumerate() {
        for entry in entries {
            let at = &mut next[places[entry] as usize];
            new_places[*at as usize] = row as c_int;
            new_values[*at as usize] = values[entry];
            *at += 1;
        }
    }
}

pub unsafe fn multiply(sparse: Sparse, dense: Dense, out: Dense) {
    let (starts, places, values) = unsafe { arrays(sparse) };
    let columns = |it: Dense| {
        let all = unsafe { array::<f64>(it.values, it.rows as usize * it.columns as usize) };
        all.chunks_mut(it.rows as usize)
    };
    for (weights, sums) in columns(dense).zip(columns(out)) {
        for (entries, sum) in rows(starts).zip(sums) {
            let add = |sum, at: usize| sum + values[at] * weights[places[at] as usize];
            *sum = entries.fold(0.0, add);
        }
    }
}
