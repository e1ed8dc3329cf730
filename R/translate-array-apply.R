# sapply(), vapply() and replicate(), of a function that gives one number.

# The variable through which the function gets each item. R calls it this too.
applied_item <- "X[[i]]"

resolve_sapply <- function(scope, expr, name) {
  parts <- match_arguments(expr, builtin_function(name))
  if (!setequal(names(parts), c("X", "FUN", if (name == "vapply") "FUN.VALUE"))) {
    refuse(expr, "give it only a vector and a function, such as `function(x) f(x, 2)`")
  }
  x <- resolve_lazy_operands(parts["X"], scope, resolve_numbers)[[1L]]
  if (x$kind == "capture") x <- as_array_tree(scope, x, expr)
  tree <- applied_tree(scope, expr, x, parts$FUN)
  if (name == "sapply") {
    return(tree)
  }
  # Subtracting a zero widens the values to the template's type, and never narrows them.
  zero <- vector(typeof(template_of(scope, parts$FUN.VALUE)), 1L)
  if (is.logical(zero)) {
    return(tree)
  }
  elementwise_builtin(builtins[["-"]], list(tree, constant_tree(zero)), list(expr, expr), expr)
}

# The value of vapply()'s `FUN.VALUE`.
template_of <- function(scope, expr) {
  tree <- resolve_numbers(expr, scope)
  value <- if (isTRUE(known_length(tree) == 1)) known_items(tree)
  if (is.null(value)) refuse(expr, "it must be one number, such as `numeric(1)`")
  value
}

resolve_replicate <- function(scope, expr, name) {
  parts <- match_arguments(expr, function(n, expr) NULL)
  if (length(parts) != 2L) refuse(expr, "an argument is missing")
  f <- call("function", as.pairlist(required_parameters(applied_item)), parts$expr)
  applied_tree(scope, expr, counting_array(resolve_count(parts$n, scope), expr), f)
}

# The function that the code `f` gives is resolved once, for an `item` that the loop supplies.
applied_tree <- function(scope, expr, x, f) {
  force(x)
  item <- NULL
  set_alias(scope, applied_item, computed_tree(function(fn) item, is_logical = is_logical_tree(x)))
  draws <- scope$unit$draws
  application <- as.call(list(f, as.name(applied_item)))
  result <- resolve_lazy_operands(list(application), scope, resolve_value)[[1L]]
  if (!is_number_tree(result) || !isTRUE(known_length(result) == 1)) {
    refuse(expr, "its function must give one number. Write it as a loop")
  }
  result <- single_tree(result, expr)
  prepare <- function(fn) {
    function(read) {
      item <<- pin_node(fn, read(1L))
      pin_node(fn, lower(result, fn))
    }
  }
  # The function may read variables, so the result cannot wait until after an assignment.
  mapped_tree(
    list(x), prepare, expr,
    labels = x[["labels"]], is_logical = is_logical_tree(result),
    draws = scope$unit$draws > draws, is_steady = FALSE, is_costly = TRUE
  )
}
