# stats::filter() and acf().

test_that("moving sums are R's", {
  expect_on_device(
    long_vectors(),
    stats::filter(x, 1:5), stats::filter(x, 1:4 / 10), stats::filter(holes, 1:3, sides = 1),
    stats::filter(x, 1:6, circular = TRUE), stats::filter(k, 1:6, sides = 1, circular = TRUE),
    stats::filter(ts(x, 2000, frequency = 12), 2),
    mean(stats::filter(x, rep(0.1, 300)), na.rm = TRUE),
    tolerance = last_digits
  )
  expect_r_answer(
    long_vectors(),
    stats::filter(m, 1:3), fails(stats::filter(x, c(1, NA))),
    stats::filter(replace(x, 9, Inf), 0:2),
    tolerance = last_digits
  )
})

test_that("recursive filters are R's", {
  expect_on_device(
    long_vectors(),
    stats::filter(x, 0.9, "recursive"), stats::filter(x, 1, "r"),
    stats::filter(x, -0.9999, "r", init = 7), stats::filter(x, c(0.5, -0.3, 0.2), "r", init = 1:3),
    stats::filter(k, 1.001, "r") / 1e5, stats::filter(x * 0, 0.99, "r", init = 1),
    x - stats::filter(x, 0.5, "r"), stats::filter(x, 0.5, "r") > stats::filter(y, 1:3),
    2 > ts(x) & flag,
    tolerance = 1e-11
  )
  expect_r_answer(
    long_vectors(),
    stats::filter(holes, 0.5, "r"), stats::filter(x, 2, "r"), stats::filter(m, 0.5, "r"),
    ts(x) + ts(y, 2), -ts(x), ts(x) + named, ts(k) + ts(k), ts(x) + 1:2,
    stats::filter(x, c(3, -3, 1), "r"), stats::filter(x, rep(0.001, 100), "r"),
    tolerance = 1e-9
  )
})

test_that("autocorrelations are R's", {
  expect_on_device(
    long_vectors(),
    acf(x, plot = FALSE), acf(y, 3, "covariance", plot = FALSE, demean = FALSE),
    acf(k, 0, plot = FALSE), acf(holes, 5, plot = FALSE, na.action = na.pass),
    acf(ts(x, frequency = 4), 9, plot = FALSE), complete.cases(holes),
    complete.cases(cbind(holes, gaps)), complete.cases(holes, gaps),
    complete.cases(data.frame(holes, k)),
    tolerance = last_digits
  )
  expect_r_answer(
    long_vectors(),
    acf(m, 4, plot = FALSE), fails(acf(holes, plot = FALSE)), acf(x * 0, 2, plot = FALSE),
    pacf(x, 3, plot = FALSE), ccf(x, y, 3, plot = FALSE),
    tolerance = last_digits
  )
  expect_gains(
    acf(x + 1, 5, plot = FALSE)$acf, sum(stats::filter(x, 1:3), na.rm = TRUE), data = long_vectors()
  )
})
