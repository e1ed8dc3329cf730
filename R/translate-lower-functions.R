# Lowers whole functions, and calls of one by another.

# Lowers a resolved function, unless that is done. `deferred` says which of its arguments come with
# a flag for whether computing them failed. `needs` and `instances` are for the next pass.
lower_function <- function(resolved, deferred = logical(length(resolved$given))) {
  key <- paste(c("deferred", which(deferred)), collapse = " ")
  if (!is.null(resolved$lowerings[[key]])) {
    return(resolved$lowerings[[key]])
  }
  fn <- list2env(parent = emptyenv(), list(
    nodes = new_stack(), statements = new_stack(), exits = new_stack(),
    variables = new_stack(integer()), reads = new_stack(integer()),
    guard = NULL, exit_guards = new_stack(integer()),
    loop_depth = 0L, loop_tests = new_stack(integer()), ranges = new_stack(integer()),
    failure_flags = new_table(), failures = 0L, draws = FALSE, has_vectors = FALSE,
    replays = 0L, definitions = resolved$definitions
  ))
  parameters <- vapply(seq_along(resolved$given), definition_node, 0L, fn = fn)
  flags <- lapply(seq_along(parameters), function(i) {
    name <- resolved$given[[i]]
    if (deferred[[i]]) fn$failure_flags[[name]] <- add_node(fn, "flag", name = name)
  })
  for (default in resolved$defaults) lower_default(fn, default)
  lower(resolved$body, fn)
  if (length(resolved$definitions) > 0L) definition_node(fn, length(resolved$definitions))
  exits <- do.call(rbind, fn$exits$above())
  results <- vapply(seq_len(ncol(exits)), function(i) {
    add_node(fn, "result", exits[, i], guards = fn$exit_guards$above())
  }, 0L)

  resolved$lowerings[[key]] <- list2env(parent = emptyenv(), list(
    resolved = resolved, statements = fn$statements$above(),
    nodes = link_variables(fn$nodes$above(), fn$variables$above(), resolved$definitions),
    parameters = parameters, flags = flags, results = results, reads = fn$reads$above(),
    loop_tests = fn$loop_tests$above(), ranges = fn$ranges$above(),
    can_fail = fn$failures > 0L, draws = fn$draws, has_vectors = fn$has_vectors,
    needs = new_table(), instances = new_table()
  ))
}

lower_default <- function(fn, tree) {
  if (tree$kind != "assign") {
    return(lower_effect(tree, fn))
  }
  argument <- lower_lazy_operand(tree$operand, fn)
  assign_variable(fn, tree, argument$node)
  fn$failure_flags[[tree$name]] <- argument$flag
}

# Names the `variables` among the nodes, and gives merges their inputs, which in a loop come later.
link_variables <- function(nodes, variables, definitions) {
  nodes_of <- function(numbers) variables[numbers[numbers > 0L]]
  nodes[variables] <- Map(nodes[variables], definitions, f = function(node, definition) {
    node$name <- definition$name
    if (!is.null(definition$paths)) {
      node$paths <- nodes_of(definition$paths)
      node$inputs <- c(node$paths, nodes_of(definition$widened_by))
    }
    node
  })
  nodes
}

# R evaluates an argument on first use. Here it is computed at once, and if that can fail, it comes
# with a `flag` that says whether it did.
lower_lazy_operand <- function(tree, fn) {
  failures <- fn$failures
  start <- fn$statements$size()
  node <- lower(tree, fn)
  if (fn$failures == failures) {
    return(list(node = node))
  }
  node <- pin_node(fn, node)
  flag <- add_node(fn, "flag")
  before <- add_node(fn, "flag")
  body <- take_statements(fn, start)
  add_statement(fn, "defer", body = body, flag = flag, before = before)
  list(node = node, flag = flag)
}

lower_call <- function(fn, tree) {
  inputs <- integer(length(tree$operands))
  flags <- vector("list", length(inputs))
  for (i in seq_along(inputs)) {
    argument <- lower_lazy_operand(tree$operands[[i]], fn)
    inputs[[i]] <- argument$node
    flags[i] <- list(argument$flag)
  }
  callee <- lower_function(tree$callee, deferred = lengths(flags) > 0L)
  fn$failures <- fn$failures + callee$can_fail
  fn$has_vectors <- fn$has_vectors || callee$has_vectors
  shape <- tree$callee$shape
  size <- if (!shape$is_list) shape$forms[[1L]]$length
  node <- add_node(fn, "call", inputs, callee = callee, flags = flags, position = 1L, size = size)
  if (callee$draws) draw_in_order(fn, node) else node
}

# A node for each member of the list that a call gives.
member_nodes <- function(fn, node) {
  holder <- pin_node(fn, node)
  call <- fn$nodes$at(fn$nodes$at(holder)$inputs)
  vapply(seq_along(call$callee$results), function(i) {
    add_node(
      fn, "member", call$inputs,
      callee = call$callee, holder = holder, position = i,
      size = call$callee$resolved$shape$forms[[i]]$length
    )
  }, 0L)
}

lower_leave <- function(fn, tree) {
  operands <- tree$operands
  nodes <- if (length(operands) == 1L) lower(operands[[1L]], fn) else lower_operands(fn, operands)
  fn$exits$push(list(nodes))
  fn$exit_guards$push(fn$guard)
  if (fn$loop_depth > 0L) fn$loop_tests$push(fn$guard)
  add_statement(fn, "return", nodes = nodes)
}
