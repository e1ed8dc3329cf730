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

# `methods` is `.Method`: the name under which each operand's method was found, or "".
stands_in_for_r <- function(methods) all(methods %in% c("", names(r_operators)))

# Has `next_method`, in the `frame` of cur's method, find the one that this stands in for.
run_r_operator <- function(frame, next_method) {
  methods <- frame$.Method
  names <- methods[nzchar(methods)]
  if (names[[1L]] != names[[length(names)]]) {
    return(unmarked(call_with(frame$.Generic, frame$operands, r_operators)))
  }
  frame$.GenericCallEnv <- r_operators
  frame$.Class <- c(substring(names[[1L]], regexpr(".", names[[1L]], fixed = TRUE) + 1L), frame$.Class)
  frame$.Method[nzchar(methods)] <- "?"
  next_method
}
