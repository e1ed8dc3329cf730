# fft() and mvfft(). A card has cuFFT, and on the CPU device R's own functions do the work.

# The transform of each array of these `extents` in `values`, as pairs: see R/vector-complex.R. The
# values are pairs too, unless they are real.
transformed <- function(values, extents, inverse, is_real = FALSE) {
  is_on_cpu <- native(C_vector_info, values)$device < 0L
  if (!is_on_cpu && length(extents) <= 3L) {
    operations <- (2 + 2 * is_real) * length(values) * log2(prod(extents))
    return(with_library("cufft", values, operations, function(path) {
      native(C_vector_transform, values, is_real, extents, inverse, path)
    }))
  }
  pairs <- if (is_real) native(C_vector_interleave, values, 0) else values
  if (is_on_cpu) {
    return(on_device_of(list(pairs), transformed_by_r(pairs, extents, inverse)))
  }
  # Each axis is transformed in turn, and then moved to the end.
  for (extent in extents) {
    along <- transformed(pairs, extent, inverse)
    pairs <- view_vector(along, c(2, prod(extents) / extent, extent), c(1, 2 * extent, 2))
  }
  pairs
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
    result <- transformed(if (is.complex(z)) pairs_of(z) else z, extents, inverse, !is.complex(z))
    # Each array's first result is the sum of its elements. R has its own way of spreading an NA.
    size <- prod(extents)
    sums <- view_vector(result, c(2, length(z) / size), c(1, 2 * size))
    result <- with_attributes(from_pairs(result), own_attributes(z))
    need(all(abs(if (length(sums) == 2L) download_elements(sums) else sums) < 1e300), not_finite)
    result
  }
}

transforming <- list(cost = 60, classes = "complex")

add_row("fft", device_fft("fft"), "Series", native = "fourier", walk = transforming)
add_row("mvfft", device_fft("mvfft"), "Series", walk = transforming)
