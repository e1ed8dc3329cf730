# What is settled before compiling: text, functions as values, and the choices that they make.

# For what an argument of the call could settle. Before any call that is not yet a refusal.
refuse_unsettled <- function(scope, expr, ...) {
  if (scope$unit$takes_arguments) wait_for_call(scope$unit)
  refuse(expr, ...)
}

# Ends a translation that is made before any call, once it needs to know more of the arguments.
wait_for_call <- function(unit) {
  if (is.null(unit$arguments)) {
    cur_abort(c("awaits_call", "argument"), paste(
      "This function's code depends on the values of its arguments. Call it first."
    ))
  }
}

is_settled_tree <- function(tree) tree$kind %in% c("settled", "constant")

settled_value <- function(tree) if (tree$kind == "constant") tree$number else tree$value

# The tree for what R's `f` makes of these values.
settled_result <- function(scope, expr, f, values) {
  value <- tryCatch(
    do.call(f, values, quote = TRUE),
    error = function(error) refuse(expr, sub("[.]$", "", conditionMessage(error)))
  )
  if (!is.numeric(value) && !is.logical(value)) {
    return(settled_tree(value))
  }
  constants <- lapply(as.vector(value), constant_tree)
  if (length(constants) == 1L) constants[[1L]] else combined_tree(constants, expr)
}

# The functions that R itself applies to settled values.
settled_functions <- c(
  "identical", "nchar", "nzchar", "tolower", "toupper", "startsWith", "paste", "paste0", "make.link"
)

resolve_settled_call <- function(scope, expr, name) {
  arguments <- call_arguments(expr)
  settle_call(scope, expr, name, resolve_lazy_operands(arguments, scope, resolve_value))
}

settle_call <- function(scope, expr, name, trees) {
  if (!all(vapply(trees, is_settled_tree, NA))) {
    refuse_unsettled(scope, expr, "it can only be given text and constants")
  }
  settled_result(scope, expr, builtin_function(name), lapply(trees, settled_value))
}

# is.null(), is.function() and is.character().
resolve_kind_test <- function(scope, expr, name) {
  tree <- resolve_lazy_operands(call_arguments(expr, 1L), scope, resolve_value)[[1L]]
  if (name != "is.null" && scope$unit$takes_arguments) wait_for_call(scope$unit)
  constant_tree(tree$kind == "settled" && builtin_function(name)(tree$value))
}

resolve_is_numeric <- function(scope, expr, name) {
  tree <- resolve_lazy_operands(call_arguments(expr, 1L), scope, resolve_value)[[1L]]
  if (!is_number_tree(tree)) {
    return(constant_tree(is.numeric(tree[["value"]])))
  }
  if (is_array_tree(tree)) tree <- fold_tree("first", list(tree), expr)
  computed_tree(is_logical = TRUE, function(fn) {
    add_operation(fn, "is_numeric({1})", lower(tree, fn), "logical")
  })
}

resolve_match_arg <- function(scope, expr, name) {
  parts <- match_arguments(expr, function(arg, choices) NULL)
  choices <- parts$choices
  if (is.null(choices)) {
    default <- scope$defaults[symbol_text(parts$arg)]
    if (is.null(default[[1L]]) || is_empty_argument(default)) refuse(expr, "give it `choices`")
    choices <- default[[1L]]
  }
  trees <- resolve_lazy_operands(list(parts$arg, choices), scope, resolve_value)
  if (!all(vapply(trees, function(tree) tree$kind == "settled", NA))) {
    refuse_unsettled(scope, expr, "it can only be given text")
  }
  values <- lapply(trees, settled_value)
  settled_tree(tryCatch(match.arg(values[[1L]], values[[2L]]), error = function(error) {
    cur_abort("argument", sprintf(
      "`%s` should be one of %s.", format_code(parts$arg), toString(dQuote(values[[2L]], FALSE))
    ))
  }))
}

resolve_match_fun <- function(scope, expr, name) {
  tree <- resolve_value(call_arguments(expr, 1L)[[1L]], scope)
  if (tree$kind == "settled" && is.character(tree$value) && length(tree$value) == 1L) {
    binding <- find_binding(scope, tree$value, "function")
    watch_binding(scope, binding)
    tree <- settled_tree(binding$value)
  }
  if (!is.function(tree[["value"]])) refuse_unsettled(scope, expr, "it finds no function")
  tree
}

# Where the choice is known when the call is made, only that arm is translated.
resolve_switch <- function(scope, expr, mode) {
  arms <- as.list(expr)[-(1:2)]
  if (length(arms) == 0L || is_empty_argument(as.list(expr)[2L])) refuse(expr, "it has no choices")
  tree <- resolve_lazy_operands(list(expr[[2L]]), scope, resolve_value)[[1L]]
  key <- if (tree$kind == "settled") tree$value else known_value(single_tree(tree, expr[[2L]]))
  if (is.null(key) && is_number_tree(tree)) {
    return(resolve_numbered_switch(scope, expr, mode, single_tree(tree, expr[[2L]]), arms))
  }
  chosen <- chosen_arm(key, arms, expr)
  if (is.null(chosen) && mode != "effect") refuse(expr, "it has no choice for ", deparse(key))
  resolve(scope, if (!is.null(chosen)) arms[[chosen]], mode)
}

# Its position among the `arms`, or NULL.
chosen_arm <- function(key, arms, expr) {
  if (!is.atomic(key) || length(key) != 1L) refuse(expr, "its choice must be one string or number")
  numbered <- replace(arms, !is_empty_argument(arms), as.list(which(!is_empty_argument(arms))))
  tryCatch(
    do.call(switch, c(list(EXPR = key), numbered)),
    error = function(error) refuse(expr, conditionMessage(error))
  )
}

resolve_qualified <- function(scope, expr, mode) {
  settled_result(scope, expr, eval, list(expr, baseenv()))
}
