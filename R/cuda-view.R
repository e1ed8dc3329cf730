#' A buffer over part of another
#'
#' `cuda_view(x, offset)` is C's `x + offset`: the same memory, from a later element on. Nothing is
#' copied, and a write through either buffer shows in both. In R, `x + offset` adds to each element
#' and gives a new buffer, so a kernel or a copy refuses to write to that.
#'
#' A view is a plain vector of the type of `x`. It keeps the memory alive. It cannot be freed
#' itself, and after `cudaFree(x)` it is a `cur_handle_error` to use.
#'
#' @param x A buffer, which may be pinned memory, a module's variable or another view.
#' @param offset Elements to skip.
#' @param count Number of elements. By default all that remain.
#' @return A [buffer][buffers].
#' @examples
#' x <- to_device(1:6)
#' tail_end <- cuda_view(x, offset = 4)
#' cudaMemset(tail_end, 0)
#' to_host(x)
#' @export
cuda_view <- function(x, offset = 0, count = NULL) {
  view <- native(C_buffer_part, given(x), offset, count)
  shape <- native(C_buffer_shape, x)
  if (!is.null(shape)) {
    shape$attributes <- class_attributes(shape$attributes)
    native(C_buffer_set_shape, view, shape)
  }
  view
}

# `expression` is what the caller wrote for the argument `name`, which is written to.
refuse_pointer_arithmetic <- function(expression, name) {
  operator <- if (is.call(expression) && is.name(expression[[1L]])) as.character(expression[[1L]])
  if (identical(operator, "(")) {
    refuse_pointer_arithmetic(expression[[2L]], name)
  } else if (any(operator == c("+", "-")) && length(expression) == 3L) {
    cur_abort("argument", paste0(
      "`", name, "` is given the result of `", operator, "`, a new buffer, so what is written to ",
      "it would be lost. For C's pointer arithmetic, use cuda_view(x, offset)."
    ))
  }
}
