seeded <- function(code) withr::with_seed(42, code)

random_source <- "
  #include <cur/random.cuh>
  __global__ void words(const long long* in, long long* out) {
    cur::philox_block counter;
    for (int k = 0; k < 4; k++) counter.word[k] = in[k];
    cur::philox_block block = cur::philox(counter, in[4], in[5]);
    for (int k = 0; k < 4; k++) out[k] = block.word[k];
  }
  __global__ void noise(double* x, int n, unsigned long long seed) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = cur::rng(seed, i).uniform();
  }"

test_that("the generator gives the known answers published with Random123", {
  kernel <- cuda_kernel(random_source, name = "words")
  philox <- function(...) {
    out <- cudaMalloc(4, "int64")
    kernel(c(...), out, .grid = 1, .block = 1)
    to_host(out)
  }
  expect_identical(philox(rep(0, 6)), c(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8))
  expect_identical(philox(rep(0xffffffff, 6)), c(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd))
  expect_identical(
    philox(0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0),
    c(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1)
  )
  # The first uniform under key 0 is the top 52 bits of the first of those, on every device.
  first <- to_host(native(C_draw_uniform, 1, 0, 1, "double", 0))
  expect_identical(first, (0x6627e8d5 * 2^20 + 0xe169c + 0.5) / 2^52)
})

test_that("set.seed() repeats draws, whatever the route, block size or thread count", {
  n <- 300001
  u <- seeded(to_host(cuda_runif(n)))
  expect_false(identical(to_host(cuda_runif(5)), to_host(cuda_runif(5))))
  noise <- cuda_kernel(random_source, name = "noise")
  x <- double_cuda(n)
  for (block in c(32, 96, 256)) {
    seeded(noise(x, n, cuda_seed(), .n = n, .block = block))
    expect_identical(to_host(x), u)
  }
  f <- cuda_function(function(low) runif(1, low))
  for (threads in c(1, 3)) {
    expect_identical(seeded(withr::with_options(list(cur.threads = threads), f(double(n)))), u)
  }
  floats <- seeded(to_host(f(to_device(0.1, "float"), .n = n)))
  expect_identical(seeded(to_host(cuda_runif(n, 0.1, type = "float"))), floats)
  normal <- cuda_function(function() rnorm(1, 1, 2))
  expect_equal(seeded(normal(.n = n)), seeded(to_host(cuda_rnorm(n, 1, 2))), tolerance = 1e-14)
})

test_that("uniforms stay strictly inside any bounds, with the bits of a cuda_function()", {
  f <- cuda_function(function(low, high) runif(1, low, high))
  bounds <- list(
    float = list(
      c(100, 101), c(-101, -100), c(2^24, 2^24 + 4), c(0, 2^-147), c(-2^-149, 2^-149),
      c(1e5 + 0.1, 1e5 + 0.2), c(-3e38, 3e38)
    ),
    double = list(
      c(1e15, 1e15 + 1), c(-1 - 2^-50, -1), c(0, 2^-1072), c(-2^-1074, 2^-1074), c(-1e308, 1e308)
    )
  )
  n <- 2e5
  for (type in names(bounds)) {
    for (ends in bounds[[type]]) {
      u <- seeded(to_host(cuda_runif(n, ends[[1L]], ends[[2L]], type)))
      expect_true(all(u > ends[[1L]] & u < ends[[2L]]), label = paste(type, toString(ends)))
      inside <- seeded(f(to_device(ends[[1L]], type), to_device(ends[[2L]], type), .n = n))
      expect_true(identical(u, to_host(inside), num.eq = FALSE))
    }
    expect_identical(to_host(cuda_runif(3, 2, 2, type)), c(2, 2, 2))
  }
  unit <- seeded(to_host(cuda_runif(n)))
  expect_identical(seeded(to_host(cuda_runif(n, 3, 10))), 3 + 7 * unit)
})

test_that("the CPU device draws what the current device does", {
  draw <- function(f, type) seeded(to_host(f(1001, 0.3, 7, type = type)))
  all_draws <- function() Map(draw, rep(c(cuda_runif, cuda_rnorm), each = 2), c("double", "float"))
  here <- all_draws()
  device <- cudaGetDevice()
  withr::defer(cudaSetDevice(device))
  cudaSetDevice("cpu")
  there <- all_draws()
  expect_identical(here[1:2], there[1:2])
  expect_equal(here[[3L]], there[[3L]], tolerance = 1e-14)
  expect_equal(here[[4L]], there[[4L]], tolerance = 1e-6)
})

test_that("draws have the right distributions", {
  withr::local_seed(1)
  n <- 2e5
  expect_distributed <- function(p) {
    counts <- tabulate(ceiling(p * 200), 200L)
    expect_gt(stats::chisq.test(counts)$p.value, 1e-3)
    expect_lt(abs(stats::cor(p[-1L], p[-n])), 4 / sqrt(n))
  }
  for (type in c("double", "float")) {
    expect_distributed(punif(to_host(cuda_runif(n, -1, 3, type)), -1, 3))
    expect_distributed(pnorm(to_host(cuda_rnorm(n, 5, 0.5, type)), 5, 0.5))
  }
  several <- cuda_function(function() list(rnorm(1), runif(1), rnorm(1), rnorm(1), runif(1)))
  p <- mapply(function(x, cdf) cdf(x), several(.n = n), c(pnorm, punif, pnorm, pnorm, punif))
  for (column in 1:5) expect_distributed(p[, column])
  expect_lt(max(abs(stats::cor(p) - diag(5))), 4 / sqrt(n))
  far <- cuda_function(function() sum(abs(rnorm(1)) > 4))(.n = 4e6)
  expect_gt(stats::poisson.test(far, r = 4e6 * 2 * pnorm(-4))$p.value, 1e-3)
})

test_that("draws inside a function are made from left to right, and invalid ones are NaN", {
  draw <- function() runif(1)
  f <- cuda_function(function(x) list(runif(1), draw(), rnorm(1, 0, x), runif(1, 0, x)))
  g <- cuda_function(function(x) runif(1) - 2 * draw())
  both <- seeded(f(c(-1, 1)))
  expect_identical(seeded(g(c(-1, 1))), both[[1L]] - 2 * both[[2L]])
  expect_identical(is.nan(c(both[[3L]], both[[4L]])), c(TRUE, FALSE, TRUE, FALSE))
})

test_that("bad arguments are classed errors", {
  expect_identical(to_host(cuda_rnorm(0)), double())
  for (draw in c(cuda_runif, cuda_rnorm)) {
    expect_cur_error(draw(), "argument", "`n`")
    expect_cur_error(draw(2^50), "memory")
    expect_cur_error(draw(1, 0, -1), "argument", "must be finite")
    expect_cur_error(draw(1, 0, 1e39, "float"), "argument", "range of \"float\"")
    for (bad in list(NULL, NA, Inf, "%s", "\xff", 1:2, list(1), methods::new("externalptr"))) {
      expect_cur_error(draw(bad), "argument")
      expect_cur_error(draw(1, bad), "argument")
      expect_cur_error(draw(1, 0, bad), "argument")
      expect_cur_error(draw(1, type = bad), "argument", "`type`")
    }
  }
})

check_no_leaks()
