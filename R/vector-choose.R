# Choosing between values: the device's side of ifelse(), pmin(), pmax() and %in%. Like all such
# functions, each gives NULL to leave the call to R.

device_ifelse <- function(test, yes, no) {
  if (!is_cuda(test) && !(is.logical(test) && length(test) > 1L)) {
    return(NULL)
  }
  operands <- c(list(test), needed_branches(test, yes, no))
  is_one_type <- typeof(operands[[2L]]) == typeof(operands[[3L]])
  quick <- if (is_cuda(test) && is_one_type) quick_apply("ifelse", operands)
  quick %||% apply_ifelse(test, operands)
}

apply_ifelse <- function(test, operands) {
  is_fit <- native(C_has_device_vector, operands) && all(vapply(operands, holds_numbers, NA))
  if (!is_fit || !is_unclassed_numbers(test) || min(operand_lengths(operands)) == 0) {
    return(NULL)
  }
  result <- apply_fused("ifelse", operands, length(test), ifelse_type(test, operands[-1L]))
  with_attributes(result, operand_attributes(test))
}

# R evaluates only the branches that it takes. For a device vector, finding out costs a kernel.
needed_branches <- function(test, yes, no) {
  if (is_cuda(test)) {
    return(list(yes, no))
  }
  list(if (any(test, na.rm = TRUE)) yes else NA, if (all(test, na.rm = TRUE)) NA else no)
}

# In R, a branch that is never taken does not widen the result.
ifelse_type <- function(test, branches) {
  types <- vapply(branches, value_type, "")
  if (types[[1L]] != types[[2L]] && is_cuda(test)) {
    counts <- native(C_vector_reduce, test, "count")
    types <- types[c(counts$values[[1L]] > 0, counts$values[[1L]] < counts$present)]
  }
  names(storage_names)[[max(1L, match(types, names(storage_names)))]]
}

device_extreme <- function(name) {
  function(..., na.rm = FALSE) { # nolint: object_name_linter.
    operands <- unname(list(...))
    if (!native(C_has_device_vector, operands)) {
      return(NULL)
    }
    result <- if (are_for_device(operands)) fused_extreme(name, operands, na.rm)
    # R would take the mark for a class, and follow other rules.
    result %||% call_on_host(name, c(lapply(operands, fetched), list(na.rm = na.rm)))
  }
}

fused_extreme <- function(name, operands, na_rm) {
  kept <- without_array_names(operand_attributes(operands[[1L]]))
  fits_first <- length(kept) == 0L || length(operands[[1L]]) == max(operand_lengths(operands))
  if (!is_flag(na_rm) || !recycle_evenly(operands) || !fits_first) {
    return(NULL)
  }
  fn <- sprintf("%s(%%s,%%s,na.rm=%s)", name, na_rm)
  values <- native(C_vector_operands, operands)
  with_attributes(Reduce(function(a, b) apply_fused(fn, list(a, b)), values), kept)
}

# Each entry of a table is one comparison in the kernel.
longest_fused_table <- 64L

device_in <- function(x, table) {
  if (!is_cuda(x) || length(x) == 0L || length(table) > longest_fused_table) {
    found <- device_match(x, table)
    return(if (!is.null(found)) !is.na(found))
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
  # In order, so that a kernel serves all tables of one size.
  Reduce(add, sort(unique(as.vector(table)), na.last = TRUE), apply_fused("&", list(x, FALSE)))
}
