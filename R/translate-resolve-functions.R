# Resolves whole functions: their arguments, their defaults and the form of their result.

new_scope <- function(unit, source, outermost) {
  list2env(parent = emptyenv(), list(
    unit = unit, env = environment(source$definition), saved = source$saved, outermost = outermost,
    size = 0L, reachable = TRUE, in_lazy_operand = FALSE, loop = NULL, loops = FALSE, shape = NULL,
    parameters = new_table(), callees = new_table(), assigned = utils::hashtab("address"),
    definitions = new_stack(), current = new_table(), reads = new_stack(integer()),
    changed_names = new_stack(character()), changed_from = new_stack(integer())
  ))
}

# Resolves `callee` for a call that gives the arguments named in `given`, unless that is done.
# `source` is from function_source().
resolve_function <- function(unit, callee, source, label, given, outermost = FALSE) {
  if (is.null(unit$helpers[[callee]])) {
    utils::sethash(unit$helpers, callee, list2env(list(active = FALSE, by_given = new_table())))
  }
  helper <- unit$helpers[[callee]]
  key <- paste(c("given", match(given, names(formals(source$definition)))), collapse = " ")
  if (is.null(helper$by_given[[key]])) {
    helper$active <- TRUE
    resolved <- resolve_body(new_scope(unit, source, outermost), source$definition, label, given)
    helper$by_given[[key]] <- resolved
    helper$active <- FALSE
  }
  helper$by_given[[key]]
}

# The arguments given are the first definitions. `lowerings` is for the next pass.
resolve_body <- function(scope, definition, label, given) {
  check_expression_limits(c(as.list(formals(definition)), list(body(definition))))
  for (name in given) {
    scope$parameters[[name]] <- "given"
    define_variable(scope, name)
  }
  defaults <- resolve_defaults(scope, definition, given)
  body <- resolve(scope, body(definition), "result")
  check_reads_are_set(scope)
  if (is.null(scope$shape)) refuse(as.symbol(label), "it never returns")
  list2env(parent = emptyenv(), list(
    label = label, given = given, defaults = defaults, body = body, shape = scope$shape,
    definitions = scope$definitions$above(), loops = scope$loops, size = scope$size,
    lowerings = new_table(), inferred = FALSE
  ))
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
    operand <- resolve_lazy_operands(list(default), scope)[[1L]]
    assignments$push(list(assignment_tree(scope, name, operand)))
  }
  reached <- intersect(names(defaults)[!is_missing], used_names(body(definition)))
  for (name in reached) evaluate(name, character())
  assignments$above()
}

resolve_helper_call <- function(scope, expr, mode, callee) {
  source <- function_source(callee, scope$saved)
  if (isTRUE(scope$unit$helpers[[callee]]$active)) {
    refuse(expr, "it is recursive. Write it as a loop")
  }
  if ("..." %in% names(formals(source$definition))) refuse(expr, "that function takes `...`")
  operands <- resolve_lazy_operands(match_arguments(expr, source$definition), scope)
  resolved <- resolve_function(
    scope$unit, callee, source, called_name(expr), as.character(names(operands))
  )
  call <- new_tree("call", callee = resolved, operands = unname(operands))
  if (!resolved$shape$is_list) {
    return(call)
  }
  if (mode != "result") refuse(expr, "it gives a list, which can only be the function's result")
  leave_with_shape(scope, expr, resolved$shape)
  new_tree("leave", operands = list(call), passes_list = TRUE, gives = FALSE)
}

leave_function <- function(scope, expr, operands, is_list = FALSE, reduction = NULL) {
  leave_with_shape(scope, expr, list(
    is_list = is_list, labels = names(operands), n = length(operands), reduction = reduction
  ))
  new_tree("leave", operands = unname(operands), gives = FALSE)
}

leave_with_shape <- function(scope, expr, shape) {
  if (!is.null(scope$shape) && !identical(shape, scope$shape)) {
    refuse(
      expr, "every result of a function must have one form: a number, a list with the same ",
      "names, or the same reduction"
    )
  }
  scope$shape <- shape
  scope$reachable <- FALSE
}
