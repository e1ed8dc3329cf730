# fft() and mvfft(). A card has cuFFT, and on the CPU device R's own functions do the work.

# The transform of each array of these `extents` in `pairs`: see R/vector-complex.R.
transformed <- function(pairs, extents, inverse) {
  if (native(C_vector_info, pairs)$device < 0L) {
    return(on_device_of(list(pairs), transformed_by_r(pairs, extents, inverse)))
  }
  if (length(extents) > 3L) {
    # Each axis is transformed in turn, and then moved to the end.
    for (extent in extents) {
      along <- transformed(pairs, extent, inverse)
      pairs <- view_vector(along, c(2, prod(extents) / extent, extent), c(1, 2 * extent, 2))
    }
    return(pairs)
  }
  with_library("cufft", pairs, 2 * length(pairs) * log2(prod(extents)), function(path) {
    native(C_vector_transform, pairs, extents, inverse, path)
  })
}

transformed_by_r <- function(pairs, extents, inverse) {
  z <- native(C_vector_memory_as_complex, pairs)
  is_single <- length(z) == prod(extents)
  dim(z) <- if (is_single) extents else c(extents, length(z) / extents)
  pairs_of(if (is_single) stats::fft(z, inverse) else stats::mvfft(z, inverse))
}

device_fft <- function(name) {
  function(z, inverse = FALSE) {
    need(is_cuda(z) && is.null(own_class(z)), "it is not a device vector with no class")
    need(length(z) > few_elements, too_little)
    need_flag(inverse)
    need(name == "fft" || is.matrix(z), "it is not a matrix")
    extents <- if (name == "fft") dim(z) %||% length(z) else nrow(z)
    extents <- extents[extents > 1L]
    need(length(extents) > 0L && length(z) < 2^31, "it has one row, or is too long")
    pairs <- if (is.complex(z)) pairs_of(z) else native(C_vector_interleave, z, 0)
    result <- transformed(pairs, extents, inverse)
    # Each array's first result is the sum of its elements. R has its own way of spreading an NA.
    size <- prod(extents)
    sums <- view_vector(result, c(2, length(z) / size), c(1, 2 * size))
    result <- with_attributes(from_pairs(result), own_attributes(z))
    need(all(abs(if (length(sums) == 2L) download_elements(sums) else sums) < 1e300), not_finite)
    result
  }
}

add_row(
  c("fft", "mvfft"), device_fft, "Series",
  by_name = TRUE, walk = list(cost = 60, classes = "complex")
)
