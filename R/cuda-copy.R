#' Copy and set memory
#'
#' `cudaMemcpy()` copies between an R vector and a buffer, or between two buffers, on one device or
#' two. `cudaMemset()` sets bytes, as CUDA's does: a `value` of 1 makes an `"int"` 16843009.
#'
#' When `dst` is an R vector, the caller's variable changes and nothing else does: the vector is
#' written in place if nothing else refers to it, and is otherwise replaced by a filled copy. `dst`
#' may be a variable or a part of one, such as `l$a`.
#'
#' Values from an R vector are converted to the buffer's type, and refused if one would change
#' (2.5 as an `"int"`); only rounding to `"float"` is allowed. A `size` other than the buffer's own
#' is an error, unless one of the two is `"raw"`: then bytes move as they would in C.
#'
#' The asynchronous forms return once the work is queued in `stream`. A copy to or from an R
#' vector, or between two devices, is always complete on return. To overlap copies with other work
#' or to capture them, use memory from [cudaMallocHost()].
#'
#' @param dst,src A buffer, and a buffer or an R vector.
#' @param count Number of elements. By default the whole of `src` or `dev_ptr`.
#' @param size The element type. By default the buffer's. A call in C's order, with a `kind` such as
#'   `"cudaMemcpyHostToDevice"` in this place, works too.
#' @param kind `"hosttodevice"`, `"devicetohost"`, `"devicetodevice"` or `"hosttohost"`, in any
#'   case, or as in `"cudaMemcpyHostToDevice"`. It is only checked, since the arguments imply it.
#'   Pinned memory counts as the host.
#' @param dst_offset,src_offset Elements to skip at the start of each.
#' @param dev_ptr A buffer.
#' @param value A byte, from 0 to 255.
#' @param stream A [stream][streams], or `NULL` or 0 for the current one.
#' @return The copies return the filled `dst`, and the others `NULL`, invisibly.
#' @examples
#' b <- integer(10)
#' x <- cudaMalloc(10, "int")
#' cudaMemcpy(x, 1:10, 10, "int", "hosttodevice")
#' cudaMemset(x, 0, 4, "int")
#' cudaMemcpy(b, x)
#' b
#'
#' stream <- cudaStreamCreate()
#' pinned <- cudaMallocHost(10, "int")
#' cudaMemsetAsync(x, 0, 8, stream = stream)
#' cudaMemcpyAsync(pinned, x, stream = stream)
#' to_host(pinned)
#' @export
cudaMemcpy <- function(dst, src, count = NULL, size = NULL, kind = NULL,
                       dst_offset = 0, src_offset = 0) {
  if (missing(dst) || missing(src)) refuse_missing_end()
  extent <- if (nargs() > 2L) {
    if (is.null(kind) && is_cuda_kind(size)) {
      list(count, NULL, size, dst_offset, src_offset)
    } else {
      list(count, size, kind, dst_offset, src_offset)
    }
  }
  place <- own <- NULL
  if (is.call(substitute(dst))) refuse_pointer_arithmetic(substitute(dst), "dst")
  if (!is.atomic(src)) {
    if (is.call(substitute(dst))) place <- evaluated_destination(substitute(dst), sys.nframe())
    if (!is.null(place)) dst <- eval(place$target, place$env)
    # Any subassignment makes R count the operands that byte code holds: `b - cudaMemcpy(b, x)`.
    own[1L] <- NULL
    # Every other argument has been forced by now, as one of them might make an alias of `dst`.
    own <- .Call(C_unshared_address, substitute(dst), parent.frame())
  }
  filled <- .Call(C_cudaMemcpy, dst, src, extent, NULL, own)
  if (is.call(filled)) {
    filled <- act_on_report(filled[[1L]], C_cudaMemcpy, dst, src, extent, NULL, NULL)
  }
  invisible(if (is.null(filled)) dst else rebind(dst, filled, place, sys.nframe()))
}

#' @rdname cudaMemcpy
#' @export
cudaMemcpyAsync <- function(dst, src, count = NULL, size = NULL, kind = NULL, stream = NULL,
                            dst_offset = 0, src_offset = 0) {
  if (missing(dst) || missing(src)) refuse_missing_end()
  if (is_cuda_kind(size)) {
    stream <- stream %||% kind
    kind <- size
    size <- NULL
  }
  extent <- list(count, size, kind, dst_offset, src_offset)
  stream <- list(stream)
  if (is.call(substitute(dst))) refuse_pointer_arithmetic(substitute(dst), "dst")
  place <- if (is.call(substitute(dst))) evaluated_destination(substitute(dst), sys.nframe())
  if (!is.null(place)) dst <- eval(place$target, place$env)
  # As in cudaMemcpy().
  own <- NULL
  own[1L] <- NULL
  own <- if (!is.atomic(src)) .Call(C_unshared_address, substitute(dst), parent.frame())
  filled <- native(C_cudaMemcpy, dst, src, extent, stream, own)
  invisible(if (is.null(filled)) dst else rebind(dst, filled, place, sys.nframe()))
}

# C's calls have no `size`, so a ported one has its `kind` in that place.
is_cuda_kind <- function(size) is.character(size) && isTRUE(startsWith(size, "cudaMemcpy"))

refuse_missing_end <- function() cur_abort("argument", "A copy needs both `dst` and `src`.")

#' @rdname cudaMemcpy
#' @export
cudaMemset <- function(dev_ptr, value, count = NULL, size = NULL) {
  if (is.call(substitute(dev_ptr))) refuse_pointer_arithmetic(substitute(dev_ptr), "dev_ptr")
  invisible(native(C_cudaMemset, given(dev_ptr), given(value), count, size, NULL))
}

#' @rdname cudaMemcpy
#' @export
cudaMemsetAsync <- function(dev_ptr, value, count = NULL, size = NULL, stream = NULL) {
  if (is.call(substitute(dev_ptr))) refuse_pointer_arithmetic(substitute(dev_ptr), "dev_ptr")
  invisible(native(C_cudaMemset, given(dev_ptr), given(value), count, size, stream))
}
