# R's functions call generics such as as.matrix() and t(), which find a user's method for "matrix".

local_global_method <- function(name, method, frame = parent.frame()) {
  assign(name, method, globalenv())
  withr::defer(rm(list = name, envir = globalenv()), frame)
}

method_data <- function() {
  withr::local_seed(1)
  x <- matrix(rnorm(20000, 5), 5000)
  list(x = x, y = rnorm(5000), s = crossprod(matrix(rnorm(110^2), 110)) + diag(110))
}

test_that("a method for plain numbers is called wherever R calls it, and nowhere else", {
  data <- method_data()
  methods <- list(
    scale.matrix = function(x, ...) scale.default(x, apply(x, 2, median), apply(x, 2, mad)),
    solve.matrix = function(a, ...) solve.default(a + diag(nrow(a)), ...),
    t.matrix = function(x) 2 * t.default(x),
    as.matrix.matrix = function(x, ...) 2 * x,
    aperm.array = function(a, ...) 2 * aperm.default(a, ...),
    mean.numeric = function(x, ...) 7,
    sort.double = function(x, ...) x
  )
  with_method <- function(name) {
    local_global_method(name, methods[[name]])
    expect_unchanged(
      prcomp(x, scale. = TRUE)$sdev, mahalanobis(s, 0, s), coef(lm(y ~ x)), svd(x)$d, chol(s + 0),
      sweep(x + 0, 2, 1:4), median(y + 0), quantile(y + 0), scale(x),
      data = data, tolerance = 1e-10
    )
    expect_equal(to_host(as_cuda(chol)(as_cuda(data$s))), chol(data$s))
    expect_equal(to_host(median(as_cuda(data$y))), median(data$y))
  }
  for (name in names(methods)) with_method(name)
})

test_that("a registered method counts too, and is named as the reason", {
  data <- method_data()
  table <- baseenv()$.__S3MethodsTable__.
  table$as.matrix.matrix <- local(function(x, ...) 2 * x, globalenv())
  withr::defer(rm("as.matrix.matrix", envir = table))
  expect_unchanged(svd(x)$d, data = data)
  withr::local_options(cur.fallback = "error")
  expect_cur_error(median(as_cuda(rep(data$y, 4))), "unsupported", "as.matrix.matrix")
})

test_that("data with a method's name, and methods that R does not call, keep nothing in R", {
  local_global_method("t.matrix", diag(2))
  local_global_method("summary.numeric", function(object, ...) "own")
  expect_gains(median(y + 0), svd(x)$d, data = method_data())
})
