#' Attach the device versions of R's functions
#'
#' Many of R's functions, such as `ifelse()`, `pmax()`, `dnorm()`, `var()` and `rowSums()`, look for
#' no method, and so would download a [device vector][as_cuda]. `use_cuda()` puts versions of them
#' on the search path, which stay on the device. When no argument is a device vector, a version
#' calls the function that it hides, be that R's or another package's. `library(cur)` alone masks
#' nothing.
#'
#' Primitives that look for a method, such as `c()` and `max()`, are not masked. They stay on the
#' device if their first argument is a device vector.
#'
#' The code of a package does not see the search path first. Give its functions to [as_cuda()].
#'
#' @param on `TRUE` to attach the versions, and `FALSE` to detach them.
#' @return Whether they were attached before, invisibly.
#' @seealso [as_cuda()], which says what stays on the device.
#' @examples
#' before <- use_cuda()
#' is_cuda(pmax(as_cuda(c(-1, 2)), 0))
#' use_cuda(before)
#' @export
use_cuda <- function(on = TRUE) {
  if (!is_flag(on)) cur_abort("argument", "`on` must be TRUE or FALSE.")
  was_on <- versions_place %in% search()
  if (was_on) detach(versions_place, character.only = TRUE)
  if (on) {
    is_wanted <- function(row) !dispatches(row) && !is_taken(row)
    versions <- lapply(Filter(is_wanted, version_rows()), new_version)
    .Call(C_set_attached, attach(versions, name = versions_place, warn.conflicts = FALSE))
  }
  invisible(was_on)
}

versions_place <- "cur:versions"

version_rows <- function() Filter(has_door("version"), as.list(row_tables$cuda_vector))

# Whether R's function is a primitive that finds the row's method by itself.
dispatches <- function(row) {
  "method" %in% row$doors && is.primitive(r_function(row$name)) && getRversion() >= row$since
}

# Whether a version that always runs R's function would hide another of that name, as dplyr's
# filter().
is_taken <- function(row) {
  visible <- get0(row$name, parent.env(globalenv()), mode = "function")
  runs_r(row) && !identical(visible, r_function(row$name))
}

# A function with the parameters of R's own, whose body is `cur_run_version()` in src/call.c. That
# calls `run_version()` if an argument holds device data, and otherwise the function that it hides.
# A version can be saved, so the fields of its description keep their order.
new_version <- function(row) {
  original <- r_function(row$name)
  parameters <- formals(if (is.primitive(original)) function(...) NULL else original)
  description <- list(
    format = 2L, name = as.name(row$name), parameters = lapply(names(parameters), as.name),
    is_lazy = row$is_lazy, home = asNamespace("stats"), is_attached = TRUE,
    rewrites = row$rewrites
  )
  scope <- list2env(list(.version = description), parent = topenv())
  as.function(c(parameters, quote(.External2(C_run_version, .version))), scope)
}

# It is called from the version's frame. By giving that frame, it has the hidden function called.
run_version <- function(.name, ...) {
  row <- row_tables$cuda_vector[[.name]]
  frame <- parent.frame()
  caller <- parent.frame(2L)
  call_hidden <- function(values) {
    call_with(.name, values, list2env(mget(.name, frame), parent = caller))
  }
  if (runs_r(row)) {
    return(walk_version(r_function(.name), frame))
  }
  if (row$rewrites) {
    return(call_hidden(attempt(row$implementation(...), caller, frame)))
  }
  reason <- attempt(
    {
      # These would look for a method of the first argument's own class.
      if (!is.null(row$group) || .name == "c") if (!is.null(own_class(..1))) leave_to_r()
      return(call_row(row, ...))
    },
    caller, frame
  )
  if (is.null(reason)) {
    return(frame)
  }
  if (row$takes_mark) {
    fetch_vectors(vectors_in(if (row$is_lazy) ..1 else list(...)), reason)
    return(frame)
  }
  call_hidden(plain_arguments(list(...), reason))
}
