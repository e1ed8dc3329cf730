# Reading and assigning parts of an array or a matrix. An index first becomes a tree of positions.

# The item of an array at a position that may be outside it.
item_or_na <- function(fn, items, position) {
  if (isTRUE(items$is_checked)) {
    return(items$item(position))
  }
  position <- pin_node(fn, position)
  within <- add_operation(
    fn, "logical(is_within({1}, {2}.value))", c(position, items$size), "logical"
  )
  lower_arms(fn, add_node(fn, "condition", within, test = "is_true"), 1:2, function(arm, fn) {
    if (arm == 1L) items$item(position) else constant_node(fn, NA)
  })
}

gathered_tree <- function(object, positions, expr) {
  object <- reusable_array(object, expr)
  prepare <- function(fn) {
    items <- lower_items(object, fn)
    function(read) item_or_na(fn, items, read(1L))
  }
  mapped_tree(
    list(positions), prepare, expr,
    is_logical = object$is_logical, is_steady = object$is_steady, labels = positions$labels
  )
}

# `prepare` for mapped_tree(), that gives an integer from `count` operands by `format`.
computing_position <- function(format, count, stops = NULL, header = "vectors", index = NULL) {
  force(stops)
  function(fn) {
    function(read) {
      inputs <- vapply(seq_len(count), read, 0L)
      node <- integer_node(fn, format, inputs, header = header, stops = stops, index = index)
      exact_node(fn, node)
    }
  }
}

resolve_index <- function(scope, expr, object) {
  object <- as_array_tree(scope, object, expr)
  if (called_name(expr) == "$") refuse(expr, "it needs a list")
  is_first <- length(expr) == 3L && (identical(expr[[3L]], 1) || identical(expr[[3L]], 1L))
  if (object$is_filtered && is_first && called_name(expr) == "[") {
    return(fold_tree("first", list(object), expr))
  }
  parts <- hold_tree(reusable_array(object, expr), expr)
  positions <- resolve_positions(scope, expr, parts$held)
  after_statements(parts$hold, gathered_tree(parts$held, positions, expr), expr)
}

# The positions in `object` that the indices of `expr` select. An assignment must not change them.
resolve_positions <- function(scope, expr, object, is_assigned = FALSE) {
  indices <- as.list(expr)[-(1:2)]
  if (length(indices) > 2L || any(nzchar(names(indices)))) {
    refuse(expr, "give one index, or a row and a column")
  }
  along <- function(k, count, labels) {
    positions_along(scope, expr, indices[k], count, labels, is_assigned)
  }
  if (length(indices) == 2L) {
    dim <- matrix_dim(scope, object, expr)
    axes <- lapply(1:2, function(k) along(k, dim[[k]], object$margins[k][[1L]]))
    if (all(vapply(axes, is_array_tree, NA))) refuse(expr, "take one row or one column at a time")
    stops <- cannot_run(expr, "subscript out of bounds")
    cell <- computing_position("cell({site}, {1}, {2}, {3}, {4})", 4L, stops)
    positions <- mapped_tree(c(axes, dim), cell, expr, labels = first_fact(axes, "labels"))
  } else {
    positions <- along(1L, length_tree(object, expr), object$labels)
    if (!is.null(object$dim) && !is.null(positions$dim)) {
      refuse(expr, "a matrix cannot index another")
    }
  }
  if (called_name(expr) == "[[") positions <- single_tree(positions, expr)
  if (!is_assigned && called_name(expr) == "[") {
    return(positions)
  }
  stops <- cannot_run(
    expr, "an index is NA or past the end", if (is_assigned) ", and a vector cannot grow"
  )
  inside <- computing_position("inside({site}, {1}, {2})", 2L, stops)
  mapped_tree(list(positions, length_tree(object, expr)), inside, expr)
}

# `index` is a list of one expression, and `count` the number of positions that it selects among.
positions_along <- function(scope, expr, index, count, labels, is_assigned) {
  if (is_empty_argument(index)) {
    every <- counting_array(c(count, list(extent = list(count[["capture"]]$member))), expr)
    return(reworked_array(every, items = every$items, labels = labels))
  }
  code <- index[[1L]]
  if (is.call(code) && length(code) == 2L && identical(resolve_callee(scope, code), "-")) {
    dropped <- resolve_lazy_operands(list(code[[2L]]), scope, resolve_numbers)[[1L]]
    if (is_assigned) dropped <- steady_array(dropped, expr)
    return(positions_without(dropped, count, expr))
  }
  tree <- with_value_key(scope, code, resolve_lazy_operands(index, scope, resolve_value)[[1L]])
  if (tree$kind == "settled" && is.character(tree$value)) {
    return(labelled_positions(scope, tree$value, labels, expr))
  }
  indexed_positions(check_numbers(tree, code), count, labels, is_assigned, expr)
}

indexed_positions <- function(tree, count, labels, is_assigned, expr) {
  key <- tree[["key"]]
  if (is_assigned) tree <- steady_array(tree, expr)
  if (is_logical_tree(tree)) {
    if (!is_array_tree(tree)) refuse_one_at_a_time(expr, "this mask is a single value")
    return(masked_positions(tree, count, key, expr, keeps_na = !is_assigned))
  }
  if (isTRUE(tree[["number"]] >= 1 & tree[["number"]] < 2^31)) {
    return(constant_tree(as.integer(tree$number) - 1L))
  }
  stops <- cannot_run(expr, "an index is 0 or negative, which would change the result's length")
  position <- computing_position("position({site}, {1})", 1L, stops, index = list(expr, FALSE))
  mapped_tree(list(tree), position, expr, dim = tree$dim, labels = constant_labels(labels, tree))
}

# The names that an index selects, if it is written out, as in `x[1:2]`.
constant_labels <- function(labels, index) {
  constants <- index[["constants"]]
  if (length(constants) > 0L && isTRUE(all(constants >= 1))) labels[constants]
}

labelled_positions <- function(scope, wanted, labels, expr) {
  positions <- lapply(match(wanted, labels) - 1L, constant_tree)
  if (!all(wanted %in% labels)) refuse_unsettled(scope, expr, "no item is known to have that name")
  if (length(wanted) == 1L) {
    positions[[1L]]
  } else {
    combined_tree(stats::setNames(positions, wanted), expr)
  }
}

# The statements for `name[...] <- value`, which changes the variable in place.
resolve_item_assignment <- function(scope, expr, name) {
  value <- resolve_lazy_operands(list(expr[[3L]]), scope, resolve_numbers)[[1L]]
  read <- function() resolve_name(scope, as.name(name))
  old <- check_numbers(read(), expr[[2L]][[2L]])
  if (!is_array_tree(old)) {
    refuse_one_at_a_time(expr, "this would assign to part of a single number")
  }
  copy <- if (is.null(old[["stored"]])) list(assignment_tree(scope, name, old, expr[[2L]][[2L]]))
  old <- read()
  positions <- resolve_positions(scope, expr[[2L]], old, is_assigned = TRUE)
  if (!is_array_tree(positions)) value <- single_tree(value, expr[[3L]])
  pairs <- replacement_pairs(positions, steady_array(value, expr[[3L]]), expr)
  is_logical <- old$is_logical && is_logical_tree(value)
  changed <- reworked_array(old, is_logical = is_logical, fill = function(fn, make) {
    loop <- open_items(pairs, fn, pin = FALSE)
    before <- lower(old, fn)
    target <- make(c(before, loop$item[[2L]]), start = before)
    close_items(fn, loop, function() add_step(fn, "{1}.set({2}, {3})", c(target, loop$item)))
    target
  })
  c(copy, list(assignment_tree(scope, name, changed, NULL)))
}

# An array whose every item is two nodes: a position, and the value that goes there.
replacement_pairs <- function(positions, value, expr) {
  both <- function(fn) function(read) c(pin_node(fn, read(1L)), pin_node(fn, read(2L)))
  paired <- function(...) mapped_tree(list(...), both, expr, by_first = TRUE)
  problem <- "the number of items to replace is not a multiple of the number of values"
  remainder <- if (is_array_tree(value)) known_length(positions) %% known_length(value) else 0L
  if (length(remainder) == 1L) {
    if (!isTRUE(remainder == 0L)) refuse(expr, problem)
    return(paired(positions, value))
  }
  parts <- lapply(list(value, positions), function(x) hold_tree(reusable_array(x, expr), expr))
  check <- effect_tree(function(fn) {
    sizes <- vapply(parts, function(part) lower_items(part$held, fn)$size, 0L)
    condition <- "{2}.value > 0 && ({1}.value == 0 || {2}.value % {1}.value != 0)"
    add_check(fn, condition, sizes, cannot_run(expr, problem))
  })
  holds <- c(parts[[1L]]$hold, parts[[2L]]$hold, list(check))
  after_statements(holds, paired(parts[[2L]]$held, parts[[1L]]$held), expr)
}
