#' Device vectors: ordinary R code on the GPU
#'
#' `as_cuda()` gives an R vector whose elements live on the current device. Any R function gives on
#' it what it gives on the plain vector, and assignment changes one variable, as always in R.
#' What cur has a kernel for stays on the device. Such work is only noted, and
#' when a value is needed, all that it depends on runs as one kernel. Anything else downloads the
#' vector and runs in R, which is called a fallback.
#'
#' Functions such as `ifelse()`, `dnorm()` and `rowSums()` do not look for methods, so they need
#' device versions. A script attaches those with [use_cuda()]. A package calls `as_cuda(f)`, which
#' gives a copy of the function `f` that sees them, as do the functions that it calls by name.
#'
#' [cuda_function()], [black_scholes()] and [implied_vol()] take device vectors and give them back.
#' A [kernel][cuda_kernel] takes one for a `const T*`, with no copy. With a [buffer][buffers], a
#' device vector gives a device vector, from the buffer's contents at that moment.
#' [saveRDS()] and the trip to a worker keep the values, as a vector that any R can read.
#'
#' @section What stays on the device:
#' Operators, the Math group and the other functions of numbers in [cuda_function()]; `ifelse()`,
#' `pmin()` and `pmax()`; indexing and assignment; `rep()`, `diff()`, `c()`, `cbind()`, `t()`,
#' `outer()`, `sweep()` and their kin; sums, means, extremes and variances, also of rows, columns
#' and groups; sorting, quantiles, matching and counting; and matrix products.
#' `vignette("vectors", "cur")` has
#' the whole list, and each difference from R. Chiefly, a device vector has a mark in its class
#' attribute, and a kernel gives no warning of NaNs or overflow.
#'
#' @section Fallbacks:
#' The option `cur.fallback`, or else the variable `CUR_FALLBACK`, says what a fallback does:
#' `"allow"`, the default, runs it; `"message"` also names the call and the bytes; `"error"` raises
#' a `cur_unsupported_error` with the field `bytes`. [to_host()], printing, and reading at most
#' 10,000 elements are never fallbacks.
#'
#' @param x For `as_cuda()`: a logical, integer or double vector, matrix or array, with any
#'   attributes; a buffer, whose present contents are copied; a list or data frame, in which all
#'   else, such as text, stays as it is; or a function. For the others, anything.
#' @param type `"float"` to store doubles, and compute with them, in single precision; `typeof()`
#'   still says double. `"double"` converts back. Logicals and integers keep their type.
#' @return `as_cuda()` gives `x` on the device. `is_cuda()` is `TRUE` only for a vector whose
#'   elements are on a device, or waiting to be computed there. `cuda_eval()` queues the pending
#'   work of `x`, in lists too, and returns `x`.
#' @seealso [to_host()] for the way back.
#' @examples
#' x <- as_cuda(rnorm(1e4))
#' sum((x - mean(x))^2)
#' head(to_host(x[-1] * 2))
#'
#' positive_density <- as_cuda(function(x) ifelse(x > 0, dnorm(x), 0))
#' is_cuda(positive_density(x))
#'
#' # No kernel does this, so it runs in R.
#' runmed(x, 5)[1:3]
#' @order 1
#' @export
as_cuda <- function(x, type = NULL) {
  x <- given(x)
  if (!is.null(type)) type <- native(C_type_name, type)
  if (!is.null(type) && !type %in% c("float", "double")) {
    cur_abort("argument", '`type` must be "float" or "double". For others, use to_device().')
  }
  if (is.function(x)) {
    return(device_function(x))
  }
  if (is_container(x)) {
    return(upload_list(x, type))
  }
  if (!is_buffer(x) && !holds_numbers(x)) {
    cur_abort("argument", sprintf(paste(
      "`x` is of class \"%s\", but a device vector holds logicals, integers or doubles.",
      "Make text a factor; for raw, integer64 or float32 data, use to_device()."
    ), class(x)[[1L]]))
  }
  upload_vector(x, type)
}

upload_vector <- function(x, type) {
  is_real <- if (is_buffer(x)) buffer_info(x)$type %in% c("float", "double") else is.double(x)
  kept <- operand_attributes(x)
  register_comparisons(kept[["class"]])
  register_strict_casts(kept[["class"]])
  with_attributes(native(C_vector_from, x, if (is_real) type), kept)
}

# Lists of a class, such as POSIXlt and lm, have rules that their parts must keep.
is_container <- function(x) typeof(x) == "list" && (!is.object(x) || is.data.frame(x))

upload_list <- function(x, type) {
  upload <- function(item) {
    if (is_container(item)) {
      upload_list(item, type)
    } else if (holds_numbers(item)) {
      upload_vector(item, type)
    } else {
      item
    }
  }
  class <- own_class(x)
  x <- unclass(x)
  x[] <- lapply(x, upload)
  `oldClass<-`(x, frame_class(class))
}

#' @rdname as_cuda
#' @export
cuda_eval <- function(x) {
  if (typeof(x) == "list") {
    for (item in unclass(x)) cuda_eval(item)
  } else if (is_cuda(x)) {
    native(C_vector_store, x)
  }
  x
}

# `x` with every device vector, buffer and mark gone, in lists and attributes too, or NULL if it has
# none. With `is_fallback`, a download counts as one.
plain_copy <- function(x, is_fallback = FALSE) {
  if (is_buffer(x)) {
    return(download_buffer(x))
  }
  if (!typeof(x) %in% holding_types) {
    return(NULL)
  }
  changes <- function(items) lapply(items, plain_copy, is_fallback)
  items <- if (is.list(x)) changes(unclass(x))
  attributes <- changes(attributes(x))
  if (any(is_cuda(x), is_marked(x), is_changed(items), is_changed(attributes))) {
    rebuilt(x, items, attributes, is_fallback)
  }
}

holding_types <- c("logical", "integer", "double", "complex", "character", "raw", "list", "S4")

is_changed <- function(copies) !vapply(copies, is.null, NA)

# `x` on the host, with those of the `items` and `attributes` that are not NULL.
rebuilt <- function(x, items, attributes, is_fallback) {
  class <- own_class(x)
  x <- if (is_cuda(x)) download_vector(x, is_fallback) else unclass(x)
  if (any(is_changed(items))) x[is_changed(items)] <- items[is_changed(items)]
  for (name in names(attributes)[is_changed(attributes)]) attr(x, name) <- attributes[[name]]
  `oldClass<-`(x, class)
}

# The elements alone, as plain R. It is no fallback.
download_elements <- function(x) native(C_vector_download, x, 0, length(x))

# With all its attributes but the class.
download_vector <- function(x, is_fallback) {
  values <- .Call(C_vector_host_values, x, is_fallback) %||%
    native(C_vector_download, x, 0, native(C_vector_info, x)$length)
  kept <- attributes(x)
  attributes(values) <- kept[names(kept) != "class"]
  values
}
