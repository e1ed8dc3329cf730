//! Prices and Greeks, as in `src/kernels/option_price.cuh`. `vignettes/pricing.Rmd` derives them.
//!
//! With `s = vol sqrt(time)`, `near = |moneyness| / s - s / 2` and Mills' ratio `M`, the side that
//! is out of the money is worth `min(asset, cash) dnorm(near) (M(near) - M(near + s))`.

use std::f64::consts::LN_2;

use super::forward::{Contract, Forward, Workspace, is_moderate, times};
use super::math::{DNORM_0, LN_2_ERROR, Math, Mills, at_least, scale};
use super::vector::{BATCH, Lanes};

/// Call and put; their deltas; gamma and vega; their thetas; their rhos.
pub const COLUMNS: usize = 10;

/// `M` grows without bound to the left, so below this, prices count down from their upper limits.
const REFLECT: f64 = -0.25;

/// The two prices, and the terms that the Greeks are made of. Each pair is (call, put).
struct Terms {
    price: (f64, f64),
    /// `asset pnorm(d1)` and `asset pnorm(-d1)`
    asset: (f64, f64),
    /// `cash pnorm(d2)` and `cash pnorm(-d2)`
    cash: (f64, f64),
}

#[inline(always)]
fn swap_if(swap: bool, (a, b): (f64, f64)) -> (f64, f64) {
    (if swap { b } else { a }, if swap { a } else { b })
}

impl<const FMA: bool> Math<FMA> {
    /// Mills' ratio where `terms()` needs it. `middle` is `|moneyness| / s`.
    #[inline(always)]
    fn tails(s: f64, middle: f64, near: f64) -> Mills {
        let reflect = near < REFLECT;
        Self::mills(
            if reflect { -near } else { near },
            if reflect { 2.0 * middle } else { s },
        )
    }

    /// `density` is `min(asset, cash) dnorm(near)`.
    #[inline(always)]
    fn terms(f: &Forward, near: f64, density: f64, m: &Mills) -> Terms {
        let reflect = near < REFLECT;
        let weight = if reflect {
            -2.0 * m.far - m.drop
        } else {
            m.drop
        };
        let call_base = if reflect {
            f.asset
        } else {
            at_least(f.surplus, 0.0)
        };
        let put_base = if reflect {
            f.cash
        } else {
            at_least(-f.surplus, 0.0)
        };

        let put_is_out = f.moneyness >= 0.0;
        let (smaller, larger) = swap_if(put_is_out, (f.asset, f.cash));
        let (near_tail, far_tail) = (density * (m.drop + m.far), density * m.far);
        let smaller = swap_if(reflect ^ put_is_out, (near_tail, smaller - near_tail));
        let larger = swap_if(put_is_out, (far_tail, larger - far_tail));
        let (call_asset, call_cash) = swap_if(put_is_out, (smaller.0, larger.0));
        let (put_asset, put_cash) = swap_if(put_is_out, (smaller.1, larger.1));
        Terms {
            price: (
                Self::madd(density, weight, call_base),
                Self::madd(density, weight, put_base),
            ),
            asset: (call_asset, put_asset),
            cash: (call_cash, put_cash),
        }
    }

    /// `-near^2 / 2` and its rounding error. An error here is a relative error in the price, and
    /// the exponent reaches 700, so one double is not enough.
    #[inline(always)]
    fn exponent(
        octaves: f64,
        rest: f64,
        side: f64,
        vol: f64,
        time: f64,
        inverse_s: f64,
    ) -> (f64, f64) {
        let square = vol * vol;
        let variance = square * time;
        let variance_error = Self::madd(
            Self::fused(vol, vol, -square),
            time,
            Self::fused(square, time, -variance),
        );
        let rest = Self::madd(side, variance, rest);
        let distance = Self::madd(octaves, LN_2, rest); // `near s`, give or take the sign
        let distance_error = Self::madd(
            octaves,
            LN_2_ERROR,
            Self::fused(octaves, LN_2, -distance) + rest,
        );
        let quotient = distance * inverse_s * inverse_s;
        let remainder = Self::madd(
            -quotient,
            variance_error,
            Self::fused(-quotient, variance, distance),
        );
        let factor = -0.5 * quotient;
        let exponent = factor * distance;
        let correction = Self::madd(2.0, distance_error, remainder);
        (
            exponent,
            Self::madd(factor, correction, Self::fused(factor, distance, -exponent)),
        )
    }

    /// Fills the first two columns, or with `greeks` all of them. Returns which rows are ordinary;
    /// the others get meaningless values, and are for `wide_value()`.
    #[inline(always)]
    pub fn value(
        contracts: &Contract<Lanes>,
        vol: &Lanes,
        greeks: bool,
        work: &mut Workspace,
        out: &mut [Lanes; COLUMNS],
    ) -> [bool; BATCH] {
        Self::forward(contracts, work);
        let forwards = &work.forwards;
        let mut ordinary = [false; BATCH];
        let [
            s,
            inverse_s,
            middle,
            near,
            exponent,
            error,
            density,
            drop,
            far,
        ] = &mut work.spare;
        for i in 0..BATCH {
            let c = contracts.row(i);
            s[i] = (vol[i] * vol[i] * c.time).sqrt();
            inverse_s[i] = 1.0 / s[i];
            middle[i] = forwards.moneyness[i].abs() * inverse_s[i];
            near[i] = Self::madd(-0.5, s[i], middle[i]);
            ordinary[i] = c.is_ordinary()
                & is_moderate(vol[i])
                & (s[i] > 1e-75)
                & (s[i] < 64.0)
                & (near[i] < 32768.0);
        }

        for i in 0..BATCH {
            let side = if forwards.moneyness[i] < 0.0 {
                0.5
            } else {
                -0.5
            };
            let (octaves, rest, time) = (work.octaves[i], work.rest[i], contracts.time[i]);
            (exponent[i], error[i]) =
                Self::exponent(octaves, rest, side, vol[i], time, inverse_s[i]);
        }
        for i in 0..BATCH {
            let f = forwards.row(i);
            // Choosing by the moneyness would become a gather, which AVX2 does a lane at a time.
            let smaller = if f.asset < f.cash { f.asset } else { f.cash };
            let e = Self::exponential(exponent[i], error[i]);
            // Each factor takes the octaves that it can, and their product underflows gradually.
            let first = at_least(e.octaves, -660.0);
            let base = scale(smaller, first) * scale(DNORM_0, at_least(e.octaves - first, -1020.0));
            density[i] = Self::madd(base, e.fraction, base);
        }
        for i in 0..BATCH {
            Mills {
                drop: drop[i],
                far: far[i],
            } = Self::tails(s[i], middle[i], near[i]);
        }

        for i in 0..BATCH {
            let m = Mills {
                drop: drop[i],
                far: far[i],
            };
            (out[0][i], out[1][i]) = Self::terms(&forwards.row(i), near[i], density[i], &m).price;
        }
        if greeks {
            for i in 0..BATCH {
                let (c, m) = (
                    contracts.row(i),
                    Mills {
                        drop: drop[i],
                        far: far[i],
                    },
                );
                let t = Self::terms(&forwards.row(i), near[i], density[i], &m);
                let decay = 0.5 * vol[i] * vol[i] * inverse_s[i] * density[i];
                out[2][i] = t.asset.0 / c.spot;
                out[3][i] = -t.asset.1 / c.spot;
                out[4][i] = density[i] / (c.spot * c.spot * s[i]);
                out[5][i] = density[i] * (vol[i] * c.time * inverse_s[i]);
                out[6][i] = c.dividend * t.asset.0 - c.rate * t.cash.0 - decay;
                out[7][i] = c.rate * t.cash.1 - c.dividend * t.asset.1 - decay;
                out[8][i] = c.time * t.cash.0;
                out[9][i] = -c.time * t.cash.1;
            }
        }
        ordinary
    }
}

/// Values any option with no NaN and nothing negative: zeros and infinities give limits.
/// `epsilon` is the precision in which the inputs arrived.
pub fn wide_value(c: &Contract, vol: f64, epsilon: f64) -> [f64; COLUMNS] {
    let mut f = c.wide_forward();
    if f.moneyness.is_nan() {
        return [f64::NAN; COLUMNS];
    }
    // A strike that is the forward but for rounding is at the money.
    if vol == 0.0 && c.time > 0.0 && f.moneyness.abs() <= 2.0 * epsilon {
        (f.moneyness, f.surplus) = (0.0, 0.0);
    }
    let root_time = c.time.abs().sqrt();
    let s = times(vol, root_time);
    let distance = f.moneyness.abs();
    let middle = if distance == 0.0 || distance.is_infinite() {
        distance
    } else {
        distance / s
    };
    let near = if middle.is_infinite() {
        middle
    } else {
        middle - s / 2.0
    };
    let dnorm_near = DNORM_0 * (-0.5 * near * near).exp();

    // The terms of a unit amount are probabilities, which stay finite whatever the amounts are.
    let unit = Forward {
        asset: 1.0,
        cash: 1.0,
        surplus: 0.0,
        moneyness: f.moneyness,
    };
    let m = Math::<false>::tails(s.min(1e12), middle.min(1e12), near.clamp(-40.0, 40.0));
    let mut p = Math::<false>::terms(&unit, near, dnorm_near, &m);
    let put_is_out = f.moneyness >= 0.0;
    let (smaller, larger) = swap_if(put_is_out, (f.asset, f.cash));
    let cheap = times(smaller, p.price.0);
    let dear = if p.price.0 == 1.0 {
        larger
    } else {
        (cheap + f.surplus.abs()).min(larger)
    };
    let (call, put) = swap_if(put_is_out, (cheap, dear));

    // `p` holds the far tail relative to the smaller amount; here it becomes a probability.
    let shrink = (-distance).exp();
    let far_tail = shrink * dnorm_near * m.far;
    let far = swap_if(put_is_out, (far_tail, 1.0 - far_tail));
    *(if put_is_out {
        &mut p.asset
    } else {
        &mut p.cash
    }) = far;
    let dnorm_d1 = if put_is_out {
        shrink * dnorm_near
    } else {
        dnorm_near
    };

    let growth = (-times(c.dividend, c.time)).exp();
    let density = times(smaller, dnorm_near);
    let decay = times(density, times(vol, 0.5 / root_time));
    let asset = (times(f.asset, p.asset.0), times(f.asset, p.asset.1));
    let cash = (times(f.cash, p.cash.0), times(f.cash, p.cash.1));
    [
        call,
        put,
        times(growth, p.asset.0),
        -times(growth, p.asset.1),
        times(times(growth, dnorm_d1), 1.0 / times(c.spot, s)),
        times(density, root_time),
        times(c.dividend, asset.0) - times(c.rate, cash.0) - decay,
        times(c.rate, cash.1) - times(c.dividend, asset.1) - decay,
        times(c.time, cash.0),
        -times(c.time, cash.1),
    ]
}
