// The evaluation of an R function on one element, and the loop over all of them.
#ifndef CUR_R_ELEMENT_CUH
#define CUR_R_ELEMENT_CUH

#include "types.cuh"

namespace cur {
namespace r {

struct failure {
  bool failed;
  int stop;  // the number of the message to raise in R, or 0 if the results just become NA
};

// Where R would stop with an error, as on an NA condition, the element is marked as failed. Its
// evaluation runs on, leaving every loop, and its results become NA. The first failure counts.
class element {
 public:
  CUR_INLINE bool ok() const { return !failed_; }
  CUR_INLINE void fail_if(bool failed) { failed_ |= failed; }
  CUR_INLINE void stop_if(bool failed, int message) {
    if (failed && !failed_) stop_ = message;
    failed_ |= failed;
  }
  CUR_INLINE int stop_message() const { return stop_; }

  CUR_INLINE bool test(logical condition) {
    failed_ |= missing(condition);
    return is_true(condition);
  }
  CUR_INLINE bool test(comparison condition) {
    failed_ |= condition.unknown;
    return condition.holds;
  }

  // R evaluates an argument on first use. Here it is computed at once, between suspend() and
  // resume(), and a failure inside it counts only when it passes through use().
  CUR_INLINE failure suspend() { return resume({}); }
  CUR_INLINE failure resume(failure before) {
    const failure inside = {failed_, stop_};
    failed_ = before.failed;
    stop_ = before.stop;
    return inside;
  }
  template <class T>
  CUR_INLINE T use(T argument, failure inside) {
    stop_if(inside.failed, inside.stop);
    return argument;
  }

  // An input, from a vector or from a scalar parameter.
  template <class T, class Stored>
  static CUR_INLINE T read(Stored x) {
    return holds_na(x) && sizeof(x) != sizeof(T) ? T() : from_stored(x, T());
  }

  // A result, as it is stored.
  template <class T>
  CUR_INLINE auto write(T x) const -> decltype(x.value) {
    return failed_ ? T().value : x.value;
  }

 private:
  template <class Stored, class T>
  static CUR_INLINE T from_stored(Stored x, T na) {
    return T(static_cast<decltype(na.value)>(x));
  }

  // A buffer's bytes can be anything, and all but zero and NA mean TRUE.
  template <class Stored>
  static CUR_INLINE logical from_stored(Stored x, logical na) {
    return holds_na(x) ? na : logical(x != 0);
  }

  bool failed_ = false;
  int stop_ = 0;
};

// Whether element i of any of these vectors, or any of these scalars, is NA. A vector is read
// again: keeping what was loaded would tie up registers for the whole of the function.
template <class T>
CUR_INLINE bool any_na(long long, T scalar) { return holds_na(scalar); }
template <class T>
CUR_INLINE bool any_na(long long i, const T* vector) {
  return holds_na(static_cast<const volatile T*>(vector)[i]);
}
template <class First, class Second, class... Rest>
CUR_INLINE bool any_na(long long i, First first, Second second, Rest... rest) {
  return any_na(i, first) || any_na(i, second, rest...);
}

// A GPU's float arithmetic turns every NaN into 0x7FFFFFFF, and so forgets which were NA. Such a
// result becomes NA if an input was. Groups with no NaN, nearly all, pay for one branch.
template <class Group, int N, class... Inputs>
CUR_INLINE void restore_na(const Group& at, pack<float, N>& results, Inputs... inputs) {
  bool any_nan = false;
  for (int k = 0; k < N; k++) any_nan |= results.item[k] != results.item[k];
  if (!any_nan) return;
  for (int k = 0; k < N; k++) {
    if (bit_cast<int>(results.item[k]) == 0x7FFFFFFF && any_na(at.index(k), inputs...)) {
      results.item[k] = na_value<float>();
    }
  }
}

// The groups of neighbouring elements that fall to this thread. On a GPU a group is one wide load,
// and a short last group repeats its first element. On the CPU device, where a block is a single
// thread, groups are single elements and each block takes one stretch of them.
// Unless `Strided`, a GPU's grid has a thread for every group: a loop would cost many registers.
template <int GpuWidth, bool Strided = false>
class groups {
 public:
#ifdef __CUDA_ARCH__
  static constexpr int width = GpuWidth;
  CUR_INLINE explicit groups(long long n)
      : first_((blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x) * width), end_(n) {}
  CUR_INLINE void next() {
    first_ = Strided ? first_ + gridDim.x * static_cast<long long>(blockDim.x) * width : end_;
  }
#else
  static constexpr int width = 1;
  CUR_INLINE explicit groups(long long n) {
    const long long stretch = (n + gridDim.x - 1) / gridDim.x;
    first_ = blockIdx.x * stretch;
    end_ = first_ + stretch < n ? first_ + stretch : n;
  }
  CUR_INLINE void next() { first_++; }
#endif

  CUR_INLINE bool more() const { return first_ < end_; }
  CUR_INLINE bool has(int k) const { return k == 0 || k < count(); }
  CUR_INLINE long long index(int k) const { return has(k) ? first_ + k : first_; }

  // Each takes a pointer and its group for every vector, so that one branch serves them all.
  template <class... Pairs>
  CUR_INLINE void load(Pairs&... pairs) const {
    full() ? load_each<true>(pairs...) : load_each<false>(pairs...);
  }
  template <class... Pairs>
  CUR_INLINE void store(Pairs&... pairs) const {
    full() ? store_each<true>(pairs...) : store_each<false>(pairs...);
  }

 private:
  CUR_INLINE int count() const {
    return end_ - first_ < width ? static_cast<int>(end_ - first_) : width;
  }
  CUR_INLINE bool full() const { return has(width - 1); }

  template <bool Full>
  CUR_INLINE void load_each() const {}
  template <bool Full, class T, class... Rest>
  CUR_INLINE void load_each(const T* from, pack<T, width>& group, Rest&... rest) const {
    if (Full) {
      group = *reinterpret_cast<const pack<T, width>*>(from + first_);
    } else {
      for (int k = 0; k < width; k++) {
        group.item[k] = has(k) ? (from + first_)[k] : group.item[0];
      }
    }
    load_each<Full>(rest...);
  }

  template <bool Full>
  CUR_INLINE void store_each() const {}
  template <bool Full, class T, class... Rest>
  CUR_INLINE void store_each(T* to, const pack<T, width>& group, Rest&... rest) const {
    if (Full) {
      *reinterpret_cast<pack<T, width>*>(to + first_) = group;
    } else {
      for (int k = 0; k < width; k++) {
        if (has(k)) (to + first_)[k] = group.item[k];
      }
    }
    store_each<Full>(rest...);
  }

  long long first_, end_;
};

}  // namespace r
}  // namespace cur

#endif
