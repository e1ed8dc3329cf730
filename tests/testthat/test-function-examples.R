# The shipped examples run at their full size on a GPU, and smaller on the CPU device.
run_example <- function(name, cpu_size) {
  withr::local_preserve_seed()
  withr::local_options(example.n = if (!on_gpu()) cpu_size)
  env <- new.env(parent = globalenv())
  utils::capture.output(source(system.file("examples", name, package = "cur"), env))
  env
}

test_that("Black-Scholes in plain R gives what R gives, and nearly the true prices", {
  example <- run_example("black-scholes.R", 1e4)
  inputs <- lapply(mget(c("spot", "strike", "time"), example), head, 2000L)
  prices <- lapply(example$prices, head, 2000L)
  in_r <- do.call(by_element, c(example$price_one, inputs))
  expect_lt(max(abs(unlist(prices) - unlist(in_r))), 1e-13)
  exact <- black_scholes(inputs$spot, inputs$strike, inputs$time, 0.02, 0.3)
  expect_lt(max(abs(unlist(prices) - unlist(exact))), 130 * 7.5e-8)
})

test_that("optim() recovers the parameters of a Student-t sample", {
  example <- run_example("student-t.R", 2e5)
  expect_identical(example$fit$convergence, 0L)
  standard_errors <- c(2.4, 2.3, 25) / sqrt(example$n)
  expect_lt(max(abs(example$estimates - c(1, 2, 5)) / standard_errors), 4)
  x <- head(example$x, 1000L)
  in_r <- log(2) - mean(dt((x - 1) / 2, 5, log = TRUE))
  expect_equal(example$negative_log_likelihood(c(1, log(2), log(5)), x), in_r, tolerance = 1e-13)
})

test_that("the Monte Carlo European price matches black_scholes()", {
  example <- run_example("asian-option.R", 2e4)
  prices <- example$prices
  european <- prices[, "european"]
  expect_lt(abs(european[["price"]] - example$exact), 3 * european[["standard_error"]])
  expect_lt(prices["price", "asian"], 0.6 * example$exact)
  expect_gt(prices["price", "asian"], 0.5 * example$exact)
})

test_that("dropped results of arithmetic are collected with no manual gc()", {
  withr::local_options(cur.memory_limit = "64MiB")
  x <- cuda_runif(2^20)
  means <- vapply(1:40, function(k) mean(x * k), 0)
  expect_equal(means, 1:40 * mean(x), tolerance = 1e-14)
})

check_no_leaks()
