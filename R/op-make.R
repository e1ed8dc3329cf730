# Making long vectors on the device, for with_cuda(). `a:b` needs no row: it takes no memory in R
# either, and becomes a formula on the device when it is computed with.
# nolint start: object_name_linter.

filled_vector <- function(mode, length) {
  need(is_choice(mode, c("numeric", names(storage_names))), "no device vector has that `mode`")
  need(is_count(length, 1), "`length` is not a count")
  recycled(as_elements(vector(mode, 1L)), length)
}

add_row(
  c("numeric", "double", "integer", "logical"),
  function(name) function(length) filled_vector(name, length), "Making", "walker",
  by_name = TRUE, walk = list(size = function(length = 0, ...) count_or_none(length))
)

add_row(
  "vector", function(mode = "logical", length) filled_vector(mode, length), "Making", "walker",
  walk = list(size = function(mode = "logical", length = 0, ...) {
    if (is_choice(mode, c("numeric", names(storage_names)))) count_or_none(length) else 0
  })
)

sequence_size <- function(from = 1, to = 1, by = 1, length.out = NULL, ...) {
  if (!all(vapply(list(from, to, by), is_finite_number, NA))) {
    0
  } else if (is.null(length.out)) {
    if (missing(by) || by == 0) 0 else (as.double(to) - from) / by
  } else {
    count_or_none(length.out)
  }
}

# But for integers, R's own function is built on arithmetic, and has the rules for types and ends.
device_seq <- function(from = NULL, to = NULL, by = NULL, ...) {
  if (...length() > 0L || !all(vapply(list(from, to, by), is.integer, NA))) leave_to_r()
  need(!any_cuda(list(from, to, by)), "an argument is on the device")
  from[[1L]] + as_elements(0L:as.integer(sequence_size(from, to, by))) * by[[1L]]
}

add_row("seq", device_seq, "Making", "walker", walk = list(size = sequence_size))
# nolint end
