# Choosing between values: ifelse(), pmin() and pmax().

device_ifelse <- function(test, yes, no) {
  is_on_device <- is_resident(test) && is_marked(test)
  if (!is_on_device) {
    if (!is.logical(test) || is.object(test)) leave_to_r()
    is_taken <- c(any(test, na.rm = TRUE), !all(test, na.rm = TRUE))
  } else {
    need_plain_vector(test)
    call <- current_attempt()
    is_quiet <- .Call(C_may_take_both, call$.frame, call$.caller)
    is_taken <- if (is_quiet) c(TRUE, TRUE) else taken_branches(test)
  }
  branches <- list(if (is_taken[[1L]]) yes else NA, if (is_taken[[2L]]) no else NA)
  if (!is_on_device && !(any_cuda(branches) && any(vapply(branches, is_marked, NA)))) leave_to_r()
  note_elementwise("ifelse", c(list(test), branches), "choice")
}

taken_branches <- function(test) {
  counts <- native(C_vector_reduce, test, "count")
  c(counts$values[[1L]] > 0, counts$values[[1L]] < counts$present)
}

# For src/formulas.c: those that never warn of doubles, and then all that have no other effect.
quiet_functions <- c(
  "(", "+", "-", "*", "/", "^", "==", "!=", "<", "<=", ">", ">=", "&", "|", "!", "abs", "sign",
  "floor", "ceiling", "exp", "is.na", "ifelse", "pmin", "pmax"
)

formula_functions <- union(
  quiet_functions, names(Filter(function(builtin) !isTRUE(builtin$draws), builtins))
)

# The walker has evaluated the branches that are taken, and gives NA for any other.
add_row(
  "ifelse", device_ifelse, "Choosing",
  is_lazy = TRUE, takes_mark = TRUE, native = "choice", walk = list(
    is_in_order = TRUE,
    implementation = function(...) note_elementwise("ifelse", list(...), "choice")
  )
)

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

add_row(c("pmin", "pmax"), device_extreme, "Choosing", by_name = TRUE, native = "extreme")
