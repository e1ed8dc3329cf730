#' Streams
#'
#' A stream is a queue of copies and kernels that run in order. Streams run independently of each
#' other, so use an [event][events] where one must follow another.
#'
#' A `stream` of `NULL` or 0 is the current stream: the one being [captured][graphs], if any, and
#' otherwise the default stream. As in CUDA, work in the default stream waits for all other
#' streams, and they wait for it.
#'
#' A `non_blocking` stream and your kernels in the default stream do not wait for each other. The
#' rest of that stream's work, such as copies and operators, stays in order with every stream.
#'
#' Queued work keeps its buffers and kernels alive, and goes on after its stream is destroyed.
#' Ctrl-C ends a wait, but not the work waited for. A message then names the kernel, as does the
#' next call that has to wait for it. [cudaDeviceReset()] ends it on the CPU device; on a GPU only
#' the end of the R process does.
#'
#' @param stream A stream, or `NULL` for the current one.
#' @param non_blocking As `cudaStreamNonBlocking`: see above.
#' @param priority A lower number is more urgent, and one past the card's range counts as the
#'   nearest within it. The CPU device ignores it.
#' @param event An event. Later work in `stream` waits for its latest record.
#' @return `cudaStreamCreate()` returns a stream on the current device, and `cudaStreamQuery()`
#'   whether all its work is done. The others return `NULL`, invisibly.
#' @examples
#' first <- cudaStreamCreate()
#' second <- cudaStreamCreate()
#' x <- to_device(1:4)
#' y <- int_cuda(4)
#'
#' cudaMemsetAsync(x, 0, 2, stream = first)
#' cleared <- cudaEventCreate()
#' cudaEventRecord(cleared, first)
#' cudaStreamWaitEvent(second, cleared)
#' cudaMemcpyAsync(y, x, stream = second)
#' cudaStreamSynchronize(second)
#' cudaStreamQuery(second)
#' to_host(y)
#' cudaStreamDestroy(first)
#' @name streams
NULL

#' @rdname streams
#' @export
cudaStreamCreate <- function(non_blocking = FALSE, priority = 0) {
  native(C_cudaStreamCreate, non_blocking, priority)
}

#' @rdname streams
#' @export
cudaStreamSynchronize <- function(stream = NULL) {
  invisible(native(C_cudaStreamSynchronize, stream))
}

#' @rdname streams
#' @export
cudaStreamQuery <- function(stream = NULL) native(C_cudaStreamQuery, stream)

#' @rdname streams
#' @export
cudaStreamWaitEvent <- function(stream = NULL, event) {
  invisible(native(C_cudaStreamWaitEvent, stream, given(event)))
}

#' @rdname streams
#' @export
cudaStreamDestroy <- function(stream) invisible(native(C_cudaStreamDestroy, given(stream)))
