# Replacing the caller's variable, for a download that cannot be written in place.

# Gives `filled` to the variable that the call in `frame` passed as `target`, and returns it.
rebind <- function(dst, filled, target, frame) {
  if (inherits(dst, "float32")) filled <- `attr<-`(dst, "Data", filled)
  assign_to(target, writer_of(target, frame), filled)
  filled
}

# The environment in which the argument `target` of the call in `frame` was written. That is the
# caller's, unless the argument was handed on through `...`.
writer_of <- function(target, frame) {
  repeat {
    arguments <- as.list(sys.call(frame))[-1L]
    env <- do.call(parent.frame, list(), envir = sys.frame(frame))
    has <- function(expr) any(vapply(arguments, identical, NA, expr))
    if (has(target) || !has(quote(...))) {
      return(env)
    }
    owner <- home_of("...", env)
    frame <- Position(function(other) identical(other, owner), sys.frames())
    if (is.na(frame)) {
      return(NULL)
    }
  }
}

home_of <- function(name, env) {
  while (!is.null(env) && !exists(name, env, inherits = FALSE)) {
    env <- if (!identical(env, emptyenv())) parent.env(env)
  }
  env
}

# The variable that `l$a[[2]]` is a part of, or NULL for a value that lives in none.
root_of <- function(target) {
  is_part <- function(x) is.call(x) && is.name(x[[1L]]) && format(x[[1L]]) %in% part_operators
  while (is_part(target)) target <- target[[2L]]
  if (is.name(target)) as.character(target)
}

part_operators <- c("$", "[[", "[", "@")

assign_to <- function(target, env, value) {
  root <- root_of(target)
  if (is.null(root)) {
    return(invisible())
  }
  home <- home_of(root, env)
  if (is.null(home)) {
    cur_warn("`dst` could not be traced to a variable. Assign the result of the call instead.")
  } else if (is.name(target) && !bindingIsLocked(root, home)) {
    assign(root, value, envir = home)
  } else {
    tryCatch(
      eval(call("<<-", target, quote(.filled)), list(.filled = value), env),
      error = function(e) {
        cur_abort("argument", sprintf(
          "`%s` cannot be changed: %s. Use `to_host()`, or copy into another variable.",
          deparse1(target), conditionMessage(e)
        ))
      }
    )
  }
}
