# Reducing each row or column: rowSums() and its kin, max.col() and apply().
# nolint start: object_name_linter.

# The device's side of rowSums(), colMeans() and the two others.
margin_sums <- function(statistic, by_column) {
  sums <- function(x, na.rm = FALSE, dims = 1L) {
    # The commonest call is checked natively, as R's checks take a third as long as a large kernel.
    is_usual <- missing(na.rm) && missing(dims)
    result <- if (is_usual) native(C_vector_margin, x, NULL, by_column, statistic, FALSE)
    if (!is.null(result)) {
      return(with_attributes(result, margin_layout(x, 1L + by_column)))
    }
    if (inherits(x, "cuda_frame")) {
      return(for_frames(sums(frame_as_matrix(x), na.rm, dims)))
    }
    if (!has_margins(x, dims) || !is_flag(na.rm)) {
      return(NULL)
    }
    kept <- if (by_column) -seq_len(dims) else seq_len(dims)
    result <- native(C_vector_margin, x, prod(dim(x)[kept]), by_column, statistic, na.rm)
    with_attributes(result, margin_layout(x, kept))
  }
  sums
}

has_margins <- function(x, dims) is_filled_vector(x) && is_count(dims, 1) && dims < length(dim(x))

# Before version 4.3, R could not choose a method for `frame / rowSums(frame)` on the device.
for_frames <- function(x) if (getRversion() < "4.3") to_host(x) else x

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
  if (!is_filled_matrix(m) || length(ties.method) != 1L) {
    return(NULL)
  }
  first_in <- function(values) native(C_vector_margin, values, nrow(m), FALSE, "which_max", FALSE)
  switch(c("first", "last", "other")[[pmatch(ties.method, c("first", "last"), 3L)]],
    first = first_in(m),
    last = ncol(m) + 1L - first_in(view_vector(m, dim(m), c(1, -nrow(m)), length(m) - nrow(m)))
  )
}

apply_version <- function(X, MARGIN, FUN, ..., simplify = TRUE) {
  FUN <- match.fun(FUN)
  is_fit <- is_filled_matrix(X) && isTRUE(simplify) && is_count(MARGIN, 1) && MARGIN <= 2
  result <- if (is_fit) apply_margin(X, MARGIN, original_of(FUN), list(...))
  if (is.null(result)) {
    return(apply(if (is_cuda(X)) fetched(X) else X, MARGIN, FUN, ..., simplify = simplify))
  }
  with_attributes(result, margin_layout(X, MARGIN))
}
# nolint end

apply_margin <- function(x, margin, f, extras) {
  name <- reduction_name(f, extras)
  if (is.null(name)) {
    return(NULL)
  }
  na_rm <- isTRUE(extras$na.rm)
  reduce <- function(values, statistic) {
    native(C_vector_margin, values, dim(x)[[margin]], margin == 2, statistic, na_rm)
  }
  # R warns of a row that has no extreme.
  has_values <- function() all(reduce(!is.na(x), "any"))
  switch(name,
    which.max = if (!anyNA(x)) reduce(x, "which_max"),
    which.min = if (!anyNA(x)) reduce(-bare(x), "which_max"),
    var = margin_variances(x, margin, reduce),
    sd = margin_variances(x, margin, reduce, "sqrt"),
    sum = as_summary_of(reduce(x, name), x),
    min = ,
    max = if (!na_rm || has_values()) as_summary_of(reduce(x, name), x),
    reduce(x, name)
  )
}

# NULL unless a kernel can apply `f` with these `extras` as its other arguments.
reduction_name <- function(f, extras) {
  names <- c("sum", "mean", "prod", "min", "max", "any", "all", "var", "sd")
  if (length(extras) == 0L) {
    names <- c(names, "which.max", "which.min")
  } else if (!identical(names(extras), "na.rm") || !is_flag(extras$na.rm)) {
    return(NULL)
  }
  Find(function(name) identical(f, r_function(name)), names)
}

# The sums and extremes of integers are integers, unless one is too large.
as_summary_of <- function(result, x) {
  is_integer <- !is.double(x) && !any(abs(result) > .Machine$integer.max, na.rm = TRUE)
  if (is_integer) as.integer(result) else result
}

# The function `finish` of each variance. An infinite element leaves them to R.
margin_variances <- function(x, margin, reduce, finish = "") {
  values <- marked(in_double(x), list(dim = dim(x)))
  if (any(is.infinite(values))) {
    return(NULL)
  }
  squares <- reduce(sweep_version(values, margin, reduce(values, "mean"))^2, "sum")
  fn <- paste0(finish, "(ifelse(%1$s<2|is.na(%2$s),NA,%2$s/(%1$s-1)))")
  apply_fused(fn, list(reduce(!is.na(values), "sum"), squares), type = "double")
}
