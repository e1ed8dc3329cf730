reductions <- c("sum", "prod", "mean", "min", "max", "range", "any", "all")

expect_reductions <- function(x, type = NULL, tolerance = 0) {
  buffer <- to_device(x, type)
  for (name in reductions) {
    for (na_rm in c(FALSE, TRUE)) {
      both <- suppressWarnings(lapply(list(buffer, x), name, na.rm = na_rm))
      label <- sprintf("%s(%s, na.rm = %s)", name, toString(utils::head(x)), na_rm)
      expect_elements(both[[1L]], both[[2L]], tolerance, label)
      if (!any(is.nan(x)) && all(is.finite(x) | is.na(x))) {
        expect_identical(is.nan(both[[1L]]), is.nan(both[[2L]]), label = label)
      }
    }
  }
}

test_that("reductions give R's values and types at the edges", {
  big <- .Machine$integer.max
  cases <- list(
    double(), integer(), logical(), NA, NA_integer_, NA_real_, NaN, c(NaN, NA, 1), c(TRUE, NA),
    c(FALSE, NA), c(TRUE, FALSE), c(3L, -4L, NA), c(big, 1L), c(big, 1L, -2L), c(Inf, 1),
    c(Inf, -Inf), c(0, Inf), rep(0.1, 3), c(1e308, 1e308, -1e308)
  )
  for (x in cases) expect_reductions(x, tolerance = if (identical(x, rep(0.1, 3))) 3e-16 else 0)
  expect_identical(sum(to_device(c(1e16, 1, -1e16))), 1)
  expect_identical(mean(to_device(rep(0.1, 3))), 0.1)
  expect_equal(prod(to_device(c(1e300, 1e300, 1e-310, 1e-290))), 1, tolerance = 1e-13)
  expect_false(is.nan(max(to_device(c(NaN, NA)))))
  expect_warning(min(to_device(integer())), "No values", class = "cur_warning")
})

test_that("reductions are right at awkward sizes, for every type", {
  withr::local_seed(1)
  for (n in c(1, 255, 257, 2047, 2049, 8193, 300007)) {
    x <- sample(c(-1, 1, 0.5, 2), n, replace = TRUE)
    x[n] <- -3
    x[seq_len(n) > 2000 & seq_len(n) < n] <- 1
    expect_reductions(x)
    expect_reductions(replace(x, 1, NA), "float")
    expect_reductions(replace(x, ceiling(n / 3), NA))
    expect_reductions(replace(x > 0, ceiling(n / 3), NA))
    expect_reductions(as.integer(ceiling(x)), tolerance = 1e-15)
    expect_reductions(x > 0)
    expect_reductions(ceiling(x), "int64")
  }
})

test_that("sums are compensated, floats add up in double, and the bits never change", {
  withr::local_seed(2)
  x <- rnorm(5e5) * 10^runif(5e5, 0, 12)
  buffer <- to_device(sample(c(x, -x, 0.125)))
  expect_equal(sum(buffer), 0.125, tolerance = 1e-11)
  sums <- vapply(c(1, 2, 5), function(n) withr::with_options(list(cur.threads = n), sum(buffer)), 0)
  expect_identical(sums, rep(sum(buffer), 3))
  expect_identical(sum(to_device(c(2^24, rep(1, 1001)), "float")), 2^24 + 1001)
})

test_that("a running total that overflows comes back into range, on every path", {
  fused_sum <- cuda_function(function(x) sum(x))
  fused_mean <- cuda_function(function(x) mean(x))
  for (n in c(2, 5000, 70001)) {
    x <- c(rep(2^1023, n), 2^1000, rep(-2^1023, n))
    buffer <- to_device(x)
    expect_identical(c(sum(buffer), fused_sum(buffer), fused_sum(x)), rep(2^1000, 3))
    expect_identical(c(mean(to_device(x[1:n])), fused_mean(x[1:n])), rep(2^1023, 2))
    expect_identical(cumsum(buffer)[c(1, 2, 2 * n + 1)], c(2^1023, Inf, 2^1000))
  }
  expect_identical(fused_sum(c(1e300, -1e300, 1e-300)), 1e-300)
})

test_that("integer64 is summed and ranged exactly", {
  big <- c("9007199254740993", "-4611686018427387905", "4611686018427387907", NA)
  big <- bit64::as.integer64(big)
  x <- to_device(big)
  expect_identical(as.character(sum(x, na.rm = TRUE)), "9007199254740995")
  expect_identical(as.character(range(x, na.rm = TRUE)), as.character(big[2:3]))
  expect_identical(as.character(max(x)), NA_character_)
  expect_identical(as.character(sum(to_device(big[c(3, 3)]))), NA_character_)
  expect_warning(sum(to_device(c(2^53, 2^53), "int64")), "2\\^53", class = "cur_warning")
})

test_that("several buffers and R values can be reduced together", {
  x <- to_device(c(4L, NA, 2L))
  expect_identical(sum(x, to_device(1:2), c(10L, NA), na.rm = TRUE), 19L)
  expect_identical(expect_silent(max(to_device(integer()), 3L)), 3L)
  expect_identical(range(x, 0.5, na.rm = TRUE), c(0.5, 4))
  expect_identical(min(x, 0L), NA_integer_)
  expect_identical(c(anyNA(x), anyNA(to_device(1))), c(TRUE, FALSE))
})

test_that("reductions and random buffers need no compiler", {
  result <- in_new_session(
    function() range(cuda_runif(10, 2, 2)),
    env = c(CUR_NVRTC = "/nowhere", PATH = "/usr/bin:/bin", CUR_CACHE_DIR = cache <- tempfile())
  )
  expect_identical(result, c(2, 2))
  expect_false(dir.exists(cache))
})

test_that("bad arguments are classed errors", {
  x <- to_device(1:3)
  expect_cur_error(sum(x, na.rm = NA), "argument", "`na.rm`")
  expect_cur_error(mean(x, trim = 0.1), "argument", "only `na.rm`")
  expect_cur_error(max(x, "%s"), "argument", "only buffers and numbers")
  expect_cur_error(range(x, finite = TRUE), "unsupported", "`finite`")
  expect_cur_error(sum(to_device(as.raw(1))), "argument", "raw")
  expect_cur_error(mean(to_device(factor("a"))), "argument", "factor")
  cudaFree(x)
  expect_cur_error(sum(x), "handle", "freed")
})

test_that("several arguments give R's value and type", {
  withr::local_seed(3)
  big <- .Machine$integer.max
  pool <- list(c(big, 1L), -big, big, TRUE, c(NA, FALSE), c(2L, NA), c(0.5, NaN), integer(), -Inf)
  for (trial in 1:400) {
    values <- sample(pool, sample(2:3, 1L), replace = TRUE)
    uploaded <- c(TRUE, runif(length(values) - 1L) < 0.5)
    mixed <- replace(values, uploaded, lapply(values[uploaded], to_device))
    name <- sample(setdiff(reductions, "mean"), 1L)
    na_rm <- list(na.rm = runif(1) < 0.5)
    both <- suppressWarnings(lapply(list(mixed, values), function(x) do.call(name, c(x, na_rm))))
    # The type of R's NA depends on whether the sum overflowed before it met one.
    if (anyNA(both[[2L]])) both <- lapply(both, as.double)
    expect_elements(both[[1L]], both[[2L]], 1e-15, deparse1(c(name, values, na_rm)))
  }
})

test_that("arguments are matched as R matches them", {
  x <- to_device(c(1, NA, 3))
  expect_identical(c(mean(x, na = TRUE), mean(x, 0, TRUE), mean(na.rm = TRUE, x = x)), c(2, 2, 2))
  expect_identical(sum(x, na = 5, finite = 1, na.rm = TRUE), 10)
})

check_no_leaks()
