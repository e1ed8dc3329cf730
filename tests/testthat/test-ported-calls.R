store_source <- "__global__ void store(int* out, const int* from) { *out = from ? *from : -1; }"

test_that("CUDA's own spellings work", {
  x <- cudaMalloc(2, "int")
  pinned <- cudaMallocHost(2, "int")
  cudaMemcpy(pinned, 1:2)
  cudaMemcpyAsync(x, pinned, 2, "int", "cudaMemcpyHostToDevice", 0)
  cudaMemcpyAsync(pinned, x, 2, "cudaMemcpyDeviceToHost", 0)
  cudaStreamSynchronize(0L)
  expect_identical(cudaMemcpy(integer(2), x, 1, "cudaMemcpyDeviceToHost"), c(1L, 0L))
  expect_cur_error(cudaMemcpy(x, 1:2, 2, "cudaMemcpyDeviceToHost"), "argument", "`kind`")
  expect_identical(cudaMemcpy(integer(2), x, kind = "cudaMemcpyDefault"), 1:2)
  expect_cur_error(cudaMemcpy(x, pinned, kind = "cudaMemcpyDeviceToHost"), "argument", "`kind`")
  expect_cur_error(cudaStreamSynchronize(1), "argument", "`stream`")
  expect_cur_error(cudaFreeHost(x), "argument", "cudaFree[(]")
  cudaFreeHost(pinned)
  expect_cur_error(cudaFreeHost(pinned), "handle", "freed")
  cuda_kernel(store_source)(x, NULL, .grid = 1, .block = 1, .stream = 0)
  expect_identical(to_host(x), c(-1L, 2L))
})

test_that("attributes and occupancy agree with the properties and with what can be launched", {
  store <- cuda_kernel(store_source)
  properties <- cudaGetDeviceProperties()
  attribute <- cudaDeviceGetAttribute
  expect_identical(
    c(attribute("cudaDevAttrMultiProcessorCount"), attribute("wa"), attribute(4), attribute("l2")),
    with(properties, c(multiProcessorCount, warpSize, maxThreadsDim[[3]], l2CacheSize))
  )
  expect_identical(attribute(999), NA_integer_)
  expect_cur_error(attribute("MaxBlock"), "argument", "MaxBlockDimX")
  room <- cudaFuncGetAttributes(store)$maxDynamicSharedSizeBytes
  expect_identical(room, properties$sharedMemPerBlockOptin)
  occupancy <- function(...) cudaOccupancyMaxActiveBlocksPerMultiprocessor(store, ...)
  expect_gte(occupancy(c(16, 16), room), 1L)
  expect_identical(c(occupancy(256, room + 1), occupancy(2048)), c(0L, 0L))
  expect_cur_error(occupancy(0), "argument", "`block`")
  expect_cur_error(cudaFuncGetAttributes(sum), "argument", "`kernel`")
})

test_that("a non-blocking stream follows cur's own work, and a download follows it", {
  store <- cuda_kernel(store_source)
  stream <- cudaStreamCreate(non_blocking = TRUE, priority = -100)
  x <- int_cuda(1)
  other <- int_cuda(1)
  store(other, 1L, .n = 1, .block = 1)
  store(x, 7L, .n = 1, .block = 1, .stream = stream)
  expect_identical(c(to_host(x), to_host(other)), c(7L, 1L))
  expect_cur_error(cudaStreamCreate(NA), "argument", "`non_blocking`")
  expect_cur_error(cudaStreamCreate(priority = 0.5), "argument", "`priority`")
})

test_that("only a blocking stream waits for a kernel in the default stream", {
  skip_if(on_gpu(), "Only the CPU device holds work back until it is waited for")
  store <- cuda_kernel(store_source)
  x <- int_cuda(1)
  seen <- int_cuda(1)
  for (non_blocking in c(TRUE, FALSE)) {
    stream <- cudaStreamCreate(non_blocking)
    cudaMemset(x, 0)
    store(x, NULL, .n = 1, .block = 1)
    store(seen, x, .n = 1, .block = 1, .stream = stream)
    cudaStreamSynchronize(stream)
    expect_identical(to_host(seen), if (non_blocking) 0L else -1L)
  }
})

test_that("a driver is asked for variables, priorities and cooperative launches", {
  seen <- on_stand_in(cards = 2, version = 13000, {
    m <- cuda_module('
      #include <cooperative_groups.h>
      __device__ double pair[2];
      extern "C" __global__ void twice(long long n, long long, const double* x, double* out) {
        cooperative_groups::this_grid().sync();
      }')
    m$pair <- c(1, 2)
    cudaSetDevice(1)
    m$pair <- c(10, 20)
    out <- double_cuda(2)
    launch <- function(blocks) {
      stream <- cudaStreamCreate(priority = -1)
      m$twice(2, 0, m$pair, out, .grid = blocks, .block = 1, .stream = stream)
    }
    launch(12)
    refusal <- conditionMessage(failure(launch(13)))
    cudaSetDevice(0)
    list(
      values = c(to_host(out), to_host(m$pair), cudaDeviceGetAttribute("MultiProcessorCount")),
      asked = unname(Sys.getenv(c("STAND_IN_URGENT", "STAND_IN_COOPERATED"))), refusal = refusal
    )
  })
  expect_identical(seen$values, c(20, 40, 1, 2, 4))
  expect_identical(seen$asked, c("1", "1"))
  expect_match(seen$refusal, "only 12 blocks")
})

check_no_leaks()
