# Opening the copies from as_cuda(f) that cur 0.3.0 saved, which is format 1.
#
# They are closures that call cur by the names below. Nothing else may use those.

# This is called by an active binding for each function that a copy's code names.
seen_on_device <- function(value, copies) {
  is_row <- function(row) identical(value, r_function(row$name))
  gains <- is.function(value) && (!is_part_of_r(value) || any(vapply(version_rows(), is_row, NA)))
  if (gains) device_function(value) else value
}

# A version that was saved by itself, as from as_cuda(pmax), holds R's own code behind a test for
# device data. These make every such test fail, so that it gives R's answer.
needed_branches <- function(test, yes, no) list(NULL, NULL)
quick_apply <- apply_ifelse <- function(...) NULL
are_for_device <- is_filled_matrix <- function(...) FALSE
fetched <- plain_copy <- function(x, ...) to_host(x)
outer_version <- function(...) outer(...)

# That test was a native routine, which exists only once cur is loaded. No list is a device vector.
define_saved_routines <- function(namespace) namespace$C_any_special <- C_is_cuda
