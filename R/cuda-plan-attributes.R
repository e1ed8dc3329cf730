# Kernels see only numbers, so the names and dimensions of a call's inputs are carried over here.

# `run(inputs)` gives a list of outputs, which get the attributes that R would give them, or else
# NULL. With `resident`, its buffers stay so even if no input is one.
with_input_attributes <- function(inputs, run, resident = FALSE) {
  if (!native(C_inputs_have_attributes, inputs)) {
    return(run(inputs))
  }
  if (has_vector_input(inputs)) {
    return(with_lent_buffers(inputs, function(inputs) with_input_attributes(inputs, run)))
  }
  # Refuses what is neither a buffer nor a vector, before its class is blamed.
  native(C_input_signature, inputs)
  attributes <- Map(input_attributes, inputs, names(inputs))
  outputs <- run(upload_packed(inputs))
  if (is.list(outputs)) {
    lapply(outputs, restore_attributes, inputs, attributes, resident)
  } else {
    outputs
  }
}

upload_packed <- function(inputs) lapply(inputs, function(x) if (is_packed(x)) to_device(x) else x)

input_attributes <- function(x, name) {
  attributes <- value_attributes(x)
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

restore_attributes <- function(output, inputs, attributes, resident) {
  layout <- common_layout(attributes[vapply(inputs, length, 0) == length(output)])
  if (!is_buffer(output)) {
    attributes(output) <- layout
    return(output)
  }
  bits <- buffer_info(output)$type == "int64" &&
    "integer64" %in% unlist(lapply(attributes, `[[`, "class"))
  if (bits) layout$class <- "integer64"
  if (length(layout) > 0L) {
    native(C_buffer_set_shape, output, list(attributes = layout, bits = bits))
  }
  if (resident || any(vapply(inputs, is_buffer, NA))) output else to_host(output)
}

has_vector_input <- function(inputs) {
  any_cuda(inputs) || any(vapply(inputs, inherits, NA, "cuda_vector"))
}

# `run(inputs)`, in which device vectors are buffers. Its new buffers become device vectors.
with_lent_buffers <- function(inputs, run) {
  result <- run(lapply(inputs, lent_buffer))
  if (any_cuda(inputs)) as_device_vectors(result) else result
}

# New buffers, alone or in a list, as device vectors with no copy. Those of int64 stay as they are.
as_device_vectors <- function(result) {
  if (typeof(result) == "list" && !is.object(result)) {
    return(lapply(result, as_device_vectors))
  }
  if (!is_buffer(result) || buffer_info(result)$type %in% c("raw", "int64")) {
    return(result)
  }
  kept <- buffer_attributes(result)
  with_attributes(native(C_vector_adopt, result), kept)
}
