# Recognising and describing values that are on a device: buffers and device vectors.

is_buffer <- function(x) inherits(x, "cuda_device_memory")

# The state, device, type, length and bytes of a live buffer; an error for anything else.
buffer_info <- function(x, name = "x") {
  native(C_buffer_check, x, name)
  native(C_handle_info, x)
}

buffer_attributes <- function(x) native(C_buffer_shape, x)$attributes

# As typeof(), but a buffer of numbers has the type of the R vector that would hold them.
value_type <- function(x) {
  if (!is_buffer(x)) {
    return(typeof(x))
  }
  switch(buffer_info(x)$type, logical = "logical", int = "integer", "double")
}

#' @rdname as_cuda
#' @export
is_cuda <- function(x) .Call(C_is_cuda, x)

# A device vector that kernels take, and so not a complex one.
is_resident <- function(x) .Call(C_is_resident, x)

any_cuda <- function(values) native(C_has_device_vector, values)

# A buffer over the memory of a device vector, with its attributes, that must only be read. Anything
# else comes back as it is, but for the mark.
lent_buffer <- function(x) {
  if (!is_resident(x)) {
    return(if (is_cuda(x)) with_host_elements(x) else unmarked(x))
  }
  buffer <- native(C_vector_lend, x)
  kept <- own_attributes(x)
  if (length(kept) > 0L) native(C_buffer_set_shape, buffer, list(attributes = kept))
  buffer
}
