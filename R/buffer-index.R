# Indexing a buffer. R's own `[` turns the indices into positions, on `seq_len()`, which takes no
# memory; only those positions then go to the device.

#' @rdname buffers
#' @export
`[.cuda_device_memory` <- function(x, ..., drop = TRUE) {
  masked <- if (...length() == 1L && !missing(..1) && is_mask_for(..1, x)) {
    through_vector(`[`, x, ..1)
  }
  if (!is.null(masked)) {
    return(masked)
  }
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
`[[.cuda_device_memory` <- function(x, ..., exact = TRUE) {
  x[one_position(x, index_list(...))][[1L]]
}

is_mask_for <- function(index, x) {
  (is_buffer(index) || is_cuda(index)) && value_type(index) == "logical" &&
    length(index) == length(x)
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

# The indices, on the host, with `everything` for each that was left empty.
index_list <- function(...) {
  frame <- environment()
  lapply(seq_len(...length()), function(k) {
    if (eval(call("missing", as.name(paste0("..", k))), frame)) {
      return(everything)
    }
    index <- host_value(eval(as.name(paste0("..", k)), frame))
    if (inherits(index, "integer64")) int64_exact_doubles(index, "An index") else index
  })
}

everything <- structure(list(), class = "cur_everything")

# The positions that the indices choose, with the names and dimensions of the result. An NA in
# an index gives NA. So does a place outside a vector, unless `assigning`, when it gives one past
# the end, for the write to refuse.
positions_in <- function(x, indices, drop, assigning = FALSE) {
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
      vector_positions(indices[[1L]], size, layout, drop, assigning)
    },
    error = function(e) {
      cur_abort("argument", sprintf("The index does not fit the buffer: %s.", conditionMessage(e)))
    }
  )
}

vector_positions <- function(index, size, layout, drop, assigning) {
  dim <- layout[["dim"]]
  if (lists_cells(index, dim)) index <- cell_positions(index, dim, layout[["dimnames"]])
  names <- if (length(dim) == 1L) layout[["dimnames"]][[1L]] else layout[["names"]]
  positions <- if (is.character(index)) match_names(index, names) else seq_len(size)[index]
  if (assigning) {
    grows <- if (is.logical(index)) length(index) > size else is_outside(index, positions)
    return(if (grows) rep(size + 1, max(1, length(positions))) else positions)
  }
  if (!is.null(names)) names(positions) <- names[positions]
  if (length(dim) == 1L) as_one_dimension(positions, layout, drop) else positions
}

# What is chosen from an array of one dimension is such an array too.
as_one_dimension <- function(positions, layout, drop) {
  if (length(positions) <= 1L && !isFALSE(drop)) {
    return(positions)
  }
  dimnames <- layout[["dimnames"]]
  if (!is.null(dimnames)) dimnames[1L] <- list(names(positions))
  array(positions, stats::setNames(length(positions), names(layout[["dim"]])), dimnames)
}

# No element has the name "" or NA.
match_names <- function(index, names) replace(match(index, names), index %in% c("", NA), NA)

# Whether names or numbers chose a place that does not exist. A missing number chooses none.
is_outside <- function(index, positions) {
  anyNA(positions) && (is.character(index) || sum(is.na(positions)) > sum(is.na(index)))
}

# Whether `index` has a row for each element to choose, and a column for each dimension.
lists_cells <- function(index, dim) {
  is.matrix(index) && length(dim) > 0L && ncol(index) == length(dim) &&
    (is.numeric(index) || is.character(index))
}

# Along a row, the first NA or 0 stands for the whole of it.
cell_positions <- function(index, dim, dimnames) {
  positions <- rep(1, nrow(index))
  strides <- strides(dim)
  for (k in seq_along(dim)) {
    along <- index[, k]
    if (is.character(along)) {
      along <- match_names(along, dimnames[[k]])
      stopifnot("subscript out of bounds" = is.na(along) == is.na(index[, k]))
    }
    open <- which(positions > 0)
    along <- trunc(along[open])
    stopifnot(
      "a matrix index cannot be negative" = !any(along < 0, na.rm = TRUE),
      "subscript out of bounds" = !any(along > dim[[k]], na.rm = TRUE)
    )
    positions[open] <- (positions[open] + (along - 1) * strides[[k]]) * (along != 0)
  }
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
  if (is.logical(index)) {
    stopifnot("a logical index is too long" = length(index) <= extent)
    return(seq_len(extent)[index])
  }
  positions <- if (is.character(index)) match_names(index, names) else seq_len(extent)[index]
  stopifnot("subscript out of bounds" = !is_outside(index, positions))
  positions
}

strides <- function(dim) cumprod(c(1, dim[-length(dim)]))

# NA as a float's bits in an integer, or as an int64's bits in a double.
na_bits <- function(values) if (is.integer(values)) 0x7FC007A2L else -0
