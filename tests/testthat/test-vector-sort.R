data <- c(long_vectors(), withr::with_seed(2, list(
  f = factor(sample(c(letters, NA), long_length, TRUE), rev(letters)),
  day = .Date(as.double(sample(c(1:99, NA), long_length, TRUE)))
)))

test_that("sort() and order() are R's at every size, down to the sign of a zero", {
  expect_on_awkward_inputs(1 / sort(x), order(x, decreasing = TRUE, na.last = FALSE))
})

test_that("they follow `decreasing` and `na.last`, and keep NA apart from NaN", {
  expect_on_awkward_inputs(
    sort(x), sort(x, TRUE, TRUE), sort(x, na.last = FALSE), order(x), order(x, na.last = NA),
    order(x, decreasing = TRUE, method = "shell"),
    sizes = few_sizes
  )
})

test_that("order() takes several keys, from the device or the host", {
  expect_on_device(data,
    order(k, -x), order(gaps, flag, holes, decreasing = TRUE), order(host_flag, k), order(f, day),
    order(gaps, holes, decreasing = c(TRUE, FALSE), method = "radix"), order(m),
    order(gaps, holes, na.last = NA), order(k * 0L, k * 0)
  )
  expect_r_answer(data,
    fails(order(k, x[-1])), order(k, as.character(f)), fails(order(x, method = "none"))
  )
})

test_that("sort() keeps names, levels and classes", {
  expect_on_device(data,
    sort(named), sort(round(named), decreasing = TRUE), sort(f), sort(f, na.last = TRUE), sort(day),
    sort(m), sort(x, method = "quick"), rev(sort(flag))
  )
  expect_r_answer(data, sort(x, partial = 9), sort(k, index.return = TRUE), fails(sort(x, NA)))
})

test_that("floats are sorted as they are stored", {
  x <- resident(c(data$holes, -0, Inf), "float")
  expect_identical(to_host(sort(x, TRUE, TRUE)), sort(to_host(x), TRUE, TRUE))
  expect_identical(to_host(as_cuda(rank)(x)), rank(to_host(x)))
})

test_that("rank() follows each rule for ties and for missing values", {
  expect_on_awkward_inputs(
    rank(x), rank(x, ties.method = "first"), rank(x, FALSE, "last"), rank(x, "keep", "min"),
    rank(x, NA, "max"),
    sizes = few_sizes
  )
  expect_on_device(data, rank(round(named)), rank(f), rank(day[1:99]), rank(m))
  expect_r_answer(data, sort(rank(k, ties.method = "random")), fails(rank(k, ties.method = "m")))
})

test_that("Spearman's coefficient ranks on the device", {
  expect_on_device(data,
    cor(x, k, method = "spearman"), cov(holes, y, method = "spearman"), cor(m, method = "spearman"),
    cor(holes, gaps, "pairwise", "spearman"), cor(cbind(m, holes), gaps, "complete", "spearman"),
    cor(data.frame(x, k), host_x, method = "spearman"),
    tolerance = last_digits
  )
})

test_that("is.unsorted() looks at neighbours on the device", {
  expect_on_device(data, is.unsorted(x), is.unsorted(sort(k)), is.unsorted(sort(k), FALSE, TRUE))
  expect_r_answer(data, is.unsorted(holes), is.unsorted(holes, na.rm = TRUE))
})

test_that("medians and quantiles are R's, by sorting or by selection", {
  expect_on_awkward_inputs(
    median(x), median(x, na.rm = TRUE), quantile(x, c(0, 0.01, 0.5, 0.5, 0.99, 1), na.rm = TRUE),
    sizes = c(few_sizes, 2^18 + 1:2, 1e6)
  )
  x <- resident(rnorm(3e5), "float")
  expect_identical(quantile(x, 0:15 / 15), quantile(to_host(x), 0:15 / 15))
})

test_that("every type of quantile stays on the device, as do IQR() and mad()", {
  expect_on_device(data,
    lapply(1:9, function(type) quantile(x, c(0, 0.1, 0.5, 1), type = type)), quantile(named),
    quantile(gaps, 0.3, TRUE, FALSE, 1), quantile(x, 1:99 / 100, digits = 2), quantile(m, 1L),
    quantile(x, c(NA, 0.5)), quantile(x, numeric()), fails(quantile(holes)), fails(quantile(x, 2)),
    IQR(k), IQR(holes, TRUE, 6), mad(x), mad(holes, na.rm = TRUE), mad(x, low = TRUE), median(named)
  )
  expect_r_answer(data, median(day, na.rm = TRUE), fails(median(f)), quantile(ordered(k), type = 1))
})

test_that("summary() and a trimmed mean stay on the device", {
  expect_on_device(data,
    summary(x), summary(holes), summary(gaps, quantile.type = 1), summary(named),
    mean(x, trim = 0.1), mean(holes, 0.25, TRUE), mean(k, 0.49999), mean(m, trim = 1e-9),
    tolerance = last_digits
  )
  expect_r_answer(data,
    mean(holes, 0.1), mean(k, 0.5), fails(mean(x, c(0.1, 0.2))), summary(x * NA)
  )
})

test_that("a long buffer is sorted, masked and ranked on the device", {
  values <- rep(data$holes, 30)
  x <- to_device(values)
  mask <- to_device(values > 2)
  expect_identical(sort(x, decreasing = TRUE), sort(values, decreasing = TRUE))
  expect_true("sort" %in% cuda_profile(sort(x))$name)
  expect_lt(downloaded_bytes(middle <- median(x, na.rm = TRUE)), length(x))
  expect_identical(middle, median(values, na.rm = TRUE))
  expect_identical(quantile(x, 0.9, TRUE, type = 2), quantile(values, 0.9, TRUE, type = 2))
  expect_lt(downloaded_bytes(large <- x[mask]), length(x))
  expect_identical(large, values[values > 2])
  expect_lt(downloaded_bytes(x[mask] <- 0), length(x))
  expect_identical(to_host(x), replace(values, values > 2, 0))
})

test_that("none of that needs a compiler, nor does a sample", {
  found <- in_new_session(function() {
    for (name in c("compile_program", "find_toolchain")) {
      utils::assignInNamespace(name, function(...) stop("compiling"), "cur")
    }
    x <- cuda_sample(3e5)
    mask <- to_device(seq_len(3e5) <= 7)
    x[mask] <- x[mask]
    c(sort(x)[[9]], median(x), quantile(x, 1), quantile(x, 0, type = 1), length(cuda_sample(99, 3)))
  })
  expect_equal(unname(found), c(9, 150000.5, 3e5, 1, 3))
})

check_no_leaks()
