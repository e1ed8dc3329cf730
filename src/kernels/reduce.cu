// Reductions of a buffer. The CPU device's twin is src/rust/backend/reduce.rs.
#include <cur/summary.cuh>

using namespace cur;
typedef long long int64;

// As `Method` in the twin, and `Type` in element.rs. SUMMARY is the output of an earlier launch.
enum Method { SUM, SCALED_SUM, COUNT, PRODUCT, RANGE, RANGE64 };
enum Type { INT, FLOAT, DOUBLE, INT64, LOGICAL, RAW, SUMMARY };

// The sum over 2^64, for doubles whose running total would overflow.
struct scaled_summing : summing {
  static CUR_INLINE void add(summary& s, double x) { summing::add(s, rounded_product(x, 0x1p-64)); }
};

// How many values are not zero.
struct counting : summing {
  static CUR_INLINE void add(summary& s, double x) { s.a += x != 0; }
};

// As `ranging`, but a and b hold the bits of 64-bit integers.
struct ranging64 {
  static CUR_INLINE summary empty() {
    return {bit_cast<double>(~na_value<int64>()), bit_cast<double>(na_value<int64>()), 0, 0};
  }
  static CUR_INLINE void add(summary& s, int64 x) {
    merge(s, {bit_cast<double>(x), bit_cast<double>(x), 0, 0});
  }
  static CUR_INLINE void merge(summary& s, const summary& other) {
    s.a = bit_cast<double>(min(bit_cast<int64>(s.a), bit_cast<int64>(other.a)));
    s.b = bit_cast<double>(max(bit_cast<int64>(s.b), bit_cast<int64>(other.b)));
  }
};

struct Reduce { int64 n, type; const void* data; int64 method, blocks; summary* out; };

template <class T>
CUR_INLINE bool is_missing(T x) { return x != x || holds_na(x); }
CUR_INLINE bool is_missing(const summary&) { return false; }

template <class M, class T>
CUR_INLINE void take_present(summary& s, T x) { M::add(s, x); }
template <class M>
CUR_INLINE void take_present(summary& s, const summary& x) { combine<M>(s, x); }

template <class M, class T>
CUR_INLINE void take(summary& s, T x) { accumulate<M>(s, x); }
template <class M>
CUR_INLINE void take(summary& s, const summary& x) { combine<M>(s, x); }

// Each thread issues `Loads` wide loads before it uses any, which keeps the memory busy.
template <class M, class T, int Loads>
CUR_INLINE void fold(const Reduce& p) {
  constexpr int width = sizeof(T) < 16 && Loads > 1 ? 16 / sizeof(T) : 1;
  struct alignas(width > 1 ? 16 : alignof(T)) group { T item[width]; };
  constexpr int count = Loads * width;
  constexpr int64 tile = 256 * count;
  const int64 tiles = p.n / tile;
  summary mine = M::empty();
#pragma unroll 1
  for (int64 t = blockIdx.x; t < tiles; t += gridDim.x) {
    const group* from = static_cast<const group*>(p.data) + t * 256 * Loads + threadIdx.x;
    group loaded[Loads];
#pragma unroll
    for (int k = 0; k < Loads; k++) loaded[k] = from[k * 256];
    // One branch for all of them lets their additions overlap.
    bool any_missing = false;
#pragma unroll
    for (int k = 0; k < count; k++) any_missing |= is_missing(loaded[k / width].item[k % width]);
    if (any_missing) {
#pragma unroll 1
      for (int k = 0; k < count; k++) take<M>(mine, from[k / width * 256].item[k % width]);
    } else {
#pragma unroll
      for (int k = 0; k < count; k++) take_present<M>(mine, loaded[k / width].item[k % width]);
    }
  }
  if (blockIdx.x == gridDim.x - 1) {
#pragma unroll 1
    for (int64 i = tiles * tile + threadIdx.x; i < p.n; i += 256) {
      take<M>(mine, static_cast<const T*>(p.data)[i]);
    }
  }
  write_summary<M>(mine, p.out);
}

template <class M, int Loads>
CUR_INLINE void fold_any(const Reduce& p) {
  switch (p.type) {
    case FLOAT: return fold<M, float, (Loads + 1) / 2>(p);
    case DOUBLE: return fold<M, double, Loads>(p);
    case INT64: return fold<M, int64, (Loads + 1) / 2>(p);
    case SUMMARY: return fold<M, summary, Loads>(p);
    default: return fold<M, int, (Loads + 1) / 2>(p);
  }
}

// Blocks have 256 threads, and each writes one summary.
extern "C" __global__ void __launch_bounds__(256, 4) reduce(Reduce p) {
  const bool merging = p.type == SUMMARY;
  switch (p.method) {
    case SUM: return fold_any<summing, 4>(p);
    case SCALED_SUM:
      return merging ? fold<summing, summary, 1>(p) : fold<scaled_summing, double, 1>(p);
    case COUNT: return fold_any<counting, 3>(p);
    case PRODUCT: return fold_any<multiplying, 1>(p);
    case RANGE: return fold_any<ranging, 4>(p);
    default: return merging ? fold<ranging64, summary, 1>(p) : fold<ranging64, int64, 2>(p);
  }
}
