# Getting a kernel's code onto the device where it is wanted.

# A program with its native `handle`, loaded on the current device. It is also the environment
# of the kernel's function, which knows the two as `.kernel` and `.handle`, and is saved with it.
# `module` is the module's own kernel, for one that belongs to a module.
new_kernel <- function(program, module = NULL) {
  kernel <- new.env(parent = topenv())
  kernel$.kernel <- kernel
  kernel$program <- program
  kernel$module <- module
  kernel$refusal <- module$refusal
  tryCatch(load_kernel(kernel), cur_error = function(error) check_for_gpu_only(kernel, error))
}

# A kernel that the CPU device could not compile is still made if NVRTC accepts it. It is left
# unloaded, with the `refusal` that a launch on the CPU device raises.
check_for_gpu_only <- function(kernel, error) {
  is_unsupported <- inherits(error, "cur_unsupported_error")
  is_in_source <- is_unsupported || inherits(error, "cur_compile_error") && isTRUE(error$line > 0L)
  if (!is_in_source || cudaGetDevice() >= 0L) stop(error)
  nvrtc <- nvrtc_status()
  if (!nvrtc$found) {
    advice <- paste("NVRTC can check a kernel that only a GPU can run.", nvrtc$remedy)
    if (is_unsupported) error$message <- paste(error$message, advice, sep = "\n")
    stop(error)
  }
  compiled <- withCallingHandlers(
    compile_kernel(kernel, checking_target()),
    cur_error = function(second) if (!is_unsupported) stop(error)
  )
  kernel$refusal <- paste(c(conditionMessage(error), if (!is_unsupported) {
    "NVRTC accepts this kernel, so run it on a GPU."
  }), collapse = "\n")
  take_signature(kernel, compiled)
}

# `device` is what a launch answered: where the kernel is wanted, or NA if its handle is dead.
load_kernel <- function(kernel, device = NA) {
  if (is.na(device)) device <- cudaGetDevice()
  saved <- restored_variables(kernel)
  compiled <- compile_kernel(kernel, device_target(device))
  take_signature(kernel, compiled)
  module <- kernel$module
  if (!is.null(module)) compiled$mirrors <- variable_mirrors(module, compiled$variables, device)
  load <- function(code) native(C_kernel_load, kernel$handle, device, code, compiled)
  if (is.null(compiled$image)) {
    load(loaded_handle(module, device))
  } else {
    load_compiled(compiled, load)
  }
  if (length(saved) > 0L) set_variables(kernel, device, saved)
  kernel$resources <- c(native(C_cudaFuncGetAttributes, kernel$handle, device), device = device)
  kernel
}

loaded_handle <- function(kernel, device) {
  if (!native(C_kernel_is_loaded, kernel$handle, device)) load_kernel(kernel, device)
  kernel$handle
}

# As from compile_program(), but with no `image` if the kernel is in that of its module.
compile_kernel <- function(kernel, target) {
  check_program_version(kernel$program)
  if (is.null(target$arch) && !is.null(kernel$refusal)) cur_abort("unsupported", kernel$refusal)
  members <- if (!is.null(kernel$module)) compile_kernel(kernel$module, target)$members
  Find(function(member) member$name == kernel$program$name, members) %||%
    compile_program(kernel$program, target)
}

take_signature <- function(kernel, compiled) {
  if (!is.null(kernel$parameters) && !identical(kernel$parameters$name, compiled$parameters$name)) {
    cur_abort("compile", paste0(
      "On this device `", kernel$name, "` has other parameters than where it was made. ",
      "Call cuda_kernel() again here."
    ))
  }
  is_live <- native(C_handle_info, kernel$handle)$state == "live"
  if (!is_live || !identical(kernel$parameters, compiled$parameters)) {
    kernel$handle <- native(C_kernel_new, compiled$name, compiled$parameters)
    kernel$.handle <- kernel$handle
    kernel$name <- compiled$name
    kernel$parameters <- compiled$parameters
  }
  kernel$unset <- compiled$unset
  kernel$without <- compiled$without
  kernel$cooperative <- compiled$cooperative
  kernel$contents <- list(
    kernels = c(vapply(compiled$members, `[[`, "", "name"), compiled$deferred),
    variables = compiled$variables$name
  )
  kernel
}

# A launch answers with a single integer when the kernel has to be loaded before it can go on, and
# with TRUE the first time that it is to write to a new result.
launch_kernel <- function(kernel, ...) {
  while (!is.null(answer <- native(C_kernel_launch, kernel$handle, ...))) {
    if (is.integer(answer)) load_kernel(kernel, answer)
  }
}

check_program_version <- function(program) {
  if (!identical(program$version, program_version)) {
    cur_abort("unsupported", paste(
      "This kernel was saved by a later version of cur.",
      "Update cur, or call cuda_kernel() on its source again."
    ))
  }
}
