# Data frames of device vectors. R's own methods do nearly all, by way of the columns' rows.

# Only rows that an index on the device chooses, or a long one.
subset_frame <- function(x, i, j, drop) {
  takes_rows <- all(!missing(i), nargs() - (!missing(drop)) > 2L, missing(drop) || isFALSE(drop))
  if (!takes_rows || !all(is_device_index(i), !is.factor(i), length(dim(i)) <= 1L)) leave_to_r()
  if (!missing(j)) {
    if (is.character(j) && !all(j %in% names(x))) leave_to_r()
    x <- x[, j, drop = FALSE]
  }
  take_rows(x, i, may_drop = missing(drop))
}

take_rows <- function(x, i, may_drop) {
  rows <- on_device_of(unclass(x), index_positions(i, nrow(x))) %||% leave_to_r()
  # Columns of text need the positions on the host, and so may the rows' names.
  rows_on_host <- made_once(function() to_host(rows))
  take <- function(column) {
    at <- if (is_resident(column)) rows else rows_on_host()
    if (length(dim(column)) == 2L) column[at, , drop = FALSE] else column[at]
  }
  part <- unclass(x)
  part[] <- lapply(part, take)
  if (may_drop && length(part) == 1L) {
    return(part[[1L]])
  }
  `oldClass<-`(with_taken_row_names(part, x, rows, rows_on_host, is.logical(i)), oldClass(x))
}

with_taken_row_names <- function(part, x, rows, rows_on_host, are_distinct) {
  last <- if (length(rows) > 0L) max(rows) else 0L
  # R drops the fractions of an index, so different ones may be the same row.
  is_usual <- isTRUE(last < nrow(x) + 1) && (are_distinct || anyDuplicated(as.integer(rows)) == 0L)
  if (!is_usual) {
    `attr<-`(part, "row.names", unusual_row_names(x, rows_on_host()))
  } else if (.row_names_info(x) < 0L && is.integer(rows)) {
    with_waiting_numbers(part, rows, last) %||% `attr<-`(part, "row.names", rows_on_host())
  } else {
    `attr<-`(part, "row.names", to_host(attr(x, "row.names"))[rows_on_host()])
  }
}

# Row numbers that stay on the device. NULL unless they are many, and surely not 1, 2, 3 and so on.
with_waiting_numbers <- function(part, rows, last) {
  can_wait <- length(rows) > few_elements && all(vapply(part, is_resident, NA))
  if (can_wait && (last > length(rows) || rows[[1L]] > 1L)) {
    rows <- as_elements(rows)
    .Call(C_with_row_names, part, rows, first_elements(rows, 1))
  }
}

# R names rows that are repeated or missing by rules of its own, which a frame with no columns
# shows.
unusual_row_names <- function(x, rows) {
  no_columns <- structure(
    list(), names = character(), row.names = .row_names_info(x, 0L), class = "data.frame"
  )
  attr(no_columns[rows, , drop = FALSE], "row.names")
}

# Only one number for the rows that a mask chooses, in columns that exist.
assign_to_frame <- function(x, i, j, value) {
  if (nargs() != 4L || missing(i) || missing(j) || !fills_rows(x, i, j, value)) leave_to_r()
  class <- oldClass(x)
  x <- unclass(x)
  x[j] <- lapply(x[j], `[<-`, i, value)
  `oldClass<-`(x, class)
}

fills_rows <- function(x, mask, columns, value) {
  is_fit <- all(
    is_device_column(mask), is.logical(mask), length(mask) == nrow(x),
    is_unclassed_numbers(value), length(value) == 1L, has_device_columns(x, columns)
  )
  is_fit && !anyNA(mask) && any(mask)
}

has_device_columns <- function(x, columns) {
  known <- if (is.character(columns)) names(x) else if (is.numeric(columns)) seq_along(x)
  length(columns) > 0L && all(columns %in% known) && !anyDuplicated(columns) &&
    all(vapply(unclass(x)[columns], is_device_column, NA))
}

is_device_column <- function(x) .Call(C_is_plain_vector, x) && is.null(dim(x))

device_complete_cases <- function(...) {
  parts <- do.call(c, lapply(list(...), function(x) if (is.data.frame(x)) unclass(x) else list(x)))
  has_known_class <- function(x) !is.object(x) || is_sortable(x) || identical(own_class(x), "ts")
  is_fit <- function(x) is.atomic(x) && length(x) > 0L && has_known_class(x)
  need(all(vapply(parts, is_fit, NA)), "an argument is not a plain vector, matrix or data frame")
  need(any_cuda(parts), "no argument is on the device")
  rows <- vapply(parts, NROW, 0)
  need(all(rows == rows[[1L]], lengths(lapply(parts, dim)) <= 2L), "they do not have the same rows")
  has_gap <- function(x) {
    is_gap <- is.na(if (is_resident(x)) as_elements(x) else as.vector(unclass(x)))
    if (NCOL(x) == 1L) {
      return(is_gap)
    }
    native(C_vector_margin, as_elements(is_gap), nrow(x), FALSE, "any", FALSE)
  }
  on_device_of(parts, !Reduce(`|`, lapply(unname(parts), has_gap)))
}

add_row("complete.cases", device_complete_cases, "Indexing", walk = list(cost = 5, classes = "ts"))

add_frame_row <- function(...) add_row(..., doors = "method", class = "cuda_frame")

add_frame_row("[", subset_frame)
add_frame_row("[<-", assign_to_frame)

# R builds the result anew, without the mark.
add_frame_row(
  "transform", as_r_does, finish = function(x) `oldClass<-`(x, frame_class(own_class(x)))
)
