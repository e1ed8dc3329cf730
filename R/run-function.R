# as_cuda(f): a function with the parameters of `f`, which runs it as with_cuda() would.

device_function <- function(f) {
  is_own <- is_part_of_cur(f) && is.null(environment(f)[[".version"]])
  if (is_own || isS4(f) || inherits(f, c("cuda_function", "cuda_kernel"))) {
    return(f)
  }
  f <- original_of(f)
  scope <- list2env(list(.original = f, .format = 2L), parent = topenv())
  parameters <- formals(if (is.primitive(f)) function(...) NULL else f)
  copy <- as.function(c(parameters, quote(.run_with_cuda())), scope)
  attributes(copy) <- attributes(f)
  copy
}

# The body of each. That is saved with it, so this name must stay. The arguments lose their marks as
# they are evaluated.
.run_with_cuda <- function() {
  frame <- parent.frame()
  run_walked(parent.env(frame)$.original, frame, threshold_setting())
}

# Passes the call that has this `frame` on to `f`.
run_walked <- function(f, frame, threshold) {
  outer <- begin_run(threshold)
  on.exit(end_run(outer))
  result <- withVisible(.External2(C_walk_function, f, frame))
  value <- result$value
  if (.Call(C_walk_has_mark)) value <- with_marks(value, TRUE) %||% value
  if (result$visible) value else invisible(value)
}
