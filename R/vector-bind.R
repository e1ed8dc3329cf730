# c(), cbind() and rbind().

#' @export
c.cuda_vector <- function(...) device_c(...) %||% fetched(NextMethod())

device_c <- function(..., recursive = FALSE, use.names = TRUE) { # nolint: object_name_linter.
  parts <- list(...)
  if (!native(C_has_device_vector, parts)) {
    return(NULL)
  }
  parts <- parts[!vapply(parts, is.null, NA)]
  if (!are_for_device(parts)) {
    return(NULL)
  }
  is_named <- !is.null(names(parts)) || !is.null(unlist(lapply(parts, names)))
  labels <- if (is_named && isTRUE(use.names)) {
    names(unlist(lapply(parts, function(x) `names<-`(logical(length(x)), names(x)))))
  }
  joined <- native(C_vector_join, unified(parts))
  with_attributes(joined, if (!is.null(labels)) list(names = labels))
}

#' @export
cbind.cuda_vector <- function(..., deparse.level = 1) { # nolint: object_name_linter.
  if (any(vapply(list(...), is.data.frame, NA))) {
    return(cbind.data.frame(...))
  }
  parts <- labelled_parts(list(...), substitute(list(...)), deparse.level)
  bind_parts("cbind", parts)
}

#' @export
rbind.cuda_vector <- function(..., deparse.level = 1) { # nolint: object_name_linter.
  parts <- labelled_parts(list(...), substitute(list(...)), deparse.level)
  bind_parts("rbind", parts)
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
  labels[unnamed] <- vapply(expressions[unnamed], deparse, "", nlines = 1L)
  stats::setNames(parts, labels)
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
  turn <- function(x) if (is.matrix(x)) t(upload_vector(x, NULL)) else x
  turned <- if (are_for_device(parts)) bind_columns(lapply(parts, turn))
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

bound_labels <- function(parts, rows) {
  row_labels <- function(x) if (is.matrix(x)) rownames(x) else if (length(x) == rows) names(x)
  column_labels <- function(x, label) if (is.matrix(x)) colnames(x) %||% character(ncol(x)) else label
  by_row <- Find(Negate(is.null), lapply(parts, row_labels))
  by_column <- unlist(Map(column_labels, parts, names(parts)), use.names = FALSE)
  if (!any(nzchar(by_column))) by_column <- NULL
  if (!is.null(by_row) || !is.null(by_column)) list(by_row, by_column)
}
