# Choosing between values: ifelse(), pmin() and pmax().

device_ifelse <- function(test, yes, no) {
  if (!is_cuda(test)) {
    if (!is.logical(test) || is.object(test)) leave_to_r()
    # R evaluates only the branches that it takes.
    branches <- list(
      if (any(test, na.rm = TRUE)) yes else NA, if (all(test, na.rm = TRUE)) NA else no
    )
    if (!any_cuda(branches)) leave_to_r()
  } else {
    need_plain_vector(test)
    branches <- without_untaken(test, list(yes, no))
  }
  note_elementwise("ifelse", c(list(test), branches), "choice")
}

# In R, a branch that is never taken does not widen the result. Finding that out costs a kernel.
without_untaken <- function(test, branches) {
  if (value_type(branches[[1L]]) != value_type(branches[[2L]])) {
    counts <- native(C_vector_reduce, test, "count")
    branches[c(counts$values[[1L]] == 0, counts$values[[1L]] == counts$present)] <- list(NA)
  }
  branches
}

add_row("ifelse", device_ifelse, "Choosing", is_lazy = TRUE, takes_mark = TRUE)

device_extreme <- function(name) {
  usages <- paste0(name, "(.,.,na.rm=", c(FALSE, TRUE), ")")
  function(..., na.rm = FALSE) { # nolint: object_name_linter.
    operands <- unname(list(...))
    need_numbers(operands)
    need_flag(na.rm)
    if (length(operands) == 1L) {
      return(operands[[1L]])
    }
    if (length(operands) > 2L) {
      lengths <- operand_lengths(operands)
      need(all(max(lengths) %% lengths == 0), "the longest length is not a multiple of the others")
      rest <- lapply(on_one_device(operands)[-1L], recycled, max(lengths))
      pair <- function(a, b) apply_to_elements(usages[[1L + na.rm]], a, b)
      operands <- list(operands[[1L]], Reduce(pair, rest))
    }
    note_elementwise(usages[[1L + na.rm]], operands, "extreme")
  }
}

add_row(c("pmin", "pmax"), device_extreme, "Choosing", by_name = TRUE)
