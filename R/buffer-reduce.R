#' Reductions of buffers
#'
#' `sum()`, `prod()`, `mean()`, `min()`, `max()`, `range()`, `any()` and `all()` work on buffers and
#' return R values, with R's types and R's answers on empty input. They need no compiler.
#'
#' Sums are compensated, and floats add up in double. The order of the additions depends only on
#' the length and the kind of device, so a result has the same bits on every run. A reduction waits
#' for its result, and so cannot be captured in a graph. To reduce a formula without storing its
#' values, use [cuda_function()].
#'
#' @param ... For `mean()`, nothing. Otherwise a buffer, followed by any other buffers or R values.
#' @param x A buffer.
#' @param na.rm Whether to leave out NA and NaN.
#' @return One R value, or for `range()` two.
#' @seealso [buffer_arithmetic]
#' @examples
#' x <- to_device(c(1.5, NA, -4))
#' sum(x)
#' mean(x, na.rm = TRUE)
#' range(x, na.rm = TRUE)
#' @name buffer_reductions
NULL

summary_statistics <- c(
  sum = "sum", mean = "mean", prod = "product", min = "range", max = "range", range = "range",
  any = "count", all = "count"
)

#' @rdname buffer_reductions
#' @export
Summary.cuda_device_memory <- function(..., na.rm = FALSE) { # nolint: object_name_linter.
  na_rm <- check_na_rm(na.rm)
  if (...length() == 1L) {
    return(reduce_buffer(..1, .Generic, na_rm))
  }
  name <- .Generic
  values <- list(...)
  if (!is.null(names(values)) && "finite" %in% names(values)) {
    cur_abort("unsupported", "`finite` is not available for buffers. Use `na.rm`.")
  }
  # Each buffer is replaced by its own result, if it has one.
  values <- lapply(values, function(x) {
    if (is_buffer(x)) reduce_buffer(x, name, na_rm, part = TRUE) else x
  })
  usable <- vapply(values, function(x) is.null(x) || is.numeric(x) || is.logical(x), NA)
  if (!all(usable)) cur_abort("argument", paste0("Give ", name, "() only buffers and numbers."))
  # A NaN that a buffer's own sum came to is not a missing value to remove.
  if (na_rm) {
    is_host <- !vapply(list(...), is_buffer, NA)
    values[is_host] <- lapply(values[is_host], function(x) x[!is.na(x)])
  }
  do.call(name, unname(values), envir = baseenv())
}

#' @rdname buffer_reductions
#' @export
mean.cuda_device_memory <- function(x, ..., na.rm = FALSE) { # nolint: object_name_linter.
  if (...length() > 0L) cur_abort("argument", "mean() of a buffer takes only `na.rm`, by name.")
  reduce_buffer(x, "mean", check_na_rm(na.rm))
}

#' @export
anyNA.cuda_device_memory <- function(x, recursive = FALSE) {
  buffer_info(x)$type != "raw" && native(C_reduce_buffer, x, "count")$saw_missing
}

check_na_rm <- function(value) {
  if (!isTRUE(value) && !isFALSE(value)) cur_abort("argument", "`na.rm` must be TRUE or FALSE.")
  isTRUE(value)
}

# With `part`, other values follow, so having no minimum or maximum is no cause for a warning.
reduce_buffer <- function(x, name, na_rm, part = FALSE) {
  reduced <- native(C_reduce_buffer, x, summary_statistics[[name]])
  reduced_value(reduced, name, na_rm, !is.null(input_attributes(x, "x")[["class"]]), part)
}

# R's answer, from what a native reduction gave.
reduced_value <- function(reduced, name, na_rm, is_integer64, part = FALSE) {
  if (is.double(reduced)) {
    return(reduced)
  }
  force(is_integer64)
  if (lacks_extreme(reduced, name, na_rm)) {
    if (part) logical() else summary_value(reduced, name, na_rm)
  } else if (is_integer64 && name %in% c("sum", "min", "max", "range")) {
    integer64_value(reduced, name, na_rm)
  } else {
    summary_value(reduced, name, na_rm)
  }
}

# Whether a missing value makes the answer missing.
is_undetermined <- function(reduced, na_rm) reduced$saw_missing && !na_rm

lacks_extreme <- function(reduced, name, na_rm) {
  summary_statistics[[name]] == "range" && reduced$present == 0 &&
    !is_undetermined(reduced, na_rm)
}

summary_positions <- function(name) switch(name, max = 2L, range = 1:2, 1L)

summary_value <- function(reduced, name, na_rm) {
  if (name %in% c("any", "all")) {
    return(truth_value(reduced, name, na_rm))
  }
  value <- reduced$values[summary_positions(name)]
  if (is_undetermined(reduced, na_rm)) value[] <- if (reduced$saw_na) NA else NaN
  if (lacks_extreme(reduced, name, na_rm)) {
    cur_warn(paste0("No values are left for ", name, "(), so it gives ", toString(value), "."))
  }
  if (name %in% c("mean", "prod")) value else as_input_type(value, reduced$type_name)
}

as_input_type <- function(value, type) {
  if (type == "int64" && any(is.finite(value) & abs(value) > 2^53)) {
    cur_warn("The result is past 2^53, where a double cannot hold every whole number.")
  }
  fits <- all(abs(value) <= .Machine$integer.max, na.rm = TRUE)
  if (type %in% c("int", "logical") && fits) as.integer(value) else value
}

truth_value <- function(reduced, name, na_rm) {
  true <- reduced$values[[1L]]
  unknown <- if (is_undetermined(reduced, na_rm)) NA
  if (name == "any") any(true > 0, unknown) else all(true == reduced$present, unknown)
}

integer64_value <- function(reduced, name, na_rm) {
  value <- reduced$exact[summary_positions(name)]
  if (is_undetermined(reduced, na_rm)) {
    value[] <- readBin(as.raw(c(0x80, integer(7L))), "double", endian = "big") # bit64's NA
  }
  structure(value, class = "integer64")
}
