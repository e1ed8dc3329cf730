# Arrays: the R vectors and matrices that a translated function uses within one element. They are
# tables from outside, local variables, and expressions over those. Each belongs to one thread, and
# none is a device vector. Messages and help pages call a local array a "local vector".
#
# An array is not stored unless it must be. Its tree says how to compute any one item, and whatever
# consumes it writes the loop, so `sum((x - m)^2)` is one loop and no memory. A tree has:
#   items(fn)       lowers what all items share. Gives the node of its `size`, and `item(position)`,
#                   which lowers one item. Positions count from 0.
#   fill(fn, make)  in place of `items`, for one that is built whole: see fill_array()
#   stored          in place of either, the tree of a C++ variable that holds it
#   measure()       its length if that is known when the call is made; `size`, if it is known anyway
#   most()          where that is not known, the greatest length that it can have, if there is one
#   room            with `fill`, how many items fit in an array whose length is not known
#   extent          equal for two arrays that are sure to have one length
#   labels          its names; a matrix has `margins` instead, and trees for its `dim`
#   constants       its items, if they are written out; `contents()`, if the call settles them
#   draws           whether computing an item again would give another value
#   is_costly       whether each item is a call of a function, as from sapply()
#   is_filtered     whether `item()` skips some positions, as for `x[x > 0]`
#   is_steady       whether it reads no local array, and so is the same whatever is assigned later
array_tree <- function(length, ..., extent = NULL, is_logical = FALSE, draws = FALSE,
                        is_filtered = FALSE, is_steady = TRUE) {
  size <- if (!is.function(length)) as.integer(length)
  new_tree(
    "vector", ...,
    size = size, measure = if (is.null(size)) remembered(length) else function() size,
    extent = if (is.null(size)) extent else size, is_logical = is_logical, draws = draws,
    is_filtered = is_filtered, is_steady = is_steady
  )
}

# An array like `tree`, but computed in the way that `...` gives.
reworked_array <- function(tree, ...) {
  changes <- list(...)
  tree[names(changes)] <- NULL
  tree[c("items", "fill", "room", "stored", "table", "reference", "range")] <- NULL
  tree[c("constants", "contents")] <- NULL
  c(tree, changes)
}

known_length <- function(tree) if (is_array_tree(tree)) tree$measure() else 1L

greatest_length <- function(tree) {
  count <- known_length(tree)
  if (is.null(count) && !is.null(tree[["most"]])) tree$most() else count
}

# For the `length` of array_tree(): `f` of the lengths or values that `...` know, if they all do.
derived_length <- function(f, ...) {
  trees <- list(...)
  compute <- function() {
    values <- lapply(trees, function(x) if (is_array_tree(x)) x$measure() else known_value(x))
    count <- if (all(lengths(values) == 1L)) do.call(f, lapply(unname(values), as.double))
    if (isTRUE(count >= 0)) floor(count)
  }
  is_sure <- all(vapply(trees, function(x) x$kind == "constant" || !is.null(x[["size"]]), NA))
  if (is_sure && isTRUE(compute() < 2^31)) compute() else compute
}

is_storable <- function(tree) isTRUE(known_length(tree) <= translation_limits[["length"]])

# The greatest length, if a local array can have that.
storable_bound <- function(tree) {
  most <- greatest_length(tree)
  if (isTRUE(most <= translation_limits[["length"]])) most
}

local_length <- function(tree, expr) {
  count <- known_length(tree)
  if (is.null(count)) {
    refuse(
      expr, "its length is not known when the call is made, as it must be here. It can still ",
      "be indexed, looped over, or reduced as by sum() or median()"
    )
  }
  fitting_length(count, expr)
}

fitting_length <- function(count, expr) {
  if (count > translation_limits[["length"]]) {
    refuse(
      expr, "it would keep ", format_count(count), " numbers for each element, and a local vector ",
      "holds at most ", format_count(translation_limits[["length"]]), ". Use it directly in a ",
      "`for` loop, or in a reduction such as sum() or mean()"
    )
  }
  as.integer(count)
}

# An array that is built whole, by `fill`.
filled_array <- function(length, fill, ...) array_tree(length, fill = fill, ...)

# One that is built by `fill`, with as many items as `like`. If that number is not known, it gets
# room for as many as there can be, and `fill` must set them in order.
filled_like <- function(like, expr, fill, ...) {
  if (!is.null(known_length(like))) {
    return(filled_array(local_length(like, expr), fill, ...))
  }
  room <- fitting_length(c(greatest_length(like), translation_limits[["room"]])[[1L]], expr)
  checked <- function(fn, make) {
    target <- fill(fn, make)
    stops <- cannot_run(
      expr, "it has over ", format_count(room), " items, the most for a vector whose length is ",
      "not known when the call is made"
    )
    if (is.null(greatest_length(like))) add_check(fn, "{1}.overflows()", target, stops)
    target
  }
  filled_array(function() NULL, checked, room = room, most = function() room, ...)
}

stored_array <- function(tree, expr) {
  fill <- if (is.null(known_length(tree))) append_items else fill_array
  filled_like(
    tree, expr, function(fn, make) fill(tree, fn, make),
    labels = tree$labels, dim = tree$dim, is_logical = tree$is_logical
  )
}

# One whose items can be read in any order, and more than once.
reusable_array <- function(tree, expr) {
  if (tree$draws && !tree$is_filtered && !is_storable(tree)) {
    return(replayed_array(tree))
  }
  if (tree$draws || tree$is_filtered) stored_array(tree, expr) else tree
}

steady_array <- function(tree, expr) {
  if (is_array_tree(tree) && !tree$is_steady) stored_array(tree, expr) else tree
}

# An argument that is per element is never taken for an array of length 1: a function that asks for
# its length or its sum was written for the whole of it, unless `reduce` is FALSE.
as_array_tree <- function(scope, tree, expr) {
  if (is_array_tree(tree)) {
    return(tree)
  }
  if (tree$kind == "capture") {
    value <- read_reference(tree$reference, scope$unit$arguments)
    return(table_tree(scope$unit, tree$reference$expr, tree$reference, value))
  }
  is_meant <- scope$unit$stage == "second" || isFALSE(scope$unit$reduce)
  if (!is_shared_tree(tree) && !is_meant) refuse_single_as_array(expr)
  combined_tree(list(tree), expr)
}

resolve_array <- function(expr, scope, shown = expr) {
  as_array_tree(scope, resolve_lazy_operands(list(expr), scope, resolve_numbers)[[1L]], shown)
}

# Equal only for code that is sure to give one value: the same, with nothing assigned in between.
# `resolving` resolves it, and gives no key if that draws random numbers.
with_value_key <- function(scope, expr, resolving) {
  draws <- scope$unit$draws
  tree <- resolving
  if (scope$unit$draws == draws) tree$key <- list(expr, scope, scope$changed_names$size())
  tree
}
