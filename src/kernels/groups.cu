// A statistic of each group, from values that are sorted by their groups' codes. The launches are
// in src/rust/ops/reduce/groups.rs. The order of additions depends on the codes alone.
#define CUR_REAL double
#include <cur/r/margins.cuh>

#include "search.cuh"

using namespace cur;

constexpr unsigned TILE = 8192;

// The groups are 1 to `groups`. A team of `lanes` threads, a power of two, sees to each.
struct Groups {
  long long n;
  const int* codes;
  const double* values;
  summary* tiles;
  long long groups, lanes, na_rm;
  double* out;
};

template <class Method>
CUR_INLINE void add_values(summary& s, const double* values, unsigned first, unsigned step, unsigned end) {
  summary totals[1] = {s};
  const auto same = [](long long i) { return i; };
  const auto load = [=](long long i) { return values[i]; };
  const auto compute = [](double x) { return pack<double, 1>{{x}}; };
#pragma unroll 1
  for (long long i = first; i < end; i += 8 * step) r::add_up<8>(r::methods<Method>(), totals, i, step, end, same, load, compute);
  s = totals[0];
}

// A block for each whole tile. Those within one group spare its team most of a large group's work.
template <class Method>
CUR_INLINE void summarise_tile(const Groups& p) {
  const unsigned first = blockIdx.x * TILE;
  if (p.codes[first] != p.codes[first + TILE - 1]) return;
  summary mine = Method::empty();
  add_values<Method>(mine, p.values, first + threadIdx.x, 256, first + TILE);
  write_summary<Method>(mine, p.tiles);
}

template <class Statistic>
using method_of = decltype(Statistic::method());

template <class Statistic>
CUR_INLINE void summarise_group(const Groups& p) {
  using Method = method_of<Statistic>;
  const unsigned lanes = p.lanes, lane = threadIdx.x & (lanes - 1);
  const long long group = blockIdx.x * (256LL / lanes) + threadIdx.x / lanes + 1;
  const auto start_of = [&](long long code) {
    return count_passing(p.codes, p.n, [=](int at) { return at < code && !holds_na(at); });  // NA sorts last
  };
  const unsigned first = start_of(group), end = group <= p.groups ? start_of(group + 1) : first;
  const unsigned first_tile = (first + TILE - 1) / TILE, end_tile = max(end / TILE, first_tile);

  summary mine = Method::empty();
  add_values<Method>(mine, p.values, first + lane, lanes, min(first_tile * TILE, end));
  for (unsigned tile = first_tile + lane; tile < end_tile; tile += lanes) combine<Method>(mine, p.tiles[tile]);
  add_values<Method>(mine, p.values, end_tile * TILE + lane, lanes, end);

  __shared__ summary shared[256];
  for (unsigned half = lanes / 2; half > 0; half /= 2) {
    if (lane >= half && lane < 2 * half) shared[threadIdx.x] = mine;
    __syncthreads();
    if (lane < half) combine<Method>(mine, shared[threadIdx.x + half]);
  }
  if (lane == 0 && group <= p.groups) {
    r::margin whole = {};
    whole.length = end - first, whole.na_rm = p.na_rm;
    p.out[group - 1] = r::margin_value<double>(Statistic(), mine, whole);
  }
}

#define KERNELS(name)                                                                                       \
  extern "C" __global__ void tile_##name(Groups p) { summarise_tile<method_of<r::statistic::name>>(p); }    \
  extern "C" __global__ void group_##name(Groups p) { summarise_group<r::statistic::name>(p); }

KERNELS(sum)
KERNELS(mean)
KERNELS(min)
KERNELS(max)
