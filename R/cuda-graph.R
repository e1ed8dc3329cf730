#' Graphs
#'
#' A graph records copies and kernels once, without running them, and replays them all for the
#' price of one launch.
#'
#' `cuda_capture()` records the device work of `expr`, in the order of the calls and whatever their
#' streams. An error in `expr` ends the capture. The other functions mirror CUDA's: between
#' `cudaStreamBeginCapture()` and `cudaStreamEndCapture()`, `stream` is the current stream and its
#' work is recorded, as is that of any stream that waits for one of its events. One capture can be
#' open at a time.
#'
#' Scalar arguments are fixed when they are recorded. Results such as `y <- x + 1` get their memory
#' at once, and their values at each launch. Whatever needs an answer from the device or touches an
#' R vector, such as [to_host()], `sum()` or a wait, is a `cur_capture_error`.
#'
#' A graph keeps its buffers and kernels alive. If one of its buffers is given to [cudaFree()], it
#' refuses to launch.
#'
#' @param expr Code whose device work is to be recorded.
#' @param stream A [stream][streams], or `NULL` for the current one.
#' @param graph A graph from `cudaStreamEndCapture()`.
#' @param exec An instance from `cudaGraphInstantiate()` or `cuda_capture()`.
#' @return `cudaStreamEndCapture()` returns a graph. `cudaGraphInstantiate()` and `cuda_capture()`
#'   return an instance. The others return `NULL`, invisibly.
#' @examples
#' x <- to_device(1:4)
#' clear <- cuda_capture(cudaMemset(x, 0, 2))
#' to_host(x)
#' cudaGraphLaunch(clear)
#' to_host(x)
#'
#' stream <- cudaStreamCreate()
#' cudaStreamBeginCapture(stream)
#' cudaMemsetAsync(x, 0, stream = stream)
#' graph <- cudaStreamEndCapture(stream)
#' exec <- cudaGraphInstantiate(graph)
#' cudaGraphLaunch(exec, stream)
#' to_host(x)
#' cudaGraphExecDestroy(exec)
#' cudaGraphDestroy(graph)
#' @name graphs
NULL

#' @rdname graphs
#' @export
cuda_capture <- function(expr) {
  if (missing(expr)) cur_abort("argument", "`expr` is missing. Pass the code to record.")
  native(C_cudaStreamBeginCapture, NULL, TRUE)
  on.exit(native(C_capture_abandon))
  expr
  graph <- native(C_cudaStreamEndCapture, NULL, TRUE)
  on.exit(cudaGraphDestroy(graph))
  cudaGraphInstantiate(graph)
}

#' @rdname graphs
#' @export
cudaStreamBeginCapture <- function(stream = NULL) {
  invisible(native(C_cudaStreamBeginCapture, stream, FALSE))
}

#' @rdname graphs
#' @export
cudaStreamEndCapture <- function(stream = NULL) native(C_cudaStreamEndCapture, stream, FALSE)

#' @rdname graphs
#' @export
cudaGraphInstantiate <- function(graph) native(C_cudaGraphInstantiate, given(graph))

#' @rdname graphs
#' @export
cudaGraphLaunch <- function(exec, stream = NULL) {
  invisible(native(C_cudaGraphLaunch, given(exec), stream))
}

#' @rdname graphs
#' @export
cudaGraphExecDestroy <- function(exec) invisible(native(C_cudaGraphExecDestroy, given(exec)))

#' @rdname graphs
#' @export
cudaGraphDestroy <- function(graph) invisible(native(C_cudaGraphDestroy, given(graph)))
