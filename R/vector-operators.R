# R's operators, on buffers and device vectors alike: before version 4.3, R uses neither operand's
# method unless both are the same function.

# R looks for an operator's own method along the whole search path before it tries the group's.
# Registering the commonest operators by name spares them that.

#' @rdname buffer_arithmetic
#' @evalNamespace sprintf('S3method("%s", %s, Ops.cuda_device_memory)',
#'   c("+", "-", "*", "/"), rep(c("cuda_device_memory", "cuda_vector"), each = 4))
#' @rawNamespace S3method(Ops, cuda_vector, Ops.cuda_device_memory)
#' @export
Ops.cuda_device_memory <- function(e1, e2) {
  # A small sum costs about as much as a few R calls, so this path makes none that it can avoid.
  operands <- if (missing(e2)) list(e1) else list(e1, e2)
  quick <- .Call(C_operator_run, .Generic, operands)
  if (is.object(quick)) {
    return(quick)
  }
  if (is.call(quick)) quick <- act_on_report(quick[[1L]], C_operator_run, .Generic, operands)
  if (!is.null(quick)) {
    return(quick)
  }
  if (!native(C_has_device_vector, operands) && any(vapply(operands, is_buffer, NA))) {
    return(buffer_operator(.Generic, operands))
  }
  methods <- .Method # nolint: object_usage_linter.
  if (any(methods %in% paste0(.Generic, ".", compared_classes))) {
    return(compare_classed(.Generic, operands))
  }
  if (meets_other_class(operands)) {
    return(call_on_host(.Generic, lapply(operands, fetched)))
  }
  # After another class's group method, NextMethod() would find this one again under its own name.
  .Class <- character() # nolint: object_name_linter, object_usage_linter.
  vector_operator(.Generic, operands) %||% fetched(NextMethod())
}

# Beside a factor or a date, cur's method explains a buffer's refusal, or makes a vector fall back.
#' @rawNamespace if (getRversion() >= "4.3") {
#'   S3method(chooseOpsMethod, cuda_device_memory, prefer_ours)
#'   S3method(chooseOpsMethod, cuda_vector, prefer_ours)
#' }
prefer_ours <- function(x, y, mx, my, cl, reverse) !is.atomic(x) || is.null(own_class(x))

# Whether a device vector with no class has met something whose class may have rules of its own.
meets_other_class <- function(operands) {
  has_class <- vapply(operands, function(x) !is.null(operand_attributes(x)[["class"]]), NA)
  is_ours <- vapply(operands, is_marked, NA)
  any(has_class) && any(is_ours & !has_class)
}

arithmetic_operators <- c("+", "-", "*", "/", "^", "%%", "%/%")

# NULL for whatever R would refuse or warn of, or has special rules for.
vector_operator <- function(name, operands) {
  if (!are_elementwise(operands)) {
    return(NULL)
  }
  each <- lapply(operands, operand_attributes)
  lengths <- operand_lengths(operands)
  is_full <- lengths == max(lengths)
  if (has_special_rules(each, is_full)) {
    return(NULL)
  }
  result <- apply_fused(name, operands, max(lengths))
  with_attributes(result, if (length(operands) == 2L) {
    binary_attributes(name, each[is_full])
  } else if (typeof(result) == typeof(operands[[1L]])) {
    each[[1L]]
  } else {
    layout_of(operands[[1L]])
  })
}

# Time series, arrays that do not conform, and a one-dimensional array under a unary operator.
has_special_rules <- function(each, is_full) {
  ranks <- lengths(lapply(each, `[[`, "dim"))
  "tsp" %in% unlist(lapply(each, names)) || any(ranks > 0L & !is_full) ||
    length(distinct_dims(each)) > 1L || identical(ranks, 1L)
}

# From those of `each` operand that is as long as the result. The first one's prevail.
binary_attributes <- function(name, each) {
  others <- if (name %in% arithmetic_operators) do.call(c, each)
  c(common_layout(each), others[!duplicated(names(others)) & !names(others) %in% layout_attributes])
}
