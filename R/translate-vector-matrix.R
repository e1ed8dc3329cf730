# Matrices within one element. A matrix is a vector with trees for its `dim`.

matrix_dim <- function(scope, tree, expr) {
  if (is.null(tree$dim)) refuse_unsettled(scope, expr, "it needs a matrix")
  tree$dim
}

# nrow(), ncol() and dim().
resolve_dimension <- function(scope, expr, name) {
  tree <- resolve_lazy_operands(call_arguments(expr, 1L), scope, resolve_value)[[1L]]
  if (tree$kind == "outside") {
    asked <- derived_reference(tree$reference, builtin_function(name), tree$reference$expr)
    return(outside_tree(scope, expr, asked))
  }
  tree <- as_vector_tree(scope, check_numbers(tree, expr), expr)
  dim <- matrix_dim(scope, tree, expr)
  switch(name, nrow = dim[[1L]], ncol = dim[[2L]], combined_tree(dim, expr))
}

resolve_matrix <- function(scope, expr, name) {
  parts <- match_arguments(expr, function(data, nrow, ncol, byrow) NULL)
  data <- resolve_lazy_operands(list(c(parts$data, NA)[[1L]]), scope, resolve_numbers)[[1L]]
  extents <- resolve_lazy_operands(parts[intersect(c("nrow", "ncol"), names(parts))], scope)
  extents <- lapply(extents, known_value)
  if (any(lengths(extents) == 0L)) {
    refuse(expr, "its dimensions must be known when the call is made")
  }
  if (length(extents) < 2L) data <- as_vector_tree(scope, data, expr)
  local_length(vector_tree(function() prod(unlist(extents), na.rm = TRUE)), expr)
  places <- seq_len(local_length(data, expr)) - 1L
  byrow <- resolve_flag(scope, parts$byrow)
  layout <- tryCatch(
    suppressWarnings(do.call(matrix, c(list(places), extents, byrow = byrow))),
    error = function(error) refuse(expr, conditionMessage(error))
  )
  if (!is_vector_tree(data)) {
    data <- repeated_number(data, constant_tree(length(layout)), expr)
  } else if (!identical(c(layout), places)) {
    data <- gathered_tree(data, combined_tree(lapply(layout, constant_tree), expr), expr)
  }
  with_dim(data, lapply(dim(layout), constant_tree))
}

with_dim <- function(tree, dim) {
  reworked_vector(
    tree, items = function(fn) lower_items(tree, fn), dim = dim, labels = NULL, margins = NULL
  )
}

# A matrix of one row or one column becomes a vector.
resolve_drop <- function(scope, expr, name) {
  tree <- resolve_lazy_operands(call_arguments(expr, 1L), scope, resolve_numbers)[[1L]]
  is_flat <- function(extent) isTRUE(known_value(extent) == 1)
  if (is.null(Find(is_flat, rev(tree[["dim"]])))) tree else with_dim(tree, NULL)
}

# A matrix or a vector, times a vector. Each item of the result is a loop.
resolve_product <- function(scope, expr, name) {
  operands <- lapply(call_arguments(expr, 2L), function(code) {
    reusable_vector(resolve_vector(code, scope, expr), expr)
  })
  x <- operands[[1L]]
  y <- operands[[2L]]
  if (!is.null(y$dim)) refuse(expr, "its right side must be a vector, and not a matrix")
  rows <- if (is.null(x$dim)) constant_tree(1L) else x$dim[[1L]]
  prepare <- function(fn) {
    left <- lower_items(x, fn)
    right <- lower_items(y, fn)
    stride <- lower(rows, fn)
    add_check(
      fn, "{1}.value != 1LL * {2}.value * {3}.value", c(left$size, stride, right$size),
      cannot_run(expr, "non-conformable arguments")
    )
    function(read) {
      term <- function(k) {
        place <- position_node(
          fn, "integer({1}.value + {2}.value * {3}.value)", read(1L), stride, k
        )
        factor <- builtin_node(fn, builtins$as.double, left$item(place))
        builtin_node(fn, builtins[["*"]], c(factor, right$item(k)))
      }
      terms <- vector_tree(
        function() NULL, items = function(fn) list(size = right$size, item = term)
      )
      lower(fold_tree("sum", list(terms), expr), fn)
    }
  }
  mapped_tree(
    list(if (is.null(x$dim)) constant_tree(0L) else counting_vector(rows, expr)), prepare, expr,
    dim = if (!is.null(x$dim)) list(rows, constant_tree(1L)), is_steady = x$is_steady && y$is_steady
  )
}
