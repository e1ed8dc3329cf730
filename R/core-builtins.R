# The table of built-ins: every R operator and function that a kernel can apply to numbers.
# To add one, write its C++ function in inst/include/cur/r and give it a row here.

# One row.
#   usage   the R function, its package unless that is base, and its signature. A default must be a
#           constant, unless it is the last; the C++ function has the same defaults. A parameter
#           whose default is TRUE or FALSE is a flag, and is always passed as a logical.
#   rule    how its types follow from those of its operands: a name in `type_rules`
#   cpp     the C++ function or operator, or NULL if the rule's conversion is all that it does
#   header  the file in inst/include/cur/r that has it
#   ...     what only some rows have:
#     operands  for an operator, how many it can take. They are matched by position.
#     folds     TRUE if, of one constant, it is a constant: `-3:3` is then known to be of integers
#     draws     TRUE for a random generator. Its C++ function takes a `cur::rng&` in place of `n`.
#     yields    TRUE if a user's function of this name is translated, and not refused
#     empty     for a function of `...`, its value when `na.rm` has removed every double
builtin <- function(usage, rule, cpp, header, ...) {
  usage <- as.list(substitute(usage))
  callee <- as.character(usage[[1L]])
  parameters <- usage[-1L]
  labels <- if (is.null(names(parameters))) character(length(parameters)) else names(parameters)
  required <- !nzchar(labels)
  names(parameters) <- replace(labels, required, as.character(parameters[required]))
  parameters[required] <- as.list(formals(identity))
  required <- required & names(parameters) %in% passed_names(names(parameters), character())
  list(
    name = callee[[length(callee)]], package = if (length(callee) > 1L) callee[[2L]] else "base",
    signature = as.function(c(parameters, list(NULL)), baseenv()), required = sum(required),
    flags = names(Filter(is.logical, parameters)), rule = rule, cpp = cpp, header = header, ...
  )
}

builtins <- list(
  builtin(x + y, "arithmetic", "+", "types", operands = 1:2, folds = TRUE),
  builtin(x - y, "arithmetic", "-", "types", operands = 1:2, folds = TRUE),
  builtin(x * y, "arithmetic", "*", "types", operands = 2L),
  builtin(x / y, "real", "/", "types", operands = 2L),
  builtin(x^y, "power", "power", "power", operands = 2L),
  builtin(x %% y, "arithmetic", "modulo", "modulo", operands = 2L),
  builtin(x %/% y, "arithmetic", "floor_divide", "modulo", operands = 2L),
  builtin(x == y, "comparison", "==", "types", operands = 2L),
  builtin(x != y, "comparison", "!=", "types", operands = 2L),
  builtin(x < y, "comparison", "<", "types", operands = 2L),
  builtin(x <= y, "comparison", "<=", "types", operands = 2L),
  builtin(x > y, "comparison", ">", "types", operands = 2L),
  builtin(x >= y, "comparison", ">=", "types", operands = 2L),
  builtin(!x, "logical", "!", "types", operands = 1L, folds = TRUE),
  builtin(x & y, "logical", "&", "types", operands = 2L),
  builtin(x | y, "logical", "|", "types", operands = 2L),
  builtin(xor(x, y), "logical", "exclusive_or", "types"),

  builtin(bitwAnd(a, b), "bitwise", "bitwise_and", "bitwise"),
  builtin(bitwOr(a, b), "bitwise", "bitwise_or", "bitwise"),
  builtin(bitwXor(a, b), "bitwise", "bitwise_xor", "bitwise"),
  builtin(bitwNot(a), "bitwise", "bitwise_not", "bitwise"),
  builtin(bitwShiftL(a, n), "bitwise", "shift_left", "bitwise"),
  builtin(bitwShiftR(a, n), "bitwise", "shift_right", "bitwise"),

  builtin(isTRUE(x), "test", "is_logical_true", "types"),
  builtin(isFALSE(x), "test", "is_logical_false", "types"),
  builtin(is.na(x), "test", "is_na", "types"),
  builtin(is.nan(x), "real_test", "is_nan", "types"),
  builtin(is.finite(x), "real_test", "is_finite", "types"),
  builtin(is.infinite(x), "real_test", "is_infinite", "types"),
  builtin(as.logical(x), "logical", NULL, "types", folds = TRUE),
  builtin(as.integer(x), "integer", NULL, "types", folds = TRUE),
  builtin(as.double(x), "real", NULL, "types", folds = TRUE),
  builtin(as.numeric(x), "real", NULL, "types", folds = TRUE),

  builtin(pmin(..., na.rm = FALSE), "extreme", "pmin", "types"),
  builtin(pmax(..., na.rm = FALSE), "extreme", "pmax", "types"),
  builtin(min(..., na.rm = FALSE), "extreme", "pmin", "types", empty = Inf),
  builtin(max(..., na.rm = FALSE), "extreme", "pmax", "types", empty = -Inf),

  builtin(abs(x), "arithmetic", "abs", "math"),
  builtin(sign(x), "sign", "sign", "math"),
  builtin(floor(x), "rounding", "floor", "math"),
  builtin(ceiling(x), "rounding", "ceiling", "math"),
  builtin(trunc(x), "rounding", "trunc", "math"),
  builtin(round(x, digits = 0), "rounding", "round", "math"),
  builtin(signif(x, digits = 6), "rounding", "signif", "math"),

  builtin(sqrt(x), "real", "sqrt", "math"),
  builtin(exp(x), "real", "exp", "math"),
  builtin(expm1(x), "real", "expm1", "math"),
  builtin(log(x, base = exp(1)), "real", "log", "math"),
  builtin(log1p(x), "real", "log1p", "math"),
  builtin(log2(x), "real", "log2", "math"),
  builtin(log10(x), "real", "log10", "math"),
  builtin(sin(x), "real", "sin", "math"),
  builtin(cos(x), "real", "cos", "math"),
  builtin(tan(x), "real", "tan", "math"),
  builtin(asin(x), "real", "asin", "math"),
  builtin(acos(x), "real", "acos", "math"),
  builtin(atan(x), "real", "atan", "math"),
  builtin(atan2(y, x), "real", "atan2", "math"),
  builtin(sinh(x), "real", "sinh", "math"),
  builtin(cosh(x), "real", "cosh", "math"),
  builtin(tanh(x), "real", "tanh", "math"),
  builtin(asinh(x), "real", "asinh", "math"),
  builtin(acosh(x), "real", "acosh", "math"),
  builtin(atanh(x), "real", "atanh", "math"),
  builtin(sinpi(x), "real", "sinpi", "math"),
  builtin(cospi(x), "real", "cospi", "math"),
  builtin(tanpi(x), "real", "tanpi", "math"),
  builtin(gamma(x), "real", "gamma", "gamma"),
  builtin(lgamma(x), "real", "lgamma", "gamma"),
  builtin(digamma(x), "real", "digamma", "gamma"),
  builtin(trigamma(x), "real", "trigamma", "gamma"),
  builtin(factorial(x), "real", "factorial", "gamma"),
  builtin(lfactorial(x), "real", "lfactorial", "gamma")
)
builtins <- c(builtins, distribution_builtins())
names(builtins) <- vapply(builtins, `[[`, "", "name")

# For R's syntax and its functions of vectors, which have no row, these give R's own.
builtin_package <- function(name) {
  c(
    builtins[[name]]$package, if (exists(name, baseenv(), inherits = FALSE)) "base",
    if (name %in% c("head", "tail")) "utils", "stats"
  )[[1L]]
}

builtin_function <- function(name) getExportedValue(builtin_package(name), name)

takes_many <- function(row) names(formals(row$signature))[[1L]] == "..."

# The parameters that a row's C++ function takes, in a call that gives the arguments `given`.
passed_parameters <- function(row, given) {
  parameters <- as.list(formals(row$signature))
  parameters[passed_names(names(parameters), given)]
}

# For each of R's reductions, the statistic that a kernel gathers.
summary_statistics <- c(
  sum = "sum", mean = "mean", prod = "product", min = "range", max = "range", range = "range",
  any = "count", all = "count"
)
