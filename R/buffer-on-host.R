# Base R's generics on buffers. Their default methods would see one opaque pointer, and many would
# give a wrong answer in silence, so these download the buffer and leave the rest to R. A long one
# is sorted on the device first, and only its median or quantiles come to the host.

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
  "sort", "split", "summary", "t", "unique", "xtfrm", "Arg", "Conj", "Im", "Mod", "Re"
)

downloading_generics <- c(host_generics, "as.data.frame", "cbind", "rbind")

on_host <- function(...) {
  ordered <- switch(.Generic,
    sort = device_sort, median = device_median, quantile = default_quantile
  )
  result <- if (!is.null(ordered)) through_vector(ordered, ...)
  if (!is.null(result)) {
    return(result)
  }
  values <- lapply(list(...), host_value)
  if (any(vapply(values, inherits, NA, "integer64"))) {
    # ifelse() puts what rep() gives into a plain vector.
    caller <- sys.function(sys.parent())
    if (identical(caller, ifelse) || identical(caller, version_of(ifelse))) {
      values[[1L]] <- int64_exact_doubles(values[[1L]], "ifelse()")
    }
    return(integer64_on_host(.Generic, values))
  }
  call_on_host(.Generic, values)
}

# `f` of a long buffer as a device vector, as plain R. It is NULL if that is not possible, since the
# host may have the room that the device lacks. `f` must need no compiler.
through_vector <- function(f, x, ...) {
  if (is_buffer(x) && is_unclassed_numbers(x) && length(x) > few_elements) {
    give_up <- function(error) NULL
    tryCatch(
      to_host(f(as_cuda(x), ...)),
      cur_memory_error = give_up, cur_unsupported_error = give_up
    )
  }
}

# Where bit64 has no method, or R does not look for it, the bits would be taken for doubles.
integer64_on_host <- function(name, values) {
  if (!load_bit64()) {
    cur_abort("unsupported", paste0(name, "() of an integer64 needs bit64. Install that package."))
  }
  as_doubles <- function(x) {
    if (inherits(x, "integer64")) int64_exact_doubles(x, paste0(name, "()")) else x
  }
  x <- values[[1L]]
  with_first <- function(first) call_on_host(name, c(list(first), values[-1L]))
  if (!inherits(x, "integer64")) {
    return(call_on_host(name, lapply(values, as_doubles)))
  }
  if (name == "c") check_joinable(name, values)
  switch(name,
    as.complex = ,
    as.raw = ,
    cut = call_on_host(name, lapply(values, as_doubles)),
    anyDuplicated = ,
    xtfrm = with_first(int64_ranks(x)),
    as.list = lapply(unclass(x), new_integer64),
    as.matrix = new_integer64(with_first(unclass(x))),
    nchar = with_first(as.character(x)),
    call_on_host(name, values)
  )
}

# Beside an integer64, bit64 drops the fraction of a double.
check_joinable <- function(name, values) {
  has_fraction <- function(x) is.double(x) && !is.object(x) && any(x != trunc(x), na.rm = TRUE)
  if (any(vapply(values, is_integer64, NA)) && any(vapply(values, has_fraction, NA))) {
    cur_abort("unsupported", paste0(
      name, "() with an integer64 gives an integer64, which cannot hold a fraction. ",
      "For an answer in doubles, divide the integer64 by 1 first."
    ))
  }
}

# The call refers to the values by position, so that an error or a traceback never spells them out.
call_on_host <- function(name, values) {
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
  parts <- labelled_parts(list(...), substitute(list(...)), deparse.level)
  bind_parts("cbind", parts)
}

#' @export
rbind.cuda_device_memory <- function(..., deparse.level = 1) { # nolint: object_name_linter.
  parts <- labelled_parts(list(...), substitute(list(...)), deparse.level)
  bind_parts("rbind", parts)
}

# What testthat's expectations compare.
#' @rawNamespace S3method(waldo::compare_proxy, cuda_device_memory, compared_values)
compared_values <- function(x, path = "x") {
  if (native(C_handle_info, x)$state != "live") {
    return(list(object = x, path = path))
  }
  list(object = to_host(x), path = paste0("to_host(", path, ")"))
}
