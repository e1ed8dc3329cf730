// Turns a family of distributions into R's d, p and q functions.
//
// A family is a struct in cur::special whose members are its parameters, as doubles. It has
// `is_valid()`, `density(x, is_log)`, `cdf(x, form)` and perhaps `quantile(p, form)`, none of which
// sees a missing value. Where a parameter is zero or infinite they give the limit that R gives.
#ifndef CUR_R_FAMILIES_FAMILY_CUH
#define CUR_R_FAMILIES_FAMILY_CUH

#include "../../special/probability.cuh"
#include "arguments.cuh"

namespace cur {
namespace special {

constexpr double pi = 3.14159265358979323846;

CUR_INLINE double from_log(double log_density, bool is_log) {
  return is_log ? log_density : exp(log_density);
}

CUR_INLINE double no_density(bool is_log) { return is_log ? -infinity() : 0; }

// The density and the mass of a distribution that is all at one point.
CUR_INLINE double point_density(bool is_there, bool is_log) {
  return is_there ? infinity() : no_density(is_log);
}
CUR_INLINE double point_mass(bool is_there, bool is_log) {
  return is_there ? !is_log : no_density(is_log);
}

// R takes a number that is this near to a whole one for that.
CUR_INLINE bool is_fractional(double x) { return fabs(x - rint(x)) > 1e-7 * greatest(1, fabs(x)); }
CUR_INLINE bool is_count(double x) { return x >= 0 && bounded(x) && !is_fractional(x); }
CUR_INLINE double count_up_to(double x) { return floor(x + 1e-7); }

}  // namespace special

namespace r {

CUR_INLINE bool wants_log(logical log = logical(false)) { return is_set(log); }

CUR_INLINE special::form form_of(logical lower_tail = logical(true),
                                 logical log_p = logical(false)) {
  return {is_set(lower_tail), is_set(log_p)};
}

// R turns a rate into a scale before anything else, which decides the edge cases.
template <class Real>
CUR_INLINE real64 scale_of(Real rate) { return missing(rate) ? as_real64(rate) : 1.0 / rate.value; }

template <class Family, class Real, class... Reals>
CUR_INLINE Real density(bool is_log, Real x, Reals... parameters) {
  const Family family = {parameters.value...};
  if (any_missing(x, parameters...) || !family.is_valid()) return first_na(x, parameters...);
  return family.density(x.value, is_log);
}

template <class Family, class Real, class... Reals>
CUR_INLINE Real probability(special::form form, Real q, Reals... parameters) {
  const Family family = {parameters.value...};
  if (any_missing(q, parameters...) || !family.is_valid()) return first_na(q, parameters...);
  return family.cdf(q.value, form);
}

// The family checks its own parameters here, since R gives some ends of a range without looking.
template <class Family, class Real, class... Reals>
CUR_INLINE Real inverse(special::form form, Real p, Reals... parameters) {
  if (any_missing(p, parameters...) || !is_probability(p.value, logical(form.is_log))) {
    return first_na(p, parameters...);
  }
  return Family{parameters.value...}.quantile(p.value, form);
}

// Defines R's three functions. `parameters` are R's, in brackets, and the family's members follow.
// As they are templates, the quantile need only exist if it is called.
#define CUR_UNBRACKETED(...) __VA_ARGS__
#define CUR_FAMILY(stem, Family, parameters, ...)                               \
  template <class Real, class... Flags>                                         \
  CUR_INLINE Real d##stem(Real x, CUR_UNBRACKETED parameters, Flags... flags) { \
    return density<special::Family>(wants_log(flags...), x, __VA_ARGS__);       \
  }                                                                             \
  template <class Real, class... Flags>                                         \
  CUR_INLINE Real p##stem(Real q, CUR_UNBRACKETED parameters, Flags... flags) { \
    return probability<special::Family>(form_of(flags...), q, __VA_ARGS__);     \
  }                                                                             \
  template <class Real, class... Flags>                                         \
  CUR_INLINE Real q##stem(Real p, CUR_UNBRACKETED parameters, Flags... flags) { \
    return inverse<special::Family>(form_of(flags...), p, __VA_ARGS__);         \
  }

}  // namespace r
}  // namespace cur

#endif
