# Vectors whose length differs between elements, or comes from the data.

data <- c(0.5, -1, 2, 2, -3.25, 7)

test_that("a vector of unknown length can be kept, indexed and put in order", {
  expect_like_mapply(cut = c(-5, 0, 2, 9), n = c(6L, 1L, 3L, 2L), f = function(cut, n) {
    v <- data * 2
    above <- v[v > cut]
    first <- v[1:n]
    hits <- which(v > cut)
    v[v > cut] <- v[v > cut] + n
    v[seq_len(n)] <- rev(first)
    list(
      v, sum(above), length(above), above[2], hits[1L], hits[2], median(above), median(data[-n]),
      sort(above)[1], sort(first, decreasing = TRUE)[n], anyDuplicated(above), sum(diff(above)),
      cumsum(above)[2], cumprod(seq_len(n))[n], sum(above * c(1, 10)), sum(above[above < 5]),
      sum(data[data > cut] + data[data < 1]), median(seq_len(n) / 2), which(v > cut)[1L]
    )
  })
})

test_that("such a vector stops the call when it outgrows its room, or does not fit its places", {
  middle <- cuda_function(function(n) median(seq_len(n) + 0))
  expect_identical(middle(c(1024L, 0L)), c(512.5, NA))
  expect_cur_error(middle(c(3L, 1025L)), "unsupported", "over 1,024 items.*element 2")
  long <- as.double(1:2000)
  expect_identical(cuda_function(function(i) median(long[-i]))(c(1L, 2000L)), c(1001, 1000))
  longer <- as.double(1:5000)
  expect_refused(median(longer[longer > x]), "median(longer[longer > x])", "at most 4,096")
  uneven <- cuda_function(function(n) {
    v <- numeric(4)
    v[seq_len(n)] <- 1:2
    sum(v)
  })
  expect_identical(uneven(c(0L, 2L, 4L)), c(0, 3, 6))
  expect_cur_error(uneven(2:3), "unsupported", "not a multiple.*element 2")
})

test_that("such vectors compile for a GPU", {
  f <- cuda_function(function(x) {
    above <- cumsum(data[data > x] * x)
    list(median(above), sort(above)[2], anyDuplicated(above), is.numeric(x), order(c(x, 1)))
  })
  expect_identical(f(1)[[1L]], 4)
  expect_match(kernel_source(f, "ptx"), ".entry r_function", fixed = TRUE)
})

test_that("the size of a sample may differ between elements", {
  withr::local_seed(1)
  shared <- cuda_function(function(n) anyDuplicated(sample(365, n, replace = TRUE)) > 0)
  sizes <- c(10, 23, 50)
  shares <- rowMeans(matrix(shared(rep(sizes, 2e4)), 3L))
  expect_lt(max(abs(shares - vapply(sizes, pbirthday, 0))), 0.015)
})

test_that("a resample's indices may be too many to store", {
  withr::local_seed(1)
  n <- 6000
  x <- as.double(seq_len(n))
  y <- 2 * x
  paired <- cuda_function(function() {
    i <- sample.int(n, replace = TRUE)
    list(ratio = sum(y[i]) / sum(x[i]), mean = mean(x[i]))
  })(.n = 400)
  expect_identical(paired$ratio, rep(2, 400))
  expect_equal(sd(paired$mean), sd(x) / sqrt(n), tolerance = 0.15)
})

test_that("counts in a table or a local vector decide a length, at each call", {
  groups <- function(x, sizes) {
    both <- c(1, length(sizes))
    list(rep(c(x, 1), sizes), rep(c(a = x, b = 2), both), vector("logical", max(sizes)) + x)
  }
  f <- cuda_function(groups, whole = "sizes")
  for (sizes in list(c(2, 1), c(0L, 3L))) {
    expected <- Map(cbind, groups(5, sizes), groups(6, sizes))
    expect_identical(f(c(5, 6), sizes), expected)
  }
  expect_cur_error(f(1, c(1, 2, 3)), "unsupported", "one for each item")
})

test_that("beside a reduction, length() counts the elements", {
  f <- function(x, rate) {
    stopifnot(length(x) > 1, length(rate) == 1)
    if (rate <= 0) return(Inf)
    rate * sum(x) - length(x) * log(rate)
  }
  for (rate in c(2, -1)) expect_identical(cuda_function(f)(data, rate), f(data, rate))
  checked <- function(x) {
    stopifnot(length(x) > 1)
    sum(x)
  }
  expect_identical(cuda_function(checked)(data), sum(data))
})

test_that("a check may ask an element's length and type", {
  f <- cuda_function(function(n) {
    stopifnot(is.numeric(n), length(n) == 1, is.numeric(data))
    sum(seq_len(n))
  })
  expect_identical(f(3, .n = 2), c(6L, 6L))
  expect_cur_error(f(TRUE), "stop", "is.numeric\\(n\\) is not TRUE")
})

check_no_leaks()
