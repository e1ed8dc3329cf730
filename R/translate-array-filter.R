# Indices that leave items out: negative ones, and masks.

# As in `x[-dropped]`, of `count` items.
positions_without <- function(dropped, count, expr) {
  place <- computing_position(
    "inside({site}, position({site}, {1}), integer(2147483647))", 1L,
    cannot_run(expr, "an index to leave out is not a positive number")
  )
  if (!is_array_tree(dropped)) {
    length <- derived_length(function(i, n) if (isTRUE(i >= 1)) n - (trunc(i) <= n), dropped, count)
    return(positions_round(mapped_tree(list(dropped), place, expr), 1L, count, length))
  }
  run <- known_run(dropped)
  if (!is.null(run) && isTRUE(run[[2L]] <= known_value(count))) {
    width <- as.integer(diff(run) + 1)
    first <- constant_tree(as.integer(run[[1L]]) - 1L)
    return(positions_round(first, width, count, known_value(count) - width))
  }
  parts <- hold_tree(mapped_tree(list(dropped), place, expr), expr)
  mask <- after_statements(parts$hold, mask_without(parts$held, count, expr), expr)
  masked_positions(mask, NULL, NULL, expr, keeps_na = FALSE)
}

# The least and the greatest of a range of indices such as `1:n`, if they are known.
known_run <- function(tree) {
  range <- tree[["range"]]
  if (!is.null(range) && range$method != "seq") {
    ends <- c(if (range$method == "seq_len") 1, unlist(lapply(range$operands, known_value)))
    if (length(ends) == 2L && isTRUE(all(ends >= 1 & ends == trunc(ends)))) sort(ends)
  }
}

# All the positions but the `width` that start at `first`.
positions_round <- function(first, width, count, length) {
  force(first)
  force(width)
  array_tree(length, most = function() known_value(count), items = function(fn) {
    start <- pin_node(fn, lower(first, fn))
    size <- sprintf("integer({2}.value - %d * is_within({1}, {2}.value))", width)
    skip <- sprintf("skipping({1}, {2}, %d)", width)
    list(
      size = position_node(fn, size, start, lower(count, fn)),
      item = function(i) position_node(fn, skip, i, start)
    )
  })
}

# With no indices at all to leave out, R selects nothing.
mask_without <- function(positions, count, expr) {
  has_any <- builtin_tree(builtins$as.logical, list(length_tree(positions, expr)))
  every <- repeated_number(has_any, count, expr)
  filled_array(local_length(every, expr), is_logical = TRUE, function(fn, make) {
    mask <- fill_array(every, fn, make)
    loop <- open_items(positions, fn)
    close_items(
      fn, loop, function() add_step(fn, "{1}.set({2}, logical(false))", c(mask, loop$item))
    )
    mask
  })
}

# The positions at which `mask` is TRUE, and with `keeps_na` an NA for each NA. `count`, if given,
# is the length that the mask must have.
masked_positions <- function(mask, count, key, expr, keeps_na) {
  if (mask$is_filtered) mask <- stored_array(mask, expr)
  array_tree(
    function() NULL,
    is_filtered = TRUE, draws = mask$draws, is_steady = mask$is_steady,
    most = function() greatest_length(mask), extent = if (!is.null(key)) c(key, keeps_na),
    items = function(fn) {
      items <- lower_items(mask, fn)
      if (!is.null(count)) {
        stops <- cannot_run(expr, "the mask has another length than the vector")
        add_check(fn, "{1}.value != {2}.value", c(items$size, lower(count, fn)), stops)
      }
      list(size = items$size, item = function(i) {
        test <- pin_node(fn, items$item(i))
        skip <- sprintf("if (%s({1})) continue", if (keeps_na) "is_false" else "!is_true")
        add_step(fn, skip, test, index = list(expr, TRUE))
        position_node(fn, "missing({2}) ? integer() : {1}", i, test)
      })
    }
  )
}

resolve_which <- function(scope, expr, name) {
  code <- call_arguments(expr, 1L)[[1L]]
  mask <- with_value_key(scope, code, resolve_array(code, scope, expr))
  as_indices(masked_positions(mask, NULL, mask[["key"]], expr, keeps_na = FALSE), expr)
}

as_indices <- function(positions, expr) {
  mapped_tree(list(positions), computing_position("({1} + integer(1))", 1L), expr)
}
