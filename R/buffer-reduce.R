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
    return(reduce_buffer(..1, .Generic, na_rm))
  }
  reduce_together(.Generic, list(...), na_rm)
}

is_reducible <- function(x) is_buffer(x) || is.null(x) || is.numeric(x) || is.logical(x)

reduce_together <- function(name, values, na_rm) {
  if (name == "range" && "finite" %in% names(values)) {
    cur_abort("unsupported", "`finite` is not available for buffers. Use `na.rm`.")
  }
  values <- upload_packed(unname(values))
  if (!all(vapply(values, is_reducible, NA))) {
    cur_abort("argument", paste0("Give ", name, "() only buffers and numbers."))
  }
  any_integer64 <- any(vapply(values, is_integer64, NA))
  # Each buffer is replaced by its own result, if it has one. A NaN or NA that a sum came to is not
  # a missing value to remove.
  parts <- lapply(values, function(x) {
    if (is_buffer(x)) {
      reduce_buffer(x, name, na_rm, any_integer64, part = TRUE)
    } else if (na_rm) {
      x[!is.na(x)]
    } else {
      x
    }
  })
  if (any(vapply(parts, is_integer64, NA))) {
    return(reduce_integer64_parts(name, parts))
  }
  value <- do.call(name, parts, envir = baseenv())
  if (any_integer64 && name == "prod") check_unrounded(value, name)
  value
}

# The sum or extremes of R vectors, of which some are integer64, as an integer64.
reduce_integer64_parts <- function(name, parts) {
  is_exact <- vapply(parts, is_integer64, NA)
  numbers <- as.double(unlist(parts[!is_exact]))
  fits <- is.na(numbers) | numbers == trunc(numbers) & abs(numbers) < 2^63
  whole <- replace(numbers, is.na(numbers), NA)[fits]
  buffer <- to_device(new_integer64(c(unlist(lapply(parts[is_exact], unclass)), int64_bits(whole))))
  on.exit(cudaFree(buffer))
  value <- reduce_buffer(buffer, name, na_rm = FALSE)
  # A number that int64 lacks does no harm unless it is part of the answer.
  ends <- int64_doubles(value)
  others <- numbers[!fits]
  counts <- switch(name,
    sum = others,
    min = others[others <= ends],
    max = others[others >= ends],
    range = others[others <= ends[[1L]] | others >= ends[[2L]]]
  )
  if (length(counts) > 0L && !anyNA(ends)) {
    cur_abort("unsupported", paste0(
      name, "() with an integer64 gives an integer64, which cannot hold ",
      sprintf("%.15g", counts[[1L]]), ". For an answer in doubles, divide the integer64 by 1 first."
    ))
  }
  value
}

#' @rdname buffer_reductions
#' @export
mean.cuda_device_memory <- function(x, trim = 0, na.rm = FALSE, ...) { # nolint: object_name_linter.
  if (...length() > 0L || !is.numeric(trim) || !isTRUE(trim == 0)) {
    cur_abort("argument", "mean() of a buffer takes only `na.rm`. To trim, use to_host(x).")
  }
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
reduce_buffer <- function(x, name, na_rm, as_integer64 = is_integer64(x), part = FALSE) {
  reduced <- native(C_reduce_buffer, x, summary_statistics[[name]])
  if (is.double(reduced)) {
    return(reduced)
  }
  # Refuses any other class.
  input_attributes(x, "x")
  reduced_value(reduced, name, na_rm, as_integer64, part)
}

# R's answer, from what a native reduction gave. `as_integer64` applies to int64 values only.
reduced_value <- function(reduced, name, na_rm, as_integer64, part = FALSE) {
  if (is.double(reduced)) {
    return(reduced)
  }
  if (lacks_extreme(reduced, name, na_rm)) {
    if (part) logical() else summary_value(reduced, name, na_rm)
  } else if (reduced$type_name != "int64" || !as_integer64) {
    summary_value(reduced, name, na_rm)
  } else if (name %in% c("sum", "min", "max", "range")) {
    integer64_value(reduced, name, na_rm)
  } else {
    check_unrounded(summary_value(reduced, name, na_rm), name)
  }
}

# The mean and the product of integer64 values are doubles.
check_unrounded <- function(value, name) {
  if (isTRUE(abs(value) >= 2^53)) refuse_rounding(paste0(name, "()"), "a result of 2^53 or more")
  value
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
  if (name %in% c("mean", "prod")) {
    return(value)
  }
  if (reduced$type_name == "int64") warn_past_doubles(value, reduced$exact[summary_positions(name)])
  as_input_type(value, reduced$type_name)
}

warn_past_doubles <- function(value, exact) {
  if (any(is.finite(value) & (abs(value) > 2^53 | abs(value) == 2^53 & int64_is_rounded(exact)))) {
    cur_warn("The result is past 2^53, where a double cannot hold every whole number.")
  }
}

as_input_type <- function(value, type) {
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
  new_integer64(value)
}
