//! What a reduction keeps of the values so far. This is the twin of `inst/include/cur/summary.cuh`,
//! which explains what each method keeps in `a` and `b`.

use crate::element::{Element, is_na};

/// What a sum is divided by once its running total has overflowed.
pub const SUM_SCALE: f64 = (1u128 << 64) as f64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Summing,
    Counting,
    Multiplying,
    Ranging,
    Ranging64,
    Locating,
}

impl Method {
    /// As in the header.
    pub fn name(self) -> &'static str {
        match self {
            Self::Summing => "summing",
            Self::Counting => "counting",
            Self::Multiplying => "multiplying",
            Self::Ranging => "ranging",
            Self::Ranging64 => "ranging64",
            Self::Locating => "locating",
        }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Summary {
    pub a: f64,
    pub b: f64,
    pub skipped: u64,
    pub saw_na: u32,
    pub scaled: u32,
}

/// What a reduction takes in: an element, or the summary of some.
pub trait Item: Copy {
    fn add_to(self, summary: &mut Summary, method: Method);
}

impl Item for Summary {
    #[inline(always)]
    fn add_to(self, summary: &mut Summary, method: Method) {
        summary.merge(method, self);
        summary.skipped += self.skipped;
        summary.saw_na |= self.saw_na;
    }
}

impl<T: Element> Item for T {
    #[inline(always)]
    fn add_to(self, summary: &mut Summary, method: Method) {
        let value = self.widen();
        if value.is_nan() {
            summary.skipped += 1;
            summary.saw_na |= u32::from(is_na(value));
            return;
        }
        match (method, self.as_int64()) {
            (Method::Counting, _) => summary.a += f64::from(value != 0.0),
            (Method::Ranging, _) => summary.merge(method, Summary::of(value, value)),
            (Method::Ranging64, Some(whole)) => {
                summary.merge(method, Summary::of(as_bits(whole), as_bits(whole)))
            }
            (Method::Summing, Some(whole)) => {
                summary.merge(method, Summary::of((whole & !0xFFFF_FFFF) as f64, 0.0));
                summary.merge(method, Summary::of((whole & 0xFFFF_FFFF) as f64, 0.0));
            }
            _ => summary.merge(method, Summary::of(value, 0.0)),
        }
    }
}

impl Summary {
    pub fn of(a: f64, b: f64) -> Self {
        Self {
            a,
            b,
            ..Self::default()
        }
    }

    pub fn empty(method: Method) -> Self {
        match method {
            Method::Multiplying => Self::of(1.0, 0.0),
            Method::Ranging => Self::of(f64::INFINITY, f64::NEG_INFINITY),
            Method::Ranging64 => Self::of(as_bits(i64::MAX), as_bits(i64::MIN)),
            Method::Locating => Self::of(f64::NEG_INFINITY, f64::INFINITY),
            Method::Summing | Method::Counting => Self::default(),
        }
    }

    /// The same, plus `other`, with what the addition rounds away kept in `b`.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let a = self.a + other.a;
        let taken = a - self.a;
        let b = self.b + ((self.a - (a - taken)) + (other.a - taken) + other.b);
        Self { a, b, ..self }
    }

    fn scaled_down(self) -> Self {
        let divisor = if self.scaled == 0 { SUM_SCALE } else { 1.0 };
        Self {
            a: self.a / divisor,
            b: self.b / divisor,
            scaled: 1,
            ..self
        }
    }

    #[inline(always)]
    fn merge(&mut self, method: Method, other: Self) {
        match method {
            Method::Summing | Method::Counting => {
                let sum = self.plus(other);
                *self = if sum.b.is_finite() && self.scaled | other.scaled == 0 {
                    sum
                } else {
                    self.scaled_down().plus(other.scaled_down())
                };
            }
            Method::Multiplying => {
                let (fraction, first) = split(other.a);
                let (product, second) = split(self.a * fraction);
                self.a = product;
                self.b += first + second + other.b;
            }
            Method::Ranging => {
                self.a = if other.a < self.a { other.a } else { self.a };
                self.b = if other.b > self.b { other.b } else { self.b };
            }
            Method::Locating => {
                if other.a > self.a || (other.a == self.a && other.b < self.b) {
                    (self.a, self.b) = (other.a, other.b);
                }
            }
            Method::Ranging64 => {
                self.a = as_bits((self.a.to_bits() as i64).min(other.a.to_bits() as i64));
                self.b = as_bits((self.b.to_bits() as i64).max(other.b.to_bits() as i64));
            }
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
