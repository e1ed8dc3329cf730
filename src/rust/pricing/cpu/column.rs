//! Moves rows between a kernel's columns and batches of doubles.

use super::vector::{BATCH, Lanes};
use crate::element::{self, NA_DOUBLE, NA_FLOAT};

/// What a column holds. Floats are widened, so only their storage is in single precision.
pub trait Real: Copy + Into<f64> {
    const EPSILON: f64;
    /// R's missing value.
    const NA: Self;
    fn narrow(x: f64) -> Self;
    fn is_na(self) -> bool;
}

impl Real for f64 {
    const EPSILON: f64 = f64::EPSILON;
    const NA: f64 = NA_DOUBLE;

    #[inline(always)]
    fn narrow(x: f64) -> f64 {
        x
    }

    fn is_na(self) -> bool {
        element::is_na(self)
    }
}

impl Real for f32 {
    const EPSILON: f64 = f32::EPSILON as f64;
    const NA: f32 = NA_FLOAT;

    #[inline(always)]
    fn narrow(x: f64) -> f32 {
        x as f32
    }

    fn is_na(self) -> bool {
        element::is_na(element::Element::widen(self))
    }
}

/// One argument of a kernel, laid out as `Input` in `src/kernels/option_forward.cuh`.
#[repr(C)]
pub struct Input<T> {
    pub address: *const T,
    pub step: u64,
    pub value: f64,
}

impl<T: Copy> Input<T> {
    /// The element of row `i`, unless this input is a plain value.
    ///
    /// # Safety
    /// The input must have a row `i`.
    #[inline(always)]
    pub unsafe fn element(&self, i: usize) -> Option<T> {
        // SAFETY: as the caller promises.
        (!self.address.is_null()).then(|| unsafe { *self.address.add(i * self.step as usize) })
    }
}

impl<T: Real> Input<T> {
    /// # Safety
    /// The input must have a row `i`.
    pub unsafe fn is_na(&self, i: usize) -> bool {
        // SAFETY: as the caller promises.
        unsafe { self.element(i) }.map_or(self.value.is_na(), T::is_na)
    }

    /// Copies `len` rows from `first` on. Later lanes may keep the values that they had.
    ///
    /// # Safety
    /// The input must have those rows, and `len` must not be 0.
    #[inline(always)]
    pub unsafe fn load(&self, first: usize, len: usize, lanes: &mut Lanes) {
        if self.step == 0 {
            // SAFETY: as the caller promises.
            let shared = unsafe { self.element(0) };
            lanes.fill(shared.unwrap_or(T::narrow(self.value)).into());
        } else {
            // SAFETY: as the caller promises.
            let rows = unsafe { std::slice::from_raw_parts(self.address.add(first), len) };
            for (lane, &row) in lanes.iter_mut().zip(rows) {
                *lane = row.into();
            }
            prefetch(self.address.wrapping_add(first + BATCH));
        }
    }
}

/// # Safety
/// `column` must have room for `lanes`.
#[inline(always)]
pub unsafe fn store<T: Real>(lanes: &[f64], column: *mut T) {
    for (i, &lane) in lanes.iter().enumerate() {
        // SAFETY: as the caller promises.
        unsafe { column.add(i).write(T::narrow(lane)) };
    }
    prefetch(column.wrapping_add(BATCH));
}

/// Starts fetching the next batch of a column, so that the wait overlaps this batch's arithmetic.
#[inline(always)]
fn prefetch<T>(batch: *const T) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..BATCH * size_of::<T>()).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch is a hint, and any address will do.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(batch.cast::<i8>().wrapping_add(offset)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = batch;
}
