# Raises a `cur_<kind>_error`. Named arguments become its fields.
cur_abort <- function(kind, message, ...) raise(kind, message, list(...))

raise <- function(kind, message, fields) {
  classes <- c(paste0("cur_", kind, "_error"), "cur_error", "error", "condition")
  stop(structure(c(list(message = message, call = user_call()), fields), class = classes))
}

cur_warn <- function(message, ...) {
  warning(warningCondition(message, ..., class = "cur_warning", call = user_call()))
}

cur_inform <- function(message) {
  message(structure(
    list(message = paste0(message, "\n"), call = NULL),
    class = c("cur_message", "message", "condition")
  ))
}

# The outermost call of one of cur's functions among the callers of this one.
user_call <- function() {
  namespace <- environment(user_call)
  parents <- sys.parents()
  frame <- sys.nframe()
  call <- NULL
  while (frame > 0L) {
    fn <- sys.function(frame)
    if (identical(environment(fn), namespace) || inherits(fn, c("cuda_kernel", "cuda_function"))) {
      call <- sys.call(frame)
    }
    frame <- if (parents[[frame]] < frame) parents[[frame]] else frame - 1L
  }
  call
}
