// What pricing and implied volatility share: inputs, missing values, and a contract's forward.
#pragma once
#include <cur/exact.cuh>

#include "option_math.cuh"

// One argument of a kernel. Row i reads address[i * step], or `value` if the address is null.
template <class T>
struct Input {
  const T* address;
  long long step;  // 1, or 0 to give one element to every row
  double value;

  INLINE T operator[](long long i) const { return address ? address[i * step] : T(value); }
};

// Arithmetic need not keep the payload that marks R's NA, so it is read and written as bits.
INLINE bool is_nan(double x) { return x != x; }
template <class T>
INLINE bool is_na(T x) {
  return cur::holds_na(x);
}
template <class T>
INLINE void set_nan(T& x, bool na) {
  x = na ? cur::na_value<T>() : T(cur::not_a_number());
}
INLINE double infinity() { return __hiloint2double(0x7FF00000, 0); }

template <class T>
struct Contract {
  T spot, strike, time, rate, dividend;
};

template <class T>
INLINE bool has_na(const Contract<T>& c) {
  return is_na(c.spot) || is_na(c.strike) || is_na(c.time) || is_na(c.rate) || is_na(c.dividend);
}

INLINE bool has_nan(const Contract<double>& c) {
  return is_nan(c.spot) || is_nan(c.strike) || is_nan(c.time) || is_nan(c.rate) ||
         is_nan(c.dividend);
}

INLINE bool has_negative(const Contract<double>& c) {
  return c.spot < 0 || c.strike < 0 || c.time < 0;
}

// 0 if x is positive and within 512 octaves (64 in float) below 2^top. Several of these
// joined by `|` compile to one comparison.
INLINE unsigned outside(double x, int top = 256) {
  return (unsigned(leading_bits(x)) - (unsigned(1023 + top - 512) << 20)) >> 29;
}
INLINE unsigned outside(float x, int top = 32) {
  return (unsigned(leading_bits(x)) - (unsigned(127 + top - 64) << 23)) >> 29;
}

// Whether forward() can take this contract with nothing overflowing or underflowing.
template <bool Dividend, class T>
INLINE bool is_ordinary(const Contract<T>& c) {
  const double growth = sizeof(T) == 8 ? 64 : 16;
  return !(outside(c.spot) | outside(c.strike)) & is_below(c.rate * c.time, growth) &
         (!Dividend | is_below(c.dividend * c.time, growth));
}

template <class T>
struct Forward {
  T asset;      // spot exp(-dividend time)
  T cash;       // strike exp(-rate time)
  T surplus;    // asset - cash
  T moneyness;  // log(asset / cash), which is octaves log(2) + rest
  T octaves, rest;
};

// `Dividend` is false where the dividend is known to be 0, which saves an exponential.
template <bool Dividend>
INLINE Forward<double> forward(const Contract<double>& c) {
  Logarithm<double> ratio = log_ratio(c.spot, c.strike);
  double carry = Dividend ? c.rate - c.dividend : c.rate;
  if (Dividend) {
    // The carry can all but cancel the logarithm, and then its own rounding error counts.
    double rate_part = carry + c.dividend;
    double carry_error = (c.rate - rate_part) + ((rate_part - carry) - c.dividend);
    ratio.tail = fma(carry_error, c.time, ratio.tail);
  }
  double rest = fma(carry, c.time, ratio.head) + ratio.tail;
  double moneyness = fma(ratio.octaves, LN2, rest);
  double asset = Dividend ? discount(c.spot, c.dividend, c.time) : c.spot;

  // Near the money asset - cash would cancel, so there cash is asset exp(-moneyness), and the
  // surplus comes straight from that exponential's fraction.
  bool close = is_below(moneyness, 0.125);
  Exponential<double> e = exponential(-(close ? moneyness : c.rate * c.time));
  double base = scale(close ? asset : c.strike, e.octaves);
  return {asset, fma(base, e.fraction, base), fma(-base, e.fraction, asset - base),
          moneyness, ratio.octaves, rest};
}

// Rounding the inputs to float has already cost as much as any cancellation here.
template <bool Dividend>
INLINE Forward<float> forward(const Contract<float>& c) {
  Logarithm<float> ratio = log_ratio(c.spot, c.strike);
  float rest = fma(Dividend ? c.rate - c.dividend : c.rate, c.time, ratio.head + ratio.tail);
  float asset = Dividend ? discount(c.spot, c.dividend, c.time) : c.spot;
  float cash = discount(c.strike, c.rate, c.time);
  return {asset, cash, asset - cash, fma(ratio.octaves, float(LN2), rest), ratio.octaves, rest};
}

// A product in which 0 beats infinity, as it does in each limit that is taken here.
INLINE double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

// log(a / b) for any a, b >= 0. With b = 0 it is infinite whatever a is.
INLINE double wide_log_ratio(double a, double b) {
  if (b == 0) return infinity();
  if (a == 0) return -infinity();
  if (a == infinity() || b == infinity()) return a - b;
  int a_octaves, b_octaves;
  Logarithm<double> ratio = log_ratio(frexp(a, &a_octaves), frexp(b, &b_octaves));
  ratio.octaves += a_octaves - b_octaves;
  return total(ratio);
}

// forward() for any contract with no NaN and nothing negative.
INLINE Forward<double> wide_forward(const Contract<double>& c) {
  Forward<double> f;
  f.asset = times(c.spot, exp(-times(c.dividend, c.time)));
  f.cash = times(c.strike, exp(-times(c.rate, c.time)));
  double ratio = wide_log_ratio(c.spot, c.strike);
  double drift = times(c.rate - c.dividend, c.time);
  f.octaves = 0;
  f.moneyness = f.rest = fabs(ratio) == infinity() ? ratio : ratio + drift;
  bool exact = f.asset == c.spot && f.cash == c.strike;
  bool close = fabs(f.moneyness) < 0.125;
  f.surplus = close && !exact ? -f.asset * exponential(-f.moneyness).fraction : f.asset - f.cash;
  return f;
}
