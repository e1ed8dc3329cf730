axpy <- cuda_function(function(x, y, a = 2) a * x + y)

test_that("R vectors give R vectors, and any buffer gives buffers", {
  for (n in c(0, 2, 3, 511, 513, 4097, 300001)) {
    x <- seq_len(n) / 7
    expect_identical(axpy(x, rev(x)), 2 * x + rev(x))
    result <- axpy(to_device(x), rev(x))
    expect_s3_class(result, "cuda_device_memory")
    expect_identical(to_host(result), 2 * x + rev(x))
  }
})

test_that("arguments of length 1 are broadcast, and .n sets the length", {
  expect_identical(axpy(1, 2), 4)
  expect_identical(axpy(1, 2, .n = 3), c(4, 4, 4))
  expect_identical(axpy(NA, 2, .n = 0), double())
  expect_identical(to_host(axpy(a = 1:3, to_device(10), 0.5)), c(10.5, 20.5, 30.5))
})

test_that("results keep dimensions and names", {
  m <- matrix(1:6 + 0, 2, dimnames = list(c("a", "b"), NULL))
  expect_identical(axpy(m, 1:6 + 0), 2 * m + 1:6)
  expect_identical(to_host(axpy(to_device(m), 1:6 + 0)), 2 * m + 1:6)
  expect_identical(axpy(c(1, 2), c(u = 1, v = 1)), c(u = 3, v = 5))
  expect_cur_error(axpy(m, t(m)), "argument", "2 x 3 and 3 x 2")
})

test_that("float buffers compute in float, and keep NA", {
  f <- cuda_function(function(x, y) {
    list(lost = (x + 1e-9) - x, grown = exp(x) * y, nan = ifelse(is.na(x), NaN, x), p = pnorm(x))
  })
  x <- c(1, NA, NaN, -2, 0.5)
  result <- f(to_device(x, "float"), c(1L, 1L, 1L, NA, 3L))
  expect_match(vapply(result, format, ""), "float[5]", fixed = TRUE)
  result <- lapply(result, to_host)
  expect_identical(result$lost, c(0, NA, NaN, 0, 0))
  expect_elements(result$grown, exp(x) * c(1, 1, 1, NA, 3), 1e-6)
  expect_identical(is.nan(result$grown), c(FALSE, FALSE, TRUE, FALSE, FALSE))
  expect_identical(is.nan(result$nan), is.na(x))
  expect_elements(result$p, pnorm(x), 1e-6)
  largest <- cuda_function(function(x, y) max(1 - x * y))
  expect_identical(largest(to_device(c(2, 3), "float"), 0.5), 0)
  expect_false(is.nan(largest(to_device(c(2, 3), "float"), NA)))
  mixed <- to_host(axpy(to_device(c(1, NA), "float"), to_device(c(1e-9, 0))))
  expect_identical(mixed, c(2 + 1e-9, NA))
  expect_false(is.nan(mixed[[2L]]))
})

test_that("every mathematical function works in float", {
  names <- setdiff(c(real_functions, rounding_functions, distribution_functions), "atan2")
  exprs <- c(
    lapply(names, function(name) call(name, quote(x))),
    expression(x^3, x^0.3, x %% 0.5, x %/% 0.5, round(x, 1), atan2(x, 2), pnorm(x, log.p = TRUE))
  )
  f <- function_of("x", exprs)
  x <- c(0.125, 0.375, 0.8125, 3.25, -4.625, NA)
  actual <- cuda_function(f)(to_device(x, "float"))
  expected <- by_element(f, x)
  for (name in names(expected)) {
    expect_elements(to_host(actual[[name]]), expected[[name]], 5e-6, name, list(x))
  }
})

test_that("a formula that takes four doubles a thread is right at any length", {
  f <- function(x, i) {
    y <- sqrt(abs(x)) * (1 + x * (2 + x * (3 + x * (4 + x * (5 + x * (6 + x * (7 + x)))))))
    list(y, i + 1L)
  }
  fused <- cuda_function(f)
  for (n in c(2:7, 1023, 1025)) {
    expect_identical(fused(seq_len(n) / 3, seq_len(n)), f(seq_len(n) / 3, seq_len(n)))
  }
  expect_match(kernel_source(fused), "groups<4>", fixed = TRUE)
})

test_that("a reduction round the result gives one number, with no buffer in between", {
  total <- cuda_function(function(x, centre) sum((x - centre)^2))
  for (n in c(0, 2, 513, 100003)) {
    x <- sin(seq_len(n))
    expect_equal(total(x, 0.5), sum((x - 0.5)^2), tolerance = 1e-15)
  }
  buffer <- to_device(x)
  before <- held()
  expect_identical(total(buffer, 0.5), total(x, 0.5))
  expect_identical(unlist(cuda_memory()[names(before)]), before)
  expect_identical(total(c(1, NA), 0), NA_real_)

  expect_identical(cuda_function(function(x) sum(x > 0))(c(1, -1, 2)), 2L)
  expect_identical(cuda_function(function(x) mean(x, na.rm = TRUE))(c(1L, NA, 2L)), 1.5)
  expect_identical(cuda_function(function(x) return(max(-x)))(c(4L, 2L, 9L)), -2L)
  least <- cuda_function(function(x) if (x > 0) min(x, na.rm = TRUE) else min(-x, na.rm = TRUE))
  expect_identical(least(c(3, -2, NA)), 2)
  expect_warning(expect_identical(least(double()), Inf), class = "cur_warning")
})

test_that("an extreme of no integers is an error, and not NA", {
  larger <- cuda_function(function(i, j) max(i, j, na.rm = TRUE))
  expect_identical(larger(c(1L, NA), c(NA, 2L)), 1:2)
  expect_identical(larger(c(1, NA), NA_real_), c(1, -Inf))
  expect_error(larger(c(1L, NA), NA_integer_), "all NA", class = "cur_unsupported_error")
})

test_that("long R vectors are reduced in pieces", {
  n <- 2^24 + 5
  expect_identical(cuda_function(function(x) sum(x))(seq_len(n)), n * (n + 1) / 2)
})

test_that("changed numbers need no compilation, and changed functions are noticed", {
  rate <- 2
  model <- list(shift = 1, theta = c(5, 7))
  bend <- function(x) x * rate
  f <- cuda_function(function(x, k) bend(x) + model$shift + model$theta[2] * k + pi)
  expect_identical(f(1:2, 1), c(2, 4) + 1 + 7 + pi)
  kernel <- session_of(f)$latest$kernel
  rate <- 3
  model$shift <- NA_real_
  expect_identical(f(1:2, 0), c(NA_real_, NA))
  model$shift <- 0
  expect_identical(f(1:2, 0), c(3, 6) + pi)
  expect_identical(session_of(f)$latest$kernel, kernel)

  bend <- function(x) x %/% rate
  pi <- 3
  expect_identical(f(5:6, 0), c(4, 5))
  rate <- 0L
  expect_identical(f(5:6, 0), c(NA_real_, NA))
  rate <- 1:2
  expect_identical(f(5:6, 0), rbind(c(8, 9), c(5, 6)))
  rate <- Sys.Date()
  expect_cur_error(f(5:6, 0), "unsupported", "`rate`.*class")
})

test_that("a function can be captured, replayed and profiled", {
  x <- to_device(c(1, 2, 3))
  y <- NULL
  graph <- cuda_capture(y <- cumsum(axpy(x, x) + 1))
  x[1] <- 10
  cudaGraphLaunch(graph)
  expect_identical(to_host(y), c(31, 38, 48))
  expect_cur_error(cuda_capture(sum(x)), "capture", "reduction")
  scaled <- function(x) 2 * x
  scaled <- cuda_function(scaled)
  scaled(x)
  expect_identical(cuda_profile(scaled(x))$name, "r_scaled")
})

test_that("kernel_source() shows readable CUDA", {
  f <- cuda_function(function(x, rate) if (x < 0) 0 else rate * exp(-rate * x))
  expect_match(kernel_source(f), "return rate_ * exp(-rate_ * x_);", fixed = TRUE)
  expect_match(kernel_source(f), "const double* __restrict__ rate_in", fixed = TRUE)
  f(to_device(1:3, "float"), 2)
  expect_match(kernel_source(f), "float* __restrict__ x_in,\n    double rate_in", fixed = TRUE)
  expect_output(print(f), "<cuda_function>\nfunction")
})

test_that("generated code compiles for a GPU", {
  f <- cuda_function(function(x) sum(qnorm(runif(1)) * digamma(x) %% 2))
  expect_match(kernel_source(f, "ptx"), ".entry r_function", fixed = TRUE)
})

test_that("cuda_export() writes a call's inputs and results", {
  read <- function(folder, file, n) readBin(file.path(folder, file), "double", n)
  folder <- cuda_export(axpy, withr::local_tempfile(), c(1, 2, 3), y = to_device(4:6), a = 10L)
  expect_identical(read(folder, "input/x_in.bin", 3L), c(1, 2, 3))
  expect_identical(read(folder, "expected/result_out.bin", 3L), c(14, 25, 36))
  expect_match(readLines(file.path(folder, "main.cu")), "double a_in_arg = 10.0;", all = FALSE)

  total <- cuda_function(function(x, centre) sum((x - centre)^2))
  folder <- cuda_export(total, withr::local_tempfile(), c(1, 2, 3), 1)
  expect_identical(read(folder, "expected/total.bin", 2L), 5)
  expect_cur_error(cuda_export(axpy, withr::local_tempfile(), 1:2, 1:3), "argument", "`y` has 3")
})

test_that("bad arguments are classed errors that name the argument", {
  freed <- to_device(1:2)
  cudaFree(freed)
  expect_cur_error(axpy(1:2, 1:3), "argument", "`y` has 3 elements, but `x` has 2")
  expect_cur_error(axpy(1:2, 1, .n = 3), "argument", "`.n` is 3")
  expect_cur_error(axpy(1:2), "argument", "`y` is missing")
  expect_cur_error(axpy(1, 2, 3, 4), "argument", "`4` is unused")
  expect_cur_error(axpy(1, 2, b = stop()), "argument", "`b` is unused")
  expect_cur_error(axpy(freed, 1), "handle", "`x` was freed")
  expect_cur_error(axpy(1, methods::new("externalptr")), "handle", "`y`")
  for (bad in list(NULL, "%s", "\xff", list(1), sum, 1i, as.raw(1), factor("a"), Sys.Date())) {
    expect_cur_error(axpy(1, bad), "argument", "`y`")
  }
  for (bad in list(NA, -1, 1.5, "1", 1:2, 2^60)) {
    expect_cur_error(axpy(1, 2, .n = bad), "argument", "`.n`")
  }
  expect_cur_error(axpy(1, 2, .n = 2^50), "memory")
  for (bad in list(NULL, NA, "%s", sqrt, function(...) 1, function(.n) 1)) {
    expect_cur_error(cuda_function(bad), "argument", "`f`")
  }
  expect_cur_error(cuda_function(), "argument", "`f`")
  expect_cur_error(cuda_function(exp), "argument", "`function\\(x\\) exp\\(x\\)`")
  expect_cur_error(cuda_function(pnorm), "argument", "`function\\(x\\) pnorm\\(x\\)`")
  expect_cur_error(cuda_function(`*`), "argument", "`function\\(x, y\\) x \\* y`")
  expect_cur_error(cuda_function(ptukey), "argument", "not among")
  expect_identical(conditionCall(expect_error(axpy(1:2, 1:3))), quote(axpy(1:2, 1:3)))
})

check_no_leaks()
