# Matrices of doubles with no other attribute, for cur's own use. Most of these only note work.

# Any numbers as one. R's go to the device of `beside`.
plain_matrix <- function(x, rows = NROW(x), beside = x) {
  values <- if (is_resident(x)) x else on_device_of(list(beside), as_elements(x))
  native(C_vector_as_matrix, values, rows)
}

# Such a matrix as R's own.
host_matrix <- function(x) if (is_resident(x)) `dim<-`(download_elements(x), dim(x)) else x

transposed <- function(x) plain_matrix(view_vector(x, dim(x)[2:1], c(nrow(x), 1)), ncol(x))

# The block in its top left corner.
corner_of <- function(x, rows, columns = ncol(x)) {
  plain_matrix(view_vector(x, c(rows, columns), c(1, nrow(x))), rows)
}

diagonal_of <- function(x) view_vector(x, min(dim(x)), nrow(x) + 1)

# The number of each element's row, for `axis` 1, or of its column.
places_along <- function(axis, extents, beside = NULL) {
  places <- on_device_of(list(beside), as_elements(seq_len(extents[[axis]])))
  view_vector(places, extents, as.double(1:2 == axis))
}

# How far each element of `x` lies below the diagonal.
depths_in <- function(x) fused(places_along(1L, dim(x), x) - places_along(2L, dim(x), x))

identity_like <- function(x) plain_matrix(fused(depths_in(x) == 0L), nrow(x))

# Numbers between -1 and 1 with no pattern that a matrix is likely to share. They stand in for
# random ones in a check, and are the same on every run.
probing_matrix <- function(rows, columns, beside) {
  places <- in_double(on_device_of(list(beside), as_elements(seq_len(rows * columns))))
  plain_matrix(fused(sin(places * places)), rows)
}

# The sums of the absolute values in each row, for `axis` 1, or in each column.
absolute_sums <- function(x, axis) {
  native(C_vector_margin, fused(abs(x)), dim(x)[[axis]], axis == 2L, "sum", FALSE)
}

# Those of the columns of each matrix, on the host after one wait.
column_sizes <- function(...) download_together(lapply(list(...), absolute_sums, 2L))

# The largest of those in each matrix that is not NULL.
one_norms <- function(...) {
  norm_of <- function(x) native(C_vector_margin, absolute_sums(x, 2L), 1, TRUE, "max", FALSE)
  download_together(lapply(Filter(length, list(...)), norm_of))
}

download_together <- function(parts) {
  download_elements(if (length(parts) == 1L) parts[[1L]] else native(C_vector_join, parts))
}

all_finite <- function(x) all(fused(is.finite(x)))

# `x %*% solve(triangle)`, for an upper triangle on the host.
divided_by_triangle <- function(x, triangle) {
  columns <- seq_len(ncol(x))
  diag(triangle) <- 1 / diag(triangle)
  by_rows <- diag(0, 16 * ceiling(ncol(x) / 16))
  by_rows[columns, columns] <- t(triangle)
  jobs <- ceiling(nrow(x) / 2)
  made <- run_jobs("triangle", "divide_by_triangle", jobs, list(x, by_rows), dim(x), length(x))
  plain_matrix(made, nrow(x))
}
