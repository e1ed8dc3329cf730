# Picking elements by positions or by a mask, and assigning to them. These run at once, in built-in
# kernels. Ranges are views: see src/rust/bridge/vector_range.rs.

gather <- function(x, positions) native(C_vector_gather, x, positions, FALSE)

# The elements, stored, for a first look at them. It refuses more than sorting and its kin can take.
stored_for_sorting <- function(x) native(C_vector_admit, x)

# One element is for R to read, and is a plain number.
plain_if_single <- function(x) if (length(x) <= 1L) to_host(x) else x

# Text stays on the host, so the positions must come there.
labels_at <- function(labels, positions) if (!is.null(labels)) labels[to_host(positions)]

# NULL for fewer than two elements that an index on the host chooses, which R may as well read.
select_vector <- function(x, indices, drop) {
  has_usual_dim <- length(dim(x)) != 1L && is.null(names(dim(x)))
  selected <- if (has_usual_dim && has_device_positions(x, indices)) {
    on_device_of(list(x), if (length(indices) == 1L) {
      select_elements(x, indices[[1L]])
    } else {
      select_cells(x, indices, drop)
    })
  }
  selected %||% select_from_host(x, host_positions(x, indices, drop))
}

# A whole mask, or integers from 1, need no pass to find their positions.
select_directly <- function(x, index) {
  is_plain <- function(x) is_resident(x) && length(attributes(x)) == 1L && is.null(own_class(x))
  selected <- if (!is_plain(x) || !is_plain(index) || is.double(index)) {
    NULL
  } else if (is.integer(index)) {
    native(C_vector_gather, x, index, TRUE)
  } else if (length(index) == length(x)) {
    native(C_vector_select, x, index, TRUE)
  }
  if (!is.null(selected)) plain_if_single(selected)
}

select_elements <- function(x, index) {
  is_cells <- is_cell_index(index, x)
  positions <- if (is_cells) cell_places(x, index) else index_positions(index, length(x))
  if (!is.null(positions)) {
    kept <- factor_attributes(x)
    kept$names <- labels_at(names(x), positions)
    plain_if_single(with_attributes(gather(x, positions), kept))
  }
}

select_cells <- function(x, indices, drop) {
  axes <- if (length(indices) == length(dim(x))) positions_along_axes(x, indices)
  if (is.null(axes)) {
    return(NULL)
  }
  counts <- operand_lengths(axes)
  labels <- if (!is.null(dimnames(x))) Map(labels_at, dimnames(x), axes)
  values <- if (all(counts > 0)) gather(x, array_places(x, axes)) else vector(typeof(x))
  layout <- list(dim = counts, dimnames = labels)
  part <- if (length(values) > 1L) {
    marked(values, layout)
  } else {
    array(to_host(values), counts, labels)
  }
  if (drop) part <- drop(part)
  kept <- c(own_attributes(part), factor_attributes(x))
  if (is_resident(part)) marked(part, kept) else `attributes<-`(part, kept)
}

# `positions` have the names and dimensions of the result.
select_from_host <- function(x, positions) {
  if (length(positions) > 1L) {
    with_attributes(gather(x, positions), c(attributes(positions), factor_attributes(x)))
  }
}

# `old` has the elements of `x`, in the type of `value`. NULL where R would lengthen it or complain.
assign_scattered <- function(x, indices, old, value) {
  find <- if (has_device_positions(x, indices)) device_targets else host_targets
  positions <- on_device_of(list(x), find(x, indices))
  if (is.null(positions) || length(value) != 1L && anyNA(positions)) {
    return(NULL)
  }
  if (length(positions) == 0L) {
    old
  } else if (length(value) > 0L && length(positions) %% length(value) == 0) {
    native(C_vector_assign, old, as.integer(positions), value)
  }
}

device_targets <- function(x, indices) {
  if (length(indices) > 1L) {
    axes <- positions_along_axes(x, indices)
    return(if (!is.null(axes) && all(operand_lengths(axes) > 0)) {
      array_places(x, axes)
    } else if (!is.null(axes) && !any(vapply(axes, anyNA, NA))) {
      integer()
    })
  }
  index <- indices[[1L]]
  if (is_cell_index(index, x)) cell_places(x, index) else positions_within(index, length(x))
}

host_targets <- function(x, indices) {
  positions <- tryCatch(host_positions(x, indices), simpleError = function(error) NA)
  is_long_mask <- is.logical(indices[[1L]]) && length(indices[[1L]]) > length(x)
  if (!anyNA(positions) && !anyNA(indices, recursive = TRUE) && !is_long_mask) positions
}
