// Products in square tiles. See matrix.cuh.
//
// A block goes through the depth in stages. It holds one stage of both factors in shared memory, and
// loads the next into registers while it multiplies. Each thread has a few rows and columns of the
// tile, which are spread evenly over it. A small tile needs few threads, so the block then has
// several teams, which take turns along the depth and add their sums at the end.
#include "matrix.cuh"

// The elements of a factor in one stage, and how many of them a thread loads.
constexpr int stage_elements = 2048, loads = stage_elements / 256;

template <int Side, class T>
struct Stage {
  static constexpr int depth = stage_elements / Side, width = 16 / sizeof(T);
  using Run = cur::pack<T, width>;
  // The spare run puts neighbouring lines in different banks.
  Run lines[Side][depth / width + 1];
};

// Brings a factor's stages to shared memory. Neighbouring threads read neighbouring elements,
// whichever way the factor lies. What is past its edges reads as zero.
template <int Side, class T>
class Loader {
 public:
  CUR_INLINE Loader(const Factor<T>& factor, long long first_line, long long start) : factor_(factor) {
    lines_left_ = min(factor.lines - first_line, static_cast<long long>(Side)) - line();
    next_ = factor.values + (first_line + line()) * factor.line_step + (start + place()) * factor.depth_step;
  }

  // The stage starts `at` a place along the depth, and so much of it is `left` in the block's share.
  CUR_INLINE void fetch(long long at, int left) {
    const int places_left = left - place();
    if (is_weighted()) weight_ = places_left > 0 ? __ldg(factor_.weights + at + place()) : 0;
    const int count = lines_left_ <= 0 || places_left <= 0 ? 0
                      : is_along()                         ? (lines_left_ + lines_apart - 1) / lines_apart
                                                           : (places_left + places_apart - 1) / places_apart;
    const T* from = next_;
#pragma unroll
    for (int k = 0; k < loads; k++) {
      held_[k] = k < count ? __ldg(from) : 0;
      from += is_along() ? lines_apart * factor_.line_step : places_apart * factor_.depth_step;
    }
    next_ += depth * factor_.depth_step;
  }

  CUR_INLINE void put(Stage<Side, T>& stage) const {
    const auto at = [&](int line, int place) { return reinterpret_cast<T*>(stage.lines[line]) + place; };
    if (is_along()) {
#pragma unroll
      for (int k = 0; k < loads; k++) {
        *at(line() + k * lines_apart, place()) = is_weighted() ? held_[k] * weight_ : held_[k];
      }
    } else {
#pragma unroll
      for (int k = 0; k < loads; k++) *at(line(), place() + k * places_apart) = held_[k];
    }
  }

 private:
  // A thread's elements start at a line and a place in it. They keep the place if the factor lies
  // along the depth, and otherwise the line.
  static constexpr int depth = Stage<Side, T>::depth, lines_apart = 256 / depth, places_apart = 256 / Side;
  CUR_INLINE bool is_along() const { return factor_.depth_step == 1; }
  // Only for a factor that lies along the depth. Larger tiles have no register to spare.
  CUR_INLINE bool is_weighted() const { return Side <= 16 && factor_.weights != nullptr; }
  CUR_INLINE int line() const { return is_along() ? threadIdx.x / depth : threadIdx.x % Side; }
  CUR_INLINE int place() const { return is_along() ? threadIdx.x % depth : threadIdx.x / Side; }

  const Factor<T>& factor_;
  int lines_left_;
  const T* next_;
  T held_[loads], weight_;
};

// One thread's `Rows` by `Columns` sums.
template <int Side, int Rows, int Columns, class T>
struct Sums {
  static constexpr int down = Side / Rows, across = Side / Columns;
  static constexpr int team = down * across, teams = 256 / team;
  T of[Rows][Columns] = {};

  // Of four neighbouring threads, two pairs share their rows and two their columns. Shared memory
  // then serves a warp's wide loads in half the time.
  static CUR_INLINE int row(int member, int i) { return member / 2 % down + down * i; }
  static CUR_INLINE int column(int member, int j) { return member % 2 + member / 2 / down * 2 + across * j; }

  // With `UpperOnly`, it skips the sums that are below the diagonal in every thread.
  template <bool UpperOnly>
  CUR_INLINE void add(const Stage<Side, T>& a, const Stage<Side, T>& b) {
    using Run = typename Stage<Side, T>::Run;
    constexpr int width = Stage<Side, T>::width, runs = Stage<Side, T>::depth / width;
    const int member = threadIdx.x % team;
    // Unrolling this costs the smaller tiles more in registers than it gains.
    constexpr int unrolled = teams == 1 ? runs : 1;
#pragma unroll unrolled
    for (int turn = 0; turn < runs / teams; turn++) {
      const int run = turn * teams + threadIdx.x / team;
      Run of_b[Columns];
#pragma unroll
      for (int j = 0; j < Columns; j++) of_b[j] = b.lines[column(member, j)][run];
#pragma unroll
      for (int i = 0; i < Rows; i++) {
        const Run of_a = a.lines[row(member, i)][run];
#pragma unroll
        for (int k = 0; k < width; k++) {
#pragma unroll
          for (int j = 0; j < Columns; j++) {
            if (UpperOnly && down * i >= across * (j + 1)) continue;
            of[i][j] = cur::libm::fma(of_a.item[k], of_b[j].item[k], of[i][j]);
          }
        }
      }
    }
  }

  // `room` is shared memory for four sums of each thread.
  CUR_INLINE void store(const Part<Side, Side, T>& part, T* room) const {
    static_assert(teams == 1 || Columns == 4, "the teams meet for a row of four sums at a time");
#pragma unroll
    for (int i = 0; i < Rows; i++) {
      if (teams == 1) {
#pragma unroll
        for (int j = 0; j < Columns; j++) part.store(row(threadIdx.x, i), column(threadIdx.x, j), of[i][j]);
        continue;
      }
      __syncthreads();
#pragma unroll
      for (int j = 0; j < Columns; j++) room[256 * j + threadIdx.x] = of[i][j];
      __syncthreads();
#pragma unroll 1
      for (int slot = threadIdx.x; slot < team * Columns; slot += 256) {
        const int member = slot % team, j = slot / team;
        T sum = 0;
#pragma unroll 8
        for (int other = 0; other < teams; other++) sum += room[256 * j + team * other + member];
        part.store(row(member, i), column(member, j), sum);
      }
    }
  }
};

// A tile on the diagonal of a symmetric product has the same lines in both factors.
template <int Side, int Rows, int Columns, bool IsDiagonal, class T>
CUR_INLINE void multiply(const Part<Side, Side, T>& part, Stage<Side, T> (&stages)[2]) {
  constexpr long long depth = Stage<Side, T>::depth;
  Loader<Side, T> a(part.p.a, part.first_a, part.start), b(part.p.b, part.first_b, part.start);
  const auto fetch = [&](long long at) {
    const int left = min(part.end - at, depth);
    a.fetch(at, left);
    if (!IsDiagonal) b.fetch(at, left);
  };
  Sums<Side, Rows, Columns, T> sums;
  fetch(part.start);
#pragma unroll 1
  for (long long at = part.start; at < part.end; at += depth) {
    __syncthreads();
    a.put(stages[0]);
    if (!IsDiagonal) b.put(stages[1]);
    __syncthreads();
    fetch(at + depth);
    sums.template add<IsDiagonal>(stages[0], stages[IsDiagonal ? 0 : 1]);
  }
  sums.store(part, reinterpret_cast<T*>(stages));
}

template <int Side, int Rows, int Columns, class T>
CUR_INLINE void tile(const Product<T>& p) {
  __shared__ Stage<Side, T> stages[2];
  const Part<Side, Side, T> part(p);
  if (!p.is_symmetric || part.first_a < part.first_b) {
    multiply<Side, Rows, Columns, false>(part, stages);
  } else if (part.first_a == part.first_b) {
    multiply<Side, Rows, Columns, true>(part, stages);
  }
}

CUR_PRODUCT_KERNELS(tile_8, 2, tile<8, 4, 4>)
CUR_PRODUCT_KERNELS(tile_16, 2, tile<16, 4, 4>)
CUR_PRODUCT_KERNELS(tile_32, 2, tile<32, 8, 4>)
CUR_PRODUCT_KERNELS(tile_128, 1, tile<128, 8, 8>)
