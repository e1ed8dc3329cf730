expect_on_buffers <- function(f, ..., tolerance = 0) {
  actual <- to_host(do.call(f, lapply(list(...), to_device)))
  expect_elements(actual, suppressWarnings(do.call(f, list(...))), tolerance, f, list(...))
}

test_that("every operator works on buffers, with R's result types", {
  grid <- expand.grid(i = edge_integers, j = edge_integers)
  for (name in setdiff(names(operator_labels), "!")) {
    expect_on_buffers(name, grid$i, grid$j, tolerance = if (name == "^") 1e-15 else 0)
  }
  expect_on_buffers("!", edge_doubles)
  expect_on_buffers("-", edge_logicals)
  expect_on_buffers("+", edge_logicals, c(0.5, NA, 2))
})

test_that("either operand can be an R value", {
  x <- to_device(c(a = 1, b = NA, c = 4))
  expect_identical(to_host(2 / x), c(a = 2, b = NA, c = 0.5))
  expect_identical(to_host(x > c(0L, 1L, 5L)), c(a = TRUE, b = NA, c = FALSE))
  m <- matrix(1:6, 2)
  expect_identical(to_host(to_device(m) * 2L), m * 2L)
  expect_identical(to_host(to_device(integer()) * 2L), integer())
  expect_match(format(to_device(1:2, "float") * 0.1), "float[2]", fixed = TRUE)
})

test_that("the Math group and is.na() work on buffers", {
  x <- to_device(edge_doubles)
  expect_on_buffers("abs", edge_integers)
  expect_on_buffers("sqrt", edge_integers)
  expect_on_buffers("is.na", edge_doubles)
  expect_on_buffers("is.finite", edge_doubles)
  expect_on_buffers("log10", c(1, 1000, NA))
  expect_elements(to_host(round(x, digits = 1)), round(edge_doubles, 1))
  expect_identical(to_host(log(to_device(c(8, 2)), base = 2)), c(3, 1))
})

test_that("int64 is exact, and overflows to NA", {
  big <- bit64::as.integer64(c("9007199254740993", "-9223372036854775807", NA, "-7"))
  x <- to_device(big)
  expect_identical(as.character(to_host(x - 1L)), c("9007199254740992", NA, NA, "-8"))
  expect_identical(as.character(to_host(x * x)), c(NA, NA, NA, "49"))
  exact <- cuda_function(function(x) list(x %% 10L, x > 0))(big)
  expect_identical(exact, list(bit64::as.integer64(c(3, 3, NA, 3)), c(TRUE, FALSE, NA, FALSE)))
})

test_that("cumulative functions agree with R at awkward sizes", {
  withr::local_seed(1)
  for (n in c(0, 1, 2047, 2049, 4097, 2^20 + 4099)) {
    expect_on_buffers("cumsum", sample(-1000:1000, n, replace = TRUE))
    expect_on_buffers("cumsum", runif(n), tolerance = 1e-15)
    expect_on_buffers("cummax", rnorm(n))
  }
  expect_on_buffers("cumprod", c(runif(5000, 0.9, 1.1), 0, Inf), tolerance = 1e-12)
  expect_on_buffers("cummin", c(3L, 5L, 1L, NA, 0L))
  expect_on_buffers("cumsum", c(TRUE, TRUE, NA, TRUE))
  expect_on_buffers("cumsum", c(1, Inf, 1, -Inf, 1))
  expect_identical(is.nan(to_host(cumsum(to_device(c(1, NA, NaN))))), logical(3))
  floats <- to_device(c(a = 2^24, b = 1, c = 1), "float")
  expect_identical(to_host(cumsum(floats)), c(a = 2^24, b = 2^24, c = 2^24 + 2))
})

test_that("an integer cumsum stays NA once it has overflowed", {
  x <- integer(20000)
  x[c(10, 9000, 9001)] <- c(.Machine$integer.max, 1L, -5L)
  expect_on_buffers("cumsum", x)
})

test_that("operands that a kernel cannot use are refused", {
  x <- to_device(1:4)
  expect_cur_error(x + 1:2, "argument", "^The right operand has 2 .*the left operand has 4")
  expect_cur_error("%s" + x, "argument", "^The left operand")
  expect_cur_error(x + NULL, "argument", "^The right operand")
  expect_cur_error(to_device(as.raw(1)) + 1, "argument", "raw")
  levels <- to_device(factor("a"))
  error <- expect_cur_error(levels + 1, "argument", "^The left operand.*factor.*before to_device")
  expect_identical(conditionCall(error)[[2L]], quote(levels))
  expect_cur_error(-levels, "argument", "^The operand has class")
  expect_cur_error(cumsum(to_device(Sys.Date())), "argument", "Date")
  expect_cur_error(cumsum(to_device(1, "int64")), "unsupported", "int64")
  expect_cur_error(round(x, "a"), "argument", "`digits`")
  expect_cur_error(trunc(x, 1), "argument", "takes only `x`")
  cudaFree(x)
  expect_cur_error(x + 1L, "handle", "freed")
  expect_cur_error(cumsum(x), "handle", "freed")
})

test_that("operators work again after a reset", {
  add <- function() to_host(cumsum(to_device(1:3) + 1L))
  add()
  cudaDeviceReset()
  expect_identical(add(), c(2L, 5L, 9L))
})

test_that("arguments of the Math group are matched as R matches them", {
  calls <- expression(
    log(base = 2, x), log(b = 2, x), log(2, x = x), log(base = y, x = x), log(base = y, x),
    log(x, y), log(y, x = x), round(x, d = 1), round(digits = y, x), round(digits = y, 1.2345),
    signif(y, x = x), sqrt(x = x), (function(...) log(...))(base = 2, x)
  )
  values <- list(x = c(8.125, 27.375), y = c(2, 3))
  for (call in calls) {
    # From the version that matches before it dispatches, R does not ask cur about `digits`.
    if (identical(call[[length(call)]], 1.2345) && is_matched_by_r("round")) next
    actual <- to_host(eval(call, lapply(values, to_device)))
    expect_equal(actual, eval(call, values), tolerance = 1e-15, label = deparse1(call))
  }
})

test_that("an operand with a class is refused on either side", {
  x <- to_device(1)
  point <- methods::setClass("Point", list(at = "numeric"), where = environment())
  for (other in list(table(1), structure(1, class = "money"), point(at = 1))) {
    expect_cur_error(x + other, "argument", "^The right operand")
    expect_cur_error(other < x, "argument", "^The left operand")
  }
  for (other in list(Sys.Date(), factor(1), as.difftime(1, units = "mins"), data.frame(a = 1))) {
    for (operands in list(list(x, other), list(other, x))) {
      if (getRversion() >= "4.3") {
        expect_cur_error(do.call("+", operands), "argument", "operand")
      } else {
        expect_warning(expect_error(do.call("+", operands), "non-numeric"), "Incompatible methods")
      }
    }
  }
})

test_that("results keep dim and dimnames", {
  m <- matrix(1:6 / 2, 2, dimnames = list(a = c("p", "q"), b = NULL))
  x <- to_device(m)
  twice <- cuda_function(function(a, b) a * b)
  results <- list(-x, 1 / x, 1:6 + x, x > m, round(x, 1), is.na(x), twice(2, x), twice(m, 2))
  for (result in results) expect_identical(attributes(host_value(result)), attributes(m))
})

check_no_leaks()
