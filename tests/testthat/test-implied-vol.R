prices <- black_scholes(100, 90, 1, 0.05, 0.2)

solve <- function(price, ...) implied_vol(price, 100, 90, 1, 0.05, ...)

test_that("either side gives back the volatility", {
  expect_equal(solve(prices$call), 0.2, tolerance = 1e-14)
  expect_equal(solve(prices$put, type = "put"), 0.2, tolerance = 1e-14)
  vol <- c(0.1, 0.5, 2, 4)
  call <- black_scholes(100, 90, 2, -0.01, vol, 0.03)$call
  expect_equal(implied_vol(call, 100L, 90L, 2L, -0.01, 0.03), vol, tolerance = 1e-13)
})

test_that("type is vectorised, ignores case and may be abbreviated or a factor", {
  price <- c(prices$call, prices$put, prices$call, prices$put)
  type <- c("call", "Put", "C", "p")
  expected <- rep(0.2, 4)
  expect_equal(solve(price, type = type), expected, tolerance = 1e-14)
  expect_equal(solve(price, type = factor(type)), expected, tolerance = 1e-14)
  expect_equal(solve(prices$put, type = factor("put", c("call", "put"))), 0.2, tolerance = 1e-14)
  expect_equal(to_host(solve(price, type = to_device(factor(type)))), expected, tolerance = 1e-14)
  expect_identical(solve(20, type = type[1:2]), c(solve(20), solve(20, type = "put")))
  # A subset of a data frame keeps levels that it does not use.
  unused <- factor(c("put", paste("future", 1:100)))[1]
  expect_equal(solve(prices$put, type = unused), 0.2, tolerance = 1e-14)
})

test_that("a price at intrinsic value gives 0", {
  strike <- seq(1, 200, by = 0.37)
  surplus <- 100 * exp(-0.01 * 3) - strike * exp(-0.05 * 3)
  zeros <- rep(0, length(strike))
  for (type in c("call", "put")) {
    intrinsic <- pmax(if (type == "call") surplus else -surplus, 0)
    expect_identical(expect_silent(implied_vol(intrinsic, 100, strike, 3, 0.05, 0.01, type)), zeros)
    intrinsic <- black_scholes(100, strike, 3, 0.05, 0, 0.01)[[type]]
    expect_identical(implied_vol(intrinsic, 100, strike, 3, 0.05, 0.01, type), zeros)
  }
  expect_identical(implied_vol(10, 100, 90, 0, 0.05), 0)
  expect_identical(implied_vol(100, 100, 0, 1, 0.05), 0)
})

test_that("a price with no solution gives NaN, its status and one warning", {
  warnings <- capture_warnings(
    result <- implied_vol(45.70, 107.96, 69.21, 0.909, c(0.25, 0.0025), status = TRUE)
  )
  expect_length(warnings, 1)
  expect_match(warnings, "1 below_intrinsic")
  expect_s3_class(result, "data.frame")
  expect_identical(result$status, c("below_intrinsic", "ok"))
  expect_true(is.nan(result$vol[1]))
  expect_equal(result$vol[2], 0.634009166843736, tolerance = 1e-14)
})

test_that("each kind of failure has its status, and the warning counts them", {
  cases <- utils::read.csv(strip.white = TRUE, text = "
    price, spot, strike, time, type, status
       -1,  100,     90,    1,  put, below_intrinsic
       14,  100,     90,    1, call, below_intrinsic
      100,  100,     90,    1, call, above_maximum
       86,  100,     90,    1,  put, above_maximum
      Inf,  100,     90,    1, call, above_maximum
       11,  100,     90,    0, call, above_maximum
        1,    0,     90,    1, call, above_maximum
       20, -100,     90,    1, call, invalid
       20,  100,    -90,    1, call, invalid
       20,  100,     90,   -1, call, invalid
       20,  Inf,     90,    1,  put, invalid
       20,  100,     90,  Inf, call, invalid
      NaN,  100,     90,    1, call, invalid
  ")
  arguments <- c(cases[1:5], rate = 0.05)
  counts <- "13 options.*2 below_intrinsic, 5 above_maximum, 6 invalid"
  expect_warning(result <- do.call(implied_vol, c(arguments, status = TRUE)), counts)
  expect_identical(result$status, cases$status)
  expect_identical(missing_kind(result$vol), rep("NaN", 13))
  expect_warning(do.call(implied_vol, arguments), counts)
})

test_that("NA in any input gives NA in that row, with no warning", {
  usual <- list(
    price = 20, spot = 100, strike = 90, time = 1, rate = 0.05, dividend = 0, type = "call"
  )
  for (name in names(usual)) {
    for (column in list(c(usual[[name]], NA), NA)) {
      arguments <- replace(usual, name, list(column))
      result <- expect_silent(do.call(implied_vol, c(arguments, status = TRUE)))
      expect_identical(missing_kind(result$vol), ifelse(is.na(column), "NA", "number"))
      expect_identical(is.na(result$status), is.na(column))
    }
  }
})

test_that("extreme prices and amounts are solved", {
  expect_equal(implied_vol(1e-200, 1, 1, 1, 0) * 1e200, sqrt(2 * pi), tolerance = 1e-13)
  expect_equal(implied_vol(prices$call * 1e200, 1e202, 9e201, 1, 0.05), 0.2, tolerance = 1e-13)
  vol <- solve(c(1e-300, 1e-310, 5e-324), type = "put")
  expect_true(all(diff(vol) < 0) && vol[3] > 0.004)
  expect_equal(black_scholes(100, 90, 1, 0.05, vol[1])$put * 1e300, 1, tolerance = 1e-11)
  nearly_spot <- 100 * (1 - 2^-52)
  expect_equal(black_scholes(100, 90, 1, 0.05, solve(nearly_spot))$call, nearly_spot, tolerance = 0)
})

test_that("any length works", {
  expect_identical(solve(numeric()), numeric())
  expect_identical(solve(20, type = character()), numeric())
  expect_identical(solve(numeric(), status = TRUE), data.frame(vol = 0, status = "")[0, ])
  for (n in c(63, 257, 4097, 1e6 + 1)) {
    vol <- seq(0.05, 2, length.out = n)
    put <- black_scholes(100, 90, 1, 0.05, vol)$put
    expect_lt(max(abs(solve(put, type = "put") / vol - 1)), 1e-13)
  }
})

test_that("buffers give buffers, with the status as a factor and no warning", {
  price <- c(20, 1, 200, NA)
  expected <- suppressWarnings(solve(price, status = TRUE))
  expect_identical(to_host(expect_silent(solve(to_device(price)))), expected$vol)
  result <- solve(to_device(price, "float"), status = TRUE)
  expect_identical(to_host(result$vol), expected$vol)
  statuses <- c("ok", "below_intrinsic", "above_maximum", "invalid")
  expect_identical(to_host(result$status), factor(expected$status, statuses))
})

test_that("bad arguments are refused by name", {
  refuses <- function(pattern, ...) expect_error(solve(...), pattern, class = "cur_argument_error")
  refuses("`type`.*straddle", 20, type = c("call", "straddle"))
  refuses("`type`.*straddle", 20, type = factor("straddle"))
  refuses("`type`", 20, type = "")
  refuses("`type`", 20, type = "\xff%s")
  refuses("`type`", 20, type = 1)
  refuses("`type`", 20, type = TRUE)
  refuses("`type`", 20, type = NULL)
  refuses("`type`", 20, type = to_device(1L))
  refuses("length", c(20, 21, 22), type = c("call", "put"))
  refuses("`price`", "20")
  refuses("`price`", factor(20))
  refuses("`status`", 20, status = "yes")
})

check_no_leaks()
