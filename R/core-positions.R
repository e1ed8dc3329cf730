# R's rules for indices, for buffers and device vectors alike. They are R's own `[`, on a sequence
# that takes no memory.

# The positions that a list of `indices` chooses among `size` elements with these `attributes`. They
# have the names and dimensions of the result, and R makes its usual complaints.
chosen_positions <- function(size, attributes, indices, drop = TRUE) {
  positions <- seq_len(size)
  attributes(positions) <- attributes[names(attributes) %in% layout_attributes]
  call_with("[", c(list(positions), unname(indices), drop = drop), baseenv())
}

# Whether an assignment to those positions would lengthen the vector. A missing number chooses none.
reaches_past_end <- function(indices, positions, size, rank) {
  index <- if (length(indices) == 1L) indices[[1L]]
  if (is.logical(index)) {
    return(length(index) > size)
  }
  are_names <- is.character(index) && !(is.matrix(index) && ncol(index) == rank)
  anyNA(positions) && !is.null(index) && !is.list(index) &&
    (are_names || sum(is.na(positions)) > sum(is.na(index)))
}
