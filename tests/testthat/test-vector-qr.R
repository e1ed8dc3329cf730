# qr() and its helpers, svd() and eigen().

tall_matrices <- function() {
  withr::with_seed(1, {
    x <- cbind(one = 1, a = rnorm(4001, 50), b = runif(4001), c = rexp(4001) * 1e6)
    list(
      x = x, y = rnorm(4001), ys = `colnames<-`(normal_matrix(4001, 3), c("p", "q", "r")),
      host_x = x[, 1:2], many = normal_matrix(700, 37), squat = normal_matrix(130, 100),
      square = normal_matrix(110), whole = matrix(sample(9L, 12000, TRUE), ncol = 3),
      single = matrix(rnorm(12000))
    )
  })
}

test_that("the decomposition is LINPACK's, signs and all", {
  expect_on_device(
    tall_matrices(),
    qr(x), qr(-x), qr(many), qr(squat), qr(square), qr(whole), qr(single), qr(x, tol = 1e-10),
    qr.Q(qr(x)), qr.R(qr(many)), qr.Q(qr(square)), qr.Q(qr(squat), complete = TRUE),
    qr.coef(qr(x), y), qr.coef(qr(x), ys), qr.resid(qr(x), ys), qr.fitted(qr(x), y),
    qr.fitted(qr(x), y, 2), qr.qy(qr(x), ys), qr.qty(qr(x), y), qr.resid(qr(host_x), ys),
    qr.solve(x, y), solve(qr(square), square[, 1]), qr.qty(qr(square), square),
    qr.resid(qr(squat), squat[, 1] + 1),
    tolerance = 1e-9
  )
})

test_that("R's own helpers take a decomposition from the device", {
  data <- tall_matrices()
  found <- to_host(qr(resident(data$x)))
  expect_equal(qr.X(found), data$x, tolerance = 1e-13)
  expect_equal(crossprod(qr.Q(found)), diag(4), tolerance = 1e-13)
})

test_that("dependent columns, missing values and pivots of zero are R's", {
  data <- tall_matrices()
  data$cells <- diag(3)[rep(1:3, each = 4000), ]
  expect_r_answer(
    data,
    qr(cbind(x, x[, 2] + x[, 3], y)), qr(cbind(0, x)), qr(cells), qr(t(many)),
    qr(diag(110) + square * 0), qr.coef(qr(cbind(x, 2, y)), ys), qr(x, tol = 0.1),
    qr(x, LAPACK = TRUE), qr(x * 1e160), fails(qr(replace(x, 9, NA))),
    fails(qr.resid(qr(x), replace(ys, 9, Inf))), qr.coef(qr(x), replace(ys, 9, NA)),
    fails(qr.qy(qr(x), y[-1])),
    tolerance = 1e-9
  )
})

test_that("the factors and the least squares are within a digit of R's, at any condition", {
  withr::local_seed(3)
  fit <- function(x, y) list(q = qr(x, tol = 0), b = lm.fit(x, y, tol = 0)$coefficients)
  for (shape in list(c(3000, 5), c(1500, 33), c(160, 100))) {
    for (condition in 10^c(0, 3, 6, 9, 12)) {
      x <- conditioned(shape[[1]], shape[[2]], condition)
      b <- rnorm(ncol(x))
      errors <- function(found) {
        q <- qr.Q(found$q)
        pmax(2e-16, c(
          relative_error(q %*% qr.R(found$q), x), max(abs(crossprod(q) - diag(ncol(x)))),
          max(relative_error(found$b, b), 1e-17 * condition)
        ))
      }
      y <- drop(x %*% b)
      ours <- if (condition <= 1e6) on_device_only(fit, x, y) else as_cuda(fit)(resident(x), y)
      ours <- to_host(ours)
      expect_lt(max(errors(ours) / errors(fit(x, y))), 10)
    }
  }
})

test_that("longley and polynomials are fitted as accurately as by R", {
  x <- cbind(1, as.matrix(datasets::longley[rep(1:16, 200), 1:6]))
  t <- seq(0, 1, length.out = 5000)
  for (x in list(x, outer(t, 0:5, "^"), outer(t, 0:9, "^"), outer(1 + t, 0:6, "^"))) {
    # Either may be lucky with one response.
    b <- outer(seq_len(ncol(x)), 1:8, function(i, j) 2 + sin(i * j)) / colMeans(x)
    y <- x %*% b
    for (fit in c(function(x, y) lm.fit(x, y)$coefficients, function(x, y) qr.coef(qr(x), y))) {
      expect_lt(max(abs(on_device_only(fit, x, y) / b - 1)), 10 * max(abs(fit(x, y) / b - 1)))
    }
  }
})

test_that("singular values and eigenvalues are R's, and their vectors are but for a sign", {
  data <- c(tall_matrices(), square_matrices()[c("spd", "named")])
  expect_on_device(
    data,
    lapply(svd(many), abs), lapply(svd(t(many)), abs), lapply(svd(square), abs),
    lapply(svd(squat, 3, 0), abs), lapply(svd(t(squat), 0, 2), abs), lapply(La.svd(ys), abs),
    svd(whole, 0, 0), svd(square, 0, 0), lapply(svd(single), abs),
    with(svd(ys), u %*% (d * t(v))), with(svd(t(squat)), u %*% (d * t(v))),
    lapply(eigen(spd), abs), class(eigen(spd)), eigen(named, only.values = TRUE),
    eigen(square, symmetric = TRUE)$values, abs(eigen(named)$vectors),
    tolerance = 1e-9
  )
  expect_r_answer(
    data,
    Mod(eigen(square)$values), fails(eigen(replace(spd, 1, NA))), fails(svd(replace(many, 1, Inf))),
    fails(eigen(squat)), svd(cbind(ys, 0))$d, svd(square * 0)$d, dim(svd(squat, 130)$u),
    svd(cbind(ys, ys))$d, svd(tcrossprod(square[, 1:5]))$d,
    tolerance = 1e-9
  )
})

test_that("a tall matrix's singular vectors have R's signs too", {
  expect_on_device(tall_matrices(), svd(ys), svd(many), tolerance = 1e-9)
})

test_that("the decompositions are accurate at any condition", {
  withr::local_seed(4)
  for (condition in 10^c(2, 6, 12)) {
    for (shape in list(c(4000, 6), c(500, 60), c(120, 120))) {
      x <- conditioned(shape[[1]], shape[[2]], condition)
      found <- on_device_only(function(x) svd(x), x)
      expect_lt(relative_error(found$d, svd(x)$d), 1e-14)
      expect_lt(relative_error(found$u %*% (found$d * t(found$v)), x), 1e-13)
      expect_lt(relative_error(crossprod(found$u), diag(ncol(x))), 1e-13)
    }
    spd <- conditioned(120, 120, condition, is_symmetric = TRUE)
    found <- on_device_only(function(x) eigen(x), spd)
    expect_lt(relative_error(found$values, eigen(spd)$values), 1e-14)
    expect_lt(relative_error(found$vectors %*% (found$values * t(found$vectors)), spd), 1e-13)
  }
})

test_that("the small values of a graded matrix have R's digits", {
  withr::local_seed(1)
  square <- matrix(rnorm(120^2), 120)
  scales <- 10^seq(12, -12, length.out = 120)
  graded <- (crossprod(square) + diag(120)) * outer(scales, scales)
  expect_identical(to_host(eigen(as_cuda(graded))$values), eigen(graded)$values)
  for (x in list(square * scales, t(square * scales))) {
    expect_identical(to_host(svd(as_cuda(x))$d), svd(x)$d)
  }
})

test_that("vectors that are not unique are R's inside with_cuda()", {
  expect_unchanged(eigen(diag(120) + 0.5), svd(diag(120) + 0.5))
  points <- withr::with_seed(1, matrix(rnorm(600), 150))
  data <- list(points = points, flat = tcrossprod(points), wide = normal_matrix(8, 2000))
  expect_unchanged(eigen(flat), svd(flat), svd(flat, 5, 0), data = data)
  expect_unchanged(
    sign(eigen(flat, only.values = TRUE)$values), kappa(flat, exact = TRUE),
    svd(t(wide)[, c(1:7, 1)])$u, prcomp(wide)$rotation,
    data = data, tolerance = 1e-9
  )
  expect_gains(abs(svd(flat, 4, 0)$u), data = data, tolerance = 1e-9)
  withr::local_options(cur.threshold = 1000)
  profile <- cuda_profile(with_cuda(cmdscale(dist(points), 3)))
  expect_lt(sum(profile$bytes[profile$kind == "d2h"]), 8 * 150^2)
})

test_that("a function that multiplies the vectors by draws gives R's sample", {
  spd <- withr::with_seed(7, exp(-4 * as.matrix(dist(runif(150)))))
  by_eigen <- function(s) with(eigen(s), vectors %*% (sqrt(values) * rnorm(nrow(s))))
  by_svd <- function(s) {
    parts <- svd(s)
    parts$u %*% (sqrt(parts$d) * stats::rnorm(nrow(s)))
  }
  data <- list(spd = spd, by_eigen = by_eigen, by_svd = by_svd)
  expect_unchanged(by_eigen(spd), by_svd(spd), data = data)
})
