# chol(), solve(), determinant() and their kin.

test_that("they give R's objects, with R's labels", {
  expect_on_device(
    square_matrices(),
    chol(spd), chol(named), chol(replace(spd, lower.tri(spd), NA)), chol(crossprod(whole)),
    chol2inv(upper), chol2inv(upper, 105), chol2inv(chol(named)),
    solve(a), solve(named), solve(a, b), solve(a, v), solve(named, host_v), solve(named, host_b),
    solve(whole, b), solve(host_a, b), solve(a, a), solve(spd, tol = 1e-5),
    backsolve(upper, v), backsolve(upper, host_b), backsolve(upper, b, transpose = TRUE),
    backsolve(spd, b, 104), backsolve(spd, v, upper.tri = FALSE), forwardsolve(t(upper), b),
    forwardsolve(spd, v, transpose = TRUE),
    determinant(a), determinant(-a), determinant(spd, FALSE), det(a / 6), det(whole / 30),
    tolerance = 1e-10
  )
})

test_that("plain matrices go to the device inside with_cuda()", {
  expect_gains(
    sum(log(diag(chol(spd)))), solve(a, v), det(spd), backsolve(chol(spd), v, transpose = TRUE),
    sum(chol2inv(chol(spd))), mahalanobis(t(b), v, spd), sum(cov2cor(spd)),
    data = square_matrices(), tolerance = 1e-10
  )
})

test_that("a usual call of chol() is like any other", {
  data <- square_matrices(131)
  data$semidefinite <- tcrossprod(data$a[, -1])
  for (turn in 1:2) {
    expect_unchanged(
      chol(spd + 0), chol(crossprod(a) + lower.tri(a)), chol(named + 0), chol(spd + 0, TRUE),
      chol(semidefinite + 0), chol(-spd), chol(x = crossprod(whole)),
      data = data, tolerance = 1e-9
    )
  }
})

test_that("a long product of short factors is made on the device", {
  data <- list(w = normal_matrix(400, 5), h = normal_matrix(5, 300))
  expect_gains(sum(w %*% h), sum(tcrossprod(w)), sum(crossprod(h)), data = data, threshold = 5e4)
})

test_that("a matrix that R refuses gives R's error", {
  data <- square_matrices()
  singular <- cbind(data$a[, -1], data$a[, 2])
  expect_r_error(chol, data$a + t(data$a))
  expect_r_error(chol, data$a[, -1])
  expect_r_error(solve, singular)
  expect_r_error(solve, cbind(data$a[, -(1:2)], 0, 1), data$v)
  expect_r_error(solve, cbind(data$a[, -1], rowSums(data$a[, -1])), data$v)
  expect_r_error(solve, data$a, data$v[-1])
  expect_r_error(function(a) solve(a, tol = 0.1), data$a)
  expect_r_error(backsolve, replace(data$upper, 1, 0), replace(data$v, 1:110, 0))
  expect_r_error(chol2inv, replace(data$upper, 1, 0))
  data$singular <- singular
  data$semidefinite <- tcrossprod(data$a[, -1])
  expect_r_answer(
    data,
    det(singular), may_fail(chol(semidefinite)), may_fail(solve(replace(a, 5, NA))),
    solve(a, replace(v, 3, Inf)), det(replace(a, 5, NaN)), backsolve(upper, replace(v, 9, NA)),
    chol(spd, pivot = TRUE), solve(a * 1e200, v), may_fail(chol(replace(spd, 1, Inf))),
    may_fail(chol(replace(spd, 111, NA))),
    tolerance = 1e-10
  )
})

test_that("errors are within a digit of R's, at any condition", {
  withr::local_seed(2)
  for (n in c(101, 257)) {
    for (condition in 10^c(1, 4, 8, 10, 12)) {
      a <- conditioned(n, n, condition)
      spd <- conditioned(n, n, condition, is_symmetric = TRUE)
      x <- normal_matrix(n, 5)
      anywhere <- function(f, ...) as_cuda(f)(resident(..1), ..2)
      run <- if (condition <= 1e10) on_device_only else anywhere
      solved <- run(function(a, b) solve(a, b), a, a %*% x)
      expect_lt(relative_error(solved, x), 10 * relative_error(solve(a, a %*% x), x))
      factor <- to_host(run(function(a, b) chol(a), spd, 0))
      expect_lt(
        relative_error(crossprod(factor), spd), 10 * relative_error(crossprod(chol(spd)), spd)
      )
    }
  }
})

test_that("a factorisation leaves its matrix as it was, and has the same bits on every run", {
  data <- lapply(square_matrices(300)[c("a", "spd", "b")], resident)
  before <- to_host(data)
  all <- as_cuda(function(a, spd, b) {
    list(chol(spd), solve(a, b), solve(a + 1), qr(a), svd(a), eigen(spd), svd(cbind(c(a), 1)))
  })
  first <- to_host(do.call(all, data))
  for (run in 1:3) expect_identical(to_host(do.call(all, data)), first)
  expect_identical(to_host(data), before)
})

test_that("floats are factorised in double", {
  data <- square_matrices()
  rounded <- as_cuda(data$a, "float")
  expect_equal(to_host(solve(rounded, data$v)), solve(to_host(rounded), data$v), tolerance = 1e-10)
})

test_that("diagonals, triangles, norms and Kronecker's product are R's", {
  data <- square_matrices()
  data$same <- `dimnames<-`(data$spd, rep(list(paste0("n", 1:110)), 2))
  expect_on_device(
    data,
    diag(a), diag(same), diag(same, names = FALSE), diag(named), diag(a[, 1:3]), diag(v),
    diag(v, 120, 130), diag(whole), `diag<-`(named, 0), `diag<-`(whole, v), `diag<-`(a > 0, NA),
    {
      diag(a) <- diag(a) + 1
      a
    },
    upper.tri(named), lower.tri(a, TRUE), a[upper.tri(a, diag = TRUE)], row(b), col(named),
    norm(a), norm(a, "I"), norm(whole, "f"), norm(a, "M"), norm(a, "1"), norm(a, "2"), norm(a * 0),
    isSymmetric(spd), isSymmetric(a), isSymmetric(same), isSymmetric(a[, -1]),
    isSymmetric(spd + 1e-17 * a), isSymmetric(spd + 1e-13 * a), isSymmetric(spd + 1e-9 * a, 1e-6),
    isSymmetric(replace(spd + 1e-17 * a, 2, spd[2] * (1 + 1e-11))),
    kronecker(b, host_b), kronecker(diag(2), a), whole %x% matrix(1:6, 2), kronecker(v, b),
    tolerance = last_digits
  )
  expect_r_answer(
    data,
    isSymmetric(named), isSymmetric(replace(spd, 1, NA)), norm(replace(a, 1, NA)),
    norm(a * 1e200, "F"), norm(a * 1e-200, "F") * 1e200, fails(`diag<-`(a, 1:2)), fails(norm(v)),
    kronecker(b, b, "+"), kronecker(host_b, b, make.dimnames = TRUE), kronecker(v, v),
    diag(v[1], ncol = 3), fails(diag(a, 2)), diag(`names<-`(a, seq_along(a))),
    fails(isSymmetric(v)), fails(determinant(v)),
    tolerance = last_digits
  )
  expect_gains(
    sum(diag(200) * 2), sum(a[lower.tri(a)]), sum(kronecker(b, b)), sum(row(a) * a),
    {
      s <- a * 2
      diag(s) <- 0
      sum(s)
    },
    data = data
  )
})

test_that("products of each with each are never -0, as R's are not", {
  data <- list(v = -as.double(0:199), k = 0:199, m = -diag(120))
  expect_on_device(
    data,
    1 / outer(v, -v), 1 / outer(v, k), 1 / (v %o% k), 1 / outer(v, -v, `*`),
    1 / kronecker(m, diag(2))
  )
})
