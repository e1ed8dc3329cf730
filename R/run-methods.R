# The S3 methods that the table's rows become. One function serves all the rows of a class.

#' @evalNamespace method_directives()
method_directives <- function() {
  directives <- function(row, class) {
    generic <- row$group %||% row$name
    method <- if (identical(generic, "Ops")) {
      "operator_method"
    } else if (generic %in% c("cbind", "rbind")) {
      paste0(generic, "_method")
    } else {
      paste0(class, if (endsWith(generic, "<-")) "_replacement" else "_method")
    }
    line <- sprintf(
      'S3method("%s", %s, %s)', generic, c(class, if (row$comes_first) front_marks), method
    )
    package <- environmentName(environment(r_function(row$name)) %||% baseenv())
    c(
      if (row$since == "0.0") line else sprintf('if (getRversion() >= "%s") %s', row$since, line),
      if (package != "base") sprintf("importFrom(%s,%s)", package, generic)
    )
  }
  unique(unlist(lapply(names(row_tables), function(class) {
    lapply(Filter(has_door("method"), as.list(row_tables[[class]])), directives, class)
  }), use.names = FALSE))
}

has_door <- function(door) function(row) door %in% row$doors

# The methods belong to the namespace itself, or R would report a reload as overwriting them.
method_for <- function(class) {
  eval(envir = topenv(), bquote(function(...) {
    usual <- if (.(class == "cuda_vector")) .Call(C_usual_method, .Generic, environment())
    if (!is.null(usual)) {
      return(if (is.environment(usual)) NextMethod() else usual)
    }
    row <- row_tables[[.(class)]][[.Generic]]
    reason <- attempt(return(call_row(row, ...)), parent.frame())
    continue_in_r(row, reason, environment(), ..1, all_values(...), NextMethod())
  }))
}

# R CMD check wants these to end in `value`. It is missing in a call such as `[<-`(x, 1, 0).
replacement_for <- function(class) {
  eval(envir = topenv(), bquote(function(..., value) {
    usual <- if (.(class == "cuda_vector")) .Call(C_usual_method, .Generic, environment())
    if (!is.null(usual)) {
      return(if (is.environment(usual)) NextMethod() else usual)
    }
    row <- row_tables[[.(class)]][[.Generic]]
    reason <- attempt(
      return(if (missing(value)) call_row(row, ...) else call_row(row, ..., value = value)),
      parent.frame()
    )
    values <- if (!is.null(reason)) c(all_values(...), if (!missing(value)) list(value = value))
    continue_in_r(row, reason, environment(), ..1, values, NextMethod())
  }))
}

cuda_vector_method <- method_for("cuda_vector")
cuda_vector_replacement <- replacement_for("cuda_vector")
cuda_frame_method <- method_for("cuda_frame")
cuda_frame_replacement <- replacement_for("cuda_frame")

# A buffer is never left to R's methods, and downloading one is no fallback.
cuda_device_memory_method <- function(...) {
  attempt(return(call_row(row_tables$cuda_device_memory[[.Generic]], ...)), parent.frame())
  buffers_on_host(.Generic, list(...))
}

# R does not tell these which generic has called them. Their rows fall back by themselves.
bind_method_for <- function(name) {
  eval(envir = topenv(), bquote(function(...) {
    usual <- if (identical(binding_level(), 1)) .Call(C_usual_method, .(name), environment())
    usual %||% row_tables$cuda_vector[[.(name)]]$implementation(...)
  }))
}

cbind_method <- bind_method_for("cbind")
rbind_method <- bind_method_for("rbind")

# As list(...), where an argument may be empty.
all_values <- function(...) `names<-`(dots_values(), ...names())

# What a method does once its row has declined for this `reason`, or has left the call to R. `frame`
# is the method's. The `object`, the `values` of all arguments and `next_method` are evaluated only
# if they are needed.
continue_in_r <- function(row, reason, frame, object, values, next_method) {
  if (!is.null(reason)) {
    if (!row$takes_mark && !is_passed_on(frame, values)) {
      return(call_with(row$name, plain_arguments(values, reason), frame$.GenericCallEnv))
    }
    fetch_vectors(vectors_in(Filter(is_device_argument, values)), reason)
  }
  if (inherits(object, "cuda_vector") && is.null(own_class(object))) {
    frame$.Class <- next_classes(row$name, object)
  }
  if (is.null(reason)) row$finish(next_method) else to_host(next_method)
}

# Whether the method of a vector's own class has run, and has come to cur's through NextMethod().
# Calling the generic afresh would then run that method twice.
is_passed_on <- function(frame, values) {
  below <- frame_number(frame) - 1L
  has_class <- function(x) !is.null(own_class(x))
  below > 0L && identical(sys.function(below), NextMethod) && any(vapply(values, has_class, NA))
}

# The device vectors in a plain list are its items, which R's functions seldom read.
is_device_argument <- function(x) !is.list(x) || is.data.frame(x)

plain_arguments <- function(values, reason) {
  is_copied <- vapply(values, is_device_argument, NA)
  values[is_copied] <- fall_back(values[is_copied], reason)
  values
}

# drop() and attr<- change the dimensions without asking any method, and so leave the implicit class
# in the mark out of date. R's methods go by the true one.
next_classes <- function(generic, x) {
  # From R 4.3, as.data.frame()'s methods for each type warn unless the generic calls them.
  if (generic == "as.data.frame" && is.null(dim(x))) {
    return("vector")
  }
  c(if (is.matrix(x)) "matrix", if (is.array(x)) "array", .class2(vector(typeof(x))))
}
