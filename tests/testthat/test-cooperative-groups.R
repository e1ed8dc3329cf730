groups_heading <- c(
  "#include <cooperative_groups.h>", "#include <cooperative_groups/reduce.h>",
  "#include <cooperative_groups/scan.h>", "namespace cg = cooperative_groups;"
)

test_that("blocks and tiles follow CUDA", {
  source <- c(groups_heading, "
    __device__ int total(cg::thread_group group, int* room, int value) {
      for (int half = group.size() / 2; half > 0; half /= 2) {
        room[group.thread_rank()] = value;
        group.sync();
        if (group.thread_rank() < half) value += room[group.thread_rank() + half];
        group.sync();
      }
      return group.thread_rank() == 0 ? value : 0;
    }
    __global__ void tiles(int* out) {
      __shared__ int room[64];
      cg::thread_block block = cg::this_thread_block();
      cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
      auto tile = cg::tiled_partition<8>(warp);
      int t = block.thread_rank(), *mine = out + t, step = block.size();
      mine[0] = 100 * warp.meta_group_rank() + 10 * tile.meta_group_rank() + tile.thread_rank();
      mine[1 * step] = tile.shfl(t, 3);
      mine[2 * step] = tile.shfl_down(t + 0.5, 5);
      mine[3 * step] = tile.shfl_up(t, 2) + 100 * warp.shfl_xor(t, 1);
      mine[4 * step] = tile.ballot(t % 3 == 0);
      mine[5 * step] = 10 * tile.any(t == 40) + tile.all(t != 40);
      mine[6 * step] = cg::reduce(tile, t, cg::plus<int>());
      mine[6 * step] += cg::reduce(warp, t, cg::greater<int>());
      mine[7 * step] = cg::exclusive_scan(tile, t);
      mine[8 * step] = total(block, room, t);
      cg::sync(block);
      mine[9 * step] = total(cg::tiled_partition(block, 16), room + t / 16 * 16, t);
      mine[10 * step] = cg::binary_partition(warp, t % 4 == 0).size();
      if (t % 2) {
        auto active = cg::coalesced_threads();
        if (active.thread_rank() == 0) atomicAdd(out + 11 * step, active.size());
      }
    }")
  expect_equal(compile_for(gpu_target(), source)$name, "tiles")
  out <- int_cuda(64, 12)
  cuda_kernel(source)(out, .grid = 1, .block = c(16, 4))
  t <- 0:63
  by_tile <- function(x, f, size = 8) stats::ave(x, t %/% size, FUN = f)
  expect_equal(to_host(out), cbind(
    100 * t %/% 32 + 10 * (t %% 32 %/% 8) + t %% 8, t %/% 8 * 8 + 3, ifelse(t %% 8 < 3, t + 5, t),
    ifelse(t %% 8 >= 2, t - 2, t) + 100 * bitwXor(t, 1L), by_tile((t %% 3 == 0) * 2^(t %% 8), sum),
    ifelse(t %/% 8 == 5, 10, 1), by_tile(t, sum) + by_tile(t, max, 32), by_tile(t, cumsum) - t,
    (t == 0) * sum(t), (t %% 16 == 0) * by_tile(t, sum, 16), ifelse(t %% 4 == 0, 8, 24),
    (t == 0) * 32
  ))
})

rotation_source <- c(groups_heading, "
  __global__ void rotate(int* x, int turns) {
    __shared__ int own;
    cg::grid_group grid = cg::this_grid();
    own = blockIdx.x;
    for (int turn = 0; turn < turns; turn++) {
      int next = x[(grid.thread_rank() + blockDim.x) % grid.size()];
      grid.sync();
      x[grid.thread_rank()] = next + own - blockIdx.x;
      cg::sync(grid);
    }
  }
  __global__ void number(int* x) { x[cg::this_grid().thread_rank()] = blockIdx.x; }")

test_that("grid.sync() waits for every block, and a grid that cannot be resident is refused", {
  m <- cuda_module(rotation_source)
  most <- cudaOccupancyMaxActiveBlocksPerMultiprocessor(m$rotate, 32) *
    cudaDeviceGetAttribute("cudaDevAttrMultiProcessorCount")
  x <- int_cuda(32, most + 1)
  m$number(x, .grid = most + 1, .block = 32)
  expect_cur_error(m$rotate(x, 1, .grid = most + 1, .block = 32), "argument", "resident")
  m$rotate(x, 3, .grid = most, .block = 32)
  cudaGraphLaunch(cuda_capture(m$rotate(x, 2, .grid = most, .block = 32)))
  expect_equal(x[32, ], c((seq_len(most) + 4) %% most, most))
})

test_that("only the kernel that waits for its grid is launched cooperatively", {
  for (target in both_targets()) {
    is_cooperative <- function(name) compile_for(target, rotation_source, name = name)$cooperative
    expect_identical(c(is_cooperative("rotate"), is_cooperative("number")), c(TRUE, FALSE))
  }
})

check_no_leaks()
