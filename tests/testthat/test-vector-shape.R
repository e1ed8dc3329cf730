data <- long_vectors()

test_that("repeating and differencing stay on the device", {
  expect_on_device(data,
    rep(x, 2), rep(named, each = 2), rep(x, times = 1 + host_flag), rep_len(named, 30000),
    rep.int(named, 2), diff(x), diff(m, lag = 3)
  )
})

test_that("reshaping stays on the device", {
  expect_on_device(data,
    matrix(x, 100), matrix(x, ncol = 100, byrow = TRUE), as.matrix(named), drop(t(named)), t(m),
    array(x, c(20, 30, 20)), aperm(cube, c(2, 3, 1)), aperm(m)
  )
})

test_that("joining stays on the device", {
  expect_on_device(data,
    c(x, y), c(0, x), c(k, flag), c(first = named, y), c(x, y, x, y, x, y, x),
    cbind(x, y), cbind(1, m), rbind(x, second = y)
  )
})

test_that("binding to what has a method of its own uses that method", {
  values <- list(x = c(1, 2), host_frame = data.frame(a = 3:4, b = 5:6), host_series = ts(7:8))
  expect_r_answer(values,
    cbind(x, host_frame), rbind(x, host_frame), rbind(host_frame, x), cbind(x, host_series),
    rbind(new = x, host_frame, make.row.names = FALSE), cbind(x, c("a", "b")), rbind(x, list(1, 2)),
    cbind(x, factor(c("p", "q"))), cbind(x, x[] + 100000 + 200000 + 300000, 1, deparse.level = 2)
  )
})

test_that("outer(), sweep() and scale() stay on the device", {
  expect_on_device(data,
    outer(named, 1:2), x %o% c(a = 1, b = 2), outer(1:2, x, function(a, b) a - b),
    sweep(m, 2, c(1, 2, 3)), sweep(m, 1, y, "/"), scale(m),
    tolerance = last_digits
  )
})

test_that("odd arguments give R's answer, warning or error", {
  expect_r_answer(list(x = c(a = 1, b = NA, c = 3, d = 4), m = diag(2), two = 2),
    rep(x, each = NA), fails(rep(x, times = c(1, 2))), rep(x, each = two), rep_len(x, two),
    rep(x, 0), matrix(x, 3), matrix(x, c(rows = 2)), array(x, list(2, 2)), fails(aperm(m, c(1, 1))),
    fails(aperm(x)), fails(sweep(m, integer(), 1)), fails(max.col(m, c("first", "last"))),
    c(x, "text"), cbind(m, 1:3)
  )
})

test_that("a reduction over outer() builds no matrix", {
  x <- resident(data$x[1:3000])
  withr::local_options(cur.memory_limit = held()[["bytes"]] + 2^22, cur.fallback = "error")
  distances <- function(x) {
    apart <- abs(outer(x, x, "-"))
    list(rowSums(apart), sum(apart))
  }
  expect_equal(to_host(as_cuda(distances)(x)), distances(data$x[1:3000]), tolerance = last_digits)
})

test_that("the positions of a long vector are on the device, and of a short one plain", {
  positions <- as_cuda(function(x) seq_along(x) / 2)
  expect_true(is_cuda(positions(resident(data$x))))
  expect_identical(to_host(positions(resident(data$x))), seq_along(data$x) / 2)
  expect_identical(positions(resident(c(7, 7))), c(0.5, 1))
})

check_no_leaks()
