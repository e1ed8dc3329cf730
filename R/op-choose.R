# Choosing between values: ifelse(), pmin() and pmax().

device_ifelse <- function(test, yes, no) {
  if (!is_cuda(test)) {
    if (!is.logical(test) || is.object(test)) leave_to_r()
    is_taken <- c(any(test, na.rm = TRUE), !all(test, na.rm = TRUE))
  } else {
    need_plain_vector(test)
    # To find which branches R would evaluate costs a kernel. It shows only if one has an effect, or
    # would widen the result.
    call <- current_attempt()
    code <- as.list(substitute(c(yes, no), call$.frame))[-1L]
    is_quiet <- is_quiet_code(code, call$.caller, length(test)) && value_type(yes) == value_type(no)
    is_taken <- if (is_quiet) c(TRUE, TRUE) else taken_branches(test)
  }
  branches <- list(if (is_taken[[1L]]) yes else NA, if (is_taken[[2L]]) no else NA)
  if (!is_cuda(test) && !any_cuda(branches)) leave_to_r()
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

# Whether a list of `code` is formulas of numbers that `env` has at hand, each with 1 or `size`
# elements. A warning of NaNs or overflow is worth a kernel only for a short vector.
is_quiet_code <- function(code, env, size, are_operands = FALSE) {
  if (any(is_empty_argument(code))) {
    return(FALSE)
  }
  for (part in code) {
    is_quiet <- if (is.call(part)) {
      is_quiet_function(part[[1L]], env, size) && is_quiet_code(as.list(part)[-1L], env, size, TRUE)
    } else {
      value <- if (is.name(part)) value_at_hand(part, env) else part
      may_overflow <- all(are_operands, size <= few_elements, is.integer(value))
      is_unclassed_numbers(value) && length(value) %in% c(1, size) && !may_overflow
    }
    if (!is_quiet) {
      return(FALSE)
    }
  }
  TRUE
}

is_quiet_function <- function(name, env, size) {
  name <- if (is.name(name)) as.character(name) else ""
  is_known <- name %in% quiet_functions || size > few_elements && !is.null(builtins[[name]]) &&
    !isTRUE(builtins[[name]]$draws)
  callee <- if (is_known) get0(name, env, mode = "function")
  is.primitive(callee) || is_known && (is_part_of_r(callee) || is_part_of_cur(callee))
}

# NULL if to read the variable might run code.
value_at_hand <- function(name, env) {
  home <- defining_env(as.character(name), env)
  if (!is.null(home) && .Call(C_has_value, name, home)) home[[as.character(name)]]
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
