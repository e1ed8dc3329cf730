# The conditions under which rows most often decline, each with its reason.

need <- function(condition, reason) {
  # As isTRUE(), which would double the cost of every row's checks.
  if (!is.logical(condition) || length(condition) != 1L || is.na(condition) || !condition) {
    decline(reason)
  }
}

need_flag <- function(x) {
  if (!is_flag(x)) decline(sprintf("`%s` is not TRUE or FALSE", deparse(substitute(x))))
}

# See cur_plain_method() in src/walk-methods.c.
need_no_plain_method <- function(row) {
  does_work <- !is.null(row$family) && row$class != "cuda_device_memory" &&
    !identical(row$implementation, as_r_does)
  method <- if (does_work) .Call(C_plain_method)
  if (!is.null(method)) {
    decline(sprintf("R may call your method `%s` on the way", as.character(method)))
  }
}

# A device vector, which may have a class.
need_device <- function(x) {
  need(!is.complex(x), "cur has no kernel for it on complex numbers")
  need(is_resident(x), "its first argument is not a device vector")
}

need_elements <- function(x) {
  need_device(x)
  need(length(x) > 0L, "it is empty")
}

# One that has elements, and no class of its own.
need_plain_vector <- function(x) {
  if (!.Call(C_is_plain_vector, x)) {
    need_device(x)
    need_numbers(list(x))
  }
}

# Numbers that have elements and no class, of which some are on the device.
need_numbers <- function(values) {
  for (x in values) {
    if (.Call(C_is_plain_vector, x)) next
    need(holds_numbers(x), "an argument is not logicals, integers or doubles")
    need(is_unclassed_numbers(x), "an argument has a class, and so rules of its own")
    need(length(x) > 0L, "an argument is empty")
  }
  need(any_cuda(values), "no argument is on the device")
}

# A device vector whose order and equality are those of its numbers.
need_sortable <- function(x) {
  need_device(x)
  need(is_sortable(x), "it is empty, or has a class with an order of its own")
}

# For the `size` of a row, which must take any arguments at all.
count_or_none <- function(x) if (is_count(x)) as.double(x) else 0

# For outer() and kronecker().
crossing_size <- list(
  expands = TRUE,
  size = function(X = NULL, Y = NULL, ...) { # nolint: object_name_linter.
    if (holds_numbers(X) && holds_numbers(Y)) as.double(length(X)) * length(Y) else 0
  }
)

has_complex <- function(values) any(vapply(values, is.complex, NA))

is_finite_number <- function(x) is.numeric(x) && !is.object(x) && length(x) == 1L && is.finite(x)
