# Which method an S4 generic would take. A row stands in only for R's default, or for Matrix's.

# The method that the S4 `generic` has for these arguments, or NULL.
s4_method_for <- function(generic, values) {
  places <- match.call(generic, as.call(c(quote(f), `names<-`(seq_along(values), names(values)))))
  class_of <- function(name) {
    place <- places[[name]]
    if (is.null(place)) "missing" else class(unmarked_shell(values[[place]]))[[1L]]
  }
  classes <- vapply(generic@signature, class_of, "")
  select <- function(...) {
    suppressMessages(methods::selectMethod(generic, classes, optional = TRUE, ...))
  }
  known <- select(useInherited = FALSE, mlist = methods::getMethodsForDispatch(generic, TRUE))
  method <- known %||% select()
  # A search takes longer than most rows, so it is kept where R's dispatch would have kept it.
  is_kept <- is.null(known) && (is_default_method(method) || is_from_matrix(method))
  if (is_kept) select(doCache = TRUE)
  method
}

# The methods package has a default of its own for kronecker().
is_default_method <- function(method) {
  methods::is(method, "derivedDefaultMethod") || !is.null(method) && all(method@defined == "ANY") &&
    environmentName(topenv(environment(method))) %in% c("base", "methods")
}

unmarked_shell <- function(x) if (is_cuda(x)) empty_like(x) else x

is_from_matrix <- function(method) {
  !is.null(method) && environmentName(topenv(environment(method))) == "Matrix"
}
