# Finding the device vectors and buffers inside any object, and downloading them.

# `x` with every device vector, buffer and mark gone, in lists and attributes too, or NULL if it has
# none.
host_copy <- function(x) {
  if (typeof(x) == "list") store_together(x)
  plain_copy_of(x, function(part) if (is_buffer(part)) download_buffer(part), download_elements)
}

# So that the pending results in a list share their kernels. One that finds no room needs none to be
# downloaded.
store_together <- function(x) {
  is_pending <- function(x) {
    info <- native(C_vector_info, x)
    info$pending && !info$on_host
  }
  pending <- if (.Call(C_has_device_data, x)) Filter(is_pending, vectors_in(x))
  if (length(pending) > 1L) tryCatch(native(C_vector_store, pending), cur_error = identity)
}

# The same, where `replace_other()` gives NULL or a replacement for what is not a vector or a list,
# and `elements()` gives those of a device vector.
plain_copy_of <- function(x, replace_other, elements) {
  if (!.Call(C_may_hold_ours, x)) {
    return(NULL)
  }
  if (!typeof(x) %in% holding_types) {
    return(replace_other(x))
  }
  items <- if (is.list(x)) lapply(unclass(x), plain_copy_of, replace_other, elements)
  attributes <- lapply(attributes(x), plain_copy_of, replace_other, elements)
  if (any(is_cuda(x), is_marked(x), is_changed(items), is_changed(attributes))) {
    copy <- rebuilt_on_host(x, items, attributes, elements)
    if (inherits(x, "data.table")) own_table(copy, vapply(unclass(x), is_cuda, NA)) else copy
  }
}

holding_types <- c("logical", "integer", "double", "complex", "character", "raw", "list", "S4")

is_changed <- function(copies) !vapply(copies, is.null, NA)

# `x` on the host, with those of the `items` and `attributes` that are not NULL.
rebuilt_on_host <- function(x, items, attributes, elements) {
  class <- if (is_marked(x)) own_class(x) else oldClass(x)
  is_s4 <- isS4(x)
  if (is_cuda(x)) {
    kept <- attributes(x)
    x <- elements(x)
    attributes(x) <- kept[names(kept) != "class"]
  } else {
    x <- unclass(x)
  }
  if (any(is_changed(items))) x[is_changed(items)] <- items[is_changed(items)]
  for (name in names(attributes)[is_changed(attributes)]) attr(x, name) <- attributes[[name]]
  oldClass(x) <- class
  asS4(x, is_s4, complete = FALSE)
}

# data.table changes a table in place, so a new one must share nothing with the old, and must have
# room for more columns. Those that are new already are kept from its copy(), which would download
# a device vector.
own_table <- function(x, is_new) {
  if (!requireNamespace("data.table", quietly = TRUE)) {
    return(x)
  }
  columns <- unclass(x)
  table <- data.table::copy(`oldClass<-`(replace(columns, is_new, list(logical())), oldClass(x)))
  .Call(C_set_items, table, replace(columns, !is_new, list(NULL)))
  table
}

# Called by src/lost.c.
refuse_lost_vector <- function() {
  cur_abort("handle", paste(
    "This device vector had been destroyed when it was saved, so it has no values.",
    "Compute it again."
  ))
}

# The device vectors that `x` is or holds in lists. A complex one gives its doubles.
vectors_in <- function(x) {
  if (is_cuda(x)) {
    list(.Call(C_complex_pairs, x) %||% x)
  } else if (typeof(x) == "list") {
    do.call(c, lapply(unname(unclass(x)), vectors_in))
  }
}

# Reports a fallback for this `reason`, and has each of the device `vectors` keep its elements on
# the host, where R's C code then finds them.
fetch_vectors <- function(vectors, reason) {
  stack <- .Call(C_fallback_stack)
  bytes <- if (!is.null(stack)) sum(vapply(vectors, fallback_bytes, 0)) else 0
  if (bytes > 0) report_fallback(list(stack = stack, bytes = bytes, reason = reason))
  for (x in vectors) .Call(C_vector_fetch, x)
}

fallback_bytes <- function(x) {
  count <- length(x)
  if (count <= few_elements || native(C_vector_info, x)$on_host) {
    0
  } else {
    count * (4 + 4 * is.double(x))
  }
}

# `x` as plain R, in a fallback for this `reason`.
fall_back <- function(x, reason) {
  fetch_vectors(vectors_in(x), reason)
  host_copy(x) %||% x
}

# A routine wants to read a device vector of a certain length as an R vector.
#' @export
grant_request.cur_download_wanted <- function(report, arguments) { # nolint
  is_wanted <- function(x) length(x) == report$fields$length
  fetch_vectors(Filter(is_wanted, vectors_in(arguments)), "it reads this argument on the host")
}
