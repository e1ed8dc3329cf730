# Indexing and assignment. Ranges and blocks are index maps, and fuse with the work around them.
# Any other index is for vector-select.R.

#' @export
`[.cuda_vector` <- function(x, ..., drop = TRUE) {
  # The commonest indices take few of R's steps.
  quick <- if (missing(drop) && ...length() == 2L) {
    native(C_vector_block, x, if (missing(..1)) TRUE else ..1, if (missing(..2)) TRUE else ..2)
  }
  quick %||% subset_by_indices(x, ..., drop = drop) %||% fetched(NextMethod())
}

subset_by_indices <- function(x, ..., drop) {
  has_one <- ...length() == 1L && !missing(..1)
  # A loop over single elements should not pay for what ranges need.
  if (has_one && is_count(..1, least = 1) || !is_flag(drop)) {
    return(NULL)
  }
  direct <- if (has_one && is.object(..1)) select_directly(x, ..1)
  direct %||% if (is_cuda(x)) subset_vector(x, given_indices(...), drop)
}

#' @export
`[<-.cuda_vector` <- function(x, ..., value) {
  if (missing(value) && ...length() > 0L) {
    return(eval(naming_value(.Generic, ...length())))
  }
  result <- if (...length() == 2L) {
    rows <- if (missing(..1)) TRUE else ..1
    native(C_vector_with_block, x, rows, if (missing(..2)) TRUE else ..2, value)
  }
  if (is.null(result) && is_cuda(x)) result <- assign_vector(x, given_indices(...), value)
  result %||% fetched(NextMethod())
}

#' @export
`[[<-.cuda_vector` <- function(x, ..., value) {
  if (missing(value) && ...length() > 0L) {
    return(eval(naming_value(.Generic, ...length())))
  }
  indices <- given_indices(...)
  is_single <- length(value) == 1L && length(indices) > 0L &&
    all(vapply(indices, is_count, NA, least = 1))
  result <- if (is_cuda(x) && is_single) assign_vector(x, indices, value)
  result %||% fetched(NextMethod())
}

# Called as a function, as in lapply(xs, `[<-`, 1, 0), an assignment has its value last among the
# `count` dots. This is the same call with that named.
naming_value <- function(generic, count) {
  dots <- lapply(paste0("..", seq_len(count)), as.name)
  as.call(c(as.name(generic), quote(x), dots[-count], value = dots[[count]]))
}

# An index that was left out becomes `everything`.
given_indices <- function(...) {
  frame <- environment()
  lapply(seq_len(...length()), function(k) {
    name <- as.name(paste0("..", k))
    if (eval(call("missing", name), frame)) everything else eval(name, frame)
  })
}

# The extents that these indices run along, or NULL if they do not fit.
indexed_extents <- function(x, indices) {
  if (length(indices) == 1L) {
    length(x)
  } else if (length(indices) == length(dim(x)) && length(indices) %in% 2:most_axes) {
    dim(x)
  }
}

# The `first` position, `step` and `count` of an index that is a range within its axis, or NULL.
as_range <- function(index, extent, labels) {
  if (identical(index, everything)) {
    return(c(first = 1, step = 1, count = extent))
  }
  if (is.character(index)) index <- match(index, labels, incomparables = c(NA, ""))
  step <- step_of(index)
  if (is.null(step)) {
    return(NULL)
  }
  ends <- c(index[[1L]], index[[length(index)]])
  if (all(ends >= 1 & ends <= extent)) {
    c(first = ends[[1L]], step = step, count = length(index))
  } else if (all(abs(step) == 1, ends < 0, ends >= -extent)) {
    range_without(-ends, extent)
  }
}

# NULL unless `index` is whole numbers that are evenly spaced.
step_of <- function(index) {
  is_numbers <- is.numeric(index) && !is.object(index) && !is.array(index) && length(index) > 0L
  if (is_numbers) native(C_constant_step, index)
}

# What is left of an axis without the run between `ends`, or NULL if that is in two pieces.
range_without <- function(ends, extent) {
  first <- if (min(ends) == 1) max(ends) + 1 else if (max(ends) == extent) 1
  if (!is.null(first)) c(first = first, step = 1, count = extent - abs(ends[[2L]] - ends[[1L]]) - 1)
}

# A matrix with a row for each axis, or NULL unless every index is a range.
as_block <- function(x, indices, extents) {
  if (length(indices) == 1L) {
    range <- as_range(indices[[1L]], extents, names(x))
    return(if (!is.null(range)) rbind(range, deparse.level = 0L))
  }
  ranges <- Map(as_range, indices, extents, dimnames(x) %||% list(NULL))
  if (!any(vapply(ranges, is.null, NA))) do.call(rbind, unname(ranges))
}

range_positions <- function(range) {
  seq.int(range[["first"]], by = range[["step"]], length.out = range[["count"]])
}

subset_vector <- function(x, indices, drop) {
  if (length(indices) == 0L || identical(indices, list(everything))) {
    return(x)
  }
  extents <- indexed_extents(x, indices)
  has_usual_dim <- length(dim(x)) != 1L && is.null(names(dim(x)))
  block <- if (!is.null(extents) && has_usual_dim) as_block(x, indices, extents)
  if (is.null(block)) {
    return(select_vector(x, indices, drop))
  }
  # One element is for R to read, and is a plain number.
  if (prod(block[, "count"]) == 1) {
    return(NULL)
  }
  strides <- array_strides(extents)
  skip <- sum((block[, "first"] - 1) * strides)
  view <- view_vector(x, block[, "count"], block[, "step"] * strides, skip)
  with_attributes(view, c(block_layout(x, block, drop), factor_attributes(x)))
}

block_layout <- function(x, block, drop) {
  pick <- function(labels, axis) if (!is.null(labels)) labels[range_positions(block[axis, ])]
  if (nrow(block) == 1L) {
    return(if (!is.null(names(x))) list(names = pick(names(x), 1L)))
  }
  labels <- if (!is.null(dimnames(x))) Map(pick, dimnames(x), seq_len(nrow(block)))
  subset_layout(block[, "count"], labels, drop)
}

# The attributes of part of an array, which has more than one element.
subset_layout <- function(counts, labels, drop) {
  kept <- !drop | counts != 1
  labels <- labels[kept]
  if (!all(kept) && all(vapply(labels, is.null, NA))) labels <- NULL
  layout <- if (sum(kept) > 1L) {
    list(dim = as.integer(counts[kept]), dimnames = labels)
  } else {
    list(names = labels[[1L]])
  }
  Filter(Negate(is.null), layout)
}

assign_vector <- function(x, indices, value) {
  if (length(indices) == 0L) indices <- list(everything)
  extents <- indexed_extents(x, indices)
  if (is.null(extents) || !is_assignable(x, indices, value)) {
    return(NULL)
  }
  both <- unified(list(x, value))
  block <- as_block(x, indices, extents)
  result <- if (fills_mask(x, indices, value)) {
    operands <- list(indices[[1L]], both[[2L]], both[[1L]])
    apply_fused("ifelse(isTRUE(%s),%s,%s)", operands, type = typeof(both[[1L]]))
  } else if (is.null(block) || any(block[, "step"] != 1, length(value) == 0L)) {
    assign_scattered(x, indices, both[[1L]], both[[2L]])
  } else if (prod(block[, "count"]) %% length(value) == 0) {
    native(C_vector_patch, both[[1L]], both[[2L]], extents, block[, "first"] - 1, block[, "count"])
  }
  if (!is.null(result)) with_attributes(result, own_attributes(x))
}

is_assignable <- function(x, indices, value) {
  # By name, R makes a vector of an array.
  is_by_name <- length(indices) == 1L && is.character(indices[[1L]]) && is.array(x)
  holds_numbers(value) && length(x) > 0L && !is_by_name
}

fills_mask <- function(x, indices, value) {
  length(value) == 1L && length(indices) == 1L && is.logical(indices[[1L]]) &&
    length(indices[[1L]]) == length(x)
}
