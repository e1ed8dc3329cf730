#' Allocate and free device memory
#'
#' A buffer is freed when R collects it, or at once by `cudaFree()`. R cannot see device memory, so
#' cur runs the collector itself when a device fills up; there is no need to call [gc()].
#'
#' `cudaMalloc()` leaves the contents undefined. `int_cuda()`, `float_cuda()` and `double_cuda()`
#' give zeros. `cudaMallocHost()` gives pinned host memory, which copies at the full speed of the
#' link without threads, and is the only host memory that asynchronous copies and graphs can use.
#'
#' @param count Number of elements, not bytes. It may pass 2^31.
#' @param size The element type: `"int"`, `"float"`, `"double"`, `"int64"`, `"logical"`, `"raw"` or
#'   `"complex"`, in any case, and abbreviated if you like.
#' @param dev_ptr A buffer.
#' @param ptr A buffer from `cudaMallocHost()`.
#' @param nrow,ncol The length, or with `ncol` the dimensions of a matrix.
#' @return A [buffer][buffers]: an external pointer of class `"cuda_device_memory"`. `cudaFree()`
#'   and `cudaFreeHost()` return `NULL`, invisibly; freeing twice is a `cur_handle_error`.
#' @examples
#' x <- cudaMalloc(1000, "double")
#' cudaFree(x)
#' x
#'
#' to_host(int_cuda(2, 3))
#' float_cuda(5)
#' double_cuda(5)
#' cudaMallocHost(1000, "float")
#' @export
cudaMalloc <- function(count, size) native(C_cudaMalloc, given(count), given(size))

#' @rdname cudaMalloc
#' @export
cudaMallocHost <- function(count, size) native(C_cudaMallocHost, given(count), given(size))

#' @rdname cudaMalloc
#' @export
cudaFree <- function(dev_ptr) invisible(native(C_cudaFree, given(dev_ptr)))

#' @rdname cudaMalloc
#' @export
cudaFreeHost <- function(ptr) invisible(native(C_cudaFreeHost, given(ptr)))

#' @rdname cudaMalloc
#' @export
int_cuda <- function(nrow = 0L, ncol) zeros("int", nrow, ncol)

#' @rdname cudaMalloc
#' @export
float_cuda <- function(nrow = 0L, ncol) zeros("float", nrow, ncol)

#' @rdname cudaMalloc
#' @export
double_cuda <- function(nrow = 0L, ncol) zeros("double", nrow, ncol)

zeros <- function(type, nrow, ncol) {
  if (missing(ncol)) {
    x <- cudaMalloc(check_count(nrow, "nrow"), type)
  } else {
    most <- .Machine$integer.max
    dim <- c(check_count(nrow, "nrow", most = most), check_count(ncol, "ncol", most = most))
    x <- cudaMalloc(prod(dim), type)
    native(C_buffer_set_shape, x, list(attributes = list(dim = as.integer(dim))))
  }
  cudaMemset(x, 0L)
  x
}

#' Memory on the current device
#'
#' `cudaMemGetInfo()` describes the device, which other processes may share. `cuda_memory()`
#' describes what cur holds on it.
#'
#' cur keeps freed results, up to a quarter of the device, to reuse for the next ones.
#' `cudaMemGetInfo()` gives those back first, as does running out of memory. With the
#' `cur.memory_limit` [setting][cur], it reports what is left within that limit.
#'
#' The CPU device, and a card such as a Jetson's, share the host's memory. There, cur keeps garbage
#' in proportion to what is live, as R does. After [gc()] it keeps at most 16 MiB of freed results,
#' and gives back the rest as soon as queued work is done. It also stays within `ulimit -v` and the
#' limit of a container or job, and raises a `cur_memory_error` where it would pass them.
#'
#' @return `cudaMemGetInfo()`: a list of `free` and `total` bytes.
#'
#' `cuda_memory()`: a list of `bytes` in buffers, their `peak_bytes`, the number of `buffers`,
#' `pinned_bytes`, the garbage `collections` that cur has run, and `cached_bytes` kept for reuse.
#' @examples
#' cudaMemGetInfo()
#' x <- cudaMalloc(1e6, "double")
#' cuda_memory()$bytes
#' @export
cudaMemGetInfo <- function() native(C_cudaMemGetInfo)

#' @rdname cudaMemGetInfo
#' @export
cuda_memory <- function() native(C_memory_usage)
