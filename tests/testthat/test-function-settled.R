# Text, functions as values, stop(), and several reductions over the elements.

test_that("text chooses what is translated", {
  shrink <- function(x, kind = c("soft", "hard", "none"), by = NULL) {
    kind <- match.arg(kind)
    if (!is.null(by) && kind != "none") x <- x * by
    if (kind %in% c("other", "none")) {
      return(x)
    }
    switch(kind, firm = , soft = sign(x) * max(abs(x) - 1, 0), hard = x * (abs(x) > 1), print(x))
  }
  f <- cuda_function(shrink)
  x <- c(-3, 0.5, 2)
  expect_identical(f(x), sapply(x, shrink))
  expect_identical(f(x, "h", 2), sapply(x, shrink, "h", 2))
  expect_identical(f(x, "none", NULL), x)
  expect_identical(f(x, "soft"), sapply(x, shrink))
  expect_cur_error(f(x, "loud"), "argument", '`kind` should be one of "soft", "hard", "none"')
  expect_cur_error(f(x, c("soft", "hard")), "argument", "`kind` is a list, or text")
  expect_cur_error(f("a"), "argument", "`x`")
  expect_cur_error(
    cuda_function(function(x, k) switch(k, a = x))(1, "b"), "unsupported", "no choice"
  )
})

test_that("functions are arguments, and R's closures are translated", {
  twice <- function(g, x) g(g(x))
  family <- poisson()
  links <- lapply(c(a = "logit", b = "probit", c = "cloglog", d = "identity"), make.link)
  expect_like_r(tolerance = 1e-13, c(0.25, 0.9, NA), f = function(x, link = plogis, exp = sqrt) {
    root <- stats::qlogis
    list(
      link(x), exp(x), root(x), twice(abs, -x), twice(function(y) y^2, x), family$linkinv(x),
      (sqrt)(x), links$a$linkfun(x), links$a$linkinv(x * 40), links$a$mu.eta(x * 40),
      links$b$linkinv(x), links$c$mu.eta(x), links$d$mu.eta(x), make.link("log")$linkfun(x)
    )
  })
  f <- cuda_function(function(x, statistic) statistic(c(x, 1, 8)))
  expect_identical(f(c(0, 3), median), c(1, 3))
  expect_identical(f(c(0, 3), function(v) v[3] - v[1]), c(8, 5))
  expect_cur_error(f(1, print), "unsupported")
  expect_identical(cuda_function(make.link("sqrt")$linkinv)(1:2), c(1, 4))
  expect_like_r(function(x) twice(function(y) y * x, 1), c(2, 3))
  expect_cur_error(cuda_function(function(x) {
    if (x > 0) exp <- sqrt
    exp(x)
  }), "unsupported", "depends on the path")
})

test_that("a function inside another may use variables that no longer change", {
  expect_like_mapply(mu = c(0.5, 2), x = c(1, 4, 2), whole = "x", f = function(mu, x) {
    spread <- mu / 2
    log_density <- function(at) {
      total <- sum(dnorm(x, at, spread, log = TRUE))
      total - at^2
    }
    total <- 0
    for (k in 1:2) total <- total + log_density(k * mu)
    total
  })
})

test_that("a function of the user's may have the name of one of R's functions of vectors", {
  var <- function(x) x + 1
  rev <- function(x) -x
  expect_like_r(function(x) rev(var(x)), 1:2)
})

test_that("stop() and stopifnot() raise their message for the first element that fails", {
  unless <- function(test, value) if (test) 0 else value
  f <- cuda_function(function(x) {
    stopifnot(x != 5, "x is 6: 100%" = x != 6, c(x, 1) != 7)
    if (x < 0) stop("x is ", x, ", below zero") else unless(x == 1, if (x < 2) stop("low") else x)
  })
  expect_identical(f(c(1, 2)), c(0, 2))
  error <- expect_cur_error(f(c(rep(2, 20000), -3, 5, -1)), "stop", "^x is -3, below zero")
  expect_identical(error$element, 20001)
  expect_match(conditionMessage(error), "(element 20,001)", fixed = TRUE)
  expect_cur_error(f(to_device(c(2, NA))), "stop", "x != 5 is not TRUE \\(element 2\\)")
  expect_cur_error(f(c(6, 5)), "stop", "x is 6: 100%")
  expect_cur_error(f(c(7, 5)), "stop", "are not all TRUE")
  expect_cur_error(f(c(1, 1.5)), "stop", "low \\(element 2\\)")
  x <- to_device(c(1, 2))
  expect_cur_error(cuda_capture(f(x)), "capture", "stop")

  check <- function(x) {
    if (x >= 0) return(invisible())
    stop("negative")
  }
  total <- cuda_function(function(x) {
    check(x)
    sum(x)
  })
  expect_identical(total(c(1, NA)), NA_real_)
  expect_cur_error(total(c(1, -1)), "stop", "negative")
  expect_cur_error(cuda_function(function(x) stop("never"))(1:2), "stop", "never")
})

test_that("several reductions share one pass, and the rest is computed from them", {
  f <- function(x, par, penalty = 0.5) {
    sigma <- exp(par[2])
    if (sigma > 100) {
      return(list(value = Inf, gradient = c(mean = 0, sd = 0), checks = c(0, 0, 0, 0, 0, 0, 0)))
    }
    z <- (x - par[1]) / sigma
    squares <- sum(z^2)
    list(
      value = squares / 2 + sum(x > 0) * log(sigma) + penalty * sum(par^2) + sum(penalty),
      gradient = c(mean = -sum(z) / sigma, sd = sqrt(mean(z^2)) - squares),
      checks = c(
        min(x), max(x, na.rm = TRUE), prod(1 + z / 1e4), any(x > 2), all(x > -2), sum(-x), mean(x)
      ) + 0
    )
  }
  fused <- cuda_function(f, whole = "par")
  x <- sin(1:5000)
  expect_equal(fused(x, c(0.1, 0.2)), f(x, c(0.1, 0.2)), tolerance = 1e-13)
  expect_equal(fused(to_device(x), c(1, 2), 3), f(x, c(1, 2), 3), tolerance = 1e-13)
  expect_equal(fused(0.5, c(1, 2)), f(0.5, c(1, 2)), tolerance = 1e-13)
  expect_identical(fused(x, c(0, 9))$value, Inf)
  expect_identical(sum(cuda_profile(fused(x, c(0, 1)))$name == "r_f"), 1L)

  ratio <- cuda_function(function(x, w) sum(x * w) / sum(w))
  expect_identical(ratio(c(1, 2), c(1, 3)), 1.75)
  expect_identical(ratio(c(1, 2), 2), 3)
  folder <- cuda_export(ratio, withr::local_tempfile(), c(1, 2), c(1, 3))
  expect_identical(readBin(file.path(folder, "expected/total.bin"), "double", 9L), c(7, 4))
  expect_cur_error(
    cuda_function(function(x, y) sum(x) + y)(1:2, 1:2), "unsupported", "as_cuda\\(f\\)"
  )
})

test_that("a repeated call on buffers notices every change", {
  rate <- 2
  model <- list(shift = 1)
  bend <- function(x) x * rate
  f <- cuda_function(function(x, y = 0) list(a = bend(x) + model$shift, b = y))
  x <- to_device(c(1, 2))
  twice <- function(...) {
    first <- lapply(f(...), to_host)
    expect_identical(lapply(f(...), to_host), first)
    first
  }
  expect_identical(twice(x), list(a = c(3, 5), b = c(0, 0)))
  rate <- 3
  model$shift <- 0
  expect_identical(twice(x)$a, c(3, 6))
  expect_identical(twice(x, 4)$b, c(4, 4))
  expect_identical(f(c(1, 2), 4)$a, c(3, 6))
  expect_identical(twice(to_device(c(u = 1, v = 2)), 4)$a, c(u = 3, v = 6))
  expect_cur_error(f(x, 4, .n = 3), "argument", "`.n` is 3")
  expect_cur_error(f(x, 4, 5), "argument", "unused")
  bend <- function(x) -x
  expect_identical(twice(x, 4)$a, c(-1, -2))
  rm(model)
  expect_cur_error(f(x, 4), "unsupported", "`model`")
})

check_no_leaks()
