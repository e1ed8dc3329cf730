# Trying a row for the walker. The attempt leaves no trace unless it succeeds: where the row fails
# or warns, R makes the call, and has its own error or warning.

# src/walk-rows.c calls this from an environment that describes the call. It gives the outcome of
# withVisible(), or the reason for a fallback, or NULL if R's function is to be walked.
try_row <- function(...) {
  call <- parent.frame()
  .user_call <- call$.user_call
  .user_frame <- call$.caller
  depth <- sys.nframe()
  seed <- globalenv()$.Random.seed
  warning <- NULL
  is_full <- FALSE
  hear <- function(condition) {
    verdict <- judge_condition(condition, call)
    is_full <<- inherits(condition, "cur_memory_error")
    if (isTRUE(verdict)) {
      warning <<- simpleWarning(conditionMessage(condition), .user_call)
      invokeRestart("muffleWarning")
    }
    if (is.character(verdict)) decline(verdict, sys.frame(depth + 1L))
  }
  outcome <- attempt(
    withCallingHandlers(condition = hear, {
      result <- withVisible(noted(call$.noted) %||% run_walked_row(call, ...))
      if (!call$.keeps_mark) result[1L] <- list(.Call(C_without_marks, result$value, call$.least))
      result
    }),
    .user_frame, call
  )
  if (!is.list(outcome)) {
    if (!is.null(seed) && !identical(seed, globalenv()$.Random.seed)) set_stream_seed(seed)
    if (is_full) quietly(native(C_vector_evict))
    if (!is.null(outcome) && is_packaged(.user_frame)) {
      outcome <- sprintf("for its call of `%s`, %s", call$.row$name, outcome)
    }
  } else if (!is.null(warning)) {
    warning(warning)
  }
  outcome
}

# The reason to give the call up, or TRUE for R's own warning of the call's values, or else NULL.
# Vectors that the user put on the device have cur's errors and warnings, as they do at the prompt.
judge_condition <- function(condition, call) {
  is_asked_for <- call$.least == 0
  if (inherits(condition, "cur_message")) {
    hold_message(condition)
  } else if (inherits(condition, "cur_memory_error")) {
    if (!is_asked_for || could_fit(condition$requested)) "the device is full"
  } else if (inherits(condition, "warning")) {
    if (!is_asked_for) judge_warning(conditionCall(condition), call$.row$name)
  } else if (inherits(condition, "cur_error")) {
    # One with `bytes` is a fallback that the user wants to be an error.
    if (!is_asked_for && is.null(condition$bytes)) judge_failure(condition)
  } else if (inherits(condition, "error")) {
    "R may have an error for it"
  }
}

could_fit <- function(bytes) isTRUE(bytes <= cudaGetDeviceProperties()$totalGlobalMem)

judge_warning <- function(cause, name) {
  is_of_values <- identical(cause, call(name, quote(...))) && !startsWith(name, "as.")
  if (is_of_values) TRUE else "R warns of it"
}

judge_failure <- function(error) {
  if (inherits(error, c("cur_unsupported_error", "cur_capture_error"))) {
    return("it is beyond what the device can do")
  }
  tell_obstacle(error)
}

# For a usual call that the walker has made, and that has more to it: `noting` has what the routine
# gave, and its arguments. NULL if it was not usual after all.
noted <- function(noting) {
  result <- noting[[1L]]
  if (is.call(result)) {
    parts <- noting[[2L]]
    result <- act_on_report(result[[1L]], C_usual_call, parts[[1L]], parts[[2L]], parts[[3L]])
  }
  with_warnings(result)
}

# The same for reductions that share a kernel. After a failure each is made by itself.
reported_reductions <- function(report, calls) {
  tryCatch(
    withCallingHandlers(
      act_on_report(report, C_usual_reductions, calls),
      cur_message = hold_message
    ),
    cur_error = function(error) NULL
  )
}

run_walked_row <- function(.call, ...) {
  row <- .call$.row
  if (!is.null(.call$.generic)) need_no_s4_method(.call$.generic, list(...))
  if (!is.null(row$walk$implementation)) {
    need_no_plain_method(row)
    return(row$walk$implementation(...))
  }
  if (!.call$.has_class || !"method" %in% row$doors) {
    return(call_row(row, ...))
  }
  first <- .call$.x0
  if (is.data.frame(first)) {
    has_version <- "version" %in% row$doors && is.null(row$group)
    call_row(row_tables$cuda_frame[[row$name]] %||% if (has_version) row else leave_to_r(), ...)
  } else if (isS4(first) || is.null(own_class(first))) {
    call_row(row, ...)
  } else {
    # The method of its own class comes first.
    r_function(row$name)(...)
  }
}

upload_operand <- function(x) {
  if (isS4(x)) upload_slots(x) else if (is.list(x)) upload_list(x, NULL) else upload_vector(x)
}

# A row that takes Matrix's classes looks at their methods itself.
need_no_s4_method <- function(generic, values) {
  is_clear <- any(vapply(values, has_matrix_class, NA)) ||
    is_default_method(s4_method_for(generic, values))
  need(is_clear, "an S4 method takes the call")
}

marked_operand <- function(x) with_marks(x, TRUE) %||% x

# `x` with the mark put on, or taken off, each device vector and frame in it. NULL if that is as it
# is. A data.table must stay the object that it is.
with_marks <- function(x, on) {
  if (is_cuda(x)) {
    if (is_marked(x) != on) .Call(C_vector_with_mark, x, on)
  } else if (typeof(x) == "list" && !isS4(x) && !inherits(x, "data.table")) {
    list_with_marks(x, on)
  }
}

list_with_marks <- function(x, on) {
  class <- if (is_marked(x)) own_class(x) else oldClass(x)
  items <- lapply(unclass(x), with_marks, on)
  if (any(is_changed(items)) || !on && is_marked(x)) {
    x <- unclass(x)
    x[is_changed(items)] <- items[is_changed(items)]
    oldClass(x) <- if (on) frame_class(class) else class
    x
  }
}
