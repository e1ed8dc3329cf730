# Replacing the caller's variable, for a download that cannot be written in place.

# Gives `filled` to the variable that the call in `frame` passed as `dst`, and returns it.
rebind <- function(dst, filled, place, frame) {
  if (inherits(dst, "float32")) filled <- `attr<-`(dst, "Data", filled)
  if (is.null(place)) place <- destination_of(frame)
  assign_to(place$target, place$env, filled)
  filled
}

# The `target` expression that the call in `frame` has for `dst`, and the `env` where it was
# written: the caller's, unless it was handed on through `...`. That is NULL if it cannot be found.
destination_of <- function(frame) {
  pick <- function(call) call$dst
  repeat {
    env <- do.call(parent.frame, list(), envir = sys.frame(frame))
    target <- pick(match.call(sys.function(frame), sys.call(frame), FALSE, env))
    while (is.call(target) && identical(target[[1L]], quote(`(`))) target <- target[[2L]]
    if (!is.name(target) || !grepl("^[.][.][0-9]+$", target)) {
      return(list(target = target, env = env))
    }
    position <- as.integer(substring(target, 3L))
    pick <- function(call) call$...[[position]]
    owner <- defining_env("...", env)
    frame <- Position(function(other) identical(other, owner), sys.frames())
    if (is.na(frame)) {
      return(list(target = target, env = NULL))
    }
  }
}

# For a target such as `l[[next_slot()]]`, which is both read and assigned: its place, with those
# subscripts evaluated once. Otherwise NULL.
evaluated_destination <- function(target, frame) {
  computes <- function(x) {
    is_subset_call(x) && (any(vapply(as.list(x)[-(1:2)], is.call, NA)) || computes(x[[2L]]))
  }
  place <- if (computes(target) && !is.null(root_variable(target))) destination_of(frame)
  pin <- function(x) {
    if (is_subset_call(x)) {
      x[[2L]] <- pin(x[[2L]])
      computed <- setdiff(which(vapply(x, is.call, NA)), 1:2)
      x[computed] <- lapply(x[computed], function(index) call("quote", eval(index, place$env)))
    }
    x
  }
  if (!is.null(place$env)) list(target = pin(place$target), env = place$env)
}

# The first of `env` and its parents that has a variable `name`, or NULL.
defining_env <- function(name, env) {
  while (!is.null(env) && !exists(name, env, inherits = FALSE)) {
    env <- if (!identical(env, emptyenv())) parent.env(env)
  }
  env
}

is_subset_call <- function(x) {
  is.call(x) && is.name(x[[1L]]) && as.character(x[[1L]]) %in% c("$", "[[", "[", "@")
}

# The variable that `l$a[[2]]` is a part of, or NULL for a value that lives in none.
root_variable <- function(target) {
  while (is_subset_call(target)) target <- target[[2L]]
  if (is.name(target)) as.character(target)
}

assign_to <- function(target, env, value) {
  root <- root_variable(target)
  if (is.null(root)) {
    return(invisible())
  }
  home <- defining_env(root, env)
  if (is.null(home)) {
    cur_abort("argument", "`dst` could not be traced to a variable. Use `to_host()` instead.")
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
