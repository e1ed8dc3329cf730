# Resolves calls of the user's own functions.

resolve_helper_call <- function(scope, expr, mode, callee) {
  unit <- scope$unit
  # A function that is an argument of the call belongs to this session, and sees its globals.
  saved <- if (is.null(unit$given_functions[[callee]])) scope$saved
  source <- function_source(translatable_form(callee), saved)
  if ("..." %in% names(formals(source$definition))) refuse(expr, "that function takes `...`")
  if (is.null(unit$helpers[[callee]])) {
    utils::sethash(unit$helpers, callee, list2env(list(active = FALSE, versions = list())))
  }
  helper <- unit$helpers[[callee]]
  if (helper$active) refuse_recursion(expr)
  borrowed <- borrowed_arguments(scope, callee)
  arguments <- match_arguments(expr, source$definition)
  if (any(names(borrowed) %in% names(arguments))) refuse(expr, "it has too many arguments")
  arguments <- c(arguments, borrowed)
  check_no_assignments(arguments)
  trees <- with_borrowed_values(scope, expr, resolve_lazy_operands(arguments, scope, resolve_value))
  arguments[setdiff(names(trees), names(arguments))] <- list(expr)
  helper$active <- TRUE
  on.exit(helper$active <- FALSE)
  has_unstored <- any(vapply(trees, is_unstored_array, NA))
  if (mode != "effect" && has_unstored && is_formula(body(source$definition))) {
    return(resolve_in_place(scope, expr, source, arguments, trees))
  }
  call <- c(flattened_call(arguments, trees), is_for_effect = mode == "effect")
  resolved <- helper_version(unit, helper, source, called_name(expr), call)
  unit$draws <- unit$draws + resolved$draws
  tree <- new_tree("call", callee = resolved, operands = unname(call$operands))
  forms <- resolved$shape$forms
  tree <- if (resolved$shape$is_list) {
    list_from_call(tree, forms)
  } else {
    tree$is_logical <- resolved$gives_logical
    tree_of_form(tree, forms[[1L]], tree$is_logical)
  }
  after_statements(call$first, tree, expr)
}

refuse_recursion <- function(expr) refuse(expr, "it is recursive. Write it as a loop")

# The `call` of resolve_body(), in which lists are taken apart, and the statements that come
# `first`.
flattened_call <- function(arguments, trees) {
  call <- list(names = names(trees), operands = list(), forms = list(), aliases = list())
  add <- function(name, tree, expr) {
    if (tree$kind == "list") {
      call$first <<- c(call$first, tree$first)
      Map(add, member_names(name, tree$members), tree$members, list(expr))
      call$aliases[[name]] <<- record_tree(tree$members)
    } else if (is_alias_tree(tree)) {
      call$aliases[[name]] <<- tree
    } else {
      call$operands[[name]] <<- tree
      call$forms[name] <<- list(form_of(tree, expr))
    }
  }
  Map(add, names(trees), trees, arguments)
  call
}

# A helper is resolved once for each way that it is called.
helper_version <- function(unit, helper, source, label, call) {
  masks <- vapply(call$operands, function(tree) is_array_tree(tree) && tree$is_logical, NA)
  key <- list(call$names, call$forms, masks, lapply(call$aliases, alias_key), call$is_for_effect)
  serves <- function(version) {
    agrees <- function(name) {
      identical(version$asked[[name]], list(known_value(call$operands[[name]])))
    }
    identical(version$key, key) && all(vapply(names(version$asked), agrees, NA))
  }
  version <- Find(serves, helper$versions)
  if (is.null(version)) {
    draws <- unit$draws
    version <- resolve_body(new_scope(unit, source), source, label, call)
    version$key <- key
    version$draws <- unit$draws > draws
    helper$versions <- c(helper$versions, version)
  }
  version
}

is_unstored_array <- function(tree) is_array_tree(tree) && is.null(tree[["stored"]])

# Whether a body only gives names to some values, and then computes its result from them.
is_formula <- function(body) {
  statements <- body_statements(body)
  count <- length(statements)
  parts <- lapply(statements, function(expr) if (is_plain_assignment(expr)) expr[[3L]] else expr)
  if (count > 0L) parts[count] <- list(returned_expression(statements[[count]]))
  count > 0L && !any(vapply(parts, calls_any, NA, c(assigning_and_jumping, "while", "repeat")))
}

returned_expression <- function(expr) {
  if (is.call(expr) && called_name(expr) == "return" && length(expr) == 2L) expr[[2L]] else expr
}

# A formula of arrays is written into its caller, so that no array need be stored to be passed or
# returned. `mean(kernel((at - x) / h))` is then one loop over `x`, however long that is.
resolve_in_place <- function(scope, expr, source, arguments, trees) {
  inner <- new_scope(scope$unit, source, is_inlined = TRUE)
  for (name in names(trees)) inner$parameters[[name]] <- "given"
  holds <- Map(bind_variable, list(inner), names(trees), trees, arguments)
  defaults <- resolve_defaults(inner, source$definition, names(trees))
  statements <- body_statements(body(source$definition))
  last <- length(statements)
  effects <- lapply(statements[-last], resolve, scope = inner, mode = "effect")
  if (!identical(returned_expression(statements[[last]]), statements[[last]])) {
    resolve_callee(inner, statements[[last]])
  }
  result <- resolve_value(returned_expression(statements[[last]]), inner)
  check_borrows_nothing(result, expr)
  after_statements(c(unlist(holds, recursive = FALSE), defaults, effects), result, expr)
}

# The R function behind a callee, and what stands in for its global environment.
function_source <- function(callee, saved) UseMethod("function_source")

#' @export
function_source.default <- function(callee, saved) list(definition = callee, saved = saved)
