# Taking calls apart, and making them.

# What stands for an argument that was left empty, as the first in x[, 1].
everything <- structure(list(), class = "cur_everything")

# The values of the caller's `...`, without their names.
dots_values <- function(frame = parent.frame()) .Call(C_dots_values, frame, everything)

# Calls the function `name`, as `env` sees it, with a list of `values`. The call refers to them by
# name, so that an error or a traceback never spells them out.
call_with <- function(name, values, env = asNamespace("stats")) {
  labels <- names(values) %||% character(length(values))
  variables <- make.unique(replace(labels, !nzchar(labels) | labels == name, "x"))
  arguments <- `names<-`(lapply(variables, as.name), labels)
  arguments[vapply(values, inherits, NA, "cur_everything")] <- as.list(formals(identity))
  eval(as.call(c(as.name(name), arguments)), `names<-`(values, variables), env)
}
