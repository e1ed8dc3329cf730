# Lending device vectors to functions that work on buffers, and taking the results back.

# A buffer over the memory of `x`, with its attributes, that must only be read.
lent_buffer <- function(x) {
  if (!is_cuda(x)) {
    return(if (is_marked(x)) to_host(x) else x)
  }
  buffer <- native(C_vector_lend, x)
  kept <- own_attributes(x)
  if (length(kept) > 0L) native(C_buffer_set_shape, buffer, list(attributes = kept))
  buffer
}

# New buffers, alone or in a list, as device vectors. Those of int64 stay as they are.
adopted <- function(result) {
  if (typeof(result) == "list" && !is.object(result)) {
    return(lapply(result, adopted))
  }
  if (!is_buffer(result) || !holds_numbers(result)) {
    return(result)
  }
  kept <- buffer_attributes(result)
  with_attributes(native(C_vector_adopt, result), kept)
}

has_vector_input <- function(inputs) {
  native(C_has_device_vector, inputs) || any(vapply(inputs, inherits, NA, "cuda_vector"))
}

# `run(inputs)`, in which device vectors are buffers. Its new buffers become device vectors.
with_lent_buffers <- function(inputs, run) {
  result <- run(lapply(inputs, lent_buffer))
  if (native(C_has_device_vector, inputs)) adopted(result) else result
}
