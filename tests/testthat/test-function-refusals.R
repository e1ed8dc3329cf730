test_that("an argument that is per element is never taken for the whole of itself", {
  centre <- function(x) mean(x)
  expect_refused(x - mean(x), "mean(x)", "one element at a time.*as_cuda\\(f\\)")
  expect_refused(sum(x / max(x, na.rm = TRUE)), "max(x, na.rm = TRUE)", "one element at a time")
  expect_refused(sum((x - mean(x))^2), "mean(x)", "one element at a time")
  expect_refused(centre(x), "mean(x)", "one element at a time")
  expect_refused(if (x > 0) sum(x) else x, "sum(x)", "one element at a time")
  expect_refused(x / length(x) + sum(x), "sum(x)", "one element at a time")
  expect_refused(sum(x, x), "sum(x, x)", "one value")
  expect_refused(sum(x, na.rm = x > 0), "x > 0", "TRUE or FALSE")
  expect_refused(x[1], "x[1]", "one element at a time")
  expect_refused(x[x > 0], "x[x > 0]", "one element at a time")
  for (name in c("length", "cumsum", "sd", "rev", "sort", "median", "seq_along", "nrow", "range")) {
    f <- as.function(c(formals(identity), call(name, quote(2 * x))))
    expect_cur_error(cuda_function(f), "unsupported", "as_cuda\\(f\\)")
  }
})

test_that("recursion and redefined functions are refused", {
  even <- function(n) if (n == 0) TRUE else odd(n - 1)
  odd <- function(n) if (n == 0) FALSE else even(n - 1)
  expect_refused(even(x), "even(n - 1)", "recursive")
  expect_refused(Recall(x), "Recall(x)", "not among")
  later <- cuda_function(function(x) exp(x))
  expect_identical(later(0), 1)
  exp <- function(x) 2^x
  expect_refused(exp(x), "exp(x)", "redefined")
  expect_cur_error(later(0), "unsupported", "redefined")
  expect_refused(x * 2, "x * 2", "redefined", env = list2env(list("*" = `+`)))
})

test_that("what has no meaning for one element is refused", {
  weights <- c(1, 2)
  lazy <- function(x, s = abs(x)) (x <- x + 1) / s
  circular <- function(a = b, b = a) a
  pair <- function(x) list(x, x)
  expect_refused(x + "1", '"1"', "gives text")
  expect_refused(x + nowhere, "nowhere", "not found")
  expect_refused(nowhere(x), "nowhere(x)", "no function")
  expect_refused(weights <<- x, "weights <<- x", "not among")
  expect_refused(names(x) <- 2, "names(x) <- 2", "only a variable")
  expect_refused(1:x, "1:x", "length is not known")
  expect_refused(runif(x), "runif(x)", "length is not known")
  expect_refused(if (x > 0) 1, "if (x > 0) 1", "without `else`")
  expect_refused(for (i in 1:2) x, "for (i in 1:2) x", "NULL")
  expect_refused(for (i in x) i, "x", "one element at a time")
  expect_refused(break, "break", "not inside a loop")
  expect_refused(repeat x, "f", "never returns")
  expect_refused(pair(x) + 1, "pair(x)", "gives a list")
  expect_refused(sqrt(x, 2), "sqrt(x, 2)", "unused argument")
  expect_refused(atan2(x), "atan2(x)", "missing")
  expect_refused(pmin(x, ), "pmin(x, )", "empty") # nolint: spaces_inside_linter.
  expect_refused(pair(x <- 1), "x <- 1", "cannot assign")
  expect_refused(lazy(x), "abs(x)", "that the body assigns to")
  expect_refused(circular(), "b", "depends on itself")
})

test_that("a variable that may be unset is refused", {
  y <- 1
  after_if <- function(x) {
    if (x > 0) y <- 2
    y
  }
  after_loop <- function(x) {
    for (i in seq_len(x)) x <- x + 1
    i
  }
  first_pass <- function(x) {
    for (i in 1:3) y <- y + x
    y
  }
  for (f in list(after_if, after_loop, first_pass)) {
    expect_cur_error(cuda_function(f), "unsupported", "may have no value")
  }
})

test_that("the limits on nesting and size hold, and are reached without harm", {
  nested <- function(depth, wrap, body = quote(x)) {
    for (i in seq_len(depth)) body <- wrap(body)
    as.function(c(formals(identity), body))
  }
  plus_one <- function(expr) call("+", expr, 1)
  expect_identical(cuda_function(nested(98L, plus_one))(0), 98)
  for (wrap in list(function(e) call("if", quote(x), 1, e), function(e) call("pmin", e, 1))) {
    expect_s3_class(cuda_function(nested(98L, wrap)), "cuda_function")
  }
  expect_cur_error(cuda_function(nested(101L, plus_one)), "unsupported", "more than 100 deep")
  expect_cur_error(cuda_function(nested(4000L, plus_one)), "unsupported", "more than 100 deep")
  doubling <- nested(60L, function(expr) call("+", expr, expr))
  expect_cur_error(cuda_function(doubling), "unsupported", "more than 20000")

  chain <- Reduce(function(inner, i) {
    force(inner)
    function(x) inner(x)
  }, 1:150, function(x) x)
  expect_cur_error(cuda_function(chain), "unsupported", "more than 100 deep")
  wide <- function_of("x", rep(list(quote(x)), 300L))
  expect_cur_error(cuda_function(wide), "unsupported", "more than 256")
})
