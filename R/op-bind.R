# c(), cbind(), rbind(), and a data frame as a matrix.

device_c <- function(..., recursive = FALSE, use.names = TRUE) { # nolint: object_name_linter.
  parts <- list(...)
  # A list's items are not read.
  if (!any_cuda(parts) && !any(vapply(parts, is_marked, NA))) leave_to_r()
  parts <- parts[!vapply(parts, is.null, NA)]
  need(all(vapply(parts, is_unclassed_numbers, NA)), "an argument has a class, or is not numbers")
  need(any_cuda(parts), "no argument is on the device")
  need_flag(use.names)
  is_named <- !is.null(names(parts)) || any(lengths(lapply(parts, names)) > 0L)
  labels <- if (length(parts) == 1L && is.null(names(parts))) {
    if (use.names) names(parts[[1L]])
  } else if (is_named && use.names) {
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
    reason <- attempt(return(bind_parts(name, parts)))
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
  bind_parts(call$.row$name, parts)
}

add_row(
  c("cbind", "rbind"), device_bind, "Shapes", "method",
  by_name = TRUE, native = "bind", walk = list(takes_labels = TRUE, implementation = walked_bind)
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
  for (at in (sys.nframe() - 1L):1L) {
    frame <- sys.frame(at)
    is_base <- identical(parent.env(frame), .BaseNamespaceEnv)
    if (is_base && exists("deparse.level", frame, inherits = FALSE)) {
      return(frame$deparse.level %||% 1)
    }
  }
  1
}

# The `names` of the arguments in `call`. Those with none are named after their code, as far as
# `level` says.
argument_labels <- function(call, names, level) {
  expressions <- as.list(call)[-1L]
  labels <- names %||% character(length(expressions))
  level <- trunc(level)
  unnamed <- !nzchar(labels) & (level == 2 | level == 1 & vapply(expressions, is.name, NA))
  replace(labels, unnamed, vapply(expressions[unnamed], expression_label, ""))
}

expression_label <- function(expression) {
  lines <- deparse(expression, control = "niceNames", nlines = 2L)
  is_short <- is.name(expression) || length(lines) == 1L && nchar(lines) <= 10L
  if (is_short) lines else paste0(substr(lines[[1L]], 1L, 10L), "...")
}

# The names of the `parts` are their labels.
bind_parts <- function(name, parts) {
  parts <- parts[!vapply(parts, is.null, NA)]
  need_numbers(parts)
  call_natively(name, without_buffers(parts)) %||% decline("the parts' lengths do not fit")
}

frame_as_matrix <- function(frame) {
  columns <- unclass(frame)
  is_flat <- all(lengths(lapply(columns, dim)) == 0L) && !is.null(names(columns))
  need(is_flat && length(columns) > 0L, "a column of the data frame is a matrix")
  has_row_names <- .row_names_info(frame) > 0L
  labels <- list(if (has_row_names) row.names(frame), names(frame))
  `dimnames<-`(bind_parts("cbind", unname(columns)), labels)
}
