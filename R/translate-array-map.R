# Arithmetic and other functions of numbers, applied to the items of arrays.

have_one_extent <- function(x, y) !is.null(x$extent) && identical(x$extent, y$extent)

# Applies something to `operands`, numbers or arrays, item by item and with R's recycling.
# `prepare(fn)` gives a function that lowers one result from `read`, where `read(k)` lowers the item
# of operand k. With `by_first`, the first operand alone decides the length.
mapped_tree <- function(operands, prepare, expr, ..., by_first = FALSE, draws = FALSE,
                        is_steady = TRUE) {
  force(prepare)
  vectors <- which(vapply(operands, is_array_tree, NA))
  if (length(vectors) == 0L) {
    return(computed_tree(function(fn) {
      nodes <- lower_operands(fn, operands)
      prepare(fn)(function(k) nodes[[k]])
    }, ...))
  }
  lead <- operands[[vectors[[1L]]]]
  is_aligned <- vapply(operands[vectors], have_one_extent, NA, lead)
  is_aligned[[1L]] <- TRUE
  if (lead$is_filtered && !all(is_aligned)) {
    lead <- operands[[vectors[[1L]]]] <- stored_array(lead, expr)
    is_aligned[-1L] <- FALSE
  }
  by_first <- by_first || all(is_aligned)
  recycled <- vectors[if (by_first) !is_aligned else TRUE]
  length <- if (by_first) {
    derived_length(identity, lead)
  } else {
    do.call(derived_length, c(function(...) max(...) * (min(...) > 0), unname(operands[vectors])))
  }
  deciding <- if (by_first) list(lead) else operands[vectors]
  operands[recycled] <- lapply(operands[recycled], recyclable_array, length, expr)
  any_is <- function(fact) any(vapply(operands[vectors], `[[`, NA, fact))
  draws <- draws || any_is("draws")
  array_tree(
    length, ...,
    items = function(fn) mapped_items(fn, operands, vectors, recycled, by_first, prepare),
    most = function() known_result(max, deciding, greatest_length),
    extent = if (by_first) lead$extent, draws = draws, is_filtered = lead$is_filtered,
    is_steady = is_steady && all(vapply(operands[vectors], `[[`, NA, "is_steady"))
  )
}

recyclable_array <- function(tree, length, expr) {
  is_read_once <- function() {
    isTRUE(known_length(tree) >= if (is.function(length)) length() else length)
  }
  if (tree$draws && is_read_once()) tree else reusable_array(tree, expr)
}

mapped_items <- function(fn, operands, vectors, recycled, by_first, prepare) {
  parts <- lapply(operands, function(tree) {
    if (is_array_tree(tree)) lower_items(tree, fn) else pin_node(fn, lower(tree, fn))
  })
  sizes <- vapply(parts[vectors], `[[`, 0L, "size")
  longer <- function(x, y) integer_node(fn, "common_length({1}, {2})", x, y)
  compute <- prepare(fn)
  size <- if (by_first) sizes[[1L]] else pin_node(fn, Reduce(longer, sizes))
  list(size = size, item = function(i) {
    compute(function(k) {
      part <- parts[[k]]
      if (!k %in% vectors) {
        return(part)
      }
      part$item(if (k %in% recycled) position_node(fn, "recycled({1}, {2})", i, part$size) else i)
    })
  })
}

# `prepare` for mapped_tree(), that applies a row of the table of built-ins.
applying_row <- function(row, operands, positions = seq_along(operands)) {
  force(row)
  force(positions)
  labels <- names(operands)
  function(fn) {
    function(read) lower_row(fn, row, vapply(positions, read, 0L), labels)
  }
}

first_fact <- function(operands, fact) {
  Find(Negate(is.null), lapply(Filter(is_array_tree, operands), `[[`, fact))
}

elementwise_builtin <- function(row, operands, arguments, expr) {
  is_single <- seq_along(operands) %in% which(names(operands) %in% row$flags) |
    row$name %in% c("isTRUE", "isFALSE")
  operands[is_single] <- Map(single_tree, operands[is_single], arguments[is_single])
  keeps <- !startsWith(row$name, "as.")
  mapped_tree(
    operands, applying_row(row, operands), expr,
    is_logical = gives_logical(row),
    labels = if (keeps) common_labels(operands), dim = if (keeps) first_fact(operands, "dim")
  )
}

common_labels <- function(operands) {
  labels <- first_fact(operands, "labels")
  fits <- function(tree) !is_array_tree(tree) || isTRUE(known_length(tree) <= length(labels))
  if (!is.null(labels) && all(vapply(operands, fits, NA))) labels
}

array_ifelse <- function(test, arms, expr) {
  prepare <- function(fn) {
    function(read) {
      choose_by_test(fn, as_switch(fn, read(1L)), function(arm, fn) {
        if (arm == 3L) constant_node(fn, NA) else read(arm + 1L)
      })
    }
  }
  mapped_tree(
    c(list(test), unname(arms)), prepare, expr,
    by_first = TRUE, labels = test$labels, dim = test$dim,
    is_logical = all(vapply(arms, is_logical_tree, NA))
  )
}
