// Cooperative groups for the CPU device, and for a GPU where NVIDIA's headers are not installed:
// blocks, tiles of up to a warp, coalesced groups and the grid.
#pragma once

namespace cur_groups {

__device__ inline unsigned rank_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ inline unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ inline unsigned lane() { return rank_in_block() % 32; }

#ifdef CUR_CPU
using cur_cpu::sync_grid;
using cur_cpu::sync_lanes;

// CUDA never promises that threads run together, and here they do not.
inline unsigned active_lanes() { return 1u << lane(); }
#else
__device__ inline void sync_lanes(unsigned lanes) { __syncwarp(lanes); }
__device__ inline unsigned active_lanes() { return __activemask(); }

// The driver gives a cooperative launch a word to count in, whose low 31 bits are zero between
// barriers. The blocks' shares add up to 2^31, so the top bit flips when the last one arrives.
__device__ inline void sync_grid() {
  unsigned high, low;
  asm("mov.u32 %0, %%envreg1;" : "=r"(high));
  asm("mov.u32 %0, %%envreg2;" : "=r"(low));
  unsigned* counter = reinterpret_cast<unsigned*>((unsigned long long)high << 32 | low) + 1;
  __syncthreads();
  if (rank_in_block() == 0) {
    const unsigned top = 1u << 31, others = gridDim.x * gridDim.y * gridDim.z - 1;
    const bool is_first = blockIdx.x + blockIdx.y + blockIdx.z == 0;
    __threadfence();
    const unsigned before = atomicAdd(counter, is_first ? top - others : 1u);
    while ((*static_cast<volatile unsigned*>(counter) ^ before) < top) {}
    __threadfence();
  }
  __syncthreads();
}
#endif

// The `count` lanes of `lanes` that are in one piece with this thread's, if it is cut into such.
__device__ inline unsigned piece_of(unsigned lanes, unsigned count) {
  const unsigned rank = __popc(lanes & ((1u << lane()) - 1));
  unsigned piece = 0;
  for (unsigned i = 0; i < rank - rank % count + count && lanes; i++, lanes &= lanes - 1) {
    if (i >= rank - rank % count) piece |= lanes & -lanes;
  }
  return piece;
}

// What all groups within a warp can do. `Group` has lanes(), thread_rank(), size() and lane_of().
template <class Group> struct WithinWarp {
  __device__ void sync() const { sync_lanes(self().lanes()); }
  __device__ unsigned num_threads() const { return self().size(); }

  template <class Type> __device__ Type shfl(Type value, unsigned rank) const {
    unsigned words[(sizeof(Type) + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
    const unsigned source = self().lane_of(rank % self().size());
    for (unsigned& word : words) word = __shfl_sync(self().lanes(), word, source);
    memcpy(&value, words, sizeof value);
    return value;
  }
  template <class Type> __device__ Type shfl_down(Type value, unsigned delta) const {
    return shfl_if_there(value, self().thread_rank() + delta);
  }
  template <class Type> __device__ Type shfl_up(Type value, unsigned delta) const {
    return shfl_if_there(value, self().thread_rank() - delta);
  }
  template <class Type> __device__ Type shfl_xor(Type value, unsigned flip) const {
    return shfl_if_there(value, self().thread_rank() ^ flip);
  }

  __device__ int any(int vote) const { return __any_sync(self().lanes(), vote); }
  __device__ int all(int vote) const { return __all_sync(self().lanes(), vote); }
  __device__ unsigned ballot(int vote) const {
    const unsigned by_lane = __ballot_sync(self().lanes(), vote);
    unsigned by_rank = 0;
    for (unsigned rank = 0; rank < self().size(); rank++) {
      by_rank |= (by_lane >> self().lane_of(rank) & 1) << rank;
    }
    return by_rank;
  }
  template <class Type> __device__ unsigned match_any(Type value) const {
    unsigned same = 0;
    for (unsigned rank = 0; rank < self().size(); rank++) {
      same |= unsigned(shfl(value, rank) == value) << rank;
    }
    return same;
  }

 private:
  __device__ const Group& self() const { return static_cast<const Group&>(*this); }
  template <class Type> __device__ Type shfl_if_there(Type value, unsigned rank) const {
    return shfl(value, rank < self().size() ? rank : self().thread_rank());
  }
};

}  // namespace cur_groups

namespace cooperative_groups {

// Any of the groups below but the grid.
class thread_group {
 public:
  __device__ explicit thread_group(unsigned lanes) : lanes_(lanes) {}
  __device__ void sync() const { lanes_ ? cur_groups::sync_lanes(lanes_) : __syncthreads(); }
  __device__ unsigned size() const { return lanes_ ? __popc(lanes_) : cur_groups::block_size(); }
  __device__ unsigned num_threads() const { return size(); }
  __device__ unsigned thread_rank() const {
    return lanes_ ? __popc(lanes_ & ((1u << cur_groups::lane()) - 1)) : cur_groups::rank_in_block();
  }
  __device__ unsigned lanes() const { return lanes_; }

 private:
  unsigned lanes_;  // 0 for the whole block
};

struct thread_block : thread_group {
  __device__ thread_block() : thread_group(0) {}
  __device__ static dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
  __device__ static dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
  __device__ static dim3 group_dim() { return blockDim; }
  __device__ static dim3 dim_threads() { return blockDim; }
};

struct coalesced_group : thread_group, cur_groups::WithinWarp<coalesced_group> {
  using thread_group::num_threads;
  using thread_group::sync;
  __device__ explicit coalesced_group(unsigned lanes) : thread_group(lanes) {}
  __device__ unsigned lane_of(unsigned rank) const {
    unsigned rest = lanes();
    for (; rank > 0; rank--) rest &= rest - 1;
    return __ffs(rest) - 1;
  }
};

template <unsigned Size, class Parent = void>
struct thread_block_tile : cur_groups::WithinWarp<thread_block_tile<Size, Parent>> {
  static_assert(Size <= 32, "only a GPU has tiles larger than a warp, with NVIDIA's headers");
  static_assert(Size > 0 && (Size & (Size - 1)) == 0, "a tile's size is a power of two");

  __device__ thread_block_tile(unsigned rank, unsigned count) : rank_(rank), count_(count) {}
  template <class Other> __device__ thread_block_tile(const thread_block_tile<Size, Other>& tile)
      : thread_block_tile(tile.meta_group_rank(), tile.meta_group_size()) {}
  __device__ operator thread_group() const { return thread_group(lanes()); }

  __device__ static constexpr unsigned size() { return Size; }
  __device__ static constexpr unsigned num_threads() { return Size; }
  __device__ static unsigned thread_rank() { return cur_groups::lane() % Size; }
  __device__ unsigned meta_group_rank() const { return rank_; }
  __device__ unsigned meta_group_size() const { return count_; }
  __device__ static unsigned lane_of(unsigned rank) { return (cur_groups::lane() & -Size) + rank; }
  __device__ static unsigned lanes() { return ~0u >> (32 - Size) << lane_of(0); }

 private:
  unsigned rank_, count_;
};

struct grid_group {
  using Count = unsigned long long;
  __device__ static void sync() { cur_groups::sync_grid(); }
  __device__ static bool is_valid() { return true; }
  __device__ static Count num_blocks() { return Count(gridDim.x) * gridDim.y * gridDim.z; }
  __device__ static Count block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + Count(gridDim.y) * blockIdx.z);
  }
  __device__ static Count size() { return num_blocks() * cur_groups::block_size(); }
  __device__ static Count num_threads() { return size(); }
  __device__ static Count thread_rank() {
    return block_rank() * cur_groups::block_size() + cur_groups::rank_in_block();
  }
  __device__ static dim3 block_index() { return thread_block::group_index(); }
  __device__ static dim3 dim_blocks() { return gridDim; }
  __device__ static dim3 group_dim() { return gridDim; }
};

__device__ inline thread_block this_thread_block() { return {}; }
__device__ inline grid_group this_grid() { return {}; }
__device__ inline thread_block_tile<1> this_thread() { return {0, 1}; }
__device__ inline coalesced_group coalesced_threads() {
  return coalesced_group(cur_groups::active_lanes());
}

template <unsigned Size, class Parent>
__device__ thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return {parent.thread_rank() / Size, (parent.size() + Size - 1) / Size};
}

__device__ inline coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  const unsigned left = cur_groups::block_size() - (cur_groups::rank_in_block() & -32u);
  const unsigned warp = left < 32 ? (1u << left) - 1 : ~0u;
  return coalesced_group(cur_groups::piece_of(parent.lanes() ? parent.lanes() : warp, size));
}

template <class Group> __device__ coalesced_group binary_partition(const Group& group, bool side) {
  const unsigned chosen = __ballot_sync(group.lanes(), side);
  return coalesced_group(side ? chosen : group.lanes() & ~chosen);
}

template <class Group> __device__ void sync(const Group& group) { group.sync(); }
template <class Group> __device__ auto thread_rank(const Group& of) { return of.thread_rank(); }
template <class Group> __device__ auto group_size(const Group& group) { return group.size(); }

}  // namespace cooperative_groups
