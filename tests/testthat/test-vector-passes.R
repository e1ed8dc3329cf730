test_that("a reduction is one launch", {
  data <- lapply(long_vectors()[c("x", "y", "m")], resident)
  tall <- resident(matrix(runif(4e5), ncol = 2))
  codes <- alist(sum(x), max(x * y), which.max(x), var(x), colSums(tall), crossprod(m, x - y))
  for (code in codes) {
    expect_identical(kernels_run(as_cuda(function() eval(code, data))()), 1L, label = deparse(code))
  }
})

test_that("pending results of one length share a kernel", {
  plain <- long_vectors()
  x <- resident(plain$x)
  formulas <- function(x) list(exp(x), exp(x) > 1, list(2L * (x > 0)), rev(x), x[1:100] + 1)
  results <- formulas(x)
  expect_identical(kernels_run(cuda_eval(results)), 2L)
  expect_equal(to_host(results), formulas(plain$x))
  expect_identical(kernels_run(to_host(formulas(x))), 2L)
  expect_equal(to_host(lapply(1:20, `*`, x)), lapply(1:20, `*`, plain$x))
})

test_that("reductions that are asked for together share a kernel, and give R's answers", {
  data <- long_vectors()
  together <- alist(
    c(sum(x * y), mean(x), top = max(x - y), min(y), sd(x), var(y), weighted.mean(x, y)),
    sum(x * y) / sum(y), list(mean(x^2), mean(x)^2 + 0 * x[[1]], mean(y))[-2]
  )
  run <- function(code) {
    do.call(as_cuda(function_with_body(code, c("x", "y"))), lapply(data[c("x", "y")], resident))
  }
  expect_identical(kernels_run(run(together[[1]])), 2L)
  expect_identical(kernels_run(run(together[[2]])), 1L)
  expect_each_r_answer(together, data, last_digits)
  expect_r_answer(
    data,
    c(sum(holes), max(holes), mean(k), sum(k), min(flag), sd(holes), sum(x[1:10]), mean(1:3)),
    c(sd(x + 1e9), var(m), sd(m), weighted.mean(holes, y), max(x[0])), c(sum(named), mean(named)),
    fails(c(mean(x), weighted.mean(x, m))),
    tolerance = 1e-6
  )
  expect_unchanged(
    c(sum(x), sum(x <- x * 2), sum(x)), c(mean(x), mean(misspelt)), c(sum(x), sum(letters)),
    c(sum(log(x)), max(sqrt(x))), c(mean(factor(k)), mean(x)),
    local({
      sum <- function(...) "mine"
      mean.numeric <- function(x) "also mine"
      c(sum(x), mean(x), mean(y), sum(y))
    }),
    data = data
  )
})

test_that("a value that is met again is stored on the way, and in a loop at once", {
  x <- resident(long_vectors()$x)
  y <- exp(x)
  expect_identical(kernels_run(c(sum(y), sum(y * 2))), 2L)
  expect_false(native(C_vector_info, y)$pending)
  u <- x
  smooth <- function(turns) {
    for (turn in seq_len(turns)) {
      old <- u
      u <<- (u + rev(u)) / 3
      max(abs(u - old))
    }
  }
  smooth(5)
  expect_identical(kernels_run(smooth(10)), 10L)
  # What is not met again is not stored.
  before <- held()
  for (turn in 1:5) sum(x * x)
  expect_identical(cuda_memory()$bytes, before[["bytes"]])
})

test_that("a sum has the same bits whether its elements were stored or not", {
  x <- resident(withr::with_seed(1, rnorm(5e6 + 77) * 10^runif(5e6 + 77, -20, 20)))
  y <- c(x, -x)
  for (values in list(x * 1, y * 1 + 0 * y + 0)) {
    expect_identical(sum(values), sum(cuda_eval(values)))
  }
})

test_that("thin products are fused, with the same bits either way", {
  data <- long_vectors()
  m <- resident(data$m)
  b <- c(0.1, 3, -7)
  centres <- data$s[1:5, 1:3]
  expect_identical(kernels_run(as_cuda(function() sum(exp(m %*% b)))()), 1L)
  expect_identical(kernels_run(as_cuda(function() cuda_eval(exp(m) %*% b))()), 1L)
  nearest <- as_cuda(function() max.col(2 * tcrossprod(m, centres), "first"))
  expect_identical(kernels_run(nearest()), 1L)
  product <- as_cuda(function(x) to_host(x %*% b))
  expect_identical(product(m / 3), product(cuda_eval(m / 3)))
  expect_on_device(
    c(data, list(host_b = b, centres = centres)),
    m %*% host_b, (m * 2) %*% host_b, sum(tcrossprod(m, centres)), colSums(m %*% t(centres)),
    t(m %*% t(centres)), crossprod(t(m), t(centres)), crossprod(m, k), crossprod(x, y), x %*% y,
    (m > 0) %*% 1:3, crossprod(m, holes), m[-1, -1] %*% centres[1:2, ], x %*% t(host_b),
    tolerance = last_digits
  )
})

test_that("the sums of a few groups are fused, for any number and order of groups", {
  data <- long_vectors()
  codes <- resident(data$k + 51L)
  expect_identical(kernels_run(reduce_groups(exp(resident(data$m)), codes, 101, "sum", FALSE)), 1L)
  for (count in c(1, 8, 9, 100, 256, 257)) {
    data$g <- withr::with_seed(1, sample(count, long_length, TRUE))
    expect_on_device(
      data, rowsum(m * 2, g), rowsum(k, sort(g)), tapply(x * y, g, mean), tapply(x, gaps, sum),
      rowsum(holes, g), tapply(holes, g, mean, na.rm = TRUE), rowsum(x / 0, g),
      rowsum(x, 2L * g), rowsum(m, g - 1L), tabulate(g, 7),
      tolerance = last_digits
    )
  }
})

check_no_leaks()

test_that("a thin product has R's labels", {
  labelled <- function(rows, columns, labels) matrix(seq_len(rows * columns) / 8, rows, , , labels)
  data <- list(
    a = labelled(600, 2, list(NULL, c("u", "v"))), b = labelled(2, 3, list(1:2, letters[1:3])),
    r = labelled(600, 2, list(1:600, NULL)), v = c(p = 1, q = 2)
  )
  expect_r_answer(
    data,
    a %*% b, r %*% b, r %*% v, a %*% v, v %*% t(r), crossprod(a), crossprod(r), crossprod(a, r),
    crossprod(r, a), tcrossprod(r, t(b)), tcrossprod(t(b), a), max.col(r %*% b, "first")
  )
})
