test_that("to_host() reaches into lists, frames and attributes, and leaves the rest", {
  nest <- function(v) {
    list(a = v, b = list(NULL, v, "text"), c = structure(1, extra = v), d = data.frame(v = v))
  }
  expect_true(identical(to_host(nest(as_cuda(1:3))), nest(1:3)))
  expect_true(identical(to_host(as_cuda(iris)), iris))
  expect_true(identical(to_host(list(to_device(1:3))), list(1:3)))
  expect_true(identical(to_host(unclass(as_cuda(c(a = 1)))), c(a = 1)))
  fit <- lm(mpg ~ hp, mtcars)
  for (plain in list(NULL, 1:3, "a", sum, quote(a), globalenv(), fit, as.POSIXlt("2020-01-01"))) {
    expect_true(identical(to_host(plain), plain))
  }
})

test_that("as_cuda() refuses what a device vector cannot hold", {
  for (x in list("a", as.raw(1), NULL, globalenv())) {
    expect_cur_error(as_cuda(x), "argument")
  }
  expect_cur_error(as_cuda(1, "int"), "argument", "to_device")
})

test_that("to_device() and as_cuda() copy", {
  m <- matrix(c(1, 2, 3, 4), 2, dimnames = list(c("a", "b"), NULL))
  v <- as_cuda(m)
  buffer <- to_device(v)
  expect_identical(to_host(buffer), m)
  back <- as_cuda(buffer)
  cudaMemset(buffer, 0)
  expect_identical(to_host(list(v, back)), list(m, m))
  expect_identical(to_host(to_device(v + v, "float")), m + m)
  expect_identical(to_host(to_device(as_cuda(iris$Species))), iris$Species)
  expect_identical(to_host(to_device(unclass(as_cuda(1:3)))), 1:3)
})

each_form <- list(as_cuda, as_pending, function(x) unclass(as_cuda(x)))

test_that("a cuda_function takes device vectors and gives them back", {
  f <- cuda_function(function(x, y) x * y + 1)
  x <- c(1, 2, 3)
  for (form in each_form) {
    for (y in list(2, x, to_device(x), form(x))) {
      result <- f(form(x), y)
      expect_true(is_cuda(result))
      expect_identical(to_host(result), x * to_host(y) + 1)
    }
  }
  expect_identical(to_host(f(as_cuda(c(a = 1, b = 2)), 2)), c(a = 3, b = 5))
  expect_identical(cuda_function(function(x) sum(x))(as_cuda(x)), 6)
  parts <- cuda_function(function(x) list(a = x, b = x > 1))(as_cuda(x))
  expect_true(is_cuda(parts$a) && is_cuda(parts$b))
  expect_identical(to_host(parts), list(a = x, b = x > 1))
  expect_cur_error(f(as_cuda(factor(1:2)), 1), "argument", "factor")
})

test_that("options are priced and inverted on device vectors", {
  spot <- c(90, 100, 110, 120)
  expected <- black_scholes(spot, 100, 1, 0.05, 0.2, greeks = TRUE)
  type <- factor(c("call", "put", "call", "put"))
  price <- c(ifelse(type == "call", expected$call, expected$put)[1:3], -1)
  invert <- function(...) suppressWarnings(implied_vol(..., strike = 100, time = 1, rate = 0.05))
  for (form in each_form) {
    prices <- black_scholes(form(spot), 100, 1, 0.05, 0.2, greeks = TRUE)
    expect_true(all(vapply(prices, is_cuda, NA)))
    expect_identical(to_host(prices), expected)
    vol <- invert(form(price), spot, type = as_cuda(type))
    expect_true(is_cuda(vol))
    expect_identical(to_host(vol), invert(price, spot, type = type))
  }
  grid <- matrix(spot, 2)
  expect_identical(
    to_host(black_scholes(as_cuda(grid), 100, 1, 0.05, 0.2)), black_scholes(grid, 100, 1, 0.05, 0.2)
  )
  expect_identical(to_host(invert(10, as_cuda(grid))), invert(10, grid))
  table <- invert(as_cuda(price), spot, type = type, status = TRUE)
  expect_s3_class(table, "data.frame")
  expect_identical(as.character(table$status), c("ok", "ok", "ok", "below_intrinsic"))
  expect_cur_error(black_scholes(as_cuda(spot), 1, 1, 0, 1, greeks = 1:2), "argument", "greeks")
})

test_that("a kernel reads a device vector, and may not write to one", {
  twice <- cuda_kernel("__global__ void twice(const double *x, double *out) {
    out[threadIdx.x] = 2 * x[threadIdx.x];
  }")
  out <- cudaMalloc(3, "double")
  for (form in each_form) {
    x <- form(c(1, 2, 3))
    cudaMemset(out, 0)
    twice(x, out, .grid = 1, .block = 3)
    expect_identical(to_host(out), c(2, 4, 6))
    expect_cur_error(twice(out, x, .grid = 1, .block = 3), "argument", "to_device")
    expect_identical(to_host(x), c(1, 2, 3))
  }
  expect_cur_error(twice(as_cuda(1:3), out, .grid = 1, .block = 3), "argument", "int")
})

test_that("cudaMemcpy() copies from a device vector, and into one variable", {
  withr::local_options(cur.fallback = "error")
  values <- rep(c(1, 2), 10000)
  buffer <- cudaMalloc(length(values), "double")
  for (form in each_form) {
    cudaMemset(buffer, 0)
    cudaMemcpy(buffer, form(values))
    expect_identical(to_host(buffer), values)
    host <- numeric(3)
    cudaMemcpy(host, form(values), 2, src_offset = 1)
    expect_identical(host, c(2, 1, 0))
  }
  x <- as_cuda(c(a = 7, b = 8, c = 9))
  old <- x
  pending <- x + x
  cudaMemcpy(x, buffer, 2)
  expect_identical(to_host(x), c(a = 1, b = 2, c = 9))
  expect_identical(unname(to_host(c(old, pending))), c(7, 8, 9, 14, 16, 18))
})

test_that("saved vectors keep their values, in an R with or without cur", {
  path <- withr::local_tempfile()
  x <- as_cuda(c(a = 1, b = 2))
  saveRDS(list(x + x, as_cuda(iris)), path)
  expect_identical(to_host(readRDS(path)), list(c(a = 2, b = 4), iris))
  seen <- callr::r(args = list(path), function(path) {
    saved <- readRDS(path)
    list(sum(saved[[1]]), nlevels(saved[[2]]$Species), isNamespaceLoaded("cur"))
  })
  expect_identical(seen, list(6, 3L, FALSE))
})

test_that("vectors go to workers and come back", {
  cl <- local_cluster(1)
  x <- as_cuda(c(1, 2))
  double <- eval(quote(function(x) cur::as_cuda(x) + x), globalenv())
  expect_identical(to_host(parallel::clusterCall(cl, double, x + x)), list(c(4, 8)))
})

check_no_leaks()
