# Lowers arrays to loops over their items, and to operations of <cur/r/vectors.cuh> and its kin.

constant_node <- function(fn, number) add_node(fn, "constant", number = number)

first_type <- function(types) types[[1L]]

# A C++ expression. In `format`, `{k}` is input k and `{T}` is its `type`, which is a name or a
# function of the inputs' types. `{site}` is where it `stops`, with that stop_message().
#   stops_whole  it stops only if it gives an integer
#   is_object    it is no number, and its type is that of the numbers in it
#   index        an index's code, and whether the first input must be a mask or must not
add_operation <- function(fn, format, inputs = integer(), type = first_type, header = "vectors",
                          stops = NULL, ...) {
  force(inputs)
  if (!is.null(stops)) fn$failures <- fn$failures + 1L
  add_node(
    fn, "operation", inputs, format = format, type = type, header = header, stops = stops, ...
  )
}

integer_node <- function(fn, format, ..., header = "vectors", stops = NULL, index = NULL) {
  add_operation(fn, format, c(...), "integer", header, stops, index = index)
}

position_node <- function(fn, format, ...) pin_node(fn, integer_node(fn, format, ...))

# An index or a length is computed in double, as the range of a loop is.
exact_node <- function(fn, node) {
  fn$ranges$push(node)
  node
}

# An operation that is done for its effect.
add_step <- function(fn, format, inputs, ...) {
  add_statement(fn, "step", node = add_operation(fn, format, inputs, ...))
}

# The element stops with this stop_message() if the C++ condition holds.
add_check <- function(fn, condition, inputs, message) {
  add_step(fn, sprintf("{site}.stop_if(%s)", condition), inputs, stops = message)
}

# A C++ object that later operations change.
add_state <- function(fn, ...) {
  state <- add_operation(fn, ..., is_object = TRUE, is_state = TRUE)
  add_statement(fn, "construct", target = state)
  state
}

stored_items <- function(fn, node, length = NULL) {
  force(node)
  size <- if (is.null(length)) position_node(fn, "{1}.size()", node) else constant_node(fn, length)
  item <- function(i) add_operation(fn, "{1}.at({2})", c(node, i))
  list(size = size, item = item, is_checked = TRUE)
}

lower_items <- function(tree, fn) {
  fn$has_vectors <- TRUE
  # An array that is not stored is lowered again wherever it is used.
  if (fn$nodes$size() > 10L * translation_limits[["size"]]) refuse_past_limit("size")
  lower_passed_over(fn, tree)
  if (!is.null(tree[["items"]])) {
    return(tree$items(fn))
  }
  stored_items(fn, lasting_node(fn, tree), tree$size)
}

# A node that holds the array, and can be read many times at no cost.
lasting_node <- function(fn, tree) {
  node <- lower_array(fn, tree)
  if (fn$nodes$at(node)$kind == "variable" || !is.null(tree[["room"]])) node else pin_node(fn, node)
}

# The node of a C++ value that holds the whole array.
lower_array <- function(fn, tree) {
  fn$has_vectors <- TRUE
  if (!is.null(tree[["stored"]])) {
    return(lower(tree$stored, fn))
  }
  fill_array(tree, fn, function(inputs) {
    if (!is.null(tree[["room"]])) {
      format <- sprintf("partly_filled<{T}, %d>()", tree$room)
      return(add_state(fn, format, inputs, widest_type, room = tree$room))
    }
    temporary <- add_node(fn, "temporary", inputs, size = as.integer(known_length(tree)))
    add_statement(fn, "declare", target = temporary)
    temporary
  })
}

# Stores an array in the node that `make(inputs)` gives, which has the widest type of those inputs.
fill_array <- function(tree, fn, make) {
  fn$has_vectors <- TRUE
  if (is.null(tree[["fill"]])) fill_from_parts(fn, list(tree), make) else tree$fill(fn, make)
}

fill_from_parts <- function(fn, parts, make) {
  counts <- vapply(parts, function(part) as.integer(known_length(part)), 0L)
  loops <- Map(open_items, parts, list(fn), counts)
  target <- make(c(vapply(loops, `[[`, 0L, "item"), if (length(parts) == 0L) constant_node(fn, NA)))
  Map(loops, cumsum(counts) - counts, f = function(loop, offset) {
    place <- if (is.null(loop$index)) "integer(%d)" else "integer({3}.value + %d)"
    place <- if (offset == 0L && !is.null(loop$index)) "{3}" else sprintf(place, offset)
    format <- sprintf("{1}.set(%s, {2})", place)
    close_items(fn, loop, function() add_step(fn, format, c(target, loop$item, loop$index)))
  })
  target
}

# As fill_array(), for an array whose length is not known.
append_items <- function(tree, fn, make) {
  loop <- open_items(tree, fn)
  target <- make(loop$item)
  close_items(fn, loop, function() add_step(fn, "{1}.set({1}.size(), {2})", c(target, loop$item)))
  target
}

# Lowers the `item` of a loop over an array, or over one number. What receives it takes its type
# from that node, and so is declared between this and close_items().
open_items <- function(tree, fn, count = NULL, pin = TRUE) {
  keep <- function(node) if (pin) pin_node(fn, node) else node
  if (!is_array_tree(tree)) {
    return(list(item = keep(lower(tree, fn))))
  }
  items <- lower_items(tree, fn)
  size <- if (is.null(count)) items$size else constant_node(fn, count)
  start <- fn$statements$size()
  index <- add_node(fn, "counter")
  fn$draws_by_four <- FALSE
  item <- keep(items$item(index))
  body <- take_statements(fn, start)
  # Unrolled, a short loop of sample()'s knows which of its steps need new random bits.
  unrolls <- fn$draws_by_four && fn$nodes$size() - index < 20L
  list(size = size, index = index, item = item, body = body, unrolls = unrolls)
}

# `use()` adds the statements that end each pass.
close_items <- function(fn, loop, use) {
  start <- fn$statements$size()
  fn$statements$push(loop$body)
  use()
  if (!is.null(loop$index)) {
    body <- take_statements(fn, start)
    add_statement(
      fn, "each", index = loop$index, size = loop$size, body = body, unrolls = loop$unrolls
    )
  }
}

assign_local_array <- function(fn, tree) {
  variable <- fill_array(tree$operand, fn, function(inputs, start = NULL) {
    variable <- variable_node(fn, tree, inputs)
    if (!is.null(start)) add_statement(fn, "carry", target = variable, node = start)
    variable
  })
  finish_assignment(fn, tree, variable)
}
