# Indexing a buffer. R's own `[` turns the indices into positions, on `seq_len()`, which takes no
# memory; only those positions then go to the device.

#' @rdname buffers
#' @export
`[.cuda_device_memory` <- function(x, ..., drop = TRUE) {
  positions <- positions_in(x, index_list(...), drop)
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
`[<-.cuda_device_memory` <- function(x, ..., value) {
  positions <- positions_in(x, index_list(...), drop = TRUE)
  value <- as_elements_of(x, host_value(value))
  if (!is.null(dim(positions))) dim(positions) <- NULL
  # Threads write in no order, and in R the last of two values for one place wins.
  if (length(value) == length(positions) && isTRUE(is.unsorted(positions, strictly = TRUE))) {
    last <- !duplicated(positions, fromLast = TRUE)
    positions <- positions[last]
    value <- value[last]
  }
  native(C_assign, x, positions, value)
  x
}

#' @rdname buffers
#' @export
`[[.cuda_device_memory` <- function(x, ..., exact = TRUE) {
  x[one_position(x, index_list(...))][[1L]]
}

#' @rdname buffers
#' @export
`[[<-.cuda_device_memory` <- function(x, ..., value) {
  x[one_position(x, index_list(...))] <- value
  x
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
  rank <- max(1L, length(dim(x)))
  if (!is.numeric(n) || !length(n) %in% seq_len(rank) || all(is.na(n))) {
    cur_abort("argument", "`n` must be a number, or one for each dimension.")
  }
  if (rank > 1L) of_matrix(x, n, ...) else x[of_vector(seq_len(size), n)]
}

# The indices, on the host, with `everything` for each that was left empty.
index_list <- function(...) {
  frame <- environment()
  lapply(seq_len(...length()), function(k) {
    if (eval(call("missing", as.name(paste0("..", k))), frame)) {
      return(everything)
    }
    host_value(eval(as.name(paste0("..", k)), frame))
  })
}

everything <- structure(list(), class = "cur_everything")

# The positions that the indices choose, with the names and dimensions of the result.
positions_in <- function(x, indices, drop) {
  size <- buffer_info(x)$length
  layout <- buffer_attributes(x)
  if (length(indices) == 0L || identical(indices, list(everything))) {
    positions <- seq_len(size)
    kept <- layout[names(layout) %in% layout_attributes]
    return(if (length(kept)) `attributes<-`(positions, kept) else positions)
  }
  tryCatch(
    if (length(indices) > 1L) {
      array_positions(indices, layout[["dim"]], layout[["dimnames"]], drop)
    } else {
      vector_positions(indices[[1L]], size, layout)
    },
    error = function(e) {
      cur_abort("argument", sprintf("The index does not fit the buffer: %s.", conditionMessage(e)))
    }
  )
}

vector_positions <- function(index, size, layout) {
  dim <- layout[["dim"]]
  if (is.matrix(index) && !is.logical(index) && length(dim) > 1L && ncol(index) == length(dim)) {
    along <- function(k) axis_positions(index[, k], dim[[k]], layout[["dimnames"]][[k]])
    offsets <- Map(function(k, stride) (along(k) - 1) * stride, seq_along(dim), strides(dim))
    stopifnot("a matrix index must be positive" = lengths(offsets) == nrow(index), !any(index < 0))
    return(unname(Reduce(`+`, offsets)) + 1)
  }
  names <- if (length(dim) == 1L) layout[["dimnames"]][[1L]] else layout[["names"]]
  positions <- if (is.character(index)) match(index, names) else seq_len(size)[index]
  if (!is.null(names)) names(positions) <- ifelse(is.na(positions), "<NA>", names[positions])
  positions
}

array_positions <- function(indices, dim, dimnames, drop) {
  stopifnot("incorrect number of dimensions" = length(indices) == length(dim))
  chosen <- Map(axis_positions, indices, dim, if (is.null(dimnames)) list(NULL) else dimnames)
  offsets <- Map(function(along, stride) (along - 1) * stride, chosen, strides(dim))
  positions <- array(Reduce(function(a, b) outer(a, b, `+`), offsets) + 1, lengths(chosen))
  if (!is.null(dimnames)) dimnames(positions) <- Map(`[`, dimnames, chosen)
  if (isTRUE(drop)) drop(positions) else positions
}

axis_positions <- function(index, extent, names) {
  if (identical(index, everything)) {
    return(seq_len(extent))
  }
  positions <- if (is.character(index)) match(index, names) else seq_len(extent)[index]
  stopifnot("subscript out of bounds" = sum(is.na(positions)) == sum(is.na(index)))
  positions
}

strides <- function(dim) cumprod(c(1, dim[-length(dim)]))

# What makes elements dates, factors or the like, and so holds for any subset of them.
class_attributes <- function(attributes) {
  if (!is.null(attributes[["class"]]) && is.null(attributes[["tsp"]])) {
    attributes[!names(attributes) %in% layout_attributes]
  }
}

# NA as a float's bits in an integer, or as an int64's bits in a double.
na_bits <- function(values) if (is.integer(values)) 0x7FC007A2L else -0

# `value` in the units or codes that `x` stores. The class's own `[<-` knows how to convert it.
as_elements_of <- function(x, value) {
  shape <- native(C_buffer_shape, x)
  if (!is.null(shape$attributes[["levels"]])) {
    return(level_codes(value, shape$attributes[["levels"]]))
  }
  if (isTRUE(shape$bits) || is.null(class_attributes(shape$attributes))) {
    return(value)
  }
  elements <- x[0L]
  tryCatch(elements[seq_along(value)] <- value, error = function(e) {
    cur_abort("argument", sprintf(
      "`value` does not suit a buffer of class \"%s\": %s.",
      class(elements)[[1L]], conditionMessage(e)
    ))
  })
  elements
}

level_codes <- function(value, levels) {
  codes <- match(as.character(value), levels)
  if (any(is.na(codes) & !is.na(value))) {
    cur_abort("argument", "`value` is not among the factor's levels. Use one of them, or NA.")
  }
  codes
}
