//! `src/kernels/reduce.cu` and its twin for the CPU device. `inst/include/cur/summary.cuh` explains
//! what each method keeps in a summary.

use super::Builtin;
use crate::element::{Type, is_na};
use std::slice::from_raw_parts;

pub static REDUCE: Builtin = Builtin {
    name: "reduce",
    ptx: include_str!("../../kernels/reduce.ptx"),
    cpu: reduce,
};

/// In place of an element type: the input is the summaries of an earlier launch.
pub const SUMMARIES: u64 = Type::ALL.len() as u64;

/// What `Method::ScaledSum` divides by.
pub const SUM_SCALE: f64 = (1u128 << 64) as f64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Sum,
    ScaledSum,
    Count,
    Product,
    Range,
    Range64,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Summary {
    pub a: f64,
    pub b: f64,
    pub skipped: u64,
    pub saw_na: u64,
}

impl Summary {
    pub fn empty(method: Method) -> Self {
        let (a, b) = match method {
            Method::Product => (1.0, 0.0),
            Method::Range => (f64::INFINITY, f64::NEG_INFINITY),
            Method::Range64 => (as_bits(i64::MAX), as_bits(i64::MIN)),
            _ => (0.0, 0.0),
        };
        Self {
            a,
            b,
            ..Self::default()
        }
    }

    #[inline(always)]
    fn merge(&mut self, method: Method, a: f64, b: f64) {
        match method {
            Method::Sum | Method::ScaledSum | Method::Count => {
                let sum = self.a + a;
                let taken = sum - self.a;
                self.b += (self.a - (sum - taken)) + (a - taken) + b;
                self.a = sum;
            }
            Method::Product => {
                let (fraction, first) = split(a);
                let (product, second) = split(self.a * fraction);
                self.a = product;
                self.b += first + second + b;
            }
            Method::Range => {
                self.a = if a < self.a { a } else { self.a };
                self.b = if b > self.b { b } else { self.b };
            }
            Method::Range64 => {
                self.a = as_bits((self.a.to_bits() as i64).min(a.to_bits() as i64));
                self.b = as_bits((self.b.to_bits() as i64).max(b.to_bits() as i64));
            }
        }
    }

    #[inline(always)]
    fn skip(&mut self, na: bool) {
        self.skipped += 1;
        self.saw_na |= u64::from(na);
    }

    #[inline(always)]
    fn add(&mut self, method: Method, value: f64) {
        match method {
            _ if value.is_nan() => self.skip(is_na(value)),
            Method::ScaledSum => self.merge(method, value / SUM_SCALE, 0.0),
            Method::Count => self.a += f64::from(value != 0.0),
            Method::Range => self.merge(method, value, value),
            _ => self.merge(method, value, 0.0),
        }
    }

    fn add_int64(&mut self, method: Method, value: i64) {
        match method {
            _ if value == i64::MIN => self.skip(true),
            Method::Range64 => self.merge(method, as_bits(value), as_bits(value)),
            Method::Sum => {
                self.add(method, (value & !0xFFFF_FFFF) as f64);
                self.add(method, (value & 0xFFFF_FFFF) as f64);
            }
            _ => self.add(method, value as f64),
        }
    }
}

fn as_bits(value: i64) -> f64 {
    f64::from_bits(value as u64)
}

/// A fraction in [0.5, 1) and a power of two, as C's `frexp` gives.
fn split(value: f64) -> (f64, f64) {
    const EXPONENT: u64 = 0x7FF << 52;
    if value.is_subnormal() {
        let (fraction, exponent) = split(value * SUM_SCALE);
        (fraction, exponent - 64.0)
    } else if value.is_normal() {
        let bits = value.to_bits();
        (
            f64::from_bits(bits & !EXPONENT | 1022 << 52),
            ((bits & EXPONENT) >> 52) as f64 - 1022.0,
        )
    } else {
        (value, 0.0)
    }
}

/// Each call of this gets a loop of its own for the common methods, with no choices left in it.
#[inline(always)]
fn fold_values(method: Method, values: impl Iterator<Item = f64>) -> Summary {
    let mut summary = Summary::empty(method);
    match method {
        Method::Sum => values.for_each(|value| summary.add(Method::Sum, value)),
        Method::Range => values.for_each(|value| summary.add(Method::Range, value)),
        _ => values.for_each(|value| summary.add(method, value)),
    }
    summary
}

fn fold(method: Method, ty: Type, bytes: &[u8]) -> Summary {
    let (narrow, wide) = (
        bytes.as_chunks::<4>().0.iter(),
        bytes.as_chunks::<8>().0.iter(),
    );
    // Only a missing value needs the rules of `Type::read`.
    let or_missing =
        |value: f64, missing: bool, item: &[u8]| if missing { ty.read(item) } else { value };
    match ty {
        Type::Double => fold_values(method, wide.map(|item| f64::from_ne_bytes(*item))),
        Type::Float => {
            let values = narrow.map(|item| (f32::from_ne_bytes(*item), item));
            fold_values(
                method,
                values.map(|(x, item)| or_missing(x.into(), x.is_nan(), item)),
            )
        }
        Type::Int64 => {
            let mut summary = Summary::empty(method);
            wide.for_each(|item| summary.add_int64(method, i64::from_ne_bytes(*item)));
            summary
        }
        _ => {
            let values = narrow.map(|item| (i32::from_ne_bytes(*item), item));
            fold_values(
                method,
                values.map(|(x, item)| or_missing(x.into(), x == i32::MIN, item)),
            )
        }
    }
}

unsafe fn reduce(params: *const u64, block: usize) {
    use Method::{Count, Product, Range, Range64, ScaledSum, Sum};
    let [len, ty, data, method, blocks, out] =
        unsafe { params.cast::<[u64; 6]>().read() }.map(|word| word as usize);
    let method = [Sum, ScaledSum, Count, Product, Range, Range64][method];
    let stretch = len.div_ceil(blocks);
    let first = (block * stretch).min(len);
    let count = stretch.min(len - first);
    let summary = if let Some(&ty) = Type::ALL.get(ty) {
        let start = (data + first * ty.size()) as *const u8;
        fold(method, ty, unsafe {
            from_raw_parts(start, count * ty.size())
        })
    } else {
        let mut total = Summary::empty(method);
        for part in unsafe { from_raw_parts((data as *const Summary).add(first), count) } {
            total.merge(method, part.a, part.b);
            total.skipped += part.skipped;
            total.saw_na |= part.saw_na;
        }
        total
    };
    unsafe { (out as *mut Summary).add(block).write(summary) };
}
