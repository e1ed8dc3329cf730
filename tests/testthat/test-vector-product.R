data <- long_vectors()

test_that("products stay on the device", {
  values <- c(data, list(host_b = c(0.5, -1, 2), host_s = t(data$s)))
  expect_on_device(values,
    m %*% (1:3), m %*% host_b, x %*% m, x %*% y, host_x %*% m, s %*% host_s, host_s %*% s,
    crossprod(m), crossprod(m, x), crossprod(host_x, m), tcrossprod(s), tcrossprod(m, m[1:8, ]),
    crossprod(k), crossprod(flag, m), crossprod(m, m * u), crossprod(scale(m)), drop(m %*% host_b),
    solve(crossprod(m), crossprod(m, y)), chol(crossprod(m)), eigen(crossprod(m))$values,
    tolerance = last_digits
  )
})

test_that("R's own functions stay on the device where they look for methods", {
  skip_if(getRversion() < "4.4")
  withr::local_options(cur.fallback = "error")
  m <- resident(data$m)
  expect_equal(to_host(m %*% 1:3), data$m %*% 1:3)
  expect_equal(to_host(crossprod(m)), crossprod(data$m))
  expect_equal(to_host(tcrossprod(data$m[1:2, ], m)), tcrossprod(data$m[1:2, ], data$m))
})

test_that("every pair of small shapes gives R's dimensions, names or error", {
  shapes <- list(0, 1, 2, 3, c(1, 1), c(1, 2), c(2, 1), c(2, 3), c(3, 2), c(0, 2), c(2, 0))
  labelled <- function(extents, title) {
    labels <- lapply(extents, function(n) if (n > 0) letters[n + seq_len(n)])
    names(labels) <- if (!is.null(title)) paste0(title, seq_along(extents))
    array(as.double(seq_len(prod(extents))), extents, labels)
  }
  arguments <- c(
    lapply(shapes, labelled, "axis"), lapply(shapes[c(2, 3, 7, 8)], labelled, NULL),
    list(2, c(a = 1, b = 2), matrix(1:6, 2), array(1:2, c(1, 2, 1))),
    list(matrix(1:4, 2, dimnames = list(c("p", "q"), NULL)))
  )
  on_device <- lapply(arguments, resident)
  for (f in list(function(x, y) x %*% y, crossprod, tcrossprod)) {
    version <- as_cuda(f)
    for (i in seq_along(arguments)) {
      expect_identical(
        lapply(on_device, function(y) outcome_of(version(on_device[[i]], y))),
        lapply(arguments, function(y) outcome_of(f(arguments[[i]], y)))
      )
    }
  }
  for (f in list(crossprod, tcrossprod)) {
    expect_identical(to_host(lapply(on_device, as_cuda(f))), lapply(arguments, f))
  }
})

test_that("arguments that do not conform get R's error, with no download", {
  withr::local_options(cur.fallback = "error")
  expect_error(as_cuda(function(m) m %*% m)(resident(data$m)), "non-conformable")
  expect_r_answer(data, fails(m %*% c("a", "b", "c")), fails(m %*% factor(1:3)))
})

test_that("other arguments are left to R", {
  expect_r_answer(data, m %*% c(1i, 2, 3), m %*% ts(1:3), tolerance = last_digits)
})

test_that("a product with no depth is zeros, however large", {
  expect_on_device(list(x = matrix(0, 300, 0), m = data$m), tcrossprod(x), m %*% matrix(0, 3, 0))
})

test_that("NA, NaN and infinities spread as in R, even from beside a zero", {
  for (side in c(3, 40, 150)) {
    b <- diag(side)
    for (special in c(NA, NaN, Inf)) {
      a <- replace(matrix(1, side, side), c(2, side + 3), c(special, -special))
      f <- function(a, b) list(a %*% b, b %*% a, a %*% b[, 3], crossprod(a), tcrossprod(a))
      for (type in c("double", "float")) {
        actual <- to_host(as_cuda(f)(resident(a, type), resident(b, type)))
        expect_true(identical(actual, f(a, b)), info = paste(side, special, type))
      }
    }
  }
  expect_on_device(data, crossprod(gaps, m), (gaps > 3) %*% m, tolerance = last_digits)
})

test_that("floats give floats, unless doubles on the device meet them", {
  m <- resident(data$m, "float")
  product <- as_cuda(function(a, b) a %*% b)
  expect_identical(storage_of(product(m, c(1, 2, 3))), "float")
  expect_identical(storage_of(product(m, resident(1:3))), "float")
  expect_identical(storage_of(product(m, resident(c(1, 2, 3)))), "double")
  expect_equal(to_host(as_cuda(crossprod)(m)), crossprod(data$m), tolerance = 1e-5)
})

test_that("a buffer beside a device vector gives its present contents", {
  product <- as_cuda(crossprod)(resident(data$m), to_device(data$m))
  expect_true(is_cuda(product))
  expect_equal(to_host(product), crossprod(data$m))
})

test_that("a single number is plain R", {
  expect_identical(as_cuda(crossprod)(resident(c(1, 2))), matrix(5))
})

test_that("transposes and blocks are read where they lie", {
  f <- function(s) list(t(s) %*% s, s[11:110, 3:90] %*% s[5:92, 2:70], s[, 5:9] %*% s[1:5, ])
  s <- resident(data$s)
  profile <- cuda_profile(actual <- as_cuda(f)(s))
  expect_equal(to_host(actual), f(data$s))
  expect_false("r_fused_store" %in% profile$name)
})

test_that("a factor's pending work and the scratch memory are given back at once", {
  m <- resident(data$m)
  f <- as_cuda(function(m) crossprod(m, m * 2))
  f(m)
  before <- held()
  product <- f(m)
  expect_equal(cuda_memory()$bytes - before[["bytes"]], 9 * 8)
})

test_that("a product that is too large for R is refused at once", {
  long <- rep(resident(c(1, 2)), 2^31)
  expect_cur_error(as_cuda(tcrossprod)(long, 1:2), "argument", "at most 2\\^31 - 1 rows")
  expect_cur_error(as_cuda(tcrossprod)(long[1:2^24]), "memory")
})

test_that("a capture refuses a product", {
  m <- resident(data$m)
  expect_cur_error(cuda_capture(as_cuda(crossprod)(m)), "capture")
})

test_that("a data frame's numbers become a matrix on the device", {
  frame <- data.frame(x = data$x, k = data$k, flag = data$flag)
  values <- list(frame = frame, rows = `row.names<-`(frame, names(data$named)))
  expect_on_device(values, as.matrix(frame), as.matrix(rows), as.matrix(frame[2:3]))
  expect_r_answer(values, as.matrix(frame, TRUE), as.matrix(`$<-`(frame, "a", "a")))
})

check_no_leaks()
