# Arrays of evenly spaced numbers.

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
    return(spaced_array(operands, expr))
  }
  method <- c("seq_len", "colon", "seq")[[length(operands)]]
  from <- as.double(operands[[1L]][["number"]])
  if (method == "colon" && isTRUE(from == trunc(from) & abs(from) < 2^31)) {
    operands[[1L]] <- constant_tree(as.integer(from))
  }
  range_array(method, operands, expr)
}

range_array <- function(method, operands, expr, extent = NULL) {
  range <- list(method = method, operands = operands)
  # The allowances for rounding are those of <cur/r/sequence.cuh>.
  count <- switch(method,
    seq_len = identity,
    colon = function(from, to) abs(to - from) + 1.1920929e-7 + 1,
    seq = function(from, to, by) {
      steps <- if (isTRUE(from == to)) 0 else (to - from) / by
      if (isTRUE(steps >= 0)) steps + 1e-10 + 1
    }
  )
  ends <- if (method == "colon") relative_ends(operands) else operands
  length <- do.call(derived_length, c(count, ends))
  bounds <- written_values(operands)
  is_short <- method == "colon" && is.numeric(length) && length <= translation_limits[["length"]]
  array_tree(
    length,
    constants = if (is_short && !is.null(bounds)) bounds[[1L]]:bounds[[2L]],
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
    if (!isTRUE(tree[["row"]]$name %in% c("+", "-")) || length(tree$operands) != 2L) {
      return(list(base = tree, offset = constant_tree(0)))
    }
    inner <- split(tree$operands[[1L]])
    tree$operands[[1L]] <- inner$offset
    list(base = inner$base, offset = tree)
  }
  ends <- lapply(operands, split)
  base <- ends[[1L]]$base
  if (base$kind == "read" && identical(base, ends[[2L]]$base)) {
    lapply(ends, `[[`, "offset")
  } else {
    operands
  }
}

# seq(from, to, length.out), whose last item is exactly `to`.
spaced_array <- function(operands, expr) {
  if (length(operands) != 3L) refuse(expr, "give `by` or `length.out`, and not both")
  count <- builtin_tree(builtins$ceiling, operands[3L])
  parts <- hold_tree(count, expr)
  spaced <- "spaced(bound({2}), bound({3}), bound({4}), {1})"
  after_statements(parts$hold, expr = expr, mapped_tree(
    c(list(counting_array(parts$held, expr)), operands[1:2], list(parts$held)),
    function(fn) function(read) add_operation(fn, spaced, vapply(1:4, read, 0L), "real64"), expr
  ))
}

resolve_seq_along <- function(scope, expr, name) {
  tree <- resolve_array(call_arguments(expr, 1L)[[1L]], scope, expr)
  extent <- if (!tree$is_filtered) tree$extent
  positions <- range_array("seq_len", list(length_tree(tree, expr)), expr, extent)
  positions$most <- function() storable_bound(tree)
  positions
}
