rounded <- function(x) to_host(as_cuda(x, "float"))

test_that("floats are doubles to R, and keep NA apart from NaN", {
  values <- c(a = 0.5, b = NA, c = NaN, d = -Inf)
  x <- as_cuda(values, "float")
  expect_identical(typeof(x), "double")
  expect_identical(to_host(x), values)
  expect_identical(to_host(rev(x)), rev(values))
  expect_identical(to_host(x * 2 + 1), values * 2 + 1)
  expect_identical(to_host(as_cuda(x, "double")), values)
  expect_identical(sum(x[1:2]), NA_real_)
})

test_that("floats stay floats beside integers and R's numbers, but not beside device doubles", {
  x <- as_cuda(c(1, 2, NA), "float")
  k <- as_cuda(c(3L, NA, 3L))
  expect_identical(storage_of(x / k), "float")
  expect_identical(to_host(x / k), c(rounded(1 / 3), NA, NA))
  y <- as_cuda(c(3, 3, 3))
  expect_identical(storage_of(x / y), "double")
  expect_identical(to_host(x / y), c(1 / 3, 2 / 3, NA))
  expect_identical(to_host(c(x, k)), c(1, 2, NA, 3, NA, 3))
  floats <- list(x * 0.1, c(x, k), c(x, 0.1), replace(x, 1, 0.1), rbind(x, matrix(0.1, 2, 3)))
  expect_identical(unique(vapply(floats, storage_of, "")), "float")
  expect_identical(storage_of(c(x, y)), "double")
})

test_that("integers keep every digit beside floats that are only compared", {
  k <- as_cuda(c(16777217L, 5L))
  x <- as_cuda(c(1, -1), "float")
  expect_identical(to_host(k + (x > 0)), c(16777218L, 5L))
})

test_that("sums and variances of floats are found in double", {
  values <- rounded(1000 + long_vectors()$x)
  withr::local_options(cur.fallback = "error")
  f <- function(x) list(sum(x), mean(x), var(x), apply(matrix(x, ncol = 2), 2, var))
  expect_equal(to_host(as_cuda(f)(resident(values, "float"))), f(values), tolerance = last_digits)
})

test_that("an NA in one branch of ifelse() leaves the other's NaN as it is", {
  # As a float, this is the NaN that a GPU's arithmetic gives.
  nan <- readBin(as.raw(c(rep(255, 7), 127)), "double")
  choose <- as_cuda(function(test, x) ifelse(test, NA, x))
  chosen <- to_host(choose(resident(c(TRUE, FALSE, FALSE)), resident(c(1, nan, 2), "float")))
  expect_identical(is.na(chosen) + is.nan(chosen), c(1L, 2L, 0L))
})

check_no_leaks()
