# Compiling and running the kernels that cur generates, for cuda_function(), operators and scans.
#
# The native side keeps each loaded kernel under its operation's name and its inputs' signature
# (src/rust/ops/cache.rs). R describes one only when it is asked to, as a plan:
#   source, label   the CUDA C++, and the name of its kernel
#   kind            "map", "reduce" or "scan", which with `width`, the elements that a GPU thread
#                   takes at a time, decides the grid
#   roles, types    for each of the kernel's parameters: see `Role` in src/rust/ops/plan.rs

# Calls a routine of src/rust/bridge/plans.rs. `plan` is evaluated only if the kernel is not loaded.
run_plan <- function(routine, name, inputs, plan, ...) {
  while (is.integer(answer <- native(routine, name, inputs, ...))) {
    keep_plan(name, inputs, plan, answer)
  }
  answer
}

keep_plan <- function(name, inputs, plan, device) {
  compiled <- compile_program(generated_program(plan), device_target(device))
  load_compiled(compiled, function(image) {
    native(C_plan_keep, name, inputs, plan, device, image, compiled$entry)
  })
}

generated_program <- function(plan) {
  kernel_program(plan$source, name = plan$label, label = generated_label)
}

# What translate_kernel() needs to know of the inputs with this signature, from C_input_signature.
# Any that follow those with `names` are seen whole, and only help to decide the precision.
describe_inputs <- function(signature, names) {
  words <- matrix(strsplit(signature, ",? ")[[1L]], nrow = 2L)
  types <- words[1L, ]
  forms <- words[2L, ]
  resident <- forms %in% c("buffer", "single")
  in_float <- "float" %in% types && !any(types[resident] %in% c("double", "int64"))
  precision <- if (in_float) "float" else "double"
  list(
    names = names, types = replace(types, types == "double", precision)[seq_along(names)],
    shapes = replace(forms, forms == "buffer", "vector")[seq_along(names)],
    precision = precision, resident = any(resident)
  )
}

# The plan of an R function, with all that translate_kernel() says of it, and its `inputs`.
translate_plan <- function(definition, label, names, signature, saved = NULL, call = list()) {
  inputs <- describe_inputs(signature, names)
  plan <- translate_kernel(definition, label, inputs, saved, call)
  reduces <- !is.null(plan$reductions)
  roles <- c(vector = "per element", single = "table", scalar = "scalar")[inputs$shapes]
  tables <- c(table_storage_types(plan$tables), if (length(plan$messages) > 0L) "double")
  numbers <- length(plan$captures) + plan$random + length(tables)
  outputs <- vapply(plan$forms, function(form) {
    if (reduces) "scratch" else if (is.null(form)) "output" else paste("columns of", form$length)
  }, "")
  c(plan, list(
    label = plan$name, kind = if (reduces) "reduce" else "map", inputs = inputs,
    roles = c(
      "length", "start", roles, rep("scalar", numbers), rep("table", length(tables)), outputs
    ),
    types = c(
      NA, NA, replace(inputs$types, roles == "scalar", "double"), rep("double", numbers), tables,
      plan$outputs
    )
  ))
}
