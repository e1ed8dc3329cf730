# Rearranging a device vector's elements. A view takes no memory, and fuses with the work around it.

most_axes <- 8L

# The array with these `extents` whose elements lie `strides` apart in `x`, after the first `skip`.
view_vector <- function(x, extents, strides, skip = 0, n = prod(extents)) {
  native(C_vector_view, x, skip, as.double(extents), as.double(strides), n)
}

first_elements <- function(x, n) view_vector(x, n, 1)

# The first `n` elements of `x` repeated without end, with each repeated `each` times in its turn.
recycled <- function(x, n, each = 1) {
  view_vector(x, c(each, length(x), ceiling(n / (length(x) * each))), c(0, 1, 0), n = n)
}

# An array of these `extents` that has the elements of `values` along the axes in `margin`.
spread_along <- function(values, margin, extents) {
  strides <- replace(0 * extents, margin, array_strides(extents[margin]))
  marked(view_vector(values, extents, strides), list(dim = extents))
}

array_strides <- function(extents) cumprod(c(1, extents[-length(extents)]))

# Whether `axes` numbers some of the axes of an array with these `extents`, and none twice.
are_axes <- function(axes, extents) {
  is.numeric(axes) && length(axes) > 0L && all(axes %in% seq_along(extents)) && !anyDuplicated(axes)
}
