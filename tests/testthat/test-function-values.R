test_that("operators on doubles give R's values", {
  grid <- expand.grid(x = edge_doubles, y = edge_doubles)
  exact <- expression(
    x + y, x - y, x * y, x / y, -x, +x, x^2, x == y, x != y, x < y, x <= y, x > y, x >= y,
    !x, x & y, x | y, x && y, x || y, xor(x, y), pmin(x, y), pmax(x, y, 1), min(x, y), max(x, y),
    pmin(x, y, na.rm = TRUE), max(x, y, na.rm = TRUE), ifelse(x > y, x, 1), is.na(x), is.nan(x),
    is.finite(x), is.infinite(x), as.integer(x), as.logical(x), isTRUE(x > y), isFALSE(x),
    x * y - y * x, 0.1 * x + y, 1 / 3 - x, 0.356563782 * x, x - -1
  )
  expect_like_r(function_of(c("x", "y"), exact), grid$x, grid$y)
  powers <- function_of(c("x", "y"), expression(x^y, atan2(x, y), log(x, y), log(base = 2, x)))
  expect_like_r(powers, grid$x, grid$y, tolerance = 1e-15)
})

test_that("operators on integers and logicals give R's values and types", {
  grid <- expand.grid(i = edge_integers, j = edge_integers, b = edge_logicals)
  exprs <- expression(
    i + j, i - j, i * j, i / j, i %% j, i %/% j, -i, abs(i), i^b, i < j, i == b, i + 0.5, i & b,
    b + b, -b, +b, b * i, b / b, !i, abs(b), sign(i), floor(i), round(i), trunc(b), sqrt(i),
    pmin(i, j), max(i, b), pmax(b, TRUE), pmax(i, j, na.rm = TRUE), is.na(i), is.nan(i),
    is.finite(b), ifelse(b, i, j), as.double(i), as.integer(b), NA_integer_ + i, NA & b
  )
  expect_like_r(function_of(c("i", "j", "b"), exprs), grid$i, grid$j, grid$b)
})

test_that("%% and %/% take R's signs, and are exact where a division is not", {
  values <- c(0, 1, -1, 5.5, -5.5, 0.1, -0.1, 0.3, 0.7, 3, -3, 100, Inf, -Inf, NA, NaN)
  grid <- expand.grid(x = values, y = values)
  expect_like_r(function(x, y) list(x %% y, x %/% y), grid$x, grid$y)
  large <- cuda_function(function(x, y) list(x %% y, x %/% y))(c(2^60, -1e-20), c(7, 1))
  expect_identical(large, list(c(1, 0), c(2^60 / 7, -1)))
})

test_that("a remainder that rounds to the divisor is the divisor, as in R", {
  x <- c(-1e-17, 1e-17, -1e-19, -1e-16, -1e-3)
  y <- c(1, -1, 1, 3, 2^47)
  f <- cuda_function(function(x, y) list(x %% y, x %/% y))
  expect_identical(f(x, y), list(y, rep(-1, 5L)))
  in_float <- f(to_device(-1e-9, "float"), 1)
  expect_identical(lapply(in_float, to_host), list(1, -1))
})

test_that("a remainder is exact however large the quotient", {
  powers <- c(60, 200, 1000)
  f <- cuda_function(function(x, y) x %% y)
  expect_identical(f(2^powers, 7), 2^(powers %% 3))
  expect_identical(f(-2^powers, 7 * 2^-1000), (7 - 2^((powers + 1000) %% 3)) * 2^-1000)
  expect_identical(to_host(f(to_device(2^c(30, 100), "float"), 7)), c(1, 2))
})

test_that("whole powers, logarithms and factorials are exact where they can be", {
  grid <- expand.grid(x = c(2, 3, -3, 5, 10, 0.5), n = -3:15)
  expect_like_r(function(x, n) x^n, grid$x, grid$n)
  exact <- cuda_function(function(n) list(log10(10^n), log2(2^n), factorial(n)))(0:18)
  expect_identical(exact, list(0:18 + 0, 0:18 + 0, cumprod(c(1, 1:18))))
})

test_that("round() and signif() break ties as R does", {
  withr::local_seed(1)
  x <- c(edge_doubles, seq(-3.05, 3.05, by = 0.1), 0:200 / 200, 0.15, 2.675, 1250, rnorm(200) * 1e3)
  grid <- expand.grid(x = x, digits = c(-2:4, 10, 400, NA))
  expect_like_r(function(x, digits) list(round(x), round(x, digits)), grid$x, grid$digits)
  grid <- grid[!is.finite(grid$x) | abs(log10(abs(grid$x))) < 20 | grid$x == 0, ]
  expect_like_r(function(x, digits) list(signif(x), signif(x, digits)), grid$x, grid$digits)
})

test_that("mathematical functions agree with R's, and keep NA apart from NaN", {
  withr::local_seed(2)
  x <- c(edge_doubles, rnorm(200) * 3, runif(50), 1e-10, 30.5, 170, 750, -750)
  names <- setdiff(
    c(real_functions, rounding_functions, distribution_functions, "abs"),
    c("atan2", "signif")
  )
  f <- function_of("x", lapply(names, function(name) call(name, quote(x))))
  actual <- cuda_function(f)(x)
  expected <- by_element(f, x)
  # R's own versions of these lose some digits near zeros and poles, and many for a tiny argument.
  touchy <- c("lgamma", "lfactorial", "digamma", "trigamma", "gamma", "factorial", "cospi", "sinpi")
  for (k in seq_along(names)) {
    tolerance <- if (names[[k]] %in% c(touchy, "tanpi")) 1e-12 else 4e-15
    kept <- !(names[[k]] %in% c("trigamma", "lfactorial") & x %in% c(1e-300, 1e-10))
    expect_elements(actual[[k]][kept], expected[[k]][kept], tolerance, names[[k]], list(x[kept]))
    expect_identical(is.nan(actual[[k]][is.na(x)]), c(FALSE, TRUE), label = names[[k]])
  }
})

test_that("distributions take R's arguments, far into the tails", {
  grid <- expand.grid(
    x = c(-1e5, -36, -11, -5, -1, -0.6, -1e-9, 0, 1e-200, 0.02, 0.3, 0.5, 0.9, 1, 8, Inf, -Inf, NA),
    m = c(0, 1, Inf, NA), s = c(1, 2, 0, -1, Inf), lower = c(TRUE, FALSE), log = c(TRUE, FALSE)
  )
  exprs <- expression(
    pnorm(x, m, s, lower, log), dnorm(x, m, s, log), qnorm(x, m, s, lower, log),
    plogis(x, m, s, lower, log), qlogis(x, m, s, lower, log), pnorm(x, lower.tail = FALSE),
    stats::dnorm(sd = 2, x)
  )
  f <- function_of(names(grid), exprs)
  # Before version 4.3, R's qnorm() has only five digits this far out.
  far <- grid$x == -1e5 & grid$log
  do.call(expect_like_r, c(list(f), grid[!far, ], tolerance = 1e-13))
  z <- c(-1e6, -447, -40)
  round_trip <- cuda_function(function(z) qnorm(pnorm(z, log.p = TRUE), log.p = TRUE))
  expect_elements(round_trip(z), z, 1e-14)
})

test_that("seeded random expressions give R's bits", {
  for (seed in seq_len(as.integer(Sys.getenv("CUR_TEST_FUZZ", "2")))) {
    withr::local_seed(seed)
    draw <- function(edges, others) sample(c(edges, others), 300L, replace = TRUE)
    exprs <- lapply(rep(c("D", "I", "L"), 20L), random_expression, depth = 5L)
    expect_like_r(
      function_of(c("x", "y", "i", "j", "b"), exprs),
      draw(edge_doubles, rnorm(30L)), draw(edge_doubles, rnorm(30L)),
      draw(edge_integers, -9:9), draw(edge_integers, -9:9), draw(edge_logicals, NULL)
    )
  }
})

check_no_leaks()
