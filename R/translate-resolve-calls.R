# Resolves what a call refers to, and matches the arguments of a built-in.

numbers_only <- "those can only hold numbers. Call the function that you want by its own name"

# The name of the built-in or the syntax that a call refers to, or else the user's function.
resolve_callee <- function(scope, expr) {
  head <- expr[[1L]]
  if (is_qualified(head)) {
    callee <- tryCatch(
      eval(head, baseenv()),
      error = function(error) refuse(expr, conditionMessage(error))
    )
    return(classify_callee(scope$unit, expr, symbol_text(head[[3L]]), callee))
  }
  if (!is.symbol(head)) refuse(expr, "a function must be called by its name")
  name <- as.character(head)
  if (identical(scope$parameters[[name]], "missing")) resolve_name(scope, head)
  if (is.null(scope$callees[[name]])) {
    binding <- find_binding(scope, name, "function")
    if (is.null(binding$value) && is_variable(scope, name) && is.null(builtins[[name]])) {
      refuse(expr, "`", name, "` is an argument or a variable, and ", numbers_only)
    }
    scope$callees[[name]] <- classify_callee(scope$unit, expr, name, binding$value)
    binding$builtin <- identical(scope$callees[[name]], name)
    watch_binding(scope, binding)
  }
  scope$callees[[name]]
}

# R evaluates an argument with the name of the function called, and looks further out only if that
# is no function. None that translates is one, but evaluating it may fail.
note_passed_over <- function(scope, expr, tree) {
  name <- symbol_text(expr[[1L]])
  if (nzchar(name) && !is.null(scope$parameters[[name]])) {
    tree$passed_over <- c(tree$passed_over, name)
  }
  tree
}

classify_callee <- function(unit, expr, name, callee) {
  callee <- original_of(callee)
  if (!is.null(syntax_resolvers[[name]]) || !is.null(builtins[[name]])) {
    # `callee` is NULL where stats is not attached.
    if (is.null(callee) || stands_for_builtin(unit, callee, name)) {
      return(name)
    }
    if (!isTRUE(builtins[[name]]$yields)) {
      refuse(
        expr, "`", name, "` has been redefined. Give yours another name, or call ",
        builtin_package(name), "::`", name, "`"
      )
    }
  }
  if (!is.function(callee)) refuse(expr, "there is no function `", name, "`")
  if (name == "function") refuse(expr, "define that function outside this one")
  if (!is_part_of_r(callee)) {
    return(callee)
  }
  original <- name_among(callee, names(builtins))
  if (is.null(original)) refuse(expr, "`", name, "` is not among the functions in ?cuda_function")
  original
}

# Which of R's functions of these `names` is `f`, or NULL.
name_among <- function(f, names) Find(function(name) identical(f, builtin_function(name)), names)

is_part_of_r <- function(callee) {
  env <- environment(callee)
  is.null(env) ||
    (isNamespace(env) && getNamespaceName(env) %in% c("base", "stats", "utils", "methods"))
}

resolve_builtin <- function(scope, expr, row) {
  arguments <- builtin_arguments(expr, row)
  row <- in_given_form(row, names(arguments))
  original <- builtin_function(row$name)
  operands <- if (is.primitive(original)) {
    lapply(arguments, resolve_operand, scope)
  } else {
    resolve_lazy_operands(arguments, scope)
  }
  if (isTRUE(row$folds) && length(operands) == 1L && operands[[1L]]$kind == "constant") {
    return(constant_tree(suppressWarnings(original(operands[[1L]]$number))))
  }
  if (isTRUE(row$draws)) {
    if (!isTRUE(operands[[1L]]$number == 1)) {
      refuse(expr, "draw one number at a time, with ", row$name, "(1)")
    }
    operands <- operands[-1L]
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
