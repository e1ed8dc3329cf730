# outer(), sweep() and scale(). R expands their operands in memory; here they are index maps.

# These look up a function by name where they were called, so they are whole device versions.
# nolint start: object_name_linter.
outer_version <- function(X, Y, FUN = "*", ...) {
  is_product <- identical(FUN, "*") && ...length() == 0L
  f <- match.fun(FUN)
  if (!are_for_device(list(X, Y)) || min(length(X), length(Y)) == 0) {
    return(outer(X, Y, if (identical(FUN, "*")) FUN else f, ...))
  }
  both <- native(C_vector_operands, list(X, Y))
  extents <- c(length(X), length(Y))
  across <- view_vector(both[[1L]], extents, c(1, 0))
  # R finds a product by multiplying matrices, and so in doubles.
  if (is_product && !is.double(both[[2L]])) across <- as_type(across, "double")
  result <- f(across, view_vector(both[[2L]], extents, c(0, 1)), ...)
  dim(result) <- c(dim(X) %||% length(X), dim(Y) %||% length(Y))
  labels <- lapply(list(X, Y), axis_labels)
  if (!is.null(labels[[1L]]) || !is.null(labels[[2L]])) {
    blank <- function(x) vector("list", max(length(dim(x)), 1L))
    dimnames(result) <- c(labels[[1L]] %||% blank(X), labels[[2L]] %||% blank(Y))
  }
  result
}

sweep_version <- function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  FUN <- match.fun(FUN)
  extents <- dim(x)
  is_fit <- are_for_device(list(x, STATS)) && length(extents) %in% seq_len(most_axes) &&
    length(x) > 0L && fills_margin(STATS, MARGIN, extents)
  if (!is_fit) {
    return(sweep(x, MARGIN, STATS, FUN, check.margin, ...))
  }
  strides <- replace(0 * extents, MARGIN, array_strides(extents[MARGIN]))
  expanded <- view_vector(native(C_vector_operands, list(x, STATS))[[2L]], extents, strides)
  FUN(x, marked(expanded, list(dim = extents)), ...)
}
# nolint end

# Whether `values` has one element for each place along the axes in `margin`.
fills_margin <- function(values, margin, extents) {
  are_axes(margin, extents) && length(values) == prod(extents[margin]) &&
    (is.null(dim(values)) || identical(dim(values), extents[margin]))
}

#' @export
scale.cuda_vector <- function(x, center = TRUE, scale = TRUE) {
  is_usable <- function(by) is_flag(by) || is.numeric(by) && length(by) == NCOL(x)
  if (is_filled_vector(x) && length(dim(x)) <= 2L && is_usable(center) && is_usable(scale)) {
    scale_columns(as.matrix(x), center, scale)
  } else {
    scale.default(fetched(x), center, scale)
  }
}

scale_columns <- function(x, center, scale) {
  if (isTRUE(center)) center <- to_host(margin_sums("mean", TRUE)(x, na.rm = TRUE))
  if (is.numeric(center)) x <- sweep_version(x, 2L, center)
  if (isTRUE(scale)) {
    column_sums <- function(x) to_host(margin_sums("sum", TRUE)(x, na.rm = TRUE))
    scale <- sqrt(column_sums(x^2) / pmax(column_sums(!is.na(x)) - 1, 1))
  }
  if (is.numeric(scale)) x <- sweep_version(x, 2L, scale, "/")
  if (is.numeric(center)) attr(x, "scaled:center") <- center # nolint: object_name_linter.
  if (is.numeric(scale)) attr(x, "scaled:scale") <- scale # nolint: object_name_linter.
  x
}
