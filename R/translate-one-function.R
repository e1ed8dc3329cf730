# One row of the table of built-ins, for the fused kernels of device vectors. It is a `Function`
# of src/rust/ops/vector/function.rs.

#' @export
grant_request.cur_function_wanted <- function(report, arguments) { # nolint
  lines <- strsplit(report$message, "\n", fixed = TRUE)[[1L]]
  types <- lines[-1L]
  operands <- Map(code_value, sprintf("{%d}", seq_along(types) - 1L), translated_type(types))
  value <- if (lines[[1L]] == "ifelse") ifelse_value(operands) else row_value(lines[[1L]], operands)
  description <- list(
    code = value$code, header = value$header, type = stored_as(value$type, "double"),
    warning = if (is.null(value$row)) "" else value_warning(value$row, value$type, types),
    operation = value$operation,
    places = match(lapply(value$inputs, `[[`, "code"), lapply(operands, `[[`, "code"), 0L),
    literals = vapply(value$inputs, function(input) as.double(input$constant %||% 0), 0)
  )
  native(C_function_keep, lines[[1L]], as.list(types), description)
}

ifelse_value <- function(operands) {
  type <- widest_type(value_types(operands[-1L]))
  values <- Map(convert_value, operands, c("logical", type, type))
  interpreted <- list(header = "fused", operation = "if_else", inputs = operands)
  c(call_value("if_else", values, type), interpreted)
}

# `usage` is a function's name, or a call with a dot for each of the `operands`.
row_value <- function(usage, operands) {
  is_call <- endsWith(usage, ")")
  call <- if (is_call) {
    str2lang(usage)
  } else {
    as.call(lapply(c(usage, rep(".", length(operands))), as.name))
  }
  call[vapply(as.list(call), identical, NA, quote(.))] <- lapply(names(operands), as.name)
  row <- builtins[[as.character(call[[1L]])]]
  arguments <- builtin_arguments(call, row)
  values <- lapply(arguments, function(argument) {
    value <- eval(argument, operands, baseenv())
    if (is.list(value)) value else literal_value(value, type_of_scalar(value))
  })
  is_flag <- seq_along(values) %in% which(names(arguments) %in% row$flags)
  node <- list(row = in_given_form(row, names(arguments)), is_flag = is_flag)
  typing <- builtin_typing(node, value_types(values), 0L)
  value <- builtin_value(node, unname(values), typing, list(precision = "double", loops = FALSE))
  # R itself says what type the result has.
  ones <- lapply(operands, function(value) switch(value$type, logical = TRUE, integer = 1L, 1))
  type <- type_of_scalar(suppressWarnings(eval(call, ones, asNamespace("stats"))))
  c(convert_value(value, type), list(header = row$header, row = row), as_operation(row, values))
}

# The line of src/kernels/operations.cuh that would do the same, and all of its inputs.
as_operation <- function(row, values) {
  defaults <- if (row$package == "stats") as.list(formals(row$signature))[-seq_along(values)]
  literal <- function(default) list(constant = if (is.atomic(default)) default)
  # The interpreter knows no types, and isTRUE() of a number is FALSE.
  is_typed <- row$name == "isTRUE" && values[[1L]]$type != "logical"
  list(
    operation = if (is_typed) "isTRUE" else row$cpp %||% "",
    inputs = c(values, lapply(defaults, literal))
  )
}

# What R says if this row of the built-ins gives a missing value, of this `type`, from operands of
# these `types` of which none is missing.
value_warning <- function(row, type, types) {
  gives_no_nan <- c("exp", "expm1", "atan", "atan2", "sinh", "cosh", "tanh", "asinh")
  if (all(row$name %in% c("+", "-", "*"), type == "integer", length(types) == 2L)) {
    "NAs produced by integer overflow"
  } else if (row$name == "as.integer" && types == "double") {
    "NAs introduced by coercion to integer range"
  } else if (row$rule == "real" && row$header != "types" && !row$name %in% gives_no_nan) {
    "NaNs produced"
  } else {
    ""
  }
}
