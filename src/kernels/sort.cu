// A stable radix sort from the least significant byte, with one sweep over the data for each byte
// (Adinets and Merrill, "Onesweep", 2022). The launches are in src/rust/ops/order/sort.rs.
#include "block.cuh"
#include "keys.cuh"

constexpr int ITEMS = 16;  // of a tile, for each thread

struct Findings {
  unsigned long long varied;  // the bits in which not all keys agree
  unsigned long long missing;
  unsigned counts[8 * 256];   // of each value of each byte
};

template <class T>
struct Survey { long long n; const T* values; long long direction; Findings* findings; };

template <class T>
CUR_INLINE void survey(const Survey<T>& p) {
  const auto first = key_of(p.values[0], p.direction);
  auto varied = first ^ first;
  unsigned missing = 0;
  const Histogram<256 * sizeof(T)> bytes(p.findings->counts, 256 * sizeof(T));
  for_each_value(p.values, p.n, [&](T x) {
    const auto key = key_of(x, p.direction);
    varied |= key ^ first;
    missing += is_missing(x);
#pragma unroll
    for (unsigned byte = 0; byte < sizeof(T); byte++) bytes.count(256 * byte + (key >> 8 * byte & 255));
  });
  bytes.finish();
#pragma unroll
  for (int step = 1; step < 32; step *= 2) varied |= __shfl_xor_sync(WHOLE_WARP, varied, step);
  if (threadIdx.x % 32 == 0) atomicOr(&p.findings->varied, varied);
  missing = sum_over_threads(missing).all;
  if (threadIdx.x == 0 && missing) atomicAdd(&p.findings->missing, missing);
}

// Moves `values`, and the `cargo` beside them, in order of one byte. Null cargo is 1 to n.
template <class T, class Cargo>
struct Sweep {
  long long n;
  const T* values;
  const Cargo* cargo;
  long long direction, byte;
  const Findings* findings;
  volatile unsigned* tiles;
  T* values_out;
  Cargo* cargo_out;
};

// `tiles` has a word for each digit of each tile. It starts as zero, becomes one more than the
// tile's own count, and ends as this flag with the place in the output after the tile's last.
// Then comes a counter, from which each block draws its tile: they need not start in order.
constexpr unsigned SETTLED = 0x80000000;

// Where this tile's first element with this thread's digit goes. It adds up the counts of earlier
// tiles until one is settled. Those were drawn earlier, and so are running or done.
CUR_INLINE unsigned look_back(const volatile unsigned* tiles, unsigned own_tile) {
  constexpr int at_once = 4;
  unsigned start = 0;
  for (int tile = own_tile - 1;;) {
    unsigned words[at_once];
#pragma unroll
    for (int k = 0; k < at_once; k++) words[k] = tiles[max(tile - k, 0) * 256 + threadIdx.x];
#pragma unroll
    for (int k = 0; k < at_once; k++) {
      if (words[k] >= SETTLED) return start + words[k] - SETTLED;
      if (words[k] == 0) break;
      start += words[k] - 1;
      tile--;
    }
  }
}

// The lanes that have the same digit as this one. The same loop in C++ makes a sweep a tenth slower.
CUR_INLINE unsigned peers_of(unsigned digit) {
  unsigned peers = WHOLE_WARP;
#pragma unroll
  for (int bit = 0; bit < 8; bit++) {
    unsigned agreeing;
    asm volatile(
        "{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
        : "=r"(agreeing) : "r"(digit & 1 << bit));
    peers &= agreeing;
  }
  return peers;
}

// A warp takes a run of the tile, 32 elements at a time. Thread d also keeps the books of digit d.
template <bool Carries, class T, class Cargo>
CUR_INLINE void sweep(const Sweep<T, Cargo>& p) {
  constexpr unsigned tile = 256 * ITEMS;
  __shared__ union { T values[tile]; Cargo cargo[tile]; } staging;
  __shared__ unsigned short places[8][256];
  __shared__ unsigned shifts[256];
  const unsigned warp = threadIdx.x / 32, own = warp * 32 * ITEMS + threadIdx.x % 32;
  __shared__ unsigned drawn;
  if (threadIdx.x == 0) drawn = atomicAdd(const_cast<unsigned*>(p.tiles) + gridDim.x * 256, 1);
  __syncthreads();
  const unsigned own_tile = drawn, first = own_tile * tile, size = p.n - first;
  const unsigned shift = 8 * p.byte;
  const auto digit_of = [&](T x) { return static_cast<unsigned>(key_of(x, p.direction) >> shift) & 255; };

  T values[ITEMS];
#pragma unroll
  for (int k = 0; k < ITEMS; k++) values[k] = own + 32 * k < size ? (p.values + first + own)[32 * k] : 0;
#pragma unroll
  for (int w = 0; w < 8; w++) places[w][threadIdx.x] = 0;
  __syncthreads();

  // Each is a digit, below how many of the warp's elements have had it. Those past the end go last.
  unsigned ranks[ITEMS];
#pragma unroll
  for (int k = 0; k < ITEMS; k++) {
    const unsigned digit = own + 32 * k < size ? digit_of(values[k]) : 255;
    const unsigned peers = peers_of(digit), earlier = lanes_before(peers), seen = places[warp][digit];
    __syncwarp();
    if (earlier == 0) places[warp][digit] = seen + __popc(peers);
    __syncwarp();
    ranks[k] = (seen + earlier) << 8 | digit;
  }
  __syncthreads();

  unsigned count = 0;
#pragma unroll
  for (int w = 0; w < 8; w++) count += places[w][threadIdx.x];
  volatile unsigned& word = p.tiles[own_tile * 256 + threadIdx.x];
  if (own_tile > 0) word = count + 1;
  const unsigned start_in_tile = sum_over_threads(count).before;
#pragma unroll
  for (unsigned w = 0, place = start_in_tile; w < 8; w++) {
    const unsigned of_warp = places[w][threadIdx.x];
    places[w][threadIdx.x] = place;
    place += of_warp;
  }
  __syncthreads();

  // Sorting the tile in shared memory first makes runs of neighbouring writes.
#pragma unroll
  for (int k = 0; k < ITEMS; k++) {
    ranks[k] = (ranks[k] >> 8) + places[warp][ranks[k] & 255];
    staging.values[ranks[k]] = values[k];
  }
  Cargo cargo[ITEMS];
#pragma unroll
  for (int k = 0; k < ITEMS; k++) {
    if (Carries) cargo[k] = p.cargo && own + 32 * k < size ? (p.cargo + first + own)[32 * k] : first + own + 32 * k + 1;
  }
  const unsigned start = own_tile > 0 ? look_back(p.tiles, own_tile) : sum_over_threads(p.findings->counts[256 * p.byte + threadIdx.x]).before;
  word = SETTLED | (start + count);
  shifts[threadIdx.x] = start - start_in_tile;
  __syncthreads();

  unsigned targets[ITEMS];
#pragma unroll
  for (int k = 0; k < ITEMS; k++) {
    const unsigned place = threadIdx.x + 256 * k;
    const T x = staging.values[place];
    targets[k] = shifts[digit_of(x)] + place;
    if (place < size) p.values_out[targets[k]] = x;
  }
  if (!Carries) return;
  __syncthreads();
#pragma unroll
  for (int k = 0; k < ITEMS; k++) staging.cargo[ranks[k]] = cargo[k];
  __syncthreads();
#pragma unroll
  for (int k = 0; k < ITEMS; k++) {
    const unsigned place = threadIdx.x + 256 * k;
    if (place < size) p.cargo_out[targets[k]] = staging.cargo[place];
  }
}

// A third block leaves too few registers for doubles and their cargo.
#define SWEEP(name, T, Cargo, carries)                                                                      \
  extern "C" __global__ void __launch_bounds__(256, carries && sizeof(T) == 8 ? 2 : 3) name(Sweep<T, Cargo> p) { \
    sweep<carries>(p);                                                                                      \
  }

#define KERNELS(T)                                                    \
  extern "C" __global__ void survey_##T(Survey<T> p) { survey(p); }   \
  SWEEP(sweep_##T, T, int, false)                                     \
  SWEEP(sweep_##T##_with_int, T, int, true)

KEY_TYPES(KERNELS)
SWEEP(sweep_int_with_double, int, double, true)
