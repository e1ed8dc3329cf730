# Functions written inside another, functions as arguments, and sapply() and its kin.

test_that("an inner function sees the variables round it as they are when it is called", {
  data <- c(0.5, -1, 2)
  expect_like_mapply(a = c(1, -2.5), f = function(a) {
    scaled <- function() a * 2
    before <- scaled()
    a <- a + 1
    triangle <- function(n) {
      total <- 0
      for (i in 1:n) total <- total + i * a
      total
    }
    total <- 0
    for (i in 1:3) total <- total + triangle(i)
    v <- c(a, 2, 3)
    turned <- function(w) w * rev(v)
    v <- turned(data * 2)
    for (item in turned(data + 1)) v[2] <- v[2] + item
    list(before, scaled(), total, v)
  })
})

test_that("an inner function takes what it uses along to a helper", {
  data <- c(0.5, -1, 2)
  area <- function(f, a) mean(f(seq(0, a, length.out = 5)))
  climb <- function(f, at = 0) {
    for (i in 1:4) if (f(at + 0.5) > f(at)) at <- at + 0.5
    at
  }
  passing_on <- function(f, a) climb(function(x) f(x) - a * x)
  expect_like_mapply(a = c(0.25, 1, 3), f = function(a) {
    likelihood <- function(m) -sum((data + a - m)^2)
    posterior <- function(m) likelihood(m) - m^2
    list(area(function(t) exp(-a * t), 2), posterior(1), climb(posterior), passing_on(posterior, 4))
  })
})

test_that("an inner function cannot outlive its variables, or call itself", {
  data <- c(0.5, -1, 2)
  maker <- function(v) function(i) v[i]
  first <- function(parts) parts[[1]](1)
  expect_refused(maker(data * x)(1), "maker(data * x)", "cannot be returned")
  expect_refused(first(list(function(a) a + x)), "first(list(function(a) a + x))", "in a list")
  countdown <- function(x) {
    g <- function(n) if (n > 0) g(n - 1) else x
    g(2)
  }
  expect_cur_error(cuda_function(countdown), "unsupported", "recursive")
  stale <- function(x, a = 1) {
    g <- function() a
    a <- sum(x)
    sum(x * g())
  }
  expect_cur_error(cuda_function(stale), "unsupported", "assigned elsewhere")
})

test_that("an argument may have the name of a function that cannot be translated", {
  f <- cuda_function(function(x, kernel) kernel(x))
  expect_identical(f(c(4, 9), sqrt), c(2, 3))
  expect_cur_error(f(4, 2), "unsupported", "not among")
})

test_that("the closures of GLM families give R's values", {
  families <- list(binomial(), poisson(), gaussian(), Gamma(), quasi(variance = "mu"))
  calls <- lapply(seq_along(families), function(k) {
    family <- bquote(families[[.(k)]])
    c(bquote(.(family)$variance(mu)), bquote(.(family)$dev.resids(y, mu, 2)))
  })
  f <- function_of(c("y", "mu"), unlist(calls))
  expect_like_mapply(f, y = c(0, 1, 0.25, NA, 1), mu = c(0.3, 0.9, 0.5, 0.5, NA))
})

test_that("sapply() and vapply() give R's values, at the place where they are written", {
  data <- c(a = 0.5, b = -1, c = 2)
  expect_like_mapply(x = c(1.5, -2), n = 2:3, f = function(x, n) {
    powers <- sapply(seq_len(n), function(k) x^k)
    v <- c(x, 1, 2)
    v <- sapply(3:1, function(i) v[i])
    x <- x + 1
    list(
      sum(powers), v, sapply(data * x, abs), vapply(1:2, function(k) k > n - 1, numeric(1)),
      sum(data[sapply(data, function(item) item > x)]), sapply(x, function(a) a + n),
      sapply(1:2, function(i) sum(sapply(1:n, function(j) i * j))),
      max(sapply(1:3, function(k) {
        while (k < 10) k <- k * n
        k
      }))
    )
  })
  expect_refused(sapply(1:2, function(k) 1:2), "sapply(1:2, function(k) 1:2)", "one number")
  expect_refused(sapply(1:2, round, 1), "sapply(1:2, round, 1)", "only a vector and a function")
})

test_that("replicate() draws anew for each item, and once only", {
  withr::local_seed(1)
  f <- cuda_function(function(n) {
    best <- replicate(n, {
      u <- runif(3)
      max(u)
    })
    list(mean = mean(best), spread = var(best), is_kept = sum(best - best) == 0)
  })
  for (n in list(5, rep(4:5, 1e4))) {
    result <- f(n, .n = 2e4)
    expect_equal(mean(result$mean), 3 / 4, tolerance = 0.005)
    expect_equal(mean(result$spread), 3 / 80, tolerance = 0.03)
    expect_true(all(result$is_kept))
  }
})

check_no_leaks()
