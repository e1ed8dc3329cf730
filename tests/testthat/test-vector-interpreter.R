bits_of <- function(value) lapply(value, function(x) if (is.double(x)) writeBin(c(x), raw()) else x)

# The values of the formulas, and the names of the kernels that gave them.
run_with <- function(way, formulas, data) {
  local_kernels(way)
  run <- function(formula) {
    f <- as_cuda(function_with_body(formula, names(data)))
    to_host(do.call(f, lapply(data, resident)))
  }
  profile <- cuda_profile(values <- suppressWarnings(lapply(formulas, run)))
  list(values = bits_of(values), kernels = profile$name[profile$kind == "kernel"])
}

expect_same_bits <- function(data, ...) {
  formulas <- eval(substitute(alist(...)))
  names(formulas) <- vapply(formulas, deparse1, "")
  compiled <- run_with("compiled", formulas, data)
  interpreted <- run_with("interpreted", formulas, data)
  fused <- function(run) grep("^r_fused", run$kernels, value = TRUE)
  expect_setequal(endsWith(fused(compiled), "_interpreted"), FALSE)
  expect_setequal(endsWith(fused(interpreted), "_interpreted"), TRUE)
  is_same <- mapply(identical, interpreted$values, compiled$values)
  expect_identical(names(formulas)[!is_same], character())
}

test_that("each function of the interpreter has the bits of the compiled one", {
  ends <- c(0, -0, 1, -1, 0.5, 2.5, Inf, -Inf, 1e-310, 1e308, 710, -745, 1e22)
  whole <- c(0L, NA, .Machine$integer.max, -.Machine$integer.max)
  data <- withr::with_seed(1, list(
    x = c(ends, NA, rnorm(30000) * 10^runif(30000, -3, 3)), y = c(rev(ends), 1, rexp(30000)),
    k = c(whole, sample(-9:9, 30010, TRUE)), b = c(NA, runif(30013) < 0.5)
  ))
  # Which NaN comes of an invalid operation is the hardware's choice, and R never shows it.
  expect_same_bits(
    data,
    is.na(x / y) + 2L * is.nan(x - x) + 4L * is.finite(x * y) + 8L * is.infinite(-x + y),
    (x == y) + 2L * (x != 1) + 4L * (x < k) + 8L * (x <= y) + 16L * (k > b) + 32L * (x >= 0),
    (!x) + 2L * (x & b) + 4L * (k | b) + 8L * as.logical(x), replace(k, b, 7L),
    cbind(k * k, k - 1L, -k, abs(k), +b), cbind(k %% 4L, 7L %/% k, as.integer(x), pmin(k, b)),
    ifelse(b, k, x), pmax(x, k, na.rm = TRUE), pmin(pmax(x, -3), 3) * y - 1, as.double(k) * 0,
    cbind(sign(x), floor(x), ceiling(x), trunc(x), round(x)), cbind(round(x, k %% 5L), sign(k)),
    pmax(cbind(sqrt(x), exp(x), log(x), expm1(x)), -1e9, na.rm = TRUE),
    pmax(cbind(sin(x), cos(x), tanh(x), log1p(x)), -1e9, na.rm = TRUE),
    pmax(cbind(log2(x), log10(x), x^2, y^x, k^3), -1e9, na.rm = TRUE),
    pmax(cbind(x %% y, x %/% y), -1e9, na.rm = TRUE),
    pmax(cbind(dnorm(x) + y, dnorm(x, 1, y, log = TRUE), plogis(x, 1) + y), -1e9, na.rm = TRUE),
    pmax(cbind(pnorm(x) + y, pnorm(x, 1, y, FALSE, TRUE), exp(x) + log(y)), -1e9, na.rm = TRUE)
  )
})

test_that("of an NA and a NaN, arithmetic gives the first either way", {
  data <- list(x = rep(c(NA, NaN, NA, 1), 5000), y = rep(c(NaN, NA, 2, NaN), 5000))
  expect_same_bits(
    data,
    is.nan(cbind(x * y, y * x, x + y, y + x, x - -y, x / y)), is.nan(x * (x > 0) + floor(y)),
    is.nan(cbind(x^y, x %% y, x %/% y, round(x, y), dnorm(x, y), pmin(x + 1, y)))
  )
  expect_identical(to_host(is.nan(resident(data$x) * data$y)[1:4]), c(FALSE, TRUE, FALSE, TRUE))
})

test_that("each way to pick elements, and each ending, has the bits of the compiled one", {
  data <- long_vectors()[c("x", "y", "k", "flag", "holes", "gaps", "m", "s", "cube")]
  data$long <- withr::with_seed(1, rnorm(5e6) * 10^runif(5e6, -9, 9))
  expect_same_bits(
    data,
    t(s) * 2, aperm(cube, c(2, 3, 1)) + 1, rev(x) - seq_along(x), c(k, flag, x[-1]) / 3,
    `[<-`(s, 2:119, 2:129, s[-(1:2), -(1:2)] / 4), outer(x[1:300], y[1:200], "-"),
    sum(long * 3), mean(exp(holes), na.rm = TRUE), range(long + 1), which.max(-long), var(long),
    prod(outer(1 + x[1:900] / 1e4, rep(1, 900))), any(x > 3), sum(gaps * 2L), cor(x, y),
    rowSums(s * s), colMeans(matrix(long, ncol = 2)), rowSums(matrix(long, 5)), max.col(m, "first"),
    apply(s, 1, prod), apply(m, 2, min), apply(s > 2, 2, any), colSums(matrix(holes, 100)),
    m %*% c(0.1, 3, -7), exp(m) %*% c(0.1, 3, -7), m %*% s[1:3, 1:5], crossprod(m, x * y),
    rowsum(m * 3, k), rowsum(x, flag), tapply(long, rep_len(k, 5e6) %% 12L, mean)
  )
})

test_that("an interpreted step warns as a compiled one does", {
  local_kernels("interpreted")
  x <- resident(c(4, -1, NA))
  expect_warning(expect_identical(to_host(sqrt(x)), c(2, NaN, NA)), "NaNs produced")
  expect_no_warning(to_host(sqrt(abs(x))))
  expect_warning(to_host(resident(c(1L, .Machine$integer.max)) + 1L), "overflow")
})

test_that("what the interpreter lacks waits for the compiler", {
  local_kernels("interpreted")
  kernels_of <- function(code) with(cuda_profile(code), name[kind == "kernel"])
  expect_identical(kernels_of(cuda_eval(lgamma(resident(1:3 / 2)))), "r_fused_store")
  expect_identical(kernels_of(cuda_eval(resident(1:3 / 2, "float") * 2)), "r_fused_store")
  # Each product is kept until the last sum, and there are more of them than it has slots.
  x <- resident(1:3 / 2)
  terms <- Reduce(function(a, k) a * x, 1:55, x, accumulate = TRUE)
  expect_equal(to_host(Reduce(`+`, rev(terms))), vapply(1:3 / 2, function(x) sum(x^(1:56)), 0))
})

# The kernel of a formula's first sum, and of its sum once the threads have done.
first_and_later <- function(before = NULL) {
  x <- cuda_eval(as_cuda(runif(1e5)))
  kernel_of <- function(code) with(cuda_profile(code), name[kind == "kernel"])
  cur:::native(cur:::C_compiling_finish)
  first <- kernel_of(value <- sum(x * x - 1))
  eval(before)
  cur:::native(cur:::C_compiling_finish)
  c(first, kernel_of(stopifnot(identical(sum(x * x - 1), value))))
}

test_that("a first run does not wait for its kernel, which is then used and cached", {
  env <- c(CUR_CACHE_DIR = withr::local_tempdir())
  ways <- c("r_fused_reduce_interpreted", "r_fused_reduce")
  expect_identical(in_new_session(first_and_later, env = env), ways)
  expect_identical(in_new_session(first_and_later, env = env), ways[c(2, 2)])
})

test_that("a fork leaves the parent's compiler alone, and the child has its own", {
  forking <- quote(stopifnot(all.equal(
    parallel::mclapply(1:2, function(k) sum(if (cudaGetDevice() < 0) x * x - 1 else x[] * x[] - 1)),
    list(value, value)
  )))
  if (on_gpu()) forking <- quote(stopifnot(parallel::mclapply(1:2, function(k) x[[9]])[[2]] > 0))
  empty <- c(CUR_CACHE_DIR = withr::local_tempdir())
  kernels <- in_new_session(first_and_later, forking, env = empty)
  expect_identical(kernels, c("r_fused_reduce_interpreted", "r_fused_reduce"))
})

test_that("R exits cleanly while kernels are being compiled", {
  withr::local_envvar(CUR_CACHE_DIR = withr::local_tempdir())
  run <- run_script(quote({
    x <- as_cuda(runif(100))
    for (k in 1:30) sum(Reduce(`+`, rep(list(exp(x)), k), x))
  }))
  expect_identical(run, list(status = 0L, stdout = "", stderr = ""))
})

test_that("Ctrl-C stops a compiler's process, and a compiler that fails is reported once", {
  skip_if(on_gpu(), "a GPU's compiler is no process")
  folder <- withr::local_tempdir()
  compiler <- file.path(folder, "cxx")
  writeLines(c(
    "#!/bin/sh", 'case "$*" in *cur-fused*) ;; *) exec g++ "$@" ;; esac',
    '[ -n "$IS_BROKEN" ] && echo broken && exit 1', sprintf("echo $$ > %s/pid", folder), "sleep 100"
  ), compiler)
  Sys.chmod(compiler, "755")
  seen <- in_new_session(folder, env = c(CUR_CACHE_DIR = folder), timeout = 30, fn = function(at) {
    assign("configured", file.path(at, "cxx"), cur:::compiler_state)
    x <- as_cuda(c(1, 2, 3))
    total <- sum(x * x)
    while (!isTRUE(file.size(file.path(at, "pid")) > 0)) Sys.sleep(0.01)
    suspendInterrupts(tools::pskill(Sys.getpid(), tools::SIGINT) && system("sleep 0.1") == 0)
    tryCatch(Sys.sleep(1), interrupt = identity)
    cur:::native(cur:::C_compiling_finish)
    is_running <- tools::pskill(scan(file.path(at, "pid"), quiet = TRUE), 0L)
    Sys.setenv(IS_BROKEN = "yes")
    told <- testthat::capture_messages(for (k in 1:4) {
      total <- total + sum(x - 1)
      cur:::native(cur:::C_compiling_finish)
    })
    list(total = total, is_running = is_running, told = told)
  })
  expect_identical(seen[1:2], list(total = 26, is_running = FALSE))
  expect_length(grep("runs uncompiled.*broken", seen$told), 1L)
})

check_no_leaks()
