# cuda_export() of a call of a cuda_function.

#' @export
describe_export.cuda_function <- function(k, arguments) { # nolint: object_name_linter.
  session <- session_of(k)
  call <- matched_function_call(k, arguments)
  is_whole <- is_whole_argument(session, call$arguments)
  given <- lapply(call$arguments, lent_buffer)
  Map(input_attributes, given[!is_whole], names(given)[!is_whole])
  prepared <- prepare_call(session, upload_packed(given[!is_whole]), given[is_whole])
  plan <- prepared$plan
  inputs <- resident_inputs(prepared$inputs, plan)
  lengths <- vapply(given[!is_whole], length, 0)
  n <- if (is.null(call$n)) c(lengths[lengths != 1], 1)[[1L]] else call$n
  results <- if (plan$kind == "reduce") {
    reduction_totals(plan, inputs, n)
  } else {
    run_function_plan(plan, inputs, call$n, as_buffers = TRUE)
  }
  raise_first_stop(session, plan, inputs, call$arguments)
  if (plan$kind == "reduce") {
    return(reduction_export(plan, inputs, n, results))
  }
  generated_launch(plan, n, inputs, vector("list", length(results)), results)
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
resident_inputs <- function(inputs, plan) {
  roles <- plan$roles[-(1:2)]
  types <- plan$types[-(1:2)]
  with_device(device_of_values(inputs), {
    for (i in which(!vapply(inputs, is_buffer, NA))) {
      x <- inputs[[i]]
      inputs[[i]] <- if (roles[[i]] == "scalar") as.double(x) else to_device(x, types[[i]])
    }
  })
  inputs
}

# How the elements are shared among blocks depends on the device, so the program merges the blocks'
# summaries before it compares. These are their values, over those that are not missing.
reduction_totals <- function(plan, inputs, n) {
  plan$reductions <- lapply(plan$reductions, function(reduction) {
    list(name = sub("mean", "sum", reduction$name, fixed = TRUE), na_rm = TRUE)
  })
  as.double(suppressWarnings(run_function_plan(plan, inputs, n, as_integer64 = FALSE)))
}

merged_value <- function(reduction, type) {
  value <- switch(reduction$name,
    min = "all.a",
    max = "all.b",
    any = "all.a > 0",
    all = "all.a + all.skipped == n",
    paste0(reduction_method(reduction, type), "::value(all)")
  )
  is_bits <- reduction_method(reduction, type) == "cur::ranging64"
  if (is_bits) sprintf("cur::bit_cast<long long>(%s)", value) else value
}

reduction_export <- function(plan, inputs, n, totals) {
  positions <- seq_along(totals)
  merge <- paste(
    "", "__global__ void merge%1$d(const void* summaries, int count, double n, double* total) {",
    "  cur::summary all = %2$s::empty();",
    "  for (int i = 0; i < count; i++) {",
    "    cur::combine<%2$s>(all, static_cast<const cur::summary*>(summaries)[i]);",
    "  }",
    "  total[%1$d] = %3$s;",
    "}", "",
    sep = "\n"
  )
  each <- function(f) unlist(Map(f, plan$reductions, plan$outputs))
  merges <- sprintf(merge, positions - 1L, each(reduction_method), each(merged_value))
  blocks <- native(C_plan_gpu_blocks, plan, n)
  summaries <- lapply(positions, function(position) to_device(double(4 * blocks)))
  export <- generated_launch(plan, n, inputs, summaries, vector("list", length(totals)))
  plan$source <- paste(c(plan$source, merges), collapse = "")
  export$program <- generated_program(plan)
  export$buffers$total <- export_buffer(NULL, to_device(totals))
  export$after <- sprintf(
    "merge%d<<<1, 1>>>(%s, %.0f, %.0f, %s.device);", positions - 1L,
    utils::tail(export$arguments, length(totals)), blocks, n, export_variable("total")
  )
  export
}
