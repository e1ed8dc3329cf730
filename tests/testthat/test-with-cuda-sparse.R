# Matrix's sparse products, and its generics for R's own functions.

skip_if_not_installed("Matrix")

sparse_data <- function() {
  withr::with_seed(1, {
    a <- Matrix::rsparsematrix(1500, 1100, nnz = 15000)
    named <- `dimnames<-`(a, list(paste0("r", 1:1500), paste0("c", 1:1100)))
    list(
      a = a, named = named, u = rnorm(1500), v = rnorm(1100), left = normal_matrix(3, 1500),
      right = `colnames<-`(normal_matrix(1100, 2), c("p", "q"))
    )
  })
}

sparse_products <- function(code, data) {
  withr::local_options(cur.threshold = 1000)
  launched <- cuda_profile(eval(call("with_cuda", substitute(code)), data, parent.frame()))$name
  sum(launched %in% c("cuSPARSE", "sparse product"))
}

test_that("a product with a dense vector or matrix is Matrix's", {
  data <- sparse_data()
  codes <- alist(
    a %*% v, named %*% right, u %*% named, left %*% a, Matrix::crossprod(named, u),
    Matrix::crossprod(t(left), named), Matrix::crossprod(u, a), Matrix::tcrossprod(a, t(right)),
    Matrix::tcrossprod(t(right), named), a %*% seq_along(v), Matrix::crossprod(a, a %*% v),
    as.vector(a %*% v), as.numeric(a %*% right), as.matrix(named %*% right), (a %*% v)[3:4, 1],
    a %*% replace(v, 3, NA), a %*% v + 1
  )
  for (code in codes) {
    expected <- eval(code, data)
    withr::with_options(list(cur.threshold = 1000), actual <- eval(call("with_cuda", code), data))
    expect_equal(actual, expected, tolerance = last_digits, label = deparse1(code))
    expect_gt(eval(bquote(sparse_products(.(code), data))), 0)
  }
})

test_that("so is each of a loop's products, and none changes another", {
  data <- sparse_data()
  code <- quote(lapply(1:3, function(i) {
    list(a %*% (v * i), a %*% matrix(c(v, i * v), 1100), named %*% (v * i), a %*% (v > i - 2))
  }))
  actual <- withr::with_options(list(cur.threshold = 1000), eval(call("with_cuda", code), data))
  expect_equal(actual, eval(code, data), tolerance = last_digits)
  expect_true(methods::validObject(actual[[3]][[1]]))
  expect_null(attributes(actual[[3]][[1]]@x))
})

test_that("a method of the user's comes first, from the moment that it is set", {
  answers <- callr::r(args = list(sparse_data()), function(data) {
    library(Matrix)
    options(cur.threshold = 1000)
    a <- data$a
    both <- function(i) list(a %*% (data$v * i), crossprod(a, data$u * i))
    classes <- function() vapply(cur::with_cuda(both(2)), function(x) class(x)[[1]], "")
    before <- replicate(3, classes())
    for (name in c("%*%", "crossprod")) {
      methods::setMethod(name, c("dgCMatrix", "numeric"), function(x, y) "mine", globalenv())
    }
    list(before = unique(c(before)), after = classes())
  })
  expect_identical(answers, list(before = "dgeMatrix", after = c("character", "character")))
})

test_that("any other is left to Matrix", {
  data <- sparse_data()
  expect_identical(sparse_products(list(Matrix::crossprod(a), a %*% Matrix::t(a)), data), 0L)
  withr::local_options(cur.threshold = 1000)
  said <- function(code) tryCatch(code, error = conditionMessage)
  expect_identical(said(with_cuda(data$a %*% data$u)), said(data$a %*% data$u))
  # Before R 4.4 this is an error.
  expect_equal(
    said(with_cuda(base::crossprod(data$a, data$u))), said(base::crossprod(data$a, data$u))
  )
})

test_that("a matrix is uploaded and transposed once, and a changed one again", {
  withr::local_options(cur.threshold = 1000)
  a <- sparse_data()$a
  v <- rnorm(1100)
  plain <- a
  profile <- cuda_profile(with_cuda(for (i in 1:5) total <- sum(as.vector(a %*% v))))
  expect_identical(sum(profile$name %in% c("cuSPARSE", "sparse product")), 6L)
  expect_lt(sum(profile$bytes[profile$kind == "h2d"]), 15000 * 12 * 1.5)
  expect_identical(a, plain)
  a@x[1] <- plain@x[1] <- 100
  expect_equal(with_cuda(a %*% v), plain %*% v)
  a@i[1] <- plain@i[1] <- 0L
  expect_equal(with_cuda(a %*% v), plain %*% v)
})

test_that("rows are reached through Matrix's generics, but not past a method", {
  seen <- callr::r(function() {
    library(cur)
    library(Matrix)
    options(cur.threshold = 1000)
    a <- matrix(rnorm(120^2), 120)
    run <- function() list(t(a * 2), chol(crossprod(a) + diag(120)), solve(a), colSums(a))
    found <- with_cuda(run())
    failure <- function(code) tryCatch(code, error = conditionMessage)
    is_same_error <- identical(failure(with_cuda(t(a + a[-1, ]))), failure(t(a + a[-1, ])))
    setMethod("t", "matrix", function(x) "the user's")
    list(
      on_device = vapply(found, is_cuda, NA), is_equal = all.equal(found[-1], run()[-1]),
      own = with_cuda(t(a * 2)), is_same_error = is_same_error
    )
  })
  expect_identical(seen$on_device, c(TRUE, TRUE, TRUE, FALSE))
  expect_identical(seen[-1], list(is_equal = TRUE, own = "the user's", is_same_error = TRUE))
})
