# The functions that make an array, and those that ask its size.

combined_tree <- function(parts, expr) {
  force(parts)
  counts <- vapply(parts, local_length, 0L, expr)
  tree <- filled_array(
    sum(counts), function(fn, make) fill_from_parts(fn, parts, make),
    labels = combined_labels(parts, counts), constants = written_values(parts),
    contents = function() known_result(c, parts, known_items),
    is_logical = all(vapply(parts, is_logical_tree, NA))
  )
  local_length(tree, expr)
  tree
}

written_values <- function(trees) {
  numbers <- lapply(trees, `[[`, "number")
  if (all(lengths(numbers) == 1L)) unlist(numbers, use.names = FALSE)
}

combined_labels <- function(parts, counts) {
  template <- function(part, count) stats::setNames(logical(count), part$labels)
  names(do.call(c, Map(template, parts, counts)))
}

resolve_c <- function(scope, expr, name) {
  arguments <- call_arguments(expr)
  if (any(names(arguments) %in% c("recursive", "use.names"))) refuse(expr, "give it only values")
  parts <- resolve_lazy_operands(arguments, scope, resolve_value)
  is_null <- vapply(parts, function(part) part$kind == "settled" && is.null(part$value), NA)
  if (all(is_null) || any(vapply(parts[!is_null], function(part) part$kind == "settled", NA))) {
    return(settle_call(scope, expr, name, parts))
  }
  combined_tree(Map(check_numbers, parts[!is_null], arguments[!is_null]), expr)
}

# With `as_is`, it may be an array of several counts.
resolve_count <- function(expr, scope, as_is = FALSE) {
  resolver <- function(expr, scope) {
    tree <- resolve_numbers(expr, scope)
    if (as_is && isTRUE(known_length(tree) > 1)) tree else single_tree(tree, expr)
  }
  with_value_key(scope, expr, resolve_lazy_operands(list(expr), scope, resolver)[[1L]])
}

# The positions 0, 1, ... of an array whose length is the number `count`.
counting_array <- function(count, expr) {
  length <- derived_length(identity, count)
  is_length <- !is.null(count[["extent"]])
  extent <- if (is_length) count$extent[[1L]] else count[["key"]]
  array_tree(length, extent = extent, items = function(fn) {
    size <- if (!is.function(length)) {
      constant_node(fn, as.integer(length))
    } else if (is_length) {
      pin_node(fn, lower(count, fn))
    } else {
      length_node(fn, "bound({1})", lower(count, fn), expr)
    }
    list(size = size, item = identity)
  })
}

length_node <- function(fn, format, inputs, expr) {
  stops <- cannot_run(expr, "its length is not a number from 0 to 2^31 - 1")
  node <- integer_node(fn, sprintf("checked_length({site}, %s)", format), inputs, stops = stops)
  pin_node(fn, exact_node(fn, node))
}

repeated_number <- function(tree, count, expr) {
  mapped_tree(
    list(counting_array(count, expr), tree), function(fn) function(read) read(2L), expr,
    is_logical = is_logical_tree(tree)
  )
}

zero_makers <- c("numeric", "double", "integer", "logical")

# Those, and vector().
resolve_zeros <- function(scope, expr, name) {
  parts <- match_arguments(expr, builtin_function(name))
  if (name == "vector") name <- resolve_value(c(parts$mode, "logical")[[1L]], scope)[["value"]]
  if (!isTRUE(is.character(name) && length(name) == 1L && name %in% zero_makers)) {
    refuse_unsettled(scope, expr, "its `mode` must be one of ", toString(zero_makers))
  }
  count <- resolve_count(c(parts$length, 0L)[[1L]], scope)
  zeros <- repeated_number(constant_tree(vector(name, 1L)), count, expr)
  zeros$contents <- function() if (is_storable(zeros)) vector(name, known_length(zeros))
  zeros
}

resolve_rep <- function(scope, expr, name) {
  signature <- switch(name,
    rep = function(x, times, length.out, each) NULL, # nolint: object_name_linter.
    builtin_function(name)
  )
  parts <- match_arguments(expr, signature)
  if (is.null(parts$x)) refuse(expr, "an argument is missing")
  x <- resolve_lazy_operands(parts["x"], scope, resolve_numbers)[[1L]]
  counts <- lapply(parts[names(parts) != "x"], resolve_count, scope, as_is = length(parts) == 2L)
  if (any(vapply(counts, is_array_tree, NA))) {
    return(repeated_items(as_array_tree(scope, x, expr), counts$times, expr))
  }
  if (!is_array_tree(x) && length(counts) == 1L) {
    return(repeated_number(x, counts[[1L]], expr))
  }
  x <- if (is_array_tree(x)) reusable_array(x, expr) else combined_tree(list(x), expr)
  count_of <- function(part) if (is.null(counts[[part]])) constant_tree(1L) else counts[[part]]
  repeated_array(x, count_of("each"), count_of("times"), counts$length.out, expr)
}

# As in `rep(0:1, c(15, 12))`.
repeated_items <- function(x, times, expr) {
  times <- if (!is.null(times)) known_items(times)
  if (!isTRUE(length(times) == known_length(x) && all(times >= 0))) {
    refuse(expr, "give one count, or in `times` one for each item, known when the call is made")
  }
  places <- Map(seq_along(times) - 1L, times, f = function(place, count) {
    repeated_number(constant_tree(place), constant_tree(count), expr)
  })
  positions <- combined_tree(unname(places), expr)
  positions$labels <- rep(x$labels, times)
  gathered_tree(x, positions, expr)
}

repeated_array <- function(x, each, times, total, expr) {
  length <- if (is.null(total)) {
    derived_length(function(x, each, times) x * trunc(each) * trunc(times), x, each, times)
  } else {
    derived_length(identity, total)
  }
  array_tree(length, is_logical = x$is_logical, is_steady = x$is_steady, items = function(fn) {
    items <- lower_items(x, fn)
    counts <- vapply(list(each, if (is.null(total)) times else total), function(count) {
      lower_items(counting_array(count, expr), fn)$size
    }, 0L)
    size <- if (is.null(total)) {
      length_node(fn, "bound({1}) * bound({2}) * bound({3})", c(items$size, counts), expr)
    } else {
      counts[[2L]]
    }
    list(size = size, item = function(i) {
      source <- "recycled(integer({1}.value / ({2}.value > 0 ? {2}.value : 1)), {3})"
      item_or_na(fn, items, position_node(fn, source, i, counts[[1L]], items$size))
    })
  })
}

length_tree <- function(tree, expr) {
  if (!is.null(tree[["size"]])) {
    return(constant_tree(tree$size))
  }
  if (tree$is_filtered) {
    return(fold_tree("length", list(tree), expr))
  }
  known <- function() if (isTRUE(tree$measure() < 2^31)) as.integer(tree$measure())
  computed_tree(function(fn) lower_items(tree, fn)$size, known, extent = list(tree$extent))
}

resolve_length <- function(scope, expr, name) {
  tree <- resolve_lazy_operands(call_arguments(expr, 1L), scope, resolve_value)[[1L]]
  if (is_single_tree(tree) && takes_length_as_one(scope, expr, tree)) {
    return(constant_tree(1L))
  }
  switch(tree$kind,
    settled = constant_tree(length(tree$value)),
    list = after_statements(tree$first, constant_tree(length(tree$members)), expr),
    outside = outside_tree(
      scope, expr, derived_reference(tree$reference, length, tree$reference$expr)
    ),
    length_tree(as_array_tree(scope, tree, expr), expr)
  )
}

resolve_rev <- function(scope, expr, name) {
  x <- reusable_array(resolve_array(call_arguments(expr, 1L)[[1L]], scope, expr), expr)
  reworked_array(x, labels = rev(x$labels), dim = NULL, margins = NULL, items = function(fn) {
    items <- lower_items(x, fn)
    list(size = items$size, item = function(i) {
      items$item(position_node(fn, "integer({2}.value - 1 - {1}.value)", i, items$size))
    })
  })
}

resolve_diff <- function(scope, expr, name) {
  x <- reusable_array(resolve_array(call_arguments(expr, 1L)[[1L]], scope, expr), expr)
  if (!is.null(x$dim)) refuse(expr, "of a matrix it gives a matrix")
  array_tree(
    derived_length(function(count) max(count - 1, 0), x),
    labels = x$labels[-1L], is_steady = x$is_steady, most = function() greatest_length(x),
    items = function(fn) {
      items <- lower_items(x, fn)
      size <- position_node(fn, "pmax({1} - integer(1), integer(0))", items$size)
      list(size = size, item = function(i) {
        later <- items$item(position_node(fn, "integer({1}.value + 1)", i))
        builtin_node(fn, builtins[["-"]], c(later, items$item(i)))
      })
    }
  )
}
