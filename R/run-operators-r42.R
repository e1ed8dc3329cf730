# Before R 4.3, an operator whose operands have different methods uses neither, so a date plus a
# device vector would lose its class. R leaves one way round that: cur's method stands in for those
# of the commonest classes too, and hands them every call that is not for cur.

classes_with_operators <- c(
  "factor", "ordered", "Date", "POSIXt", "difftime", "ts", "data.frame", "integer64"
)

# The methods that cur's stands in for, by their names, where dispatch can find them first.
r_operators <- new.env(parent = globalenv())

share_operators <- function(...) {
  registered <- baseenv()$.__S3MethodsTable__.
  for (name in outer(c("Ops", operator_names), classes_with_operators, paste, sep = ".")) {
    method <- registered[[name]] %||% baseenv()[[name]]
    if (!is.null(method) && !identical(method, operator_method)) {
      r_operators[[name]] <- method
      registered[[name]] <- operator_method
    }
  }
}

restore_operators <- function() {
  list2env(as.list(r_operators), baseenv()$.__S3MethodsTable__.)
  rm(list = names(r_operators), envir = r_operators)
}

# Whether R would have used one of those methods, and never one of cur's. `method` is the name under
# which it found this one.
is_for_r_operator <- function(name, method, operands) {
  is_ours <- function(x) {
    if (!inherits(x, "cuda_vector")) {
      return(is_buffer(x))
    }
    !inherits(x, classes_with_operators) || name %in% comparisons && inherits(x, compared_marks)
  }
  !is.null(r_operators[[method]]) && !is_ours(operands[[1L]]) &&
    !is_ours(operands[[length(operands)]])
}

# Applies the operator where R finds its own methods. Those of subclasses must not run again if they
# have passed the call on.
run_r_operator <- function(name, operands, is_passed_on) {
  scope <- r_operators
  if (is_passed_on) {
    before_known <- function(x) oldClass(x)[cumsum(oldClass(x) %in% classes_with_operators) == 0L]
    scope <- new.env(parent = scope)
    for (class in unlist(lapply(operands, before_known))) {
      scope[[paste0(name, ".", class)]] <- function(e1, e2) NextMethod()
    }
  }
  if (length(operands) == 1L) {
    return(eval(call(name, quote(e1)), list(e1 = operands[[1L]]), scope))
  }
  eval(call(name, quote(e1), quote(e2)), list(e1 = operands[[1L]], e2 = operands[[2L]]), scope)
}
