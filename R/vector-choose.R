# Choosing between values: the device's side of ifelse(), pmin(), pmax() and %in%. Like all such
# functions, each gives NULL to leave the call to R.

device_ifelse <- function(test, yes, no) {
  # R evaluates only the branches that it needs.
  if (!is_cuda(test) && !(is.logical(test) && length(test) > 1L && takes_both_branches(test))) {
    return(NULL)
  }
  operands <- list(test, yes, no)
  quick <- if (is.object(test) && typeof(yes) == typeof(no)) quick_apply("ifelse", operands)
  if (!is.null(quick)) {
    return(quick)
  }
  is_fit <- native(C_has_device_vector, operands) && all(vapply(operands, holds_numbers, NA))
  if (!is_fit || !is_unclassed_numbers(test) || min(operand_lengths(operands)) == 0) {
    return(NULL)
  }
  result <- apply_fused("ifelse", operands, length(test), ifelse_type(test, yes, no))
  with_attributes(result, operand_attributes(test))
}

takes_both_branches <- function(test) any(test, na.rm = TRUE) && !all(test, na.rm = TRUE)

# In R, a branch that is never taken does not widen the result.
ifelse_type <- function(test, yes, no) {
  types <- c(value_type(yes), value_type(no))
  if (types[[1L]] != types[[2L]] && is_cuda(test)) {
    counts <- native(C_vector_reduce, test, "count")
    types <- types[c(counts$values[[1L]] > 0, counts$values[[1L]] < counts$present)]
  }
  names(storage_names)[[max(1L, match(types, names(storage_names)))]]
}

device_extreme <- function(name) {
  function(..., na.rm = FALSE) { # nolint: object_name_linter.
    operands <- unname(list(...))
    if (!are_for_device(operands) || !is_flag(na.rm) || !recycle_evenly(operands)) {
      return(NULL)
    }
    kept <- operand_attributes(..1)
    if (length(kept) > 0L && length(..1) < max(operand_lengths(operands))) {
      return(NULL)
    }
    fn <- sprintf("%s(%%s,%%s,na.rm=%s)", name, na.rm)
    values <- native(C_vector_operands, operands)
    with_attributes(Reduce(function(a, b) apply_fused(fn, list(a, b)), values), kept)
  }
}

# Each entry of a table is one comparison in the kernel.
longest_fused_table <- 64L

device_in <- function(x, table) {
  if (!is_cuda(x) || length(table) > longest_fused_table) {
    return(NULL)
  }
  table <- fetched(table)
  if (is.factor(x)) {
    table <- c(which(levels(x) %in% table), if (NA_character_ %in% table) NA)
  } else if (!are_for_device(list(x, table))) {
    return(NULL)
  }
  # Unlike `==`, this finds NA and NaN, and tells them apart.
  matches <- "%1$s|isTRUE(%2$s==%3$s)|is.na(%2$s)&is.na(%3$s)&is.nan(%2$s)==is.nan(%3$s)"
  add <- function(found, entry) {
    fn <- if (is.na(entry)) matches else "%s|isTRUE(%s==%s)"
    apply_fused(fn, list(found, x, entry), type = "logical")
  }
  Reduce(add, unique(as.vector(table)), apply_fused("&", list(x, FALSE)))
}
