# sort(), order() and rank(), by the radix sort in src/rust/ops/order/sort.rs.
# nolint start: object_name_linter.

# The classes whose order and equality are those of their stored numbers.
sortable_classes <- c("ordered", "factor", "Date", "POSIXct", "POSIXt", "difftime")

is_sortable <- function(x) {
  !is_buffer(x) && holds_numbers(x) && length(x) > 0L && all(own_class(x) %in% sortable_classes)
}

is_flag_or_na <- function(x) is_flag(x) || identical(x, NA)

first_elements <- function(x, n) view_vector(x, n, 1)

# A partial sort and a quicksort of names leave an order of their own, which only R can give.
device_sort <- function(x, decreasing = FALSE, na.last = NA, ..., method = "radix") {
  methods <- c("auto", "shell", "radix", if (is.null(names(x))) "quick")
  is_fit <- is_sortable(x) && all(
    is_flag(decreasing), is_flag_or_na(na.last), ...length() == 0L, is_choice(method, methods),
    length(dim(x)) != 1L
  )
  if (!is_fit) {
    return(NULL)
  }
  if (!is.null(names(x)) || !is.null(own_class(x))) {
    return(x[order_keys(list(x), decreasing, na.last)])
  }
  sorted <- native(C_vector_sort, x, NULL, decreasing, !isFALSE(na.last))
  plain_if_single(first_elements(sorted$values, length(x) - sorted$missing * is.na(na.last)))
}

device_order <- function(..., na.last = TRUE, decreasing = FALSE, method = "auto") {
  keys <- list(...)
  is_fit <- native(C_has_device_vector, keys) && all(vapply(keys, is_sortable, NA)) &&
    all(operand_lengths(keys) == length(..1)) && is_flag_or_na(na.last)
  directions <- if (identical(method, "shell")) 1L else c(1L, length(keys))
  is_known <- is_choice(method, c("auto", "shell", "radix")) &&
    length(decreasing) %in% directions && all(vapply(decreasing, is_flag, NA))
  if (is_fit && is_known) plain_if_single(order_keys(keys, decreasing, na.last))
}

# The sort is stable, so it takes the last key first.
order_keys <- function(keys, decreasing, na_last) {
  decreasing <- rep_len(decreasing, length(keys))
  positions <- TRUE
  for (k in rev(seq_along(keys))) {
    key <- if (isTRUE(positions)) keys[[k]] else gather(keys[[k]], positions)
    positions <- native(C_vector_sort, key, positions, decreasing[[k]], !isFALSE(na_last))$positions
  }
  if (!is.na(na_last)) {
    return(positions)
  }
  is_complete <- Reduce(`&`, lapply(keys, function(key) !is.na(bare(key))))
  native(C_vector_select, positions, gather(is_complete, positions), FALSE)
}

# From an element's `place` in the sorted vector, and the `first` and `last` places of its ties.
tied_ranks <- list(
  average = function(place, first, last) first + (last - first) / 2,
  first = function(place, first, last) place,
  last = function(place, first, last) first + (last - place),
  max = function(place, first, last) last,
  min = function(place, first, last) first
)

device_rank <- function(x, na.last = TRUE, ties.method = "average") {
  rule <- if (length(ties.method) == 1L) tied_ranks[[pmatch(ties.method, names(tied_ranks))]]
  is_fit <- is_cuda(x) && is_sortable(x) && (is_flag_or_na(na.last) || identical(na.last, "keep"))
  if (!is_fit || is.null(rule)) {
    return(NULL)
  }
  values <- with_names(bare(x), names(x))
  if (is.na(na.last)) values <- values[!is.na(values)]
  ranks <- if (is_cuda(values)) beside_vectors(list(x), rank_values(values, rule, na.last))
  if (!is.null(ranks)) with_names(ranks, names(values))
}

rank_values <- function(x, rule, na_last) {
  sorted <- native(C_vector_sort, x, TRUE, FALSE, TRUE)
  missing <- as.integer(sorted$missing)
  count <- length(x) - missing
  if (count == 0L) {
    return(NULL)
  }
  present <- first_elements(sorted$values, count)
  count_below <- function(or_equal) native(C_vector_search, present, present, or_equal)
  ranks <- rule(bare(seq_len(count)), count_below(FALSE) + 1L, count_below(TRUE))
  if (missing > 0L) {
    ranks <- switch(as.character(na_last),
      "TRUE" = c(ranks, count + seq_len(missing)),
      "FALSE" = c(ranks + missing, seq_len(missing)),
      c(ranks, rep_len(bare(NA), missing))
    )
  }
  native(C_vector_assign, ranks, sorted$positions, ranks)
}

device_is_unsorted <- function(x, na.rm = FALSE, strictly = FALSE) {
  if (!is_filled_vector(x) || length(x) < 2L || !is_flag(strictly) || anyNA(x)) {
    return(NULL)
  }
  n <- length(x) - 1
  neighbours <- list(first_elements(x, n), view_vector(x, n, 1, skip = 1))
  any(apply_fused(if (strictly) ">=" else ">", neighbours))
}
# nolint end
