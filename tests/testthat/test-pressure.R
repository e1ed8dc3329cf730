test_that("dropped buffers are collected without a manual gc()", {
  size <- floor(0.3 * cudaMemGetInfo()$total)
  before <- cuda_memory()$collections
  for (i in 1:50) x <- cudaMalloc(size, "raw")
  expect_gt(cuda_memory()$collections, before)
  expect_lte(cuda_memory()$bytes, 3 * size)
})

test_that("small allocations force no collection", {
  gc()
  before <- cuda_memory()$collections
  for (i in 1:10000) x <- cudaMalloc(100, "double")
  expect_identical(cuda_memory()$collections, before)
})

test_that("aged garbage is found by a full collection", {
  withr::local_options(cur.memory_limit = "64MiB")
  x <- cudaMalloc(40 * 2^20, "raw")
  for (i in 1:3) gc()
  rm(x)
  expect_length(cudaMalloc(40 * 2^20, "raw"), 40 * 2^20)
})

test_that("out of memory states the figures, and the session goes on", {
  gc()
  total <- cudaMemGetInfo()$total
  x <- cudaMalloc(floor(0.4 * total), "raw")
  asked <- floor(0.7 * total)
  error <- expect_cur_error(cudaMalloc(asked, "raw"), "memory", "asked for .* free of .* cur holds")
  expect_identical(c(error$requested, error$held), c(asked, as.double(length(x))))
  expect_lt(error$free, asked)
  expect_cur_error(cudaMalloc(2^52, "double"), "memory")
  expect_cur_error(cudaMallocHost(2^50, "raw"), "memory", "pin")
  expect_identical(to_host(to_device(1:3)), 1:3)
})

test_that("cur.memory_limit bounds what cur holds, results and spare blocks included", {
  gc()
  withr::local_envvar(CUR_MEMORY_LIMIT = "1MiB")
  expect_identical(cudaMemGetInfo(), list(free = 2^20, total = 2^20))
  for (n in 2^(10:17)) cudaFree(to_device(numeric(n)))
  x <- cudaMalloc(2^20, "raw")
  expect_identical(cuda_memory()$cached_bytes, 0)
  expect_cur_error(to_device(1), "memory", "cur.memory_limit")
  withr::local_options(cur.memory_limit = 2^21)
  expect_identical(to_host(to_device(1)), 1)
})

test_that("the ledger follows allocations, and a freed result shows as free", {
  gc()
  x <- to_device(numeric(2^22))
  expect_identical(cuda_memory()[c("bytes", "buffers")], list(bytes = 2^25, buffers = 1))
  cudaFree(x)
  expect_identical(cuda_memory()$bytes, 0)
  expect_gte(cuda_memory()$peak_bytes, 2^25)
  cudaMemGetInfo()
  expect_identical(cuda_memory()$cached_bytes, 0)
})

test_that("memory that is freed while work is queued counts towards the limit", {
  used <- in_new_session(env = c(CUR_DEVICE = "cpu", CUR_MEMORY_LIMIT = "64MiB"), function() {
    for (i in 1:50) x <- double_cuda(1e6)
    cur:::cpu_card()$memory_used
  })
  expect_lte(used, 2^26)
})

test_that("a bad setting is named", {
  withr::with_options(list(cur.threads = 0), expect_cur_error(to_device(1), "argument", "cur.thr"))
  withr::local_envvar(CUR_MEMORY_LIMIT = "lots")
  expect_cur_error(to_device(1), "argument", "CUR_MEMORY_LIMIT")
})

check_no_leaks()
