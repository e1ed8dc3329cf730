# Gives a name a value of any kind, and reads it back.
#
# A number or a local array is a definition: see translate-resolve-variables.R. Anything else is an
# alias, a tree that stands wherever the name is read. The alias of a list is a `record`, which has
# only the `labels`; each member is a variable of its own.

member_names <- function(name, members) paste0(name, "\t", seq_along(members), "\t", names(members))

is_alias_tree <- function(tree) tree$kind %in% c("settled", "outside") || !is.null(tree[["table"]])

# Equal for aliases that mean the same, so that paths which agree can meet.
alias_key <- function(tree) {
  switch(tree$kind, vector = tree$table$member, outside = tree$reference$key, tree)
}

set_alias <- function(scope, name, tree) {
  if (is.function(tree[["value"]])) scope$function_names <- union(scope$function_names, name)
  key <- alias_key(tree)
  number <- if (!is.null(key)) scope$alias_numbers[[key]]
  if (is.null(number)) {
    number <- mixed_forms - scope$aliases$push(list(tree))
    if (!is.null(key)) utils::sethash(scope$alias_numbers, key, number)
  }
  set_definitions(scope, name, number)
}

alias_of <- function(scope, name) {
  definition <- current_definitions(scope, name)
  if (definition < mixed_forms) scope$aliases$at(mixed_forms - definition)
}

record_tree <- function(members) {
  new_tree("record", slots = stats::setNames(seq_along(members), names(members)))
}

# The statements that give `name` the value of `tree`, which `expr` computes.
bind_variable <- function(scope, name, tree, expr) {
  if (tree$kind == "list") {
    return(bind_members(scope, name, tree, expr))
  }
  if (is_alias_tree(tree) && !needs_own_copy(scope, name, tree)) {
    set_alias(scope, name, tree)
    return(list())
  }
  if (scope$is_inlined || must_be_alias(scope$unit, tree)) {
    parts <- hold_tree(tree, expr, outlasts = !scope$is_inlined)
    set_alias(scope, name, c(parts$held, list(block = scope$block)))
    return(parts$hold)
  }
  if (stays_a_number(scope, name, tree)) tree <- single_tree(tree, expr)
  list(assignment_tree(scope, name, tree, expr))
}

# All the members are computed before any is assigned, as they may read the old ones.
bind_members <- function(scope, name, tree, expr) {
  parts <- hold_tree(tree, expr, outlasts = !scope$is_inlined)
  members <- parts$held$members
  statements <- Map(bind_variable, list(scope), member_names(name, members), members, list(expr))
  set_alias(scope, name, record_tree(members))
  c(parts$hold, unlist(statements, recursive = FALSE))
}

# A variable that starts as a table and then changes is a local array from the start, since it must
# have one form throughout a loop.
needs_own_copy <- function(scope, name, tree) {
  is_array_tree(tree) && !scope$is_inlined && sub("\t.*", "", name) %in% scope$reassigned() &&
    is_storable(tree)
}

# An array of unknown length, or one too long to store that is of draws or no longer than a table.
must_be_alias <- function(unit, tree) {
  if (is.null(known_length(tree))) {
    return(TRUE)
  }
  if (!is_array_tree(tree) || !tree$is_steady || is_storable(tree)) {
    return(FALSE)
  }
  counts <- vapply(unit$tables$above(), function(table) {
    as.double(length(read_reference(table, unit$arguments)))
  }, 0)
  tree$draws || !isTRUE(known_length(tree) > max(counts, 0))
}

# A variable that holds a number keeps that form when it is given an array of length 1.
stays_a_number <- function(scope, name, tree) {
  definition <- current_definitions(scope, name)
  definition > 0L && is.null(scope$definitions$at(definition)$form) && is_array_tree(tree) &&
    isTRUE(known_length(tree) == 1)
}

read_alias <- function(scope, symbol, alias) {
  if (isFALSE(alias$block$is_open)) {
    refuse(
      symbol, "it is too long to store, or of unknown length, and so can be used only inside the ",
      "branch or loop that assigns it"
    )
  }
  if (alias$kind != "record") {
    alias$block <- NULL
    return(alias)
  }
  names <- member_names(as.character(symbol), alias$slots)
  members <- lapply(names, function(name) resolve_name(scope, as.name(name)))
  list_tree(stats::setNames(members, names(alias$slots)))
}

# Code that C++ puts in braces is resolved between these two.
open_block <- function(scope) scope$block <- list2env(list(is_open = TRUE, outer = scope$block))

close_block <- function(scope) {
  scope$block$is_open <- FALSE
  scope$block <- scope$block$outer
}

resolve_assignment <- function(scope, expr, mode) {
  arguments <- call_arguments(expr, 2L)
  target <- arguments[[1L]]
  if (is.call(target)) {
    return(resolve_replacement(scope, expr, mode))
  }
  if (!is.symbol(target)) refuse(expr, "only a variable, or part of one, can be assigned to")
  tree <- resolve(scope, arguments[[2L]])
  if (!scope$reachable) {
    return(tree)
  }
  statements <- bind_variable(scope, as.character(target), tree, arguments[[2L]])
  if (is_single_tree(tree) && !scope$is_inlined) {
    statements[[1L]]
  } else if (mode == "effect") {
    block_tree(statements, gives = FALSE)
  } else {
    after_statements(statements, resolve_name(scope, target), expr)
  }
}

# The name of the variable that `target` stands for, as in `x` or `state$position`.
target_variable <- function(scope, target, expr) {
  if (is.symbol(target)) {
    return(as.character(target))
  }
  if (!is.call(target) || !called_name(target) %in% c("$", "[[") || length(target) != 3L) {
    refuse(expr, "only a variable, or part of one, can be assigned to")
  }
  outer <- target_variable(scope, target[[2L]], expr)
  record <- alias_of(scope, outer)
  if (!identical(record$kind, "record")) refuse(expr, "only a list made here has members to assign")
  member_names(outer, record$slots)[[member_position(scope, target, record$slots, exact = TRUE)]]
}

# `x[i] <- value`, `x[[i]] <- value` and `x$name <- value`.
resolve_replacement <- function(scope, expr, mode) {
  target <- expr[[2L]]
  accessor <- symbol_text(target[[1L]])
  if (!accessor %in% c("[", "[[", "$") || length(target) < 3L) {
    refuse(expr, "only a variable, or part of one, can be assigned to")
  }
  if (mode != "effect") {
    refuse(expr, "an assignment to part of a variable cannot be used as a value")
  }
  check_not_masked(scope, expr, paste0(accessor, "<-"))
  name <- target_variable(scope, target[[2L]], expr)
  statements <- if (accessor == "$" || identical(alias_of(scope, name)$kind, "record")) {
    value <- resolve_lazy_operands(list(expr[[3L]]), scope, resolve_value)[[1L]]
    if (identical(value$kind, "settled") && is.null(value$value)) {
      refuse(expr, "a member cannot be removed from a list")
    }
    bind_variable(scope, target_variable(scope, target, expr), value, expr[[3L]])
  } else {
    resolve_item_assignment(scope, expr, name)
  }
  block_tree(statements, gives = FALSE)
}

check_not_masked <- function(scope, expr, name) {
  binding <- find_binding(scope, name, "function")
  if (!identical(original_of(binding$value), builtin_function(name))) {
    refuse(expr, "`", name, "` has been redefined")
  }
  watch_binding(scope, c(binding, builtin = TRUE))
}
