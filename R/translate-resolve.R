# The first pass: gives every name in an expression its meaning, and refuses what has none here.
#
# It returns a tree of lists, each with a `kind`:
#   constant  `number`
#   capture   `capture`, a number from outside the function
#   read      `definition`, the assignments to variable `name` that can reach this point
#   assign    `operand`, which becomes `definition` of variable `name`
#   block     `statements`, of which the last gives the value
#   builtin   `row` of the table of built-ins, and its `operands`
#   call      `callee`, another resolved function, and its `operands`
#   leave     `operands`, the function's results; with `passes_list`, one call that gives them
#   and the branches, loops and jumps of translate-resolve-flow.R.
# `gives` says whether a tree has a value. Code that no path reaches is left out, unread.
#
# A `scope` is the function being resolved. An expression is resolved in a `mode`: for its "value",
# for its "effect", or as the "result" of its function.

new_tree <- function(kind, ..., gives = TRUE) list(kind = kind, gives = gives, ...)

constant_tree <- function(number) new_tree("constant", number = number)

resolve <- function(scope, expr, mode = "value") {
  unit <- scope$unit
  scope$size <- scope$size + 1L
  add_to_size(unit, 1L)
  unit$nesting <- unit$nesting + 1L
  if (unit$nesting > translation_limits[["nesting"]]) refuse_past_limit("nesting")

  if (is.call(expr)) {
    callee <- resolve_callee(scope, expr)
    tree <- if (is.function(callee)) {
      resolve_helper_call(scope, expr, mode, callee)
    } else if (is.null(syntax_resolvers[[callee]])) {
      resolve_builtin(scope, expr, builtins[[callee]])
    } else {
      syntax_resolvers[[callee]](scope, expr, mode)
    }
    tree <- note_passed_over(scope, expr, tree)
  } else if (is.symbol(expr)) {
    tree <- resolve_name(scope, expr)
  } else if (!is.na(type_of_scalar(expr))) {
    tree <- constant_tree(expr)
  } else {
    refuse(expr, "only single numbers and logical values can be used")
  }
  unit$nesting <- unit$nesting - 1L

  if (!scope$reachable || mode == "effect") {
    return(tree)
  }
  if (!tree$gives) refuse(expr, "it gives NULL where a number is needed")
  if (mode == "result") leave_function(scope, expr, list(tree)) else tree
}

resolve_operand <- function(expr, scope) {
  tree <- resolve(scope, expr)
  if (!scope$reachable) refuse(expr, "it jumps away where a value is needed")
  tree
}

# R evaluates the arguments of a closure when, and if, they are used. Only for an expression that
# changes nothing is that the same as evaluating it first.
resolve_lazy_operands <- function(exprs, scope) {
  if (!scope$in_lazy_operand) {
    for (expr in exprs) {
      if (any(all.names(expr) %in% c("<-", "=", "for", "return", "break", "next"))) {
        refuse(expr, "an argument cannot assign or jump. Do that before the call")
      }
    }
    scope$in_lazy_operand <- TRUE
    on.exit(scope$in_lazy_operand <- FALSE)
  }
  for (i in seq_along(exprs)) exprs[[i]] <- resolve_operand(exprs[[i]], scope)
  exprs
}

resolve_braces <- function(scope, expr, mode) {
  exprs <- call_arguments(expr)
  count <- length(exprs)
  statements <- vector("list", count)
  for (i in seq_len(count)) {
    statements[[i]] <- resolve(scope, exprs[[i]], if (i == count) mode else "effect")
    if (!scope$reachable) {
      return(new_tree("block", statements = statements[seq_len(i)], gives = FALSE))
    }
  }
  if (count == 1L) {
    return(statements[[1L]])
  }
  new_tree("block", statements = statements, gives = count > 0L && statements[[count]]$gives)
}

resolve_brackets <- function(scope, expr, mode) resolve(scope, call_arguments(expr, 1L)[[1L]], mode)

resolve_return <- function(scope, expr, mode) resolve_brackets(scope, expr, "result")

resolve_assignment <- function(scope, expr, mode) {
  arguments <- call_arguments(expr, 2L)
  if (!is.symbol(arguments[[1L]])) refuse(expr, "only a plain variable can be assigned to")
  operand <- resolve(scope, arguments[[2L]])
  if (scope$reachable) assignment_tree(scope, as.character(arguments[[1L]]), operand) else operand
}

resolve_list <- function(scope, expr, mode) {
  if (mode != "result") refuse(expr, "a list can only be the function's result")
  arguments <- call_arguments(expr)
  if (length(arguments) == 0L) refuse(expr, "the result is empty")
  operands <- lapply(arguments, resolve_operand, scope)
  leave_function(scope, expr, operands, is_list = TRUE)
}

# sum(), mean(), min() and max(): over all elements when round the result; of several values, within
# one element.
resolve_summary <- function(scope, expr, mode) {
  name <- resolve_callee(scope, expr)
  arguments <- call_arguments(expr)
  is_flag <- is_na_rm(arguments)
  if (sum(!is_flag) > 1L && !is.null(builtins[[name]])) {
    return(resolve_builtin(scope, expr, builtins[[name]]))
  }
  if (sum(!is_flag) != 1L || sum(is_flag) > 1L) refuse(expr, "give it one value, and `na.rm`")
  if (mode != "result" || !scope$outermost) {
    refuse(
      expr, "the function sees one element at a time, so ", name, "() can only enclose its whole ",
      "result. Compute this first, and pass it as an argument"
    )
  }
  na_rm <- if (any(is_flag)) resolve_operand(arguments[["na.rm"]], scope)$number else FALSE
  if (!isTRUE(na_rm) && !isFALSE(na_rm)) refuse(expr, "write `na.rm` as TRUE or FALSE")
  operand <- resolve_operand(arguments[!is_flag][[1L]], scope)
  leave_function(scope, expr, list(operand), reduction = list(name = name, na_rm = na_rm))
}

resolve_element <- function(scope, expr, mode) resolve_capture(scope, expr)

refuse_vector <- function(scope, expr, mode) {
  refuse(expr, "it makes a vector, which can only be the sequence of a `for` loop")
}

# The calls that do more than compute a number from their operands. R reads this file after the
# other translate-resolve files, so their functions can be named here.
syntax_resolvers <- list(
  "{" = resolve_braces, "(" = resolve_brackets, invisible = resolve_brackets,
  "<-" = resolve_assignment, "=" = resolve_assignment,
  "if" = resolve_if, ifelse = resolve_ifelse,
  "&&" = resolve_short_circuit, "||" = resolve_short_circuit,
  "for" = resolve_for, "while" = resolve_while, "repeat" = resolve_repeat,
  "break" = resolve_jump, "next" = resolve_jump, "return" = resolve_return, list = resolve_list,
  "$" = resolve_element, "[" = resolve_element, "[[" = resolve_element,
  sum = resolve_summary, mean = resolve_summary, min = resolve_summary, max = resolve_summary,
  ":" = refuse_vector, seq = refuse_vector, seq.int = refuse_vector, seq_len = refuse_vector,
  c = refuse_vector
)
