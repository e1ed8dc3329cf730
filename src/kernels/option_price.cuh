// The value of one option. vignettes/pricing.Rmd derives the formulas.
//
// With s = vol sqrt(time), near = |moneyness| / s - s / 2 and Mills' ratio M, the side that is
// out of the money is worth min(asset, cash) dnorm(near) (M(near) - M(near + s)).
#pragma once
#include "option_forward.cuh"

enum Column {
  CALL, PUT, CALL_DELTA, PUT_DELTA, GAMMA, VEGA, CALL_THETA, PUT_THETA, CALL_RHO, PUT_RHO, COLUMNS
};

template <class T>
struct Values {
  T column[COLUMNS];
};

template <class T>
INLINE Values<T> nan_values(bool na) {
  Values<T> values;
  for (T& x : values.column) set_nan(x, na);
  return values;
}

// amount dnorm(near). An error in the exponent is a relative error in the price, and the
// exponent reaches 700, so it is carried to twice the working precision.
INLINE double scaled_density(double amount, double, const Forward<double>& f, double vol,
                             double time, double inverse_s) {
  double square = vol * vol, variance = square * time;
  double variance_error = fma(fma(vol, vol, -square), time, fma(square, time, -variance));
  double rest = fma(is_negative(f.moneyness) ? 0.5 : -0.5, variance, f.rest);
  double distance = fma(f.octaves, LN2, rest);  // near s, give or take the sign
  double distance_error = fma(f.octaves, LN2_ERROR, fma(f.octaves, LN2, -distance) + rest);
  double quotient = distance * inverse_s * inverse_s;
  double remainder = fma(-quotient, variance_error, fma(-quotient, variance, distance));
  double correction = fma(2.0, distance_error, remainder);
  Exponential<double> e = exp_product(-0.5 * quotient, distance, correction);
  // Each factor takes the octaves that it can, and their product underflows gradually.
  int first = max(e.octaves, -660), second = max(e.octaves - first, -1020);
  double base = scale(amount, first) * scale(DNORM_0, second);
  return fma(base, e.fraction, base);
}

INLINE float scaled_density(float amount, float near, const Forward<float>&, float, float, float) {
  const float log2_dnorm_0 = -1.32574806f;
  return amount * power_of_two(fma(float(-0.5 * LOG2_E) * near, near, log2_dnorm_0));
}

// Whether Mills' ratio can take z. A float's can always, once z is cut to where the density is 0.
INLINE bool keep_in_range(double& z) { return is_below(z, 0x1p15); }
INLINE bool keep_in_range(float& z) {
  z = fminf(z, 16.0f);
  return true;
}

// The two prices, and the terms that the Greeks are made of.
template <class T>
struct Terms {
  T call, put;
  T call_asset, put_asset;  // asset pnorm(d1), asset pnorm(-d1)
  T call_cash, put_cash;    // cash pnorm(d2), cash pnorm(-d2)
};

// `middle` is |moneyness| / s, and `density` is min(asset, cash) dnorm(near).
template <class T>
INLINE Terms<T> terms(const Forward<T>& f, T s, T middle, T near, T density) {
  // M grows without bound to the left, so there count down from each price's upper limit.
  bool reflect = unsigned(leading_bits(near)) > unsigned(leading_bits(T(-0.25)));  // near < -0.25
  Mills<T> m = mills(negate_if(reflect, near), reflect ? middle + middle : s);
  T weight = negate_if(reflect, fma(reflect ? T(2) : T(0), m.far, m.drop) * m.unit);
  bool below = is_negative(f.surplus);
  T call = fma(density, weight, reflect ? f.asset : below ? T(0) : f.surplus);
  T put = fma(density, weight, reflect ? f.cash : below ? negate_if(true, f.surplus) : T(0));

  bool call_is_out = is_negative(f.moneyness);
  T smaller = call_is_out ? f.asset : f.cash, larger = call_is_out ? f.cash : f.asset;
  T near_ratio = (m.drop + m.far) * m.unit, far_ratio = m.far * m.unit;
  T near_tail = density * near_ratio, near_body = fma(-density, near_ratio, smaller);
  T smaller_out = reflect ? near_body : near_tail, smaller_in = reflect ? near_tail : near_body;
  T larger_out = density * far_ratio, larger_in = fma(-density, far_ratio, larger);
  if (call_is_out) return {call, put, smaller_out, smaller_in, larger_out, larger_in};
  return {call, put, larger_in, larger_out, smaller_in, smaller_out};
}

// Clears `ordinary` if the option is one for wide_value(), and the result then means nothing.
// There are no branches, since a warp pays for every path that any of its threads takes.
template <bool Dividend, class T>
INLINE Values<T> value(const Contract<T>& c, T vol, bool& ordinary) {
  Forward<T> f = forward<Dividend>(c);
  T variance = vol * vol * c.time;
  T inverse_s = inverse_root(variance), s = variance * inverse_s;
  T middle = fabs(f.moneyness) * inverse_s, near = fma(T(-0.5), s, middle);
  ordinary &= is_ordinary<Dividend>(c) & !(outside(vol) | outside(variance, 12));
  ordinary &= keep_in_range(near);
  T smaller = is_negative(f.moneyness) ? f.asset : f.cash;
  T density = scaled_density(smaller, near, f, vol, c.time, inverse_s);
  Terms<T> t = terms(f, s, middle, near, density);

  T inverse_spot = reciprocal(c.spot);
  // The correction rounds as a division would, so that no delta passes 1.
  auto per_spot = [&](T x) {
    T quotient = x * inverse_spot;
    return fma(fma(-c.spot, quotient, x), inverse_spot, quotient);
  };
  T vol_per_root_time = vol * vol * inverse_s;
  T decay = T(0.5) * vol_per_root_time * density;
  return {{t.call, t.put, per_spot(t.call_asset), -per_spot(t.put_asset),
           density * inverse_spot * (inverse_spot * inverse_s),
           density * (vol * c.time * inverse_s),
           fma(c.dividend, t.call_asset, fma(-c.rate, t.call_cash, -decay)),
           fma(-c.dividend, t.put_asset, fma(c.rate, t.put_cash, -decay)),
           c.time * t.call_cash, -c.time * t.put_cash}};
}

// value() for any option with no NaN and nothing negative: zeros and infinities give limits.
// `epsilon` is the precision in which the inputs arrived.
INLINE Values<double> wide_value(const Contract<double>& c, double vol, double epsilon) {
  Forward<double> f = wide_forward(c);
  if (is_nan(f.moneyness)) return nan_values<double>(false);
  double root_time = sqrt(fabs(c.time)), s = times(vol, root_time);
  // A strike that is the forward but for rounding is at the money.
  if (vol == 0 && c.time > 0 && fabs(f.moneyness) <= 2 * epsilon) f.moneyness = f.surplus = 0;
  double distance = fabs(f.moneyness);
  double middle = distance == 0 || distance == infinity() ? distance : distance / s;
  double near = middle == infinity() ? middle : middle - s / 2;
  double dnorm_near = DNORM_0 * exp(-0.5 * near * near);

  // The terms of a unit amount are probabilities, which stay finite whatever the amounts are.
  Forward<double> unit = {1, 1, 0, f.moneyness, 0, 0};
  Terms<double> p = terms(unit, fmin(s, 1e12), fmin(middle, 1e12), fmin(fmax(near, -40.0), 40.0),
                          dnorm_near);
  bool call_is_out = is_negative(f.moneyness);
  double smaller = call_is_out ? f.asset : f.cash, larger = call_is_out ? f.cash : f.asset;
  double out = times(smaller, p.call);
  double in = p.call == 1 ? larger : fmin(out + fabs(f.surplus), larger);

  // p holds the far tail relative to the smaller amount; here it becomes a probability.
  double shrink = exp(-distance);
  double far_tail = shrink * (call_is_out ? p.call_cash : p.put_asset);
  (call_is_out ? p.call_cash : p.put_asset) = far_tail;
  (call_is_out ? p.put_cash : p.call_asset) = 1 - far_tail;
  double dnorm_d1 = call_is_out ? dnorm_near : shrink * dnorm_near;

  double yield = exp(-times(c.dividend, c.time));
  double density = times(smaller, dnorm_near);
  double decay = times(density, times(vol, 0.5 / root_time));
  double call_cash = times(f.cash, p.call_cash), put_cash = times(f.cash, p.put_cash);
  return {{call_is_out ? out : in, call_is_out ? in : out,
           times(yield, p.call_asset), -times(yield, p.put_asset),
           times(times(yield, dnorm_d1), 1 / times(c.spot, s)), times(density, root_time),
           times(c.dividend, times(f.asset, p.call_asset)) - times(c.rate, call_cash) - decay,
           times(c.rate, put_cash) - times(c.dividend, times(f.asset, p.put_asset)) - decay,
           times(c.time, call_cash), -times(c.time, put_cash)}};
}

// Any row at all. One with a negative input, and no missing one, adds to `invalid_rows`.
template <class T>
INLINE Values<T> checked_value(const Contract<T>& c, T vol, unsigned long long* invalid_rows) {
  bool ordinary = true;
  Values<T> result = value<true>(c, vol, ordinary);
  if (ordinary) return result;
  Contract<double> wide = {c.spot, c.strike, c.time, c.rate, c.dividend};
  bool missing = has_nan(wide) || is_nan(vol);
  bool invalid = !missing && (has_negative(wide) || vol < 0);
  if (invalid && invalid_rows) atomicAdd(invalid_rows, 1ull);
  if (missing || invalid) return nan_values<T>(has_na(c) || is_na(vol));
  Values<double> limit = wide_value(wide, vol, sizeof(T) == 8 ? EPSILON : 0x1p-23);
  for (int k = 0; k < COLUMNS; k++) result.column[k] = T(limit.column[k]);
  return result;
}
