# Repeating, differencing and reshaping. rev(), head(), tail() and replace() need no implementation,
# as R builds them on indexing.
# nolint start: object_name_linter.

# What is computed from these positions will meet the vector, and would otherwise be on the host.
device_seq_along <- function(along.with) {
  if (!is_resident(along.with) || length(along.with) <= few_elements || is_unasked()) leave_to_r()
  on_device_of(list(along.with), as_elements(seq_along(along.with)))
}

add_row("seq_along", device_seq_along, "Shapes", note = "of over 10,000", walk = list(cost = 0))

device_rep <- function(x, times, length.out, each) {
  need_elements(x)
  # A count that is missing further up has its default too.
  counts <- list(
    if (missing(times)) 1 else times, if (missing(length.out)) NA else length.out,
    if (missing(each)) 1 else each
  )
  counts <- fall_back(counts, "cur has no kernel for a count for each element")
  if (is_even(counts[[1L]], length(x)) && identical(counts[-1L], list(NA, 1))) {
    counts <- list(1, NA, counts[[1L]][[1L]])
  }
  in_r <- function(values) {
    rep(values, times = counts[[1L]], length.out = counts[[2L]], each = counts[[3L]])
  }
  n <- repeated_length(length(x), counts[[1L]], counts[[2L]], counts[[3L]])
  result <- if (is.null(n)) gather(x, in_r(seq_along(x))) else recycled(x, n, counts[[3L]])
  names <- if (!is.null(names(x))) list(names = in_r(names(x)))
  with_attributes(result, c(names, factor_attributes(x)))
}

# Whether `times` has one count for each of several elements, and they are all the same.
is_even <- function(times, length) {
  length > 1L && is.numeric(times) && length(times) == length && is_count(times[[1L]], 1) &&
    isTRUE(all(times == times[[1L]]))
}

# NULL unless every element is repeated alike.
repeated_length <- function(length, times, length_out, each) {
  if (!is_count(each, 1)) {
    NULL
  } else if (is_count(length_out)) {
    length_out
  } else if (is_count(times) && identical(length_out, NA)) {
    as.double(length) * each * times
  }
}

device_rep_len <- function(x, length.out) {
  need_plain_vector(x)
  need(is_count(length.out), "`length.out` is not a plain count")
  recycled(x, length.out)
}

device_rep_int <- function(x, times) {
  need_plain_vector(x)
  need(is.numeric(times), "`times` is not numeric")
  device_rep(as_elements(x), times)
}

repetition_size <- function(x = NULL, times = 1, length.out = NULL, each = 1, ...) {
  has_one_count <- !is_resident(times) && (length(times) == 1L || is_even(times, length(x)))
  if (!holds_numbers(x) || !has_one_count) {
    0
  } else if (is_count(length.out)) {
    length.out
  } else {
    length(x) * count_or_none(times[1L]) * count_or_none(each)
  }
}

repeating <- list(size = repetition_size, is_in_order = TRUE)

add_row("rep", device_rep, "Shapes", "method", walk = repeating)
add_row("rep_len", device_rep_len, "Shapes", "method", walk = repeating)
add_row("rep.int", device_rep_int, "Shapes", "method", walk = repeating)

device_diff <- function(x, lag = 1L, differences = 1L) {
  need_plain_vector(x)
  need(length(dim(x)) %in% c(0L, 2L), "it is neither a vector nor a matrix")
  is_fit <- are_extents(list(lag, differences)) && lag * differences < NROW(x)
  need(is_fit, "`lag` and `differences` are not counts that leave any elements")
  rows <- function(x, i) if (is.matrix(x)) x[i, , drop = FALSE] else x[i]
  for (k in seq_len(differences)) x <- rows(x, (lag + 1):NROW(x)) - rows(x, seq_len(NROW(x) - lag))
  x
}

are_extents <- function(values) length(values) > 0L && all(vapply(values, is_count, NA, least = 1))

add_row("diff", device_diff, "Shapes", "method")

device_t <- function(x) {
  kept <- attributes(x)
  need(is_resident(x) && length(kept[["dim"]]) <= 2L, "it has over two dimensions")
  need(is.null(names(kept[["dim"]])), "its extents have names")
  labels <- axis_labels(x)
  kept[c("names", "dimnames")] <- NULL
  extents <- if (length(kept[["dim"]]) == 2L) kept[["dim"]][2:1] else c(1L, length(x))
  kept[["dim"]] <- extents
  if (!is.null(labels)) {
    kept[["dimnames"]] <- if (length(labels) == 1L) c(list(NULL), labels) else labels[2:1]
  }
  marked(view_vector(x, extents, c(extents[[2L]], 1)), kept)
}

device_aperm <- function(a, perm = NULL, resize = TRUE) {
  order <- to_host(perm) %||% rev(seq_along(dim(a)))
  need(is_resident(a) && isTRUE(resize), "`resize` is not TRUE")
  is_whole <- are_axes(order, dim(a)) && length(order) == length(dim(a))
  need(
    is_whole && length(order) <= most_axes, "`perm` does not number its dimensions, of at most 8"
  )
  view <- view_vector(a, dim(a)[order], array_strides(dim(a))[order])
  marked(view, list(dim = dim(a)[order], dimnames = dimnames(a)[order]))
}

add_row("t", device_t, "Shapes", "method", native = "shape")
add_row("aperm", device_aperm, "Shapes", "method")

# For a vector whose dimensions R has changed, which leaves the implicit class in its mark behind.
marked_afresh <- function(x) if (is_resident(x)) marked(x, attributes(x)) else unmarked(x)

add_row("dim<-", as_r_does, "Shapes", "method", finish = marked_afresh)
add_row(
  "drop", function(x) marked_afresh(drop(x)), "Shapes",
  native = "shape", walk = list(cost = 0)
)

# A frame has no method, since R's own functions go on to read such a matrix a row at a time.
device_as_matrix <- function(x) {
  if (inherits(x, "cuda_frame")) {
    return(frame_as_matrix(x))
  }
  x <- without_matrix_class(x)
  if (identical(own_class(x), "dist")) {
    return(distance_matrix(x))
  }
  if (!is_resident(x) || !is.null(own_class(x))) leave_to_r()
  if (is.matrix(x)) {
    return(x)
  }
  device_matrix(x, dimnames = if (!is.null(names(x))) list(names(x), NULL))
}

device_matrix <- function(data = NA, nrow = 1, ncol = 1, byrow = FALSE, dimnames = NULL) {
  need_plain_vector(data)
  need(are_extents(list(nrow, ncol)), "`nrow` or `ncol` is not a plain count from 1")
  need_flag(byrow)
  if (missing(nrow)) {
    nrow <- ceiling(length(data) / ncol)
  } else if (missing(ncol)) {
    ncol <- ceiling(length(data) / nrow)
  }
  need((nrow * ncol) %% length(data) == 0, "the data do not fill the matrix evenly")
  values <- recycled(data, nrow * ncol)
  if (byrow) values <- view_vector(values, c(nrow, ncol), c(ncol, 1))
  marked(values, list(dim = unname(c(nrow, ncol)), dimnames = to_host(dimnames)))
}

device_array <- function(data = NA, dim = length(data), dimnames = NULL) {
  if (identical(own_class(data), "ts") && is_resident(data)) data <- as_elements(data)
  need_plain_vector(data)
  extents <- to_host(dim)
  need(is.numeric(extents) && are_extents(extents), "`dim` is not counts from 1")
  need(is.list(dimnames %||% list()), "`dimnames` is not a list")
  marked(recycled(data, prod(extents)), list(dim = extents, dimnames = to_host(dimnames)))
}

add_row(
  "as.matrix", device_as_matrix, "Shapes", c("method", "version"),
  note = "of a data frame with its version", walk = list(cost = 0, classes = "dgeMatrix")
)
matrix_size <- function(data = NA, nrow = 1, ncol = 1, ...) {
  if (holds_numbers(data)) max(length(data), count_or_none(nrow) * count_or_none(ncol)) else 0
}

array_size <- function(data = NA, dim = length(data), ...) {
  if (holds_numbers(data) && is.numeric(dim) && !is.object(dim)) count_or_none(prod(dim)) else 0
}

add_row("matrix", device_matrix, "Shapes", walk = list(size = matrix_size, is_in_order = TRUE))
add_row(
  "array", device_array, "Shapes",
  walk = list(size = array_size, is_in_order = TRUE, classes = "ts")
)
# nolint end
