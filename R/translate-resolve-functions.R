# Resolves whole functions: their arguments, their defaults and the form of their result.

new_scope <- function(unit, source, outermost = FALSE, is_inlined = FALSE) {
  definition <- source$definition
  check_expression_limits(c(as.list(formals(definition)), list(body(definition))))
  targets <- remembered(function() {
    c(names(formals(definition)), assigned_variables(body(definition)))
  })
  list2env(parent = emptyenv(), list(
    unit = unit, env = environment(definition), saved = source$saved, outermost = outermost,
    defaults = as.list(formals(definition)), is_inlined = is_inlined, local_names = targets,
    reassigned = remembered(function() targets()[duplicated(targets())]),
    size = 0L, reachable = TRUE, in_lazy_operand = is_inlined, loop = NULL, loops = FALSE,
    shape = NULL, stops = FALSE, gives_logical = TRUE, block = NULL, lent = character(),
    in_check = FALSE, asks_length = FALSE, counted = NULL,
    parameters = new_table(), callees = new_table(), assigned = utils::hashtab("address"),
    definitions = new_stack(), current = new_table(), reads = new_stack(integer()),
    aliases = new_stack(), alias_numbers = utils::hashtab(),
    changed_names = new_stack(character()), changed_from = new_stack(integer())
  ))
}

# Resolves a function for a call. `source` is from function_source(), and `call` has:
#   names     those of the arguments that it gives
#   operands  the numbers and local arrays that C++ passes, by the variables that they become
#   forms     theirs
#   aliases   the other arguments, likewise
#   and whether it `is_for_effect`, as is a call of a function that only checks its arguments.
# `asked` gets the value of each operand that the code depends on. `lowerings` is for the next pass.
resolve_body <- function(scope, source, label, call) {
  definition <- source$definition
  asked <- new_table()
  scope$is_for_effect <- isTRUE(call$is_for_effect)
  for (name in call$names) scope$parameters[[name]] <- "given"
  Map(define_parameter, list(scope), names(call$operands), call$operands, call$forms, list(asked))
  copies <- bind_aliases(scope, call$aliases)
  defaults <- resolve_defaults(scope, definition, call$names)
  body <- if (scope$outermost && scope$unit$stage == "first") {
    resolve_first_stage(scope, definition)
  } else {
    resolve_exit(scope, body(definition))
  }
  check_nothing_is_counted(scope)
  check_reads_are_set(scope)
  check_callees_are_sure(scope)
  if (is.null(scope$shape) && !scope$stops) refuse(as.symbol(label), "it never returns")
  if (is.null(scope$shape)) {
    body <- block_tree(list(body, leave_function(scope, NULL, constant_tree(NA))), gives = FALSE)
  }
  list2env(parent = emptyenv(), list(
    label = label, given = as.character(names(call$operands)), defaults = c(copies, defaults),
    body = body, shape = scope$shape, definitions = scope$definitions$above(), loops = scope$loops,
    size = scope$size, changes = scope$reassigned, asked = asked, lowerings = new_table(),
    gives_logical = scope$gives_logical, inferred = FALSE
  ))
}

# A call passes over a variable that holds a number. Whether it may hold a function instead is known
# only once every assignment has been seen.
check_callees_are_sure <- function(scope) {
  for (name in intersect(scope$doubtful_callees, scope$function_names)) {
    refuse(as.name(name), "which function it is depends on the path taken")
  }
}

define_parameter <- function(scope, name, operand, form, asked) {
  force(operand)
  known <- remembered(function() {
    asked[[name]] <- list(known_value(operand))
    asked[[name]][[1L]]
  })
  define_variable(scope, name, form, is_array_tree(operand) && operand$is_logical, known)
}

bind_aliases <- function(scope, aliases) {
  statements <- Map(names(aliases), aliases, f = function(name, tree) {
    if (tree$kind != "record") {
      return(bind_variable(scope, name, tree, as.name(name)))
    }
    set_alias(scope, name, tree)
    list()
  })
  unlist(unname(statements), recursive = FALSE)
}

# Assignments of the defaults that the body can reach, each after those that it refers to. A call
# reaches the default of its own name too, since R would call that if it were a function.
resolve_defaults <- function(scope, definition, given) {
  defaults <- as.list(formals(definition))
  defaults <- defaults[setdiff(names(defaults), c(given, "..."))]
  if (length(defaults) == 0L) {
    return(list())
  }
  is_missing <- is_empty_argument(defaults)
  set_definitions(scope, names(defaults), rep(maybe_unset, length(defaults)))
  list2env(as.list(ifelse(is_missing, "missing", "default")), scope$parameters)
  pending <- list2env(defaults[!is_missing], parent = emptyenv())
  changed <- new_table()
  for (name in assigned_names(body(definition), scope$assigned)) changed[[name]] <- TRUE
  those_in <- function(names, table) Filter(function(name) exists(name, table), names)

  assignments <- new_stack()
  evaluate <- function(name, waiting) {
    default <- pending[[name]]
    if (name %in% waiting) refuse(default, "the default of `", name, "` depends on itself")
    if (length(waiting) > translation_limits[["nesting"]]) refuse_past_limit("nesting")
    if (current_definitions(scope, name) != maybe_unset) {
      return()
    }
    for (other in those_in(used_names(default), pending)) evaluate(other, c(waiting, name))
    if (length(those_in(used_names(default, calls = FALSE), changed)) > 0L) {
      refuse(default, "this default uses a variable that the body assigns to. Compute it there")
    }
    operand <- resolve_lazy_operands(list(default), scope, resolve_value)[[1L]]
    assignments$push(bind_variable(scope, name, operand, default))
  }
  reached <- intersect(names(defaults)[!is_missing], used_names(body(definition)))
  for (name in reached) evaluate(name, character())
  assignments$above()
}

# Resolves the expression that a function ends with.
resolve_exit <- function(scope, expr) {
  tree <- resolve(scope, expr, if (scope$is_for_effect) "effect" else "result")
  if (!scope$reachable) {
    return(tree)
  }
  block_tree(list(tree, leave_function(scope, expr, constant_tree(NA))), gives = FALSE)
}

leave_function <- function(scope, expr, tree, reductions = NULL) {
  is_list <- tree$kind == "list"
  operands <- if (is_list) tree$members else list(tree)
  forms <- lapply(operands, function(operand) form_of(check_numbers(operand, expr), expr))
  shape <- list(is_list = is_list, forms = forms, reductions = reductions)
  if (!is.null(scope$shape) && !identical(shape, scope$shape)) {
    if (!is.null(c(reductions, scope$shape$reductions))) start_again_in_stages(scope)
    refuse(
      expr, "every result of a function must have one form: a number, a vector of one length, or ",
      "a list of those with the same names"
    )
  }
  scope$shape <- shape
  scope$gives_logical <- scope$gives_logical && is_logical_tree(tree)
  scope$reachable <- FALSE
  leave <- new_tree("leave", operands = unname(operands), gives = FALSE)
  if (is_list) after_statements(tree$first, leave, expr) else leave
}
