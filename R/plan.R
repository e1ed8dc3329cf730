# Running translated code. A plan is one translation, for one key from C_function_key, with its
# kernel. cuda_function() and the operators on buffers both keep plans by key.

# In the order of `Type` in src/rust/element.rs.
native_types <- c("int", "float", "double", "int64", "logical")

describe_inputs <- function(key, names) {
  characters <- matrix(strsplit(key, "")[[1L]][-1L], nrow = 2L)
  types <- native_types[as.integer(characters[1L, ])]
  resident <- characters[2L, ] %in% c("b", "o")
  in_float <- "float" %in% types && !any(types[resident] %in% c("double", "int64"))
  precision <- if (in_float) "float" else "double"
  list(
    names = names, types = replace(types, types == "double", precision),
    shapes = unname(c(b = "vector", v = "vector", o = "single", s = "scalar")[characters[2L, ]]),
    precision = precision, resident = any(resident)
  )
}

translate_for_key <- function(definition, label, names, key, saved) {
  inputs <- describe_inputs(key, names)
  translate_kernel(definition, label, inputs, inputs$precision, saved)
}

translated_program <- function(translation) {
  kernel_program(translation$source, name = translation$name, label = "<translated>")
}

new_plan <- function(definition, label, names, key, saved = NULL) {
  inputs <- describe_inputs(key, names)
  translation <- translate_for_key(definition, label, names, key, saved)
  list(
    kernel = new_kernel(translated_program(translation)),
    layout = c(translation$width, match(c(inputs$precision, translation$outputs), native_types)),
    resident = inputs$resident, translation = translation, names = names, key = key
  )
}

# A list with each output, or the value of a reduction.
run_plan <- function(plan, inputs, n = NULL, resident = plan$resident) {
  reduction <- plan$translation$reduction
  if (is.null(reduction)) {
    return(kernel_call(C_function_map, plan$kernel, inputs, n, plan$layout, resident))
  }
  statistic <- summary_statistics[[reduction$name]]
  reduced <- kernel_call(C_function_reduce, plan$kernel, inputs, n, plan$layout, statistic)
  summary_value(reduced, reduction$name, reduction$na_rm)
}

# Runs a call, and gives its outputs the inputs' attributes and the form of the function's result.
# `prepare(inputs, key)` returns the `plan` for those inputs, and the `inputs` of its kernel.
run_call <- function(inputs, prepare, n = NULL) {
  key <- native(C_function_key, inputs)
  plain <- startsWith(key, "=")
  if (plain) {
    prepared <- prepare(inputs, key)
  } else {
    attributes <- Map(input_attributes, inputs, names(inputs))
    uploaded <- upload_packed(inputs)
    prepared <- prepare(uploaded, native(C_function_key, uploaded))
  }
  outputs <- run_plan(prepared$plan, prepared$inputs, n)
  translation <- prepared$plan$translation
  if (!is.null(translation$reduction)) {
    return(outputs)
  }
  if (!plain) {
    resident <- any(vapply(inputs, is_buffer, NA))
    outputs <- lapply(outputs, dress_output, inputs, attributes, resident)
  }
  if (translation$is_list) `names<-`(outputs, translation$labels) else outputs[[1L]]
}

# Vectors whose bits are of a type that R lacks.
is_packed <- function(x) inherits(x, c("integer64", "float32"))

upload_packed <- function(inputs) lapply(inputs, function(x) if (is_packed(x)) to_device(x) else x)

input_attributes <- function(x, name) {
  attributes <- if (is_buffer(x)) {
    buffer_attributes(x)
  } else {
    attributes(if (inherits(x, "float32")) attr(x, "Data") else x)
  }
  class <- setdiff(attributes[["class"]], "integer64")
  if (length(class) > 0L) {
    cur_abort("argument", paste0(
      "`", name, "` has class \"", class[[1L]], "\", whose rules a kernel does not know. ",
      "Make it a plain vector ", if (is_buffer(x)) "before to_device()" else "first",
      ", as with unclass() or as.integer()."
    ))
  }
  attributes
}

dress_output <- function(output, inputs, attributes, resident) {
  layout <- common_layout(attributes[vapply(inputs, length, 0) == length(output)])
  if (!is_buffer(output)) {
    attributes(output) <- layout
    return(output)
  }
  is_integer64 <- buffer_info(output)$type == "int64" &&
    "integer64" %in% unlist(lapply(attributes, `[[`, "class"))
  if (is_integer64) layout$class <- "integer64"
  if (length(layout) > 0L) {
    native(C_buffer_set_shape, output, list(attributes = layout, bits = is_integer64))
  }
  if (resident) output else to_host(output)
}

common_layout <- function(attributes) {
  each <- function(name) Filter(Negate(is.null), lapply(attributes, `[[`, name))
  dims <- unique(lapply(each("dim"), unname))
  if (length(dims) > 1L) {
    shown <- vapply(dims, paste, "", collapse = " x ")
    cur_abort("argument", sprintf(
      "Arrays of %s and %s do not conform. Give them the same dimensions.", shown[[1L]], shown[[2L]]
    ))
  }
  kept <- if (length(dims) == 1L) c("dim", "dimnames") else "names"
  Filter(Negate(is.null), lapply(stats::setNames(nm = kept), function(name) {
    values <- each(name)
    if (length(values) > 0L) values[[1L]]
  }))
}
