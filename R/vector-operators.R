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
  if (is.call(quick)) quick <- settle(quick[[1L]], C_operator_run, .Generic, operands)
  if (!is.null(quick)) {
    return(quick)
  }
  if (!native(C_has_device_vector, operands) && any(vapply(operands, is_buffer, NA))) {
    return(buffer_operator(.Generic, operands))
  }
  if (any(.Method %in% paste0(.Generic, ".", compared_classes))) {
    return(compare_classed(.Generic, operands))
  }
  if (meets_other_class(operands)) {
    return(call_on_host(.Generic, lapply(operands, fetched)))
  }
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
  is_fit <- native(C_has_device_vector, operands) && all(vapply(operands, holds_numbers, NA))
  if (!is_fit || !recycle_evenly(operands)) {
    return(NULL)
  }
  each <- lapply(operands, operand_attributes)
  lengths <- operand_lengths(operands)
  is_full <- lengths == max(lengths)
  is_array <- vapply(each, function(one) !is.null(one[["dim"]]), NA)
  is_series <- "tsp" %in% unlist(lapply(each, names))
  if (is_series || any(is_array & !is_full) || length(distinct_dims(each)) > 1L) {
    return(NULL)
  }
  result <- apply_fused(name, operands, max(lengths))
  keeps_all <- if (length(operands) == 1L) {
    typeof(result) == typeof(operands[[1L]])
  } else {
    name %in% arithmetic_operators
  }
  # The first operand's attributes prevail.
  others <- if (keeps_all) do.call(c, each[is_full])
  others <- others[!duplicated(names(others)) & !names(others) %in% layout_attributes]
  with_attributes(result, c(common_layout(each[is_full]), others))
}
