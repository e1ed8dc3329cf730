# Reducing each row or column: rowSums() and its kin, max.col() and apply().
# nolint start: object_name_linter.

# The device's side of rowSums(), colMeans() and the two others.
margin_sums <- function(statistic, by_column) {
  function(x, na.rm = FALSE, dims = 1L) {
    is_fit <- is_unclassed_vector(x) && length(x) > 0L && is_flag(na.rm) && is_count(dims, 1) &&
      dims < length(dim(x))
    if (!is_fit) {
      return(NULL)
    }
    kept <- if (by_column) -seq_len(dims) else seq_len(dims)
    result <- native(C_vector_margin, x, prod(dim(x)[kept]), by_column, statistic, na.rm)
    with_attributes(result, margin_layout(x, kept))
  }
}

margin_layout <- function(x, kept) {
  labels <- dimnames(x)[kept]
  if (length(dim(x)[kept]) > 1L) {
    list(dim = dim(x)[kept], dimnames = labels)
  } else if (!is.null(labels[[1L]])) {
    list(names = labels[[1L]])
  }
}

# Breaking ties at random takes R's generator, row by row.
device_max_col <- function(m, ties.method = "random") {
  if (!is_unclassed_vector(m) || !is.matrix(m) || length(m) == 0L) {
    return(NULL)
  }
  first_in <- function(m) native(C_vector_margin, m, nrow(m), FALSE, "which_max", FALSE)
  switch(c("first", "last", "other")[[pmatch(ties.method[[1L]], c("first", "last"), 3L)]],
    first = first_in(m),
    last = ncol(m) + 1L - first_in(`dim<-`(bare(m[, rev(seq_len(ncol(m)))]), dim(m)))
  )
}

apply_version <- function(X, MARGIN, FUN, ..., simplify = TRUE) {
  FUN <- match.fun(FUN)
  is_fit <- is_unclassed_vector(X) && is.matrix(X) && length(X) > 0L && isTRUE(simplify) &&
    is_count(MARGIN, 1) && MARGIN <= 2
  result <- if (is_fit) apply_margin(X, MARGIN, original_of(FUN), list(...))
  if (is.null(result)) {
    return(apply(if (is_cuda(X)) fetched(X) else X, MARGIN, FUN, ..., simplify = simplify))
  }
  with_attributes(result, margin_layout(X, MARGIN))
}
# nolint end

apply_margin <- function(x, margin, f, extras) {
  plain <- list(
    sum = sum, mean = mean, prod = prod, min = min, max = max, any = any, all = all,
    var = stats::var, sd = stats::sd, which.max = which.max, which.min = which.min
  )
  name <- Find(function(name) identical(f, plain[[name]]), names(plain))
  na_rm <- identical(extras, list(na.rm = TRUE))
  if (is.null(name) || length(extras) > 0L && !na_rm && !identical(extras, list(na.rm = FALSE))) {
    return(NULL)
  }
  reduce <- function(values, statistic) {
    native(C_vector_margin, values, dim(x)[[margin]], margin == 2, statistic, na_rm)
  }
  if (startsWith(name, "which")) {
    is_fit <- length(extras) == 0L && !anyNA(x)
    return(if (is_fit) reduce(if (name == "which.min") -bare(x) else x, "which_max"))
  }
  if (name %in% c("var", "sd")) {
    variances <- margin_variances(x, margin, reduce)
    return(if (name == "sd") sqrt(variances) else variances)
  }
  result <- reduce(x, name)
  if (is.double(x) || !name %in% c("sum", "min", "max")) {
    return(result)
  }
  # Of integers these are integers, unless one is too large or infinite.
  if (max(0, abs(result), na.rm = TRUE) <= .Machine$integer.max) as.integer(result) else result
}

margin_variances <- function(x, margin, reduce) {
  squares <- reduce(sweep_version(x, margin, reduce(x, "mean"))^2, "sum")
  counts <- reduce(!is.na(x), "sum")
  operands <- list(counts, reduce(is.infinite(x), "any"), reduce(x * 0 == 0 | is.infinite(x), "all"), squares)
  apply_fused("ifelse(%1$s<2|is.na(%3$s),NA,ifelse(%2$s,NaN,%4$s/(%1$s-1)))", operands, type = "double")
}
