# R's operators and mathematical functions, and what each becomes in C++.

real_functions <- c(
  "sqrt", "exp", "expm1", "log1p", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan",
  "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "sinpi", "cospi", "tanpi", "atan2",
  "gamma", "lgamma", "digamma", "trigamma", "factorial", "lfactorial", "log"
)
rounding_functions <- c("floor", "ceiling", "trunc", "sign", "round", "signif")
distribution_functions <- c("dnorm", "pnorm", "qnorm", "plogis", "qlogis")
random_functions <- c("runif", "rnorm")
comparison_operators <- c("==", "!=", "<", "<=", ">", ">=")
binary_operators <- c("*", "/", "^", "%%", "%/%", "&", "|", comparison_operators)
extreme_functions <- c("pmin", "pmax", "min", "max")
scalar_functions <- c(
  "abs", "xor", "isTRUE", "isFALSE", "is.na", "is.nan", "is.finite", "is.infinite",
  "as.integer", "as.double", "as.numeric", "as.logical"
)

builtin_names <- c(
  "+", "-", "!", binary_operators, real_functions, rounding_functions, distribution_functions,
  random_functions, extreme_functions, scalar_functions
)

builtin_package <- function(name) {
  if (name %in% c(distribution_functions, random_functions)) "stats" else "base"
}

builtin_function <- function(name) getExportedValue(builtin_package(name), name)

translate_builtin <- function(scope, expr, name) {
  if (!name %in% builtin_names) {
    refuse(expr, "it makes a vector, which can only be the sequence of a `for` loop")
  }
  if (name %in% c("+", "-", "!", binary_operators)) {
    count <- if (name == "!") 1L else if (name %in% binary_operators) 2L else 1:2
    values <- translate_operands(scope, call_arguments(expr, count))
    return(operator_value(scope, name, unname(values)))
  }
  arguments <- builtin_arguments(expr, name)
  if (!is.primitive(builtin_function(name))) lapply(arguments, check_lazy_argument)
  values <- translate_operands(scope, arguments)
  if (name %in% extreme_functions) {
    extreme_value(name, values)
  } else if (name %in% random_functions) {
    random_value(scope, expr, name, values)
  } else if (name %in% scalar_functions) {
    scalar_function_value(scope, name, values)
  } else {
    math_value(scope, name, values)
  }
}

# A built-in's arguments in the order of its signature, with defaults filling any gaps.
builtin_arguments <- function(expr, name) {
  if (name %in% extreme_functions) {
    arguments <- call_arguments(expr)
    flags <- sum(names(arguments) == "na.rm")
    if (flags > 1L || length(arguments) == flags) refuse(expr, "give it values, and one `na.rm`")
    return(arguments)
  }
  signature <- switch(name,
    log = function(x, base) NULL,
    round = ,
    signif = function(x, digits) NULL,
    if (is.primitive(builtin_function(name))) function(x) NULL else builtin_function(name)
  )
  given <- match_arguments(expr, signature)
  parameters <- as.list(formals(signature))
  last <- max(match(names(given), names(parameters)), if (name %in% c("atan2", "xor")) 2L else 1L)
  parameters[names(given)] <- given
  parameters <- parameters[seq_len(last)]
  if (any(is_empty_argument(parameters))) refuse(expr, "an argument is missing")
  parameters
}

use_header <- function(scope, header) scope$unit$headers <- union(scope$unit$headers, header)

operator_value <- function(scope, name, values) {
  values <- switch(name,
    "!" = ,
    "&" = ,
    "|" = lapply(values, convert_value, "logical"),
    "/" = ,
    "^" = promote_values(values, "real"),
    promote_values(values)
  )
  left <- values[[1L]]
  if (length(values) == 1L) {
    return(if (name == "+") left else signed_value(name, left))
  }
  if (name %in% c("+", "-") && scope$unit$precision == "float") values <- allow_fusing(values)
  binary_value(scope, name, values)
}

# In float there are no bits of R's to match, and a constant plus a product of two variables comes
# nearer to R's answer with one rounding. Other sums stay unfused, so that x * y - y * x is zero.
allow_fusing <- function(terms) {
  is_constant <- function(value) !is.null(value$constant)
  if (!any(vapply(terms, is_constant, NA))) {
    return(terms)
  }
  lapply(terms, function(term) {
    fusible <- length(term$factors) > 0L && !any(vapply(term$factors, is_constant, NA))
    if (fusible && term$type == "real") call_value("fusible", term$factors, "real") else term
  })
}

binary_value <- function(scope, name, values) {
  left <- values[[1L]]
  type <- if (name %in% comparison_operators) "logical" else left$type
  switch(name,
    "*" = c(infix_value(name, left, values[[2L]], type), list(factors = values)),
    "%%" = call_value("modulo", values, left$type),
    "%/%" = call_value("floor_divide", values, left$type),
    "^" = {
      use_header(scope, "math")
      squared <- isTRUE(values[[2L]]$constant == 2)
      if (squared) call_value("square", values[1L], "real") else call_value("power", values, "real")
    },
    infix_value(name, left, values[[2L]], type)
  )
}

# A negated constant stays a constant, so that `-3:3` is known to be of integers.
signed_value <- function(operator, value) {
  if (operator == "-" && !is.null(value$constant) && !is.na(value$constant)) {
    number <- if (value$type == "real") as.double(value$constant) else as.integer(value$constant)
    literal_value(-number, value$type)
  } else {
    prefix_value(operator, value)
  }
}

math_value <- function(scope, name, values) {
  use_header(scope, if (name %in% distribution_functions) "distributions" else "math")
  is_flag <- names(values) %in% c("lower.tail", "log.p", "log")
  result <- call_value(name, Map(convert_value, values, ifelse(is_flag, "logical", "real")), "real")
  # Whether rounding an integer gives an integer depends on the version of R.
  sample <- switch(values[[1L]]$type, logical = TRUE, integer = 1L, 1)
  if (name %in% rounding_functions && is.integer(builtin_function(name)(sample))) {
    result <- convert_value(result, "integer")
  }
  result
}

scalar_function_value <- function(scope, name, values) {
  x <- typed_value(values[[1L]])
  real <- list(convert_value(x, "real"))
  switch(name,
    abs = {
      use_header(scope, "math")
      call_value("abs", promote_values(list(x)), widest_type(c(x$type, "integer")))
    },
    xor = call_value("exclusive_or", lapply(values, convert_value, "logical"), "logical"),
    isTRUE = ,
    isFALSE = {
      template <- if (x$type != "logical") {
        "logical(((void)(%s), false))"
      } else if (name == "isTRUE") {
        "logical(is_true(%s))"
      } else {
        "logical(is_false(%s))"
      }
      code_value(sprintf(template, x$code), "logical")
    },
    is.na = call_value("is_na", list(x), "logical"),
    as.integer = convert_value(x, "integer"),
    as.logical = convert_value(x, "logical"),
    as.double = ,
    as.numeric = real[[1L]],
    call_value(chartr(".", "_", name), real, "logical")
  )
}

extreme_value <- function(name, values) {
  is_flag <- seq_along(values) %in% which(names(values) == "na.rm")
  na_rm <- lapply(values[is_flag], convert_value, "logical")
  values <- values[!is_flag]
  if (length(values) == 1L) {
    return(values[[1L]])
  }
  values <- lapply(promote_values(values), typed_value)
  type <- values[[1L]]$type
  # With every value removed, min() and max() are infinite where pmin() and pmax() are NA.
  if (name %in% c("min", "max") && length(na_rm) > 0L && type == "real") {
    values <- c(values, list(typed_value(literal_value(if (name == "min") Inf else -Inf))))
  }
  pairwise <- if (endsWith(name, "min")) "pmin" else "pmax"
  Reduce(function(x, y) call_value(pairwise, c(list(x, y), na_rm), type), values)
}

random_value <- function(scope, expr, name, values) {
  if (!isTRUE(values$n$constant == 1)) refuse(expr, "draw one number at a time, with ", name, "(1)")
  parameters <- lapply(values[-1L], convert_value, "real")
  draw_in_order(scope, call_value(paste0("e.", name), parameters, "real"))
}
