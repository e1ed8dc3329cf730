expect_as_on_host <- function(v, calls) {
  buffer <- to_device(v)
  for (call in calls) {
    expect_identical(eval(call, list(x = buffer)), eval(call, list(x = v)), label = deparse1(call))
  }
  expect_identical(to_host(buffer), v)
}

test_that("base functions give R's answer on vectors of every class", {
  calls <- expression(
    as.character(x), as.logical(x), as.double(x), as.integer(x), as.data.frame(x), data.frame(x),
    data.frame(a = x, b = x), summary(x), rep(x, 2), rep(x, each = 2), rep_len(x, 5), unique(x),
    duplicated(x), anyDuplicated(x), sort(x), sort(x, decreasing = TRUE), rev(x), na.omit(x),
    c(x, x), append(x, x), names(x), levels(x), split(x, c(1, 1, 2, 2))
  )
  more <- expression(as.list(x), sapply(x, is.na), order(x), factor(x), table(x))
  vectors <- list(
    c(a = 3, b = NA, c = 1, d = 3), c(TRUE, NA, FALSE, TRUE), factor(c("T", NA, "F", "T")),
    as.Date("2024-01-01") + c(3, NA, 1, 3), as.difftime(c(3, NA, 1, 3), units = "mins")
  )
  for (v in vectors) expect_as_on_host(v, c(calls, more))
  expect_as_on_host(bit64::as.integer64(c(3, NA, 1, 3)), calls)
  expect_as_on_host(bit64::as.integer64("9007199254740993"), expression(as.character(x)))
  expect_as_on_host(vectors[[4]], expression(as.Date(x), as.POSIXct(x), as.POSIXlt(x), diff(x)))
  expect_as_on_host(vectors[[5]], expression(as.double(x, units = "secs")))
})

test_that("base functions give R's answer on numbers and matrices", {
  calls <- expression(
    as.matrix(x), as.array(x), as.data.frame(x), as.complex(x), as.raw(x), t(x), diff(x), nchar(x),
    median(x), quantile(x, 0.3), cut(x, 2), summary(x), unique(x), scale(x), c(dist(x)),
    cbind(x, x), cbind(0, a = x), rbind(x, 1), rbind(x, x, deparse.level = 0), rep(x, times = x),
    dimnames(x), rownames(x), names(x), mapply(identity, x), outer(x, x),
    is.matrix(x), is.unsorted(x), rep.int(x, 2)
  )
  m <- matrix(c(4L, 2L, 6L, 1L, 5L, 3L), 2, dimnames = list(c("a", "b"), NULL))
  for (v in list(c(m), m, array(1:2, 2, list(c("a", "b"))))) expect_as_on_host(v, calls)
  expect_as_on_host(m, expression(apply(x, 1, sum), max.col(x, "first"), aperm(x), colnames(x)))
  expect_identical(
    as.data.frame(black_scholes(to_device(1:2), 1, 1, 0, 0.2)), black_scholes(1:2, 1, 1, 0, 0.2)
  )
})

test_that("comparisons look at the values", {
  one <- to_device(1)
  expect_identical(all.equal(one, to_device(2)), all.equal(1, 2))
  expect_identical(all.equal(list(one), list(to_device(2))), all.equal(list(1), list(2)))
  expect_true(all.equal(one, to_device(1.01), tolerance = 0.1))
  expect_length(waldo::compare(one, to_device(1)), 0)
  expect_match(waldo::compare(one, to_device(2)), "to_host")
})

test_that("a buffer's layout cannot change", {
  x <- to_device(c(a = 1, b = 2))
  changes <- expression(
    names(x) <- c("c", "d"), dim(x) <- 1:2, dimnames(x) <- list(1:2), length(x) <- 1,
    levels(x) <- "a", unname(x)
  )
  for (change in changes) expect_cur_error(eval(change), "unsupported", "to_host")
  dim(x) <- NULL
  expect_identical(to_host(x), c(a = 1, b = 2))
})

check_no_leaks()
