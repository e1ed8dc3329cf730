#' cur: CUDA for R
#'
#' Runs R code and CUDA kernels on NVIDIA GPUs. Start with [with_cuda()], which takes a script as it
#' is, and [cuda_explain()]. [smi()] shows your cards.
#'
#' @section The CPU device:
#' With no NVIDIA driver or no card, everything runs on a built-in CPU device, numbered -1, and cur
#' says so once. It follows the same rules as a GPU: its memory is finite (half the machine's) and
#' not zero when fresh, and work in a stream runs only once something waits for it. A driver that
#' is present but broken is an error, never a silent switch to the CPU.
#'
#' @section Settings:
#' Each is an option, or else an environment variable.
#'
#' | Option | Variable | Meaning |
#' |---|---|---|
#' | `cur.device` | `CUR_DEVICE` | `"auto"`, `"cpu"`, a device's number, or `"gpu"` to insist |
#' | `cur.memory_limit` | `CUR_MEMORY_LIMIT` | Most that buffers hold on a device: bytes, `"8GiB"` |
#' | `cur.fallback` | `CUR_FALLBACK` | [Fallbacks][as_cuda]: `"allow"`, `"message"` or `"error"` |
#' | `cur.threshold` | `CUR_THRESHOLD` | Least length that [with_cuda()] moves, or `"auto"` |
#' | `cur.threads` | `CUR_THREADS` | Threads for copies and for the CPU device |
#' | `cur.nvrtc` | `CUR_NVRTC` | Path of the NVRTC library |
#' | `cur.cublas` | `CUR_CUBLAS` | Path of the cuBLAS library, or `FALSE` to do without it |
#' | `cur.cusolver` | `CUR_CUSOLVER` | The same for cuSOLVER |
#' | `cur.cufft` | `CUR_CUFFT` | The same for cuFFT |
#' | `cur.cusparse` | `CUR_CUSPARSE` | The same for cuSPARSE |
#' | `cur.cache_dir` | `CUR_CACHE_DIR` | Folder for compiled kernels |
#'
#' `cur.device` is read at first use; after that, call [cudaSetDevice()]. `cur.threads` defaults
#' to what the affinity mask and the cgroup's quota allow, and to at most two under
#' `R CMD check --as-cran`.
#' If the variable `CUR_AVX512` is `false` when [black_scholes()] first runs on the CPU device, it
#' keeps to AVX2.
#'
#' @section Errors:
#' Every error inherits from `cur_error` and from one of these classes.
#'
#' | Class | Cause |
#' |---|---|
#' | `cur_argument_error` | A bad argument or setting. Nothing was changed. |
#' | `cur_handle_error` | A freed, destroyed, restored or foreign handle. |
#' | `cur_memory_error` | Out of memory. Fields `requested`, `free` and `held` are in bytes. |
#' | `cur_compile_error` | A kernel did not compile. |
#' | `cur_capture_error` | Something that a graph cannot hold. The capture stays open. |
#' | `cur_driver_error` | The driver failed. Field `status` is its code, where it gave one. |
#' | `cur_fault_error` | A kernel crashed. The device is lost until R restarts. |
#' | `cur_fork_error` | A forked child used a GPU after its parent had started CUDA. |
#' | `cur_unsupported_error` | Something that cur, or this device, cannot run. |
#' | `cur_stop_error` | An element of a [cuda_function()] called `stop()` or `stopifnot()`. |
#' | `cur_internal_error` | A bug in cur. |
#'
#' @examples
#' x <- to_device(c(a = 1, b = 2, c = 3))
#' to_host(x)
#' tryCatch(cudaMalloc(-1, "int"), cur_argument_error = conditionMessage)
#' @useDynLib cur, .registration = TRUE, .fixes = "C_"
"_PACKAGE"

.onLoad <- function(libname, pkgname) {
  # These two are called with a Ctrl-C pending. R loads a function at its first use, and if that is
  # interrupted twice, the function is lost for the session.
  force(list(act_on_report, suspendInterrupts))
  .Call(C_fallback_setup, stack_reader)
  define_saved_routines(topenv())
  register_knitr_engine()
}

.onUnload <- function(libpath) {
  use_cuda(FALSE)
  leave_session()
  listen_for_packages(FALSE)
  # The library itself stays loaded, since live handles need its finalizers.
  native(C_devices_trim)
}
