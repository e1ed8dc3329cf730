# The QR decomposition, in the form that R has from LINPACK: R above the diagonal, and each
# reflection's vector below it, with its first element in `qraux`. R's qr() and its helpers run as
# they are, and these rows stand in for their compiled routines.

# Such a matrix needs no library. The work on its small factors is R's.
is_thin <- function(x) {
  ncol(x) <= 128L && nrow(x) >= 2L * ncol(x) || ncol(x) <= 512L && nrow(x) >= 32L * ncol(x)
}

# Cholesky QR, repeated until the columns are all but orthogonal. Each pass is backward stable, and
# lowers the condition by a factor of up to a million. The small shift keeps it from breaking down
# (Fukaya and others, 2020). `q` times the inverse of `last` is orthonormal, and that times `r` is
# `x`. NULL for a matrix with extreme or missing values, or a column of zeros.
orthogonalised <- function(x) {
  earlier <- NULL
  for (pass in 1:5) {
    squares <- host_matrix(column_products(x, x))
    sizes <- sqrt(diag(squares))
    if (!isTRUE(all(sizes > 1e-140 & sizes < 1e140))) break
    cosines <- squares / tcrossprod(sizes)
    is_last <- max(colSums(abs(cosines))) < 1.5
    if (!is_last) diag(cosines) <- 1 + 1e-13 * ncol(x)
    factor <- quietly(chol(cosines) * rep(sizes, each = ncol(x)))
    if (is.null(factor)) break
    earlier <- if (is.null(earlier)) factor else factor %*% earlier
    if (is_last) {
      return(list(q = x, last = factor, r = earlier, passes = pass))
    }
    x <- divided_by_triangle(x, factor)
  }
  NULL
}

# As `reconstruct_reflections()` in src/rust/ops/vector/algebra.rs, for such a `basis`.
reflections_of <- function(basis) {
  columns <- ncol(basis$q)
  top <- host_matrix(corner_of(basis$q, columns))
  found <- native(C_reconstruct_reflections, t(backsolve(basis$last, t(top), transpose = TRUE)))
  dim(found$factors) <- dim(top)
  found
}

thin_qr <- function(x, tol) {
  basis <- orthogonalised(x)
  need(!is.null(basis), "it has a column of zeros, or values that are missing or extreme")
  found <- reflections_of(basis)
  scales <- abs(diag(found$factors))
  need_same_steps(abs(diag(basis$r)) / sqrt(colSums(basis$r^2)), abs(found$pivots), tol)
  is_below <- lower.tri(basis$r)
  upper <- replace(found$factors, is_below, 0)
  vectors <- divided_by_triangle(basis$q, (upper / scales) %*% basis$last)
  top <- -sign(found$pivots) * basis$r
  top[is_below] <- (found$factors * rep(scales, each = ncol(x)))[is_below]
  vectors[seq_len(ncol(x)), ] <- top
  list(qr = vectors, qraux = scales, r = top, is_orthogonal = basis$passes == 1L)
}

# LAPACK's vectors start with 1, and it leaves the last column of a square matrix as LINPACK does.
wide_qr <- function(x, tol) {
  sizes <- sqrt(column_sizes(plain_matrix(fused(x * x), nrow(x))))
  need(all(sizes > 1e-140 & sizes < 1e140), not_finite)
  made <- factorised(x, "qr", operations = 2 * length(x) * ncol(x))
  scales <- download_elements(made[[2L]])
  left <- abs(download_elements(diagonal_of(made[[1L]])))
  reflected <- seq_len(min(ncol(x), nrow(x) - 1L))
  need_same_steps(left / sizes, scales[reflected] - 1, tol)
  vectors <- fused(made[[1L]] * along_margin(x, 2L, scales))
  qr <- plain_matrix(fused(ifelse(depths_in(x) > 0L, vectors, made[[1L]])), nrow(x))
  list(qr = qr, qraux = replace(left, reflected, scales[reflected]))
}

# R moves a column to the end if less than `tol` of it is `left` by those before. Each reflection
# takes its sign from a pivot, which must not be lost in rounding.
need_same_steps <- function(left, pivots, tol) {
  need(min(left) > max(10 * tol, 1e-10), "its columns are dependent, or nearly so")
  need(all(pivots > 1e-13 / min(left)), "rounding would decide the signs of its factors")
}

# For a matrix of full rank: `qr` and `qraux`. A thin one also has the top of `qr` as `r`, on the
# host, and whether it `is_orthogonal` already, or nearly.
householder <- function(x, tol, beside = x) {
  need_matrix(x)
  need_size(x)
  need(nrow(x) >= ncol(x), "it has more columns than rows")
  need(is_finite_number(tol), "`tol` is not a number")
  x <- plain_matrix(x, beside = beside)
  if (is_thin(x)) thin_qr(x, tol) else wide_qr(x, tol)
}

# A function that multiplies a matrix by the Q of the first `k` reflections, or by its transpose.
# All act at once, as I - U solve(M) t(U), where M is the upper triangle of crossprod(U) with half
# its diagonal (Joffrain and others, 2006).
reflector <- function(qr, qraux, k) {
  k <- min(k, nrow(qr) - 1L)
  scales <- to_host(qraux)[seq_len(k)]
  need(k > 0L && all(scales >= 1 & scales <= 2.5), "it is not a decomposition that R has made")
  part <- corner_of(qr, nrow(qr), k)
  depths <- depths_in(part)
  heads <- fused(ifelse(depths == 0L, along_margin(part, 2L, scales), 0))
  u <- plain_matrix(fused(ifelse(depths > 0L, part, heads)), nrow(qr))
  native(C_vector_store, list(u))
  m <- column_products(u, u)
  if (is_thin(u)) {
    m <- `diag<-`(host_matrix(m), scales)
    need(all(is.finite(m)), not_finite)
    inverse <- backsolve(m, diag(k))
  } else {
    m <- plain_matrix(
      fused(ifelse(depths_in(m) == 0L, corner_of(plain_matrix(heads, nrow(u)), k), m)), k
    )
  }
  function(y, is_transposed, is_checked = TRUE) {
    along <- if (ncol(y) == 1L) {
      # These sums carry their rounding errors, which a product's do not.
      plain_matrix(native(C_vector_margin, fused(u * y), k, TRUE, "sum", FALSE))
    } else {
      product_of(u, y, product_turns$crossprod)
    }
    weights <- if (is_thin(u)) {
      product_of(inverse, along, c(is_transposed, FALSE))
    } else {
      solved_triangle(m, along, TRUE, is_transposed)
    }
    if (is_checked) need(all_finite(weights), not_finite)
    plain_matrix(fused(y - product_of(u, weights)), nrow(y))
  }
}

# Back from the `effects` of the first `k` columns, or else from the others.
explained_by <- function(reflect, effects, k, is_first) {
  reflect(kept_effects(effects, k, is_first), FALSE, FALSE)
}

# The first `k` rows of the effects, or else the rest, with zeros for the others.
kept_effects <- function(effects, k, is_first) {
  is_kept <- fused((places_along(1L, dim(effects), effects) <= k) == is_first)
  plain_matrix(fused(ifelse(is_kept, effects, 0)), nrow(effects))
}

# On the host.
coefficients_from <- function(qr, effects, k, r = host_matrix(corner_of(qr, k, k))) {
  sides <- corner_of(effects, k)
  coefficients <- if (k <= 512L) {
    quietly(backsolve(r, host_matrix(sides)))
  } else {
    host_matrix(solved_triangle(corner_of(qr, k, k), sides))
  }
  need(!is.null(coefficients) && all(is.finite(coefficients)), nearly_singular)
  coefficients
}

device_dqrdc2 <- function(x, leading, rows, columns, tol, rank, qraux, pivot, work) {
  found <- householder(x, tol)
  list(qr = marked(found$qr, own_attributes(x)), rank = columns, qraux = found$qraux, pivot = pivot)
}

add_internal_row(".F_dqrdc2", device_dqrdc2, "base", cost = 60, returns_arguments = TRUE)

# The routines of qr.qy() and its kin have the same parameters. The last one's name is the result's.
qr_helper <- function(name, finish) {
  function(qr, rows, k, qraux, y, columns, result, info = NULL) {
    need_numbers(list(qr, y))
    need(length(y) == rows * columns && k <= length(qr) / rows, "its parts do not fit")
    need_size(qr, y)
    qr <- plain_matrix(qr, rows, beside = y)
    value <- finish(reflector(qr, qraux, k), plain_matrix(y, rows, beside = qr), k, qr)
    if (is_resident(value)) value <- marked(value, own_attributes(result))
    c(`names<-`(list(value), name), if (!is.null(info)) list(info = 0L))
  }
}

local({
  helpers <- list(
    dqrqy = qr_helper("qy", function(reflect, y, ...) reflect(y, FALSE)),
    dqrqty = qr_helper("qty", function(reflect, y, ...) reflect(y, TRUE)),
    dqrrsd = qr_helper("rsd", function(reflect, y, k, qr) {
      explained_by(reflect, reflect(y, TRUE), k, FALSE)
    }),
    dqrxb = qr_helper("xb", function(reflect, y, k, qr) {
      explained_by(reflect, reflect(y, TRUE), k, TRUE)
    }),
    dqrcf = qr_helper("coef", function(reflect, y, k, qr) {
      coefficients_from(qr, reflect(y, TRUE), k)
    })
  )
  for (name in names(helpers)) {
    add_internal_row(
      paste0(".F_", name), helpers[[name]], "base",
      cost = 15, returns_arguments = TRUE
    )
  }
})
