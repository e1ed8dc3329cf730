#' Arithmetic on buffers
#'
#' R's operators, the [Math][S3groupGeneric] group, `is.na()`, `is.nan()`, `is.finite()` and
#' `is.infinite()` work on buffers. Each queues one kernel and returns a new buffer of the type that
#' R would give, with the same dimensions and names. The kernel is compiled on first use, and
#' follows the rules in [cuda_function()], which also fuses a whole formula into one pass.
#'
#' An operator takes buffers, or a buffer and an R vector, of one length or of length 1.
#' Float buffers give float results, unless a double or int64 buffer takes part. Raw buffers, and
#' those with a class such as factor or Date, are refused.
#'
#' @section Where R does not ask cur:
#' Before R 4.3, an operator uses neither method when its operands have different ones. A buffer
#' beside a Date, factor, difftime, data frame or integer64 can then give R's warning "Incompatible
#' methods" and a plain error, in place of a `cur_argument_error` or, for an integer64, the answer.
#' Upload the integer64 first, as in `x + to_device(y)`.
#'
#' The buffer must be the `x` of a Math function, so `log(8, base = x)` is R's own error. So is
#' `round(digits = 1, x)` in versions of R, such as 4.2, that look only at the first argument.
#'
#' @param x A buffer.
#' @param ... A buffer, and `digits` for `round()` and `signif()`, or `base` for `log()`.
#' @return A buffer.
#' @seealso [buffer_reductions]
#' @examples
#' x <- to_device(c(1.5, NA, -4))
#' to_host(2 * abs(x) + 1)
#' to_host(is.na(x) | x > 0)
#' to_host(cumsum(to_device(1:4)))
#' @name buffer_arithmetic
NULL

utils::globalVariables(".Generic")

operator_labels <- c(
  "+" = "add", "-" = "subtract", "*" = "multiply", "/" = "divide", "^" = "power", "%%" = "modulo",
  "%/%" = "floor_divide", "==" = "equal", "!=" = "unequal", "<" = "less", "<=" = "at_most",
  ">" = "greater", ">=" = "at_least", "&" = "and", "|" = "or", "!" = "not"
)

buffer_operator <- function(name, operands) {
  labels <- if (length(operands) == 1L) "operand" else c("left operand", "right operand")
  names(labels) <- names(operands) <- c("e1", "e2")[seq_along(operands)]
  naming_operands(labels, apply_operator(name, operands))
}

# Errors quote an input by its argument's name, but one who writes `x + y` never sees `e1`.
naming_operands <- function(labels, expr) {
  withCallingHandlers(expr, cur_error = function(error) {
    for (name in names(labels)) {
      quoted <- paste0("`", name, "`")
      error$message <- sub(paste0("^", quoted), paste("The", labels[[name]]), error$message)
      error$message <- gsub(quoted, paste("the", labels[[name]]), error$message, fixed = TRUE)
    }
    stop(error)
  })
}

#' @rdname buffer_arithmetic
#' @export
Math.cuda_device_memory <- function(...) {
  inputs <- math_inputs(.Generic, list(...))
  if (startsWith(.Generic, "cum")) {
    return(scan_buffer(.Generic, inputs$x))
  }
  apply_operator(.Generic, inputs)
}

# The arguments of the function `name`, named and in order.
math_inputs <- function(name, inputs) {
  operands <- c("x", switch(name, log = "base", round = , signif = "digits"))
  places <- seq_along(inputs)
  if (!is.null(names(inputs)) && !is_matched_by_r(name)) {
    named <- nzchar(names(inputs))
    places[named] <- pmatch(names(inputs)[named], operands)
    places[!named] <- setdiff(seq_along(inputs), places[named])[seq_len(sum(!named))]
  }
  if (anyNA(places) || max(places) > min(length(inputs), length(operands))) {
    takes <- paste0("`", operands, "`", collapse = " and ")
    cur_abort("argument", paste0(name, "() of a buffer takes only ", takes, "."))
  }
  inputs[places] <- inputs
  `names<-`(inputs, operands[seq_along(inputs)])
}

# Whether R puts the arguments in order before it looks for a method. It may then leave their names
# in the order of the call, so that only their positions can be trusted.
is_matched_by_r <- function(name) {
  Math.cur_probe <- function(...) TRUE # nolint: object_name_linter, object_usage_linter.
  probe <- structure(0, class = "cur_probe")
  switch(name,
    log = TRUE,
    round = isTRUE(round(digits = 1, probe)),
    signif = isTRUE(signif(digits = 1, probe)),
    FALSE
  )
}

#' @rdname buffer_arithmetic
#' @export
is.na.cuda_device_memory <- function(x) apply_operator("is.na", list(x = x))

#' @export
is.nan.cuda_device_memory <- function(x) apply_operator("is.nan", list(x = x))

#' @export
is.finite.cuda_device_memory <- function(x) apply_operator("is.finite", list(x = x))

#' @export
is.infinite.cuda_device_memory <- function(x) apply_operator("is.infinite", list(x = x))

apply_operator <- function(name, inputs) {
  result <- native(C_operator_run, name, inputs)
  if (!is.null(result)) {
    return(result)
  }
  with_input_attributes(inputs, function(inputs) {
    run_plan(C_plan_map, name, inputs, operator_plan(name, inputs), NULL, TRUE)
  })[[1L]]
}

operator_plan <- function(name, inputs) {
  operands <- names(inputs)
  parameters <- required_parameters(operands)
  body <- as.call(lapply(c(name, operands), as.name))
  label <- if (name %in% names(operator_labels)) operator_labels[[name]] else name
  signature <- native(C_input_signature, inputs)
  translate_plan(as.function(c(parameters, body), baseenv()), label, operands, signature)
}
