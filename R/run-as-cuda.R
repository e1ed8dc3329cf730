#' Device vectors: ordinary R code on the GPU
#'
#' `as_cuda()` gives an R vector whose elements live on the current device. What cur has a kernel
#' for stays on the device. Such work is only noted, and when a value is needed, all that it depends
#' on runs as one kernel. Anything else downloads the vector and runs in R, which is called a
#' fallback. Assignment changes one variable, as always in R.
#'
#' The vector has a mark in its class attribute, and the few functions that refuse any class need
#' `to_host(x)`. `vignette("vectors", "cur")` has each such difference from R. Inside [with_cuda()]
#' there is no mark.
#'
#' Functions such as `ifelse()`, `dnorm()` and `rowSums()` do not look for methods, so they need
#' device versions. A script attaches those with [use_cuda()]. A package calls `as_cuda(f)`, which
#' gives a function that runs `f` as [with_cuda()] does. If an argument is a device vector from
#' `as_cuda()`, so are those in the result.
#'
#' [cuda_function()], [black_scholes()] and [implied_vol()] take device vectors and give them back.
#' A [kernel][cuda_kernel] takes one for a `const T*`, with no copy. With a [buffer][buffers], a
#' device vector gives a device vector, from the buffer's contents at that moment.
#' [saveRDS()] and the trip to a worker keep the values, as a vector that any R can read.
#'
#' @section What stays on the device:
#' The functions below, and those that R builds on them, such as `rev()`, `head()`, `replace()` and
#' `IQR()`. [with_cuda()] reaches them all.
#'
#' `r paste(table_listing(), collapse = "\n")`
#'
#' @section Fallbacks:
#' The option `cur.fallback`, or else the variable `CUR_FALLBACK`, says what a fallback does:
#' `"allow"`, the default, runs it; `"message"` also names the call, the bytes and the reason;
#' `"error"` raises a `cur_unsupported_error` with the field `bytes`.
#'
#' @param x For `as_cuda()`: a logical, integer, double or complex vector or array, with any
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
  enter_session()
  if (is_container(x)) {
    return(upload_list(x, type))
  }
  upload_vector(uploadable(x), type)
}

uploadable <- function(x) {
  if (is_buffer(x)) {
    return(if (buffer_info(x)$type == "complex") to_host(x) else x)
  }
  if (!holds_numbers(x) && !holds_complex(x)) {
    cur_abort("argument", sprintf(paste(
      "`x` is of class \"%s\", but a device vector holds logicals, integers, doubles or complex",
      "numbers. Make text a factor; for raw, integer64 or float32 data, use to_device()."
    ), class(x)[[1L]]))
  }
  x
}

#' @rdname as_cuda
#' @export
cuda_eval <- function(x) {
  native(C_vector_store, vectors_in(x))
  x
}
