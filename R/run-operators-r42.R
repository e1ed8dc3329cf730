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

# Whether R would have used one of cur's methods for an operand, and not the one that it stands in
# for.
has_our_operator <- function(name, operands) {
  is_ours <- function(x) {
    if (!inherits(x, "cuda_vector")) {
      return(is_buffer(x))
    }
    !inherits(x, classes_with_operators) || name %in% comparisons && inherits(x, compared_marks)
  }
  any(vapply(operands, is_ours, NA))
}

# Has the next NextMethod() in `frame` go to R's `method`, since those of subclasses have run.
put_r_operator_next <- function(frame, method) {
  original <- list(r_operators[[method]])
  names(original) <- paste0(sub("[.].*", "", method), ".cur_original")
  frame$.GenericCallEnv <- list2env(original, parent = frame$.GenericCallEnv)
  frame$.Class <- c("cur_original", frame$.Class[-1L])
}
