# Telling the user of a fallback: a download of device vectors so that R can do the work.
#
# A fallback is a list of the `bytes`, R's `stack` as it happened, and the `reason` if there is one.
# Those that happen in the middle of C code come from src/fallback.c.

# To read this many elements is no fallback. As FEW_ELEMENTS in src/vector.c.
few_elements <- 10000

# It sees only base R, as src/fallback.c requires.
stack_reader <- compiler::cmpfun(eval(
  quote(function() list(calls = sys.calls(), frames = sys.frames(), parents = sys.parents())),
  baseenv()
))

# Has an entry for each of R's functions that has a device version, and no method.
needs_version <- new.env(parent = emptyenv())

# Follows the setting `cur.fallback`.
report_fallback <- function(fallback) {
  if (native(C_fallback_policy) != "error") {
    return(cur_inform(fallback_text(fallback)))
  }
  text <- paste(fallback_text(fallback), 'Or set `options(cur.fallback = "allow")`.')
  stop(errorCondition(
    text,
    bytes = fallback$bytes, class = c("cur_unsupported_error", "cur_error"),
    call = culprit(fallback$stack, fallback$call)$call
  ))
}

fallback_text <- function(fallback) {
  found <- culprit(fallback$stack, fallback$call)
  name <- if (found$is_cause) deparse(found$call[[1L]], nlines = 1L) else "?"
  lacks_version <- is.null(fallback$reason) && !found$is_version &&
    !is.null(needs_version[[sub("^.*::", "", name)]])
  unstated <- if (lacks_version) "it looks for no method" else "cur has no kernel for it"
  sprintf(
    "%s downloads %s bytes to run in R, because %s. %s",
    describe_culprit(found), format_count(fallback$bytes),
    fallback$reason %||% unstated,
    if (lacks_version) {
      "For its device version, call use_cuda() or as_cuda(f), and leave out any `package::`."
    } else {
      "If that is meant, give it to_host() of the vector."
    }
  )
}

describe_culprit <- function(found) {
  if (is.null(found$call)) {
    return("An operation")
  }
  if (any(all.names(found$call) == "*tmp*")) {
    return(sprintf("An assignment with `%s`", as.character(found$call[[1L]])[[1L]]))
  }
  code <- strtrim(deparse(found$call, nlines = 1L, width.cutoff = 100L), 100L)
  sprintf(if (found$is_cause) "`%s`" else "An operation in `%s`", code)
}

# The `call` by which the user's code entered the packages' code that was running, which then
# `is_cause`. If the user's own code was running, it is the call of that, if any, unless the walker
# has named the one that it `walked`.
culprit <- function(stack, walked = NULL) {
  frames <- as.list(stack$frames)
  # The last frame is the reader's.
  at <- length(frames) - 1L
  # Under with_cuda(), a row is tried for the call that the walker has come to.
  trying <- Find(function(frame) !is.null(frame[[".user_call"]]), frames, right = TRUE)
  if (!is.null(trying)) {
    if (!is_packaged(trying$.user_frame)) walked <- trying$.user_call
    at <- Position(function(frame) identical(frame, trying$.user_frame), frames, nomatch = at)
  }
  if (is.null(walked)) {
    culprit_below(at, stack, frames)
  } else {
    list(call = as_written(walked, emptyenv()), is_cause = TRUE, is_version = TRUE)
  }
}

culprit_below <- function(at, stack, frames) {
  is_cause <- at > 0L && is_packaged(frames[[at]])
  while (is_cause) {
    caller <- caller_of(at, stack)
    if (!caller %in% seq_len(at - 1L) || !is_packaged(frames[[caller]])) break
    at <- caller
  }
  call <- if (at > 0L) as_written(stack$calls[[at]], frames[[at]])
  if (!is_cause && identical(call[[1L]], quote(eval))) call <- NULL
  is_version <- is_cause && is_version_frame(frames[[at]])
  list(call = call, is_cause = is_cause, is_version = is_version)
}

# The frame that made the call in frame `at`. lm() and its like make theirs through eval(), in the
# user's frame. eval() takes two frames, and a method has its generic's below it.
caller_of <- function(at, stack) {
  is_method <- at > 1L && !is.null(stack$frames[[at]][[".Generic"]])
  if (is_method && stack$parents[[at - 1L]] == stack$parents[[at]]) at <- at - 1L
  below <- if (at > 3L) as.list(stack$calls[[at - 1L]])
  is_passed_on <- identical(unname(below[c(1L, 3L)]), alist(eval, parent.frame()))
  stack$parents[[if (is_passed_on) at - 2L else at]]
}

is_version_frame <- function(frame) {
  exists(".is_version_frame", frame, inherits = FALSE) || !is.null(parent.env(frame)[[".version"]])
}

is_packaged <- function(frame) {
  top <- topenv(frame, NULL)
  is_version_frame(frame) ||
    isNamespace(top) && identical(top, .getNamespace(getNamespaceName(top)))
}
