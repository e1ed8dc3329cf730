# A name means what it would in R, or the function is refused.

test_that("a call never passes over an argument that R would call", {
  link <- g <- function(x) x
  root <- function(x, link = sqrt) link(x)
  calling <- list(
    function(x, exp = sqrt) exp(x),
    function(x, link = plogis) link(x),
    function(x, link = function(y) 2 * y) link(x),
    function(x, link = stats::plogis) link(x),
    function(x, link = sqrt, y = link(x)) y,
    function(x) root(x),
    function(x) root(x, plogis),
    function(x, unknown = sqrt) unknown(x)
  )
  # They share a kernel, as each becomes a helper of one function.
  env <- list2env(stats::setNames(calling, LETTERS[seq_along(calling)]), parent = environment())
  calls <- lapply(sort(names(env)), function(name) call(name, quote(x)))
  expect_like_r(function_of("x", calls, env), 4, tolerance = 1e-15)
  for (f in list(function(x, exp = exp) exp(x), function(x) (link <- sqrt) + link(x))) {
    expect_cur_error(cuda_function(f)(4), "unsupported")
  }

  f <- cuda_function(function(x, g) 1 + g(x))
  expect_cur_error(f(1), "argument", "`g` is missing")
  expect_identical(f(4, sqrt), 3)
  enclosed <- function(g) function(x) g(x)
  expect_cur_error(cuda_function(enclosed()), "unsupported", "missing")
})

test_that("a call passes over numbers, and a field or a package's function is no variable", {
  model <- list(rate = 3, step = 2)
  pair <- c(5, 7)
  clamp <- function(x, min = 0, max = 1) max(min, min(x, max))
  grow <- function(x, rate = model$rate, step = model$step) (step <- step + 1) * rate * x
  qualified <- function(x, abs = sqrt) base::abs(x)
  shadowed <- function(x, abs) abs(x)
  expect_like_r(function(x) {
    floor <- 2
    list(clamp(x), clamp(x, max = 3), floor(x) * floor, grow(x), qualified(x), pair[-2] * x)
  }, c(-1.5, 0.5, 4))
  expect_like_r(function(x) shadowed(1, if (x > 0) 1 else 2), c(1, NA))
})

test_that("a qualified name is looked up, and an assignment by one is seen", {
  total <- 1
  expect_cur_error(cuda_function(function(x) base::pnorm(x)), "unsupported", "base::pnorm")
  expect_cur_error(cuda_function(function(x) {
    for (i in 1:2) x <- x + total + base::`<-`(total, 5)
    x
  }), "unsupported", "may have no value")
})

check_no_leaks()
