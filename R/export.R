#' Export a call as a stand-alone CUDA program
#'
#' Runs one call of a kernel, and writes a folder from which it can be run again without R: the
#' kernel and its headers, a `main.cu`, the call's inputs, and the results that cur computed.
#' There, `nvcc main.cu -o main && ./main` launches the kernel once and compares, and `ncu ./main`
#' profiles it. An export made on the CPU device runs on a GPU.
#'
#' The call runs on copies, so the buffers that you pass keep their values. Integers must match
#' exactly. Floats may differ by 1e-4 and doubles by 1e-10, relative to the element's size plus
#' the buffer's median size. The program exits with 1 on a larger difference.
#'
#' @param k A kernel from [cuda_kernel()], a function from `cuda_function()`, or
#'   `"black_scholes"`.
#' @param dir A folder that is new, empty, or holds an earlier export, which is replaced.
#' @param ... The arguments of the call. Give `k` and `dir` first and unnamed, and the kernel's
#'   parameters may then have any names, `k` and `d` included.
#' @param .overwrite Whether to replace a file of an earlier export that has changed since cur wrote
#'   it. If `FALSE`, that is an error, and nothing is written.
#' @return The folder's path, invisibly.
#' @seealso [kernel_source()], [cuda_profile()]
#' @examples
#' scale <- cuda_kernel("
#'   __global__ void scale(float* x, float a, int n) {
#'     int i = blockIdx.x * blockDim.x + threadIdx.x;
#'     if (i < n) x[i] *= a;
#'   }")
#' folder <- cuda_export(scale, tempfile(), to_device(1:100, "float"), a = 2, n = 100, .n = 100)
#' list.files(folder, recursive = TRUE)
#' @export
cuda_export <- function(k, dir, ..., .overwrite = FALSE) {
  if (!is_flag(.overwrite)) cur_abort("argument", "`.overwrite` must be TRUE or FALSE.")
  # R would take a kernel's `k = ` or `d = ` for this function's own, so the call is matched anew.
  supplied <- sys.call()
  supplied[[1L]] <- list
  values <- eval(supplied, parent.frame())
  values[[".overwrite"]] <- NULL
  call <- split_export_call(values)
  check_export_folder(call$dir)
  # Refuses inside a capture, before anything is recorded into it.
  cudaDeviceSynchronize()
  invisible(write_export(describe_export(call$k, call$arguments), call$dir, .overwrite))
}

split_export_call <- function(values) {
  names <- if (is.null(names(values))) character(length(values)) else names(values)
  is_kernel <- function(x) is.function(x) || is.character(x)
  named_k <- which(names == "k" & vapply(values, is_kernel, NA))
  k <- c(named_k, which(names == ""))[1L]
  if (is.na(k)) refuse_non_kernel()
  named_dir <- which(names %in% c("dir", "di", "d") & vapply(values, is.character, NA))
  dir <- setdiff(c(named_dir, which(names == "")), k)[1L]
  if (is.na(dir)) check_export_folder(NULL)
  list(k = values[[k]], dir = values[[dir]], arguments = values[-c(k, dir)])
}

# Runs the call that the list `arguments` makes, and describes it for write_export():
#   program    its kernel_program(), and `name`, the kernel's name in C++
#   buffers    a list of export_buffer(), named as in C++
#   values     C++ statements that declare the other arguments
#   arguments  for each parameter, the C++ variable that holds it
#   grid, block, shared    the launch, which may also be `cooperative`
#   after      optionally, C++ statements to run between the launch and the comparison
# describe_launch() does this for a kernel whose parameters are plain buffers and numbers.
describe_export <- function(k, arguments) UseMethod("describe_export")

#' @export
describe_export.default <- function(k, arguments) refuse_non_kernel()

#' @export
describe_export.cuda_kernel <- function(k, arguments) {
  kernel <- kernel_of(k)
  if (length(kernel$module$contents$variables) > 0L) {
    cur_abort("unsupported", paste(
      "An export cannot hold the values of a module's variables.",
      "Export the kernel from cuda_kernel(), with what it needs as parameters."
    ))
  }
  parameters <- kernel$parameters
  call <- matched_launch(kernel, arguments)
  launch <- function(arguments, n, grid, block, shared) {
    launch_kernel(kernel, arguments, n, grid, block, shared, NULL)
  }
  # With nothing to launch, this only checks the arguments.
  launch(call$arguments, 0, NULL, NULL, 0)
  device <- device_of_values(call$arguments)
  shape <- native(
    C_kernel_geometry, kernel$handle, device, call$n, call$grid, call$block, call$shared
  )
  inputs <- call$arguments
  copies <- with_device(device, {
    for (i in which(parameters$pointer)) {
      inputs[i] <- list(as_argument_buffer(inputs[[i]], parameters$type[[i]]))
    }
    copy_buffers(inputs)
  })
  on.exit(for (copy in unique(Filter(is_buffer, copies))) cudaFree(copy))
  launch(copies, call$n, call$grid, call$block, call$shared)
  written <- replace(copies, !parameters$pointer | parameters$const, list(NULL))
  describe_launch(kernel, inputs, written, shape$grid, shape$block, shape$shared)
}

# Matches the arguments as the kernel's own function does.
matched_launch <- function(kernel, arguments) {
  matcher <- with_kernel_formals(kernel, bquote(.arguments(
    arguments = .(arguments_call(kernel)), n = .n, grid = .grid, block = .block, shared = .shared
  )))
  call <- do.call(matcher, arguments, quote = TRUE)
  check_no_extras(kernel, call$arguments)
  call
}

device_of_values <- function(values) {
  buffer <- Find(is_buffer, values)
  if (is.null(buffer)) cudaGetDevice() else buffer_info(buffer)$device
}

# An R vector as the launch would upload it.
as_argument_buffer <- function(value, type) {
  if (is_buffer(value) || is.null(value)) {
    return(value)
  }
  to_device(value, parameter_buffer_type(type))
}

# A buffer that occurs twice is copied once.
copy_buffers <- function(values) {
  owner <- first_uses(values)
  for (i in which(vapply(values, is_buffer, NA) & owner == seq_along(values))) {
    info <- buffer_info(values[[i]])
    copy <- cudaMalloc(info$length, info$type)
    cudaMemcpy(copy, values[[i]])
    values[[i]] <- copy
  }
  values[owner]
}
