# What a tree can stand for besides one number.
#
#   vector   an array: see translate-array.R
#   list     `members`, a tree each, and the statements that come `first`
#   settled  `value`: text, a function, NULL or a list of R's, which never reaches the device
#   outside  `reference` to a list from outside the function, whose members are looked up by name
# A `form` is all that the translator must know of a value that a C++ variable holds: NULL for one
# number, and otherwise the `length`, `labels` and `dim` of a local array.

is_array_tree <- function(tree) tree$kind == "vector"

is_number_tree <- function(tree) !tree$kind %in% c("list", "settled", "outside")

is_single_tree <- function(tree) is_number_tree(tree) && !is_array_tree(tree)

# `argument` is the name of the call's argument that it comes from, if any.
settled_tree <- function(value, argument = NULL) {
  new_tree("settled", value = value, argument = argument)
}

list_tree <- function(members, first = list()) new_tree("list", members = members, first = first)

# One number, whose node `compute(fn)` gives. `known()` gives its value, if it has one yet.
computed_tree <- function(compute, known = NULL, ...) {
  new_tree("computed", compute = compute, known = known, ...)
}

block_tree <- function(statements, gives) new_tree("block", statements = statements, gives = gives)

# `tree`, evaluated after the `statements`.
after_statements <- function(statements, tree, expr) {
  force(tree)
  if (length(statements) == 0L) {
    return(tree)
  }
  run_first <- function(step) {
    force(step)
    function(fn, ...) {
      lapply(statements, lower_effect, fn)
      step(tree, fn, ...)
    }
  }
  switch(tree$kind,
    list = list_tree(tree$members, c(statements, tree$first)),
    vector = reworked_array(tree, items = run_first(lower_items), fill = run_first(fill_array)),
    settled = ,
    outside = refuse(expr, "text or a function cannot be the value of code that computes numbers"),
    block_tree(c(statements, list(tree)), tree$gives)
  )
}

check_numbers <- function(tree, expr) {
  if (is_number_tree(tree)) {
    return(tree)
  }
  if (!is.null(tree$argument)) {
    cur_abort("argument", paste0(
      "`", tree$argument, "` must be a buffer, or a logical, integer or double vector, since `",
      format_code(expr), "` is used as a number."
    ))
  }
  what <- if (tree$kind != "settled" || is.list(tree$value)) {
    "a list"
  } else {
    switch(typeof(tree$value), "NULL" = "NULL", character = "text", "a function")
  }
  refuse(expr, "it gives ", what, " where a number is needed")
}

single_tree <- function(tree, expr) {
  if (!is_array_tree(check_numbers(tree, expr))) {
    return(tree)
  }
  if (!isTRUE(known_length(tree) == 1)) {
    refuse(expr, "it is a vector where a single number is needed")
  }
  computed_tree(
    function(fn) pin_node(fn, lower_items(tree, fn)$item(constant_node(fn, 0L))),
    is_logical = is_logical_tree(tree)
  )
}

# Types are inferred later, but whether an index is a mask decides the code that is written. The
# last pass checks this guess.
is_logical_tree <- function(tree) {
  switch(tree$kind,
    constant = is.logical(tree$number),
    capture = tree$capture$type == "logical",
    builtin = gives_logical(tree$row),
    short_circuit = TRUE,
    isTRUE(tree$is_logical)
  )
}

gives_logical <- function(row) row$rule %in% c("comparison", "logical", "test", "real_test")

# Whether a number comes only from constants and from outside the function.
is_shared_tree <- function(tree) {
  if (tree$kind == "builtin") {
    return(!isTRUE(tree$row$draws) && all(vapply(tree$operands, is_shared_tree, NA)))
  }
  tree$kind %in% c("constant", "capture")
}

form_of <- function(tree, expr) {
  if (is_array_tree(tree)) {
    list(
      length = local_length(tree, expr), labels = tree$labels,
      dim = as.integer(unlist(lapply(tree$dim, known_value)))
    )
  }
}

# The tree for a value of this form that the scalar `tree` stands for.
tree_of_form <- function(tree, form, is_logical = FALSE) {
  if (is.null(form)) {
    return(tree)
  }
  array_tree(
    form$length,
    stored = tree, labels = form$labels, is_logical = is_logical, is_steady = tree$kind != "read",
    dim = if (length(form$dim) > 0L) lapply(form$dim, constant_tree)
  )
}

# Evaluates `tree` once, in the statement `hold`, so that `held` can be used any number of times.
# An array is not stored unless it must be: its items are computed where they are used. With
# `outlasts`, that may be after an assignment.
hold_tree <- function(tree, expr, outlasts = FALSE) {
  if (tree$kind %in% c("constant", "capture", "settled", "outside") || !is.null(tree[["table"]])) {
    return(list(held = tree))
  }
  if (tree$kind == "list") {
    parts <- lapply(tree$members, hold_tree, expr, outlasts)
    holds <- c(tree$first, unlist(lapply(unname(parts), `[[`, "hold"), recursive = FALSE))
    return(list(hold = holds, held = list_tree(lapply(parts, `[[`, "held"))))
  }
  kept <- NULL
  if (is_array_tree(tree)) {
    if (outlasts) tree <- steady_array(tree, expr)
    if (tree$draws) tree <- reusable_array(tree, expr)
    keep <- function(fn) kept <<- lower_items(tree, fn)
    held <- reworked_array(tree, items = function(fn) kept)
  } else {
    keep <- function(fn) kept <<- pin_node(fn, lower(tree, fn))
    held <- computed_tree(
      function(fn) kept, remembered(function() known_value(tree)),
      is_logical = is_logical_tree(tree)
    )
  }
  list(hold = list(effect_tree(keep)), held = held)
}

effect_tree <- function(run) {
  force(run)
  computed_tree(function(fn) {
    run(fn)
    NULL
  }, gives = FALSE)
}
