# What the names in a translated function refer to, and whether they still do.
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

watch_binding <- function(scope, binding) {
  scope$unit$bindings <- c(scope$unit$bindings, list(binding))
}

# The name of the built-in that a call refers to, or else the user's function.
resolve_callee <- function(scope, expr) {
  head <- expr[[1L]]
  if (is_qualified(head)) {
    callee <- tryCatch(
      eval(head, baseenv()),
      error = function(error) refuse(expr, conditionMessage(error))
    )
    return(classify_callee(expr, symbol_text(head[[3L]]), callee))
  }
  if (!is.symbol(head)) refuse(expr, "a function must be called by its name")
  name <- as.character(head)
  # R evaluates an argument of this name, and looks further out only if it is not a function. None
  # that translates is one, but it may be missing, or fail.
  if (name %in% c(scope$absent, names(scope$failure_flags))) translate(scope, head, "effect")
  if (is.null(scope$callees[[name]])) {
    binding <- find_binding(scope, name, "function")
    if (is.null(binding$value) && !is.null(scope$types[[name]]) && !name %in% builtin_names) {
      refuse(expr, "`", name, "` is an argument or a variable, and ", numbers_only)
    }
    scope$callees[[name]] <- classify_callee(expr, name, binding$value)
    binding$builtin <- identical(scope$callees[[name]], name)
    watch_binding(scope, binding)
  }
  scope$callees[[name]]
}

numbers_only <- "those can only hold numbers. Call the function that you want by its own name"

is_qualified <- function(head) {
  is.call(head) && symbol_text(head[[1L]]) == "::" && length(head) == 3L
}

# The name that a call is made by, without its package.
called_name <- function(expr) {
  head <- expr[[1L]]
  symbol_text(if (is_qualified(head)) head[[3L]] else head)
}

# The names that evaluating `expr` can look up: those of variables and, with `calls`, of functions.
used_names <- function(expr, calls = TRUE) {
  names <- character()
  level <- list(expr)
  while (length(level) > 0L) {
    names <- union(names, vapply(level, symbol_text, ""))
    level <- do.call(c, lapply(unname(level[vapply(level, is.call, NA)]), function(call) {
      parts <- as.list(call)[-1L]
      if (called_name(call) == "$") parts <- utils::head(parts, 1L)
      if (calls && is.symbol(call[[1L]])) c(call[[1L]], parts) else parts
    }))
  }
  names
}

classify_callee <- function(expr, name, callee) {
  known <- c(syntax_names, builtin_names)
  if (name %in% known) {
    # `callee` is NULL where stats is not attached.
    if (!is.null(callee) && !identical(callee, builtin_function(name))) {
      refuse(
        expr, "`", name, "` has been redefined. Give yours another name, or call ",
        builtin_package(name), "::`", name, "`"
      )
    }
    return(name)
  }
  if (!is.function(callee)) refuse(expr, "there is no function `", name, "`")
  if (name == "function") refuse(expr, "define that function outside this one")
  if (is_part_of_r(callee)) {
    original <- Find(function(other) identical(callee, builtin_function(other)), builtin_names)
    if (is.null(original)) refuse(expr, "`", name, "` is not among the functions in ?cuda_function")
    return(original)
  }
  callee
}

is_part_of_r <- function(callee) {
  env <- environment(callee)
  is.null(env) ||
    (isNamespace(env) && getNamespaceName(env) %in% c("base", "stats", "utils", "methods"))
}

# A number from outside the function: `rate`, `model$rate` or `theta[2]`. It reaches the kernel as a
# parameter, except that R's own constants, such as `pi`, are written into the source.
capture_number <- function(scope, expr) {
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
    return(literal_value(number))
  }
  unit <- scope$unit
  key <- list(expr, binding$env)
  capture <- Find(function(known) identical(known$key, key), unit$captures)
  if (is.null(capture)) {
    member <- new_name(unit, paste(deparse(expr), collapse = ""))
    capture <- list(key = key, expr = expr, binding = binding, type = type, member = member)
    unit$captures <- c(unit$captures, list(capture))
    if (length(unit$captures) > translation_limits[["parameters"]]) refuse_past_limit("parameters")
  }
  code_value(paste0("e.", capture$member), type, stable = TRUE)
}

captured_root <- function(scope, expr, whole) {
  if (is.symbol(expr) && is.null(scope$types[[as.character(expr)]])) {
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
  envs <- lapply(bindings, `[[`, "env")
  lapply(unique(envs), function(env) {
    group <- bindings[vapply(envs, identical, NA, env)]
    names <- vapply(group, `[[`, "", "name")
    modes <- vapply(group, `[[`, "", "mode")
    first <- !duplicated(paste(names, modes))
    values <- stats::setNames(lapply(group, `[[`, "value"), names)
    list(env = env, names = names[first], modes = modes[first], values = values[first])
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
