# Running the same code on plain vectors and on device vectors, and comparing.

# Longer than what R may read without a fallback.
long_length <- 12000L

# A device vector that is stored, with no copy on the host.
resident <- function(x, type = NULL) cuda_eval(as_cuda(x, type))

# A kernel gives R's value without these remarks on it.
value_warnings <- "coercing argument|out of range|accuracy"

# The `value` of `code` as plain R, or else its `error`, and any other `warning` than those.
# `gave_up` marks an error that is about cur, and not about the code.
outcome_of <- function(code) {
  outcome <- list()
  note <- function(warning) {
    text <- conditionMessage(warning)
    if (!grepl(value_warnings, text)) outcome$warning <<- text
    invokeRestart("muffleWarning")
  }
  withCallingHandlers(warning = note, tryCatch(
    outcome["value"] <- list(to_host(code)),
    error = function(error) {
      outcome$error <<- conditionMessage(error)
      if (inherits(error, c("cur_unsupported_error", "cur_internal_error"))) {
        outcome$gave_up <<- TRUE
      }
    }
  ))
  outcome
}

# With a `tolerance`, each double may be off by that fraction, and NA may stand for NaN, as it may
# in R's own arithmetic. The order of attributes never counts.
same_value <- function(actual, expected, tolerance = 0) {
  if (identical(actual, expected)) {
    return(TRUE)
  }
  if (typeof(actual) != typeof(expected) || length(actual) != length(expected)) {
    return(FALSE)
  }
  same_parts <- function(a, b) all(as.logical(Map(same_value, a, b, tolerance)))
  kept <- attributes(expected)
  if (!setequal(names(attributes(actual)), names(kept))) {
    return(FALSE)
  }
  same_parts(attributes(actual)[names(kept)], kept) && switch(typeof(expected),
    list = same_parts(unclass(actual), unclass(expected)),
    double = same_doubles(c(unclass(actual)), c(unclass(expected)), tolerance),
    complex = same_doubles(
      c(Re(unclass(actual)), Im(unclass(actual))), c(Re(unclass(expected)), Im(unclass(expected))),
      tolerance
    ),
    identical(c(unclass(actual)), c(unclass(expected)))
  )
}

same_doubles <- function(actual, expected, tolerance) {
  if (tolerance == 0) {
    return(identical(actual, expected))
  }
  is_near <- is.finite(expected) & abs(actual - expected) <= tolerance * pmax(abs(expected), 1)
  isTRUE(all(is.na(actual) & is.na(expected) | actual == expected | is_near))
}

function_with_body <- function(code, names) {
  parameters <- stats::setNames(rep(as.list(formals(identity)), length(names)), names)
  as.function(c(parameters, code), globalenv())
}

outcome_on <- function(f, values) {
  outcome_of(eval(as.call(c(f, lapply(names(values), as.name))), values))
}

# NULL, or why R's own outcome shows a mistake in the test, given the `mark` round its code.
mistake_in_test <- function(error, mark) {
  if (is.null(error)) {
    if (mark == "fails") "R does not fail"
  } else if (grepl("object .* not found|could not find function|unused argument", error)) {
    "the test has a wrong name"
  } else if (mark == "none") {
    "R fails, and the test does not say fails() or may_fail()"
  }
}

# NULL, or a description of how `code` goes wrong when the `values` named in `moved` are on the
# device. R must succeed, unless `code` is inside `fails()`, or inside `may_fail()` where that
# depends on the values or the version of R. Where R refuses or warns, so must cur, in any words.
difference_from_r <- function(code, values, moved, tolerance = 0) {
  is_marked <- is.call(code) && deparse1(code[[1L]]) %in% c("fails", "may_fail")
  f <- function_with_body(if (is_marked) code[[2L]] else code, names(values))
  expected <- outcome_on(f, values)
  # A fallback's error would hide whether cur goes on to fail as R does.
  if (!is.null(expected$error)) withr::local_options(cur.fallback = "allow")
  # Work that an earlier error left queued may have yet to warn.
  capture_warnings(cudaDeviceSynchronize())
  actual <- outcome_on(as_cuda(f), replace(values, moved, lapply(values[moved], resident)))
  is_same <- if (is.null(expected$error)) {
    setequal(names(actual), names(expected)) && same_value(actual$value, expected$value, tolerance)
  } else {
    !is.null(actual$error) && is.null(actual$gave_up)
  }
  problem <- mistake_in_test(expected$error, if (is_marked) deparse1(code[[1L]]) else "none") %||%
    if (!is_same) "cur differs from R"
  if (!is.null(problem)) {
    shown <- function(x) strtrim(deparse1(x), 600L)
    sprintf(
      "%s, with %s on the device: %s\n  given %s\n  R     %s\n  cur   %s",
      shown(code), toString(moved), problem, shown(values), shown(expected), shown(actual)
    )
  }
}

expect_each_r_answer <- function(codes, data, tolerance) {
  for (code in codes) {
    values <- data[intersect(names(data), all.vars(code))]
    moved <- names(values)[!startsWith(names(values), "host_")]
    difference <- difference_from_r(code, values, moved, tolerance)
    expect(is.null(difference), difference %||% "")
  }
}

# Each expression gives R's answer when the variables in `data` are device vectors, apart from those
# whose names start with "host_". One that R refuses goes inside `fails()`.
expect_r_answer <- function(data, ..., tolerance = 0) {
  expect_each_r_answer(eval(substitute(alist(...))), data, tolerance)
}

# The same, with no fallback.
expect_on_device <- function(data, ..., tolerance = 0) {
  withr::local_options(cur.fallback = "error")
  expect_each_r_answer(eval(substitute(alist(...))), data, tolerance)
}

# For sums in another order, and for a GPU's transcendental functions.
last_digits <- 1e-12

# Built when a test asks, so that each file starts from the same numbers.
long_vectors <- function() {
  n <- long_length
  withr::with_seed(1, list(
    x = rnorm(n), y = rexp(n), u = runif(n), k = sample(-50:50, n, TRUE), flag = runif(n) < 0.3,
    holes = replace(rnorm(n), sample(n, 100), c(NA, NaN)),
    gaps = replace(sample(9L, n, TRUE), sample(n, 100), NA),
    named = stats::setNames(rnorm(n), paste0("n", seq_len(n))),
    m = matrix(rnorm(3 * n), ncol = 3, dimnames = list(NULL, c("a", "b", "c"))),
    s = matrix(rnorm(120 * 130), 120), cube = array(rnorm(30 * 25 * 20), c(30, 25, 20)),
    host_x = rnorm(n), host_flag = runif(n) < 0.5
  ))
}

kernels_run <- function(code) sum(cuda_profile(code)$kind == "kernel")

# Until the test ends, fused kernels are "compiled" or "interpreted", or run the "soonest" way.
local_kernels <- function(way, frame = parent.frame()) {
  before <- native(C_kernels_prefer, way)
  withr::defer(native(C_kernels_prefer, before), frame)
}
