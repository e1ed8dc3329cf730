# Lists that a function makes, and `$`, `[[` and `[` on any value.

resolve_list <- function(scope, expr, mode) {
  arguments <- call_arguments(expr)
  if (length(arguments) == 0L) refuse(expr, "the result is empty")
  members <- lapply(arguments, resolve_value, scope)
  if (!all(vapply(members, is_single_tree, NA))) {
    check_no_assignments(arguments)
  }
  list_tree(members)
}

resolve_element <- function(scope, expr, mode) {
  if (length(expr) < 3L || is_empty_argument(as.list(expr)[2L])) {
    refuse(expr, "it has the wrong number of arguments")
  }
  object <- resolve_value(expr[[2L]], scope)
  if (!is.null(object$reference) && is_taken_outside(scope, expr, object)) {
    reference <- object$reference
    return(outside_part(scope, expr, reference, `[[<-`(expr, 2L, reference$expr)))
  }
  switch(object$kind,
    list = resolve_member(scope, expr, object),
    outside = resolve_outside_member(scope, expr, object$reference),
    settled = resolve_settled_element(scope, expr, object),
    resolve_index(scope, expr, object)
  )
}

# With indices that are written out, as in `theta[2]`, R takes the element at each call.
is_taken_outside <- function(scope, expr, object) {
  indices <- as.list(expr)[-(1:2)]
  if (is_array_tree(object) && object$reference$is_argument) {
    # Before any call, it may yet be a list.
    if (called_name(expr) != "[") wait_for_call(scope$unit)
    return(FALSE)
  }
  called_name(expr) == "$" ||
    (!any(is_empty_argument(indices)) && all(vapply(indices, is_constant_index, NA, scope)))
}

# R parses -2 as a call.
is_constant_index <- function(index, scope) {
  is_negated <- is.call(index) && length(index) == 2L && symbol_text(index[[1L]]) == "-"
  is.atomic(if (is_negated && identical(resolve_callee(scope, index), "-")) index[[2L]] else index)
}

# The name or the number in `x$name` or `x[[index]]`.
settled_index <- function(scope, expr) {
  if (called_name(expr) == "$") {
    return(as.character(expr[[3L]]))
  }
  tree <- resolve_lazy_operands(call_arguments(expr, 2L)[2L], scope, resolve_value)[[1L]]
  index <- if (tree$kind == "settled") tree$value else known_value(single_tree(tree, expr[[3L]]))
  if (!is.atomic(index) || length(index) != 1L) {
    refuse_unsettled(scope, expr, "its index must be known when the call is made")
  }
  index
}

member_position <- function(scope, expr, members, exact = called_name(expr) != "$") {
  if (called_name(expr) == "[") refuse(expr, "take one member of a list, with `$` or `[[`")
  index <- settled_index(scope, expr)
  position <- if (is.character(index)) {
    if (exact || index %in% names(members)) {
      match(index, names(members))
    } else {
      pmatch(index, names(members))
    }
  } else {
    match(trunc(index), seq_along(members))
  }
  if (is.na(position)) refuse(expr, "the list has no such member")
  position
}

resolve_member <- function(scope, expr, object) {
  position <- member_position(scope, expr, object$members)
  # The others are evaluated too, as they may stop.
  others <- Filter(function(tree) is.null(tree[["stored"]]), unname(object$members[-position]))
  if (is.symbol(expr[[2L]]) || length(object$first) > 0L) others <- NULL
  after_statements(c(object$first, others), object$members[[position]], expr)
}

resolve_outside_member <- function(scope, expr, reference) {
  if (called_name(expr) == "[") refuse(expr, "take one member of a list, with `$` or `[[`")
  member <- as.call(list(`[[`, reference$expr, settled_index(scope, expr)))
  outside_part(scope, expr, reference, member)
}

# What the code `part` takes from the object at `reference`. The columns of a `whole` data frame are
# tables, even when it has one row.
outside_part <- function(scope, expr, reference, part) {
  is_column <- reference$is_argument && called_name(expr) != "[" &&
    pinned_value(scope$unit, derived_reference(reference, is.data.frame, reference$expr))
  outside_tree(scope, expr, outside_reference(part, reference$binding), is_column)
}

resolve_settled_element <- function(scope, expr, object) {
  if (is.null(object$value) || is.function(object$value)) check_numbers(object, expr[[2L]])
  values <- list(object$value, settled_index(scope, expr))
  if (called_name(expr) == "$") values$exact <- FALSE
  tree <- settled_result(scope, expr, if (called_name(expr) == "[") `[` else `[[`, values)
  `[[<-`(tree, "argument", object$argument)
}

# The list that a call gives, with members of these forms.
list_from_call <- function(call, forms) {
  force(call)
  nodes <- NULL
  member <- function(position, form) {
    force(position)
    tree_of_form(computed_tree(function(fn) nodes[[position]]), form)
  }
  list_tree(
    stats::setNames(Map(member, seq_along(forms), forms), names(forms)),
    list(effect_tree(function(fn) nodes <<- member_nodes(fn, lower(call, fn))))
  )
}
