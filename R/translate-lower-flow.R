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
  values_node <- function(kind, ...) {
    add_node(
      fn, kind, unlist(values), guards = guard, size = size_of(fn, values[[giving[[1L]]]]), ...
    )
  }
  if (length(giving) > 0L && all(lengths(bodies) == 0L)) {
    return(values_node("choice", conditions = conditions))
  }
  result <- if (length(giving) > 0L) values_node("temporary")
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
as_switch <- function(fn, node) {
  force(node)
  pin_node(fn, builtin_node(fn, builtins$as.logical, node))
}

lower_if <- function(fn, tree) {
  condition <- lower_condition(fn, tree$condition)
  lower_arms(fn, condition, tree$arms, if (tree$gives) lower else lower_effect)
}

lower_ifelse <- function(fn, tree) {
  test <- as_switch(fn, lower(tree$condition, fn))
  choose_by_test(fn, test, function(arm, fn) lower(tree$arms[[arm]], fn))
}

# The first arm if `test` is TRUE, the second if it is FALSE, and the third if it is NA.
choose_by_test <- function(fn, test, lower_arm) {
  force(test)
  conditions <- c(
    add_node(fn, "condition", test, test = "is_true"),
    add_node(fn, "condition", test, test = "is_false")
  )
  lower_arms(fn, conditions, 1:3, lower_arm)
}

lower_short_circuit <- function(fn, tree) {
  left <- as_switch(fn, lower(tree$condition, fn))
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
  range <- tree$sequence[["range"]]
  if (!is.null(tree$sequence) && is.null(range)) {
    loop <- open_items(tree$sequence, fn)
    loop$unrolls <- FALSE
    return(close_items(fn, loop, function() lower_pass(fn, tree, loop$item)))
  }
  lower_passed_over(fn, tree$sequence)
  sequence <- if (!is.null(range)) lower_sequence(fn, range)
  start <- fn$statements$size()
  condition <- if (!is.null(tree$condition)) lower_condition(fn, tree$condition)
  fn$loop_tests$push(condition)
  before_test <- take_statements(fn, start)
  lower_pass(fn, tree, if (!is.null(sequence)) add_node(fn, "term", sequence))
  body <- take_statements(fn, start)
  add_statement(
    fn, "loop",
    sequence = sequence, condition = condition, before_test = before_test, body = body
  )
}

lower_pass <- function(fn, tree, item) {
  if (!is.null(item)) assign_variable(fn, tree, item)
  fn$loop_depth <- fn$loop_depth + 1L
  lower_effect(tree$body, fn)
  fn$loop_depth <- fn$loop_depth - 1L
}

lower_sequence <- function(fn, range) {
  inputs <- lower_operands(fn, range$operands)
  exact_node(fn, failing_node(fn, "sequence", inputs, method = range$method))
}
