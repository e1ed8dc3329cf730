# c(), cbind(), rbind(), and a data frame as a matrix.

#' @export
c.cuda_vector <- function(...) device_c(...) %||% fetched(NextMethod())

device_c <- function(..., recursive = FALSE, use.names = TRUE) { # nolint: object_name_linter.
  parts <- list(...)
  if (!native(C_has_device_vector, parts)) {
    return(NULL)
  }
  parts <- parts[!vapply(parts, is.null, NA)]
  if (!are_for_device(parts) || !is_flag(use.names)) {
    return(NULL)
  }
  is_named <- !is.null(names(parts)) || !is.null(unlist(lapply(parts, names)))
  labels <- if (is_named && use.names) {
    names(unlist(lapply(parts, function(x) `names<-`(logical(length(x)), names(x)))))
  }
  joined <- native(C_vector_join, unified(parts))
  with_attributes(joined, if (!is.null(labels)) list(names = labels))
}

#' @export
cbind.cuda_vector <- function(..., deparse.level = 1) { # nolint: object_name_linter.
  method <- other_bind_method("cbind", list(...))
  if (!is.null(method)) {
    return(method(...))
  }
  parts <- labelled_parts(list(...), substitute(list(...)), deparse.level)
  bind_parts("cbind", parts)
}

#' @export
rbind.cuda_vector <- function(..., deparse.level = 1) { # nolint: object_name_linter.
  method <- other_bind_method("rbind", list(...))
  if (!is.null(method)) {
    return(do.call(method, lapply(list(...), fetched), quote = TRUE))
  }
  parts <- labelled_parts(list(...), substitute(list(...)), deparse.level)
  bind_parts("rbind", parts)
}

# The method that R would have found, as for a data frame, had no device vector come before it.
other_bind_method <- function(name, parts) {
  for (class in unlist(lapply(Filter(Negate(is_buffer), parts), own_class))) {
    method <- utils::getS3method(name, class, optional = TRUE)
    if (!is.null(method)) {
      return(method)
    }
  }
}

# Names vectors after the caller's expressions, as R would have. A method must call this directly.
labelled_parts <- function(parts, call, level) {
  # Some versions of R keep `deparse.level` from methods, in the frame of the generic.
  level <- get0("deparse.level", parent.frame(2L), inherits = FALSE, ifnotfound = level)
  expressions <- as.list(call)[-1L]
  labels <- names(parts) %||% character(length(parts))
  is_vector <- vapply(parts, function(x) length(dim(x)) != 2L, NA)
  is_labelled <- level == 2 | level == 1 & vapply(expressions, is.name, NA)
  unnamed <- is_vector & is_labelled & !nzchar(labels)
  labels[unnamed] <- vapply(expressions[unnamed], expression_label, "")
  stats::setNames(parts, labels)
}

expression_label <- function(expression) {
  lines <- deparse(expression, nlines = 2L)
  is_short <- is.name(expression) || length(lines) == 1L && nchar(lines) <= 10L
  if (is_short) lines else paste0(substr(lines[[1L]], 1L, 10L), "...")
}

# Buffers alone are bound on the host.
bind_parts <- function(name, parts) {
  bound <- if (name == "cbind") bind_columns(parts) else bind_rows(parts)
  if (!is.null(bound)) {
    return(bound)
  }
  parts <- lapply(parts, fetched)
  check_joinable(name, parts)
  call_on_host(name, c(parts, deparse.level = 0))
}

bind_rows <- function(parts) {
  parts <- parts[!vapply(parts, is.null, NA)]
  if (!are_for_device(parts)) {
    return(NULL)
  }
  turn <- function(x, values) if (is.matrix(x)) t(marked(values, layout_of(x))) else x
  turned <- bind_columns(Map(turn, parts, native(C_vector_operands, parts)))
  if (!is.null(turned)) t(turned)
}

bind_columns <- function(parts) {
  parts <- parts[!vapply(parts, is.null, NA)]
  if (!are_for_device(parts)) {
    return(NULL)
  }
  is_matrix <- vapply(parts, is.matrix, NA)
  heights <- ifelse(is_matrix, vapply(parts, NROW, 0), operand_lengths(parts))
  rows <- if (any(is_matrix)) heights[is_matrix][[1L]] else max(heights)
  if (min(heights) == 0 || any(heights[is_matrix] != rows) || any(rows %% heights != 0)) {
    return(NULL)
  }
  widths <- ifelse(is_matrix, vapply(parts, NCOL, 0), 1)
  fill <- function(x, n) if (length(x) == n) x else repeat_vector(x, length.out = n)
  joined <- native(C_vector_join, Map(fill, unified(parts), rows * widths))
  marked(joined, list(dim = c(rows, sum(widths)), dimnames = bound_labels(parts, rows)))
}

#' @export
as.matrix.cuda_frame <- function(x, ...) {
  (if (...length() == 0L) frame_as_matrix(x)) %||% as.matrix(fetched(x), ...)
}

# NULL unless the columns are vectors of numbers, and one of them is on the device.
frame_as_matrix <- function(frame) {
  columns <- unclass(frame)
  is_flat <- all(lengths(lapply(columns, dim)) == 0L) && !is.null(names(columns))
  bound <- if (is_flat) bind_columns(columns)
  if (!is.null(bound)) {
    has_row_names <- .row_names_info(frame) > 0L
    `dimnames<-`(bound, list(if (has_row_names) row.names(frame), names(frame)))
  }
}

bound_labels <- function(parts, rows) {
  row_labels <- function(x) if (is.matrix(x)) rownames(x) else if (length(x) == rows) names(x)
  by_row <- Find(Negate(is.null), lapply(parts, row_labels))
  by_part <- Map(
    function(x, label) if (is.matrix(x)) colnames(x) else if (nzchar(label)) label,
    parts, names(parts)
  )
  or_blank <- function(labels, x) labels %||% character(if (is.matrix(x)) ncol(x) else 1L)
  by_column <- if (any(lengths(by_part) > 0L)) {
    unlist(Map(or_blank, by_part, parts), use.names = FALSE)
  }
  if (!is.null(by_row) || !is.null(by_column)) list(by_row, by_column)
}
