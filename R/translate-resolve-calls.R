# Resolves what a call refers to, and matches the arguments of a built-in.

# The name of the built-in or the syntax that a call refers to, or else the user's function.
resolve_callee <- function(scope, expr) {
  head <- expr[[1L]]
  name <- symbol_text(head)
  if (is.symbol(head) && !is.function(alias_of(scope, name)[["value"]])) {
    return(outside_callee(scope, expr, name))
  }
  callee <- resolve_value(head, scope)[["value"]]
  if (!is.function(callee)) refuse_unsettled(scope, expr, "it calls something that is no function")
  classify_callee(scope$unit, expr, if (is_qualified(head)) called_name(expr) else "", callee)
}

outside_callee <- function(scope, expr, name) {
  if (identical(scope$parameters[[name]], "missing")) resolve_name(scope, expr[[1L]])
  if (identical(scope$parameters[[name]], "given")) scope$unit$passes_over_argument <- TRUE
  # On some path, it may hold a function.
  if (current_definitions(scope, name) %in% c(maybe_unset, mixed_forms)) {
    scope$doubtful_callees <- union(scope$doubtful_callees, name)
  }
  if (is.null(scope$callees[[name]])) {
    binding <- find_binding(scope, name, "function")
    if (is.null(binding$value) && is_variable(scope, name) && !is_translated_name(name)) {
      refuse_unsettled(scope, expr, "`", name, "` is an argument or a variable, and no function")
    }
    scope$callees[[name]] <- classify_callee(scope$unit, expr, name, binding$value)
    binding$builtin <- identical(scope$callees[[name]], name)
    watch_binding(scope, binding)
  }
  scope$callees[[name]]
}

# R evaluates an argument with the name of the function called, and looks further out only if that
# is no function. Evaluating it may fail.
note_passed_over <- function(scope, expr, tree) {
  name <- symbol_text(expr[[1L]])
  if (nzchar(name) && !is.null(scope$parameters[[name]])) {
    tree$passed_over <- c(tree$passed_over, name)
  }
  tree
}

# The names of R's functions that mean the same whatever name they are called by.
value_function_names <- function() c(names(builtins), names(fold_types), names(function_resolvers))

is_translated_name <- function(name) {
  name %in% c(names(syntax_resolvers), value_function_names())
}

classify_callee <- function(unit, expr, name, callee) {
  callee <- original_of(callee)
  if (is_translated_name(name)) {
    # `callee` is NULL where stats is not attached.
    if (is.null(callee) || stands_for_builtin(unit, callee, name)) {
      return(name)
    }
    if (!can_replace_builtin(callee, name)) {
      refuse(
        expr, "`", name, "` has been redefined. Give yours another name, or call ",
        builtin_package(name), "::`", name, "`"
      )
    }
  }
  if (!is.function(callee)) refuse(expr, "there is no function `", name, "`")
  callee_by_value(expr, name, callee)
}

# One of R's functions may be called by another name.
callee_by_value <- function(expr, name, callee) {
  original <- if (is_part_of_r(callee)) name_among(callee, value_function_names())
  if (is.null(original) && is_named_part_of_r(callee, name)) {
    refuse(
      expr, if (nzchar(name)) paste0("`", name, "`") else "it", " is not among the functions in ",
      "?cuda_function. If the function is written for vectors, run as_cuda(f) on device vectors"
    )
  }
  if (is.null(original)) callee else original
}

# A user's own `beta` or `var` is a helper like any other. One that shadows the heart of the
# language is more likely a mistake.
can_replace_builtin <- function(callee, name) {
  basic <- c(
    names(syntax_resolvers), ":", "c", "seq", "seq.int", "seq_len", "sum", "mean",
    "runif", "rnorm", "dnorm", "pnorm", "qnorm", "plogis", "qlogis"
  )
  row <- builtins[[name]]
  (is.null(row) || isTRUE(row$yields)) && !name %in% basic && !is_s4_generic(callee)
}

# Which of R's functions of these `names` is `f`, or NULL.
name_among <- function(f, names) Find(function(name) identical(f, builtin_function(name)), names)

# Unlike a closure that R has made, such as one from make.link(), which is translated from its body.
is_named_part_of_r <- function(callee, name) {
  is.primitive(callee) || (
    is_part_of_r(callee) && nzchar(name) &&
      identical(callee, get0(name, environment(callee), inherits = FALSE))
  )
}

resolve_builtin <- function(scope, expr, row) {
  arguments <- builtin_arguments(expr, row)
  row <- in_given_form(row, names(arguments))
  original <- builtin_function(row$name)
  operands <- if (is.primitive(original)) {
    lapply(arguments, resolve_value, scope)
  } else {
    resolve_lazy_operands(arguments, scope, resolve_value)
  }
  if (compares_text(row, operands)) {
    return(settle_call(scope, expr, row$name, operands))
  }
  Map(check_numbers, operands, arguments)
  if (isTRUE(row$draws)) {
    return(resolve_draws(scope, expr, row, operands, arguments))
  }
  if (any(vapply(operands, is_array_tree, NA))) {
    check_no_assignments(arguments)
    return(elementwise_builtin(row, operands, arguments, expr))
  }
  builtin_tree(row, operands)
}

compares_text <- function(row, operands) {
  row$name %in% c("==", "!=") && any(vapply(operands, function(tree) tree$kind == "settled", NA))
}

builtin_tree <- function(row, operands) {
  if (isTRUE(row$folds) && length(operands) == 1L && operands[[1L]]$kind == "constant") {
    return(constant_tree(suppressWarnings(builtin_function(row$name)(operands[[1L]]$number))))
  }
  new_tree("builtin", row = row, operands = operands)
}

# A built-in's arguments in the order of its signature, with defaults filling any gaps.
builtin_arguments <- function(expr, row) {
  if (!is.null(row$operands)) {
    return(unname(call_arguments(expr, row$operands)))
  }
  if (takes_many(row)) {
    arguments <- call_arguments(expr)
    flags <- sum(is_na_rm(arguments))
    if (flags > 1L || length(arguments) == flags) refuse(expr, "give it values, and one `na.rm`")
    return(arguments)
  }
  given <- match_arguments(expr, row$signature)
  problem <- unfit_arguments(names(given))
  if (!is.null(problem)) refuse(expr, problem)
  parameters <- passed_parameters(row, names(given))
  parameters[names(given)] <- given
  parameters <- parameters[seq_len(max(match(names(given), names(parameters)), row$required))]
  if (any(is_empty_argument(parameters))) refuse(expr, "an argument is missing")
  parameters
}
