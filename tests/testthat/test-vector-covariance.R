data <- long_vectors()
data$gappy <- cbind(data$m, d = data$holes, e = data$gaps)
data$frame <- data.frame(x = data$x, k = data$k, flag = data$flag)

test_that("covariances of matrices and data frames stay on the device", {
  expect_on_device(data,
    var(m), cov(m, y), cor(x, m), cor(m, unname(m[, 1:2])), cov(m[, 1, drop = FALSE]), cov(frame),
    cor(frame), var(frame), cor(frame, m), cov(host_x, frame), cor(m > 0),
    tolerance = last_digits
  )
})

test_that("missing values follow `use`", {
  for (use in c("everything", "complete.obs", "na.or.complete", "pairwise.complete.obs")) {
    expect_on_device(c(data, host_use = use),
      cov(gappy, use = host_use), cor(gappy, use = host_use), cor(m, gappy, host_use),
      cov(gappy, holes, host_use),
      tolerance = last_digits
    )
  }
  expect_on_device(data, var(gappy, na.rm = TRUE), cor(m, use = "all.obs"), tolerance = last_digits)
  expect_r_answer(data, fails(cor(gappy, use = "all.obs")))
})

test_that("a column with NaN gives NA, and one with an infinity NaN", {
  for (special in c(NaN, Inf)) {
    x <- replace(matrix(c(1, 2, 3, 2, 4, 6), 3), 1, special)
    expect_true(identical(as_cuda(cov)(resident(x)), cov(x)))
  }
})

test_that("pairs with few rows, or far from their columns' means, give R's answer", {
  sparse <- cbind(c(1, 2, 4, NA, NA), c(NA, NA, 3, 1, 5), NA, c(1e9 + 0:2 / 7, 1, 2))
  values <- list(x = sparse, y = sparse[, 1:3])
  expect_r_answer(values,
    cov(x, use = "pairwise"), cor(x, use = "pairwise"), cor(y, use = "pairwise"),
    fails(cov(x, use = "complete")), cov(x, use = "na.or.complete"),
    cov(y[, 1:2], use = "complete"),
    tolerance = last_digits
  )
})

test_that("a large result stays on the device, and a small one is plain R", {
  wide <- list(s = data$s, gappy = replace(data$s, c(5, 700), NA))
  expect_on_device(wide,
    cov(s), cor(s), cor(gappy), cor(gappy, use = "pairwise"), cov(s, gappy, "complete"),
    tolerance = last_digits
  )
  large <- as_cuda(cor)(resident(data$s))
  expect_true(is_cuda(large))
  expect_identical(to_host(large), t(to_host(large)))
  expect_false(is_cuda(as_cuda(cor)(resident(data$m))))
})

test_that("floats are taken in double", {
  rounded <- resident(data$m, "float")
  expect_equal(as_cuda(cov)(rounded), cov(to_host(rounded)), tolerance = last_digits)
})

check_no_leaks()
