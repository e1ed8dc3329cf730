# R's warnings about values, such as "NaNs produced". Work that is pending gives them when it runs:
# see src/rust/ops/vector/warnings.rs. By then the code round it may be other than at its call.

# The texts of those that have yet to be given, by the names of their functions.
late_warnings <- list2env(list(waiting = list()), parent = emptyenv())

# Gives back the `result` of a user's call, which will now warn as R would.
with_warnings <- function(result) {
  name <- .Call(C_vector_warner, result, NULL)
  if (!is.null(name)) {
    handling <- .Call(C_warning_handling, sys.calls())
    .Call(C_vector_warner, result, handling != "suppressed")
    if (handling == "caught" || handling == "due") {
      warn_now(result, name, is_stored = handling == "due")
    } else if (length(late_warnings$waiting) > 0L) {
      give_late_warnings(handling = handling)
    }
  }
  result
}

# For a handler that is waiting for it. An earlier warning of the same function goes on waiting.
warn_now <- function(result, name, is_stored) {
  native(C_cudaDeviceSynchronize)
  earlier <- late_warnings$waiting[[name]]
  late_warnings$waiting[[name]] <- NULL
  if (is_stored) native(C_vector_store, list(result)) else native(C_vector_reduce, result, "count")
  native(C_cudaDeviceSynchronize)
  text <- late_warnings$waiting[[name]]
  late_warnings$waiting[[name]] <- earlier
  if (!is.null(text)) warn_as_r(name, text)
}

# They wait while a handler would catch or suppress them, since it was not there at their calls.
give_late_warnings <- function(raised = list(), handling = .Call(C_warning_handling, sys.calls())) {
  late_warnings$waiting[names(raised)] <- raised
  while (length(late_warnings$waiting) > 0L && handling == "shown") {
    first <- late_warnings$waiting[1L]
    late_warnings$waiting[[1L]] <- NULL
    warn_as_r(names(first), first[[1L]])
  }
}

warn_as_r <- function(name, text) warning(simpleWarning(text, call(name, quote(...))))
