noise_source <- "
  #include <cur/random.cuh>
  __global__ void noise(double* x, int n, unsigned long long seed) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] += cur::rng(seed, i).uniform();
  }"

test_that("a fresh graph draws what running its code would, by every route", {
  noise <- cuda_kernel(noise_source)
  jitter <- cuda_function(function(x) x + rnorm(1))
  x <- double_cuda(300)
  code <- function() {
    cudaMemset(x, 0)
    noise(x, 300L, cuda_seed(), .n = 300)
    list(x, cuda_runif(5, 2, 3), jitter(x * 2), jitter(cuda_rnorm(7, type = "float")))
  }
  thrice <- function(run) {
    withr::with_seed(1, list(replicate(3, lapply(run(), to_host), simplify = FALSE), runif(1)))
  }
  direct <- thrice(code)
  expect_false(any(unlist(direct[[1]][[1]]) == unlist(direct[[1]][[2]])))
  expect_no_warning(exec <- cuda_capture(results <- code(), draws = "fresh"))
  for (around in c(identity, cuda_profile)) {
    expect_identical(direct, thrice(function() {
      around(cudaGraphLaunch(exec))
      results
    }))
  }
})

test_that("launches that are queued together keep their own keys, in each instance and branch", {
  noise <- cuda_kernel(noise_source)
  main <- cudaStreamCreate()
  side <- cudaStreamCreate()
  event <- cudaEventCreate()
  walk <- function(x, y) {
    cudaEventRecord(event, main)
    cudaStreamWaitEvent(side, event)
    noise(x, 50L, cuda_seed(), .n = 50, .stream = side)
    noise(y, 50L, cuda_seed(), .n = 50, .stream = main)
    cudaEventRecord(event, side)
    cudaStreamWaitEvent(main, event)
  }
  buffers <- replicate(4, double_cuda(50))
  cudaStreamBeginCapture(main, "F")
  walk(buffers[[1]], buffers[[2]])
  graph <- cudaStreamEndCapture(main)
  instances <- list(cudaGraphInstantiate(graph), cudaGraphInstantiate(graph))
  cudaGraphDestroy(graph)
  withr::with_seed(2, for (i in 1:100) cudaGraphLaunch(instances[[1 + (i %% 3 == 0)]], main))
  withr::with_seed(2, for (i in 1:100) walk(buffers[[3]], buffers[[4]]))
  expect_identical(lapply(buffers[1:2], to_host), lapply(buffers[3:4], to_host))
})

test_that("a graph repeats its draws only if asked", {
  expected <- withr::with_seed(3, to_host(cuda_runif(4) + cuda_runif(4)))
  record <- function(...) {
    withr::with_seed(3, list(exec = cuda_capture(u <- cuda_runif(4) + cuda_runif(4), ...), u = u))
  }
  expect_no_warning(stated <- record(draws = "SAME"))
  expect_no_warning(unstated <- record())
  withr::local_seed(4)
  before <- .Random.seed
  for (graph in list(stated, stated)) {
    expect_null(cudaGraphLaunch(graph$exec))
    expect_identical(to_host(graph$u), expected)
  }
  expect_identical(.Random.seed, before)
  cudaGraphLaunch(unstated$exec)
  expect_identical(to_host(unstated$u), withr::with_seed(4, to_host(cuda_runif(4) + cuda_runif(4))))
  expect_no_warning(cuda_capture(stated$u + 1, "fresh"))
})

test_that("a key that cannot be renewed is an error, which leaves no capture open", {
  noise <- cuda_kernel(noise_source)
  x <- double_cuda(2)
  use <- function(key) noise(x, 2L, key, .n = 2)
  expect_cur_error(cuda_capture(use(cuda_seed() + 1)), "argument", 'unchanged.*"same"')
  early <- withr::with_seed(5, cuda_seed())
  expect_cur_error(cuda_capture(use(early)), "argument", "before the capture")
  expect_null(cudaGraphLaunch(cuda_capture(use(early), "same")))
  expect_no_warning(withr::with_seed(5, cuda_capture(use(cuda_seed()), "fresh")))
})

test_that("a bad `draws` opens no capture, and a refused launch takes no key", {
  for (bad in list("", "new", NA, NA_character_, TRUE, 1, c("same", "fresh"), list("same"))) {
    expect_cur_error(cuda_capture(NULL, bad), "argument", "`draws`.*\"same\" or \"fresh\"")
    expect_cur_error(cudaStreamBeginCapture(draws = bad), "argument", "`draws`")
  }
  withr::local_seed(6)
  exec <- cuda_capture(u <- cuda_runif(2), "fresh")
  cudaFree(u)
  before <- .Random.seed
  expect_cur_error(cudaGraphLaunch(exec), "handle", "freed")
  expect_identical(.Random.seed, before)
})

test_that("the CUDA back end gives each node its new key", {
  seen <- on_stand_in({
    kept <- double_cuda(6)
    exec <- cuda_capture(draws = "fresh", {
      cudaMemcpy(kept, kept, 2, dst_offset = 4, src_offset = 2)
      cudaMemcpy(kept, kept, 2, dst_offset = 2)
      for (i in 0:1) cudaMemcpy(kept, cuda_runif(1), dst_offset = i)
    })
    set.seed(1)
    for (i in 1:3) cudaGraphLaunch(exec)
    set.seed(1)
    list(to_host(kept), replicate(6, cuda_seed()))
  })
  expect_identical(seen[[1]], seen[[2]][c(5, 6, 3, 4, 1, 2)])
})

check_no_leaks()
