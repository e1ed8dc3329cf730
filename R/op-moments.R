# var(), sd(), cov() and cor(), always in double.
# nolint start: object_name_linter.

device_var <- function(x, y = NULL, na.rm = FALSE,
                       use = if (na.rm) "na.or.complete" else "everything") {
  if (!missing(na.rm)) need_flag(na.rm)
  covary(x, y, use, FALSE)
}

device_sd <- function(x, na.rm = FALSE) {
  need_plain_vector(x)
  sqrt(device_var(as_elements(x), na.rm = na.rm))
}
# nolint end

device_covariance <- function(name) {
  function(x, y = NULL, use = "everything", method = "pearson") {
    method <- if (length(method) == 1L) pmatch(method, c("pearson", "spearman"))
    need(method > 0L, "`method` is not Pearson's or Spearman's")
    need(length(dim(x)) == 2L || !is.null(y), "it has neither a matrix nor a `y`")
    covary(x, y, use, name == "cor", by_rank = method == 2L)
  }
}

add_row("var", device_var, "Reductions", native = "reduction")
add_row("sd", device_sd, "Reductions", native = "reduction")
add_row(
  c("cov", "cor"), device_covariance, "Reductions", note = "Pearson's or Spearman's", by_name = TRUE
)

covary <- function(x, y, use, is_scaled, by_rank = FALSE) {
  as_columns <- function(x) if (is.data.frame(x) && any_cuda(x)) frame_as_matrix(x) else x
  values <- lapply(c(list(x), if (!is.null(y)) list(y)), as_columns)
  need_observations(values)
  uses <- c("all.obs", "complete.obs", "pairwise.complete.obs", "everything", "na.or.complete")
  use <- uses[pmatch(use, uses)]
  need(!is.na(use), "cur does not know that `use`")
  if (by_rank) {
    ranks <- on_device_of(values, ranked_observations(values, use))
    return(covary(ranks[[1L]], ranks[2L][[1L]], use, is_scaled))
  }
  numbers <- on_one_device(values)
  if (any(vapply(values, is.matrix, NA))) {
    covary_columns(lapply(numbers, in_double), values, use, is_scaled)
  } else {
    covary_vectors(numbers, use, is_scaled)
  }
}

# Spearman's coefficient is Pearson's of these.
ranked_observations <- function(values, use) {
  rows <- NROW(values[[1L]])
  columns <- lapply(values, function(x) {
    x <- as_elements(x)
    lapply(seq(0, length(x) - 1, by = rows), function(skip) view_vector(x, rows, 1, skip))
  })
  each <- do.call(c, columns)
  is_complete <- TRUE
  if (use != "everything" && any(vapply(values, anyNA, NA))) {
    is_complete <- Reduce(`&`, lapply(each, function(column) !is.na(column)))
    is_by_pair <- use == "pairwise.complete.obs" && any(vapply(values, is.matrix, NA))
    need(!is_by_pair, "each pair of columns with gaps needs ranks of its own")
    need(use != "all.obs" && sum(is_complete) > 1L, too_many_gaps)
  }
  rank_column <- function(column) {
    if (!isTRUE(is_complete)) column <- column[is_complete]
    if (all(is.na(column))) column else device_rank(column, "keep")
  }
  Map(values, columns, f = function(x, columns) {
    ranks <- native(C_vector_join, lapply(columns, rank_column))
    layout <- list(dim = c(length(ranks) / NCOL(x), NCOL(x)), dimnames = list(NULL, colnames(x)))
    with_attributes(ranks, if (is.matrix(x)) layout)
  })
}

need_observations <- function(values) {
  need_numbers(values)
  rows <- vapply(values, NROW, 0)
  is_fit <- all(rows > 1, rows == rows[[1L]], lengths(lapply(values, dim)) %in% c(0L, 2L))
  need(is_fit, "they are not vectors or matrices with the same rows, of which there are several")
}

too_many_gaps <- "it has more missing values than `use` allows"
unusual_spread <- "its values have no spread, or more than doubles can hold"

covary_vectors <- function(vectors, use, is_scaled) {
  moments <- native(C_vector_moments, vectors)
  if (moments$n < length(vectors[[1L]])) {
    if (use == "everything") {
      return(NA_real_)
    }
    need(use != "all.obs", too_many_gaps)
    if (length(vectors) == 2L) {
      paired <- function(x, other) fused(ifelse(is.na(other), NA, x))
      moments <- native(C_vector_moments, Map(paired, vectors, rev(vectors)))
    }
  }
  need(moments$n > 1, too_many_gaps)
  need(are_ordinary(moments$squares, is_scaled), unusual_spread)
  if (!is_scaled) {
    return(moments$product / (moments$n - 1))
  }
  max(min(moments$product / prod(sqrt(moments$squares)), 1), -1)
}

are_ordinary <- function(squares, is_scaled, skips_missing = FALSE) {
  isTRUE(all(squares < Inf & (!is_scaled | squares > 1e-280), na.rm = skips_missing))
}
