test_that("a view is its buffer's memory, from an offset on", {
  fill <- cuda_kernel("__global__ void fill(double* out) { out[threadIdx.x] = 1; }")
  x <- to_device(numeric(8))
  middle <- cuda_view(x, 2, 5)
  fill(cuda_view(middle, 3), .grid = 1, .block = 2)
  middle[1] <- 7
  expect_identical(to_host(x), c(0, 0, 7, 0, 0, 1, 1, 0))
  expect_identical(lengths(list(middle, cuda_view(x, 8))), c(5L, 0L))

  expect_cur_error(fill(x + 4, .n = 1, .block = 1), "argument", "cuda_view")
  expect_cur_error(fill(out = (x - 1), .n = 1, .block = 1), "argument", "`out`")
  expect_cur_error(cudaMemcpy(x + 4, 1), "argument", "cuda_view")
  symbol <- cuda_module("__device__ double w; __global__ void k() { w++; }")$w
  expect_cur_error(cudaMemcpyFromSymbol(x + 4, symbol), "argument", "cuda_view")
  result <- x + 4
  expect_no_warning(fill(result, .n = 1, .block = 1))
  read <- cuda_kernel("__global__ void read(const double* x) {}")
  expect_no_warning(read(x + 4, .n = 1))
})

test_that("operations give R's answer on a view at any offset", {
  values <- as.double(1:5000)
  x <- to_device(values, "float")
  for (offset in c(1, 3, 8)) {
    view <- cuda_view(x, offset)
    expected <- values[-seq_len(offset)]
    expect_identical(sum(view), sum(expected))
    expect_identical(to_host(view + view), 2 * expected)
    expect_identical(view[c(9, 2)], expected[c(9, 2)])
  }
  cudaMemcpy(cuda_view(x, 1), cuda_view(x, 0, 4999))
  expect_identical(to_host(x), c(1, values[-5000]))
  days <- as.Date("2020-01-01") + 0:3
  expect_identical(to_host(cuda_view(to_device(days), 2)), days[3:4])
  expect_s3_class(cuda_view(cudaMallocHost(4, "int"), 1), "cuda_host_memory")
})

test_that("a view keeps its buffer alive, and dies with it", {
  view <- cuda_view(to_device(1:4), 2)
  gc()
  to_device(5:8)
  expect_identical(to_host(view), 3:4)
  expect_cur_error(cudaFree(view), "argument", "made from")
  x <- to_device(1:4)
  view <- cuda_view(cuda_view(x, 1), 1)
  graph <- cuda_capture(cudaMemset(view, 0))
  cudaFree(x)
  expect_cur_error(to_host(view), "handle", "freed")
  expect_cur_error(cudaGraphLaunch(graph), "handle", "freed")
  expect_output(print(view), "freed")
})

test_that("a view outside its buffer is refused", {
  x <- to_device(1:4)
  expect_cur_error(cuda_view(x, 5), "argument", "`offset`")
  expect_cur_error(cuda_view(x, 2, 3), "argument", "`count`")
  expect_cur_error(cuda_view(x, -1), "argument", "`offset`")
  expect_cur_error(cuda_view(1:4), "argument", "`x`")
})

check_no_leaks()
