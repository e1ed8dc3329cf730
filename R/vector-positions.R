# Turning an index into positions on the device. Each function gives NULL to leave the index to R,
# which then also makes any complaint.

# Whether it is numbers, codes or a mask that are on the device, or too many to leave on the host.
is_device_index <- function(index) {
  is_large <- is_cuda(index) || is_buffer(index) || length(index) > few_elements
  is_large && length(index) > 0L && (is_unclassed_numbers(index) || is.factor(index))
}

# The positions, from 1, that such an index chooses along an axis. They may be NA, or past its end.
index_positions <- function(index, extent) {
  index <- bare(index)
  if (is.logical(index)) {
    mask <- if (length(index) < extent) rep_len(index, extent) else index
    return(native(C_vector_select, NULL, mask, TRUE))
  }
  index <- cuda_eval(if (is.double(index)) in_double(index) else index)
  found <- native(C_vector_reduce, index, "range")
  least <- found$values[[1L]]
  if (least >= 1) {
    index
  } else if (least > -1) {
    native(C_vector_select, index, apply_fused("is.na(%1$s)|%1$s>=1", list(index)), FALSE)
  } else if (is.finite(least) && found$values[[2L]] < 1 && !found$saw_missing) {
    everywhere <- rep_len(bare(TRUE), extent)
    is_kept <- native(C_vector_assign, everywhere, as.integer(-index), FALSE)
    native(C_vector_select, NULL, is_kept, FALSE)
  }
}

# The same as integers, unless the index reaches outside the axis.
positions_within <- function(index, extent) {
  is_inside <- if (value_type(index) == "logical") {
    length(index) <= extent
  } else {
    ends <- native(C_vector_reduce, bare(index), "range")$values
    ends[[1L]] > -extent - 1 && ends[[2L]] < extent + 1
  }
  positions <- if (is_inside) index_positions(index, extent)
  if (!is.null(positions)) as.integer(positions)
}

# For each axis of an array, the positions that its index chooses, on the device or the host.
positions_along_axes <- function(x, indices) {
  along <- function(index, extent, labels) {
    if (is_device_index(index)) {
      return(positions_within(index, extent))
    }
    tryCatch(axis_positions(index, extent, labels), error = function(error) NULL)
  }
  axes <- Map(along, indices, dim(x), dimnames(x) %||% list(NULL))
  if (!any(vapply(axes, is.null, NA))) unname(axes)
}

# The place in `x` of each combination of those positions. With `in_step`, of their first elements,
# then their second, and so on.
array_places <- function(x, axes, in_step = FALSE) {
  strides <- array_strides(dim(x))
  if (length(x) <= .Machine$integer.max) strides <- as.integer(strides)
  places <- bare(axes[[1L]])
  for (k in seq_along(axes)[-1L]) {
    along <- if (in_step) axes[[k]] else rep(bare(axes[[k]]), each = length(places))
    places <- apply_fused("%s+(%s-1L)*%s", list(places, along, strides[[k]]), length(along))
  }
  places
}

# For a matrix with a column for each axis of `x`, whose rows are all cells of it.
cell_places <- function(x, cells) {
  column <- function(k) as.integer(view_vector(bare(cells), nrow(cells), 1, (k - 1) * nrow(cells)))
  axes <- lapply(seq_len(ncol(cells)), column)
  is_inside <- function(along, extent) isTRUE(all(along >= 1L & along <= extent))
  if (all(mapply(is_inside, axes, dim(x)))) array_places(x, axes, in_step = TRUE)
}

is_cell_index <- function(index, x) {
  length(dim(index)) == 2L && ncol(index) == length(dim(x)) && value_type(index) != "logical"
}

# Whether the positions of these indices are best found on the device.
has_device_positions <- function(x, indices) {
  is_long_array <- length(indices) > 1L && length(x) > few_elements
  length(x) > 0L && (is_long_array || any(vapply(indices, is_device_index, NA)))
}
