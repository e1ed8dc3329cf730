data <- long_vectors()

test_that("operators recycle, and keep R's types and attributes", {
  expect_on_device(data,
    (x - y) * 0.5 / y + x * c(1, -1) - seq_along(x) + host_x,
    -k %/% 7L + k %% 3L * flag,
    xor(holes > 0 & !flag, gaps <= 3L | k != 0L),
    m * x, named * x, x * named
  )
})

test_that("every function of numbers in the translator's table stays on the device", {
  table <- asNamespace("cur")$builtins
  names <- c(real_functions, rounding_functions, distribution_functions)
  call_of <- function(name) {
    operand <- if (name == "acosh") quote(1 + u) else quote(u)
    as.call(c(as.name(name), rep(list(operand), table[[name]]$required)))
  }
  # A sum of absolute values shows an error in any term, and takes one kernel.
  total <- Reduce(function(sum, name) bquote(.(sum) + log1p(abs(.(call_of(name))))), names, 0)
  withr::local_options(cur.fallback = "error")
  expect_each_r_answer(list(total), data, last_digits)
})

test_that("functions take their other arguments by name and by position", {
  expect_on_device(data,
    dnorm(sd = y + 1, x, 1, log = TRUE) + pnorm(1, x, lower.tail = FALSE) + log(y, base = 3) +
      round(x, 2) + signif(y, digits = 2) + y^x,
    tolerance = last_digits
  )
})

test_that("finding a function's type causes no warning", {
  expect_no_warning(log(as_cuda(c(4, 8)), 2))
})

test_that("tests, casts and bitwise functions stay on the device", {
  expect_on_device(data,
    is.na(holes) + 2L * is.nan(holes) + 4L * is.finite(1 / k) + 8L * is.infinite(1 / k),
    as.integer(holes * 9) + as.logical(k) + as.double(flag) + as.vector(gaps, "numeric"),
    bitwXor(bitwAnd(k, 6L), bitwOr(bitwNot(gaps), bitwShiftR(bitwShiftL(gaps, 3L), 1L))),
    as.vector(m), as.numeric(named), as.vector(k, "numeric")
  )
})

test_that("cumulative functions stay on the device", {
  expect_on_device(data, cumsum(k), cummax(named))
})

test_that("ifelse(), pmin(), pmax() and %in% stay on the device", {
  expect_on_device(data,
    ifelse(holes > 0, pmax(x, 0, -y), pmin(gaps, x, na.rm = TRUE)), pmin(m),
    gaps %in% c(5, NA, 1) + 2L * holes %in% NaN
  )
})

test_that("a branch of ifelse() that is never taken does not widen the result", {
  expect_on_device(data,
    ifelse(y > 0, k, x), ifelse(host_flag, k, x), ifelse(host_flag | TRUE, k, stop("not needed")),
    ifelse(host_flag & NA & FALSE, stop("not needed"), k)
  )
})

test_that("a formula is one kernel, which runs when its value is needed", {
  x <- resident(data$x)
  formula <- as_cuda(function(x) ifelse(x > 0, sqrt(abs(x)) * 2, exp(-x^2)) / (1 + rev(x)^2))
  expect_identical(kernels_run(pending <- formula(x)), 0L)
  expect_identical(kernels_run(cuda_eval(pending)), 1L)
  expect_identical(kernels_run(cuda_eval(pending)), 0L)
})

test_that("a loop compiles no more as it goes on, and stays small", {
  run <- function(z, steps) {
    for (step in steps) z <- 0.5 * z + step
    z
  }
  z <- run(resident(data$x), 1:400)
  before <- held()[["bytes"]]
  compiled <- names(kernel_cache$entries)
  z <- run(z, 401:4000)
  expect_setequal(names(kernel_cache$entries), compiled)
  expect_identical(held()[["bytes"]], before)
  expect_identical(to_host(z), run(data$x, 1:4000))
})

test_that("a device vector with a buffer is a device vector, of the buffer's contents then", {
  withr::local_options(cur.fallback = "error")
  x <- resident(data$x)
  buffer <- to_device(data$y)
  results <- list(x + buffer, buffer + x, c(x, buffer))
  cudaMemset(buffer, 0)
  expect_true(all(vapply(results, is_cuda, NA)))
  expect_identical(to_host(results), with(data, list(x + y, y + x, c(x, y))))
})

test_that("a remainder by zero is NaN, even of NA", {
  expect_on_device(list(x = c(NA, NaN, 1), k = c(NA, 1L)), x %% 0, k %% 0, k %% 0L)
})

check_no_leaks()
