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
  parents <- sys.parents()
  frame <- outermost <- sys.nframe()
  while (frame > 0L) {
    if (is_part_of_cur(sys.function(frame))) outermost <- frame
    frame <- if (parents[[frame]] < frame) parents[[frame]] else frame - 1L
  }
  as_written(sys.call(outermost), sys.frame(outermost))
}

# A call that is running in `frame`, as near as can be to how it was written. R puts the name of a
# method there, and for sum() and its kin the arguments' values, which it would download to show.
as_written <- function(call, frame) {
  generic <- frame[[".Generic"]]
  if (is.character(generic)) call[[1L]] <- as.name(generic)
  is_data <- function(part) {
    !is.language(part) && (is.object(part) || is_cuda(part) || length(part) > 1L)
  }
  call[vapply(as.list(call), is_data, NA)] <- list(quote(...))
  call
}
