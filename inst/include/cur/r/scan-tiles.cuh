// A scan in one pass on a GPU, where each block has a tile of 4,096 elements.
//
// A tile needs the total of all before it. Taking whatever earlier tiles have ready would change the
// order of additions from run to run, so the order is a fixed tree. Level 0 has each tile's total,
// and each level above has the total of 32 entries below, which the last of their tiles publishes.
// A tile waits for at most 31 entries a level. CUDA does not promise that blocks start in order, so
// each draws its tile's number as it starts. The tiles that it waits for have then started too.
#ifndef CUR_R_SCAN_TILES_CUH
#define CUR_R_SCAN_TILES_CUH

#include "scan.cuh"

// Tiles wait for each other, so a multiprocessor needs several to keep the memory busy. Turing's
// has too little shared memory for more than one.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 750
#define CUR_SCAN_BOUNDS __launch_bounds__(256, 5)
#else
#define CUR_SCAN_BOUNDS
#endif

namespace cur {
namespace r {

#ifdef __CUDA_ARCH__
template <class Method, bool CanOverflow>
struct tile_scanner : scanner<Method, CanOverflow> {
  using base = scanner<Method, CanOverflow>;
  using word = unsigned long long;
  static constexpr int items = 16, words = CanOverflow ? 5 : keeps_low_part<Method> ? 4 : 3;
  // What the tree is filled with beforehand. Each word shows by itself that it has arrived.
  static constexpr word unwritten = ~0ULL;

  static CUR_INLINE pack<word, 5> packed(const run& s) {
    return {{bit_cast<word>(s.a), bit_cast<word>(s.b), word((s.skipped != 0) | s.saw_na << 1 | s.scaled << 2),
             bit_cast<word>(s.lowest), bit_cast<word>(s.highest)}};
  }

  static CUR_INLINE run unpacked(const pack<word, 5>& p) {
    run s = base::empty();
    const int flags = p.item[2];
    s.a = bit_cast<double>(p.item[0]), s.b = bit_cast<double>(p.item[1]);
    s.skipped = flags & 1, s.saw_na = flags >> 1 & 1, s.scaled = flags >> 2;
    if (words > 3) s.lowest = bit_cast<double>(p.item[3]);
    if (words > 4) s.highest = bit_cast<double>(p.item[4]);
    return s;
  }

  static CUR_INLINE run from_earlier_lane(const run& s, unsigned step) {
    pack<word, 5> p = packed(s);
#pragma unroll
    for (int k = 0; k < words; k++) p.item[k] = __shfl_up_sync(0xFFFFFFFF, p.item[k], step);
    return threadIdx.x % 32 >= step ? unpacked(p) : base::empty();
  }

  // Each of the first `lanes` gets the total of the runs up to its own.
  static CUR_INLINE run across_warp(run s, unsigned lanes = 32) {
#pragma unroll 1
    for (unsigned step = 1; step < lanes; step *= 2) s = base::join(from_earlier_lane(s, step), s);
    return s;
  }

  // The entry at `level` that covers this tile. Each level starts after those below.
  static CUR_INLINE run* own_entry(run* tree, unsigned tile, unsigned level) {
    for (unsigned below = 0; below < level; below++) tree += (gridDim.x >> 5 * below) + 1;
    return tree + (tile >> 5 * level);
  }

  static CUR_INLINE void publish(run* entry, const run& s) {
    const pack<word, 5> p = packed(s);
#pragma unroll
    for (int k = 0; k < words; k++) reinterpret_cast<volatile word*>(entry)[k] = p.item[k] - (p.item[k] == unwritten);
  }

  static CUR_INLINE run await(const run* entry) {
    pack<word, 5> p;
    for (bool is_whole = false; !is_whole;) {
      is_whole = true;
#pragma unroll
      for (int k = 0; k < words; k++) is_whole &= (p.item[k] = reinterpret_cast<const volatile word*>(entry)[k]) != unwritten;
    }
    return unpacked(p);
  }

  // The total of all elements before those of this thread, whose own total is `mine`.
  static CUR_INLINE run total_before(run mine, run* tree, unsigned tile) {
    __shared__ run of_warps[8], of_levels[8];
    const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32, levels = (36 - __clz(tile | 1)) / 5;
    mine = across_warp(mine);
    if (lane == 31) of_warps[warp] = mine;
    mine = from_earlier_lane(mine, 1);
    __syncthreads();
    if (warp == 0) {
      const run so_far = across_warp(lane < 8 ? of_warps[lane] : base::empty(), 8);
      if (lane == 7) publish(own_entry(tree, tile, 0), so_far);
      if (lane < 8) of_warps[lane] = so_far;
      __syncwarp();
    }
    // A warp for each level adds up the entries before this tile's, in their group of 32.
    if (warp < levels) {
      const unsigned place = tile >> 5 * warp & 31;
      const run earlier = across_warp(lane < place ? await(own_entry(tree, tile, warp) - place + lane) : base::empty());
      if (lane == 31) of_levels[warp] = earlier;
      // Were this to wait for the levels above, each group would wait for the one before.
      if (threadIdx.x == 31 && place == 31) publish(own_entry(tree, tile, 1), base::join(earlier, of_warps[7]));
    }
    __syncthreads();
    if (threadIdx.x == 0 && (tile & 1023) == 1023) {
      run total = base::join(of_levels[0], of_warps[7]);
      for (unsigned level = 1; (tile >> 5 * level & 31) == 31; level++) {
        publish(own_entry(tree, tile, level + 1), total = base::join(of_levels[level], total));
      }
    }
    if (warp > 0) mine = base::join(of_warps[warp - 1], mine);
#pragma unroll 1
    for (unsigned level = 0; level < levels; level++) mine = base::join(of_levels[level], mine);
    return mine;
  }

  // The counter comes before the tree, and is filled as that is, so it starts at -1.
  static CUR_INLINE unsigned draw_tile(run* counter) {
    __shared__ unsigned drawn;
    if (threadIdx.x == 0) drawn = gridDim.x > 1 ? atomicAdd(reinterpret_cast<unsigned*>(counter), 1) + 1 : 0;
    __syncthreads();
    return drawn;
  }

  // A warp moves its part of the tile through shared memory, so that it reads and writes in runs of
  // 32 while each thread scans neighbours. A gap after each thread's items keeps them in other banks.
  template <class In, class Out>
  static CUR_INLINE void scan_tile(long long n, const In* x, run* tree, Out* out) {
    __shared__ Out staging[256 * (items + 1)];
    const unsigned tile = draw_tile(tree);
    const unsigned lane = threadIdx.x % 32, first_thread = threadIdx.x - lane;
    const long long strided = (tile * 256LL + first_thread) * items + lane;
    const long long start = (tile * 256LL + threadIdx.x) * items;
    const int ahead = n - strided < 32 * items ? n - strided : 32 * items;
    Out* const across = staging + first_thread * (items + 1) + lane + lane / items;
    Out* const own = staging + threadIdx.x * (items + 1);
    constexpr int stride = 32 + 32 / items;

    In loaded[items];
#pragma unroll
    for (int k = 0; k < items; k++) loaded[k] = 32 * k < ahead ? x[strided + 32 * k] : 0;
#pragma unroll
    for (int k = 0; k < items; k++) across[stride * k] = sizeof(In) == sizeof(Out) ? loaded[k] : Out(widen(loaded[k]));
    __syncwarp();
    run so_far = base::empty();
#pragma unroll 1
    for (int k = 0; k < items; k += base::per_thread) {
      base::template extend_all<false>(so_far, own + k, x + start + k, n - start - k, own);
    }
    so_far = total_before(so_far, tree + 1, tile);
#pragma unroll 1
    for (int k = 0; k < items; k += base::per_thread) {
      base::template extend_all<true>(so_far, own + k, x + start + k, n - start - k, own + k);
    }
    __syncwarp();
#pragma unroll
    for (int k = 0; k < items; k++) {
      if (32 * k < ahead) out[strided + 32 * k] = across[stride * k];
    }
  }
};
#endif

template <class Method, bool CanOverflow, class In, class Out>
CUR_INLINE void scan(long long n, const In* x, run* totals, Out* out) {
#ifdef __CUDA_ARCH__
  tile_scanner<Method, CanOverflow>::scan_tile(n, x, totals, out);
#else
  scanner<Method, CanOverflow>::scan_stretch(n, x, totals, out);
#endif
}

}  // namespace r
}  // namespace cur

#endif
