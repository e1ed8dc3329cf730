# The compiled routines behind lm.fit(), glm.fit(), kmeans() and cmdscale(). R's functions
# themselves run as they are: see R/run-walked.R.

device_least_squares <- function(x, y, tol, check) {
  need_numbers(list(x, y))
  need(is.matrix(x) && length(y) %% nrow(x) == 0, "its parts do not fit")
  found <- householder(x, tol, beside = y)
  k <- ncol(x)
  reflect <- reflector(found$qr, found$qraux, k)
  top <- found[["r"]] %||% if (k <= 512L) host_matrix(corner_of(found$qr, k, k))
  fit <- function(y) {
    effects <- reflect(y, TRUE, FALSE)
    native(C_vector_store, list(effects))
    list(effects = effects, coefficients = coefficients_from(found$qr, effects, k, top))
  }
  response <- plain_matrix(y, nrow(x), beside = found$qr)
  last <- first <- fit(response)
  effects <- first$effects
  coefficients <- first$coefficients
  # Each of R's reflections meets only what those before have left of `y`, but here all meet all of
  # it. Fitting what is left once more makes up for that.
  if (!isTRUE(found$is_orthogonal)) {
    fitted <- product_of(plain_matrix(x, beside = response), coefficients)
    last <- fit(plain_matrix(fused(response - fitted), nrow(x)))
    coefficients <- coefficients + last$coefficients
    is_top <- fused(places_along(1L, dim(effects), effects) <= k)
    effects <- fused(ifelse(is_top, effects, last$effects))
  }
  if (is_unasked()) need_misfit(last$effects, k, response)
  list(
    qr = marked(found$qr, own_attributes(x)),
    coefficients = if (ncol(response) > 1L) coefficients else c(coefficients),
    residuals = marked(explained_by(reflect, last$effects, k, FALSE), own_attributes(y)),
    effects = marked(effects, own_attributes(y)),
    rank = k, pivot = seq_len(k), qraux = found$qraux, tol = tol, pivoted = FALSE
  )
}

# The residuals of an exact fit are rounding errors, from which R's tests and warnings then come.
need_misfit <- function(effects, k, response) {
  sizes <- matrix(column_sizes(kept_effects(effects, k, FALSE), response), ncol = 2L)
  need(all(sizes[, 1L] > 1e-12 * sizes[, 2L]), "the fit is exact, so that rounding decides")
}

add_internal_row("C_Cdqrls", device_least_squares, cost = 60)

need_doubles <- function(x) {
  need_plain_vector(x)
  need(is.double(x), "its argument is not doubles")
}

device_logit <- function(mu) {
  need_doubles(mu)
  need(all(fused(mu >= 0 & mu <= 1)), "a mean is missing, or not between 0 and 1")
  with_attributes(fused(log(mu / (1 - mu))), own_attributes(mu))
}

# Past 30, R takes the odds to be those of the machine's epsilon.
device_inverse_logit <- function(eta) {
  need_doubles(eta)
  tiny <- .Machine$double.eps
  odds <- fused(ifelse(isTRUE(eta < -30), tiny, ifelse(isTRUE(eta > 30), 1 / tiny, exp(eta))))
  with_attributes(fused(odds / (1 + odds)), own_attributes(eta))
}

device_logit_slope <- function(eta) {
  need_doubles(eta)
  odds <- fused(exp(eta))
  slope <- fused(odds / ((1 + odds) * (1 + odds)))
  with_attributes(
    fused(ifelse(isTRUE(abs(eta) > 30), .Machine$double.eps, slope)), own_attributes(eta)
  )
}

device_binomial_deviances <- function(y, mu, weights) {
  need_numbers(list(y, mu, weights))
  need(all(c(length(mu), length(weights)) %in% c(1, length(y))), "its lengths differ")
  all <- lapply(list(y, mu, weights), function(x) {
    in_double(on_device_of(list(y, mu, weights), as_elements(x)))
  })
  term <- function(y, mu) fused(ifelse(isTRUE(y == 0), 0, y * log(y / mu)))
  both <- fused(term(all[[1L]], all[[2L]]) + term(1 - all[[1L]], 1 - all[[2L]]))
  with_attributes(fused(2 * all[[3L]] * both), own_attributes(y))
}

add_internal_row("C_logit_link", device_logit, cost = 15)
add_internal_row("C_logit_linkinv", device_inverse_logit, cost = 15)
add_internal_row("C_logit_mu_eta", device_logit_slope, cost = 15)
add_internal_row("C_binomial_dev_resids", device_binomial_deviances, cost = 15)

# Lloyd's algorithm. R counts the pass that finds no change, and one more if `most` passes are too
# few.
device_lloyd <- function(x, rows, columns, centres, k, clusters, most, sizes, squares) {
  need_matrix(x)
  need_size(x)
  x <- plain_matrix(x, beside = centres)
  centres <- to_host(centres)
  need(all(fused(abs(x) < 1e140)) && all(abs(centres) < 1e140), not_finite)
  clusters <- 0L
  for (pass in seq_len(most + 1L)) {
    if (pass > most) break
    nearest <- run_jobs(
      "distances", "nearest_centre", rows, list(x, centres), c(rows, columns, k), rows
    )
    if (all(fused(nearest == clusters))) break
    clusters <- as_type(nearest, "integer")
    sizes <- download_elements(native(C_vector_tabulate, clusters, k))
    need(all(sizes > 0L), "a cluster is empty")
    centres[] <- reduce_groups(x, clusters, k, "sum", FALSE) / sizes
  }
  cells <- fused(clusters + (places_along(2L, dim(x), x) - 1L) * k)
  gaps <- fused(x - gather(centres, cells))
  squares <- matrix(reduce_groups(fused(gaps * gaps), clusters, k, "sum", FALSE), k)
  list(centers = centres, c1 = clusters, iter = pass, nc = sizes, wss = rowSums(squares))
}

add_internal_row("C_kmeans_Lloyd", device_lloyd, cost = 50, returns_arguments = TRUE)

device_double_centre <- function(x) {
  need_matrix(x, is_square = TRUE)
  need_doubles(x)
  for (axis in 1:2) x <- x - along_margin(x, axis, margin_totals(x, axis, "mean"))
  x
}

add_internal_row("C_DoubleCentre", device_double_centre, cost = 5)
