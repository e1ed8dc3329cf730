# Base R's generics on buffers. Their default methods would see one opaque pointer, and many would
# give a wrong answer in silence, so these download the buffer and leave the rest to R.

#' @importFrom stats median na.omit quantile
#' @evalRd paste0("\\section{Functions that download}{These give R's own answer for ",
#'   "\\code{to_host(x)}: ", toString(sprintf("\\code{%s()}", downloading_generics)), ".}")
#' @evalNamespace sprintf("S3method(%s, cuda_device_memory, on_host)", host_generics)
#' @name buffers
NULL

host_generics <- c(
  "all.equal", "anyDuplicated", "aperm", "as.array", "as.character", "as.complex", "as.Date",
  "as.list", "as.matrix", "as.POSIXct", "as.POSIXlt", "as.raw", "c", "cut", "diff", "duplicated",
  "is.unsorted", "median", "na.omit", "nchar", "quantile", "rep", "rep.int", "rep_len", "rev",
  "sort", "split", "summary", "t", "unique", "xtfrm"
)

downloading_generics <- c(host_generics, "as.data.frame", "cbind", "rbind")

on_host <- function(...) call_on_host(.Generic, list(...))

# The call refers to the values by position, so that an error or a traceback never spells them out.
call_on_host <- function(name, values) {
  values <- lapply(values, host_value)
  arguments <- lapply(seq_along(values), function(k) call("[[", quote(values), k))
  eval(as.call(c(as.name(name), stats::setNames(arguments, names(values)))))
}

host_value <- function(x) if (is_buffer(x)) to_host(x) else x

#' @export
as.data.frame.cuda_device_memory <- function(x, ...) {
  values <- to_host(x)
  frame <- as.data.frame(values, ...)
  # R names a lone column after the caller's expression.
  if (identical(names(frame), "values") && length(dim(x)) < 2L) {
    names(frame) <- deparse1(substitute(x))
  }
  frame
}

#' @export
cbind.cuda_device_memory <- function(..., deparse.level = 1) { # nolint: object_name_linter.
  bind_on_host("cbind", list(...), substitute(list(...)), deparse.level)
}

#' @export
rbind.cuda_device_memory <- function(..., deparse.level = 1) { # nolint: object_name_linter.
  bind_on_host("rbind", list(...), substitute(list(...)), deparse.level)
}

# Labels vectors after the caller's expressions, as R would have.
bind_on_host <- function(name, values, call, level) {
  # Some versions of R keep `deparse.level` from methods, in the frame of the generic.
  level <- get0("deparse.level", parent.frame(2L), inherits = FALSE, ifnotfound = level)
  expressions <- as.list(call)[-1L]
  labels <- if (is.null(names(values))) character(length(values)) else names(values)
  is_vector <- vapply(values, function(x) length(dim(x)) != 2L, NA)
  is_labelled <- level == 2 | level == 1 & vapply(expressions, is.name, NA)
  unnamed <- is_vector & is_labelled & !nzchar(labels)
  labels[unnamed] <- vapply(expressions[unnamed], deparse, "", nlines = 1L)
  call_on_host(name, c(stats::setNames(values, labels), deparse.level = 0))
}

# What testthat's expectations compare.
#' @rawNamespace S3method(waldo::compare_proxy, cuda_device_memory, compared_values)
compared_values <- function(x, path = "x") {
  if (native(C_handle_info, x)$state != "live") {
    return(list(object = x, path = path))
  }
  list(object = to_host(x), path = paste0("to_host(", path, ")"))
}
