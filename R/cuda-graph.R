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
#' @section Random draws:
#' With `draws = "fresh"`, each launch takes a new key from R's generator for each that
#' [cuda_seed()] issued during the capture. It so draws what running the code again would, and
#' [set.seed()] repeats it. That covers [cuda_runif()], [cuda_rnorm()], a [cuda_function()] that
#' draws, and a kernel that is passed `cuda_seed()` as it is. A number that is computed from a key,
#' or drawn by R itself, is fixed like any other scalar.
#'
#' With `draws = "same"`, every launch draws the same numbers. A `"fresh"` capture is an error if a
#' key reached no kernel unchanged, or was issued shortly before the capture, since those draws
#' would repeat.
#'
#' @param expr Code whose device work is to be recorded.
#' @param draws `"same"` or `"fresh"`, in any case, and abbreviated if you like: what random numbers
#'   each launch draws.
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
#' roll <- cuda_capture(u <- cuda_runif(3))
#' for (i in 1:2) {
#'   cudaGraphLaunch(roll)
#'   print(to_host(u))
#' }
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
cuda_capture <- function(expr, draws = "fresh") {
  if (missing(expr)) cur_abort("argument", "`expr` is missing. Pass the code to record.")
  native(C_cudaStreamBeginCapture, NULL, TRUE, draws)
  on.exit(native(C_capture_abandon))
  expr
  graph <- native(C_cudaStreamEndCapture, NULL, TRUE)
  on.exit(cudaGraphDestroy(graph))
  cudaGraphInstantiate(graph)
}

#' @rdname graphs
#' @export
cudaStreamBeginCapture <- function(stream = NULL, draws = "fresh") {
  invisible(native(C_cudaStreamBeginCapture, stream, FALSE, draws))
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
  keys <- .Call(C_cudaGraphLaunch, given(exec), stream)
  if (is.call(keys)) keys <- act_on_report(keys[[1L]], C_cudaGraphLaunch, exec, stream)
  if (!is.null(keys)) native(C_graph_launch_with_keys, exec, stream, draw_keys(keys))
  invisible()
}

#' @rdname graphs
#' @export
cudaGraphExecDestroy <- function(exec) invisible(native(C_cudaGraphExecDestroy, given(exec)))

#' @rdname graphs
#' @export
cudaGraphDestroy <- function(graph) invisible(native(C_cudaGraphDestroy, given(graph)))
