# Choosing between values: ifelse(), pmin() and pmax().

device_ifelse <- function(test, yes, no) {
  is_on_device <- is_cuda(test) && is_marked(test)
  if (!is_on_device) {
    if (!is.logical(test) || is.object(test)) leave_to_r()
    is_taken <- c(any(test, na.rm = TRUE), !all(test, na.rm = TRUE))
  } else {
    need_plain_vector(test)
    # To find which branches R would evaluate costs a kernel. It shows only if one has an effect, or
    # would widen the result.
    call <- current_attempt()
    is_quiet <- are_quiet(substitute(c(yes, no), call$.frame), call$.caller, length(test)) &&
      typeof(yes) == typeof(no)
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

quiet_functions <- c(
  "(", "+", "-", "*", "/", "^", "==", "!=", "<", "<=", ">", ">=", "&", "|", "!", "abs", "sign",
  "floor", "ceiling", "exp", "is.na", "ifelse", "pmin", "pmax"
)

# Whether the arguments of `call` are formulas of numbers that `env` has at hand, each with 1 or
# `size` elements. A warning of NaNs or overflow is worth a kernel only for a short vector.
are_quiet <- function(call, env, size) {
  is_short <- size <= few_elements
  functions <- if (is_short) quiet_functions else formula_functions
  .Call(C_are_quiet, call, env, size, functions, is_short)
}

formula_functions <- union(
  quiet_functions, names(Filter(function(builtin) !isTRUE(builtin$draws), builtins))
)

# The walker has evaluated the branches that are taken, and gives NA for any other.
add_row(
  "ifelse", device_ifelse, "Choosing",
  is_lazy = TRUE, takes_mark = TRUE, walk = list(
    is_in_order = TRUE, noted_as = "choice",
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

add_row(c("pmin", "pmax"), device_extreme, "Choosing", by_name = TRUE)
