# Cholesky's factor, linear systems and determinants. Near a matrix that R would refuse, rounding
# decides, so there the call is R's.
# nolint start: object_name_linter.

nearly_singular <- "the matrix is singular, or nearly so"

device_chol <- function(x, pivot = FALSE) {
  need(isFALSE(pivot), "it has `pivot = TRUE`")
  need_matrix(x, is_square = TRUE)
  need_size(x)
  square <- plain_matrix(x)
  upper <- with_library("cusolver", square, nrow(x)^3 / 3, function(path) {
    native(C_vector_cholesky, square, path)
  })
  need(!is.null(upper), "the matrix is not positive definite, or only just")
  marked(upper, own_attributes(x))
}

add_row(
  "chol", device_chol, "Factorisations", "method",
  native = "cholesky", walk = list(cost = 100)
)

device_chol2inv <- function(x, size = NCOL(x)) {
  need_matrix(x)
  need(is_count(size, 1) && size <= min(dim(x)), "`size` does not fit the matrix")
  need(size^2 > few_elements, too_little)
  triangle <- corner_of(plain_matrix(x), size, size)
  inverse <- solved_triangle(triangle, identity_like(triangle))
  need(all_finite(inverse), nearly_singular)
  product_of(inverse, inverse, product_turns$tcrossprod)
}

add_row("chol2inv", device_chol2inv, "Factorisations", walk = list(cost = 200))

need_sides <- function(b, rows) {
  is_fit <- is_unclassed_numbers(b) && !is_buffer(b) && length(b) > 0L && !length(dim(b)) %in% 1L
  need(is_fit && length(dim(b)) <= 2L && NROW(b) >= rows, "the right-hand side does not fit")
}

device_backsolve <- function(r, x, k = ncol(r), upper.tri = TRUE, transpose = FALSE) {
  need_matrix(r)
  need(is_count(k, 1) && k <= min(dim(r)), "`k` does not fit the matrix")
  need_sides(x, k)
  need_numbers(list(r, x))
  need_size(r, x)
  # R takes a nanosecond or less for each of these, and the device some hundreds of microseconds.
  need(!is_own_choice() || k^2 * NCOL(x) > 1e6, too_little)
  need(is_flag(upper.tri) && is_flag(transpose), "a flag is not TRUE or FALSE")
  triangle <- corner_of(plain_matrix(r, beside = x), k, k)
  sides <- corner_of(plain_matrix(x, beside = r), k)
  solution <- solved_triangle(triangle, sides, upper.tri, transpose)
  is_sound <- all(fused(is.finite(solution) & diagonal_of(triangle) != 0))
  need(is_sound, "the triangle is singular, or a value is not finite")
  if (is.matrix(x)) solution else as_elements(solution)
}

device_forwardsolve <- function(l, x, k = ncol(l), upper.tri = FALSE, transpose = FALSE) {
  device_backsolve(l, x, k, upper.tri, transpose)
}

add_row("backsolve", device_backsolve, "Factorisations", walk = list(cost = 5))
add_row("forwardsolve", device_forwardsolve, "Factorisations", walk = list(cost = 5))

device_solve <- function(a, b, tol = .Machine$double.eps) {
  need_matrix(a, is_square = TRUE)
  is_inverse <- missing(b)
  if (is_inverse) b <- a
  need_sides(b, nrow(a))
  need_numbers(list(a, b))
  need_size(a, b)
  need(NROW(b) == nrow(a) && is_finite_number(tol), "the right-hand side or `tol` does not fit")
  square <- plain_matrix(a, beside = b)
  operations <- 2 * nrow(a)^3 / 3 + 2 * nrow(a) * length(b)
  made <- factorised(square, "lu", operations = operations, wait = FALSE)
  solved <- function(sides) {
    with_library("cusolver", square, operations, function(path) {
      plain_matrix(native(C_vector_solve_factors, made[[1L]], made[[2L]], sides, path), nrow(a))
    })
  }
  # R refuses a matrix whose reciprocal condition number is below `tol`. The solutions for a few
  # probes show about how large the inverse is. The more there are, the less likely they are to fall
  # short by a given margin.
  probed <- function(count) solved(probing_matrix(nrow(a), count, square))
  is_clear <- function(size, margin) sizes[[1L]] * size * max(tol, .Machine$double.eps) < margin
  values <- solved(if (is_inverse) identity_like(square) else plain_matrix(b, beside = a))
  result <- with_attributes(as_elements(values), solution_layout(a, b, is_inverse))
  sizes <- one_norms(square, values, if (!is_inverse) probed(1L))
  need(sizes[[1L]] < 1e150 && sizes[[1L]] > 1e-150, not_finite)
  need(all(is.finite(sizes)), "the matrix is singular, or a value is not finite")
  is_sound <- if (is_inverse) {
    is_clear(sizes[[2L]], 0.01)
  } else {
    is_clear(sizes[[3L]], 1e-6) || is_clear(one_norms(probed(4L)), 0.01)
  }
  need(is_sound, nearly_singular)
  result
}

solution_layout <- function(a, b, is_inverse) {
  if (!is.matrix(b)) {
    return(if (!is.null(colnames(a))) list(names = colnames(a)))
  }
  labels <- list(colnames(a), if (is_inverse) rownames(a) else colnames(b))
  list(dim = unname(dim(b)), dimnames = if (any(lengths(labels) > 0L)) labels)
}

add_row("solve", device_solve, "Factorisations", c("method", "version"), walk = list(cost = 200))

device_determinant <- function(x, logarithm = TRUE) {
  if (!is_resident(x)) leave_to_r()
  need_matrix(x, is_square = TRUE)
  need_size(x)
  need_flag(logarithm)
  square <- plain_matrix(x)
  sizes <- column_sizes(square)
  need(all(sizes < 1e150), not_finite)
  made <- factorised(square, "lu", operations = 2 * nrow(x)^3 / 3)
  pivots <- download_elements(diagonal_of(made[[1L]]))
  # R may find an exact zero where another order of additions leaves a rounding error.
  need(all(abs(pivots) > 1e-13 * sizes), nearly_singular)
  swaps <- sum(download_elements(made[[2L]]) != seq_along(pivots))
  modulus <- if (logarithm) sum(log(abs(pivots))) else Reduce(`*`, abs(pivots))
  structure(class = "det", list(
    modulus = structure(modulus, logarithm = logarithm),
    sign = if ((swaps + sum(pivots < 0)) %% 2L == 0L) 1L else -1L
  ))
}

add_row(
  "determinant", device_determinant, "Factorisations", "method", "and so `det`",
  walk = list(cost = 150)
)
# nolint end
