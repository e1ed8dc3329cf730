# The method for R's operators. Buffers and device vectors share it, since before version 4.3 R uses
# neither operand's method unless both are the same function.

# R looks for an operator's own method before it tries the group's, so the commonest are registered
# by name too. The classes in front of factors, dates and times have only the comparisons, and
# before R 4.3 not even those: see R/run-operators-r42.R.
#' @evalNamespace operator_directives()
operator_directives <- function() {
  register <- function(generics, classes) {
    c(outer(generics, classes, sprintf, fmt = 'S3method("%s", %s, operator_method)'))
  }
  classes <- c("cuda_vector", "cuda_device_memory")
  c(
    register(c("+", "-", "*", "/"), c(classes, "cuda_double_matrix")),
    register("Ops", "cuda_device_memory"),
    paste('if (getRversion() >= "4.3")', c(
      register(comparisons, compared_marks),
      sprintf("S3method(chooseOpsMethod, %s, prefer_ours)", classes)
    ))
  )
}

# A small sum costs about as much as a few R calls, so it is one function, as is the way to R's own
# methods for plain operands.
operator_method <- function(e1, e2) { # nolint: cyclocomp_linter.
  operands <- if (missing(e2)) list(e1) else list(e1, e2)
  result <- .Call(C_operator_run, .Generic, operands)
  if (is.object(result)) {
    return(if (is.integer(result)) with_warnings(result) else result)
  }
  if (is.call(result)) result <- act_on_report(result[[1L]], C_operator_run, .Generic, operands)
  if (!is.null(result)) {
    return(with_warnings(result))
  }
  frame <- environment()
  # The name under which R has found this method.
  method <- frame$.Method[[1L + (frame$.Method[[1L]] == "")]]
  is_for_r <- !is.null(r_operators[[method]]) &&
    !(.Call(C_may_hold_ours, operands) && has_our_operator(.Generic, operands))
  if (is_for_r) {
    if (is.null(attr(frame$.Class, "previous"))) {
      return(.Call(C_apply_operator, .Generic, operands, substitute(c(e1, e2)), r_operators))
    }
    put_r_operator_next(frame, method)
    return(NextMethod())
  }
  if (!any_cuda(operands) && any(vapply(operands, is_buffer, NA))) {
    return(buffer_operator(.Generic, operands))
  }
  row <- row_tables$cuda_vector[[.Generic]]
  reason <- attempt(
    return(row$implementation(operands, is_passed_on(frame, operands))), parent.frame()
  )
  # After another class's group method, NextMethod() would find this one again under its own name.
  frame$.Class <- character()
  continue_in_r(row, reason, frame, NULL, operands, NextMethod())
}

# Beside another class, cur's method explains a buffer's refusal, or makes a vector fall back.
prefer_ours <- function(x, y, mx, my, cl, reverse) identical(mx, operator_method)
