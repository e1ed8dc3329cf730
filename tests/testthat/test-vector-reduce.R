data <- long_vectors()

test_that("reductions of a whole vector stay on the device", {
  expect_on_device(data,
    sum(x), sum(k), sum(flag), prod(1 + x / 1000), range(gaps, na.rm = TRUE), min(holes), max(0, x),
    range(holes, finite = TRUE), any(flag), all(flag), mean(holes, na.rm = TRUE), mean(flag),
    anyNA(x), anyNA(gaps), which.max(named), which.min(holes), weighted.mean(x, y),
    weighted.mean(holes, y, na.rm = TRUE),
    tolerance = last_digits
  )
})

test_that("a vector with no values left still gives its type to an extreme", {
  expect_r_answer(list(x = c(NA, NaN)), max(x, 1L, na.rm = TRUE), range(2L, x, na.rm = TRUE))
})

test_that("sums of integers overflow where R's do", {
  large <- matrix(c(.Machine$integer.max, 1L, 2L, 3L), 2)
  expect_r_answer(list(k = large), sum(k), weighted.mean(k, k), apply(k, 2, sum))
})

test_that("reductions of rows and columns stay on the device", {
  expect_on_device(data,
    rowSums(m), colSums(m), rowMeans(cube, dims = 2), colMeans(cube), max.col(m, "first"),
    max.col(m, "last"), apply(m, 1, max), apply(m, 2, mean), apply(m, 1, which.min),
    apply(m, 1, var), apply(m > 0, 1, sum), apply(m, 1, max, na.rm = TRUE),
    tolerance = last_digits
  )
})

test_that("a reduction has the same bits on every run", {
  x <- resident(withr::with_seed(1, rnorm(1e6) * 10^runif(1e6, -8, 8)))
  run <- as_cuda(function(x) to_host(list(sum(x), var(x), colSums(matrix(x, ncol = 2)))))
  expect_length(unique(replicate(10L, run(x), simplify = FALSE)), 1L)
})

test_that("it has those bits whether its vector is pending or stored", {
  x <- resident(data$x)
  pending <- x + x
  expect_length(unique(c(sum(pending), sum(pending), sum(cuda_eval(pending)))), 1L)
})

test_that("var(), sd(), cov() and cor() stay on the device", {
  expect_on_device(data,
    var(x), sd(m), var(x, y), cov(x, y), cor(x, y), cov(m), cor(m), cor(m, y), cor(x, host_x),
    tolerance = last_digits
  )
})

test_that("they lose nothing far from zero", {
  far <- lapply(data[c("x", "y", "m")], function(x) 1e9 + x)
  f <- function(x, y, m) list(var(x), sd(y), cor(x, y), cov(m), apply(m, 2, var))
  # The subtraction is exact, and R's own answer is better after it.
  expected <- do.call(f, lapply(far, function(x) x - 1e9))
  withr::local_options(cur.fallback = "error")
  expect_equal(to_host(do.call(as_cuda(f), lapply(far, resident))), expected, tolerance = 1e-12)
})

test_that("a constant has no variance at all, and no correlation", {
  values <- list(x = rep(0.1, long_length), y = data$y, m = matrix(1e9 + 0.1, long_length, 2))
  expect_on_device(values, var(x), sd(x), cov(x, y), cov(m), apply(m, 2, var))
  expect_r_answer(values, cor(x, y), cor(m))
})

test_that("missing values follow `use`", {
  expect_on_device(data,
    var(holes), sd(holes, na.rm = TRUE), cor(holes, gaps), cov(holes, gaps, use = "complete.obs"),
    cor(holes, gaps, use = "pairwise.complete.obs"), var(holes, gaps, use = "na.or.complete"),
    cor(x, y, use = "all.obs"), cor(cbind(holes, x), use = "pairwise.complete.obs"),
    tolerance = last_digits
  )
  expect_r_answer(data, fails(cor(holes, x, use = "all.obs")), var(replace(x, 1, Inf)))
})

check_no_leaks()
