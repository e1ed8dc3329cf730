# Matrices for the tests of factorisations, and measures of error.

normal_matrix <- function(rows, columns = rows) matrix(stats::rnorm(rows * columns), rows)

# Its singular values fall evenly, on a logarithmic scale, from 1 to 1 / `condition`.
conditioned <- function(rows, columns, condition, is_symmetric = FALSE) {
  u <- qr.Q(qr(normal_matrix(rows, columns)))
  v <- if (is_symmetric) u else qr.Q(qr(normal_matrix(columns)))
  x <- u %*% (condition^-seq(0, 1, length.out = columns) * t(v))
  if (is_symmetric) (x + t(x)) / 2 else x
}

square_matrices <- function(n = 110) {
  withr::with_seed(1, {
    a <- normal_matrix(n)
    labels <- list(paste0("r", 1:n), paste0("c", 1:n))
    spd <- crossprod(a) / n + diag(n)
    list(
      a = a, spd = spd, b = normal_matrix(n, 3), v = stats::rnorm(n), upper = chol(spd),
      named = `dimnames<-`(spd, labels), whole = matrix(sample(-9:9, n * n, TRUE), n),
      host_a = a, host_v = stats::rnorm(n), host_b = `colnames<-`(normal_matrix(n, 2), c("p", "q"))
    )
  })
}

relative_error <- function(actual, expected) {
  max(abs(to_host(actual) - expected)) / max(abs(expected))
}

# `f` of device vectors, as plain R. A fallback is an error.
on_device_only <- function(f, ...) {
  withr::local_options(cur.fallback = "error")
  to_host(do.call(as_cuda(f), lapply(list(...), resident)))
}

# R's error, word for word, on device vectors and inside with_cuda().
expect_r_error <- function(f, ...) {
  said <- function(f, values) tryCatch(do.call(f, values), error = conditionMessage)
  expected <- said(f, list(...))
  expect_type(expected, "character")
  expect_identical(said(as_cuda(f), lapply(list(...), resident)), expected)
  withr::local_options(cur.threshold = 1000)
  expect_identical(said(as_cuda(f), list(...)), expected)
}
