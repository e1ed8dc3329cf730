# Attaches functions as a package would. Tests run inside cur's namespace, so these belong to one.
local_masks <- function(..., .env = parent.frame()) {
  attach(list(...), name = "package:masks", warn.conflicts = FALSE)
  withr::defer(detach("package:masks"), .env)
}

at_top_level <- function(f) `environment<-`(f, globalenv())

test_that("attaching bit64 and bit, which mask `:` and xor(), changes nothing", {
  result <- in_new_session(function() {
    suppressMessages(library(bit64))
    f <- function(n) {
      s <- 0L
      for (i in 1:n) s <- s + xor(i > 1, FALSE) * i
      s
    }
    printed <- utils::capture.output(value <- cur::cuda_function(f)(4L))
    list(identical(`:`, base::`:`), value, printed, exists(".Random.seed", globalenv()))
  })
  expect_identical(result, list(FALSE, 9L, character(), FALSE))
})

test_that("an S4 generic stands for its default, unless it has another method for numbers", {
  result <- in_new_session(function() {
    suppressMessages(methods::setGeneric("pnorm", where = globalenv()))
    f <- `environment<-`(function(x) pnorm(x), globalenv())
    before <- cur::cuda_function(f)(0)
    methods::setMethod("pnorm", "numeric", function(q) 0, where = globalenv())
    list(before, tryCatch(cur::cuda_function(f), cur_unsupported_error = conditionMessage))
  })
  expect_identical(result[[1L]], 0.5)
  expect_match(result[[2L]], "redefined")
})

test_that("a package's wrapper stands for the function that it wraps", {
  local_masks(
    ifelse = function(...) base::ifelse(...), seq = function(...) base::seq(...),
    max = function(...) base::max(...), runif = function(...) stats::runif(...)
  )
  f <- at_top_level(function(x) {
    for (i in seq(1, 5, by = 2)) x <- max(x, ifelse(x > i, 0, i))
    x + (runif(1) > 1)
  })
  withr::local_seed(3)
  seed <- .Random.seed
  translated <- cuda_function(f)
  expect_identical(.Random.seed, seed)
  expect_identical(translated(c(0, 9)), c(5, 9))
})

test_that("a mask with another meaning, or a user's own, is refused", {
  local_masks(
    round = function(x, digits = 0) floor(x * 10^digits + 0.5) / 10^digits,
    exp = function(x) base::exp(pmin(x, 700)),
    sum = function(...) base::sum(..., na.rm = TRUE),
    rnorm = function(n, mean = 0, sd = 1) stats::rnorm(n, mean, sqrt(sd)),
    sqrt = at_top_level(function(x) base::sqrt(x))
  )
  for (body in expression(round(x), exp(x), sum(x), rnorm(1), sqrt(x))) {
    f <- as.function(c(formals(identity), body), globalenv())
    expect_cur_error(cuda_function(f), "unsupported", "redefined")
  }
})

check_no_leaks()
