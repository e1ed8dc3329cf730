# The numbers that are known when a call is made, and so can decide what code is written.

# The value of a number if it is the same for every element and is known when the call is made, or
# else NULL. Asking ties the translation to the arguments and outside numbers that it comes from.
known_value <- function(tree) {
  if (tree$kind == "constant") {
    return(tree$number)
  }
  if (tree$kind == "block") {
    return(known_value(tree$statements[[length(tree$statements)]]))
  }
  if (tree$kind == "builtin" && !isTRUE(tree$row$draws)) {
    return(known_result(builtin_function(tree$row$name), tree$operands))
  }
  if (!is.null(tree$known)) tree$known()
}

# Likewise for a number or an array.
known_items <- function(tree) {
  if (!is_array_tree(tree)) {
    return(known_value(tree))
  }
  if (identical(tree[["stored"]]$kind, "read")) {
    return(known_value(tree$stored))
  }
  if (is.null(tree[["contents"]])) tree[["constants"]] else tree$contents()
}

known_result <- function(f, operands, known = known_value) {
  for (i in seq_along(operands)) {
    value <- known(operands[[i]])
    if (is.null(value)) {
      return(NULL)
    }
    operands[[i]] <- value
  }
  suppressWarnings(do.call(f, if (is.primitive(f)) drop_labels(operands) else operands))
}

drop_labels <- function(operands) {
  `names<-`(operands, ifelse(is_na_rm(operands), "na.rm", ""))
}

# `compute`, called once at most, so that a chain of variables is followed only once.
remembered <- function(compute) {
  force(compute)
  answer <- NULL
  function() {
    if (is.null(answer)) answer <<- list(compute())
    answer[[1L]]
  }
}

# An argument such as `replace` or `na.rm`, which decides what code is written.
resolve_flag <- function(scope, expr, default = FALSE) {
  flag <- if (is.null(expr)) default else known_value(resolve_operand(expr, scope))
  if (length(flag) != 1L || is.na(flag)) {
    refuse(expr, "it must be TRUE or FALSE, and the same for every element")
  }
  as.logical(flag)
}
