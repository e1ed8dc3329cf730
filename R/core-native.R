# Calls into Rust. A routine never raises: it returns a failure, or a value with notices, inside a
# call object, for `act_on_report()`. Calling `native()` costs about a microsecond, so the few
# functions for which that matters spell out its two lines.

native <- function(routine, ...) {
  result <- .Call(routine, ...)
  if (is.call(result)) act_on_report(result[[1L]], routine, ...) else result
}

# Shows a report's messages. Then gives its value, or raises its error, or meets its request and
# calls the routine again.
act_on_report <- function(report, routine, ...) {
  # A pending Ctrl-C must not cut off the message about what it leaves running.
  suspendInterrupts(for (text in report$messages) cur_inform(text))
  for (fallback in report$fallbacks) report_fallback(fallback)
  if (is.null(report$kind)) {
    for (text in report$warnings) cur_warn(text)
    give_late_warnings(report$raised)
    return(report$value)
  }
  switch(report$kind,
    collect_minor = collect_and_retry(FALSE, routine, ...),
    collect_full = collect_and_retry(TRUE, routine, ...),
    memory = {
      if (!native(C_vector_release_inputs)) raise(report$kind, report$message, report$fields)
      native(routine, ...)
    },
    interrupt = {
      .Call(C_check_interrupt)
      # A calling handler resumed, or the wait stopped only to show a message. An interrupted call
      # is safe to make again.
      native(routine, ...)
    },
    {
      grant_request(structure(report, class = paste0("cur_", report$kind)), list(...))
      native(routine, ...)
    }
  )
}

# Does what a routine asked for, so that it can be called again with the same `arguments`. A higher
# layer defines a method for each kind of request, on the class `cur_<kind>`.
grant_request <- function(report, arguments) UseMethod("grant_request")

# A report of any other kind is an error.
#' @export
grant_request.default <- function(report, arguments) {
  raise(report$kind, report$message, report$fields)
}

collect_and_retry <- function(full, routine, ...) {
  on.exit(native(C_end_retries))
  start <- clock()
  gc(verbose = FALSE, full = full)
  native(C_note_collection, full, clock() - start)
  native(routine, ...)
}

# Reports whatever happened while C code was reading a device vector, when no R code could run.
catch_up <- function() native(C_catch_up)

# Seconds since an arbitrary moment.
clock <- function() native(C_clock)

# An object that holds `env` for this session only, and calls its `on_save()` when it is saved.
new_anchor <- function(env) .Call(C_anchor_new, env)

anchored_env <- function(anchor) .Call(C_anchor_env, anchor)
