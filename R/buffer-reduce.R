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
#' If any argument is a `bit64::integer64`, or a buffer made from one, a sum or an extreme is an
#' exact integer64, and is refused if that cannot hold it, as with `sum(x, 0.5)`. A mean or product
#' is a double, and is refused from 2^53 up, where it would lose digits.
#'
#' @param trim Must be 0.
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

#' @rdname buffer_reductions
#' @export
Summary.cuda_device_memory <- function(..., na.rm = FALSE) { # nolint: object_name_linter.
  na_rm <- check_na_rm(na.rm)
  if (...length() == 1L) {
    return(reduce_values(..1, .Generic, na_rm))
  }
  if (.Generic == "range" && "finite" %in% ...names()) {
    cur_abort("unsupported", "`finite` is not available for buffers. Use `na.rm`.")
  }
  values <- upload_packed(list(...))
  if (!all(vapply(values, is_reducible, NA))) {
    cur_abort("argument", paste0("Give ", .Generic, "() only buffers and numbers."))
  }
  reduce_together(.Generic, values, na_rm)
}

is_reducible <- function(x) is_buffer(x) || is.null(x) || is.numeric(x) || is.logical(x)

#' @rdname buffer_reductions
#' @export
mean.cuda_device_memory <- function(x, trim = 0, na.rm = FALSE, ...) { # nolint: object_name_linter.
  if (...length() > 0L || !is.numeric(trim) || !isTRUE(trim == 0)) {
    cur_abort("argument", "mean() of a buffer takes only `na.rm`. To trim, use to_host(x).")
  }
  reduce_values(x, "mean", check_na_rm(na.rm))
}

#' @export
anyNA.cuda_device_memory <- function(x, recursive = FALSE) {
  buffer_info(x)$type != "raw" && native(C_reduce_buffer, x, "count")$saw_missing
}

check_na_rm <- function(value) {
  if (!isTRUE(value) && !isFALSE(value)) cur_abort("argument", "`na.rm` must be TRUE or FALSE.")
  isTRUE(value)
}
