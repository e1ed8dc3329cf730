# R's functions on the downloaded values of buffers. R/op-buffers.R lists them.

buffers_on_host <- function(name, values) {
  values <- lapply(values, function(x) if (is_buffer(x)) to_host(x) else x)
  has_integer64 <- any(vapply(values, inherits, NA, "integer64"))
  if (has_integer64) integer64_on_host(name, values) else call_with(name, values)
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
  with_first <- function(first) call_with(name, c(list(first), values[-1L]))
  if (!inherits(x, "integer64")) {
    return(call_with(name, lapply(values, as_doubles)))
  }
  if (name == "c") check_joinable(name, values)
  switch(name,
    as.complex = ,
    as.raw = ,
    cut = call_with(name, lapply(values, as_doubles)),
    anyDuplicated = ,
    xtfrm = with_first(int64_ranks(x)),
    as.list = lapply(unclass(x), new_integer64),
    as.matrix = new_integer64(with_first(unclass(x))),
    nchar = with_first(as.character(x)),
    call_with(name, values)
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

# What testthat's expectations compare.
#' @rawNamespace S3method(waldo::compare_proxy, cuda_device_memory, compared_values)
compared_values <- function(x, path = "x") {
  if (native(C_handle_info, x)$state != "live") {
    return(list(object = x, path = path))
  }
  list(object = to_host(x), path = paste0("to_host(", path, ")"))
}
