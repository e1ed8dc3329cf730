# The compiled routines behind stats::filter() and acf(), which run as they are: see R/run-walked.R.

need_series <- function(x) {
  need(holds_numbers(x) && is_resident(x), "the series is not on the device")
  need_size(x)
}

device_moving_sums <- function(x, weights, sides, is_circle) {
  need_series(x)
  need(length(weights) > 0L && all(abs(weights) < Inf), "a weight is infinite")
  shift <- if (sides == 2L) length(weights) %/% 2L else 0L
  numbers <- c(length(x), length(weights), shift, is_circle)
  run_jobs("filters", "moving_sum", length(x), list(in_double(x), weights), numbers, length(x))
}

add_internal_row("C_cfilter", device_moving_sums, cost = 20, walk = list(classes = "ts"))

# The series is cut into stretches, which run side by side. A first run from rest, and the response
# of one stretch to each of the results before it, give what each must really start from. `start`
# has the results before the series, and then room for the rest.
device_recurrence <- function(x, weights, start) {
  need_series(x)
  weights <- to_host(weights)
  order <- length(weights)
  span <- ceiling(2 * sqrt(length(x)))
  need(order %in% seq_len(min(span / 4, 64)), "the filter is empty, or too long")
  count <- ceiling(length(x) / span)
  padded <- native(C_vector_join, list(in_double(x), double(count * span - length(x) + 1)))
  stretches <- view_vector(padded, c(count, span), c(span, 1))
  run <- function(starts, inputs = stretches) {
    all <- native(C_vector_join, list(starts, inputs))
    rows <- nrow(starts)
    numbers <- c(rows, order + span, order)
    plain_matrix(
      run_jobs("filters", "recurrence", rows, list(all, weights), numbers, length(all)), rows
    )
  }
  ends <- function(results) to_host(results[, span + seq_len(order), drop = FALSE])
  at_rest <- ends(run(matrix(0, count, order)))
  response <- ends(run(diag(order), recycled(on_one_device(list(padded, 0))[[2L]], order * span)))
  starts <- matrix(to_host(start[seq_len(order)]), count, order, byrow = TRUE)
  for (k in seq_len(count - 1L)) starts[k + 1L, ] <- at_rest[k, ] + starts[k, ] %*% response
  results <- run(starts)
  need_seamless(results, ends(results), starts)
  values <- view_vector(results, c(span, count), c(count, 1), order * count, length(x))
  native(C_vector_join, list(starts[1L, ], values))
}

# A filter that amplifies rounding errors leaves steps between the stretches.
need_seamless <- function(results, ends, starts) {
  sizes <- to_host(margin_totals(abs(results), 1L, "max"))
  need(all(sizes < 1e300), not_finite)
  last <- nrow(starts)
  steps <- abs(ends[-last, , drop = FALSE] - starts[-1L, , drop = FALSE])
  need(all(steps <= 1e-13 * sizes[-last] + 1e-300), "the filter amplifies rounding errors")
}

add_internal_row("C_rfilter", device_recurrence, cost = 8, walk = list(classes = "ts"))

# For each lag up to `most` and each pair of columns, the sum of the products of the first's later
# values and the second's earlier ones. It has none of the memory of its terms.
lagged_sums <- function(x, most) {
  extents <- c(nrow(x), most + 1, ncol(x))
  earlier <- view_vector(x, extents, c(1, 0, nrow(x)))
  of_column <- function(column) {
    padded <- native(C_vector_join, list(x[, column], double(most + 1)))
    native(C_vector_store, list(padded))
    products <- fused(view_vector(padded, extents, c(1, 1, 0)) * earlier)
    download_elements(native(C_vector_margin, products, prod(extents[-1L]), TRUE, "sum", FALSE))
  }
  sums <- vapply(seq_len(ncol(x)), of_column, double(prod(extents[-1L])))
  aperm(array(sums, c(most + 1, ncol(x), ncol(x))), c(1L, 3L, 2L))
}

# R divides by the pairs that are present and the lag.
device_autocovariances <- function(x, most, is_scaled) {
  need_series(x)
  need(is.matrix(x) && nrow(x) > few_elements, too_little)
  x <- plain_matrix(x)
  need(all(fused(abs(x) < 1e140), na.rm = TRUE), "it has infinite values")
  pairs <- nrow(x) - 0:most
  if (anyNA(x)) {
    pairs <- lagged_sums(plain_matrix(fused(!is.na(x)), nrow(x)), most)
    x <- plain_matrix(fused(ifelse(is.na(x), 0, x)), nrow(x))
  }
  need(all(pairs > 0), "a lag has no pair of values")
  result <- lagged_sums(x, most) / (pairs + 0:most)
  if (!is_scaled) {
    return(result)
  }
  spreads <- sqrt(result[cbind(1L, seq_len(ncol(x)), seq_len(ncol(x)))])
  need(all(spreads > 1e-140), "a series is constant")
  result[] <- pmax(pmin(result / rep(tcrossprod(spreads), each = most + 1), 1), -1)
  result
}

correlating <- list(cost = 20, classes = c("ts", "mts"))

add_internal_row("C_acf", device_autocovariances, walk = correlating)

# R's mean of a constant may be off in its last digit, and acf() then correlates that error.
need_varying_series <- function(x, ...) {
  if (is.data.frame(x)) x <- frame_as_matrix(x)
  if (!is_resident(x)) leave_to_r()
  x <- plain_matrix(x)
  ends <- lapply(c("min", "max"), function(statistic) margin_totals(x, 2L, statistic, TRUE))
  varies <- fused(ends[[2L]] - ends[[1L]] > 1e-9 * abs(ends[[2L]]))
  need(all(varies), "a series is constant, or nearly so")
}
