# The second pass: turns a resolved tree into statements, in the order that R runs them, and nodes.
#
# A node is a value, known by its number, whose type follows from those of its `inputs`:
#   constant, capture  as in the tree
#   variable   a definition of variable `name`. A merge has the `paths` that give it its value.
#   temporary  holds a value for later; `choice` is one of its inputs, picked by `conditions`
#   builtin    `row`, applied to its inputs
#   call       the result of `callee`; `member` is one of a list that a call left in `holder`
#   condition  a C++ bool, made from its input by `test`
#   sequence   what a `for` loop runs over, by `method`; `term` is its value in this pass
#   operation  C++ that works on arrays, and `counter`, the position in a loop over one
#   flag       whether an element had failed. `use` makes that count, if it had.
#   result     one result of the function, with an input for each way out
#   guard      stands for the conditions that lead to a branch. It is never evaluated: a node's
#              `guards` say only what decides whether it is reached.
# A node that holds a local array has its `size`, and the type of its items.
# Evaluating a node changes no variable and draws no random number unless a statement holds it, so
# the order in which C++ evaluates operands does not matter.
#
# `fn` is the function being lowered. lower() adds to its statements, and returns a node or NULL.

add_node <- function(fn, kind, inputs = integer(), ...) {
  fn$nodes$push(list(list(kind = kind, inputs = inputs, ...)))
}

add_statement <- function(fn, kind, ...) {
  fn$statements$push(list(list(kind = kind, ...)))
  NULL
}

# Removes and returns the statements that were added since there were `position` of them.
take_statements <- function(fn, position) {
  statements <- fn$statements$above(position)
  fn$statements$cut(position)
  statements
}

lower <- function(tree, fn) {
  lower_passed_over(fn, tree)
  switch(tree$kind,
    constant = add_node(fn, "constant", number = tree$number),
    capture = add_node(fn, "capture", capture = tree$capture),
    read = lower_read(fn, tree),
    assign = lower_assignment(fn, tree),
    computed = tree$compute(fn),
    vector = lower_array(fn, tree),
    block = lower_block(fn, tree$statements),
    builtin = lower_builtin(fn, tree),
    call = lower_call(fn, tree),
    leave = lower_leave(fn, tree),
    "if" = lower_if(fn, tree),
    ifelse = lower_ifelse(fn, tree),
    short_circuit = lower_short_circuit(fn, tree),
    loop = lower_loop(fn, tree),
    jump = lower_jump(fn, tree)
  )
}

# Whether a node has the same value wherever it is evaluated.
is_stable <- function(fn, node) {
  fn$nodes$at(node)$kind %in% c("constant", "capture", "temporary", "member", "counter")
}

size_of <- function(fn, node) fn$nodes$at(node)[["size"]]

# Evaluates `node` here, and returns a node that keeps that value.
pin_node <- function(fn, node) {
  if (is_stable(fn, node)) {
    return(node)
  }
  temporary <- add_node(fn, "temporary", node, size = size_of(fn, node))
  add_statement(fn, "declare", target = temporary, node = node)
  temporary
}

# An unused value is still evaluated, as that may fail.
lower_effect <- function(tree, fn) {
  if (is.null(tree) || !is_single_tree(tree)) {
    lapply(c(tree[["first"]], tree[["members"]]), lower_effect, fn)
    if (identical(tree$kind, "vector")) lower_items(tree, fn)
    return(NULL)
  }
  node <- lower(tree, fn)
  if (!is.null(node) && !is_stable(fn, node) && fn$nodes$at(node)$kind != "variable") {
    add_statement(fn, "discard", node = node)
  }
  NULL
}

lower_block <- function(fn, trees) {
  for (tree in trees[-length(trees)]) lower_effect(tree, fn)
  if (length(trees) > 0L) lower(trees[[length(trees)]], fn)
}

# Each operand is pinned if a later one needs statements, which could change its value.
lower_operands <- function(fn, trees) {
  start <- fn$statements$size()
  nodes <- integer(length(trees))
  statements <- vector("list", length(trees))
  for (i in seq_along(trees)) {
    nodes[[i]] <- lower(trees[[i]], fn)
    if (fn$statements$size() > start) statements[[i]] <- take_statements(fn, start)
  }
  last <- max(0L, which(lengths(statements) > 0L))
  for (i in seq_len(last)) {
    fn$statements$push(statements[[i]])
    if (i < last) nodes[[i]] <- pin_node(fn, nodes[[i]])
  }
  nodes
}

builtin_node <- function(fn, row, inputs, is_flag = logical(length(inputs))) {
  add_node(fn, "builtin", inputs, row = row, is_flag = is_flag)
}

lower_builtin <- function(fn, tree) {
  inputs <- lower_operands(fn, tree$operands)
  lower_row(fn, tree$row, inputs, names(tree$operands))
}

lower_row <- function(fn, row, inputs, labels) {
  is_flag <- seq_along(inputs) %in% which(labels %in% row$flags)
  # A function of many values is applied to them in pairs, and each pair needs the flag.
  if (any(is_flag) && takes_many(row)) inputs[is_flag] <- pin_node(fn, inputs[is_flag])
  node <- builtin_node(fn, row, inputs, is_flag)
  if (any(is_flag) && !is.null(row$empty)) node <- checked_extreme(fn, node, inputs[is_flag], row)
  if (isTRUE(row$draws)) draw_in_order(fn, node) else node
}

# Of integers that `na.rm` has all removed, R's extreme is infinite, and so of another type.
checked_extreme <- function(fn, node, na_rm, row) {
  node <- pin_node(fn, node)
  message <- cannot_run(
    call(row$name, quote(...), na.rm = TRUE), "its integers are all NA. Give it doubles."
  )
  add_check(fn, "lacks_extreme({1}, {2})", c(node, na_rm), message)
  node
}

# Random draws become statements, so that they are made in the same order by every compiler.
draw_in_order <- function(fn, node) {
  fn$draws <- TRUE
  pin_node(fn, node)
}

# A node that marks the element as failed where R would stop with an error.
failing_node <- function(fn, kind, inputs, ...) {
  fn$failures <- fn$failures + 1L
  add_node(fn, kind, inputs, ...)
}

lower_passed_over <- function(fn, tree) {
  for (name in tree$passed_over) {
    flag <- fn$failure_flags[[name]]
    if (is.null(flag)) next
    use <- failing_node(fn, "use", add_node(fn, "constant", number = NA), flag = flag)
    add_statement(fn, "discard", node = use)
  }
}
