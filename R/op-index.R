# Indexing and assignment. Ranges are native, and fuse with the work around them. Any other index is
# for R/vector-select.R.

device_subset <- function(x, ..., drop = TRUE) {
  indices <- .Call(C_dots_values, environment(), everything)
  if (length(indices) == 1L) {
    # R reads one element by itself, and it is a plain number.
    if (is_count(indices[[1L]], least = 1)) {
      return(unmarked(.subset(x, indices[[1L]], drop = drop)))
    }
    direct <- if (is.object(indices[[1L]])) select_directly(x, indices[[1L]])
    if (!is.null(direct)) {
      return(direct)
    }
  }
  if (!is_resident(x) || !is_flag(drop)) leave_to_r()
  indices <- without_full_masks(x, indices)
  if (length(indices) == 0L || identical(indices, list(everything))) {
    return(x)
  }
  call_natively("[", c(list(x), names_as_positions(x, indices), drop = drop)) %||%
    select_vector(x, indices, drop) %||% leave_to_r()
}

# A mask that is all TRUE chooses everything. That is worth a pass to find out where labels would
# come to the host or rows be gathered, as they would at each step of glm.fit().
without_full_masks <- function(x, indices) {
  is_costly <- if (length(indices) == 1L) {
    setequal(names(attributes(x)), c("names", "class"))
  } else {
    length(indices) == length(dim(x))
  }
  if (!is_costly || !is.null(own_class(x))) {
    return(indices)
  }
  is_full <- function(index, extent) {
    is.logical(index) && length(index) == extent && extent > few_elements && isTRUE(all(index))
  }
  replace(indices, mapply(is_full, indices, dim(x) %||% length(x)), list(everything))
}

# Names that are all found, such as that of a column, may turn out to be a range.
names_as_positions <- function(x, indices) {
  labels <- if (length(indices) == 1L) list(if (is.null(dim(x))) names(x)) else dimnames(x)
  for (k in which(vapply(indices, is.character, NA))) {
    if (k <= length(labels)) {
      indices[[k]] <- match(indices[[k]], labels[[k]], incomparables = c(NA, ""))
    }
  }
  indices
}

add_row(
  "[", device_subset, "Indexing", "method", "by positions, names, masks or a matrix",
  native = "range"
)

# Called as a function, as in lapply(xs, `[<-`, 1, 0), an assignment has its value last in the dots.
device_assign <- function(name) {
  function(x, ..., value) {
    indices <- dots_values()
    if (missing(value)) {
      need(length(indices) > 0L, "it has no value")
      value <- indices[[length(indices)]]
      indices <- indices[-length(indices)]
    }
    if (name == "[[<-") {
      is_single <- length(value) == 1L && length(indices) > 0L &&
        all(vapply(indices, is_count, NA, least = 1))
      need(is_single, "it does not set one element by its position")
    }
    assign_vector(x, if (length(indices) == 0L) list(everything) else indices, value)
  }
}

assign_vector <- function(x, indices, value) {
  need(is_resident(x) && length(x) > 0L, "the vector is empty")
  need(holds_numbers(value), "the value is not logicals, integers or doubles")
  if (is_buffer(value)) value <- upload_vector(value)
  call_natively("[<-", c(list(x), names_as_positions(x, indices), list(value = value))) %||%
    with_attributes(assign_by_positions(x, indices, value), own_attributes(x))
}

assign_by_positions <- function(x, indices, value) {
  index <- if (length(indices) == 1L) indices[[1L]]
  need(length(indices) %in% c(1L, length(dim(x))), "it has the wrong number of indices")
  need(!is.character(index) || !is.array(x), "R makes a vector of an array that is indexed by name")
  both <- in_one_type(list(x, value))
  if (length(value) == 1L && is.logical(index) && length(index) == length(x)) {
    is_chosen <- on_one_device(list(x, index))[[2L]]
    return(fused(ifelse(isTRUE(is_chosen), both[[2L]], both[[1L]])))
  }
  assign_scattered(x, indices, both[[1L]], both[[2L]]) %||%
    decline("it lengthens the vector, or R has something to say of the index or the value")
}

add_row(
  c("[<-", "[[<-"), device_assign, "Indexing", "method",
  by_name = TRUE, native = "range", walk = list(classes = "dist")
)

device_which <- function(x, arr.ind = FALSE, useNames = TRUE) { # nolint: object_name_linter.
  need(is_resident(x) && is.logical(x), "its argument is not logical")
  positions <- native(C_vector_select, NULL, x, FALSE)
  if (isTRUE(arr.ind) && !is.null(dim(x))) {
    return(array_indices(positions, x, useNames))
  }
  plain_if_single(with_names(positions, labels_at(names(x), positions)))
}

# R's arrayInd() of one position gives the columns' names.
array_indices <- function(positions, x, use_names) {
  has_row_names <- !isFALSE(use_names) && !is.null(dimnames(x)[[1L]])
  if (length(positions) < 2L || has_row_names) {
    positions <- fall_back(positions, "the rows of the result have names")
    return(arrayInd(positions, dim(x), dimnames(x), useNames = use_names))
  }
  along <- function(stride, extent) (positions - 1L) %/% stride %% extent + 1L
  indices <- native(C_vector_join, Map(along, as.integer(array_strides(dim(x))), dim(x)))
  first <- arrayInd(1L, dim(x), dimnames(x), useNames = use_names)
  marked(indices, list(dim = c(length(positions), ncol(first)), dimnames = dimnames(first)))
}

add_row("which", device_which, "Indexing")
