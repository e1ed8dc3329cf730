# Resolves branches, loops and jumps, into these kinds of tree:
#   if, ifelse, short_circuit  `condition` and `arms`; a short circuit has its `operator`
#   loop                       `body`, and a `condition` or a `sequence` unless it is a `repeat`
#   jump                       `leaves`, which is TRUE for `break` and FALSE for `next`

# Resolves expressions of which exactly one is run. A NULL does nothing. `finish(tree, expr)` is
# applied to each that gives a value.
resolve_arms <- function(scope, exprs, mode, finish = check_numbers) {
  junction <- new_junction(scope)
  arms <- vector("list", length(exprs))
  for (i in seq_along(exprs)) {
    rewind_to(scope, junction)
    if (!is.null(exprs[[i]]) || mode != "effect") {
      open_block(scope)
      arms[[i]] <- resolve(scope, exprs[[i]], mode)
      close_block(scope)
      if (mode == "value" && scope$reachable) arms[[i]] <- finish(arms[[i]], exprs[[i]])
    }
    arrive_at(scope, junction)
  }
  continue_from(scope, junction)
  arms
}

is_decided <- function(tree) tree$kind == "constant" && !is.na(tree$number)

# Where the condition is settled, only the arm that it chooses is translated.
resolve_if <- function(scope, expr, mode) {
  parts <- call_arguments(expr, 2:3)
  condition <- resolve_operand(parts[[1L]], scope)
  if (is_decided(condition)) {
    return(resolve(scope, parts[if (condition$number) 2L else 3L][[1L]], mode))
  }
  if (mode != "effect") check_arms_give(expr, parts)
  arms <- resolve_arms(scope, parts[2:3], mode)
  tree <- new_tree("if", condition = condition, arms = arms, gives = mode == "value")
  if (mode == "value") with_form_of_arms(tree, expr) else tree
}

check_arms_give <- function(expr, parts) {
  if (length(parts) == 2L) refuse(expr, "without `else` it gives NULL when the condition is false")
  if (any(vapply(parts, is.null, NA))) refuse(expr, "it can give NULL")
}

with_form_of_arms <- function(tree, expr) {
  giving <- Filter(function(arm) arm$gives, tree$arms)
  forms <- unique(lapply(giving, form_of, expr))
  if (length(forms) > 1L) refuse(expr, "its length, or its names, depend on the path taken")
  tree$is_logical <- all(vapply(giving, is_logical_tree, NA))
  tree_of_form(tree, forms[1L][[1L]], tree$is_logical)
}

# switch() on a number, `key`, that differs between elements. One with no arm does nothing.
resolve_numbered_switch <- function(scope, expr, mode, key, exprs) {
  force(key)
  if (any(is_empty_argument(exprs))) refuse(expr, "a choice by number cannot have an empty arm")
  if (length(exprs) == 1L) refuse(expr, "it has only one choice. Use `if`")
  arms <- resolve_arms(scope, c(unname(exprs), if (mode == "effect") list(NULL)), mode)
  tree <- computed_tree(arms = arms, gives = mode == "value", function(fn) {
    choice <- pin_node(fn, builtin_node(fn, builtins$as.integer, lower(key, fn)))
    if (mode != "effect") {
      outside <- sprintf("{1}.value < 1 || {1}.value > %d", length(arms))
      add_check(fn, outside, choice, cannot_run(expr, "it has no choice for that number"))
    }
    conditions <- vapply(seq_along(arms[-1L]), function(k) {
      is_chosen <- builtin_node(fn, builtins[["=="]], c(choice, constant_node(fn, k)))
      add_node(fn, "condition", is_chosen, test = "is_true")
    }, 0L)
    lower_arms(fn, conditions, arms, if (mode == "value") lower else lower_effect)
  })
  if (mode == "value") with_form_of_arms(tree, expr) else tree
}

resolve_ifelse <- function(scope, expr, mode) {
  parts <- match_arguments(expr, base::ifelse)
  if (length(parts) != 3L) refuse(expr, "it needs `test`, `yes` and `no`")
  condition <- resolve_numbers(parts$test, scope)
  if (is_array_tree(condition)) {
    arms <- resolve_lazy_operands(parts[c("yes", "no")], scope, resolve_numbers)
    return(array_ifelse(condition, arms, expr))
  }
  arms <- resolve_arms(scope, list(parts$yes, parts$no, NA), "value", single_tree)
  new_tree("ifelse", condition = condition, arms = arms)
}

# The first arm is the answer when the left operand decides it.
resolve_short_circuit <- function(scope, expr, mode) {
  operator <- substr(called_name(expr), 1L, 1L)
  parts <- call_arguments(expr, 2L)
  condition <- resolve_operand(parts[[1L]], scope)
  if (is_decided(condition) && as.logical(condition$number) == (operator == "|")) {
    return(constant_tree(operator == "|"))
  }
  arms <- resolve_arms(scope, list(operator == "|", parts[[2L]]), "value", single_tree)
  if (is_decided(condition) && is_decided(arms[[2L]])) {
    return(constant_tree(as.logical(arms[[2L]]$number)))
  }
  new_tree("short_circuit", operator = operator, condition = condition, arms = arms)
}

resolve_jump <- function(scope, expr, mode) {
  if (is.null(scope$loop)) refuse(expr, "it is not inside a loop")
  leaves <- called_name(expr) == "break"
  if (leaves) arrive_at(scope, scope$loop$exit) else end_pass(scope)
  scope$reachable <- FALSE
  new_tree("jump", leaves = leaves, gives = FALSE)
}

# Starts a loop. Each variable that it assigns to, and that has a value now, becomes a merge of that
# and of what the end of a pass will bring back. With `ends_after_pass`, it can end there too.
open_loop <- function(scope, expr, ends_after_pass = FALSE) {
  scope$loops <- scope$unit$loops <- TRUE
  names <- with_member_names(scope, assigned_names(expr, scope$assigned))
  loop <- list(
    outer = scope$loop, ends_after_pass = ends_after_pass, names = names, expr = expr,
    again = new_junction(scope), exit = new_junction(scope)
  )
  entering <- current_definitions(scope, names)
  loop$heads <- vapply(
    seq_along(names), function(i) loop_head(scope, names[[i]], entering[[i]]), 0L
  )
  set_definitions(scope, names, loop$heads)
  scope$loop <- loop
}

# A list keeps its record, and its members are merged.
loop_head <- function(scope, name, entering) {
  if (entering > 0L) {
    new_merge(scope, name, entering)
  } else if (identical(alias_of(scope, name)$kind, "record")) {
    entering
  } else if (entering <= mixed_forms) {
    mixed_forms
  } else {
    maybe_unset
  }
}

with_member_names <- function(scope, names) {
  members <- lapply(names[current_definitions(scope, names) < mixed_forms], function(name) {
    slots <- alias_of(scope, name)[["slots"]]
    if (!is.null(slots)) with_member_names(scope, member_names(name, slots))
  })
  c(names, unlist(members))
}

end_pass <- function(scope) {
  arrive_at(scope, scope$loop$again)
  if (scope$loop$ends_after_pass) arrive_at(scope, scope$loop$exit)
}

# Resolves the loop's body, and ends it. At the start of a pass and after the loop, a variable has
# the widest type that it has at any jump or at the end of any pass.
close_loop <- function(scope, body, ...) {
  open_block(scope)
  body <- resolve(scope, body, "effect")
  close_block(scope)
  end_pass(scope)
  loop <- scope$loop
  scope$loop <- loop$outer
  # The members of a list that is first made inside the loop are not among its names.
  names <- union(loop$names, loop$exit$names$above())
  returning <- arrivals(loop$again, names)
  leaving <- arrivals(loop$exit, names)
  for (i in seq_along(loop$names)) {
    close_head(scope, loop, loop$heads[[i]], returning[[i]], leaving[[i]])
  }
  heads <- c(loop$heads, integer(length(names) - length(loop$heads)))
  continue_from(scope, loop$exit, leaving, Map(c, heads, returning))
  new_tree("loop", body = body, ..., gives = FALSE)
}

close_head <- function(scope, loop, number, returning, leaving) {
  if (number < mixed_forms && any(returning != number)) {
    refuse(loop$expr, "a list must have the same members in every pass")
  }
  if (number > 0L) {
    fits <- function(other) other > 0L && have_one_form(scope, c(number, other))
    is_mixed <- returning != maybe_unset & !vapply(returning, fits, NA)
    head <- scope$definitions$at(number)
    head$paths <- union(head$paths, replace(returning, is_mixed, mixed_forms))
    head$widened_by <- leaving
  }
}

resolve_repeat <- function(scope, expr, mode) {
  open_loop(scope, expr)
  close_loop(scope, call_arguments(expr, 1L)[[1L]])
}

resolve_while <- function(scope, expr, mode) {
  parts <- call_arguments(expr, 2L)
  open_loop(scope, expr)
  if (isTRUE(parts[[1L]])) {
    return(close_loop(scope, parts[[2L]]))
  }
  condition <- resolve_operand(parts[[1L]], scope)
  arrive_at(scope, scope$loop$exit)
  close_loop(scope, parts[[2L]], condition = condition)
}

resolve_for <- function(scope, expr, mode) {
  parts <- call_arguments(expr, 3L)
  if (!is.symbol(parts[[1L]])) refuse(expr, "the loop needs a variable")
  name <- as.character(parts[[1L]])
  sequence <- resolve_sequence(scope, parts[[2L]], assigned_names(expr, scope$assigned))
  # After no pass at all, R leaves the loop's variable NULL.
  set_definitions(scope, name, maybe_unset)
  open_loop(scope, expr, ends_after_pass = sequence$has_items)
  if (!sequence$has_items) arrive_at(scope, scope$loop$exit)
  definition <- define_variable(scope, name)
  close_loop(scope, parts[[3L]], sequence = sequence, name = name, definition = definition)
}

# The array that a loop runs over. That is a copy if the loop, which assigns to `changed`, could
# change it.
resolve_sequence <- function(scope, expr, changed) {
  tree <- as_array_tree(scope, resolve_numbers(expr, scope), expr)
  if (is.null(tree[["range"]])) check_no_assignments(list(expr))
  if (!tree$is_steady && may_read(scope, expr, changed)) tree <- stored_array(tree, expr)
  tree$has_items <- isTRUE(tree$has_items) || isTRUE(tree$size > 0L)
  tree
}
