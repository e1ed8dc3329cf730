# Matrices within one element. A matrix is an array with trees for its `dim`.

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
  tree <- as_array_tree(scope, check_numbers(tree, expr), expr)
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
  if (length(extents) < 2L) data <- as_array_tree(scope, data, expr)
  local_length(array_tree(function() prod(unlist(extents), na.rm = TRUE)), expr)
  places <- seq_len(local_length(data, expr)) - 1L
  byrow <- resolve_flag(scope, parts$byrow)
  layout <- tryCatch(
    suppressWarnings(do.call(matrix, c(list(places), extents, byrow = byrow))),
    error = function(error) refuse(expr, conditionMessage(error))
  )
  if (!is_array_tree(data)) {
    data <- repeated_number(data, constant_tree(length(layout)), expr)
  } else if (!identical(c(layout), places)) {
    data <- gathered_tree(data, combined_tree(lapply(layout, constant_tree), expr), expr)
  }
  with_dim(data, lapply(dim(layout), constant_tree))
}

with_dim <- function(tree, dim) {
  reworked_array(
    tree, items = function(fn) lower_items(tree, fn), dim = dim, labels = NULL, margins = NULL
  )
}

# A matrix of one row or one column becomes an array.
resolve_drop <- function(scope, expr, name) {
  tree <- resolve_lazy_operands(call_arguments(expr, 1L), scope, resolve_numbers)[[1L]]
  is_flat <- function(extent) isTRUE(known_value(extent) == 1)
  if (is.null(Find(is_flat, rev(tree[["dim"]])))) tree else with_dim(tree, NULL)
}

resolve_as_vector <- function(scope, expr, name) {
  tree <- resolve_lazy_operands(call_arguments(expr, 1L), scope, resolve_numbers)[[1L]]
  if (is_array_tree(tree)) with_dim(tree, NULL) else tree
}

# The extents of `x %*% y`: its `rows`, the `terms` of each item, and its `columns`. An array is a
# row on the left, and a column on the right.
product_extents <- function(x, y, expr) {
  one <- constant_tree(1L)
  left <- if (is.null(x$dim)) list(one, length_tree(x, expr)) else x$dim
  right <- if (is.null(y$dim)) list(length_tree(y, expr), one) else y$dim
  list(rows = left[[1L]], terms = left[[2L]], right_terms = right[[1L]], columns = right[[2L]])
}

# Each item of the result is a loop.
resolve_product <- function(scope, expr, name) {
  parts <- lapply(call_arguments(expr, 2L), function(code) {
    hold_tree(reusable_array(resolve_array(code, scope, expr), expr), expr)
  })
  x <- parts[[1L]]$held
  y <- parts[[2L]]$held
  extents <- product_extents(x, y, expr)
  prepare <- function(fn) {
    sizes <- vapply(extents, function(extent) pin_node(fn, lower(extent, fn)), 0L)
    stops <- cannot_run(expr, "non-conformable arguments")
    add_check(fn, "{1}.value != {2}.value", sizes[c("terms", "right_terms")], stops)
    left <- lower_items(x, fn)
    right <- lower_items(y, fn)
    function(read) product_item(fn, left, right, sizes, read(1L), !is.null(y$dim), expr)
  }
  is_matrix <- !is.null(c(x$dim, y$dim))
  dim <- unname(extents[c("rows", "columns")])
  cells <- if (is_matrix) counting_array(builtin_tree(builtins[["*"]], dim), expr)
  after_statements(c(parts[[1L]]$hold, parts[[2L]]$hold), expr = expr, mapped_tree(
    list(if (is_matrix) cells else constant_tree(0L)), prepare, expr,
    dim = if (is_matrix) dim, is_steady = x$is_steady && y$is_steady
  ))
}

product_item <- function(fn, left, right, sizes, cell, has_columns, expr) {
  row <- cell
  column <- constant_node(fn, 0L)
  if (has_columns) {
    row <- position_node(fn, "integer({1}.value % {2}.value)", cell, sizes[["rows"]])
    column <- position_node(fn, "integer({1}.value / {2}.value)", cell, sizes[["rows"]])
  }
  place <- function(...) position_node(fn, "integer({1}.value + {2}.value * {3}.value)", ...)
  term <- function(k) {
    factor <- builtin_node(fn, builtins$as.double, left$item(place(row, sizes[["rows"]], k)))
    builtin_node(fn, builtins[["*"]], c(factor, right$item(place(k, sizes[["terms"]], column))))
  }
  items <- list(size = sizes[["terms"]], item = term)
  terms <- array_tree(function() NULL, items = function(fn) items)
  lower(fold_tree("sum", list(terms), expr), fn)
}
