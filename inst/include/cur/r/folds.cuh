// Reductions within one element. Each takes values of type T with add(), and gives its result() at
// any point. For `na.rm`, the translator leaves missing values out.
#ifndef CUR_R_FOLDS_CUH
#define CUR_R_FOLDS_CUH

#include "../summary.cuh"
#include "vectors.cuh"

namespace cur {
namespace r {

// Of logicals and integers. Where R's sum would become a double, the element stops.
template <class T>
struct sum_fold {
  long long total = 0;
  bool saw_na = false;
  CUR_INLINE void add(T x) {
    saw_na |= missing(x);
    total += x.value;
  }
  CUR_INLINE integer result(site here) const {
    const integer sum = as_integer(integer64(total));
    here.stop_if(!saw_na && missing(sum));
    return saw_na ? integer() : sum;
  }
  CUR_INLINE real64 mean(double count) const { return saw_na ? real64() : total / count; }
};

// Compensated, as R adds in extended precision, where a running total does not overflow. If this
// one does, a plain total in units of 2^64 stands in. Keeping both needs no branch at each step.
template <class Number>
struct sum_fold<floating<Number>> {
  summary total = summing::empty();
  double scaled = 0;
  CUR_INLINE void add(floating<Number> x) {
    summing::add_in_range(total, widen(x.value));
    scaled += widen(x.value) * (1 / 18446744073709551616.0);
  }
  CUR_INLINE real64 result(site) const { return summing::value(best()); }
  CUR_INLINE real64 mean(double count) const { return summing::mean(best(), count); }
  CUR_INLINE summary best() const {
    return summing::in_range(total) ? total : summary{scaled, 0, 0, 0, 1};
  }
};

template <class T>
struct length_fold {
  int count = 0;
  CUR_INLINE void add(T) { count++; }
  CUR_INLINE integer result(site) const { return integer(count); }
};

template <class T>
struct mean_fold {
  sum_fold<T> sum;
  int count = 0;
  CUR_INLINE void add(T x) {
    sum.add(x);
    count++;
  }
  CUR_INLINE real64 result(site) const { return sum.mean(count); }
};

template <class T>
struct prod_fold {
  summary product = multiplying::empty();
  CUR_INLINE void add(T x) { multiplying::add(product, as_real64(x).value); }
  CUR_INLINE real64 result(site) const { return multiplying::value(product); }
};

// Welford's updates, on distances from the first value: those keep their digits when the values
// are large and close together.
template <class T>
struct var_fold {
  double first = 0, mean = 0, squares = 0;
  int count = 0;
  bool saw_missing = false;
  CUR_INLINE void add(T item) {
    if (count++ == 0) first = bound(item);
    saw_missing |= missing(item);
    const double x = bound(item) - first, step = x - mean;
    mean += step / count;
    squares += rounded_product(step, x - mean);
  }
  CUR_INLINE real64 result(site) const {
    return count < 2 || saw_missing ? real64() : squares / (count - 1);
  }
};

template <class T>
struct sd_fold : var_fold<T> {
  CUR_INLINE real64 result(site here) const {
    const real64 variance = var_fold<T>::result(here);
    return missing(variance) ? variance : libm::sqrt(variance.value);
  }
};

// Of no integers, R's extreme is an infinite double, so the element stops.
template <class T, int Sign>
struct extreme_fold {
  T best;
  bool is_empty = true;
  CUR_INLINE void add(T x) {
    best = is_empty ? x : Sign > 0 ? pmax(best, x) : pmin(best, x);
    is_empty = false;
  }
  CUR_INLINE T result(site here) const {
    if (!is_empty) return best;
    const T infinite = cast<T>(real64(-Sign * infinity()));
    here.stop_if(missing(infinite));
    return infinite;
  }
};
template <class T>
using max_fold = extreme_fold<T, 1>;
template <class T>
using min_fold = extreme_fold<T, -1>;

template <class T, int Sign>
struct which_fold {
  T best;
  int count = 0, index = 0;
  CUR_INLINE void add(T x) {
    count++;
    const bool wins = index == 0 || (Sign > 0 ? x.value > best.value : x.value < best.value);
    if (wins && !missing(x)) best = x, index = count;
  }
  CUR_INLINE integer result(site here) const {
    here.stop_if(index == 0);
    return integer(index);
  }
};
template <class T>
using which_max_fold = which_fold<T, 1>;
template <class T>
using which_min_fold = which_fold<T, -1>;

template <class T>
struct any_fold {
  logical found = logical(false);
  CUR_INLINE void add(T x) { found = found | as_logical(x); }
  CUR_INLINE logical result(site) const { return found; }
};

template <class T>
struct all_fold {
  logical holds = logical(true);
  CUR_INLINE void add(T x) { holds = holds & as_logical(x); }
  CUR_INLINE logical result(site) const { return holds; }
};

template <class T>
struct first_fold {
  T first;
  bool is_empty = true;
  CUR_INLINE void add(T x) {
    if (is_empty) first = x;
    is_empty = false;
  }
  CUR_INLINE T result(site) const { return first; }
};

}  // namespace r
}  // namespace cur

#endif
