# var(), sd(), cov() and cor(), always in double.
# nolint start: object_name_linter.

device_var <- function(x, y = NULL, na.rm = FALSE, use) {
  if (!is_flag(na.rm)) {
    return(NULL)
  }
  if (missing(use)) {
    use <- if (na.rm) "na.or.complete" else "everything"
    # The commonest call needs few of the checks, which take as long as its kernel.
    if (is.null(y) && is_sample(x)) {
      return(covary_vectors(list(x), use, FALSE))
    }
  }
  covary(x, y, use, FALSE)
}

is_sample <- function(x) is_unclassed_vector(x) && is.null(attr(x, "dim")) && length(x) > 1L

device_sd <- function(x, na.rm = FALSE) {
  variance <- if (is_unclassed_vector(x)) device_var(bare(x), na.rm = na.rm)
  if (!is.null(variance)) sqrt(variance)
}
# nolint end

device_covariance <- function(is_scaled) {
  function(x, y = NULL, use = "everything", method = "pearson") {
    method <- pmatch(method[1L], c("pearson", "spearman"))
    if (isTRUE(method > 0L) && (length(dim(x)) == 2L || !is.null(y))) {
      covary(x, y, use, is_scaled, by_rank = method == 2L)
    }
  }
}

covary <- function(x, y, use, is_scaled, by_rank = FALSE) {
  as_columns <- function(x) if (is.data.frame(x)) frame_as_matrix(x) %||% x else x
  values <- lapply(c(list(x), if (!is.null(y)) list(y)), as_columns)
  uses <- c("all.obs", "complete.obs", "pairwise.complete.obs", "everything", "na.or.complete")
  use <- uses[pmatch(use, uses)]
  if (!are_observations(values) || length(use) != 1L || is.na(use)) {
    return(NULL)
  }
  if (by_rank) {
    ranks <- beside_vectors(values, ranked_observations(values, use))
    return(if (!is.null(ranks)) covary(ranks[[1L]], ranks[2L][[1L]], use, is_scaled))
  }
  numbers <- native(C_vector_operands, values)
  if (any(vapply(values, is.matrix, NA))) {
    covary_columns(lapply(numbers, in_double), values, use, is_scaled)
  } else {
    covary_vectors(numbers, use, is_scaled)
  }
}

# Spearman's coefficient is Pearson's of these. Each pair of columns with gaps would need ranks of
# its own, which is left to R.
ranked_observations <- function(values, use) {
  rows <- NROW(values[[1L]])
  columns <- lapply(values, function(x) {
    x <- bare(x)
    lapply(seq(0, length(x) - 1, by = rows), function(skip) view_vector(x, rows, 1, skip))
  })
  each <- do.call(c, columns)
  is_complete <- TRUE
  if (use != "everything" && any(vapply(values, anyNA, NA))) {
    is_complete <- Reduce(`&`, lapply(each, function(column) !is.na(column)))
    is_by_pair <- use == "pairwise.complete.obs" && any(vapply(values, is.matrix, NA))
    if (is_by_pair || use == "all.obs" || sum(is_complete) < 2L) {
      return(NULL)
    }
  }
  rank_column <- function(column) {
    if (!isTRUE(is_complete)) column <- column[is_complete]
    device_rank(column, "keep") %||% column
  }
  Map(values, columns, f = function(x, columns) {
    ranks <- native(C_vector_join, unified(lapply(columns, rank_column)))
    layout <- list(dim = c(length(ranks) / NCOL(x), NCOL(x)), dimnames = list(NULL, colnames(x)))
    with_attributes(ranks, if (is.matrix(x)) layout)
  })
}

# Whether these are vectors or matrices with the same rows, of which there are several.
are_observations <- function(values) {
  rows <- vapply(values, NROW, 0)
  are_for_device(values) && all(
    rows > 1, rows == rows[[1L]], operand_lengths(values) > 0,
    lengths(lapply(values, dim)) %in% c(0L, 2L)
  )
}

# NULL where R has more to say, as of no spread, or more range than doubles have.
covary_vectors <- function(vectors, use, is_scaled) {
  moments <- centred_moments(vectors)
  if (moments$n < length(vectors[[1L]])) {
    if (use == "everything") {
      return(NA_real_)
    }
    if (use == "all.obs") {
      return(NULL)
    }
    if (length(vectors) == 2L) {
      paired <- function(order) apply_fused("ifelse(is.na(%2$s),NA,%1$s)", vectors[order])
      moments <- centred_moments(list(paired(1:2), paired(2:1)))
    }
  }
  if (moments$n < 2 || !are_ordinary(moments$squares, is_scaled)) {
    return(NULL)
  }
  if (!is_scaled) {
    return(moments$product / (moments$n - 1))
  }
  max(min(moments$product / prod(sqrt(moments$squares)), 1), -1)
}

are_ordinary <- function(squares, is_scaled, skips_missing = FALSE) {
  isTRUE(all(squares < Inf & (!is_scaled | squares > 1e-280), na.rm = skips_missing))
}

# For one vector or two: the `n` values present, and the sums of `squares` and of the `product` of
# their deviations. One pass about zero does, unless that has lost four bits to cancellation.
centred_moments <- function(vectors, centres = numeric(length(vectors)), passes = 3L) {
  each <- seq_along(vectors)
  found <- native(C_vector_moments, vectors, centres)
  terms <- length(found) / 2
  present <- found[seq_len(terms)]
  n <- min(present)
  sums <- found[terms + each]
  raw <- found[terms + length(each) + each]
  squares <- raw - sums * (sums / n)
  is_exact <- all(raw <= 16 * squares, !is.na(squares), na.rm = TRUE) || any(present != n)
  if (passes > 1L && !is_exact && all(is.finite(sums / n))) {
    return(centred_moments(vectors, centres + sums / n, passes - 1L))
  }
  product <- found[[2 * terms]] - sums[[1L]] * (sums[[length(each)]] / n)
  list(n = n, squares = squares, product = product)
}
