# Diagonals, triangles, norms, symmetry and Kronecker's product.
# nolint start: object_name_linter.

device_diag <- function(x = 1, nrow, ncol, names = TRUE) {
  need(all(is_unclassed_numbers(x), !is_buffer(x), length(x) > 0L), "it is not plain numbers")
  need_flag(names)
  if (is.matrix(x)) {
    need(all(is_resident(x), missing(nrow), missing(ncol)), "it is a matrix on the host")
    need(is.null(base::names(x)), "its elements have names")
    return(with_names(diagonal_of(x), if (names) diagonal_names(x)))
  }
  need(is.null(dim(x)) && is.null(base::names(x)), "it has names, or is an array")
  # R takes a number for an extent only if it is the one argument.
  if (length(x) == 1L && nargs() == 1L && !missing(x)) {
    nrow <- to_host(x)
    x <- 1
  } else if (missing(nrow)) {
    need(!missing(x), "`nrow` is missing")
    nrow <- length(x)
  }
  diagonal_matrix(x, nrow, if (missing(ncol)) nrow else ncol)
}

diagonal_names <- function(x) {
  labels <- lapply(dimnames(x), `[`, seq_len(min(dim(x))))
  if (length(labels) > 0L && identical(labels[[1L]], labels[[2L]])) labels[[1L]]
}

diagonal_matrix <- function(x, nrow, ncol) {
  need(are_extents(list(nrow, ncol)), "`nrow` or `ncol` is not a plain count from 1")
  extents <- unname(c(nrow, ncol))
  values <- view_vector(recycled(as_elements(x), nrow), extents, c(1, 0))
  is_diagonal <- fused(places_along(1L, extents, values) == places_along(2L, extents, values))
  marked(fused(ifelse(is_diagonal, values, vector(typeof(x), 1L))), list(dim = extents))
}

diagonal_size <- function(x = 1, nrow = NULL, ncol = nrow, ...) {
  if (!is.null(nrow)) {
    count_or_none(nrow) * count_or_none(ncol)
  } else if (is.null(dim(x))) {
    (if (length(x) == 1L) count_or_none(x) else length(x))^2
  } else {
    0
  }
}

add_row("diag", device_diag, "Matrices", walk = list(size = diagonal_size, cost = 3, moves = FALSE))

device_set_diag <- function(x, value) {
  need(is_resident(x), "the matrix is on the host")
  need_matrix(x)
  need(length(value) %in% c(1L, min(dim(x))), "the value does not fit the diagonal")
  need(is_unclassed_numbers(value), "the value is not plain numbers")
  both <- in_one_type(list(x, value))
  along <- view_vector(recycled(both[[2L]], nrow(x)), dim(x), c(1, 0))
  marked(fused(ifelse(depths_in(x) == 0L, along, both[[1L]])), own_attributes(x))
}

add_row("diag<-", device_set_diag, "Matrices", walk = list(cost = 0))

need_two_axes <- function(x) {
  need(is.matrix(x) && is.null(own_class(x)) && length(x) > 0L, "it is not a plain matrix")
  need(is.null(names(dim(x))), "its extents have names")
}

device_places <- function(name) {
  function(x) {
    need_two_axes(x)
    marked(places_along(match(name, c("row", "col")), dim(x), x), list(dim = dim(x)))
  }
}

device_triangle <- function(name) {
  function(x, diag = FALSE) {
    need_two_axes(x)
    need_flag(diag)
    beyond <- if (name == "lower.tri") depths_in(x) else fused(-depths_in(x))
    marked(fused(beyond >= as.integer(!diag)), list(dim = dim(x)))
  }
}

of_shape <- list(size = function(x = NULL, ...) is.matrix(x) * length(x), cost = 3, moves = FALSE)

add_row(c("row", "col"), device_places, "Matrices", by_name = TRUE, walk = of_shape)
add_row(c("lower.tri", "upper.tri"), device_triangle, "Matrices", by_name = TRUE, walk = of_shape)

device_norm <- function(x, type = "O") {
  need_matrix(x)
  need_device(x)
  need_size(x)
  need(is_choice(type, c("O", "o", "1", "I", "i", "F", "f", "M", "m", "2")), "`type` is unusual")
  x <- plain_matrix(x)
  size <- switch(toupper(type),
    "2" = device_la_svd(x, 0, 0)$d[[1L]],
    "F" = sqrt(sum(fused(x * x))),
    M = max(fused(abs(x))),
    I = max(absolute_sums(x, 1L)),
    max(absolute_sums(x, 2L))
  )
  need(size < 1e140 && (size > 1e-140 || all(fused(x == 0))), not_finite)
  size
}

add_row("norm", device_norm, "Matrices", walk = list(cost = 2))

# As all.equal() measures it: over the elements that differ, and relative to those of `a`, unless
# they are below the tolerance.
differ_beyond <- function(a, b, tolerance) {
  is_other <- fused(a != b)
  count <- sum(is_other)
  need(!is.na(count), "it has missing values")
  if (count == 0) {
    return(FALSE)
  }
  mean_of <- function(x) sum(fused(ifelse(is_other, abs(x), 0))) / count
  size <- mean_of(a)
  gap <- mean_of(fused(a - b))
  need(is.finite(size + gap), not_finite)
  gap > tolerance * if (size > tolerance) size else 1
}

# R also holds the first two and the last two rows against their columns.
is_symmetric <- function(x, tol = 100 * .Machine$double.eps, tol1 = 8 * tol) {
  n <- nrow(x)
  if (differ_beyond(x, transposed(x), tol)) {
    return(FALSE)
  }
  row_differs <- function(i) {
    differ_beyond(view_vector(x, n, n, i - 1), view_vector(x, n, 1, (i - 1) * n), tol1)
  }
  is.null(tol1) || !any(vapply(c(1, 2, n - 1, n), row_differs, NA))
}

device_is_symmetric <- function(object, tol = 100 * .Machine$double.eps, tol1 = 8 * tol) {
  if (!is_resident(object) || is.matrix(object) && nrow(object) != ncol(object)) leave_to_r()
  need_matrix(object)
  need_size(object)
  need(is.numeric(object), "it is logical")
  is_usual <- is_finite_number(tol) && (is.null(tol1) || is_finite_number(tol1))
  need(is_usual, "a tolerance is not a number")
  kept <- own_attributes(object)
  has_usual_layout <- all(names(kept) %in% c("dim", "dimnames")) && is.null(names(kept$dim)) &&
    identical(kept$dimnames, rev(kept$dimnames))
  need(has_usual_layout, "its rows and columns have other names")
  is_symmetric(plain_matrix(object), tol, tol1)
}

add_row("isSymmetric", device_is_symmetric, "Matrices", "method", walk = list(cost = 15))

device_kronecker <- function(X, Y, FUN = "*", make.dimnames = FALSE) {
  if (!is_resident(X) && holds_numbers(X)) X <- on_device_of(list(Y), upload_vector(X))
  need_numbers(list(X, Y))
  need(identical(FUN, "*") && isFALSE(make.dimnames), "it has `FUN` or `make.dimnames`")
  need(is.matrix(X) || is.matrix(Y), "neither argument is a matrix")
  need(length(dim(X)) <= 2L && length(dim(Y)) <= 2L, "an argument has over two dimensions")
  need(is.null(c(names(dim(X)), names(dim(Y)))), "its extents have names")
  both <- on_one_device(list(X, Y))
  extents <- c(NROW(Y), NROW(X), NCOL(Y), NCOL(X))
  outer <- view_vector(both[[1L]], extents, c(0, 1, 0, NROW(X)))
  inner <- view_vector(both[[2L]], extents, c(1, 0, NROW(Y), 0))
  rows <- as.double(NROW(X)) * NROW(Y)
  columns <- as.double(NCOL(X)) * NCOL(Y)
  need(max(rows, columns) <= .Machine$integer.max, "the result has too many rows or columns")
  # R's product is a sum that starts at 0, and so is never -0.
  marked(fused(as_type(outer, "double") * inner + 0), list(dim = c(rows, columns)))
}

add_row("kronecker", device_kronecker, "Matrices", walk = c(crossing_size, cost = 10))
add_row(
  "%x%", function(X, Y) device_kronecker(X, Y), "Matrices",
  walk = c(crossing_size, cost = 10)
)
# nolint end
