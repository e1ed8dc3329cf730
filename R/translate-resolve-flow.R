# Resolves branches, loops and jumps, into these kinds of tree:
#   if, ifelse, short_circuit  `condition` and `arms`; a short circuit has its `operator`
#   loop                       `body`, and a `condition` or a `sequence` unless it is a `repeat`
#   jump                       `leaves`, which is TRUE for `break` and FALSE for `next`

# Resolves expressions of which exactly one is run. A NULL does nothing.
resolve_arms <- function(scope, exprs, mode) {
  junction <- new_junction(scope)
  arms <- vector("list", length(exprs))
  for (i in seq_along(exprs)) {
    rewind_to(scope, junction)
    if (!is.null(exprs[[i]]) || mode != "effect") arms[[i]] <- resolve(scope, exprs[[i]], mode)
    arrive_at(scope, junction)
  }
  continue_from(scope, junction)
  arms
}

resolve_if <- function(scope, expr, mode) {
  parts <- call_arguments(expr, 2:3)
  if (mode != "effect" && length(parts) == 2L) {
    refuse(expr, "without `else` it gives NULL when the condition is false")
  }
  if (mode != "effect" && any(vapply(parts, is.null, NA))) refuse(expr, "it can give NULL")
  condition <- resolve_operand(parts[[1L]], scope)
  arms <- resolve_arms(scope, parts[2:3], mode)
  new_tree("if", condition = condition, arms = arms, gives = mode == "value")
}

resolve_ifelse <- function(scope, expr, mode) {
  parts <- match_arguments(expr, base::ifelse)
  if (length(parts) != 3L) refuse(expr, "it needs `test`, `yes` and `no`")
  condition <- resolve_operand(parts$test, scope)
  arms <- resolve_arms(scope, list(parts$yes, parts$no, NA), "value")
  new_tree("ifelse", condition = condition, arms = arms)
}

# The first arm is the answer when the left operand decides it.
resolve_short_circuit <- function(scope, expr, mode) {
  operator <- substr(called_name(expr), 1L, 1L)
  parts <- call_arguments(expr, 2L)
  condition <- resolve_operand(parts[[1L]], scope)
  arms <- resolve_arms(scope, list(operator == "|", parts[[2L]]), "value")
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
  loop <- list(
    outer = scope$loop, ends_after_pass = ends_after_pass,
    names = assigned_names(expr, scope$assigned),
    again = new_junction(scope), exit = new_junction(scope)
  )
  entering <- current_definitions(scope, loop$names)
  loop$heads <- vapply(seq_along(entering), function(i) {
    if (entering[[i]] > 0L) new_definition(scope, loop$names[[i]], entering[[i]]) else maybe_unset
  }, 0L)
  set_definitions(scope, loop$names, loop$heads)
  scope$loop <- loop
}

end_pass <- function(scope) {
  arrive_at(scope, scope$loop$again)
  if (scope$loop$ends_after_pass) arrive_at(scope, scope$loop$exit)
}

# Resolves the loop's body, and ends it. At the start of a pass and after the loop, a variable has
# the widest type that it has at any jump or at the end of any pass.
close_loop <- function(scope, body, ...) {
  if (!is.null(body)) body <- resolve(scope, body, "effect")
  end_pass(scope)
  loop <- scope$loop
  scope$loop <- loop$outer
  returning <- arrivals(loop$again, loop$names)
  leaving <- arrivals(loop$exit, loop$names)
  for (i in which(loop$heads > 0L)) {
    head <- scope$definitions$at(loop$heads[[i]])
    head$paths <- union(head$paths, returning[[i]])
    head$widened_by <- leaving[[i]]
  }
  continue_from(scope, loop$exit, leaving, Map(c, loop$heads, returning))
  new_tree("loop", body = body, ..., gives = FALSE)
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
  sequence <- resolve_sequence(scope, parts[[2L]])
  can_be_empty <- sequence$method == "seq_len"
  # After no pass at all, R leaves the loop's variable NULL.
  set_definitions(scope, name, maybe_unset)
  open_loop(scope, expr, ends_after_pass = !can_be_empty)
  if (can_be_empty) arrive_at(scope, scope$loop$exit)
  definition <- define_variable(scope, name)
  close_loop(scope, parts[[3L]], sequence = sequence, name = name, definition = definition)
}

# The `operands` of a sequence, and its `method`: "listed", "seq_len", "colon" or "seq".
resolve_sequence <- function(scope, expr) {
  callee <- if (is.call(expr)) resolve_callee(scope, expr)
  kind <- if (is.character(callee)) callee else ""
  if (kind == "(") {
    return(resolve_sequence(scope, call_arguments(expr, 1L)[[1L]]))
  }
  arguments <- switch(kind,
    c = call_arguments(expr),
    ":" = call_arguments(expr, 2L),
    seq_len = call_arguments(expr, 1L),
    seq = ,
    seq.int = match_arguments(expr, function(from, to, by) NULL),
    refuse(expr, "a loop can run over `from:to`, seq_len(n), seq(from, to, by) or c(...)")
  )
  if (kind %in% c("seq", "seq.int") && !all(c("from", "to") %in% names(arguments))) {
    refuse(expr, "give both `from` and `to`")
  }
  if (length(arguments) == 0L) refuse(expr, "it is empty")
  operands <- lapply(unname(arguments), resolve_operand, scope)
  method <- if (kind == "c") "listed" else c("seq_len", "colon", "seq")[[length(operands)]]
  from <- as.double(operands[[1L]]$number)
  if (method == "colon" && isTRUE(from == trunc(from) & abs(from) < 2^31)) {
    operands[[1L]] <- constant_tree(as.integer(from))
  }
  note_passed_over(scope, expr, list(method = method, operands = operands))
}
