# Singular values and eigenvalues. A vector's sign may not be R's.
# nolint start: object_name_linter.

# Where values repeat, any rotation of their vectors will do. Where one is 0, rounding decides its
# size, its sign and perhaps its vector. Code that did not ask for the device must get R's. Only the
# first so many values are `wanted`.
need_determined <- function(values, wanted, with_vectors) {
  if (is_unasked()) {
    size <- max(abs(values))
    need(all(abs(values[seq_len(wanted)]) > 1e-13 * size), nearly_singular)
    gaps <- if (with_vectors) abs(diff(utils::head(values, wanted + 1L)))
    need(all(gaps >= 1e-12 * size), "values repeat, and so their vectors are not unique")
  }
}

# cmdscale() has eigen() find all the vectors of a matrix that is mostly of low rank, and keeps `k`.
wanted_eigenvectors <- function(n) {
  caller <- current_attempt()$.caller
  is_scaling <- identical(parent.env(caller), asNamespace("stats")) &&
    all(c("k", "list.", "x.ret") %in% names(caller))
  if (is_scaling) caller$k else n
}

# A function such as MASS::mvrnorm() goes on to multiply the vectors by normal draws. With other
# signs, the same seed would give it another sample.
need_no_draws <- function() {
  draws_after <- function(frame) {
    names <- all.names(body(sys.function(frame)))
    "rnorm" %in% names[cumsum(names %in% c("eigen", "svd", "La.svd")) > 0L]
  }
  is_sampling <- is_unasked() && any(vapply(seq_len(sys.nframe()), draws_after, NA))
  need(!is_sampling, "random draws follow, which would depend on the vectors' signs")
}

# LAPACK can find the small values of a matrix whose rows or columns differ vastly in size to many
# digits. The device's errors are all in proportion to the largest.
need_even_sizes <- function(sizes) {
  sizes <- sizes[sizes > 0]
  need(all(sizes > 1e-6 * max(sizes, 0)), "its rows or columns differ too much in size")
}

# `d`, and perhaps `u` and `v`, for a matrix that is not wide.
singular_parts <- function(x, with_u, with_v) {
  basis <- if (is_thin(x)) orthogonalised(x)
  if (is.null(basis)) {
    svd_by_library(x, with_u || with_v)
  } else {
    svd_from_basis(basis, with_u, with_v)
  }
}

# LAPACK starts on a tall matrix with Householder's QR. With the signs of that, its vectors mostly
# keep theirs too.
svd_from_basis <- function(basis, with_u, with_v) {
  if (!with_u && !with_v) {
    return(svd(basis$r, 0L, 0L))
  }
  signs <- ifelse(reflections_of(basis)$pivots < 0, 1, -1)
  parts <- svd(signs * basis$r)
  parts$u <- if (with_u) product_of(basis$q, backsolve(basis$last, signs * parts$u))
  parts
}

svd_by_library <- function(x, with_vectors) {
  sizes <- column_sizes(x)
  need(max(sizes) < 1e140 && max(sizes) > 1e-140, not_finite)
  need_even_sizes(sizes)
  if (nrow(x) < 2 * ncol(x)) need_even_sizes(column_sizes(transposed(x)))
  # cuSOLVER's method may perturb the matrix, and only the vectors can show whether it has.
  is_checked <- native(C_vector_info, x)$device >= 0L
  made <- factorised(x, "svd", with_vectors || is_checked, 8 * length(x) * ncol(x))
  parts <- list(d = download_elements(made[[2L]]))
  if (with_vectors || is_checked) {
    parts$u <- plain_matrix(made[[3L]], nrow(x))
    parts$v <- plain_matrix(made[[4L]], ncol(x))
    need(svd_error(x, parts) < 1e-13, "the device's decomposition is not accurate enough")
  }
  parts
}

# The largest relative error in the decomposition and in the orthogonality of its vectors.
svd_error <- function(x, parts) {
  probe <- probing_matrix(ncol(x), 1, x)
  size <- function(v) sqrt(sum(fused(v * v)))
  through <- lapply(parts[c("u", "v")], product_of, probe)
  back <- Map(product_of, parts[c("u", "v")], through, list(product_turns$crossprod))
  scaled <- product_of(parts$u, plain_matrix(fused(probe * parts$d)))
  misfit <- size(fused((product_of(x, through$v) - scaled) / parts$d[[1L]]))
  max(misfit, vapply(back, function(v) size(fused(v - probe)), 0)) / size(probe)
}

device_la_svd <- function(x, nu = min(dim(x)), nv = min(dim(x))) {
  need_matrix(x)
  need_size(x)
  is_thin_form <- is_count(nu) && is_count(nv) && max(nu, nv) <= min(dim(x))
  need(is_thin_form, "it asks for more vectors than there are values")
  if (nu + nv > 0) need_no_draws()
  x <- plain_matrix(x)
  if (nrow(x) >= ncol(x)) {
    parts <- singular_parts(x, nu > 0, nv > 0)
  } else {
    parts <- singular_parts(transposed(x), nv > 0, nu > 0)
    parts <- list(d = parts$d, u = parts$v, v = parts$u)
  }
  need_determined(parts$d, if (nu + nv > 0) max(nu, nv) else min(dim(x)), nu + nv > 0)
  first <- function(vectors, count) vectors[, seq_len(count), drop = FALSE]
  c(
    list(d = parts$d), if (nu > 0) list(u = first(parts$u, nu)),
    if (nv > 0) list(vt = t(first(parts$v, nv)))
  )
}

add_row("La.svd", device_la_svd, "Factorisations", walk = list(cost = 500))

# Centring leaves data that is not tall a component of size 0. Even the last digits of the means
# decide its direction, so R does all of that call. Any other is walked.
check_components <- function(x, retx, center = TRUE, scale., tol = NULL, rank. = NULL, ...) {
  keeps_all <- is.null(tol) && (is.null(rank.) || rank. >= NROW(x))
  need(NROW(x) > NCOL(x) || isFALSE(center) || !keeps_all || !is_unasked(), nearly_singular)
  leave_to_r()
}

add_row(
  "prcomp.default", check_components, "Models", "walker",
  package = "stats", walk = list(
    internal = "prcomp.default", cost = 100, moves = FALSE,
    size = function(x = NULL, ...) {
      if (holds_numbers(x) || is.data.frame(x)) as.double(NROW(x)) * NCOL(x) else 0
    }
  )
)

device_eigen <- function(x, symmetric, only.values = FALSE) {
  need_matrix(x, is_square = TRUE)
  need_size(x)
  need_flag(only.values)
  if (!only.values) need_no_draws()
  square <- plain_matrix(x)
  size <- max(column_sizes(square))
  need(size < 1e140 && size > 1e-140, not_finite)
  if (missing(symmetric)) symmetric <- is_symmetric(square)
  need(isTRUE(symmetric), "the matrix is not symmetric")
  need_even_sizes(abs(download_elements(diagonal_of(square))))
  n <- nrow(x)
  made <- factorised(square, "eigen", !only.values, (if (only.values) 1 else 3) * n^3)
  values <- rev(download_elements(made[[2L]]))
  need_determined(values, wanted_eigenvectors(n), !only.values)
  if (only.values) {
    return(list(values = values, vectors = NULL))
  }
  vectors <- plain_matrix(view_vector(made[[1L]], c(n, n), c(1, -n), length(x) - n), n)
  structure(list(values = values, vectors = vectors), class = "eigen")
}

add_row(
  "eigen", device_eigen, "Factorisations",
  note = "of a symmetric matrix", walk = list(cost = 1000)
)
# nolint end
