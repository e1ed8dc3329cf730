# Lowers branches and loops.

# Lowers `arms`, of which the first whose condition holds is run; the last has no condition.
# `lower_arm(arm, fn)` lowers one, and returns its value or NULL.
lower_arms <- function(fn, conditions, arms, lower_arm) {
  force(conditions)
  start <- fn$statements$size()
  values <- bodies <- vector("list", length(arms))
  outer <- fn$guard
  guard <- fn$guard <- add_node(fn, "guard", c(conditions, outer))
  for (i in seq_along(arms)) {
    values[i] <- list(lower_arm(arms[[i]], fn))
    bodies[[i]] <- take_statements(fn, start)
  }
  fn$guard <- outer
  giving <- which(lengths(values) > 0L)
  if (length(giving) > 0L && all(lengths(bodies) == 0L)) {
    return(add_node(fn, "choice", unlist(values), conditions = conditions, guards = guard))
  }
  result <- if (length(giving) > 0L) add_node(fn, "temporary", unlist(values), guards = guard)
  if (!is.null(result)) add_statement(fn, "declare", target = result)
  for (i in giving) {
    bodies[[i]] <- c(bodies[[i]], list(list(kind = "store", target = result, node = values[[i]])))
  }
  add_statement(fn, "branch", conditions = conditions, bodies = bodies)
  result
}

# The condition of `if` or `while`, at which R stops if it is NA.
lower_condition <- function(fn, tree) {
  node <- lower(tree, fn)
  failing_node(fn, "condition", node, test = "e.test")
}

# A logical value that is tested more than once.
lower_switch <- function(fn, tree) {
  node <- lower(tree, fn)
  pin_node(fn, builtin_node(fn, builtins$as.logical, node))
}

lower_if <- function(fn, tree) {
  condition <- lower_condition(fn, tree$condition)
  lower_arms(fn, condition, tree$arms, if (tree$gives) lower else lower_effect)
}

lower_ifelse <- function(fn, tree) {
  node <- lower_switch(fn, tree$condition)
  conditions <- c(
    add_node(fn, "condition", node, test = "is_true"),
    add_node(fn, "condition", node, test = "is_false")
  )
  lower_arms(fn, conditions, tree$arms, lower)
}

lower_short_circuit <- function(fn, tree) {
  left <- lower_switch(fn, tree$condition)
  test <- if (tree$operator == "|") "is_true" else "is_false"
  lower_arms(fn, add_node(fn, "condition", left, test = test), 1:2, function(arm, fn) {
    node <- lower(tree$arms[[arm]], fn)
    if (arm == 1L || is.null(node)) {
      return(node)
    }
    builtin_node(fn, builtins[[tree$operator]], c(left, node))
  })
}

lower_jump <- function(fn, tree) {
  fn$loop_tests$push(fn$guard)
  add_statement(fn, "jump", leaves = tree$leaves)
}

# A loop statement has its `body`, and a `sequence` or a `condition` unless it is a `repeat`.
# `before_test` holds the statements that its condition needs.
lower_loop <- function(fn, tree) {
  sequence <- if (!is.null(tree$sequence)) lower_sequence(fn, tree$sequence)
  start <- fn$statements$size()
  condition <- if (!is.null(tree$condition)) lower_condition(fn, tree$condition)
  fn$loop_tests$push(condition)
  before_test <- take_statements(fn, start)
  if (!is.null(sequence)) assign_variable(fn, tree, add_node(fn, "term", sequence))
  fn$loop_depth <- fn$loop_depth + 1L
  lower_effect(tree$body, fn)
  fn$loop_depth <- fn$loop_depth - 1L
  body <- take_statements(fn, start)
  add_statement(
    fn, "loop",
    sequence = sequence, condition = condition, before_test = before_test, body = body
  )
}

lower_sequence <- function(fn, tree) {
  lower_passed_over(fn, tree)
  inputs <- lower_operands(fn, tree$operands)
  if (tree$method == "listed") {
    return(add_node(fn, "sequence", inputs, method = "listed"))
  }
  range <- failing_node(fn, "sequence", inputs, method = tree$method)
  fn$ranges$push(range)
  range
}
