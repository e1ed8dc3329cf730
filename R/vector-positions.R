# Turning an index into positions on the device. Each function gives NULL for an index that it
# cannot take, or of which R would complain.

# Whether it is numbers, codes or a mask that are on the device, or too many to leave on the host.
is_device_index <- function(index) {
  is_large <- is_resident(index) || is_buffer(index) || length(index) > few_elements
  is_large && length(index) > 0L && (is_unclassed_numbers(index) || is.factor(index))
}

# The positions, from 1, that such an index chooses along an axis. They may be NA, or past its end.
index_positions <- function(index, extent) {
  index <- as_elements(index)
  if (is.logical(index)) {
    mask <- if (length(index) < extent) recycled(index, extent) else index
    return(native(C_vector_select, NULL, mask, TRUE))
  }
  if (is.double(index)) index <- in_double(index)
  native(C_vector_store, index)
  found <- native(C_vector_reduce, index, "range")
  least <- found$values[[1L]]
  if (least >= 1) {
    index
  } else if (least > -1) {
    native(C_vector_select, index, fused(is.na(index) | index >= 1), FALSE)
  } else if (is.finite(least) && found$values[[2L]] < 1 && !found$saw_missing) {
    everywhere <- recycled(as_elements(TRUE), extent)
    is_kept <- native(C_vector_assign, everywhere, as_type(-index, "integer"), FALSE)
    native(C_vector_select, NULL, is_kept, FALSE)
  }
}

# The same as integers, unless the index reaches outside the axis.
positions_within <- function(index, extent) {
  is_inside <- if (value_type(index) == "logical") {
    length(index) <= extent
  } else {
    ends <- native(C_vector_reduce, as_elements(index), "range")$values
    ends[[1L]] > -extent - 1 && ends[[2L]] < extent + 1
  }
  positions <- if (is_inside) index_positions(index, extent)
  if (!is.null(positions)) as_type(positions, "integer")
}

# For each axis of an array, the positions that its index chooses, on the device or the host.
positions_along_axes <- function(x, indices) {
  along <- function(index, extent, labels) {
    if (is_device_index(index)) {
      return(positions_within(index, extent))
    }
    column <- list(dim = c(extent, 1L), dimnames = list(labels, NULL))
    none <- function(complaint) NULL
    tryCatch(
      as.vector(chosen_positions(extent, column, list(to_host(index), 1L))),
      warning = none, error = none
    )
  }
  axes <- Map(along, indices, dim(x), dimnames(x) %||% list(NULL))
  if (!any(vapply(axes, is.null, NA))) unname(axes)
}

# The place in `x` of each combination of those positions.
array_places <- function(x, axes) {
  counts <- operand_lengths(axes)
  spread <- function(along, each) recycled(as_elements(along), prod(counts), each)
  combined_codes(Map(spread, axes, array_strides(counts)), dim(x))
}

# For a matrix with a column for each axis of `x`, whose rows are all cells of it.
cell_places <- function(x, cells) {
  values <- as_elements(cells)
  column <- function(k) {
    as_type(view_vector(values, nrow(cells), 1, (k - 1) * nrow(cells)), "integer")
  }
  axes <- lapply(seq_len(ncol(cells)), column)
  is_inside <- function(along, extent) isTRUE(all(along >= 1L & along <= extent))
  if (all(mapply(is_inside, axes, dim(x)))) combined_codes(axes, dim(x))
}

is_cell_index <- function(index, x) {
  length(dim(index)) == 2L && ncol(index) == length(dim(x)) && value_type(index) != "logical"
}

# Whether the positions of these indices are best found on the device.
has_device_positions <- function(x, indices) {
  is_long_array <- length(indices) > 1L && length(x) > few_elements
  length(x) > 0L && (is_long_array || any(vapply(indices, is_device_index, NA)))
}

# R's own reading of the indices, on the host.
host_positions <- function(x, indices, drop = TRUE) {
  indices <- fall_back(indices, "R must read this index")
  chosen_positions(length(x), attributes(x), indices, drop)
}
