# Lowers assignments to variables, and reads of them.

# The node for a definition. Definitions are numbered in the order that they run, so any earlier
# ones that have no node yet are merges. lower_function() links those to their paths.
definition_node <- function(fn, definition) {
  while (fn$variables$size() < definition) {
    size <- fn$definitions[[fn$variables$size() + 1L]]$form$length
    fn$variables$push(add_node(fn, "variable", size = size))
  }
  fn$variables$at(definition)
}

variable_node <- function(fn, tree, inputs) {
  force(inputs)
  if (tree$definition > 1L) definition_node(fn, tree$definition - 1L)
  size <- fn$definitions[[tree$definition]]$form$length
  variable <- add_node(fn, "variable", inputs, guards = fn$guard, size = size)
  fn$variables$push(variable)
  variable
}

lower_assignment <- function(fn, tree) {
  if (tree$in_place && is.null(tree$operand[["stored"]])) {
    return(assign_local_array(fn, tree))
  }
  node <- lower(tree$operand, fn)
  assign_variable(fn, tree, node)
}

assign_variable <- function(fn, tree, node) {
  variable <- variable_node(fn, tree, node)
  add_statement(fn, "assign", target = variable, node = node)
  finish_assignment(fn, tree, variable)
}

finish_assignment <- function(fn, tree, variable) {
  add_statement(fn, "copies", target = variable)
  flag <- fn$failure_flags[[tree$name]]
  if (!is.null(flag)) add_statement(fn, "clear", flag = flag)
  variable
}

lower_read <- function(fn, tree) {
  variable <- definition_node(fn, tree$definition)
  fn$reads$push(variable)
  flag <- fn$failure_flags[[tree$name]]
  if (!is.null(flag) && is.null(size_of(fn, variable))) {
    return(failing_node(fn, "use", variable, flag = flag))
  }
  lower_passed_over(fn, list(passed_over = tree$name))
  variable
}
