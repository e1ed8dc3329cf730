# Variables and branches.
#
# An R variable can change type, so it has one C++ variable for each type that it takes, and
# `scope$types` says which is current. That is "unset" if some path here gave it no value, and the
# whole list is NULL where no path leads. Where paths meet, each converts to the widest type.

is_reachable <- function(scope) !is.null(scope$types)

variable_name <- function(scope, name, type, declare = TRUE) {
  key <- paste(type, name)
  if (is.null(scope$variables[[key]])) {
    scope$variables[[key]] <- new_name(scope, name)
    if (declare) scope$declared[[type]] <- c(scope$declared[[type]], scope$variables[[key]])
  }
  scope$variables[[key]]
}

read_variable <- function(scope, symbol) {
  name <- as.character(symbol)
  type <- scope$types[[name]]
  if (is.null(type)) {
    return(capture_number(scope, symbol))
  }
  if (type == "unset") {
    if (name %in% scope$absent) {
      cur_abort("argument", sprintf("Argument `%s` is missing, with no default.", name))
    }
    refuse(symbol, "it may have no value here. Assign to it before the `if` or the loop")
  }
  code <- variable_name(scope, name, type)
  flag <- scope$failure_flags[[name]]
  code_value(if (is.null(flag)) code else may_fail(scope, "use", code, flag), type)
}

write_variable <- function(scope, name, value) {
  target <- variable_name(scope, name, value$type)
  emit(scope, sprintf("%s = %s;", target, value$code))
  if (!is.null(scope$failure_flags[[name]])) {
    emit(scope, sprintf("%s = false;", scope$failure_flags[[name]]))
  }
  scope$types[[name]] <- value$type
  code_value(target, value$type)
}

# The names that an expression assigns to, anywhere.
assigned_names <- function(expr) {
  if (!is.call(expr)) {
    return(character())
  }
  parts <- as.list(expr)
  assigns <- called_name(expr) %in% c("<-", "=", "for") && length(parts) > 1L
  inner <- unlist(lapply(parts[vapply(parts, is.call, NA)], assigned_names))
  setdiff(c(if (assigns) symbol_text(parts[[2L]]), inner), "")
}

# A call to a method of the element that marks it as failed where R would stop with an error.
may_fail <- function(scope, method, ...) {
  scope$checks <- scope$checks + 1L
  sprintf("e.%s(%s)", method, toString(c(...)))
}

translate_condition <- function(scope, expr) {
  may_fail(scope, "test", convert_value(translate_operand(scope, expr), "logical")$code)
}

# Where control leaves for a meeting point: the variables' types, and room to convert them.
end_path <- function(scope) {
  if (is_reachable(scope)) list(types = scope$types, block = reserve_block(scope))
}

# The types after `paths` meet. With `partial`, a variable need not be set on all of them.
merge_types <- function(paths, partial = FALSE) {
  tables <- lapply(paths, `[[`, "types")
  names <- unique(unlist(lapply(tables, names)))
  lapply(stats::setNames(nm = as.character(names)), function(name) {
    types <- intersect(unlist(lapply(tables, `[[`, name)), scalar_types)
    everywhere <- all(vapply(tables, function(table) isTRUE(table[[name]] %in% types), NA))
    if (length(types) > 0L && (partial || everywhere)) widest_type(types) else "unset"
  })
}

convert_paths <- function(scope, paths, types) {
  for (path in paths) {
    for (name in intersect(names(path$types), names(types))) {
      from <- path$types[[name]]
      to <- types[[name]]
      if (all(from != to, c(from, to) != "unset")) {
        value <- convert_value(code_value(variable_name(scope, name, from), from), to)
        add_to_block(path$block, sprintf("%s = %s;", variable_name(scope, name, to), value$code))
      }
    }
  }
}

# Translates `arms`, of which the first whose condition holds is run; the last has no condition.
# An arm is an expression, a function that returns its value, or NULL for none.
translate_arms <- function(scope, conditions, arms, mode) {
  outer <- mget(c("block", "types", "statements"), scope)
  translated <- lapply(arms, translate_arm, scope = scope, types = outer$types, mode = mode)
  paths <- Filter(function(arm) !is.null(arm$types), translated)
  scope$block <- outer$block
  scope$types <- if (length(paths) > 0L) merge_types(paths)
  convert_paths(scope, paths, scope$types)

  result <- NULL
  if (mode == "value" && length(paths) > 0L) {
    values <- promote_values(lapply(paths, `[[`, "value"), "logical")
    if (scope$statements == outer$statements) {
      return(conditional_value(conditions, values))
    }
    result <- arms_result(scope, paths, values)
  }
  emit_arms(scope, conditions, lapply(translated, `[[`, "body"))
  result
}

# The arm's `body` and `value`, and the end of its path unless it jumps away.
translate_arm <- function(arm, scope, types, mode) {
  body <- scope$block <- new_block(indent = TRUE)
  scope$types <- types
  value <- if (is.function(arm)) arm() else if (!is.null(arm)) translate(scope, arm, mode)
  c(list(body = body, value = value), end_path(scope))
}

# A variable that each of `paths` sets to its value.
arms_result <- function(scope, paths, values) {
  result <- code_value(new_temporary(scope), values[[1L]]$type, stable = TRUE)
  emit(scope, sprintf("%s %s;", result$type, result$code))
  for (i in seq_along(paths)) {
    add_to_block(paths[[i]]$block, sprintf("%s = %s;", result$code, values[[i]]$code))
  }
  result
}

conditional_value <- function(conditions, values) {
  choices <- vapply(values, bracketed, "", above = "sum")
  code <- paste(c(paste(conditions, "?", utils::head(choices, -1L)), utils::tail(choices, 1L)),
    collapse = " : "
  )
  code_value(code, values[[1L]]$type, "loose", bare = all(vapply(values, `[[`, NA, "bare")))
}

emit_arms <- function(scope, conditions, blocks) {
  openings <- c(sprintf("if (%s) {", conditions), "{")
  openings[-1L] <- paste("} else", openings[-1L])
  for (i in seq_along(blocks)) emit(scope, openings[[i]], blocks[[i]])
  emit(scope, "}")
}

translate_if <- function(scope, expr, mode) {
  parts <- call_arguments(expr, 2:3)
  if (mode != "effect" && length(parts) == 2L) {
    refuse(expr, "without `else` it gives NULL when the condition is false")
  }
  if (mode != "effect" && any(vapply(parts, is.null, NA))) refuse(expr, "it can give NULL")
  condition <- translate_condition(scope, parts[[1L]])
  translate_arms(scope, condition, unname(parts[2:3]), mode)
}

translate_ifelse <- function(scope, expr, mode) {
  parts <- match_arguments(expr, base::ifelse)
  if (length(parts) != 3L) refuse(expr, "it needs `test`, `yes` and `no`")
  test <- pin_value(scope, convert_value(translate_operand(scope, parts$test), "logical"))
  arms <- list(
    function() translate(scope, parts$yes),
    function() translate(scope, parts$no),
    function() literal_value(NA)
  )
  translate_arms(scope, sprintf(c("is_true(%s)", "is_false(%s)"), test$code), arms, "value")
}

translate_short_circuit <- function(scope, expr, operator) {
  parts <- call_arguments(expr, 2L)
  left <- pin_value(scope, convert_value(translate_operand(scope, parts[[1L]]), "logical"))
  decided <- function() literal_value(operator == "|")
  undecided <- function() {
    right <- translate(scope, parts[[2L]])
    if (!is.null(right)) infix_value(operator, left, convert_value(right, "logical"), "logical")
  }
  condition <- sprintf(if (operator == "|") "is_true(%s)" else "is_false(%s)", left$code)
  translate_arms(scope, condition, list(decided, undecided), "value")
}
