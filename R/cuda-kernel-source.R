#' Show a kernel's source or PTX
#'
#' @param k A kernel from [cuda_kernel()], a module, a function from `cuda_function()`, or the name
#'   of a built-in kernel: `"black_scholes"` or `"implied_vol"`.
#' @param format `"cuda"` for the source, or `"ptx"` for what NVRTC makes of it. The PTX is for the
#'   current GPU; on the CPU device it is for the oldest card that NVRTC supports, or for a
#'   recent one if the kernel needs that. A built-in's PTX is the one that ships with cur, and
#'   needs no NVRTC.
#' @param ... Passed to methods.
#' @return One string, which prints as it would read in a file. A built-in's source has its
#'   headers written in, so that it compiles by itself.
#' @seealso [cuda_export()]
#' @examples
#' fill <- cuda_kernel("__global__ void fill(int* x) { x[threadIdx.x] = 1; }")
#' kernel_source(fill)
#' substr(as.character(kernel_source("black_scholes", "ptx")), 1, 200)
#' @export
kernel_source <- function(k, format = c("cuda", "ptx"), ...) {
  if (missing(k)) refuse_non_kernel()
  UseMethod("kernel_source")
}

#' @export
kernel_source.default <- function(k, format = c("cuda", "ptx"), ...) refuse_non_kernel()

#' @export
kernel_source.cuda_kernel <- function(k, format = c("cuda", "ptx"), ...) {
  program_source(kernel_of(k)$program, format)
}

#' @export
kernel_source.cuda_module <- function(k, format = c("cuda", "ptx"), ...) {
  program_source(module_state(k)$program, format)
}

refuse_non_kernel <- function() {
  cur_abort("argument", paste(
    "`k` must come from cuda_kernel() or cuda_function(),",
    'or be the name of a built-in kernel, such as "black_scholes".'
  ))
}

program_source <- function(program, format) {
  check_program_version(program)
  if (source_format(format) == "cuda") {
    return(as_source(program$text))
  }
  device <- cudaGetDevice()
  compiled <- if (device >= 0L) {
    compile_program(program, device_target(device))
  } else {
    tryCatch(
      compile_program(program, gpu_target()),
      cur_compile_error = function(error) compile_program(program, checking_target())
    )
  }
  as_source(compiled$ptx)
}

source_format <- function(format) {
  choices <- c("cuda", "ptx")
  if (identical(format, choices)) "cuda" else choose_string(format, choices, "format")
}

as_source <- function(text) structure(text, class = c("cuda_source", "character"))

#' @export
print.cuda_source <- function(x, ...) {
  writeLines(sub("\n$", "", as.character(x)))
  invisible(x)
}
