# Functions that are written inside another.
#
# Each is a helper like any other, with a further parameter for each variable that it borrows from
# the function round it. A call passes the values that those have then, as R would see them. The
# attribute "borrowed" gives, for each such parameter, the caller's variable that holds its value.

borrowed_variables <- function(f) if (is.function(f)) attr(f, "borrowed")

resolve_function_literal <- function(scope, expr, mode) {
  borrows <- intersect(free_names(expr), scope$local_names())
  if (scope$outermost && scope$unit$stage == "first") check_borrows_are_final(scope, expr, borrows)
  definition <- as.function(
    c(as.list(expr[[2L]]), required_parameters(borrows), list(expr[[3L]])), scope$env
  )
  if (length(borrows) > 0L) attr(definition, "borrowed") <- stats::setNames(borrows, borrows)
  settled_tree(definition)
}

# A statement is put in a stage by the names that it uses, so a function must not hide a later one.
check_borrows_are_final <- function(scope, expr, borrows) {
  may_change <- borrows %in% scope$reassigned() |
    current_definitions(scope, borrows) %in% c(never_assigned, maybe_unset, mixed_forms)
  if (any(may_change)) {
    refuse(
      expr, "it uses `", borrows[may_change][[1L]], "`, a variable of the function round it that ",
      "is assigned elsewhere. Pass that as an argument"
    )
  }
}

# The arguments that a call of such a function gets besides its own.
borrowed_arguments <- function(scope, callee) {
  variables <- borrowed_variables(callee)
  scope$lent <- union(scope$lent, variables)
  lapply(variables, as.name)
}

# A function that is passed on takes what it borrows along, in further arguments. Gives the `trees`
# of a call's arguments with those added. `passing` has the functions that led to these.
with_borrowed_values <- function(scope, expr, trees, passing = list()) {
  for (name in names(trees)) {
    if (trees[[name]]$kind == "list") check_borrows_nothing(trees[[name]], expr)
    f <- trees[[name]][["value"]]
    variables <- borrowed_variables(f)
    if (is.null(variables)) next
    if (any(vapply(passing, identical, NA, f))) refuse_recursion(expr)
    values <- lapply(borrowed_arguments(scope, f), resolve_name, scope = scope)
    names(values) <- paste(name, names(variables), sep = "\t")
    attr(trees[[name]]$value, "borrowed")[] <- names(values)
    trees <- c(trees, with_borrowed_values(scope, expr, values, c(passing, f)))
  }
  trees
}

# For a value that leaves the variables of its function behind.
check_borrows_nothing <- function(tree, expr) {
  lapply(tree[["members"]], check_borrows_nothing, expr)
  variables <- borrowed_variables(tree[["value"]])
  if (!is.null(variables)) {
    refuse(
      expr, "a function that uses `", names(variables)[[1L]], "`, a variable of the function ",
      "round it, cannot be returned or passed in a list. Pass that as an argument"
    )
  }
}

# Whether code may read the variable `name`, itself or through a function that borrows it.
may_read <- function(scope, expr, name) any(name %in% c(all.names(expr), scope$lent))
