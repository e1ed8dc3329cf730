# Repeating, differencing and reshaping. rev(), head(), tail() and replace() need nothing here, as
# R builds them on indexing.

# What is computed from these positions will meet `x`, and would otherwise be computed on the host.
device_seq_along <- function(along.with) { # nolint: object_name_linter.
  x <- along.with
  if (is_cuda(x) && length(x) > few_elements) beside_vectors(list(x), bare(seq_along(x)))
}

#' @export
rep.cuda_vector <- function(x, ...) {
  result <- if (is_cuda(x) && length(x) > 0L) repeat_vector(x, ...)
  result %||% fetched(NextMethod())
}

#' @method rep_len cuda_vector
#' @export
rep_len.cuda_vector <- function(x, length.out) { # nolint: object_name_linter.
  if (!is_filled_vector(x) || !is_count(length.out)) {
    return(rep_len(fetched(x), fetched(length.out)))
  }
  repeat_vector(bare(x), length.out = length.out)
}

#' @method rep.int cuda_vector
#' @export
rep.int.cuda_vector <- function(x, times) {
  if (!is_filled_vector(x) || !is.numeric(times)) {
    return(rep.int(fetched(x), times))
  }
  repeat_vector(bare(x), times)
}

# nolint start: object_name_linter.
repeat_vector <- function(x, times = 1, length.out = NA, each = 1, ...) {
  in_r <- function(values) rep(values, times = fetched(times), length.out = length.out, each = each)
  n <- repeated_length(length(x), times, length.out, each)
  result <- if (is.null(n)) {
    gather(x, in_r(seq_along(x)))
  } else {
    view_vector(x, c(each, length(x), ceiling(n / (length(x) * each))), c(0, 1, 0), n = n)
  }
  names <- if (!is.null(names(x))) list(names = in_r(names(x)))
  with_attributes(result, c(names, factor_attributes(x)))
}
# nolint end

# NULL unless every element is repeated alike.
repeated_length <- function(length, times, length_out, each) {
  if (!is_count(each, 1)) {
    NULL
  } else if (is_count(length_out)) {
    length_out
  } else if (is_count(times) && identical(length_out, NA)) {
    as.double(length) * each * times
  }
}

#' @export
diff.cuda_vector <- function(x, lag = 1L, differences = 1L, ...) {
  is_fit <- is_unclassed_vector(x) && length(dim(x)) %in% c(0L, 2L) &&
    are_extents(list(lag, differences)) && lag * differences < NROW(x)
  if (!is_fit) {
    return(diff.default(fetched(x), lag, differences, ...))
  }
  rows <- function(x, i) if (is.matrix(x)) x[i, , drop = FALSE] else x[i]
  for (k in seq_len(differences)) x <- rows(x, (lag + 1):NROW(x)) - rows(x, seq_len(NROW(x) - lag))
  x
}

#' @export
t.cuda_vector <- function(x) {
  # The usual matrix has only its dimensions and its class, which stays the same.
  kept <- attributes(x)
  if (length(kept) == 2L && length(kept[["dim"]]) == 2L && is_cuda(x)) {
    kept[["dim"]] <- extents <- kept[["dim"]][2:1]
    return(`attributes<-`(view_vector(x, extents, c(extents[[2L]], 1)), kept))
  }
  if (!is_cuda(x) || length(dim(x)) > 2L) {
    return(fetched(NextMethod()))
  }
  kept <- own_attributes(x)
  extents <- if (is.matrix(x)) rev(dim(x)) else c(1L, length(x))
  labels <- axis_labels(x)
  labels <- if (length(labels) == 1L) c(list(NULL), labels) else rev(labels)
  kept <- c(list(dim = extents, dimnames = labels), kept[!names(kept) %in% layout_attributes])
  marked(view_vector(x, extents, c(extents[[2L]], 1)), kept)
}

#' @export
aperm.cuda_vector <- function(a, perm = NULL, resize = TRUE, ...) {
  order <- fetched(perm) %||% rev(seq_along(dim(a)))
  is_fit <- is_cuda(a) && isTRUE(resize) && are_axes(order, dim(a)) &&
    length(order) == length(dim(a)) && length(order) <= most_axes
  if (!is_fit) {
    return(aperm.default(fetched(a), perm, resize, ...))
  }
  view <- view_vector(a, dim(a)[order], array_strides(dim(a))[order])
  marked(view, list(dim = dim(a)[order], dimnames = dimnames(a)[order]))
}

#' @export
`dim<-.cuda_vector` <- function(x, value) {
  x <- NextMethod()
  if (is_cuda(x)) marked(x, own_attributes(x)) else fetched(x)
}

#' @export
as.matrix.cuda_vector <- function(x, ...) {
  if (is.matrix(x)) {
    return(x)
  }
  labels <- if (!is.null(names(x))) list(names(x), NULL)
  device_matrix(x, dimnames = labels) %||% as.matrix.default(fetched(x))
}

device_drop <- function(x) {
  if (is_cuda(x)) {
    x <- drop(x)
    marked(x, own_attributes(x))
  }
}

device_matrix <- function(data = NA, nrow = 1, ncol = 1, byrow = FALSE, dimnames = NULL) {
  if (!is_filled_vector(data) || !are_extents(list(nrow, ncol)) || !is_flag(byrow)) {
    return(NULL)
  }
  if (missing(nrow)) {
    nrow <- ceiling(length(data) / ncol)
  } else if (missing(ncol)) {
    ncol <- ceiling(length(data) / nrow)
  }
  if ((nrow * ncol) %% length(data) != 0) {
    return(NULL)
  }
  values <- repeat_vector(bare(data), length.out = nrow * ncol)
  if (byrow) values <- view_vector(values, c(nrow, ncol), c(ncol, 1))
  marked(values, list(dim = unname(c(nrow, ncol)), dimnames = dimnames))
}

device_array <- function(data = NA, dim = length(data), dimnames = NULL) {
  is_fit <- is_filled_vector(data) && is.numeric(dim) && are_extents(dim)
  if (is_fit && is.list(dimnames %||% list())) {
    values <- repeat_vector(bare(data), length.out = prod(dim))
    marked(values, list(dim = fetched(dim), dimnames = dimnames))
  }
}
