# R itself is the specification of cuda_function(), so these compare the two.

# `f` called on each element by R. An element on which R stops with an error is NA.
by_element <- function(f, ...) {
  attempt <- function(...) tryCatch(f(...), error = function(error) NULL)
  rows <- suppressWarnings(.mapply(attempt, list(...), NULL))
  collect <- function(values) unlist(lapply(values, function(v) if (is.null(v)) NA else v))
  sample <- Find(Negate(is.null), rows)
  if (!is.list(sample)) {
    return(collect(rows))
  }
  columns <- lapply(seq_along(sample), function(k) collect(lapply(rows, `[[`, k)))
  stats::setNames(columns, names(sample))
}

# Each element is within a relative `tolerance`; where R has NA or NaN, either will do.
expect_elements <- function(actual, expected, tolerance = 0, label = "result", inputs = list()) {
  close <- actual == expected |
    (is.finite(expected) & abs(as.double(actual) - expected) <= tolerance * abs(expected))
  wrong <- which(ifelse(is.na(actual) | is.na(expected), is.na(actual) != is.na(expected), !close))
  at <- function(x) format(x[(wrong[1L] - 1L) %% length(x) + 1L], digits = 17L)
  testthat::expect(
    typeof(actual) == typeof(expected) && length(actual) == length(expected) && !length(wrong),
    sprintf(
      "%s (%s) differs from R's (%s) in %d places; at (%s) it is %s, not %s",
      label, typeof(actual), typeof(expected), length(wrong),
      toString(lapply(inputs, at)), at(actual), at(expected)
    )
  )
}

expect_like_r <- function(f, ..., tolerance = 0) {
  actual <- cuda_function(f)(...)
  expected <- by_element(f, ...)
  if (!is.list(expected)) {
    return(expect_elements(actual, expected, tolerance, inputs = list(...)))
  }
  testthat::expect_identical(names(actual), names(expected))
  for (k in seq_along(expected)) {
    label <- if (is.null(names(expected))) paste("result", k) else names(expected)[[k]]
    expect_elements(actual[[k]], expected[[k]], tolerance, label, list(...))
  }
}

# One function that returns all of `exprs`, so that they share a compilation.
function_of <- function(arguments, exprs, env = parent.frame()) {
  names(exprs) <- vapply(exprs, deparse1, "")
  f <- as.function(list(as.call(c(quote(list), as.list(exprs)))), envir = env)
  formals(f) <- stats::setNames(rep(as.list(formals(identity)), length(arguments)), arguments)
  f
}

# The names of the built-ins that are called as functions, by their type rule and header.
builtins_with <- function(rule, header) {
  matches <- function(row) row$rule %in% rule && row$header %in% header && is.null(row$operands)
  names(Filter(matches, asNamespace("cur")$builtins))
}
real_functions <- builtins_with("real", c("math", "gamma"))
rounding_functions <- builtins_with(c("sign", "rounding"), "math")
distribution_functions <- builtins_with("real", "distributions")

edge_doubles <- c(
  0, -0, 1, -1, 2, -2, 0.5, -0.5, 1.5, 2.5, -2.5, 3, 0.1, -7.25, 10, 1000, 1e-300, 1e300, -1e300,
  2^31, Inf, -Inf, NA, NaN
)
edge_integers <- c(0L, 1L, -1L, 2L, -3L, 7L, 46341L, c(1L, -1L) * .Machine$integer.max, NA)
edge_logicals <- c(TRUE, FALSE, NA)

# A random expression of a given type in x, y (double), i, j (integer) and b (logical), using only
# operations whose results are exact or correctly rounded.
random_expression <- function(type, depth) {
  pick <- function(choices) choices[[sample.int(length(choices), 1L)]]
  if (depth == 0L) {
    return(pick(switch(type,
      D = alist(x, y, x, y, 0.1, 3, NA_real_, -2.5),
      I = alist(i, j, i, j, 2L, -5L, 100000L),
      L = alist(b, b, x > y, i == j, TRUE, NA)
    )))
  }
  forms <- c(
    switch(type,
      D = alist(
        D + N, N - D, D * N, N / N, -D, D^2, sqrt(N), abs(D), floor(D), ceiling(D), trunc(D),
        round(D), sign(D), pmin(D, N), max(N, D, N), pmax(D, N, na.rm = TRUE), as.double(N)
      ),
      I = alist(
        I + I, I - L, I * I, L + L, I %% I, I %/% I, -I, abs(I), as.integer(N), min(I, I),
        pmax(I, I)
      ),
      L = alist(
        N < N, N >= N, N == N, N != N, !N, N & L, L | N, N && L, L || N, xor(L, N), is.na(N),
        is.finite(N), is.infinite(N), isTRUE(L), isFALSE(N), as.logical(N)
      )
    ),
    alist(if (isTRUE(L)) S else S, (v <- S), ifelse(is.na(N), S, S))
  )
  fill <- function(form) {
    if (is.call(form)) {
      return(as.call(c(form[[1L]], lapply(as.list(form)[-1L], fill))))
    }
    kind <- if (is.symbol(form)) as.character(form) else ""
    kind <- switch(kind, N = pick(c("D", "I", "L")), S = type, kind)
    if (kind %in% c("D", "I", "L")) random_expression(kind, sample.int(depth, 1L) - 1L) else form
  }
  expr <- fill(pick(forms))
  # The arguments of closures may not assign.
  lazy <- as.character(expr[[1L]]) %in% c("pmin", "pmax", "xor", "isTRUE", "isFALSE", "if")
  if (lazy && "<-" %in% all.names(expr)) random_expression(type, depth) else expr
}

# As expect_like_r(), for results that may be vectors, and with the arguments `whole` seen whole.
expect_like_mapply <- function(f, ..., whole = NULL, tolerance = 1e-13) {
  arguments <- list(...)
  actual <- do.call(cuda_function(f, whole), arguments)
  each <- arguments[setdiff(names(arguments), whole)]
  rows <- suppressWarnings(.mapply(f, each, arguments[whole]))
  if (!is.list(rows[[1L]])) {
    actual <- list(result = actual)
    rows <- lapply(rows, function(row) list(result = row))
  }
  testthat::expect_identical(names(actual), names(rows[[1L]]))
  for (k in seq_along(actual)) {
    expected <- simplify2array(lapply(rows, `[[`, k), higher = FALSE)
    label <- names(actual)[k]
    expect_elements(c(actual[[k]]), c(expected), tolerance, label)
    if (is.matrix(expected) || is.matrix(actual[[k]])) {
      testthat::expect_identical(dim(actual[[k]]), dim(expected), label = label)
      testthat::expect_identical(rownames(actual[[k]]), rownames(expected), label = label)
    }
  }
}

expect_refused <- function(body, culprit, reason, env = parent.frame()) {
  f <- as.function(c(formals(identity), substitute(body)), env)
  error <- expect_cur_error(cuda_function(f)(c(1, 2)), "unsupported", reason)
  testthat::expect_identical(error$expression, culprit)
  testthat::expect_match(conditionMessage(error), culprit, fixed = TRUE)
}
