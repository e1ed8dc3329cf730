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
#   leave     `operands`, the function's results
#   computed  a number or an effect that brings its own lowering, `compute`
#   the branches, loops and jumps of translate-resolve-flow.R, and the arrays, lists and settled
#   values of translate-resolve-values.R.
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
    } else if (!is.null(syntax_resolvers[[callee]])) {
      syntax_resolvers[[callee]](scope, expr, mode)
    } else if (callee %in% names(fold_types)) {
      resolve_fold(scope, expr, mode, callee)
    } else if (!is.null(function_resolvers[[callee]])) {
      function_resolvers[[callee]](scope, expr, callee)
    } else {
      resolve_builtin(scope, expr, builtins[[callee]])
    }
    tree <- note_passed_over(scope, expr, tree)
  } else {
    tree <- resolve_leaf(scope, expr)
  }
  unit$nesting <- unit$nesting - 1L

  if (!scope$reachable || mode == "effect") {
    return(tree)
  }
  if (!tree$gives) refuse(expr, "it gives NULL where a number is needed")
  if (mode == "result") leave_function(scope, expr, tree) else tree
}

resolve_leaf <- function(scope, expr) {
  if (is.symbol(expr)) {
    resolve_name(scope, expr)
  } else if (!is.na(type_of_scalar(expr))) {
    constant_tree(expr)
  } else if (is_setting(expr)) {
    settled_tree(expr)
  } else {
    refuse(expr, "only single numbers, logical values and text can be used")
  }
}

# These three ask for any value, for a number or an array, and for one number. Each resolves before
# it checks, as an argument left for R to evaluate later would take more of the stack at every
# level.
resolve_value <- function(expr, scope) {
  tree <- resolve(scope, expr)
  if (!scope$reachable) refuse(expr, "it jumps away where a value is needed")
  tree
}

resolve_numbers <- function(expr, scope) {
  tree <- resolve_value(expr, scope)
  check_numbers(tree, expr)
}

resolve_operand <- function(expr, scope) {
  tree <- resolve_value(expr, scope)
  single_tree(tree, expr)
}

check_no_assignments <- function(exprs) {
  for (expr in exprs) {
    if (calls_any(expr, assigning_and_jumping)) {
      refuse(expr, "an argument cannot assign or jump. Do that before the call")
    }
  }
}

# R evaluates the arguments of a closure when, and if, they are used. Only for an expression that
# changes nothing is that the same as evaluating it first.
resolve_lazy_operands <- function(exprs, scope, resolver = resolve_operand) {
  if (!scope$in_lazy_operand) {
    check_no_assignments(exprs)
    scope$in_lazy_operand <- TRUE
    on.exit(scope$in_lazy_operand <- FALSE)
  }
  for (i in seq_along(exprs)) exprs[[i]] <- resolver(exprs[[i]], scope)
  exprs
}

resolve_braces <- function(scope, expr, mode) {
  exprs <- call_arguments(expr)
  count <- length(exprs)
  statements <- vector("list", count)
  for (i in seq_len(count)) {
    statements[[i]] <- resolve(scope, exprs[[i]], if (i == count) mode else "effect")
    if (!scope$reachable) {
      return(block_tree(statements[seq_len(i)], gives = FALSE))
    }
  }
  if (count == 1L) {
    return(statements[[1L]])
  }
  if (count == 0L || mode == "effect") {
    return(block_tree(statements, gives = FALSE))
  }
  after_statements(statements[-count], statements[[count]], expr)
}

resolve_brackets <- function(scope, expr, mode) {
  resolve(scope, call_arguments(expr, 0:1)[1L][[1L]], mode)
}

resolve_return <- function(scope, expr, mode) {
  resolve_exit(scope, call_arguments(expr, 0:1)[1L][[1L]])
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
  "::" = resolve_qualified, "function" = resolve_function_literal, switch = resolve_switch,
  stop = resolve_stop, stopifnot = resolve_stopifnot
)
