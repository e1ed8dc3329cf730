// A method of <cur/summary.cuh>, and a statistic of <cur/r/margins.cuh>, that are chosen as the
// interpreter runs. src/rust/ops/vector/interpreter.rs has the same two lists.
#include <cur/r/margins.cuh>

namespace cur {

CUR_INLINE unsigned byte_of(long long word, int place) { return word >> 8 * place & 255; }

struct chosen_method {
  enum { SUMMING, COUNTING, MULTIPLYING, RANGING, LOCATING, ADDING };
  unsigned kind;

  CUR_INLINE summary empty() const {
    return kind == MULTIPLYING ? multiplying::empty()
           : kind == RANGING   ? ranging::empty()
           : kind == LOCATING  ? locating::empty()
                               : summing::empty();
  }

  CUR_INLINE void merge(summary& s, const summary& other) const { s = merged(kind, s, other); }

 private:
  static CUR_ONE_COPY summary merged(unsigned kind, summary s, summary other) {
    switch (kind) {
      case SUMMING: summing::merge(s, other); break;
      case MULTIPLYING: multiplying::merge(s, other); break;
      case RANGING: ranging::merge(s, other); break;
      case LOCATING: locating::merge(s, other); break;
      default: adding::merge(s, other);
    }
    return s;
  }
};

CUR_INLINE void accumulate_at(chosen_method method, summary& s, double x, long long index) {
  switch (method.kind) {
    case chosen_method::SUMMING: return accumulate<summing>(s, x);
    case chosen_method::COUNTING: return accumulate<counting>(s, x);
    case chosen_method::MULTIPLYING: return accumulate<multiplying>(s, x);
    case chosen_method::RANGING: return accumulate<ranging>(s, x);
    case chosen_method::LOCATING: return accumulate_at(locating(), s, x, index);
    default: return accumulate<adding>(s, x);
  }
}

// As `methods` in <cur/r/fused.cuh>, for `count` results. `kinds` has a byte for each.
template <int Most>
struct chosen_methods {
  static constexpr int most = Most;
  long long count, kinds;

  CUR_INLINE chosen_method of(int r) const { return {byte_of(kinds, r)}; }
  CUR_INLINE void clear(summary* s) const {
#pragma unroll 1
    for (int r = 0; r < count; r++) s[r] = of(r).empty();
  }
  template <class Values>
  CUR_INLINE void take(summary* s, const Values& x, long long i) const {
#pragma unroll 1
    for (int r = 0; r < count; r++) accumulate_at(of(r), s[r], x.item[r], i);
  }
  CUR_INLINE void write(const summary* s, summary* out) const {
#pragma unroll 1
    for (int r = 0; r < count; r++) write_summary(s[r], out + r * gridDim.x, of(r));
  }
};

CUR_INLINE chosen_methods<1> alone(chosen_method method) { return {1, method.kind}; }

struct chosen_statistic {
  unsigned kind;

#define CUR_STATISTICS(X)                                                                    \
  X(0, sum, SUMMING) X(1, plain_sum, ADDING) X(2, mean, SUMMING) X(3, prod, MULTIPLYING)      \
  X(4, min, RANGING) X(5, max, RANGING) X(6, any, COUNTING) X(7, all, COUNTING)               \
  X(8, which_max, LOCATING)
#define CUR_CHOOSE(each, last) CUR_STATISTICS(each) last

#define X(number, name, method) kind == number ? chosen_method::method :
  CUR_INLINE chosen_method method() const { return {unsigned(CUR_CHOOSE(X, 0))}; }
#undef X
#define X(number, name, method) kind == number ? r::statistic::name::value(s, present) :
  CUR_INLINE double value(const summary& s, double present) const { return CUR_CHOOSE(X, 0); }
#undef X
#define X(number, name, method) kind == number ? r::statistic::name::decided(value) :
  CUR_INLINE bool decided(double value) const { return CUR_CHOOSE(X, false); }
#undef X
};

}  // namespace cur
