# sample(), and several draws from one call of a generator.

expect_frequencies <- function(draws, values, chances) {
  counts <- table(factor(draws, values))
  expect_identical(sum(counts), length(draws))
  expect_true(all(counts[chances == 0] == 0L))
  expect_gt(
    chisq.test(counts[chances > 0], p = chances[chances > 0], rescale.p = TRUE)$p.value, 1e-4
  )
}

test_that("sample() draws with R's chances", {
  withr::local_seed(1)
  values <- c(2.5, -1, 7)
  weights <- c(0, sqrt(1:198), 0)
  f <- cuda_function(function(n, p) {
    list(
      one = sample(n, 1), item = sample(values, 1, prob = c(p, 0, 2)),
      rolls = sample.int(6, 5, TRUE),
      order = sample(values), pair = sample(3, 2), sparse = sample(100, 40), dense = sample(50, 40),
      weighted = sample(200, 3, replace = TRUE, prob = weights), ranked = sample(3, 2, prob = 1:3),
      large = sample.int(1610612736, 1), boot = mean(sample(values, replace = TRUE))
    )
  })
  draws <- f(7L, 1, .n = 30000)
  expect_type(draws$one, "integer")
  expect_frequencies(draws$one, 1:7, rep(1, 7))
  expect_frequencies(draws$item, values, c(1, 0, 2))
  expect_frequencies(draws$rolls[4, ] * 6L + draws$rolls[5, ], 7:42, rep(1, 36))
  expect_frequencies(
    apply(draws$order, 2L, function(x) sum(order(x) * 1:3 * 1:3)), c(36, 31, 33, 23, 25, 20),
    rep(1, 6)
  )
  pairs <- c(12, 13, 21, 23, 31, 32)
  expect_frequencies(colSums(draws$pair * c(10, 1)), pairs, rep(1, 6))
  expect_frequencies(colSums(draws$ranked * c(10, 1)), pairs, c(2 / 5, 3 / 5, 2 / 4, 6 / 4, 1, 2))
  expect_true(all(apply(rbind(draws$sparse, -draws$dense), 2L, anyDuplicated) == 0L))
  expect_frequencies(draws$sparse[40, ], 1:100, rep(1, 100))
  expect_frequencies(draws$dense[1, ], 1:50, rep(1, 50))
  expect_frequencies(draws$weighted, 1:200, weights)
  # Without its rejections, the method would favour one in three of these.
  expect_frequencies(draws$large %% 3L, 0:2, rep(1, 3))
  expect_equal(var(draws$boot), var(values) * 2 / 9, tolerance = 0.03)
  expect_match(kernel_source(f, "ptx"), ".entry", fixed = TRUE)
})

test_that("sample() stops where R does", {
  f <- cuda_function(
    function(n, p, to) sample(n, 2)[1] + sample(2, 1, prob = c(p, 0)) + sample(3:to, 1)
  )
  expect_cur_error(f(c(2, 1), 1, 4), "unsupported", "larger than the population.*element 2")
  for (n in c(NA, 0, 2.5, 2^31)) expect_cur_error(f(c(2, n), 1, 4), "unsupported", "whole number")
  for (p in c(NA, -1, 0, Inf)) expect_cur_error(f(c(2, 2), p, 4), "unsupported", "`prob`")
  expect_cur_error(f(c(2, 2), 1, 3), "unsupported", "one item")
  expect_refused(mean(sample(x, replace = TRUE)), "sample(x, replace = TRUE)", "`whole`")
})

test_that("k draws are those of k calls, and each is made once", {
  for (row in Filter(function(row) isTRUE(row$draws), builtins)) {
    call <- as.call(c(as.name(row$name), 3, as.list(c(1, 0.5)[seq_len(row$required - 1L)])))
    expect_s3_class(cuda_function(as.function(list(call))), "cuda_function")
  }
  together <- cuda_function(function(n) {
    first <- c(rnorm(2, c(0, 10)), rgamma(2, 3, scale = 2))
    c(first, sum(rexp(n)), runif(1, c(5, 9), 6), rpois(2, n))
  })
  apart <- cuda_function(function(n) {
    first <- c(rnorm(1), rnorm(1, 10), rgamma(1, 3, scale = 2), rgamma(1, 3, scale = 2))
    total <- 0
    for (i in seq_len(n)) total <- total + rexp(1)
    c(first, total, runif(1, 5, 6), rpois(1, n), rpois(1, n))
  })
  expect_equal(
    rowMeans(withr::with_seed(1, together(rep(0:3, 1e4)))), c(0, 10, 6, 6, 1.5, 5.5, 1.5, 1.5),
    tolerance = 0.01
  )
  expect_equal(withr::with_seed(1, together(0:3)), withr::with_seed(1, apart(0:3)))

  square <- function(z) z * z
  f <- cuda_function(function() {
    z <- rnorm(2)
    c(z - z, runif(2) * c(1, 1, -1, -1), rep(runif(1), 2), runif(2)[c(1, 1)], min(square(rnorm(9))))
  })
  draws <- f(.n = 50)
  expect_true(all(draws[1:2, ] == 0) && all(draws[11, ] >= 0))
  expect_identical(draws[c(3, 4, 7, 9), ], draws[c(5, 6, 8, 10), ] * c(-1, -1, 1, 1))
})

test_that("draws that cannot be stored are the same wherever they are read", {
  withr::local_seed(1)
  x <- sin(1:5000)
  f <- cuda_function(function() {
    claims <- rnorm(rpois(1, 3) + 2)
    rows <- sample.int(length(x), replace = TRUE)
    resampled <- x[rows]
    c(
      sum(claims) - sum(rev(claims)), claims[2] - sum(claims * (seq_along(claims) == 2)),
      resampled[7] - x[rev(rows)[4994]], max(abs(resampled - x[rows])),
      claims[1], claims[2], rnorm(1), mean(resampled) * 100
    )
  })
  draws <- f(.n = 2000)
  expect_lt(max(abs(draws[1:4, ])), 1e-14)
  expect_lt(max(abs(cov(t(draws[5:8, ])) - diag(4))), 0.12)
})

check_no_leaks()
