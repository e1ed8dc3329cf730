# outer(), sweep() and scale(). R expands their operands in memory; here they are views.
# nolint start: object_name_linter.

device_outer <- function(X, Y, FUN = "*", ...) {
  need_numbers(list(X, Y))
  f <- if (identical(FUN, "*")) `*` else elementwise_function(FUN)
  both <- on_one_device(list(X, Y))
  extents <- c(length(X), length(Y))
  across <- view_vector(both[[1L]], extents, c(1, 0))
  # R finds a product by multiplying matrices, and so in doubles, and never as -0.
  if (identical(FUN, "*")) {
    need(...length() == 0L, "R refuses further arguments for a product")
    if (!is.double(both[[2L]])) across <- as_type(across, "double")
  }
  result <- f(across, view_vector(both[[2L]], extents, c(0, 1)), ...)
  if (identical(FUN, "*")) result <- result + 0
  dim(result) <- c(dim(X) %||% length(X), dim(Y) %||% length(Y))
  labels <- lapply(list(X, Y), axis_labels)
  if (!is.null(labels[[1L]]) || !is.null(labels[[2L]])) {
    blank <- function(x) vector("list", max(length(dim(x)), 1L))
    dimnames(result) <- c(labels[[1L]] %||% blank(X), labels[[2L]] %||% blank(Y))
  }
  result
}

# The walker goes through R's own function instead, so that the user's never sees a mark.
elementwise_function <- function(f) {
  f <- given_function(f)
  if (!is.primitive(f) && is_walking()) leave_to_r()
  f
}

add_row("outer", device_outer, "Shapes", native = "shape", walk = crossing_size)
add_row("%o%", function(X, Y) device_outer(X, Y), "Shapes", walk = crossing_size)

device_sweep <- function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  need_numbers(list(x, STATS))
  extents <- dim(x)
  need(length(extents) %in% seq_len(most_axes), "`x` is no array, or has over 8 dimensions")
  is_filled <- are_axes(MARGIN, extents) && length(STATS) == prod(extents[MARGIN]) &&
    (is.null(dim(STATS)) || identical(dim(STATS), extents[MARGIN]))
  need(is_filled, "`STATS` does not have one value for each place along `MARGIN`")
  elementwise_function(FUN)(x, along_margin(x, MARGIN, STATS), ...)
}
# nolint end

# `values` as an array like `x`, on its device.
along_margin <- function(x, margin, values) {
  spread_along(on_one_device(list(x, values))[[2L]], margin, dim(x))
}

add_row("sweep", device_sweep, "Shapes", native = "shape")

device_scale <- function(x, center = TRUE, scale = TRUE) {
  if (is.data.frame(x)) x <- frame_as_matrix(x)
  need_plain_vector(x)
  is_usable <- function(by) is_flag(by) || is.numeric(by) && length(by) == NCOL(x)
  need(length(dim(x)) <= 2L, "it has over two dimensions")
  need(
    is_usable(center) && is_usable(scale), "`center` or `scale` does not have one value a column"
  )
  x <- as.matrix(x)
  of_columns <- function(x, statistic) to_host(margin_totals(x, 2L, statistic, TRUE))
  is_centred <- isTRUE(center)
  if (is_centred) center <- of_columns(x, "mean")
  if (is.numeric(center)) x <- x - along_margin(x, 2L, center)
  if (isTRUE(scale)) {
    scale <- sqrt(of_columns(x^2, "sum") / pmax(of_columns(!is.na(x), "sum") - 1, 1))
    # R's mean of a constant may be off in its last digit, and it then divides by that error.
    is_noise <- is_centred && any(scale < 1e-13 * abs(center) & center %% 1 != 0, na.rm = TRUE)
    need(!is_noise, "a column is constant, so that rounding decides")
  }
  if (is.numeric(scale)) x <- x / along_margin(x, 2L, scale)
  if (is.numeric(center)) attr(x, "scaled:center") <- to_host(center) # nolint: object_name_linter.
  if (is.numeric(scale)) attr(x, "scaled:scale") <- to_host(scale) # nolint: object_name_linter.
  x
}

add_row("scale", device_scale, "Shapes", "method")
add_row("scale", device_scale, doors = "method", class = "cuda_frame")
