test_that("a kernel is a function with the kernel's parameters", {
  scale <- cuda_kernel(scale_source)
  expect_s3_class(scale, "cuda_kernel")
  launch <- c(".n", ".grid", ".block", ".shared", ".stream")
  expect_named(formals(scale), c("x", "a", "n", "...", launch))
  x <- to_device(1:1000, "float")
  expect_null(expect_invisible(scale(n = 1000, x, 2, .n = 1000)))
  scale(x, 3, 1000, .n = 0)
  expect_equal(to_host(x), 2 * (1:1000))
})

test_that("a missing, extra or unsuitable argument is refused by name, and nothing runs", {
  scale <- cuda_kernel(scale_source)
  x <- to_device(1:4, "float")
  refused <- function(call, pattern) expect_error(call, pattern, class = "cur_argument_error")
  error <- refused(scale(x, n = 4, .n = 4), "`a` is missing.*scale\\(float\\* x, float a, int n\\)")
  expect_equal(conditionCall(error), quote(scale(x, n = 4, .n = 4)))
  refused(scale(x, 2, 4, 4), "4 for 3 parameters")
  refused(scale(x, 2, 4, grid = 1, .n = 4), "no parameter `grid`")
  refused(scale(x, 2, 2.5, .n = 4), "`n`")
  refused(scale(x, 2, NA, .n = 4), "`n`")
  refused(scale(double_cuda(4), 2, 4, .n = 4), "`x`")
  refused(scale(c(1, 2, 3, 4), 2, 4, .n = 4), "`x`")
  refused(scale(x, 2, 4, .grid = 1, .block = 5000), ".block")
  refused(scale(x, 2, 4), ".n")
  expect_equal(to_host(x), 1:4)
})

test_that("parameters may have names that mean something in R", {
  names <- c(
    "list", "c", "in", "native", "function", "TRUE", "repeat", "_x", "kernel", "missing", "n",
    "cur", "C_kernel_launch"
  )
  awkward <- cuda_kernel(sprintf(
    "__global__ void awkward(int* out, %s) { *out = %s; }",
    toString(paste("int", names)), paste(names, collapse = " + ")
  ))
  out <- int_cuda(1)
  values <- stats::setNames(as.list(2^seq_along(names)), names)
  do.call(awkward, c(list(out), rev(values), .grid = 1, .block = 1))
  expect_equal(to_host(out), sum(unlist(values)))
  expect_error(awkward(out, .n = 1), "`list` is missing", class = "cur_argument_error")
  expect_error(awkward(out, list = list, .n = 1), class = "cur_argument_error")
})

test_that("printing shows the signature, and what the kernel uses on a GPU", {
  kernel <- cuda_kernel(name = "k<double>", "
    template <class T> __global__ void k(T* x, const float rows[][3], size_t n) {
      __shared__ T tile[32];
      tile[threadIdx.x] = rows[n][0];
      __syncthreads();
      *x = tile[n];
    }")
  printed <- capture.output(print(kernel))
  expect_equal(printed[[1]], "<cuda_kernel> k<double>(double* x, const float rows[][3], size_t n)")
  expect_match(
    printed[[2]], if (cudaGetDevice() < 0) "CPU device" else "[0-9]+ registers.* 256 bytes of"
  )
})

test_that("a kernel follows the current device", {
  scale <- cuda_kernel(scale_source)
  device <- cudaGetDevice()
  withr::defer(cudaSetDevice(device))
  cudaSetDevice("cpu")
  x <- to_device(1:3, "float")
  scale(x, 2, 3, .n = 3)
  expect_equal(to_host(x), c(2, 4, 6))
})

test_that("a kernel loads itself on each card that it is used on, and again after a reset", {
  seen <- on_stand_in(cards = 2, version = 13000, CUR_NVRTC = nvrtc_status()$path, {
    twice <- cuda_kernel('extern "C"
      __global__ void twice(long long n, long long offset, const double* x, double* out) {
        if (threadIdx.x < n) out[threadIdx.x] = 2 * x[threadIdx.x];
      }')
    run_on <- function(device) {
      cudaSetDevice(device)
      out <- double_cuda(3)
      twice(3, 0, 1:3, out, .n = 3)
      to_host(out)
    }
    before <- lapply(c(0, 1, -1, 1), run_on)
    cudaDeviceReset()
    list(values = c(before, list(run_on(1))), printed = utils::capture.output(twice)[[2]])
  })
  expect_equal(seen$values, rep(list(c(2, 4, 6)), 5))
  expect_match(seen$printed, "On device 1: 16 registers")
})

test_that("a saved kernel takes its headers to another process", {
  folder <- local_sources(
    k.cu = '#include "value.h"\n__global__ void k(int* out) { *out = VALUE + MORE; }',
    value.h = "#define VALUE 40"
  )
  kernel <- cuda_kernel(file = file.path(folder, "k.cu"), options = "-DMORE=2")
  unlink(folder, recursive = TRUE)
  expect_lt(length(serialize(kernel, NULL)), 5000)
  result <- callr::r(args = list(kernel, withr::local_tempdir()), function(kernel, cache) {
    options(cur.cache_dir = cache)
    before <- utils::capture.output(print(kernel), utils::str(kernel))
    out <- cur::int_cuda(1)
    kernel(out, .n = 1, .block = 1)
    list(before = before, value = cur::to_host(out))
  })
  expect_match(result$before[[2]], "next call")
  expect_equal(result$value, 42L)
})

# The fixture is the kernel of the test above, as the first release saved it. Never regenerate it.
test_that("a kernel saved in version 1 of the format still runs, and a later format is refused", {
  saved <- function() readRDS(test_path("fixtures", "kernel-v1.rds"))
  expect_equal(stored_by(saved()), 42L)
  expect_match(kernel_source(saved()), '#include "value.h"', fixed = TRUE)
  expect_error(saved()(.n = 1), "`out` is missing", class = "cur_argument_error")
  later <- saved()
  environment(later)$.kernel$program$version <- 99L
  expect_error(stored_by(later), "Update cur", class = "cur_unsupported_error")
})

test_that("kernel_source() gives the source and the PTX", {
  scale <- cuda_kernel(scale_source)
  expect_equal(as.character(kernel_source(scale)), paste0(scale_source, "\n"))
  expect_equal(capture.output(kernel_source(scale)), strsplit(scale_source, "\n")[[1]])
  expect_match(kernel_source(scale, "PT"), "[.]entry _Z5scalePffi")
  impostor <- structure(1, class = "cuda_kernel")
  for (bad in list(NULL, NA, 1, sum, "%s", "\xff", c("a", "b"), impostor)) {
    expect_error(kernel_source(bad), "`k`", class = "cur_argument_error")
    expect_error(kernel_source(scale, bad), "`format`", class = "cur_argument_error")
  }
  expect_error(kernel_source(), class = "cur_argument_error")
})

test_that("the code of the guide to kernels runs", {
  code <- page_code("vignettes/kernels.Rmd")
  withr::local_pdf(NULL)
  page <- new.env(parent = globalenv())
  expect_output(source(exprs = parse(text = code), local = page, print.eval = TRUE), "axpy")
  expect_equal(to_host(page$total), sum(page$values))
})

test_that("the graph example counts correctly and reports memory", {
  example <- new.env(parent = globalenv())
  path <- system.file("examples", "graph-memory.R", package = "cur")
  expect_output(source(path, local = example), "Instances: 128.*KiB for each kernel node")
  expect_length(example$instances, 128)
})

check_no_leaks()
