# R's own random numbers, from the device.

test_that("uniforms, samples and trials have R's bits, and leave R's seed", {
  expect_unchanged(
    tolerance = 0, threshold = 2,
    runif(2), runif(623), runif(624), runif(625), c(runif(1), runif(1247), runif(3)),
    runif(1000, -3, 0.1), runif(1000, 1:3, 7), runif(c(5, 6, 7)), runif(300.7),
    rbinom(1000, 1, 0.3), rbinom(1000, 1, 0.5), rbinom(1000, 1, 0.9), rbinom(1000, 1, runif(1000)),
    lapply(c(1, 2, 3, 12, 2^15, 2^15 + 1, 2^16, 1e6, 2^31 - 1), sample.int, 1500, TRUE),
    sample(c(-1, 1), 2000, TRUE), sample(letters, 2000, TRUE), sample(c(a = 1, b = 2), 2000, TRUE),
    sample(2000, replace = TRUE), sample(7, 2000, TRUE, c(1, 2, 2, 0, 2, 1, 3))
  )
})

test_that("they are drawn on the device, also across its blocks", {
  expect_gains(sum(runif(1e5)), sum(sample(12, 1e5, TRUE)), sum(rbinom(1e5, 1, 0.2)))
  expect_gains(sum(sample(3, 1e5, TRUE, 1:3)), sum(rnorm(1e5, 1:2, 3)))
  # Eight blocks take every combination of three jumps.
  n <- 7 * 2^21 + 1000
  expected <- withr::with_seed(3, list(runif(5), runif(n), .Random.seed))
  withr::local_options(cur.threshold = 100)
  actual <- withr::with_seed(3, with_cuda(list(runif(5), runif(n), .Random.seed)))
  expect_true(is_cuda(actual[[2]]))
  expect_true(identical(actual, expected))
})

test_that("normals have R's bits, but for a rare last one in the tails", {
  expect_unchanged(rnorm(1001), c(runif(1), rnorm(1000, 1:4, 0.5)), tolerance = 1e-15)
  withr::local_options(cur.threshold = 100)
  is_same <- withr::with_seed(1, with_cuda(rnorm(1e6))) == withr::with_seed(1, rnorm(1e6))
  expect_gt(mean(is_same), 0.999)
})

test_that("any other draw is R's", {
  expect_unchanged(
    runif(500, 1, 1), runif(500, 2, 1), runif(500, c(0, NA)), rnorm(500, sd = c(0, 1)),
    rnorm(500, Inf), rbinom(500, 1, c(0, 0.5, 1)), rbinom(500, 2, 0.5), sample(2000), rexp(500) * 2,
    sample(300, 2000, TRUE, 1:300), sample(2.5, 2000, TRUE), sample(3, 2000, TRUE, c(1, NA, 1)),
    runif(-500), withr::with_seed(1, rnorm(500), .rng_normal_kind = "Box-Muller"),
    withr::with_seed(1, runif(500), .rng_kind = "L'Ecuyer-CMRG"),
    suppressWarnings(withr::with_seed(1, sample(9, 2000, TRUE), .rng_sample_kind = "Rounding"))
  )
})

test_that("a session with no seed gets one", {
  expect_true(in_new_session(function() {
    options(cur.threshold = 100)
    is_cuda(with_cuda(runif(500))) && length(.Random.seed) == 626L
  }))
})

check_no_leaks()
