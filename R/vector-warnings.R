# R's warnings about values, such as "NaNs produced". Work that is pending gives them when it runs:
# see src/rust/ops/vector/warnings.rs.

# Gives back the `result` of a user's call, which will now warn as R would. By the time that it
# runs, the code that wants to hear of that, or not to, may have ended.
with_warnings <- function(result) {
  if (.Call(C_vector_can_warn, result, FALSE)) {
    handling <- .Call(C_warning_handling, sys.calls())
    .Call(C_vector_can_warn, result, handling != "suppressed")
    if (handling == "caught") native(C_vector_reduce, result, "count")
  }
  result
}
