#' Compile a CUDA kernel into an R function
#'
#' Compiles CUDA C++ for the current device: with NVRTC for a GPU, and with R's C++ compiler for
#' the CPU device. The result is a function with the kernel's parameters, whose arguments are
#' checked against the types that the compiler reports. Compiled code is cached in memory and on
#' disk.
#'
#' A kernel is trusted native code. Its arguments are checked, but what it does with them is not:
#' an index out of bounds can corrupt other buffers, and on the CPU device R itself.
#'
#' @section Calling a kernel:
#' A number is converted to its parameter's type, or refused if the type cannot hold it. A pointer
#' takes a buffer of its type; a pointer to `const` also takes an R vector, which is uploaded.
#' `NULL` is a null pointer, and [cuda_view()] stands for `x + offset`.
#' A pointer to `float2`, `short`, `__half` or the like takes raw bytes, or the type of its parts.
#' The call queues the launch and returns `NULL` invisibly. Five more arguments shape the launch:
#' \describe{
#'   \item{`.n`}{Threads wanted, in one to three dimensions. The block is picked by occupancy and
#'     the grid rounded up, so the kernel must check its index. 0 launches nothing.}
#'   \item{`.grid`, `.block`}{As in `<<<grid, block>>>`. `.block` may also go with `.n`.}
#'   \item{`.shared`}{Bytes of dynamic shared memory.}
#'   \item{`.stream`}{By default cur's current stream.}
#' }
#'
#' @section The source:
#' It is C++17, and may be a whole program: `main()` and other host code are left out, with the
#' headers that only they need. `extern "C"` is optional. Local headers are sought beside
#' the file that includes them (for text, in the working directory) and in each `-I` folder. They
#' are read once and kept in the kernel, which therefore survives [saveRDS()] and the trip to a
#' worker. `<stdint.h>`, `<math.h>`, `<limits.h>`, `<float.h>` and the like work. The source and
#' its local headers may hold 4 MiB in all, with brackets nested at most 5,000 deep.
#'
#' The CPU device defines `CUR_CPU`. It has thread indices, maths, atomics, shared memory,
#' barriers, the `_sync` shuffles and votes, cooperative groups and `<cuComplex.h>`. A kernel that
#' needs more, such as inline PTX or half precision, is checked by NVRTC when it is made, and is a
#' `cur_unsupported_error` to call there. Textures are unsupported on every device.
#'
#' A kernel that calls `grid.sync()` is launched cooperatively, and refuses a grid whose blocks
#' cannot all be resident: see [cudaOccupancyMaxActiveBlocksPerMultiprocessor()].
#'
#' Each kernel has its own copy of the source's `__device__` and `__constant__` variables. To set
#' them or share them, use [cuda_module()]. A `__constant__` that would stay zero is an error.
#'
#' A source that does not compile is a `cur_compile_error` with the fields `file`, `line` and `log`.
#'
#' @param source CUDA C++, as a string or a vector of lines.
#' @param file The path of a file to read the source from instead.
#' @param name The kernel, with any namespace and template arguments, as in `"scale<float>"`.
#'   The only kernel of a source needs none.
#' @param options NVRTC options, such as `c("-DTILE=16", "-Iinclude", "--use_fast_math")`.
#'   The CPU device applies `-D`, `-U` and `-I`, and ignores those that only tune GPU code.
#' @return A function of class `cuda_kernel`. Printing it shows its signature, its shared memory
#'   and its largest block, and on a GPU its registers.
#' @seealso [cuda_module()], [kernel_source()], [cuda_export()], [cuda_time()]
#' @examples
#' scale <- cuda_kernel("
#'   __global__ void scale(float* x, float a, int n) {
#'     int i = blockIdx.x * blockDim.x + threadIdx.x;
#'     if (i < n) x[i] *= a;
#'   }")
#' scale
#' x <- to_device(1:5, "float")
#' scale(x, a = 2, n = length(x), .n = length(x))
#' to_host(x)
#' @export
cuda_kernel <- function(source = NULL, file = NULL, name = NULL, options = NULL) {
  kernel <- new_kernel(kernel_program(source, file, name, options))
  if (length(kernel$unset) > 0L) {
    cur_abort("argument", paste0(
      "The kernel reads the __constant__ `", kernel$unset[[1L]], "`, which has no value and would ",
      "stay zero. To set it, load the source with cuda_module()."
    ))
  }
  kernel_function(kernel)
}

# Going through native() or any other closure would double the cost of a launch, so the body
# calls the routine itself. Its names have dots, so that no C++ parameter can hide them.
# The body is saved with the kernel: what it calls must keep its name and arguments.
kernel_function <- function(kernel) {
  launch <- list(
    arguments_call(kernel), quote(.n), quote(.grid), quote(.block), quote(.shared), quote(.stream)
  )
  routine <- quote(C_kernel_launch)
  if ("C_kernel_launch" %in% kernel$parameters$name) routine <- call(":::", quote(cur), routine)
  body <- bquote(
    if (!is.null(.answer <- .Call(.(routine), .handle, ..(launch))))
      .finish_launch(.answer, .kernel, ..(launch)),
    splice = TRUE
  )
  structure(with_kernel_formals(kernel, byte_code(body)), class = c("cuda_kernel", "function"))
}

# R's JIT passes over so small a body, though byte code takes a sixth off the cost of a launch.
# Making it is slower than loading a kernel from disk, so it is cached too.
byte_code <- function(body) {
  cached_compilation(list(body, R.version.string), function() {
    list(code = compiler::compile(body, topenv()), compiler = system.file(package = "compiler"))
  })$code
}

with_kernel_formals <- function(kernel, body) {
  required <- lapply(kernel$parameters$name, function(name) call(".required", name))
  names(required) <- kernel$parameters$name
  launch <- formals(
    function(..., .n = NULL, .grid = NULL, .block = NULL, .shared = 0, .stream = NULL) NULL
  )
  as.function(c(required, launch, list(body)), kernel)
}

# Extra arguments are passed on, for the routine to refuse by their number.
arguments_call <- function(kernel) {
  as.call(lapply(c(".arguments", kernel$parameters$name, "..."), as.name))
}

.arguments <- list

.required <- function(name) {
  kernel <- parent.env(parent.frame())$.kernel
  cur_abort("argument", paste0(
    "`", name, "` is missing. The kernel is ", kernel_signature(kernel), "."
  ), parameter = name)
}

# For a launch that failed or has something to say. One that needs the kernel loaded, or is to write
# to a new result, has yet to be made.
.finish_launch <- function(answer, kernel, arguments, ...) {
  check_no_extras(kernel, arguments)
  parameters <- kernel$parameters
  for (name in parameters$name[parameters$pointer & !parameters$const]) {
    refuse_pointer_arithmetic(do.call(substitute, list(as.name(name), parent.frame())), name)
  }
  if (is.call(answer)) {
    answer <- act_on_report(answer[[1L]], C_kernel_launch, kernel$handle, arguments, ...)
  }
  if (!is.null(answer)) launch_kernel(kernel, arguments, ...)
  invisible()
}

check_no_extras <- function(kernel, arguments) {
  expected <- length(kernel$parameters$name)
  if (length(arguments) == expected) {
    return()
  }
  unknown <- setdiff(names(arguments), "")
  cause <- if (length(unknown) == 0L) {
    sprintf("Too many arguments: %d for %d parameters.", length(arguments), expected)
  } else {
    paste0("There is no parameter `", encodeString(unknown[[1L]]), "`.")
  }
  cur_abort("argument", paste0(
    cause, " The kernel is ", kernel_signature(kernel), ". The launch is given by name, with ",
    ".n, .grid, .block, .shared and .stream."
  ))
}

kernel_of <- function(k, argument = "k") {
  kernel <- if (is.function(k)) environment(k)$.kernel
  if (!is.environment(kernel) || is.null(kernel$program)) {
    cur_abort("argument", paste0(
      "`", argument, "` must come from cuda_kernel(), or be a module's kernel, `m$name`."
    ))
  }
  kernel
}

kernel_signature <- function(kernel) {
  declared <- kernel$parameters$declared
  # The name of an array, or of a pointer to one, goes in the middle of its type.
  at <- regexpr("[)[]|$", declared)
  parameters <- sprintf(
    "%s %s%s", substr(declared, 1L, at - 1L), kernel$parameters$name, substring(declared, at)
  )
  paste0(kernel$name, "(", toString(parameters), ")")
}

#' @export
format.cuda_kernel <- function(x, ...) paste("<cuda_kernel>", kernel_signature(kernel_of(x)))

#' @export
print.cuda_kernel <- function(x, ...) {
  cat(format(x), kernel_resources(kernel_of(x)), sep = "\n")
  invisible(x)
}

# On the device where the kernel was last loaded. Touches no device, and compiles nothing.
kernel_resources <- function(kernel) {
  used <- kernel$resources
  if (native(C_handle_info, kernel$handle)$state != "live") {
    "Restored; it is compiled at its next call."
  } else if (is.null(used)) {
    "Checked by NVRTC. Only a GPU can run it."
  } else if (used$device < 0L) {
    sprintf(
      "On the CPU device: %d bytes of static shared memory, up to %d threads a block.",
      used$sharedSizeBytes, used$maxThreadsPerBlock
    )
  } else {
    sprintf(
      "On device %d: %d registers, %d bytes of static shared memory, up to %d threads a block.",
      used$device, used$numRegs, used$sharedSizeBytes, used$maxThreadsPerBlock
    )
  }
}
