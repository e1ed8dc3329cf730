//! Implied volatility, as in `src/kernels/option_implied.cuh`. `vignettes/pricing.Rmd` derives it.

use super::column::Real;
use super::forward::{Contract, Forward, Workspace, is_moderate};
use super::math::{DNORM_0, Math, at_least};
use super::vector::{BATCH, Lanes};

/// The codes of the factor that R shows.
#[derive(Clone, Copy, PartialEq)]
#[repr(i32)]
pub enum Status {
    Missing = i32::MIN,
    Ok = 1,
    BelowIntrinsic,
    AboveMaximum,
    Invalid,
}

/// Two steps are enough from the first guess; the rest is a margin.
const MAX_STEPS: usize = 5;

/// Partition of the price's range are carried times 2^200, to keep the smallest of them normal.
const UNIT: f64 = f64::from_bits((1023 + 200) << 52);

/// The out-of-the-money price is `share` of the way from 0 to its upper limit or, if `high`, from
/// that limit down to 0.
#[derive(Clone, Copy)]
struct Goal {
    distance: f64,
    share: f64,
    high: bool,
}

/// The goal of a row that needs solving, or the status of one that does not.
#[inline(always)]
fn classify(c: &Contract, f: Forward, price: f64, call: bool) -> Result<Goal, Status> {
    let mut f = f;
    if !(c.is_ordinary() & is_moderate(c.time)) || price.is_nan() {
        if price.is_na() || c.fields().iter().any(|x| x.is_na()) {
            return Err(Status::Missing);
        }
        if price.is_nan() || c.fields().iter().any(|x| x.is_nan()) || c.has_negative() {
            return Err(Status::Invalid);
        }
        f = c.wide_forward();
        if !(f.asset.is_finite() && f.cash.is_finite() && c.time.is_finite()) {
            return Err(Status::Invalid);
        }
    }
    // Arithmetic, not branches: which side is in the money is unpredictable.
    let intrinsic = at_least(if call { f.surplus } else { -f.surplus }, 0.0);
    let limit = if call { f.asset } else { f.cash };
    let time_value = price - intrinsic;
    // The caller's intrinsic value was rounded too, and not as this one was.
    let slack = f64::from(u8::from(intrinsic > 0.0)) * (4.0 * f64::EPSILON * limit);
    if price < 0.0 || time_value < -slack {
        return Err(Status::BelowIntrinsic);
    }
    if time_value <= slack {
        return Err(Status::Ok);
    }
    if price >= limit || c.time == 0.0 {
        return Err(Status::AboveMaximum);
    }
    let range = f.asset.min(f.cash);
    let high = time_value > 0.35 * range; // either way, Mills' ratio is needed only above -0.5
    let part = if high { limit - price } else { time_value };
    let share = if is_moderate(range) {
        part * UNIT / range
    } else {
        part / range * UNIT
    };
    Ok(Goal {
        distance: f.moneyness.abs(),
        share: at_least(share, 1e-300),
        high,
    })
}

impl<const FMA: bool> Math<FMA> {
    /// A first `s`. On either side of the price's range, a logarithm `z` of the share gives a
    /// number of standard deviations as `z / sqrt(c + z / 2)`, which is right for both small and
    /// large `z`. The other constants blend the limits of small and large `distance`.
    #[inline(always)]
    fn first_guess(
        Goal {
            distance,
            share,
            high,
        }: Goal,
    ) -> f64 {
        let x = at_least(distance * UNIT, 1e-6 * share); // at the money, take the limit
        let ratio = 1.0
            / (1.0
                + if high {
                    distance.sqrt()
                } else {
                    0.25 * distance
                });
        let top = if high {
            UNIT * ratio + (UNIT - share)
        } else {
            x * ratio + share
        };
        let z = Self::log_ratio(top, share).total();
        let deviations = z / (0.5 * z + if high { 2.546 } else { 5.5 }).sqrt();
        let pull = if high { 1.0 } else { 0.25 * distance * ratio };
        let sum = deviations + (deviations * deviations + 2.0 * distance * pull).sqrt();
        at_least(if high { sum } else { x * (2.0 / UNIT) / sum }, 1e-300)
    }

    /// The relative change in `s` by Householder's fourth-order method, given by how much the
    /// logarithm of the share misses, and that logarithm's derivative in units of `s`.
    #[inline(always)]
    fn step(s: f64, middle: f64, miss: f64, first: f64) -> f64 {
        // The second and third derivatives, as ratios to the first.
        let (square, quarter) = (middle * middle, 0.25 * s * s);
        let second = square - quarter - first;
        let third = second * (second - first) - 3.0 * square - quarter;
        let step = miss * (0.5 * miss * second - first)
            / (first * (first - miss * second) + miss * miss * third * (1.0 / 6.0));
        -at_least(-at_least(step, -0.5), -1.0)
    }

    /// For each row, the `s = vol sqrt(time)` that meets its goal. `side` is -1 where that is high.
    #[inline(always)]
    fn solve(distance: &Lanes, share: &Lanes, side: &Lanes, work: &mut Workspace) -> Lanes {
        let [s, middle, weight, miss, ..] = &mut work.spare;
        for i in 0..BATCH {
            let high = side[i] < 0.0;
            s[i] = Self::first_guess(Goal {
                distance: distance[i],
                share: share[i],
                high,
            });
        }
        // A row stops when it alone has converged, so its neighbours cannot change its answer.
        let mut moving = [1.0; BATCH];
        for _ in 0..MAX_STEPS {
            for i in 0..BATCH {
                let high = side[i] < 0.0;
                middle[i] = distance[i] / s[i];
                let near = Self::madd(-0.5, s[i], middle[i]);
                let m = Self::mills(side[i] * near, if high { 2.0 * middle[i] } else { s[i] });
                weight[i] = Self::madd(1.0 - side[i], m.far, m.drop);
            }
            for i in 0..BATCH {
                let near = Self::madd(-0.5, s[i], middle[i]);
                let ratio = Self::log_ratio(weight[i] * (DNORM_0 * UNIT), share[i]);
                miss[i] = Self::madd(-0.5 * near, near, ratio.total());
            }
            for i in 0..BATCH {
                let step =
                    moving[i] * Self::step(s[i], middle[i], miss[i], side[i] * s[i] / weight[i]);
                s[i] = Self::madd(s[i], step, s[i]);
                moving[i] = if step.abs() < 5e-5 { 0.0 } else { 1.0 }; // about step^4 is left
            }
            if moving == [0.0; BATCH] {
                break;
            }
        }
        *s
    }

    /// The volatility and status of each row. `call` is `None` where the type is missing.
    #[inline(always)]
    pub fn implied(
        contracts: &Contract<Lanes>,
        price: &Lanes,
        call: &[Option<bool>; BATCH],
        work: &mut Workspace,
    ) -> (Lanes, [Status; BATCH]) {
        Self::forward(contracts, work);
        let mut settled = [None; BATCH];
        // Rows that are settled already ride along with an easy goal.
        let (mut distance, mut share, mut side) = ([1.0; BATCH], [0.1 * UNIT; BATCH], [1.0; BATCH]);
        for i in 0..BATCH {
            let goal = match call[i] {
                Some(call) => classify(&contracts.row(i), work.forwards.row(i), price[i], call),
                None => Err(Status::Missing),
            };
            match goal {
                Ok(goal) => {
                    (distance[i], share[i]) = (goal.distance, goal.share);
                    side[i] = if goal.high { -1.0 } else { 1.0 };
                }
                Err(status) => settled[i] = Some(status),
            }
        }
        let mut vol = Self::solve(&distance, &share, &side, work);
        for (vol, time) in vol.iter_mut().zip(&contracts.time) {
            *vol /= time.sqrt();
        }
        for (vol, status) in vol.iter_mut().zip(settled) {
            match status {
                None => {}
                Some(Status::Ok) => *vol = 0.0,
                Some(Status::Missing) => *vol = f64::NA,
                Some(_) => *vol = f64::NAN,
            }
        }
        (vol, settled.map(|status| status.unwrap_or(Status::Ok)))
    }
}
