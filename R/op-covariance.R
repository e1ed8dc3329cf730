# var(), cov() and cor() of matrices, as products of their centred columns.

# `numbers` has the elements of each of the one or two `values`, as doubles.
covary_columns <- function(numbers, values, use, is_scaled) {
  rows <- NROW(values[[1L]])
  matrices <- lapply(numbers, function(x) marked(x, list(dim = c(rows, length(x) / rows))))
  sides <- c(1L, length(values))
  # A few numbers are finished in plain R, and the same code finishes more on the device.
  placed <- if (prod(vapply(matrices, ncol, 0)[sides]) <= few_elements) to_host else identity
  if (use != "everything" && !any(vapply(matrices, anyNA, NA))) use <- "everything"
  sums <- switch(use,
    everything = sums_of_all_rows(matrices, placed),
    all.obs = decline(too_many_gaps),
    pairwise.complete.obs = sums_of_pairs(matrices, placed),
    sums_of_complete_rows(matrices, placed)
  )
  result <- from_column_sums(sums, is_scaled)
  if (all(is_scaled, length(values) == 1L, use != "pairwise.complete.obs")) {
    result[diagonal_positions(result)] <- 1
  }
  labels <- lapply(values[sides], colnames)
  if (!is.null(unlist(labels))) dimnames(result) <- labels
  result
}

# Each `sums_of_` function gives, for each pair of columns, the `n` rows that count, the sum of the
# `products` of their deviations, and the sums of `squares` of the first and of the second column.
from_column_sums <- function(sums, is_scaled) {
  is_ordinary <- function(squares) are_ordinary(squares, is_scaled, skips_missing = TRUE)
  need(all(vapply(sums$squares, is_ordinary, NA)), unusual_spread)
  if (is_scaled) {
    result <- sums$products / (sqrt(sums$squares[[1L]]) * sqrt(sums$squares[[2L]]))
    result[result > 1] <- 1
    result[result < -1] <- -1
  } else {
    result <- sums$products / (sums$n - 1)
  }
  replace(result, is.na(result), NA_real_)
}

# A column with a gap has NaN for all its sums. So has one with an infinity, which is left to R.
sums_of_all_rows <- function(matrices, placed, n = nrow(matrices[[1L]]), centre = centred_columns) {
  centred <- lapply(matrices, centre)
  products <- placed(column_products(centred[[1L]], centred[[length(centred)]]))
  squares <- if (length(centred) == 1L) {
    list(products[diagonal_positions(products)])
  } else {
    lapply(centred, function(x) placed(margin_totals(x * x, 2L, "sum")))
  }
  need(!any(vapply(squares, anyNA, NA)) || !has_infinity(matrices), "it has infinite values")
  across <- rep(squares[[length(squares)]], each = nrow(products))
  list(n = n, products = products, squares = list(squares[[1L]], across))
}

sums_of_complete_rows <- function(matrices, placed) {
  gaps <- lapply(matrices, function(x) margin_totals(is.na(x), 1L, "sum"))
  is_complete <- Reduce(`+`, gaps) == 0
  n <- sum(is_complete)
  centre <- function(x) {
    complete <- fused(ifelse(is_complete, x, NA))
    centred_with_gaps(marked(complete, list(dim = dim(x))))
  }
  need(n > 1L, too_many_gaps)
  sums_of_all_rows(matrices, placed, n, centre)
}

# Products with the matrices of 0 for a gap and 1 for a value give the sums over each pair's rows.
sums_of_pairs <- function(matrices, placed) {
  centred <- lapply(matrices, centred_with_gaps)
  present <- lapply(matrices, function(x) 1 - is.na(x))
  last <- length(matrices)
  of_each_side <- function(terms) {
    first <- placed(column_products(terms[[1L]], present[[last]]))
    list(first, t(if (last == 1L) first else placed(column_products(terms[[2L]], present[[1L]]))))
  }
  n <- placed(column_products(present[[1L]], present[[last]]))
  n[n < 2] <- NA
  sums <- of_each_side(centred)
  raw <- of_each_side(lapply(centred, function(x) x * x))
  squares <- Map(function(raw, sums) raw - sums * sums / n, raw, sums)
  # A pair's rows may lie so far from a column's mean that this has lost eight bits, or be infinite.
  is_exact <- function(raw, squares) all(is.finite(raw) & raw <= 256 * squares, na.rm = TRUE)
  need(all(mapply(is_exact, raw, squares)), "a pair's rows lie far from their column's mean")
  products <- placed(column_products(centred[[1L]], centred[[last]]))
  list(n = n, products = products - sums[[1L]] * sums[[2L]] / n, squares = squares)
}

centred_columns <- function(x, na_rm = FALSE) {
  x - along_margin(x, 2L, margin_totals(x, 2L, "mean", na_rm))
}

# Each gap becomes 0, and so adds nothing to a sum.
centred_with_gaps <- function(x) replace(centred_columns(x, TRUE), is.na(x), 0)

column_products <- function(x, y) multiply_matrices(x, y, product_turns$crossprod)

diagonal_positions <- function(x) seq(1, length(x), by = nrow(x) + 1)

has_infinity <- function(matrices) any(vapply(matrices, function(x) any(is.infinite(x)), NA))
