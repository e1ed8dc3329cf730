# Indexing a buffer. Only the positions that an index chooses go to the device.

#' @rdname buffers
#' @export
`[.cuda_device_memory` <- function(x, ..., drop = TRUE) {
  indices <- dots_values()
  masked <- if (is.null(native(C_buffer_shape, x))) select_on_device(x, indices, x)
  if (!is.null(masked)) {
    return(masked)
  }
  positions <- positions_in(x, indices, drop)
  shape <- native(C_buffer_shape, x)
  bits <- isTRUE(shape$bits)
  if (anyNA(positions)) {
    found <- which(!is.na(positions))
    values <- native(C_download, x, positions[found], bits)[match(seq_along(positions), found)]
    if (bits) values[is.na(positions)] <- na_bits(values)
  } else {
    values <- native(C_download, x, positions, bits)
  }
  attributes(values) <- c(attributes(positions), class_attributes(shape$attributes))
  wrap_values(values, shape)
}

#' @rdname buffers
#' @export
`[[.cuda_device_memory` <- function(x, ..., exact = TRUE) {
  indices <- dots_values()
  x[one_position(x, indices)][[1L]]
}

# For a long mask that is on the device: the elements of `values` that it chooses, or if that is
# NULL their positions. NULL for any other index, or if the device lacks the room.
select_on_device <- function(x, indices, values = NULL) {
  mask <- if (length(indices) == 1L) indices[[1L]]
  is_mask <- (is_buffer(mask) || is_resident(mask)) && value_type(mask) == "logical"
  if (is_mask && all(length(mask) == length(x), length(x) > few_elements, holds_numbers(x))) {
    if_device_can({
      if (!is.null(values)) values <- as_elements(values)
      download_elements(native(C_vector_select, values, as_elements(mask), TRUE))
    })
  }
}

# The value of `code`, or NULL if the device has no room for it, which the host may have.
if_device_can <- function(code) {
  give_up <- function(error) NULL
  tryCatch(code, cur_memory_error = give_up, cur_unsupported_error = give_up)
}

one_position <- function(x, indices) {
  position <- positions_in(x, indices, drop = TRUE)
  if (length(position) != 1L || is.na(position) || any(lengths(indices) != 1L)) {
    cur_abort("argument", "`[[` must choose exactly one element within the buffer. Use `[`.")
  }
  as.vector(position)
}

#' @rdname buffers
#' @importFrom utils head
#' @export
head.cuda_device_memory <- function(x, n = 6L, ...) take_end(x, n, head, utils::head.matrix, ...)

#' @rdname buffers
#' @importFrom utils tail
#' @export
tail.cuda_device_memory <- function(x, n = 6L, ...) take_end(x, n, tail, utils::tail.matrix, ...)

# R's functions for matrices need only dim() and `[`, so they too move no more than they return.
take_end <- function(x, n, of_vector, of_matrix, ...) {
  size <- buffer_info(x)$length
  if (inherits(n, "integer64")) n <- int64_doubles(n)
  rank <- max(1L, length(dim(x)))
  if (!is.numeric(n) || !length(n) %in% seq_len(rank) || all(is.na(n))) {
    cur_abort("argument", "`n` must be a number, or one for each dimension.")
  }
  if (rank > 1L) of_matrix(x, n, ...) else x[of_vector(seq_len(size), n)]
}

# The positions that the indices choose, with the names and dimensions of the result. An NA in
# an index gives NA. So does a place outside a vector, unless `assigning`, when it gives one past
# the end, for the write to refuse.
positions_in <- function(x, indices, drop, assigning = FALSE) {
  indices <- lapply(indices, function(index) {
    index <- to_host(index)
    if (inherits(index, "integer64")) int64_exact_doubles(index, "An index") else index
  })
  size <- buffer_info(x)$length
  positions <- tryCatch(
    chosen_positions(size, buffer_attributes(x), indices, drop),
    error = function(e) {
      cur_abort("argument", sprintf("The index does not fit the buffer: %s.", conditionMessage(e)))
    }
  )
  grows <- assigning && reaches_past_end(indices, positions, size, length(dim(x)))
  if (grows) rep(size + 1, max(1, length(positions))) else positions
}

# NA as a float's bits in an integer, or as an int64's bits in a double.
na_bits <- function(values) if (is.integer(values)) 0x7FC007A2L else -0
