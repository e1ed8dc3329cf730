# Translates each R function into a C++ function, once for each set of argument types.

new_scope <- function(unit, definition, saved, outermost) {
  list2env(list(
    unit = unit, env = environment(definition), saved = saved, outermost = outermost,
    block = new_block(indent = TRUE), types = list(), loop = NULL, exits = list(),
    names = character(), variables = list(), declared = list(), failure_flags = list(),
    callees = list(), absent = character(), statements = 0L, temporaries = 0L, checks = 0L,
    random = FALSE, loops = FALSE
  ))
}

# Adds `definition` to the unit and describes the C++ function. `types` names the arguments given;
# those in `deferred` are followed by a flag that says whether computing them failed.
translate_function <- function(unit, definition, label, types, saved,
                               deferred = character(), outermost = FALSE) {
  check_expression_limits(c(as.list(formals(definition)), list(body(definition))))
  scope <- new_scope(unit, definition, saved, outermost)
  parameters <- "context& e"
  for (name in names(types)) {
    scope$types[[name]] <- types[[name]]
    variable <- variable_name(scope, name, types[[name]], declare = FALSE)
    parameters <- c(parameters, paste(types[[name]], variable))
    if (name %in% deferred) {
      scope$failure_flags[[name]] <- new_name(scope, name, "_failed")
      parameters <- c(parameters, paste("bool", scope$failure_flags[[name]]))
    }
  }

  unit$active <- c(unit$active, definition)
  translate_defaults(scope, definition)
  translate(scope, body(definition), "result")
  unit$active <- utils::head(unit$active, -1L)

  instance <- finish_results(scope, label)
  instance$name <- new_name(unit, label, "_fn")
  instance$can_fail <- scope$checks > 0L
  instance$random <- scope$random
  declarations <- sprintf("%s %s;", names(scope$declared), vapply(scope$declared, toString, ""))
  lines <- render_block(scope$block)
  if (scope$loops && !startsWith(utils::tail(lines, 1L), "  return ")) {
    lines <- c(lines, "  return {};  // reached only by an element that has failed")
  }
  unit$definitions <- c(
    unit$definitions, instance$struct,
    sprintf("CUR_FUNCTION %s %s(%s) {", instance$type, instance$name, toString(parameters)),
    indent_lines(declarations), drop_empty_else(lines), "}", ""
  )
  instance
}

drop_empty_else <- function(lines) {
  empty <- endsWith(lines, "} else {") & paste(c(lines[-1L], ""), "else {") == lines
  lines[!empty]
}

# Evaluates the defaults that the body can reach, each after those that it refers to. A call reaches
# the default of its own name too, since R would call that if it were a function.
translate_defaults <- function(scope, definition) {
  defaults <- as.list(formals(definition))
  defaults <- defaults[setdiff(names(defaults), c(names(scope$types), "..."))]
  scope$types[names(defaults)] <- "unset"
  scope$absent <- names(defaults)[is_empty_argument(defaults)]
  pending <- setdiff(names(defaults), scope$absent)
  changed <- assigned_names(body(definition))

  evaluate <- function(name, waiting) {
    default <- defaults[[name]]
    if (name %in% waiting) refuse(default, "the default of `", name, "` depends on itself")
    if (length(waiting) > translation_limits[["nesting"]]) refuse_past_limit("nesting")
    if (scope$types[[name]] != "unset") {
      return()
    }
    for (other in intersect(used_names(default), pending)) evaluate(other, c(waiting, name))
    if (any(used_names(default, calls = FALSE) %in% changed)) {
      refuse(default, "this default uses a variable that the body assigns to. Compute it there")
    }
    argument <- translate_lazy_argument(scope, default)
    write_variable(scope, name, argument$value)
    if (!is.null(argument$flag)) scope$failure_flags[[name]] <- argument$flag
  }
  for (name in intersect(pending, used_names(body(definition)))) evaluate(name, character())
}

# The argument's value and, if computing it can fail, the name of a flag that says whether it did.
translate_lazy_argument <- function(scope, expr) {
  check_lazy_argument(expr)
  checks <- scope$checks
  before <- reserve_block(scope)
  value <- translate_operand(scope, expr)
  if (scope$checks == checks) {
    return(list(value = value))
  }
  outer <- new_temporary(scope)
  add_to_block(before, sprintf("const bool %s = e.suspend();", outer))
  value <- pin_value(scope, value)
  flag <- new_temporary(scope)
  emit(scope, sprintf("bool %s = e.resume(%s);", flag, outer))
  list(value = value, flag = flag)
}

translate_user_call <- function(scope, expr, mode, callee) {
  source <- function_source(callee, scope$saved)
  if (any(vapply(scope$unit$active, identical, NA, source$definition))) {
    refuse(expr, "it is recursive. Write it as a loop")
  }
  if ("..." %in% names(formals(source$definition))) refuse(expr, "that function takes `...`")
  exprs <- match_arguments(expr, source$definition)
  arguments <- list()
  for (name in names(exprs)) arguments[[name]] <- translate_lazy_argument(scope, exprs[[name]])
  types <- vapply(arguments, function(argument) argument$value$type, "")
  deferred <- names(Filter(function(argument) !is.null(argument$flag), arguments))

  key <- list(source, types, deferred)
  instance <- Find(function(known) identical(known$key, key), scope$unit$instances)
  if (is.null(instance)) {
    label <- utils::tail(as.character(expr[[1L]]), 1L)
    instance <- translate_function(
      scope$unit, source$definition, label, types, source$saved, deferred
    )
    scope$unit$instances <- c(scope$unit$instances, list(c(instance, list(key = key))))
  }
  scope$checks <- scope$checks + instance$can_fail
  codes <- unlist(lapply(arguments, function(argument) c(argument$value$code, argument$flag)))
  value <- code_value(sprintf("%s(%s)", instance$name, toString(c("e", codes))), instance$type)
  if (instance$random) value <- draw_in_order(scope, value)
  if (instance$is_list) pass_on_list(scope, expr, mode, value, instance) else value
}

# Random draws become statements, so that they are made in the same order by every compiler.
draw_in_order <- function(scope, value) {
  scope$random <- scope$unit$random <- TRUE
  pin_value(scope, value)
}

pass_on_list <- function(scope, expr, mode, value, instance) {
  if (mode != "result") refuse(expr, "it gives a list, which can only be the function's result")
  members <- paste0(pin_value(scope, value)$code, ".", instance$members)
  values <- stats::setNames(Map(code_value, members, instance$types), instance$labels)
  leave_function(scope, expr, values, is_list = TRUE)
}

# The `return` itself is written once the types of all the function's results are known.
leave_function <- function(scope, expr, values, is_list = FALSE, reduction = NULL) {
  shape <- list(
    is_list = is_list, labels = names(values), n = length(values), reduction = reduction
  )
  if (length(scope$exits) > 0L && !identical(shape, scope$exits[[1L]]$shape)) {
    refuse(
      expr, "every result of a function must have one form: a number, a list with the same ",
      "names, or the same reduction"
    )
  }
  block <- new_block()
  emit(scope, block)
  scope$exits <- c(scope$exits, list(list(block = block, values = values, shape = shape)))
  scope$types <- NULL
  NULL
}

finish_results <- function(scope, label) {
  if (length(scope$exits) == 0L) refuse(as.symbol(label), "it never returns")
  result <- scope$exits[[1L]]$shape
  result$types <- vapply(seq_len(result$n), function(i) {
    widest_type(vapply(scope$exits, function(exit) exit$values[[i]]$type, ""))
  }, "")
  for (exit in scope$exits) {
    codes <- toString(value_codes(Map(convert_value, exit$values, result$types)))
    add_to_block(exit$block, sprintf(if (result$is_list) "return {%s};" else "return %s;", codes))
  }
  if (!result$is_list) {
    return(c(result, list(type = result$types)))
  }
  owner <- new.env()
  labels <- if (is.null(result$labels)) character(result$n) else result$labels
  result$members <- vapply(labels, new_name, "", owner = owner, USE.NAMES = FALSE)
  result$type <- new_name(scope$unit, label, "_result")
  result$struct <- c(
    sprintf("struct %s {", result$type), sprintf("  %s %s;", result$types, result$members), "};", ""
  )
  result
}
