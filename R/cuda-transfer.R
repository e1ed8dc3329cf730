#' Move a vector to a device and back
#'
#' `to_host(to_device(x))` is identical to `x`, attributes included. Both run near the speed of the
#' link on ordinary R vectors, and neither makes a second copy on the host.
#'
#' Values are converted to `type`, and refused if one would change; only rounding to `"float"` is
#' allowed. `NA` stays apart from `NaN` in every type. A `"float"` or `"int64"` buffer comes back
#' as doubles, the latter only up to 2^53, unless it was made from a `float::float32` or
#' `bit64::integer64` object, whose bits are kept.
#'
#' Given a buffer, on any device, `to_device()` makes a new one on the current device. A change of
#' type goes through the host.
#'
#' @param x For `to_device()`, an integer, double, logical, raw or complex vector, matrix or array,
#'   or a buffer or [device vector][as_cuda] to copy.
#'   For `to_host()`, a buffer or a device vector, or
#'   anything that holds them in lists, data frames or attributes; it waits for pending work on any
#'   stream. What is already plain comes back unchanged.
#' @param type The buffer's type, as in [cudaMalloc()]. By default that of `x`.
#' @return A [buffer][buffers] on the current device, or an R vector.
#' @examples
#' x <- to_device(matrix(1:6, 2))
#' to_host(x)
#' to_host(to_device(c(pi, NA, NaN), "float"))
#' @export
to_device <- function(x, type = NULL) {
  if (missing(x)) x <- NULL
  if (is.object(x) || is_cuda(x)) {
    x <- lent_buffer(x)
    if (is_buffer(x)) {
      return(copy_to_device(x, type))
    }
  }
  buffer <- native(C_upload, x, type)
  if (!is.null(attributes(x))) {
    native(C_buffer_set_shape, buffer, shape_of(x, buffer_info(buffer)$type))
  }
  buffer
}

copy_to_device <- function(x, type) {
  info <- buffer_info(x)
  shape <- native(C_buffer_shape, x)
  if (is.null(type) || native(C_type_name, type) == info$type) {
    return(copy_into(cudaMalloc(info$length, info$type), x))
  }
  if (info$type != "int64" || isTRUE(shape$bits)) {
    return(to_device(to_host(x), type))
  }
  # As doubles, large values would be rounded before the upload could refuse them.
  buffer <- native(C_upload, download_integer64(x), type)
  native(C_buffer_set_shape, buffer, shape)
  buffer
}

# A copy of the same kind, on the current device.
duplicate_buffer <- function(x) {
  info <- buffer_info(x)
  allocate <- if (inherits(x, "cuda_host_memory")) cudaMallocHost else cudaMalloc
  copy_into(allocate(info$length, info$type), x)
}

copy_into <- function(buffer, x) {
  shape <- native(C_buffer_shape, x)
  # A copy of a module's variable is an ordinary buffer.
  native(C_buffer_set_shape, buffer, if (is.null(shape$symbol)) shape)
  cudaMemcpy(buffer, x)
  buffer
}

#' @rdname to_device
#' @export
to_host <- function(x) {
  if (missing(x)) cur_abort("argument", "`x` is missing. Pass a buffer or a device vector.")
  if (typeof(x) == "externalptr") download_buffer(x) else host_copy(x) %||% x
}

download_buffer <- function(x) {
  values <- .Call(C_download_bare, x)
  if (is.call(values)) values <- act_on_report(values[[1L]], C_download_bare, x)
  if (!is.null(values)) {
    return(values)
  }
  shape <- native(C_buffer_shape, x)
  values <- native(C_download, x, NULL, isTRUE(shape$bits))
  attributes(values) <- shape$attributes
  wrap_values(values, shape)
}

# What R keeps with a buffer to give `x` back:
# * attributes: those of the vector that holds the values;
# * bits: whether that vector holds floats or int64 unconverted;
# * s4, and shell: an object to put that vector into.
shape_of <- function(x, type) {
  if (inherits(x, "float32")) {
    data <- attributes(attr(x, "Data"))
    shell <- if (type == "float") `attr<-`(x, "Data", integer())
    return(list(attributes = data, bits = type == "float", shell = shell))
  }
  kept <- attributes(x)
  needs <- if (is.factor(x)) "int" else if (inherits(x, "integer64")) "int64" else type
  if (needs != type) {
    return(list(attributes = kept[names(kept) %in% layout_attributes]))
  }
  list(attributes = kept, bits = inherits(x, "integer64"), s4 = isS4(x))
}

wrap_values <- function(values, shape) {
  if (inherits(values, "integer64")) load_bit64()
  if (!is.null(shape$shell)) {
    `attr<-`(shape$shell, "Data", values)
  } else if (isTRUE(shape$s4)) {
    asS4(values)
  } else {
    values
  }
}
