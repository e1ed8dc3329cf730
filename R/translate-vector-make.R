# The functions that make a vector, and those that ask its size.

combined_tree <- function(parts, expr) {
  force(parts)
  counts <- vapply(parts, function(part) if (is_vector_tree(part)) local_length(part, expr) else 1L, 0L)
  tree <- filled_vector(
    sum(counts), function(fn, make) fill_from_parts(fn, parts, make),
    labels = combined_labels(parts, counts),
    is_logical = all(vapply(parts, is_logical_tree, NA))
  )
  local_length(tree, expr)
  tree
}

combined_labels <- function(parts, counts) {
  templates <- Map(function(part, count) stats::setNames(logical(count), part$labels), parts, counts)
  names(do.call(c, templates))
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

resolve_count <- function(expr, scope) {
  with_value_key(scope, expr, resolve_lazy_operands(list(expr), scope)[[1L]])
}

# The positions 0, 1, ... of a vector whose length is the number `count`.
counting_vector <- function(count, expr) {
  length <- derived_length(identity, count)
  vector_tree(length, extent = c(count[["extent"]], count[["key"]])[[1L]], items = function(fn) {
    size <- if (is.function(length)) lower(count, fn) else constant_node(fn, as.integer(length))
    if (is.function(length) && is.null(count[["extent"]])) size <- length_node(fn, "bound({1})", size, expr)
    list(size = pin_node(fn, size), item = identity)
  })
}

length_node <- function(fn, format, inputs, expr) {
  stops <- cannot_run(expr, "its length is not a number from 0 to 2^31 - 1")
  node <- integer_node(fn, sprintf("checked_length({site}, %s)", format), inputs, stops = stops)
  pin_node(fn, exact_node(fn, node))
}

repeated_number <- function(tree, count, expr) {
  mapped_tree(
    list(counting_vector(count, expr), tree), function(fn) function(read) read(2L), expr,
    is_logical = is_logical_tree(tree)
  )
}

# numeric(), double(), integer() and logical().
resolve_zeros <- function(scope, expr, name) {
  length <- match_arguments(expr, function(length) NULL)$length
  count <- resolve_count(if (is.null(length)) 0L else length, scope)
  repeated_number(constant_tree(vector(name, 1L)), count, expr)
}

resolve_rep <- function(scope, expr, name) {
  signature <- switch(name,
    rep = function(x, times, length.out, each) NULL, # nolint: object_name_linter.
    builtin_function(name)
  )
  parts <- match_arguments(expr, signature)
  if (is.null(parts$x)) refuse(expr, "an argument is missing")
  x <- resolve_lazy_operands(parts["x"], scope, resolve_numbers)[[1L]]
  counts <- lapply(parts[names(parts) != "x"], resolve_count, scope)
  if (!is_vector_tree(x) && length(counts) == 1L) {
    return(repeated_number(x, counts[[1L]], expr))
  }
  x <- if (is_vector_tree(x)) reusable_vector(x, expr) else combined_tree(list(x), expr)
  count_of <- function(part) if (is.null(counts[[part]])) constant_tree(1L) else counts[[part]]
  repeated_vector(x, count_of("each"), count_of("times"), counts$length.out, expr)
}

repeated_vector <- function(x, each, times, total, expr) {
  length <- if (is.null(total)) {
    derived_length(function(x, each, times) x * trunc(each) * trunc(times), x, each, times)
  } else {
    derived_length(identity, total)
  }
  vector_tree(length, is_logical = x$is_logical, is_steady = x$is_steady, items = function(fn) {
    items <- lower_items(x, fn)
    counts <- vapply(list(each, if (is.null(total)) times else total), function(count) {
      lower_items(counting_vector(count, expr), fn)$size
    }, 0L)
    size <- if (is.null(total)) {
      length_node(fn, "bound({1}) * bound({2}) * bound({3})", c(items$size, counts), expr)
    } else {
      counts[[2L]]
    }
    list(size = size, item = function(i) {
      source <- "recycled(integer({1}.value / ({2}.value > 0 ? {2}.value : 1)), {3})"
      item_or_na(fn, x, items, position_node(fn, source, i, counts[[1L]], items$size))
    })
  })
}

# `:`, seq(), seq.int() and seq_len(). A `for` loop runs over the `range` directly.
resolve_range <- function(scope, expr, name) {
  arguments <- switch(name,
    ":" = call_arguments(expr, 2L),
    seq_len = call_arguments(expr, 1L),
    match_arguments(expr, function(from, to, by, length.out) NULL) # nolint: object_name_linter.
  )
  if (name %in% c("seq", "seq.int") && !all(c("from", "to") %in% names(arguments))) {
    refuse(expr, "give both `from` and `to`")
  }
  operands <- lapply(unname(arguments), resolve_operand, scope)
  if (!is.null(arguments$length.out)) {
    return(spaced_vector(operands, expr))
  }
  method <- c("seq_len", "colon", "seq")[[length(operands)]]
  from <- as.double(operands[[1L]][["number"]])
  if (method == "colon" && isTRUE(from == trunc(from) & abs(from) < 2^31)) {
    operands[[1L]] <- constant_tree(as.integer(from))
  }
  range_vector(method, operands, expr)
}

range_vector <- function(method, operands, expr, extent = NULL) {
  range <- list(method = method, operands = operands)
  count <- switch(method,
    seq_len = identity,
    colon = function(from, to) abs(to - from) + 1.1920929e-7 + 1,
    seq = function(from, to, by) if (isTRUE(from == to)) 1 else if (isTRUE((to - from) / by >= 0)) (to - from) / by + 1e-10 + 1
  )
  ends <- if (method == "colon") relative_ends(operands) else operands
  vector_tree(
    do.call(derived_length, c(count, ends)),
    range = range, has_items = method != "seq_len", extent = extent,
    items = function(fn) {
      sequence <- lower_sequence(fn, range)
      add_statement(fn, "construct", target = sequence)
      list(
        size = length_node(fn, "{1}.count", sequence, expr),
        item = function(i) add_operation(fn, "term({1}, {2})", c(sequence, i), first_type)
      )
    }
  )
}

# The length of a window such as `(i - 2):(i + 2)` does not depend on `i`.
relative_ends <- function(operands) {
  split <- function(tree) {
    is_shift <- tree$kind == "builtin" && tree$row$name %in% c("+", "-") && length(tree$operands) == 2L
    if (!is_shift) {
      return(list(base = tree, offset = constant_tree(0)))
    }
    inner <- split(tree$operands[[1L]])
    tree$operands[[1L]] <- inner$offset
    list(base = inner$base, offset = tree)
  }
  ends <- lapply(operands, split)
  base <- ends[[1L]]$base
  if (base$kind == "read" && identical(base, ends[[2L]]$base)) lapply(ends, `[[`, "offset") else operands
}

# seq(from, to, length.out), whose last item is exactly `to`.
spaced_vector <- function(operands, expr) {
  if (length(operands) != 3L) refuse(expr, "give `by` or `length.out`, and not both")
  count <- new_tree("builtin", row = builtins$ceiling, operands = operands[3L])
  parts <- hold_tree(count, expr)
  spaced <- "spaced(bound({2}), bound({3}), bound({4}), {1})"
  after_statements(parts$hold, expr = expr, mapped_tree(
    c(list(counting_vector(parts$held, expr)), operands[1:2], list(parts$held)),
    function(fn) function(read) add_operation(fn, spaced, vapply(1:4, read, 0L), "real64"), expr
  ))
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
  switch(tree$kind,
    settled = constant_tree(length(tree$value)),
    list = after_statements(tree$first, constant_tree(length(tree$members)), expr),
    outside = outside_tree(scope, expr, derived_reference(tree$reference, length, tree$reference$expr)),
    length_tree(as_vector_tree(scope, tree, expr), expr)
  )
}

resolve_seq_along <- function(scope, expr, name) {
  tree <- resolve_vector(call_arguments(expr, 1L)[[1L]], scope, expr)
  range_vector("seq_len", list(length_tree(tree, expr)), expr, if (!tree$is_filtered) tree$extent)
}

matrix_dim <- function(scope, tree, expr) {
  if (is.null(tree$dim)) refuse_unsettled(scope, expr, "it needs a matrix")
  tree$dim
}

# nrow() and ncol().
resolve_dimension <- function(scope, expr, name) {
  tree <- resolve_lazy_operands(call_arguments(expr, 1L), scope, resolve_value)[[1L]]
  if (tree$kind == "outside") {
    asked <- derived_reference(tree$reference, builtin_function(name), tree$reference$expr)
    return(outside_tree(scope, expr, asked))
  }
  tree <- as_vector_tree(scope, check_numbers(tree, expr), expr)
  matrix_dim(scope, tree, expr)[[match(name, c("nrow", "ncol"))]]
}

resolve_matrix <- function(scope, expr, name) {
  parts <- match_arguments(expr, function(data, nrow, ncol, byrow) NULL)
  data <- resolve_lazy_operands(list(c(parts$data, NA)[[1L]]), scope, resolve_numbers)[[1L]]
  given <- lapply(resolve_lazy_operands(parts[intersect(c("nrow", "ncol"), names(parts))], scope), known_value)
  if (any(lengths(given) == 0L)) refuse(expr, "its dimensions must be known when the call is made")
  count <- if (is_vector_tree(data)) local_length(data, expr) else 1L
  if (!is_vector_tree(data) && length(given) < 2L) as_vector_tree(scope, data, expr)
  if (!isTRUE(prod(unlist(given)) <= translation_limits[["length"]])) {
    local_length(vector_tree(function() if (!anyNA(given)) prod(unlist(given))), expr)
  }
  layout <- tryCatch(
    suppressWarnings(do.call(matrix, c(list(seq_len(count) - 1L), given, byrow = resolve_flag(scope, parts$byrow)))),
    error = function(error) refuse(expr, conditionMessage(error))
  )
  tree <- if (identical(c(layout), seq_len(count) - 1L) && is_vector_tree(data)) {
    data
  } else if (is_vector_tree(data)) {
    gathered_tree(data, combined_tree(lapply(layout, constant_tree), expr), expr)
  } else {
    repeated_number(data, constant_tree(length(layout)), expr)
  }
  tree <- stored_vector(tree, expr)
  tree$labels <- NULL
  tree$dim <- lapply(dim(layout), constant_tree)
  tree
}

resolve_rev <- function(scope, expr, name) {
  x <- reusable_vector(resolve_vector(call_arguments(expr, 1L)[[1L]], scope, expr), expr)
  reworked_vector(x, labels = rev(x$labels), dim = NULL, items = function(fn) {
    items <- lower_items(x, fn)
    list(size = items$size, item = function(i) {
      items$item(position_node(fn, "integer({2}.value - 1 - {1}.value)", i, items$size))
    })
  })
}
