//! What pricing and implied volatility share: a contract's forward.

use std::f64::consts::LN_2;

use super::math::{Math, scale};
use super::vector::{BATCH, Lanes};

/// One contract, or a batch or the columns of them.
#[repr(C)]
pub struct Contract<T = f64> {
    pub spot: T,
    pub strike: T,
    pub time: T,
    pub rate: T,
    pub dividend: T,
}

pub struct Forward<T = f64> {
    /// `spot exp(-dividend time)`
    pub asset: T,
    /// `strike exp(-rate time)`
    pub cash: T,
    /// `asset - cash`
    pub surplus: T,
    /// `log(asset / cash)`
    pub moneyness: T,
}

/// What passes between the loops over a batch. It is reused, since clearing or copying this much
/// for each batch would add a tenth to the time.
pub struct Workspace {
    pub forwards: Forward<Lanes>,
    /// With `rest`, the moneyness to more than a double's precision: `octaves log(2) + rest`.
    pub octaves: Lanes,
    pub rest: Lanes,
    pub spare: [Lanes; 9],
}

/// Within this of the money, `asset - cash` would cancel.
const CLOSE: f64 = 0.125;

/// Whether `x` is positive, and far from both overflow and underflow.
#[inline(always)]
pub fn is_moderate(x: f64) -> bool {
    (x > 1e-77) & (x < 1e77)
}

/// A product in which 0 beats infinity, as it does in each limit that is taken here.
pub fn times(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

/// `log(a / b)` for any `a, b >= 0`. With `b = 0` it is infinite whatever `a` is.
fn wide_log_ratio(a: f64, b: f64) -> f64 {
    if b == 0.0 {
        f64::INFINITY
    } else if (0.5..2.0).contains(&(a / b)) {
        ((a - b) / b).ln_1p()
    } else if (a / b).is_normal() {
        (a / b).ln()
    } else {
        a.ln() - b.ln()
    }
}

impl Contract {
    pub fn fields(&self) -> [f64; 5] {
        [self.spot, self.strike, self.time, self.rate, self.dividend]
    }

    pub fn has_negative(&self) -> bool {
        self.spot < 0.0 || self.strike < 0.0 || self.time < 0.0
    }

    /// Whether `forward()` can take this contract with nothing overflowing or underflowing.
    #[inline(always)]
    pub fn is_ordinary(&self) -> bool {
        is_moderate(self.spot)
            & is_moderate(self.strike)
            & ((self.rate * self.time).abs() < 64.0)
            & ((self.dividend * self.time).abs() < 64.0)
    }

    /// The forward of any contract with no NaN and nothing negative.
    pub fn wide_forward(&self) -> Forward {
        let asset = times(self.spot, (-times(self.dividend, self.time)).exp());
        let cash = times(self.strike, (-times(self.rate, self.time)).exp());
        let mut moneyness = wide_log_ratio(self.spot, self.strike);
        if !moneyness.is_infinite() {
            moneyness += times(self.rate - self.dividend, self.time);
        }
        let exact = asset == self.spot && cash == self.strike;
        let surplus = if moneyness.abs() < CLOSE && !exact {
            -asset * (-moneyness).exp_m1()
        } else {
            asset - cash
        };
        Forward {
            asset,
            cash,
            surplus,
            moneyness,
        }
    }
}

impl Contract<Lanes> {
    #[inline(always)]
    pub fn row(&self, i: usize) -> Contract {
        Contract {
            spot: self.spot[i],
            strike: self.strike[i],
            time: self.time[i],
            rate: self.rate[i],
            dividend: self.dividend[i],
        }
    }
}

impl Workspace {
    #[inline(always)]
    pub fn new() -> Self {
        let zeros = [0.0; BATCH];
        Self {
            forwards: Forward {
                asset: zeros,
                cash: zeros,
                surplus: zeros,
                moneyness: zeros,
            },
            octaves: zeros,
            rest: zeros,
            spare: [zeros; 9],
        }
    }
}

impl Forward<Lanes> {
    #[inline(always)]
    pub fn row(&self, i: usize) -> Forward {
        Forward {
            asset: self.asset[i],
            cash: self.cash[i],
            surplus: self.surplus[i],
            moneyness: self.moneyness[i],
        }
    }
}

impl<const FMA: bool> Math<FMA> {
    /// Fills in the forwards of a batch. Rows that are not ordinary get meaningless values.
    #[inline(always)]
    pub fn forward(contracts: &Contract<Lanes>, work: &mut Workspace) {
        let Forward {
            asset,
            cash,
            surplus,
            moneyness,
        } = &mut work.forwards;
        let (octaves, rest) = (&mut work.octaves, &mut work.rest);
        for i in 0..BATCH {
            let c = contracts.row(i);
            let ratio = Self::log_ratio(c.spot, c.strike);
            // The carry can all but cancel the logarithm, and then its own rounding error counts.
            let carry = c.rate - c.dividend;
            let rate_part = carry + c.dividend;
            let carry_error = (c.rate - rate_part) + ((rate_part - carry) - c.dividend);
            let tail = Self::madd(carry_error, c.time, ratio.tail);
            octaves[i] = ratio.octaves;
            rest[i] = Self::fused(carry, c.time, ratio.head) + tail;
            moneyness[i] = Self::fused(ratio.octaves, LN_2, rest[i]);
        }

        *asset = contracts.spot;
        if contracts
            .dividend
            .iter()
            .fold(false, |any, &q| any | (q != 0.0))
        {
            for (i, amount) in asset.iter_mut().enumerate() {
                let e = Self::exponential(-contracts.dividend[i] * contracts.time[i], -0.0);
                *amount = scale(Self::madd(*amount, e.fraction, *amount), e.octaves);
            }
        }

        // Close to the money, cash is `asset exp(-moneyness)`, and the surplus comes straight from
        // that exponential's fraction. In one loop, the compiler may compute both exponentials.
        let [exponent, amount, ..] = &mut work.spare;
        for i in 0..BATCH {
            let c = contracts.row(i);
            let close = moneyness[i].abs() < CLOSE;
            exponent[i] = -if close { moneyness[i] } else { c.rate * c.time };
            amount[i] = if close { asset[i] } else { c.strike };
        }
        for i in 0..BATCH {
            let e = Self::exponential(exponent[i], -0.0);
            let base = scale(amount[i], e.octaves);
            cash[i] = Self::madd(base, e.fraction, base);
            surplus[i] = Self::madd(-base, e.fraction, asset[i] - base);
        }
    }
}
