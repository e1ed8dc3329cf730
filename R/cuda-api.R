# What src/api.c calls for the functions of <cur.h>. `cur_type` follows the rows of `element_types`.

# The bytes of the address and the stream, and then the length, type, device and writability.
api_array_of <- function(x) {
  buffer <- lent_buffer(x)
  info <- buffer_info(buffer)
  type <- match(info$type, rownames(element_types)) - 1
  list(native(C_buffer_lend, buffer), c(info$length, type, info$device, !is_resident(x)))
}

# `request` is the type, length and device.
api_new_buffer <- function(request) {
  type <- rownames(element_types)[match(request[[1L]] + 1, seq_len(nrow(element_types)))]
  with_device(request[[3L]], native(C_buffer_new, request[[2L]], type))
}

api_refuse_version <- function() {
  cur_abort("unsupported", paste(
    "This package was built with a later <cur.h> than the installed cur has.",
    "Update cur, or install the package again."
  ))
}
