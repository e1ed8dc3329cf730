# R's warnings about values, and which branches ifelse() evaluates.

test_that("overflow, NaNs and coercion warn once, by the time that the value is needed", {
  x <- resident(c(-1, 4, 3e9))
  k <- resident(c(50000L, 10L, .Machine$integer.max))
  texts <- function(code) capture_warnings(code)
  expect_identical(texts(sum(k * k, na.rm = TRUE)), "NAs produced by integer overflow")
  expect_identical(texts(to_host(k + 1L)), "NAs produced by integer overflow")
  expect_identical(texts(max(as.integer(x))), "NAs introduced by coercion to integer range")
  expect_match(texts(cumsum(k)), "integer overflow in 'cumsum'")
  expect_identical(texts(as_cuda(function(x) to_host(rowSums(cbind(log(x)))))(x)), "NaNs produced")
  expect_identical(texts(to_host(as_cuda(qnorm)(x))), "NaNs produced")
  roots <- sqrt(x)
  expect_identical(conditionCall(expect_warning(sum(roots))), quote(sqrt(...)))
  expect_silent(list(sum(roots), to_host(roots)))
  expect_identical(texts(sum(sqrt(x))), "NaNs produced")
})

test_that("nothing warns where R does not", {
  x <- resident(c(NA, NaN, 0, Inf))
  k <- resident(c(NA, 1L, 2L, 3L))
  expect_silent(to_host(list(sqrt(x), x / x, x - x, (-x)^0.5, k + 1L, k %/% 0L, cumsum(k))))
  expect_silent(to_host(k[resident(c(1, 3e9))]))
})

test_that("a handler round the call hears of the warning, and a suppressed one never comes", {
  x <- resident(c(-1, 4))
  quiet <- suppressWarnings(log(x))
  expect_true(cur:::native(cur:::C_vector_info, quiet)$pending)
  expect_silent(to_host(quiet))
  expect_identical(tryCatch(sqrt(x), warning = conditionMessage), "NaNs produced")
  expect_identical(to_host(tryCatch(suppressWarnings(sqrt(x)), warning = identity)), c(NaN, 2))
  expect_identical(to_host(tryCatch(sqrt(abs(x)), warning = identity)), c(1, 2))
})

test_that("a late warning passes by the handlers that were not round its call", {
  x <- resident(c(-1, 4))
  logs <- log(x)
  expect_identical(tryCatch(max(logs, na.rm = TRUE), warning = identity), log(4))
  suppressWarnings(sum(asin(x / 4) + logs))
  expect_identical(conditionCall(expect_warning(sqrt(abs(x)))), quote(log(...)))
})

test_that("a read by C code warns at cur's next call", {
  pending <- unclass(sqrt(resident(c(-1, 4))))
  expect_identical(sprintf("%.0f", pending), c("NaN", "2"))
  expect_warning(as_cuda(1), "NaNs produced")
})

test_that("ifelse() evaluates only the branches that R does", {
  data <- list(x = c(1, 2, NA), long = rep(c(1, 2), 6000), k = c(50000L, 1L))
  expect_on_device(
    data,
    ifelse(x > 0, 1, stop("not taken")), ifelse(long < 0, no_such_variable, long),
    ifelse(x > 0, x, sqrt(-x)), ifelse(k < 0, k * k, 0L),
    ifelse(long > 0, 1), ifelse(long > 0, long, 1:7 + 1:2),
    (function(x, unused) ifelse(x > 0, 1, unused))(long, stop("not taken")),
    withr::with_seed(1, list(ifelse(long > 0, 1, runif(1)), runif(1))),
    fails(ifelse(x > 1, 1, stop("taken")))
  )
})

test_that("branches that are formulas stay in one kernel", {
  x <- resident(rnorm(long_length))
  total <- as_cuda(function(x, a = 2) a + sum(ifelse(x > 0, sqrt(abs(x)) * a, -x)))
  expect_identical(kernels_run(total(x)), kernels_run(sum(x * 2)))
})

test_that("a running product or sum stands still where R's does, and moves its way", {
  withr::local_seed(1)
  n <- 3e5
  is_event <- runif(n) < 0.1
  factors <- ifelse(is_event, 1 - runif(n) / 1000, 1)
  terms <- ifelse(is_event, round(rnorm(n) * 10^runif(n, 0, 6), 2), 0)
  for (run in list(cumprod, function(x) cumprod(1 / x))) {
    expect_identical(sign(diff(to_host(run(resident(factors))))), sign(diff(run(factors))))
  }
  expect_identical(sign(diff(to_host(cumsum(resident(terms))))), sign(terms[-1]))
  expect_equal(to_host(cumprod(resident(factors))), cumprod(factors), tolerance = 1e-14)
})

test_that("NVRTC compiles the kernels that can warn, and the running product", {
  skip_if_not(nvrtc_status()$found, "There is no NVRTC")
  # The stand-in driver loads them, and then refuses to run them.
  refusals <- on_stand_in(version = 13000, CUR_CACHE_DIR = withr::local_tempdir(), code = {
    x <- as_cuda(runif(20000))
    k <- as_cuda(1:20000)
    work <- alist(sqrt(x) + log(x), sum(k * k), log(as_cuda(x, "float")), cumprod(x))
    vapply(work, function(code) conditionMessage(failure(cuda_eval(eval(code)))), "")
  })
  expect_match(refusals, "^cuLaunchKernel failed")
})
