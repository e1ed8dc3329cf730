# Repeating, differencing and reshaping. rev(), head(), tail() and replace() need nothing here, as
# R builds them on indexing.

#' @export
rep.cuda_vector <- function(x, ...) {
  result <- if (is_cuda(x) && length(x) > 0L) repeat_vector(x, ...)
  result %||% fetched(NextMethod())
}

#' @export
rep_len.cuda_vector <- function(x, length.out) { # nolint: object_name_linter.
  if (!is_cuda(x) || length(x) == 0L || !is_count(length.out)) {
    return(rep_len(fetched(x), length.out))
  }
  with_attributes(repeat_vector(bare(x), length.out = length.out), factor_attributes(x))
}

#' @export
rep.int.cuda_vector <- function(x, times) {
  if (!is_cuda(x) || length(x) == 0L) {
    return(rep.int(fetched(x), times))
  }
  with_attributes(repeat_vector(bare(x), times), factor_attributes(x))
}

repeat_vector <- function(x, times = 1, length.out = NA, each = 1, ...) { # nolint: object_name_linter.
  once <- if (is_count(each, 1)) length(x) * each
  n <- if (is_count(length.out)) length.out else if (is_count(times) && anyNA(length.out)) once * times
  result <- if (length(n) == 1L && !is.null(once)) {
    view_vector(x, c(each, length(x), ceiling(n / once)), c(0, 1, 0), n = n)
  } else {
    positions <- rep(seq_along(x), times = fetched(times), length.out = length.out, each = each)
    native(C_vector_gather, x, positions)
  }
  names <- if (!is.null(names(x))) {
    list(names = rep(names(x), times = times, length.out = length.out, each = each))
  }
  with_attributes(result, c(names, factor_attributes(x)))
}

#' @export
diff.cuda_vector <- function(x, lag = 1L, differences = 1L, ...) {
  is_fit <- is_unclassed_vector(x) && length(dim(x)) %in% c(0L, 2L) && is_count(lag, 1) &&
    is_count(differences, 1) && lag * differences < NROW(x)
  if (!is_fit) {
    return(diff.default(fetched(x), lag, differences, ...))
  }
  rows <- function(x, i) if (is.matrix(x)) x[i, , drop = FALSE] else x[i]
  for (k in seq_len(differences)) x <- rows(x, (lag + 1):NROW(x)) - rows(x, seq_len(NROW(x) - lag))
  x
}

#' @export
t.cuda_vector <- function(x) {
  if (!is_cuda(x) || length(dim(x)) > 2L) {
    return(fetched(NextMethod()))
  }
  kept <- own_attributes(x)
  extents <- c(NCOL(x), NROW(x))
  labels <- if (length(dim(x)) == 2L) {
    rev(dimnames(x))
  } else if (!is.null(names(x))) {
    c(list(NULL), dimnames(x) %||% list(names(x)))
  }
  kept <- c(list(dim = extents, dimnames = labels), kept[!names(kept) %in% layout_attributes])
  marked(view_vector(x, extents, c(extents[[2L]], 1)), kept)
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
  is_fit <- is_unclassed_vector(data) && length(data) > 0L && is_count(nrow, 1) &&
    is_count(ncol, 1) && is_flag(byrow)
  if (!is_fit) {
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
  marked(values, list(dim = c(nrow, ncol), dimnames = dimnames))
}
