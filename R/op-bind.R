# c(), cbind(), rbind(), and a data frame as a matrix.

device_c <- function(..., recursive = FALSE, use.names = TRUE) { # nolint: object_name_linter.
  parts <- list(...)
  # A list's items are not read.
  if (!any_cuda(parts) && !any(vapply(parts, is_marked, NA))) leave_to_r()
  parts <- parts[!vapply(parts, is.null, NA)]
  need(all(vapply(parts, is_unclassed_numbers, NA)), "an argument has a class, or is not numbers")
  need(any_cuda(parts), "no argument is on the device")
  need_flag(use.names)
  is_named <- !is.null(names(parts)) || !is.null(unlist(lapply(parts, names)))
  labels <- if (is_named && use.names) {
    names(unlist(lapply(parts, function(x) `names<-`(logical(length(x)), names(x)))))
  }
  with_names(native(C_vector_join, parts), labels)
}

add_row("c", device_c, "Shapes", c("method", "version"))

device_bind <- function(name) {
  function(..., deparse.level = NULL) { # nolint: object_name_linter.
    parts <- list(...)
    method <- other_bind_method(name, parts)
    if (!is.null(method)) {
      plain <- if (name == "rbind") fall_back(parts, "the rows are bound by another class's method")
      return(if (name == "cbind") method(...) else do.call(method, plain, quote = TRUE))
    }
    parts <- with_labels(parts, substitute(list(...)), deparse.level %||% binding_level())
    reason <- attempt(return(if (name == "cbind") bind_columns(parts) else bind_rows(parts)))
    parts <- fall_back(parts, reason)
    check_joinable(name, parts)
    call_with(name, c(parts, deparse.level = 0))
  }
}

with_labels <- function(parts, code, level) {
  is_matrix <- lengths(lapply(parts, dim)) == 2L
  `names<-`(parts, replace(argument_labels(code, names(parts), level), is_matrix, ""))
}

walked_bind <- function(..., deparse.level = 1) { # nolint: object_name_linter.
  call <- current_attempt()$.frame
  need(!is.list(call$.x0), "it binds a list or a data frame")
  need(is_count(deparse.level) && deparse.level <= 1, "`deparse.level` is not 0 or 1")
  parts <- with_labels(list(...), substitute(list(...)), deparse.level)
  if (call$.row$name == "cbind") bind_columns(parts) else bind_rows(parts)
}

add_row(
  c("cbind", "rbind"), device_bind, "Shapes", "method",
  by_name = TRUE, walk = list(takes_labels = TRUE, implementation = walked_bind)
)

# The method that R would have found, as for a data frame, had no device vector come before it.
other_bind_method <- function(name, parts) {
  for (class in unlist(lapply(Filter(Negate(is_buffer), parts), own_class))) {
    method <- utils::getS3method(name, class, optional = TRUE)
    if (!is.null(method)) {
      return(method)
    }
  }
}

# Some versions of R keep `deparse.level` from methods, in the frame of the generic.
binding_level <- function() {
  is_generic <- function(frame) {
    identical(parent.env(frame), .BaseNamespaceEnv) && "deparse.level" %in% names(frame)
  }
  generic <- Find(is_generic, sys.frames(), right = TRUE)
  generic$deparse.level %||% 1
}

# The `names` of the arguments in `call`. Those with none are named after their code, as far as
# `level` says.
argument_labels <- function(call, names, level) {
  expressions <- as.list(call)[-1L]
  labels <- names %||% character(length(expressions))
  unnamed <- !nzchar(labels) & (level == 2 | level == 1 & vapply(expressions, is.name, NA))
  replace(labels, unnamed, vapply(expressions[unnamed], expression_label, ""))
}

expression_label <- function(expression) {
  lines <- deparse(expression, nlines = 2L)
  is_short <- is.name(expression) || length(lines) == 1L && nchar(lines) <= 10L
  if (is_short) lines else paste0(substr(lines[[1L]], 1L, 10L), "...")
}

bind_rows <- function(parts) {
  parts <- parts[!vapply(parts, is.null, NA)]
  need_numbers(parts)
  turn <- function(x, values) {
    if (is.matrix(x)) t(marked(values, list(dim = dim(x), dimnames = dimnames(x)))) else x
  }
  t(bind_columns(Map(turn, parts, on_one_device(parts))))
}

bind_columns <- function(parts) {
  parts <- parts[!vapply(parts, is.null, NA)]
  need_numbers(parts)
  is_matrix <- vapply(parts, is.matrix, NA)
  heights <- ifelse(is_matrix, vapply(parts, NROW, 0), operand_lengths(parts))
  rows <- if (any(is_matrix)) heights[is_matrix][[1L]] else max(heights)
  need(all(heights[is_matrix] == rows, rows %% heights == 0), "the parts' lengths do not fit")
  widths <- ifelse(is_matrix, vapply(parts, NCOL, 0), 1)
  joined <- native(C_vector_join, Map(recycled, on_one_device(parts), rows * widths))
  marked(joined, list(dim = c(rows, sum(widths)), dimnames = bound_labels(parts, rows)))
}

frame_as_matrix <- function(frame) {
  columns <- unclass(frame)
  is_flat <- all(lengths(lapply(columns, dim)) == 0L) && !is.null(names(columns))
  need(is_flat && length(columns) > 0L, "a column of the data frame is a matrix")
  has_row_names <- .row_names_info(frame) > 0L
  `dimnames<-`(bind_columns(columns), list(if (has_row_names) row.names(frame), names(frame)))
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
