//! The CPU twins of `src/kernels/black_scholes.cu` and `src/kernels/implied_vol.cu`.

mod column;
mod forward;
mod implied;
mod math;
mod price;
mod tables;
#[cfg(test)]
mod tests;
mod vector;

use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::backend::Block;
use column::{Input, Real, store};
use forward::{Contract, Workspace};
use implied::Status;
use math::Math;
pub use price::COLUMNS;
use price::wide_value;
use vector::{BATCH, Job, Lanes};

/// Laid out as `Pricing` in `black_scholes.cu`.
#[repr(C)]
struct Pricing<T> {
    n: u64,
    contract: Contract<Input<T>>,
    vol: Input<T>,
    invalid: *mut u64,
    output: [*mut T; COLUMNS],
}

/// Laid out as `Inversion` in `implied_vol.cu`.
#[repr(C)]
struct Inversion {
    n: u64,
    contract: Contract<Input<f64>>,
    price: Input<f64>,
    kind: Input<i32>,
    calls: u64,
    puts: u64,
    failures: *mut u64,
    vol: *mut f64,
    status: *mut i32,
}

/// Some rows of a launch, all of whose addresses are valid for those rows.
struct Tile<'a, P> {
    params: &'a P,
    rows: Range<usize>,
}

/// # Safety
/// `params` must be a `Pricing<T>` with valid addresses, of which `block` is a tile.
pub unsafe fn black_scholes<T: Real>(params: *const c_void, block: Block) {
    // SAFETY: as the caller promises.
    let params = unsafe { &*params.cast::<Pricing<T>>() };
    vector::run(&Tile {
        params,
        rows: block.tile(params.n as usize),
    });
}

/// # Safety
/// `params` must be an `Inversion` with valid addresses, of which `block` is a tile.
pub unsafe fn implied_vol(params: *const c_void, block: Block) {
    // SAFETY: as the caller promises.
    let params = unsafe { &*params.cast::<Inversion>() };
    vector::run(&Tile {
        params,
        rows: block.tile(params.n as usize),
    });
}

/// # Safety
/// `counters` must be null, or have an element `index` that is only ever changed atomically.
unsafe fn count(counters: *mut u64, index: usize, rows: u64) {
    if rows > 0 && !counters.is_null() {
        // SAFETY: as the caller promises.
        unsafe { AtomicU64::from_ptr(counters.add(index)) }.fetch_add(rows, Ordering::Relaxed);
    }
}

/// Lanes past the last row hold this harmless contract, or earlier rows.
const PADDING: Contract<Lanes> = Contract {
    spot: [1.0; BATCH],
    strike: [1.0; BATCH],
    time: [1.0; BATCH],
    rate: [0.0; BATCH],
    dividend: [0.0; BATCH],
};

impl<T: Real> Contract<Input<T>> {
    /// # Safety
    /// As for `Input::load`.
    #[inline(always)]
    unsafe fn load(&self, first: usize, len: usize, batch: &mut Contract<Lanes>) {
        // SAFETY: as the caller promises.
        unsafe {
            self.spot.load(first, len, &mut batch.spot);
            self.strike.load(first, len, &mut batch.strike);
            self.time.load(first, len, &mut batch.time);
            self.rate.load(first, len, &mut batch.rate);
            self.dividend.load(first, len, &mut batch.dividend);
        }
    }
}

impl<T: Real> Tile<'_, Pricing<T>> {
    /// Writes a row that is not ordinary, and says whether it was invalid.
    #[cold]
    fn write_unusual(&self, row: usize, contract: &Contract, vol: f64) -> bool {
        let (p, c) = (self.params, &self.params.contract);
        let inputs = [&c.spot, &c.strike, &c.time, &c.rate, &c.dividend, &p.vol];
        let missing = vol.is_nan() || contract.fields().iter().any(|x| x.is_nan());
        let invalid = !missing && (contract.has_negative() || vol < 0.0);
        // SAFETY: the row is in the tile.
        let values = if missing && inputs.iter().any(|input| unsafe { input.is_na(row) }) {
            [T::NA; COLUMNS]
        } else if missing || invalid {
            [T::narrow(f64::NAN); COLUMNS]
        } else {
            wide_value(contract, vol, T::EPSILON).map(T::narrow)
        };
        for (column, value) in p.output.iter().zip(values).filter(|(c, _)| !c.is_null()) {
            // SAFETY: the row is in the tile.
            unsafe { column.add(row).write(value) };
        }
        invalid
    }
}

impl<T: Real> Job for Tile<'_, Pricing<T>> {
    #[inline(always)]
    fn run<const FMA: bool>(&self) {
        let p = self.params;
        let greeks = !p.output[2].is_null();
        let (mut contracts, mut vol, mut values) = (PADDING, [1.0; BATCH], [[0.0; BATCH]; COLUMNS]);
        let (mut work, mut invalid) = (Workspace::new(), 0);
        for first in self.rows.clone().step_by(BATCH) {
            let len = BATCH.min(self.rows.end - first);
            // SAFETY: the rows are in the tile.
            unsafe {
                p.contract.load(first, len, &mut contracts);
                p.vol.load(first, len, &mut vol);
            }
            let ordinary = Math::<FMA>::value(&contracts, &vol, greeks, &mut work, &mut values);
            for (column, lanes) in p.output.iter().zip(&values).filter(|(c, _)| !c.is_null()) {
                // SAFETY: the rows are in the tile.
                unsafe { store(&lanes[..len], column.add(first)) };
            }
            if ordinary != [true; BATCH] {
                for i in (0..len).filter(|&i| !ordinary[i]) {
                    invalid += u64::from(self.write_unusual(first + i, &contracts.row(i), vol[i]));
                }
            }
        }
        // SAFETY: the launch's addresses are valid.
        unsafe { count(p.invalid, 0, invalid) };
    }
}

impl Inversion {
    /// Whether a code of the `type` factor means a call; `None` if it means neither type.
    fn is_call(&self, code: i32) -> Option<bool> {
        let bit = 1u64.checked_shl(code as u32).unwrap_or(0);
        (bit & (self.calls | self.puts) != 0).then_some(bit & self.calls != 0)
    }
}

impl Job for Tile<'_, Inversion> {
    #[inline(always)]
    fn run<const FMA: bool>(&self) {
        let p = self.params;
        let (mut contracts, mut price) = (PADDING, [0.0; BATCH]);
        let (mut work, mut failures) = (Workspace::new(), [0; 3]);
        for first in self.rows.clone().step_by(BATCH) {
            let len = BATCH.min(self.rows.end - first);
            let mut call = [None; BATCH];
            // SAFETY: the rows are in the tile.
            unsafe {
                p.contract.load(first, len, &mut contracts);
                p.price.load(first, len, &mut price);
                for (i, call) in call[..len].iter_mut().enumerate() {
                    *call = p.is_call(p.kind.element(first + i).unwrap_or(p.kind.value as i32));
                }
            }
            let (vol, statuses) = Math::<FMA>::implied(&contracts, &price, &call, &mut work);
            // SAFETY: the rows are in the tile.
            unsafe { store(&vol[..len], p.vol.add(first)) };
            for (i, &status) in statuses[..len].iter().enumerate() {
                if !p.status.is_null() {
                    // SAFETY: the row is in the tile.
                    unsafe { p.status.add(first + i).write(status as i32) };
                }
                if !matches!(status, Status::Ok | Status::Missing) {
                    failures[status as usize - Status::BelowIntrinsic as usize] += 1;
                }
            }
        }
        for (index, rows) in failures.into_iter().enumerate() {
            // SAFETY: the launch's addresses are valid.
            unsafe { count(p.failures, index, rows) };
        }
    }
}
