# Statistics by group: rowsum(), tapply(), ave() and split(). src/rust/ops/reduce/groups.rs adds in
# a fixed order. Groups' labels are text, so the results of rowsum() and tapply() are plain R.
# nolint start: object_name_linter.

# For each of the groups 1 to `count` in each column of `x`, as plain doubles. A mean needs the
# `counts` of their elements. Most sums are fused with the work behind them. All else sorts first.
reduce_groups <- function(x, codes, count, statistic, na_rm, counts = NULL) {
  sums <- if (statistic == "sum" || statistic == "mean") {
    native(C_vector_group_sums, x, codes, count, if (statistic == "mean") counts)
  }
  if (!is.null(sums)) {
    return(sums)
  }
  # The columns are one vector, in which each has groups of its own.
  columns <- length(x) %/% length(codes)
  if (columns > 1L) {
    offsets <- rep(as_elements((seq_len(columns) - 1L) * count), each = length(codes))
    codes <- fused(codes + offsets)
  }
  download_elements(native(C_vector_groups, in_double(x), codes, count * columns, statistic, na_rm))
}

can_group <- function(group, n) {
  length(group) == n && if (is_resident(group)) is_sortable(group) else is.atomic(group)
}

# R's rowsum() of the groups' sums gives them its order, labels and warnings.
device_rowsum <- function(x, group, reorder = TRUE, na.rm = FALSE) {
  columns <- if (is.data.frame(x)) unclass(x) else list(x)
  is_summable <- function(x) is_unclassed_numbers(x) && is.numeric(x) && length(x) > 0L
  is_fit <- length(columns) > 0L && all(vapply(columns, is_summable, NA)) && length(dim(x)) <= 2L
  need(is_fit, "`x` is not a vector, matrix or data frame of plain numbers")
  need(!missing(group) && can_group(group, NROW(x)), "`group` does not have a value for each row")
  need(any_cuda(c(columns, list(group))), "no argument is on the device")
  need(is_flag(reorder) && is_flag(na.rm), "a flag is not TRUE or FALSE")
  sums <- on_device_of(c(columns, list(group)), {
    found <- categories(group, as_they_come = !reorder)
    lapply(columns, column_group_sums, found$codes, length(found$values), na.rm)
  })
  rowsum(if (is.data.frame(x)) list2DF(lapply(sums, c)) else sums[[1L]], found$values, reorder)
}

add_row("rowsum", device_rowsum, "Groups", c("method", "version"), native = "groups")

column_group_sums <- function(x, codes, count, na_rm) {
  sums_of <- function(x, na_rm) reduce_groups(x, codes, count, "sum", na_rm)
  is_safe <- is.double(x) || max(sums_of(abs(x), TRUE)) <= .Machine$integer.max
  need(is_safe, "R's running sum of these integers might overflow")
  labels <- if (is.matrix(x)) colnames(x)
  matrix(as.vector(sums_of(x, na_rm), typeof(x)), count, dimnames = list(NULL, labels))
}

# `f` of `x` for each combination of the factors' levels: the `values`, the `counts` of elements,
# the `levels`, and the elements' `codes`.
summarise_cells <- function(x, factors, f, extras = list()) {
  name <- reduction_name(f, extras, c("length", "sum", "mean", "min", "max"))
  need(is_unclassed_numbers(x) && length(x) > 0L, "its values are not plain numbers")
  is_fit <- length(factors) > 0L && all(vapply(factors, can_group, NA, length(x)))
  need(is_fit, "the groups do not have a value for each element")
  need(any_cuda(c(list(x), factors)), "no argument is on the device")
  cells <- on_device_of(c(list(x), factors), cells_of(factors))
  with_cell_values(cells, x, name, isTRUE(extras$na.rm))
}

with_cell_values <- function(cells, x, name, na_rm) {
  if (name == "length") {
    return(c(cells, list(values = cells$counts)))
  }
  values <- reduce_groups(x, cells$codes, length(cells$counts), name, na_rm, cells$counts)
  values[cells$counts == 0L] <- 0
  is_lacking <- name %in% c("min", "max") && na_rm && any(is.infinite(values))
  need(!is_lacking, "R warns of a group that has no values")
  c(cells, list(name = name, values = if (name == "mean") values else as_summary_of(values, x)))
}

cells_of <- function(factors) {
  factors <- lapply(
    factors, function(x) if (is_resident(x)) device_as_factor(x) else as.factor(unmarked(x))
  )
  levels <- lapply(factors, levels)
  count <- prod(lengths(levels))
  need(count > 0 && count <= .Machine$integer.max, "there are no groups, or too many")
  codes <- combined_codes(factors, lengths(levels))
  counts <- count_codes(codes, count)
  need(any(counts > 0L), "no element is in a group")
  list(codes = codes, counts = counts, levels = levels)
}

device_tapply <- function(X, INDEX, FUN = NULL, ..., default = NA, simplify = TRUE) {
  need(!is.null(FUN) && isTRUE(simplify), "it has no `FUN`, or does not simplify")
  need(is.atomic(default) && length(default) == 1L, "`default` is not one value")
  factors <- if (is.list(INDEX)) as.list(INDEX) else list(INDEX)
  cells <- summarise_cells(X, factors, given_function(FUN), list(...))
  values <- replace(cells$values, cells$counts == 0L, if (is.na(default)) NA else default)
  array(values, lengths(cells$levels, use.names = FALSE), cells$levels)
}

device_ave <- function(x, ..., FUN = mean) {
  factors <- if (...length() == 1L && is.list(..1)) as.list(..1) else list(...)
  if (length(factors) == 0L) leave_to_r()
  cells <- summarise_cells(x, factors, FUN)
  need(is_plain_interaction(cells), "R warns of an empty group, or merges groups by their names")
  both <- in_one_type(list(on_device_of(list(cells$codes), as_elements(x)), cells$values))
  spread <- gather(both[[2L]], cells$codes)
  if (sum(cells$counts) < length(x)) {
    spread <- fused(ifelse(is.na(cells$codes), both[[1L]], spread))
  }
  with_attributes(spread, operand_attributes(x))
}

# R's ave() warns of an empty cell's extreme. It also joins levels with dots, and merges the cells
# that then have one name.
is_plain_interaction <- function(cells) {
  has_dots <- vapply(cells$levels, function(levels) any(grepl(".", levels, fixed = TRUE)), NA)
  sum(has_dots) < 2L && !(isTRUE(cells$name %in% c("min", "max")) && any(cells$counts == 0L))
}

# Each group is a part of one vector, which is sorted by group.
device_split <- function(x, f, drop = FALSE) {
  need_plain_vector(x)
  need(is.null(names(x)), "it has names")
  need_flag(drop)
  need(!missing(f) && can_group(f, length(x)), "`f` does not have a value for each element")
  cells <- on_device_of(list(x), cells_of(list(f)))
  need(length(cells$counts) <= max(length(x) / 1000, 100), "its groups are many and small")
  sorted <- gather(x, order_keys(list(cells$codes), FALSE, TRUE))
  part <- function(count, skip) {
    if (count > 0L) view_vector(sorted, count, 1, skip) else vector(typeof(x))
  }
  parts <- Map(part, cells$counts, cumsum(as.double(cells$counts)) - cells$counts)
  `names<-`(parts, cells$levels[[1L]])[!drop | cells$counts > 0L]
}
# nolint end

add_row("split", device_split, "Groups", "method", note = "of a vector, by one factor")
add_row("tapply", device_tapply, "Groups", note = "of sum, mean, min, max or length")
add_row("ave", device_ave, "Groups", note = "of what `tapply` takes")
