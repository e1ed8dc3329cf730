# Statistics by group: rowsum(), tapply() and ave(). src/rust/ops/reduce/groups.rs adds in a fixed
# order. The labels of groups are text, so the results of rowsum() and tapply() are plain R.
# nolint start: object_name_linter.

# For each of the groups 1 to `count`, as plain doubles.
reduce_groups <- function(x, codes, count, statistic, na_rm) {
  download_elements(native(C_vector_groups, in_double(x), codes, count, statistic, na_rm))
}

can_group <- function(group, n) {
  length(group) == n && if (is_cuda(group)) is_sortable(group) else is.atomic(group)
}

can_sum_by_group <- function(columns, group) {
  is_summable <- function(x) is_unclassed_numbers(x) && is.numeric(x) && length(x) > 0L
  length(columns) > 0L && native(C_has_device_vector, c(columns, list(group))) &&
    all(vapply(columns, is_summable, NA)) && can_group(group, NROW(columns[[1L]]))
}

can_group_by_all <- function(x, factors) {
  native(C_has_device_vector, c(list(x), factors)) && is_unclassed_numbers(x) &&
    length(x) > 0L && length(factors) > 0L && all(vapply(factors, can_group, NA, length(x)))
}

# R's rowsum() of the groups' sums gives them its order, labels and warnings.
device_rowsum <- function(x, group, reorder = TRUE, na.rm = FALSE, ...) {
  columns <- if (is.data.frame(x)) unclass(x) else list(x)
  is_fit <- !missing(group) && can_sum_by_group(columns, group)
  if (!is_fit || !all(is_flag(reorder), is_flag(na.rm), length(dim(x)) <= 2L)) {
    return(NULL)
  }
  sums <- beside_vectors(c(columns, list(group)), {
    found <- categories(group, as_they_come = !reorder)
    lapply(columns, column_group_sums, found$codes, length(found$values), na.rm)
  })
  if (!any(vapply(sums, is.null, NA))) {
    rowsum(if (is.data.frame(x)) list2DF(lapply(sums, c)) else sums[[1L]], found$values, reorder)
  }
}

# A matrix, or NULL if R's running sum of some integers might overflow. The columns are one vector,
# in which each has groups of its own.
column_group_sums <- function(x, codes, count, na_rm) {
  columns <- NCOL(x)
  if (columns > 1L) {
    offsets <- rep(bare((seq_len(columns) - 1L) * count), each = length(codes))
    codes <- apply_fused("+", list(codes, offsets))
  }
  sums_of <- function(x, na_rm) reduce_groups(x, codes, count * columns, "sum", na_rm)
  if (is.double(x) || max(sums_of(abs(x), TRUE)) <= .Machine$integer.max) {
    labels <- if (is.matrix(x)) colnames(x)
    matrix(as.vector(sums_of(x, na_rm), typeof(x)), count, dimnames = list(NULL, labels))
  }
}

# `f` of `x` for each combination of the factors' levels: the `values`, the `counts` of elements,
# the `levels`, and the elements' `codes`. NULL if there is no kernel for it.
summarise_cells <- function(x, factors, f, extras = list()) {
  f <- original_of(f)
  name <- if (identical(f, length) && length(extras) == 0L) "length" else reduction_name(f, extras)
  is_fit <- is_choice(name, c("length", "sum", "mean", "min", "max")) &&
    can_group_by_all(x, factors)
  cells <- if (is_fit) beside_vectors(c(list(x), factors), cells_of(factors))
  if (!is.null(cells)) with_cell_values(cells, x, name, isTRUE(extras$na.rm))
}

with_cell_values <- function(cells, x, name, na_rm) {
  if (name == "length") {
    return(c(cells, list(values = cells$counts)))
  }
  values <- reduce_groups(x, cells$codes, length(cells$counts), name, na_rm)
  values[cells$counts == 0L] <- 0
  # R warns of a group that has no extreme.
  if (name %in% c("min", "max") && na_rm && any(is.infinite(values))) {
    return(NULL)
  }
  c(cells, list(name = name, values = if (name == "mean") values else as_summary_of(values, x)))
}

cells_of <- function(factors) {
  factors <- lapply(factors, device_versions()$as.factor)
  levels <- lapply(factors, levels)
  strides <- cumprod(c(1, lengths(levels)))
  count <- strides[[length(strides)]]
  if (count == 0 || count > .Machine$integer.max) {
    return(NULL)
  }
  codes <- bare(factors[[1L]])
  for (k in seq_along(factors)[-1L]) {
    codes <- codes + (bare(factors[[k]]) - 1L) * as.integer(strides[[k]])
  }
  counts <- download_elements(native(C_vector_tabulate, codes, count))
  if (any(counts > 0L)) list(codes = codes, counts = counts, levels = levels)
}

device_tapply <- function(X, INDEX, FUN = NULL, ..., default = NA, simplify = TRUE) {
  factors <- if (is.list(INDEX)) as.list(INDEX) else list(INDEX)
  # From version 4.3, R does not check the lengths if `X` has a class, which the mark is.
  if (is_unclassed_vector(X) && any(lengths(factors) != length(X))) {
    return(tapply(fetched(X), INDEX, FUN, ..., default = default, simplify = simplify))
  }
  is_fit <- isTRUE(simplify) && is.atomic(default) && length(default) == 1L && is.function(FUN)
  cells <- if (is_fit) summarise_cells(X, factors, FUN, list(...))
  if (!is.null(cells)) {
    values <- replace(cells$values, cells$counts == 0L, if (is.na(default)) NA else default)
    array(values, lengths(cells$levels, use.names = FALSE), cells$levels)
  }
}

device_ave <- function(x, ..., FUN = mean) {
  factors <- if (...length() == 1L && is.list(..1)) as.list(..1) else list(...)
  cells <- if (is.function(FUN)) summarise_cells(x, factors, FUN)
  if (is.null(cells) || !is_plain_interaction(cells)) {
    return(NULL)
  }
  both <- unified(list(beside_vectors(list(cells$codes), bare(x)), cells$values))
  spread <- gather(both[[2L]], cells$codes)
  if (sum(cells$counts) < length(x)) {
    operands <- list(cells$codes, both[[1L]], spread)
    spread <- apply_fused("ifelse(is.na(%s),%s,%s)", operands, type = typeof(spread))
  }
  with_attributes(spread, operand_attributes(x))
}

# R's ave() warns of an empty cell's extreme. It also joins levels with dots, and merges the cells
# that then have one name.
is_plain_interaction <- function(cells) {
  has_dots <- vapply(cells$levels, function(levels) any(grepl(".", levels, fixed = TRUE)), NA)
  sum(has_dots) < 2L && !(isTRUE(cells$name %in% c("min", "max")) && any(cells$counts == 0L))
}
# nolint end
