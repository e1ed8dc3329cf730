test_that("scans are R's at every size", {
  expect_on_awkward_inputs(
    cumsum(x), cummax(x),
    kinds = c("sorted", "tied", "reversed"), tolerance = last_digits
  )
  expect_on_awkward_inputs(cumsum(x), cummin(x), cummax(x), sizes = few_sizes, tolerance = 1e-9)
})

test_that("a total, a missing value and an overflow reach every later tile", {
  n <- 4096 * (2 * 1024 + 33) + 5
  ones <- rep_len(as_cuda(c(1, 1)), n)
  expect_true(all(cumsum(ones) == seq_len(n)))
  for (at in c(4096 * 31, 4096 * 1024, n - 1)) {
    expect_equal(sum(is.nan(cumsum(replace(ones, at, NaN)))), n - at + 1)
    whole <- replace(as.integer(ones), at + 0:1, c(1L, -1L) * .Machine$integer.max)
    expect_warning(totals <- cumsum(whole), "integer overflow")
    expect_equal(sum(is.na(totals)), n - at + 1)
    expect_equal(sum(cumprod(replace(ones, at, 2)) == 2), n - at + 1)
  }
})

test_that("a product that has left R's range stands still", {
  there_and_back <- rep(c(1e-300, 1e300), each = 20)
  expect_r_answer(
    list(x = there_and_back), cumprod(x), cumprod(1 / x), cumprod(x[18:23]), tolerance = 1e-9
  )
  expect_on_device(long_vectors(), cumprod(u), tolerance = last_digits)
})

test_that("a scan has the same bits on every run", {
  x <- as_cuda(cuda_rnorm(5e6))
  first <- cumsum(x)
  for (run in 1:5) expect_true(all(cumsum(x) == first))
})

check_no_leaks()
