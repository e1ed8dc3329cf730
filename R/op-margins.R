# Reducing each row or column: rowSums() and its kin, and max.col().
# nolint start: object_name_linter.

# A statistic over all the axes of an array but those `kept`, which are its first or its last.
margin_totals <- function(x, kept, statistic, na_rm = FALSE) {
  result <- native(C_vector_margin, x, prod(dim(x)[kept]), kept[[1L]] > 1L, statistic, na_rm)
  if (length(kept) == 1L && is.null(dimnames(x))) {
    result
  } else {
    with_attributes(result, margin_layout(x, kept))
  }
}

device_margin_sums <- function(name) {
  statistic <- if (endsWith(name, "Sums")) "sum" else "mean"
  by_column <- startsWith(name, "col")
  function(x, na.rm = FALSE, dims = 1L) {
    if (is.list(x) && is.data.frame(x)) x <- frame_as_matrix(x)
    need_plain_vector(x)
    if (!missing(na.rm)) need_flag(na.rm)
    rank <- length(dim(x))
    if (!(missing(dims) || is_count(dims, 1)) || dims >= rank) {
      decline("`dims` does not fit its dimensions")
    }
    margin_totals(x, if (by_column) (dims + 1L):rank else seq_len(dims), statistic, na.rm)
  }
}

add_row(
  c("rowSums", "colSums", "rowMeans", "colMeans"), device_margin_sums, "Margins",
  by_name = TRUE, native = "margin"
)

margin_layout <- function(x, kept) {
  labels <- dimnames(x)[kept]
  if (length(dim(x)[kept]) > 1L) {
    list(dim = dim(x)[kept], dimnames = labels)
  } else if (!is.null(labels[[1L]])) {
    list(names = labels[[1L]])
  }
}

device_max_col <- function(m, ties.method = "random") {
  need_plain_vector(m)
  need(is.matrix(m), "it is not a matrix")
  rule <- if (length(ties.method) == 1L) pmatch(ties.method, c("first", "last"))
  need(rule > 0L, "breaking ties at random takes R's generator, row by row")
  first_in <- function(values) native(C_vector_margin, values, nrow(m), FALSE, "which_max", FALSE)
  if (rule == 1L) {
    return(first_in(m))
  }
  ncol(m) + 1L - first_in(view_vector(m, dim(m), c(1, -nrow(m)), length(m) - nrow(m)))
}

add_row("max.col", device_max_col, "Margins", note = 'with "first" or "last"', native = "margin")

# nolint end

apply_margin <- function(x, margin, name, extras) {
  na_rm <- isTRUE(extras$na.rm)
  reduce <- function(values, statistic) {
    native(C_vector_margin, values, dim(x)[[margin]], margin == 2, statistic, na_rm)
  }
  if (name %in% c("any", "all") && is.double(x)) need(!is_unasked(), "R warns of it")
  if (startsWith(name, "which")) need(!anyNA(x), "it has missing values")
  if (name %in% c("min", "max") && na_rm) {
    need(all(reduce(!is.na(x), "any")), "R warns of a row or column that has no values")
  }
  switch(name,
    which.max = reduce(x, "which_max"),
    which.min = reduce(-as_elements(x), "which_max"),
    var = margin_variances(x, margin, reduce),
    sd = sqrt(margin_variances(x, margin, reduce)),
    sum = ,
    min = ,
    max = as_summary_of(reduce(x, name), x),
    reduce(x, name)
  )
}

margin_reductions <- c(
  "sum", "mean", "prod", "min", "max", "any", "all", "var", "sd", "which.max", "which.min"
)

# The name of the reduction that `f` is, with these `extras` as its other arguments.
reduction_name <- function(f, extras, names = margin_reductions) {
  name <- Find(function(name) identical(original_of(f), r_function(name)), names)
  need(!is.null(name), "cur has no kernel for that `FUN`")
  takes_na_rm <- !name %in% c("which.max", "which.min", "length")
  is_known <- length(extras) == 0L || takes_na_rm && identical(names(extras), "na.rm") &&
    is_flag(extras$na.rm)
  need(is_known, "`FUN` is given an argument other than `na.rm`")
  name
}

# The sums and extremes of integers are integers, unless one is too large.
as_summary_of <- function(result, x) {
  is_integer <- !is.double(x) && !any(abs(result) > .Machine$integer.max, na.rm = TRUE)
  if (is_integer) as.integer(result) else result
}

margin_variances <- function(x, margin, reduce) {
  values <- marked(in_double(x), list(dim = dim(x)))
  need(!any(is.infinite(values)), "it has infinite values")
  squares <- reduce((values - along_margin(values, margin, reduce(values, "mean")))^2, "sum")
  count <- reduce(!is.na(values), "sum")
  fused(ifelse(count < 2 | is.na(squares), NA, squares / (count - 1)))
}
