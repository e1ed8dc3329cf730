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
  if (is_buffer(value)) value <- to_host(value)
  levels <- buffer_attributes(x)[["levels"]]
  if (!is.null(levels)) value <- level_codes(value, levels)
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
#' @importFrom utils head
#' @export
head.cuda_device_memory <- function(x, n = 6L, ...) take_end(x, n, utils::head)

#' @rdname buffers
#' @importFrom utils tail
#' @export
tail.cuda_device_memory <- function(x, n = 6L, ...) take_end(x, n, utils::tail)

take_end <- function(x, n, end) {
  extents <- if (length(dim(x)) > 1L) dim(x) else buffer_info(x)$length
  if (!is.numeric(n) || !length(n) %in% seq_along(extents) || all(is.na(n))) {
    cur_abort("argument", "`n` must be a number, or one for each dimension.")
  }
  indices <- Map(
    function(extent, n) if (is.na(n)) seq_len(extent) else end(seq_len(extent), n),
    extents, n[seq_along(extents)]
  )
  do.call(`[`, c(list(x), indices, drop = FALSE))
}

# The indices, on the host, with `everything` for each that was left empty.
index_list <- function(...) {
  frame <- environment()
  lapply(seq_len(...length()), function(k) {
    if (eval(call("missing", as.name(paste0("..", k))), frame)) {
      return(everything)
    }
    index <- eval(as.name(paste0("..", k)), frame)
    if (is_buffer(index)) to_host(index) else index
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

level_codes <- function(value, levels) {
  codes <- match(as.character(value), levels)
  if (any(is.na(codes) & !is.na(value))) {
    cur_abort("argument", "`value` is not among the factor's levels. Use one of them, or NA.")
  }
  codes
}
