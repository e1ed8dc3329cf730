//! Elementary functions for options, free of branches and calls so that loops over them
//! vectorise. None checks its argument: callers keep unusual values away.

use std::f64::consts::{LN_2, LOG2_E};

use super::tables;

/// `log(2) - LN_2`
pub const LN_2_ERROR: f64 = 2.319_046_813_846_299_6e-17;
/// `log(2)` to 21 bits, so that whole multiples of it are exact, and the rest.
const LN_2_HEAD: f64 = f64::from_bits(0x3FE6_2E43 << 32);
const LN_2_TAIL: f64 = (LN_2 - LN_2_HEAD) + LN_2_ERROR;
pub const DNORM_0: f64 = 0.398_942_280_401_432_7;

/// Adding this rounds to a whole number and leaves it in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Arithmetic for a processor with a fused multiply-add, or without one.
pub struct Math<const FMA: bool>;

/// The number `(1 + fraction) 2^octaves`.
pub struct Exponential {
    pub fraction: f64,
    pub octaves: f64,
}

/// The number `octaves log(2) + head + tail`.
pub struct Logarithm {
    pub octaves: f64,
    pub head: f64,
    pub tail: f64,
}

/// Mills' ratio `M(z) = pnorm(-z) / dnorm(z)` at two points.
pub struct Mills {
    /// `M(z) - M(z + width)`
    pub drop: f64,
    /// `M(z + width)`
    pub far: f64,
}

/// `x 2^octaves`, where both `x` and the result are normal numbers.
#[inline(always)]
pub fn scale(x: f64, octaves: f64) -> f64 {
    let shift = (octaves + ROUNDER).to_bits() << 52;
    f64::from_bits(x.to_bits().wrapping_add(shift))
}

/// `f64::max` without its care for NaN, which makes it one instruction.
#[inline(always)]
pub fn at_least(x: f64, floor: f64) -> f64 {
    if x > floor { x } else { floor }
}

impl Logarithm {
    #[inline(always)]
    pub fn total(&self) -> f64 {
        self.octaves * LN_2_HEAD + (self.head + (self.tail + self.octaves * LN_2_TAIL))
    }
}

impl<const FMA: bool> Math<FMA> {
    /// `a b + c`, in whichever way is faster.
    #[inline(always)]
    pub fn madd(a: f64, b: f64, c: f64) -> f64 {
        if FMA { a.mul_add(b, c) } else { a * b + c }
    }

    /// `a b + c` where `c` may cancel the product, so the product must not be rounded.
    #[inline(always)]
    pub fn fused(a: f64, b: f64, c: f64) -> f64 {
        if FMA {
            return a.mul_add(b, c);
        }
        // Dekker's product, since the C library emulates `fma` far more slowly.
        let split = |x: f64| {
            let head = f64::from_bits(x.to_bits().wrapping_add(1 << 26) & (u64::MAX << 27));
            (head, x - head)
        };
        let ((a_head, a_tail), (b_head, b_tail)) = (split(a), split(b));
        let product = a * b;
        let error = a_head * b_head - product + a_head * b_tail + a_tail * b_head + a_tail * b_tail;
        (product + c) + error
    }

    #[inline(always)]
    fn polynomial<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
        let mut sum = coefficients[N - 1];
        for i in (0..N - 1).rev() {
            sum = Self::madd(sum, x, coefficients[i]);
        }
        sum
    }

    /// `exp(x + small)`
    #[inline(always)]
    pub fn exponential(x: f64, small: f64) -> Exponential {
        let octaves = Self::madd(x, LOG2_E, ROUNDER) - ROUNDER;
        let r = Self::madd(octaves, -LN_2_HEAD, x) + Self::madd(octaves, -LN_2_TAIL, small);
        let fraction = Self::madd(r * r, Self::polynomial(&tables::EXP, r), r);
        Exponential { fraction, octaves }
    }

    /// `log(a / b)`. The ratio is never formed, so the relative error stays small however close
    /// `a` is to `b`.
    #[inline(always)]
    pub fn log_ratio(a: f64, b: f64) -> Logarithm {
        let gap = a.to_bits().wrapping_sub(b.to_bits());
        let shift = gap.wrapping_add(1 << 51) & (u64::MAX << 52);
        // AVX2 has no signed shift or conversion for 64-bit integers, so bias the exponent.
        let biased = (shift ^ (1 << 63)) >> 52;
        let octaves = f64::from_bits(ROUNDER.to_bits() | biased) - (ROUNDER + 2048.0);
        // Now within a factor of 1.51 of `b`, so that the difference is exact.
        let difference = f64::from_bits(a.to_bits().wrapping_sub(shift)) - b;
        let inverse_mean = 1.0 / Self::madd(0.5, difference, b);
        let head = difference * inverse_mean;
        let remainder = Self::madd(-0.5 * head, difference, Self::fused(-head, b, difference));
        let square = head * head;
        let series = Self::polynomial(&tables::LOG, square);
        let tail = Self::madd(head * square, series, remainder * inverse_mean);
        Logarithm {
            octaves,
            head,
            tail,
        }
    }

    /// The value at `z` of a polynomial whose leading 1 is not in the table, and the slope of
    /// its chord from `z` to `end`.
    #[inline(always)]
    fn chord<const N: usize>(coefficients: &[f64; N], z: f64, end: f64) -> (f64, f64) {
        let (mut value, mut slope) = (z + coefficients[N - 1], 1.0);
        for i in (0..N - 1).rev() {
            slope = Self::madd(slope, end, value);
            value = Self::madd(value, z, coefficients[i]);
        }
        (value, slope)
    }

    /// For `z >= -0.5` and `width >= 0`, with their sum under 1e13.
    ///
    /// With `M = 1 / (z + P / Q)`, the drop is `width` times an expression in the slopes of the
    /// chords of `P` and `Q`. Nothing cancels, however small the width.
    #[inline(always)]
    pub fn mills(z: f64, width: f64) -> Mills {
        let end = z + width;
        let (p, p_slope) = Self::chord(&tables::MILLS_P, z, end);
        let (q, q_slope) = Self::chord(&tables::MILLS_Q, z, end);
        let q_end = Self::madd(width, q_slope, q);
        let near_denominator = Self::madd(z, q, p);
        let far_denominator = Self::madd(end, q_end, Self::madd(width, p_slope, p));
        let unit = 1.0 / (near_denominator * far_denominator);
        Mills {
            drop: width * (Self::madd(q, q_end + p_slope, -p * q_slope) * unit),
            far: q_end * near_denominator * unit,
        }
    }
}
