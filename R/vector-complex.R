# Making complex device vectors, and taking them apart. src/complex.c says what they are.

# From a device vector that has each real part before its imaginary one.
from_pairs <- function(pairs) .Call(C_complex_new, pairs)

from_parts <- function(parts) from_pairs(native(C_vector_interleave, parts[[1L]], parts[[2L]]))

# The reverse, for any complex vector.
pairs_of <- function(z) .Call(C_complex_pairs, z) %||% native(C_vector_from_complex, z)

# The same for any numbers.
any_pairs_of <- function(z) pairs_of(if (is.complex(z)) z else from_parts(parts_of(z)))

# The real and the imaginary parts of any numbers, as doubles on the device with no attributes.
parts_of <- function(z) {
  if (!is.complex(z)) {
    x <- in_double(as_elements(z))
    return(list(x, imaginary_part_of_real(x, typeof(z))))
  }
  if (is_cuda(z) || length(z) > 1L) {
    native(C_vector_parts, pairs_of(z))
  } else {
    lapply(c(Re(unclass(z)), Im(unclass(z))), as_elements)
  }
}

# It is 0, except that some versions of R make both parts NA for an NA of some types.
imaginary_part_of_real <- function(x, type) {
  if (is.na(Im(as.complex(as.vector(NA, type))))) {
    fused(ifelse(is.na(x) & !is.nan(x), NA, 0))
  } else {
    recycled(on_one_device(list(x, 0))[[2L]], length(x))
  }
}

holds_complex <- function(x) is.complex(x) && !isS4(x)

# Each of these takes the parts of its operands, and is for finite values unless it says otherwise.

complex_product <- function(a, b) {
  list(
    fused(a[[1L]] * b[[1L]] - a[[2L]] * b[[2L]]), fused(a[[1L]] * b[[2L]] + a[[2L]] * b[[1L]])
  )
}

# By Smith's method, which divides through by the larger part so that nothing overflows early.
complex_quotient <- function(a, b) {
  is_real <- fused(abs(b[[1L]]) >= abs(b[[2L]]))
  larger <- fused(ifelse(is_real, b[[1L]], b[[2L]]))
  smaller <- fused(ifelse(is_real, b[[2L]], b[[1L]]))
  ratio <- fused(smaller / larger)
  size <- fused(larger + smaller * ratio)
  across <- list(fused(ifelse(is_real, 1, ratio)), fused(ifelse(is_real, -ratio, -1)))
  lapply(complex_product(a, across), function(part) {
    fused(ifelse(is.finite(size), part / size, NaN))
  })
}

# For any values. The plain formula is exact for whole numbers, but overflows early.
complex_modulus <- function(z) {
  a <- fused(abs(z[[1L]]))
  b <- fused(abs(z[[2L]]))
  unit <- fused(ifelse(isTRUE(a + b > 2^500), 2^600, ifelse(isTRUE(a + b < 2^-500), 2^-600, 1)))
  scaled <- lapply(list(a, b), function(part) fused(part / unit))
  size <- fused(unit * sqrt(scaled[[1L]] * scaled[[1L]] + scaled[[2L]] * scaled[[2L]]))
  has_na <- fused(is.na(a) & !is.nan(a) | is.na(b) & !is.nan(b))
  fused(ifelse(has_na, NA, ifelse(isTRUE(a == Inf | b == Inf), Inf, size)))
}

complex_argument <- function(z) apply_to_elements("atan2(y=.,x=.)", z[[2L]], z[[1L]])

from_polar <- function(size, angle) list(fused(size * cos(angle)), fused(size * sin(angle)))

complex_exp <- function(z) from_polar(fused(exp(z[[1L]])), z[[2L]])

complex_log <- function(z) list(fused(log(complex_modulus(z))), complex_argument(z))

# The larger part is found first, as the other would cancel. A zero's sign chooses the branch.
complex_sqrt <- function(z) {
  larger <- fused(sqrt((complex_modulus(z) + abs(z[[1L]])) / 2))
  smaller <- fused(ifelse(larger == 0, 0, abs(z[[2L]]) / (2 * larger)))
  is_right <- fused(z[[1L]] >= 0)
  sign <- fused(ifelse(z[[2L]] < 0 | 1 / z[[2L]] < 0, -1, 1))
  list(fused(ifelse(is_right, larger, smaller)), fused(sign * ifelse(is_right, smaller, larger)))
}

# For a whole `power` from 1.
complex_power <- function(z, power) {
  if (power == 1) {
    return(z)
  }
  squares <- complex_power(complex_product(z, z), power %/% 2)
  if (power %% 2 == 1) complex_product(squares, z) else squares
}
