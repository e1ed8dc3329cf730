#' Events
#'
#' An event marks a point in a [stream][streams], to wait for or to measure from. To time a piece
#' of R code, [cuda_time()] is simpler.
#'
#' @param event,start,end Events.
#' @param stream A stream, or `NULL` for the current one.
#' @return `cudaEventCreate()` returns an event on the current device, and `cudaEventQuery()`
#'   whether it has happened. `cudaEventElapsedTime()` waits for both events, and returns the
#'   milliseconds between them. The others return `NULL`, invisibly.
#' @examples
#' x <- cudaMalloc(1e6, "double")
#' start <- cudaEventCreate()
#' end <- cudaEventCreate()
#' cudaEventRecord(start)
#' cudaMemset(x, 0)
#' cudaEventRecord(end)
#' cudaEventSynchronize(end)
#' cudaEventQuery(end)
#' cudaEventElapsedTime(start, end)
#' cudaEventDestroy(start)
#' @name events
NULL

#' @rdname events
#' @export
cudaEventCreate <- function() native(C_cudaEventCreate)

#' @rdname events
#' @export
cudaEventRecord <- function(event, stream = NULL) {
  invisible(native(C_cudaEventRecord, given(event), stream))
}

#' @rdname events
#' @export
cudaEventSynchronize <- function(event) invisible(native(C_cudaEventSynchronize, given(event)))

#' @rdname events
#' @export
cudaEventQuery <- function(event) native(C_cudaEventQuery, given(event))

#' @rdname events
#' @export
cudaEventElapsedTime <- function(start, end) {
  native(C_cudaEventElapsedTime, given(start), given(end))
}

#' @rdname events
#' @export
cudaEventDestroy <- function(event) invisible(native(C_cudaEventDestroy, given(event)))
