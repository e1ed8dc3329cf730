#' Buffers
#'
#' A buffer is a typed array on a device, or in pinned host memory. It has reference semantics:
#' after `y <- x`, both names refer to the same memory.
#'
#' `x[i]`, `x[i, j]`, `head()` and `tail()` take the same indices as on an R vector, return R
#' vectors, and move only the elements asked for. `x[i] <- value` changes the buffer in place,
#' converting as [to_device()] does; a buffer cannot grow.
#'
#' A buffer does not survive [saveRDS()] or the trip to a worker. It can still be printed, but
#' using it is a `cur_handle_error`: save `to_host(x)` instead.
#'
#' @param x,object A buffer.
#' @param ... Indices for `[` and `[<-`; otherwise passed on or ignored.
#' @param drop,n,mode As for R vectors.
#' @param value One value, or one for each element chosen.
#' @return As for R vectors.
#' @examples
#' x <- to_device(c(10, 20, 30, 40))
#' x[2:3] <- 0
#' x[-1]
#' tail(x, 1)
#' length(x)
#' str(x)
#' as.integer(x)
#' @aliases cuda_device_memory
#' @name buffers
NULL

# The state, device, type, length and bytes of a live buffer; an error for anything else.
buffer_info <- function(x, name = "x") {
  native(C_buffer_check, x, name)
  native(C_handle_info, x)
}

is_buffer <- function(x) inherits(x, "cuda_device_memory")

buffer_attributes <- function(x) native(C_buffer_shape, x)$attributes

#' @rdname buffers
#' @export
length.cuda_device_memory <- function(x) native(C_buffer_length, x)

#' @rdname buffers
#' @export
dim.cuda_device_memory <- function(x) buffer_attributes(x)[["dim"]]

#' @rdname buffers
#' @export
format.cuda_device_memory <- function(x, ...) {
  info <- native(C_handle_info, x)
  if (is.na(info$type)) {
    return(sprintf("<cuda buffer: %s>", dead_states[[info$state]]))
  }
  size <- paste(format_count(if (is.null(dim(x))) info$length else dim(x)), collapse = " x ")
  place <- if (inherits(x, "cuda_host_memory")) "pinned for" else "on"
  where <- if (info$state == "live") {
    paste(format_bytes(info$bytes), place, format_device(info$device))
  } else {
    dead_states[[info$state]]
  }
  sprintf("<cuda buffer: %s[%s], %s>", info$type, size, where)
}

#' @rdname buffers
#' @export
print.cuda_device_memory <- function(x, ...) {
  cat(format(x), "\n", sep = "")
  if (native(C_handle_info, x)$state == "live" && length(x) > 0) {
    shown <- min(length(x), 10)
    # Values cannot be read during a capture, and a preview is no reason to fail.
    values <- tryCatch(suppressWarnings(x[seq_len(shown)]), cur_capture_error = function(e) NULL)
    if (!is.null(values)) {
      cat(format(values, trim = TRUE, justify = "none"), if (length(x) > shown) "...", fill = TRUE)
    }
  }
  invisible(x)
}

#' @rdname buffers
#' @importFrom utils str
#' @export
str.cuda_device_memory <- function(object, ...) cat(" ", format(object), "\n", sep = "")

#' @rdname buffers
#' @export
as.vector.cuda_device_memory <- function(x, mode = "any") as.vector(to_host(x), mode)

#' @rdname buffers
#' @export
as.double.cuda_device_memory <- function(x, ...) as.double(native(C_download, x, NULL, FALSE))

#' @rdname buffers
#' @export
as.integer.cuda_device_memory <- function(x, ...) as.integer(native(C_download, x, NULL, FALSE))

#' @rdname buffers
#' @export
as.logical.cuda_device_memory <- function(x, ...) as.logical(native(C_download, x, NULL, FALSE))
