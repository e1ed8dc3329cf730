test_that("a saved result gains the columns that it lacks, as NA, and keeps its own", {
  saved <- readRDS(test_path("fixtures", "results-1.rds"))
  for (class in names(added_columns)) {
    old <- Find(function(result) inherits(result, class), saved)
    new <- upgrade_result(old, class)
    expect_identical(as.list(new)[names(old)], as.list(old)[names(old)])
    expect_identical(lapply(as.list(new)[-seq_along(old)], unique), added_columns[[class]])
    expect_identical(upgrade_result(new, class), new)
    expect_named(upgrade_result(old[0, ], class), names(new))
  }
})

saved_by_0_3_0 <- function() readRDS(test_path("fixtures", "saved-0.3.0.rds"))

test_that("kernels, modules and functions that 0.3.0 saved still run", {
  saved <- saved_by_0_3_0()
  x <- to_device(4L)
  saved$kernel(x, .grid = 1, .block = 1)
  saved$module$add(x, .grid = 1, .block = 1)
  expect_identical(to_host(x), 13L)
  expect_identical(saved$whole(2:1, c(5, 6)), c(12, 10))
})

test_that("device vectors that 0.3.0 saved keep their values", {
  saved <- saved_by_0_3_0()
  expect_identical(to_host(saved$vector + 1), c(a = 3, b = -3, c = 7))
  expect_identical(to_host(saved$dates > as.Date("2020-01-01")), c(FALSE, TRUE))
  expect_identical(to_host(as_cuda(saved$dates)), as.Date("2020-01-01") + 0:1)
  expect_identical(to_host(saved$frame[2, ]), data.frame(k = 1:2, f = factor(c("p", "q")))[2, ])
})

test_that("copies from as_cuda() that 0.3.0 saved stay on the device", {
  saved <- saved_by_0_3_0()
  x <- c(1, -2, 3)
  result <- saved$copy(as_cuda(x))
  expect_true(is_cuda(result))
  expect_equal(to_host(result), c(sum(dnorm(c(1, 3))), 1, 0, 3))
  expect_equal(saved$copy(x), to_host(result))
  expect_identical(saved$generic(as_cuda(x)), 1)
})

test_that("device versions that 0.3.0 saved give R's answer", {
  calls <- alist(
    pmax(x, 0), c(0, x), max(0, x), ifelse(x > 0, x, 0), ifelse(test = x > 0, 1, no = 2), dnorm(x),
    outer(x, x), x %o% 1:2, sweep(m, 1, 1:2), apply(m, 1, sum), table(x), mad(x), rle(x),
    tapply(x, c(1, 1, 2), sum), m %*% m
  )
  plain <- list(x = c(1, -2, 3), m = matrix(1:4, 2))
  scope <- list2env(saved_by_0_3_0()$versions)
  for (call in calls) {
    for (values in list(plain, as_cuda(plain))) {
      expect_equal(to_host(eval(call, values, scope)), eval(call, plain), label = deparse1(call))
    }
  }
})
