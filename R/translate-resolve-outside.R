# What the names from outside a translated function refer to.
#
# Each look-up is recorded, for R/function-checks.R to make again before a kernel is reused. So a
# changed number or table takes effect at once, and a changed function is translated again. The
# arguments that are not per element are looked up in the same way, among those of the call.

# Looks `name` up as R would. For a restored function, `saved` stands in for the global environment.
find_binding <- function(scope, name, mode) {
  tryCatch(
    {
      global <- reaches_global(name, scope$env, mode)
      env <- if (global && !is.null(scope$saved)) scope$saved[[mode]] else scope$env
      list(name = name, mode = mode, env = env, value = get0(name, env, mode), global = global)
    },
    error = function(error) refuse(as.symbol(name), conditionMessage(error))
  )
}

# Like R, and unlike get0(), this stops with an error at a missing argument of an enclosing call.
reaches_global <- function(name, env, mode) {
  while (!identical(env, globalenv())) {
    if (identical(env, emptyenv())) {
      return(FALSE)
    }
    if (exists(name, env, inherits = FALSE) && (is.function(get(name, env)) || mode == "any")) {
      return(FALSE)
    }
    env <- parent.env(env)
  }
  TRUE
}

watch_binding <- function(scope, binding) scope$unit$bindings$push(list(binding))

# How to get a value at each call: by evaluating `expr` where `binding` was found, or without one,
# among the call's arguments.
outside_reference <- function(expr, binding = NULL) {
  binding$value <- NULL
  list(
    expr = expr, binding = binding, is_argument = is.null(binding$env),
    key = list(expr, binding$env)
  )
}

derived_reference <- function(reference, ...) {
  outside_reference(as.call(list(...)), reference$binding)
}

# The value now, on which the translation then depends.
pinned_value <- function(unit, reference) {
  if (reference$is_argument) wait_for_call(unit)
  if (is.null(unit$pin_of[[reference$key]])) {
    pin <- c(reference, list(value = read_reference(reference, unit$arguments)))
    utils::sethash(unit$pin_of, reference$key, pin)
    unit$pins$push(list(pin))
  }
  unit$pin_of[[reference$key]][["value"]]
}

# R's own constants, such as `pi`, are written into the source.
resolve_outside_name <- function(scope, symbol) {
  name <- as.character(symbol)
  binding <- find_binding(scope, name, "any")
  if (is.null(binding$value) && !exists(name, binding$env)) {
    refuse(symbol, "`", name, "` is not an argument, and was not found")
  }
  value <- binding$value
  if (!is.na(type_of_scalar(value)) && identical(value, get0(name, baseenv(), inherits = FALSE))) {
    watch_binding(scope, binding)
    return(constant_tree(value))
  }
  scope$unit$outside$push(list(binding[c("name", "mode", "env", "global")]))
  outside_tree(scope, symbol, outside_reference(symbol, binding))
}

# The tree for what `reference` gives, which the function calls `expr`.
outside_tree <- function(scope, expr, reference, is_table = FALSE) {
  unit <- scope$unit
  if (reference$is_argument) wait_for_call(unit)
  value <- read_reference(reference, unit$arguments)
  argument <- argument_name(reference)
  if (is_setting(value)) {
    return(setting_tree(unit, reference))
  }
  if (inherits(value, "error")) refuse(expr, conditionMessage(value))
  if (is.list(value) || is.environment(value)) {
    return(new_tree("outside", reference = reference, argument = argument))
  }
  if (identical(reference$key, unit$lengthened)) value <- rep(value, 2L)
  if (any(is_table, is.na(type_of_scalar(value)), !is.null(argument))) {
    return(table_tree(unit, expr, reference, value))
  }
  capture_tree(unit, expr, reference, type_of_scalar(value))
}

# The name of the argument that a reference is, if it is all of one.
argument_name <- function(reference) {
  if (reference$is_argument && is.symbol(reference$expr)) as.character(reference$expr)
}

setting_tree <- function(unit, reference) {
  value <- pinned_value(unit, reference)
  if (is.function(value) && reference$is_argument) utils::sethash(unit$given_functions, value, TRUE)
  settled_tree(value, argument_name(reference))
}

setting_types <- c("NULL", "character", "closure", "builtin", "special")

is_setting <- function(value) typeof(value) %in% setting_types

# A number that reaches the kernel as a parameter. It has one record, however often it is used, in
# which `member` is its name in C++.
capture_tree <- function(unit, expr, reference, type) {
  if (is.null(unit$capture_of[[reference$key]])) {
    capture <- c(reference, list(type = type, member = unit$new_name(format_code(expr))))
    count <- unit$captures$push(list(capture))
    if (count > translation_limits[["parameters"]]) refuse_past_limit("parameters")
    utils::sethash(unit$capture_of, reference$key, capture)
  }
  new_tree(
    "capture",
    capture = unit$capture_of[[reference$key]], reference = reference,
    known = function() unname(pinned_value(unit, reference))
  )
}

# An array or a matrix that every element sees whole. Its length and dimensions are parameters.
table_tree <- function(unit, expr, reference, value) {
  table <- unit_table(unit, expr, reference, value)
  form <- table$form
  extent <- function(axis) {
    along <- derived_reference(reference, `[[`, as.call(list(dim, reference$expr)), axis)
    capture_tree(unit, call(c("nrow", "ncol")[[axis]], expr), along, "integer")
  }
  measure <- function() pinned_value(unit, derived_reference(reference, length, reference$expr))
  node <- function(fn) {
    add_operation(fn, paste0("e.", table$member), type = table$type, is_object = TRUE)
  }
  array_tree(
    if (form$is_single) 1L else measure,
    items = function(fn) stored_items(fn, node(fn), if (form$is_single) 1L),
    table = c(table, list(node = node)), reference = reference, extent = table$member,
    labels = form$labels, margins = form$margins, dim = if (form$is_matrix) lapply(1:2, extent),
    is_logical = form$type == "logical",
    contents = function() {
      pinned_value(unit, derived_reference(reference, settled_items, reference$expr))
    }
  )
}

# The items of a table, if they could be counts that decide a length. Other data may change at each
# call with no new translation.
settled_items <- function(x) {
  is_plain <- !is.object(x) && !is_cuda(x) && length(x) <= translation_limits[["length"]]
  if (is_plain && (is.numeric(x) || is.logical(x)) && isTRUE(all(x == trunc(x)))) as.vector(x)
}

unit_table <- function(unit, expr, reference, value) {
  if (is.null(unit$table_of[[reference$key]])) {
    form <- table_form(lent_buffer(value))
    if (is.character(form) && reference$is_argument) {
      cur_abort("argument", paste0("`", format_code(expr), "` cannot be seen whole: ", form, "."))
    }
    if (is.character(form)) refuse(expr, form)
    in_double <- form$type == "double" && unit$precision == "float"
    table <- c(reference, list(
      form = form, member = unit$new_name(format_code(expr)),
      type = if (in_double) "real64" else translated_type(form$type)
    ))
    count <- unit$tables$push(list(table))
    if (count > translation_limits[["parameters"]]) refuse_past_limit("parameters")
    utils::sethash(unit$table_of, reference$key, table)
  }
  unit$table_of[[reference$key]]
}

# An argument that is not per element. Before any call, it is taken for an array of doubles.
whole_argument_tree <- function(scope, name) {
  symbol <- as.name(name)
  if (is.null(scope$unit$arguments)) {
    return(table_tree(scope$unit, symbol, outside_reference(symbol), double(2L)))
  }
  outside_tree(scope, symbol, outside_reference(symbol))
}
