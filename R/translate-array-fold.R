# Reductions of an array within one element, running totals, and order.

gives_double <- function(types) "real64"

# For each reduction, the type of its result from that of its values. Each has a C++ struct in
# <cur/r/folds.cuh>.
fold_types <- list(
  sum = function(types) if (is_real(types)) "real64" else "integer",
  mean = gives_double, prod = gives_double, var = gives_double, sd = gives_double,
  min = identity, max = identity, any = "logical", all = "logical",
  which.min = "integer", which.max = "integer"
)

# Why a fold may stop. One that gives a real never does.
fold_stop <- function(name, expr) {
  switch(name,
    sum = cannot_run(expr, "the sum is too large for an integer. Add up doubles"),
    min = ,
    max = cannot_run(expr, "there are no integers to compare"),
    which.min = ,
    which.max = cannot_run(expr, "every value is missing")
  )
}

fold_arguments <- function(expr, name) {
  arguments <- call_arguments(expr)
  is_flag <- is_na_rm(arguments)
  most <- if (name %in% c("sum", "prod", "min", "max", "any", "all")) Inf else 1L
  is_named <- most == 1L && !all(names(arguments) %in% c("", "x", "na.rm"))
  if (all(is_flag) || sum(!is_flag) > most || sum(is_flag) > 1L || is_named) {
    refuse(expr, "give it one value, and `na.rm`")
  }
  list(values = arguments[!is_flag], flag = arguments[is_flag])
}

resolve_fold <- function(scope, expr, mode, name) {
  arguments <- fold_arguments(expr, name)
  trees <- lapply(arguments$values, resolve_numbers, scope)
  if (!any(vapply(trees, is_array_tree, NA))) {
    return(resolve_fold_of_numbers(scope, expr, mode, name, trees, arguments$flag))
  }
  if (name == "var" && !is.null(trees[[1L]]$dim)) refuse(expr, "of a matrix it gives a matrix")
  check_no_assignments(arguments$values)
  na_rm <- resolve_flag(scope, arguments$flag$na.rm)
  tree <- fold_tree(name, trees, expr, na_rm)
  if (name %in% c("sum", "prod", "min", "max")) {
    values <- c(trees, na.rm = list(constant_tree(na_rm)))
    tree$known <- function() known_result(builtin_function(name), values, known_items)
  }
  tree
}

resolve_fold_of_numbers <- function(scope, expr, mode, name, trees, flag) {
  if (length(trees) > 1L) {
    if (is.null(builtins[[name]])) refuse(expr, "give it one value, or join them with c()")
    return(builtin_tree(builtins[[name]], c(trees, lapply(flag, resolve_operand, scope))))
  }
  na_rm <- resolve_flag(scope, flag$na.rm)
  if (is_reduced_over_elements(scope, mode, name, trees[[1L]])) {
    return(resolve_total(scope, expr, mode, name, trees[[1L]], na_rm))
  }
  fold_tree(name, list(as_array_tree(scope, trees[[1L]], expr)), expr, na_rm)
}

is_reduced_over_elements <- function(scope, mode, name, tree) {
  name %in% total_reductions && scope$unit$stage != "second" && !isFALSE(scope$unit$reduce) &&
    (!is_shared_tree(tree) || (mode == "result" && scope$outermost))
}

fold_state <- function(fn, name, items) {
  type <- if (name %in% c("min", "max")) arithmetic_type else widest_type
  format <- paste0(chartr(".", "_", name), "_fold<{T}>()")
  add_state(fn, format, items, type, header = "folds")
}

add_to_fold <- function(fn, state, item, na_rm = FALSE) {
  add_step(fn, paste0(if (na_rm) "if (!missing({2})) ", "{1}.add(cast<{T}>({2}))"), c(state, item))
}

fold_result <- function(fn, name, state, expr) {
  type <- switch(name, length = "integer", first = identity, fold_types[[name]])
  add_operation(
    fn, "{1}.result({site})", state, type, stops = fold_stop(name, expr), stops_whole = TRUE
  )
}

fold_tree <- function(name, trees, expr, na_rm = FALSE) {
  force(name)
  force(trees)
  force(na_rm)
  computed_tree(is_logical = name %in% c("any", "all"), function(fn) {
    loops <- lapply(trees, open_items, fn)
    state <- fold_state(fn, name, vapply(loops, `[[`, 0L, "item"))
    for (loop in loops) close_items(fn, loop, function() add_to_fold(fn, state, loop$item, na_rm))
    pin_node(fn, fold_result(fn, name, state, expr))
  })
}

# cumsum(), cumprod(), cummin() and cummax().
resolve_cumulative <- function(scope, expr, name) {
  x <- resolve_array(call_arguments(expr, 1L)[[1L]], scope, expr)
  fold <- sub("cum", "", name, fixed = TRUE)
  if (x$is_filtered) x <- stored_array(x, expr)
  filled_like(x, expr, labels = x$labels, function(fn, make) {
    loop <- open_items(x, fn)
    state <- fold_state(fn, fold, loop$item)
    total <- fold_result(fn, fold, state, expr)
    target <- make(total)
    close_items(fn, loop, function() {
      add_to_fold(fn, state, loop$item)
      add_step(fn, "{1}.set({2}, {3})", c(target, loop$index, total))
    })
    target
  })
}

# The array `x` among the arguments of a call, made fit by `prepare`, and its one flag.
array_and_flag <- function(scope, expr, signature, prepare = stored_array) {
  parts <- match_arguments(expr, signature)
  if (is.null(parts$x)) refuse(expr, "an argument is missing")
  x <- resolve_array(parts$x, scope, expr)
  list(x = prepare(x, expr), flag = resolve_flag(scope, parts[names(parts) != "x"][1L][[1L]]))
}

with_na_rm <- function(x, na.rm) NULL # nolint: object_name_linter.

resolve_extremes <- function(scope, expr, name) {
  if (sum(!is_na_rm(call_arguments(expr))) != 1L) refuse(expr, "give it one value, and `na.rm`")
  parts <- array_and_flag(scope, expr, with_na_rm, hold_tree)
  ends <- lapply(c("min", "max"), fold_tree, list(parts$x$held), expr, parts$flag)
  after_statements(parts$x$hold, combined_tree(ends, expr), expr)
}

resolve_sort <- function(scope, expr, name) {
  parts <- array_and_flag(scope, expr, function(x, decreasing) NULL)
  filled_like(parts$x, expr, is_logical = parts$x$is_logical, function(fn, make) {
    target <- fill_array(parts$x, fn, make)
    stops <- cannot_run(expr, "a value is missing, and sort() would drop it")
    format <- sprintf("sort_items({site}, {1}, %s)", tolower(parts$flag))
    add_step(fn, format, target, header = "order", stops = stops)
    target
  })
}

# The median of an odd number of values is one of them, and has their type.
resolve_median <- function(scope, expr, name) {
  parts <- array_and_flag(scope, expr, with_na_rm)
  type <- if (isTRUE(parts$x[["size"]] %% 2L == 1L) && !parts$flag) identity else "real64"
  format <- sprintf("cast<{T}>(median_item({1}, %s))", tolower(parts$flag))
  computed_tree(function(fn) {
    pin_node(fn, add_operation(fn, format, lower(parts$x, fn), type, header = "order"))
  })
}

resolve_any_duplicated <- function(scope, expr, name) {
  x <- array_and_flag(scope, expr, function(x) NULL)$x
  if (!is.null(x$dim)) refuse(expr, "of a matrix it compares rows")
  computed_tree(function(fn) {
    format <- "first_duplicate({1}, {1}.size())"
    pin_node(fn, integer_node(fn, format, lower(x, fn), header = "order"))
  })
}

resolve_any_na <- function(scope, expr, name) {
  x <- resolve_array(call_arguments(expr, 1L)[[1L]], scope, expr)
  fold_tree("any", list(elementwise_builtin(builtins$is.na, list(x), list(expr), expr)), expr)
}
