user_options <- list(
  list(OutDec = ",", scipen = -20, digits = 1, width = 10, warn = 2),
  list(OutDec = ",", scipen = 999, digits = 22, width = 10000, max.print = 1, warn = 2)
)

test_that("sizes, counts and messages read the same under any options", {
  x <- to_device(numeric(123456))
  said <- function() {
    refusal <- function(expr) conditionMessage(tryCatch(expr, cur_error = identity))
    c(
      format(x), format_seconds(0.00123), format_count(c(0.1, 1e5)), refusal(x + 1:2),
      refusal(bench_graph(0)), refusal(to_device(diag(2)) + matrix(1:4, 1))
    )
  }
  for (options in user_options) expect_identical(withr::with_options(options, said()), said())
})

test_that("every result can be shown under any options", {
  results <- list(
    bench_bandwidth(c(1500, 1e5), 1), bench_black_scholes(c(16, 1500), reps = 1),
    bench_graph(2, 2, 2), cuda_profile(to_device(runif(5000)))
  )
  others <- list(to_device(runif(5000)), cudaStreamCreate(), cuda_sitrep(), cuda_time(1, 1))
  withr::local_pdf(NULL)
  for (options in user_options) {
    for (x in c(results, others)) {
      expect_gt(length(withr::with_options(options, capture.output(print(x), str(x)))), 1L)
    }
    for (x in results) {
      expect_identical(withr::with_options(options, summary(x)), summary(x))
      expect_identical(withr::with_options(options, plot(x)), x)
    }
  }
})

test_that("generated code is the same under any options", {
  theta <- c(0.5, 1.5)
  f <- function(x, k = 1e5) {
    s <- 100000L
    for (i in c(0.25, 1e-7)) s <- s + i * theta[2]
    for (t in seq(0, 1, by = 0.125)) s <- s + t
    list(s + x * k, round(x, 2))
  }
  scale <- cuda_kernel("__global__ void k(double *x, double a, int n) { x[0] *= a + n; }")
  generated <- function() {
    folders <- c(
      cuda_export(cuda_function(f), withr::local_tempdir(), c(1.5, 2)),
      cuda_export(scale, withr::local_tempdir(), to_device(1), 0.5, 1e5, .grid = 1, .block = 1),
      cuda_export("black_scholes", withr::local_tempdir(), c(99.5, 1e5), 100, 0.5, 0.05, 0.2)
    )
    lapply(c(file.path(folders, "main.cu"), file.path(folders, "kernel.cu")), readLines)
  }
  expected <- generated()
  for (options in user_options) {
    expect_identical(withr::with_options(options, generated()), expected)
  }
})

check_no_leaks()
