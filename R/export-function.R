# cuda_export() of a call of a cuda_function.

#' @export
describe_export.cuda_function <- function(k, arguments) { # nolint: object_name_linter.
  session <- session_of(k)
  call <- matched_function_call(k, arguments)
  Map(input_attributes, call$inputs, names(call$inputs))
  prepared <- prepare_call(session, upload_packed(call$inputs))
  plan <- prepared$plan
  inputs <- resident_inputs(prepared$inputs, plan$inputs$precision)
  lengths <- vapply(inputs, length, 0)
  n <- if (is.null(call$n)) c(lengths[lengths != 1], 1)[[1L]] else call$n
  if (plan$kind == "reduce") {
    return(reduction_export(plan, inputs, n))
  }
  outputs <- run_function_plan(plan, inputs, call$n, as_buffers = TRUE)
  generated_launch(plan, n, inputs, vector("list", length(outputs)), outputs)
}

# `last` and `expected` are for the parameters that follow the inputs, as in describe_launch().
generated_launch <- function(plan, n, inputs, last, expected) {
  describe_launch(
    new_kernel(generated_program(plan)), c(list(n, 0), inputs, last),
    c(vector("list", 2L + length(inputs)), expected), native(C_plan_gpu_blocks, plan, n), 256
  )
}

matched_function_call <- function(k, arguments) {
  match <- k
  body(match) <- as.call(list(environment))
  supplied_arguments(session_of(k), do.call(match, arguments, quote = TRUE))
}

# Vectors as buffers of the type that the kernel reads, and scalars as doubles, on the same device.
resident_inputs <- function(inputs, precision) {
  device <- cudaGetDevice()
  on.exit(cudaSetDevice(device))
  for (buffer in Filter(is_buffer, inputs)) cudaSetDevice(buffer_info(buffer)$device)
  lapply(inputs, function(x) {
    if (is_buffer(x)) {
      x
    } else if (length(x) == 1L) {
      as.double(x)
    } else {
      to_device(x, if (is.double(x)) precision)
    }
  })
}

# How the elements are shared among blocks depends on the device, so the program merges the blocks'
# summaries before it compares: the sum, or the extreme, of the values that are not missing.
reduction_export <- function(plan, inputs, n) {
  name <- sub("mean", "sum", plan$reduction$name, fixed = TRUE)
  plan$reduction <- list(name = name, na_rm = TRUE)
  total <- suppressWarnings(run_function_plan(plan, inputs, n, as_integer64 = FALSE))
  total <- to_device(as.double(total))
  method <- reduction_method(name, plan$outputs)
  value <- switch(name, sum = "cur::summing::value(all)", min = "all.a", max = "all.b")
  if (method == "cur::ranging64") value <- sprintf("cur::bit_cast<long long>(%s)", value)
  merge <- c(
    "", "__global__ void merge_summaries(const void* summaries, int count, double* total) {",
    sprintf("  cur::summary all = %s::empty();", method),
    "  for (int i = 0; i < count; i++) {",
    sprintf("    cur::combine<%s>(all, static_cast<const cur::summary*>(summaries)[i]);", method),
    "  }",
    sprintf("  *total = %s;", value),
    "}", ""
  )
  blocks <- native(C_plan_gpu_blocks, plan, n)
  export <- generated_launch(plan, n, inputs, list(to_device(double(4 * blocks))), list(NULL))
  plan$source <- paste0(plan$source, paste(merge, collapse = "\n"))
  export$program <- generated_program(plan)
  export$buffers$total <- export_buffer(NULL, total)
  export$after <- sprintf(
    "merge_summaries<<<1, 1>>>(%s.device, %.0f, %s.device);",
    export_variable("summaries"), blocks, export_variable("total")
  )
  export
}
