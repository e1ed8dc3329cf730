#' Choose and inspect devices
#'
#' Devices are numbered as in CUDA: GPUs from 0, and the CPU device is -1. New buffers and streams
#' go on the current device and stay there. Work runs where its buffers are.
#'
#' `cudaDeviceReset()` gives back everything that cur holds on the current device, after which its
#' old buffers, streams, events and graphs are errors to use. [Device vectors][as_cuda] keep their
#' values: they are downloaded first, and go back at their next use. Other packages that share the
#' card's context are not disturbed. On a GPU it waits for running kernels. On the CPU device it
#' stops one that Ctrl-C left running, and the vectors that were still on the device are then lost.
#'
#' @param device A GPU's number, or -1 or `"cpu"` for the CPU device.
#' @return
#' * `cudaGetDeviceCount()`: the number of GPUs, 0 without one.
#' * `cudaGetDevice()`: the current device's number.
#' * `cudaGetDeviceProperties()`: a list, named as in CUDA's `cudaDeviceProp`, with `NA` for what
#'   the device does not have.
#' * `cuda_available()`: `TRUE` if a GPU can be used. It never fails.
#' * The others: `NULL`, invisibly.
#' @examples
#' cuda_available()
#' cudaGetDeviceCount()
#' cudaSetDevice(cudaGetDevice())
#' cudaGetDeviceProperties()$name
#' cudaDeviceSynchronize()
#' cudaDeviceReset()
#' @name devices
NULL

#' @rdname devices
#' @export
cudaGetDeviceCount <- function() native(C_cudaGetDeviceCount)

#' @rdname devices
#' @export
cudaGetDevice <- function() native(C_cudaGetDevice)

#' @rdname devices
#' @export
cudaSetDevice <- function(device) {
  native(C_cudaSetDevice, given(device))
  invisible()
}

#' @rdname devices
#' @export
cudaGetDeviceProperties <- function(device = cudaGetDevice()) {
  native(C_cudaGetDeviceProperties, device)
}

#' @rdname devices
#' @export
cudaDeviceSynchronize <- function() invisible(native(C_cudaDeviceSynchronize))

#' @rdname devices
#' @export
cudaDeviceReset <- function() {
  # Vectors that R has dropped need not be downloaded.
  gc()
  invisible(native(C_cudaDeviceReset))
}

#' @rdname devices
#' @export
cuda_available <- function() tryCatch(cudaGetDeviceCount() > 0L, cur_error = function(e) FALSE)

with_device <- function(device, expr) {
  current <- cudaGetDevice()
  if (device != current) {
    cudaSetDevice(device)
    on.exit(cudaSetDevice(current))
  }
  expr
}

# The compiler's target for each kind of card, the current one first. With no card, a generic one.
card_targets <- function() {
  targets <- tryCatch(cur_error = function(error) list(), {
    devices <- seq_len(cudaGetDeviceCount()) - 1L
    unique(lapply(devices[order(devices != cudaGetDevice())], device_target))
  })
  if (length(targets) == 0) list(gpu_target()) else targets
}
