# The Math group, the tests and casts, and the other functions in the table of built-ins.

#' @export
Math.cuda_vector <- function(...) {
  inputs <- list(...)
  result <- if (length(inputs) == 1L) {
    if (startsWith(.Generic, "cum")) scan_vector(.Generic, ..1) else vector_math(.Generic, inputs)
  } else if (length(inputs) == 2L && .Generic %in% c("log", "round", "signif")) {
    vector_math(.Generic, unname(math_inputs(.Generic, inputs)))
  }
  result %||% fetched(NextMethod())
}

scan_vector <- function(name, x) {
  if (is_cuda(x) && length(x) > 0L) {
    result <- run_scan(name, native(C_vector_lend, x), storage_of(x))
    with_names(native(C_vector_adopt, result), names(x))
  }
}

vector_math <- function(fn, operands) {
  quick_apply(fn, operands) %||% apply_math(fn, operands)
}

apply_math <- function(fn, operands) {
  if (are_elementwise(operands)) {
    with_attributes(apply_fused(fn, operands), leading_attributes(operands))
  }
}

#' @evalNamespace sprintf("S3method(is.%s, cuda_vector, test_vector)",
#'   c("na", "nan", "finite", "infinite"))
test_vector <- function(x) {
  if (!is_cuda(x)) {
    return(NextMethod())
  }
  quick_apply(.Generic, list(x)) %||% with_attributes(
    apply_fused(.Generic, list(x), type = "logical"), without_array_names(layout_of(x))
  )
}

#' @evalNamespace sprintf("S3method(as.%s, cuda_vector, cast_as_named)",
#'   c("logical", "integer", "double"))
cast_as_named <- function(x, ...) {
  if (is_cuda(x)) as_type(x, sub("as.", "", .Generic, fixed = TRUE)) else fetched(NextMethod())
}

as_type <- function(x, type) {
  if (type == "numeric") type <- "double"
  if (type == typeof(x)) bare(x) else cast_vector(x, storage_names[[type]])
}

#' @export
as.vector.cuda_vector <- function(x, mode = "any") {
  if (!is_cuda(x) || !isTRUE(mode %in% c("any", "numeric", names(storage_names)))) {
    return(as.vector(`oldClass<-`(fetched(x), NULL), mode))
  }
  if (mode == "any") bare(x) else as_type(x, mode)
}

# The rows of the table that are closures of elementwise numbers, such as dnorm(). R's primitives
# dispatch by themselves.
closure_builtins <- function() {
  Filter(function(row) {
    !is.primitive(builtin_function(row$name)) && !isTRUE(row$draws) && !takes_many(row) &&
      row$rule %in% c("real", "bitwise")
  }, builtins)
}

# The device's side of such a function. Its flags become part of the kernel.
builtin_on_device <- function(row) {
  parameters <- formals(builtin_function(row$name))
  as.function(c(parameters, quote(apply_builtin(row, environment()))), environment())
}

apply_builtin <- function(row, frame) {
  names <- names(formals(builtin_function(row$name)))
  is_given <- !vapply(names, function(name) eval(call("missing", as.name(name)), frame), NA)
  values <- mget(names[is_given], frame)
  is_operand <- !names(values) %in% row$flags
  operands <- unname(values[is_operand])
  required <- names(passed_parameters(row, names(values)))[seq_len(row$required)]
  is_fit <- all(is_given[required]) && is.null(unfit_arguments(names(values))) &&
    are_for_device(operands) && all(vapply(values[!is_operand], is_flag, NA))
  if (!is_fit) {
    return(NULL)
  }
  words <- replace(rep("%s", length(values)), !is_operand, unlist(values[!is_operand]))
  fn <- sprintf("%s(%s)", row$name, paste0(names(values), "=", words, collapse = ","))
  if (row$rule == "bitwise") vector_bitwise(fn, operands) else vector_math(fn, operands)
}

# These keep no attributes, and which types they take depends on the version of R.
vector_bitwise <- function(fn, operands) {
  type <- tryCatch(result_type(fn, operands), error = function(error) NULL)
  if (!is.null(type) && recycle_evenly(operands)) apply_fused(fn, operands, type = type)
}
