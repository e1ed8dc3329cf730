# What the names from outside a translated function refer to, and whether they still do.
#
# Each look-up is recorded. Before a kernel is reused the records are checked, so a changed number
# takes effect at once and a changed function is translated again.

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

# A number from outside the function: `rate`, `model$rate` or `theta[2]`. It reaches the kernel as a
# parameter, except that R's own constants, such as `pi`, are written into the source.
resolve_capture <- function(scope, expr) {
  name <- captured_root(scope, expr, expr)
  binding <- find_binding(scope, name, "any")
  if (is.null(binding$value)) refuse(expr, "`", name, "` is not an argument, and was not found")
  number <- read_capture(expr, binding$env)
  if (is.function(number)) {
    refuse(expr, "it is a function, used as an argument or a variable, and ", numbers_only)
  }
  type <- type_of_scalar(number)
  if (is.na(type)) {
    refuse(expr, "it is not a single plain number. Pass a vector or a buffer as an argument")
  }
  if (is.symbol(expr) && identical(number, get0(name, baseenv(), inherits = FALSE))) {
    watch_binding(scope, binding)
    return(constant_tree(number))
  }
  new_tree("capture", capture = unit_capture(scope$unit, expr, binding, type))
}

# The one record of a captured number, however often it is used. `member` is its name in C++.
unit_capture <- function(unit, expr, binding, type) {
  key <- list(expr, binding$env)
  if (is.null(unit$capture_of[[key]])) {
    member <- unit$new_name(format_code(expr))
    capture <- list(expr = expr, binding = binding, type = type, member = member)
    count <- unit$captures$push(list(capture))
    if (count > translation_limits[["parameters"]]) refuse_past_limit("parameters")
    utils::sethash(unit$capture_of, key, capture)
  }
  unit$capture_of[[key]]
}

captured_root <- function(scope, expr, whole) {
  if (is.symbol(expr) && !is_variable(scope, as.character(expr))) {
    return(as.character(expr))
  }
  accessor <- if (is.call(expr)) resolve_callee(scope, expr)
  parts <- if (is.character(accessor) && accessor %in% c("$", "[", "[[")) call_arguments(expr)
  if (length(parts) < 2L) {
    refuse(whole, "only an object from outside the function can be indexed")
  }
  if (accessor != "$" && !all(vapply(parts[-1L], is_constant_index, NA, scope))) {
    refuse(
      whole, "an object can only be indexed by a constant written out, such as 2 or \"a\". ",
      "Take the element outside the function, and use it by name or pass it as an argument"
    )
  }
  captured_root(scope, parts[[1L]], whole)
}

# R parses -2 as a call.
is_constant_index <- function(index, scope) {
  is_negated <- is.call(index) && length(index) == 2L && symbol_text(index[[1L]]) == "-"
  is.atomic(if (is_negated && identical(resolve_callee(scope, index), "-")) index[[2L]] else index)
}

read_capture <- function(expr, env) tryCatch(eval(expr, env), error = function(error) NULL)

# Groups the recorded look-ups, so that each environment is searched by one call.
binding_checks <- function(bindings) {
  group_of <- utils::hashtab("address")
  groups <- vapply(bindings, function(binding) {
    if (is.null(group_of[[binding$env]])) utils::sethash(group_of, binding$env, length(group_of))
    group_of[[binding$env]]
  }, 0)
  lapply(unname(split(bindings, as.integer(groups))), function(group) {
    names <- vapply(group, `[[`, "", "name")
    modes <- vapply(group, `[[`, "", "mode")
    first <- !duplicated(paste(names, modes))
    values <- stats::setNames(lapply(group, `[[`, "value"), names)
    list(env = group[[1L]]$env, names = names[first], modes = modes[first], values = values[first])
  })
}

# The captured numbers as they are now, or NULL if the translation no longer holds.
current_captures <- function(translation) {
  for (check in translation$checks) {
    now <- mget(check$names, check$env, check$modes, ifnotfound = list(NULL), inherits = TRUE)
    if (!identical(now, check$values)) {
      return(NULL)
    }
  }
  if (length(translation$captures) == 0L) {
    return(list())
  }
  numbers <- lapply(translation$captures, function(one) read_capture(one$expr, one$binding$env))
  if (identical(vapply(numbers, type_of_scalar, ""), translation$capture_types)) numbers
}
