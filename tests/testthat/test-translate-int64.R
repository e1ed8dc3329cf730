int64 <- bit64::as.integer64
odd <- int64("9007199254740993")
large <- c(odd, -odd, int64(c("9223372036854775807", "1250", NA)))

# Each of `exprs`, for `x`, from one kernel.
on_int64 <- function(x, exprs) unname(cuda_function(function_of("x", exprs))(x))

test_that("what needs no double gives an int64 with all its digits", {
  same <- expression(
    floor(x), ceiling(x), trunc(x), round(x), round(x, 2), signif(x, 19), pmin(x, x), max(x, x),
    ifelse(x > 0, x, x), -(-x), x %/% 1L
  )
  expect_identical(on_int64(large, same), rep(list(large), length(same)))
  rounded <- on_int64(large, expression(abs(x), round(x, -2), signif(x, 15), round(x, -25)))
  expect_identical(lapply(rounded, as.character), list(
    as.character(abs(large)),
    c("9007199254741000", "-9007199254741000", "9223372036854775800", "1200", NA),
    c("9007199254740990", "-9007199254740990", NA, "1250", NA),
    c("0", "0", "0", "0", NA)
  ))
  expect_identical(
    on_int64(large, expression(sign(x), as.integer(x))),
    list(c(1, -1, 1, 1, NA), c(NA, NA, NA, 1250L, NA))
  )
})

test_that("an int64 is compared with a double exactly", {
  x <- c(odd - 2L, odd - 1L, odd, int64(c("9223372036854775807", NA)))
  compared <- expression(
    x == 9007199254740992, x > 9007199254740992, 2^53 >= x, x < 2^63, x != 0.5, x > NaN
  )
  expect_identical(on_int64(x, compared), list(
    c(FALSE, TRUE, FALSE, FALSE, NA), c(FALSE, FALSE, TRUE, TRUE, NA),
    c(TRUE, TRUE, FALSE, FALSE, NA), c(rep(TRUE, 4L), NA), c(rep(TRUE, 4L), NA), rep(NA, 5L)
  ))
  expect_identical(to_host(to_device(x) == 2^53), c(FALSE, TRUE, FALSE, FALSE, NA))
})

test_that("with a double, a small int64 acts as a double", {
  exprs <- expression(
    x + 1, x - 0.1, 0.5 - x, x * 0.3, x / 2, x %% 4, x %/% 4, x %% 0.3, 7 %% x, 7.5 %/% x, x^2,
    2^x, x %/% 0, x + Inf, pmax(x, 2.5), min(1, x, 2L, na.rm = TRUE), ifelse(x > 0, x, 0.5)
  )
  x <- c(-7, 0, 1, 12, NA)
  expected <- unname(by_element(function_of("x", exprs), x))
  Map(expect_elements, on_int64(int64(x), exprs), expected, label = as.character(exprs))
})

test_that("with a double, a large int64 gives every digit or NA", {
  kept <- expression(
    x + 1, x - 9007199254740992, 1 - x, x %% 10, x %/% 2, x %/% 1e9, 2^62 %% x, (x - 1L) * 0.5,
    pmin(x, 100), max(x, 1e17, -x), (x - x + 2L)^60
  )
  expect_identical(unlist(on_int64(odd, kept)), c(
    2^53 + 2, 1, -2^53, 3, 2^52, 9007199, 2^53 - 511, 2^52, 100, 1e17, 2^60
  ))
  lost <- expression(
    x + 0, x + 2, 2 - x - 4L + x * 1, x * 3, x %/% 1, x^1, (x - x + 3L)^39, pmax(x, 0.5),
    max(0.5, x, 1.5, na.rm = TRUE), ifelse(x > 0, x, 0.5), if (x > 0) x else 0.5
  )
  expect_identical(unlist(on_int64(odd, lost)), rep(NA_real_, length(lost)))
  expect_equal(unlist(on_int64(odd, expression(x * 1e-9, x / 1e9))), rep(2^53 / 1e9, 2L))
  in_float <- cuda_function(function(x, y) x - y)(odd, to_device(2^53, "float"))
  expect_identical(to_host(in_float), 1)
})

test_that("a variable or a loop never holds a rounded int64", {
  merged <- function(x) {
    y <- x
    if (x < 0) y <- 0.5
    y
  }
  last <- function(x) {
    for (i in (x - 2L):x) NULL
    i
  }
  listed <- function(x) {
    for (i in c(0.5, x)) NULL
    i
  }
  f <- cuda_function(function(x) list(merged(x), listed(x)))
  expect_identical(f(c(odd, -odd, 5L)), list(c(NA, 0.5, 5), c(NA, NA, 5)))
  expect_identical(cuda_function(last)(c(odd, odd - 2L, 5L)), c(NA, 2^53 - 1, 5))
})

check_no_leaks()
