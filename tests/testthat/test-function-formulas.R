# R's functions of vectors that are translated from formulas, products, and switch() by number.

test_that("searching, counting and ordering agree with R, ties and missing values included", {
  f <- function_of(c("x", "i"), expression(
    match(x, c(2, NaN, NA, 0)), match(c(a = x, b = 1), c(i, 2L)), x %in% c(NA, 2), i %in% 2,
    duplicated(c(x, 2, NA, i, NaN)), length(unique(c(x, 2, NA, i))), unique(c(2, x, 5))[2],
    tabulate(c(i, 2L, NA, 9L, 0L), 3), sum(tabulate(c(i, i))), findInterval(x, c(0, 2, 2, 3)),
    findInterval(c(x, i), 1:2), rank(c(a = x, b = 2, c = NA, d = i)), order(c(x, 2, NA, i, 0)),
    order(c(2, x, i), decreasing = TRUE), head(c(x, 1:3), 2), head(c(x, 1:3), -1), head(c(i, 1L)),
    tail(c(x, 1:3), -1), tail(c(1, x), 1), sum(tail(1:5, i)), sum(head(1:5, -i))
  ))
  expect_like_mapply(f, x = c(2, NA, NaN, -0.5, Inf), i = c(1L, 2L, 3L, 7L, 2L))
})

test_that("statistics of tables and local vectors agree with R", {
  data <- c(0.5, -1, 2, 2, -3.25, 7)
  other <- c(3L, 1L, 4L, 1L, 5L, 9L)
  f <- function_of(c("x", "i"), expression(
    cor(data[-i], other[-i]), cov(data * x, other), cor(data * x, other), cov(data[1:i], 1:i),
    cor(data[data > x], other[data > x]), weighted.mean(c(1 / x, 2), c(x, 1)), mad(data * x),
    weighted.mean(data, other * i), mad(other, x, 1), quantile(data * x), quantile(other, i / 7),
    quantile(data[-i], c(0.025, 0.975)), quantile(c(data, Inf), c(0.3, 1), names = FALSE)
  ))
  expect_like_mapply(f, x = c(1.5, 0, -2), i = c(1L, 2L, 6L))
})

test_that("formulas agree with R at the edges of their arguments", {
  data <- c(5, 1, 7, 2, 6, 3, 4)
  f <- function_of("x", expression(
    mean(tail(data * x, 3.5)), mean(tail(data * x, -3.5)), mean(head(data * x, 3.5)),
    findInterval(x, c(-Inf, -Inf, 0, Inf, Inf)), quantile(data * x, 1 + 1e-15, names = FALSE),
    cor(c(1, 2, x * 1e160), c(1, 2, 4)), cor(data * 1e-170, data^x), order(data[data > x])[2],
    sum(vapply(1:2, function(i) i > x, 0L)), vapply(1:2, function(i) i, 0) / 0 * x
  ))
  expect_like_mapply(f, x = c(1, 2.5, -2))
  narrowed <- cuda_function(function(x) sum(vapply(1:2, function(i) i * x, 0L)))
  expect_identical(narrowed(1.5), 4.5)
})

test_that("order() keeps its ranks, and does not compute them again for each search", {
  data <- c(5, 1, 7, 2, 6, 3, 4)
  scaled <- cuda_function(function(x) order(data * x)[2])
  filtered <- cuda_function(function(x) order(data[data > x])[2])
  expect_identical(c(scaled(1), filtered(1)), c(4L, 5L))
  expect_match(kernel_source(scaled), "local<integer, 7>")
  expect_match(kernel_source(filtered), "partly_filled<integer, 7>")
})

test_that("data of length 1 is summed within each element", {
  f <- cuda_function(function(m, d) sum(dnorm(d$y, m, log = TRUE)), whole = "d")
  expect_equal(f(0:2, data.frame(y = 1.3)), dnorm(1.3, 0:2, log = TRUE))
  expect_cur_error(f(0:2, list(y = 1.3)), "unsupported", "`reduce = FALSE`")
  powers <- 2
  expect_like_mapply(function(x) sum(sapply(powers, function(k) x^k)), x = c(1, 3))
})

test_that("in float, a comparison gives an index the answer that it gives a branch", {
  wanted <- c(0.1, 0.2)
  f <- cuda_function(function(x) {
    list(x %in% wanted, match(x, wanted), wanted[1 + (x > 0.1)] > 0.15, length(unique(c(x, 0.1))))
  })
  expect_identical(
    to_host(f(to_device(wanted, "float"))), list(c(TRUE, TRUE), 1:2, c(FALSE, TRUE), 1:2)
  )
})

test_that("a formula is refused, or stops, under the name that was written", {
  m <- diag(2)
  expect_refused(cor(x, x), "cor(x, x)", "one element at a time")
  expect_refused(1 %in% x, "1 %in% x", "one element at a time")
  expect_refused(unique(m * x), "unique(m * x)", "not a matrix")
  expect_refused(order(c(x, 1), 1:2), "order(c(x, 1), 1:2)", "only `x`, `decreasing`")
  expect_refused(quantile(c(x, 1), type = 1), "quantile(c(x, 1), type = 1)", "give it only")
  expect_cur_error(cuda_function(function(x) quantile(c(x, 1), 0.5))(c(1, NA)), "stop", "missing")
})

test_that("a product may have a matrix on either side", {
  moves <- matrix(c(0.5, 0.25, 0, 0.5, 0.5, 0.125, 0, 0.25, 0.875), 3)
  wide <- matrix(1:6, 2)
  expect_like_mapply(n = 0:3, f = function(n) {
    p <- c(1, 0, 0)
    power <- moves
    for (step in seq_len(n)) {
      p <- as.vector(p %*% moves)
      power <- power %*% moves
    }
    list(p, power, wide %*% power, (c(n, 1) %*% wide)[1, 3], drop(wide %*% p), p %*% p)
  })
  unfit <- cuda_function(function(x) sum((moves * x) %*% wide))
  expect_cur_error(unfit(1), "unsupported", "non-conformable")
})

test_that("switch() takes a number that differs between elements", {
  expect_like_mapply(k = c(1, 2.9, 3, 0, 7, NA), f = function(k) {
    x <- 1
    for (i in 1:2) switch(k, x <- x + 1, break, x <- x * i / 4)
    x
  })
  expect_like_mapply(function(k) switch(k, c(1, 2), c(k, 0)) * 2, k = 2:1)
  f <- cuda_function(function(k) switch(k, 10, 20, stop("Not three")))
  expect_identical(f(2:1), c(20, 10))
  expect_cur_error(f(2:3), "stop", "Not three")
  expect_cur_error(f(c(1L, 4L)), "unsupported", "no choice.*element 2")
})

check_no_leaks()
