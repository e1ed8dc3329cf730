# sort(), order() and rank(), by the radix sort in src/rust/ops/order/sort.rs.
# nolint start: object_name_linter.

is_flag_or_na <- function(x) is_flag(x) || identical(x, NA)

device_sort <- function(x, decreasing = FALSE, na.last = NA, method = "radix") {
  need_sortable(x)
  need_flag(decreasing)
  need(is_flag_or_na(na.last), "`na.last` is not TRUE, FALSE or NA")
  # A quicksort leaves the names of ties in an order of its own.
  methods <- c("auto", "shell", "radix", if (is.null(names(x))) "quick")
  need(is_choice(method, methods), "only R can give the order of that `method`")
  need(length(dim(x)) != 1L, "it is an array of one dimension")
  if (!is.null(names(x)) || !is.null(own_class(x))) {
    return(x[order_keys(list(x), decreasing, na.last)])
  }
  sorted <- native(C_vector_sort, x, NULL, decreasing, !isFALSE(na.last))
  plain_if_single(first_elements(sorted$values, length(x) - sorted$missing * is.na(na.last)))
}

device_order <- function(..., na.last = TRUE, decreasing = FALSE, method = "auto") {
  keys <- list(...)
  need(any_cuda(keys) && all(vapply(keys, is_sortable, NA)), "a key is empty, text, or has a class")
  need(all(operand_lengths(keys) == length(..1)), "the keys differ in length")
  need(is_flag_or_na(na.last), "`na.last` is not TRUE, FALSE or NA")
  need(is_choice(method, c("auto", "shell", "radix")), "cur does not know that `method`")
  directions <- if (method == "shell") 1L else c(1L, length(keys))
  is_known <- length(decreasing) %in% directions && all(vapply(decreasing, is_flag, NA))
  need(is_known, "`decreasing` is not TRUE or FALSE for each key")
  plain_if_single(on_device_of(keys, order_keys(keys, decreasing, na.last)))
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
  is_complete <- Reduce(`&`, lapply(keys, function(key) !is.na(as_elements(key))))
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
  need_sortable(x)
  rule <- if (length(ties.method) == 1L) tied_ranks[[pmatch(ties.method, names(tied_ranks))]]
  need(!is.null(rule), "it breaks ties at random, or by a rule that cur does not know")
  need(is_flag_or_na(na.last) || identical(na.last, "keep"), "cur does not know that `na.last`")
  values <- with_names(as_elements(x), names(x))
  if (is.na(na.last)) values <- values[!is.na(values)]
  need(is_resident(values), "it has hardly any values")
  with_names(on_device_of(list(x), rank_values(values, rule, na.last)), names(values))
}

rank_values <- function(x, rule, na_last) {
  sorted <- native(C_vector_sort, x, TRUE, FALSE, TRUE)
  missing <- as.integer(sorted$missing)
  count <- length(x) - missing
  need(count > 0L, "all its values are missing")
  present <- first_elements(sorted$values, count)
  count_below <- function(or_equal) native(C_vector_search, present, present, or_equal)
  ranks <- rule(as_elements(seq_len(count)), count_below(FALSE) + 1L, count_below(TRUE))
  if (missing > 0L) {
    ranks <- switch(as.character(na_last),
      "TRUE" = c(ranks, count + seq_len(missing)),
      "FALSE" = c(ranks + missing, seq_len(missing)),
      c(ranks, rep_len(as_elements(NA), missing))
    )
  }
  native(C_vector_assign, ranks, sorted$positions, ranks)
}

device_is_unsorted <- function(x, na.rm = FALSE, strictly = FALSE) {
  need_plain_vector(x)
  need_flag(strictly)
  need(length(x) > 1L && !anyNA(x), "it has missing values")
  n <- length(x) - 1
  any(apply_to_elements(if (strictly) ">=" else ">", first_elements(x, n), view_vector(x, n, 1, 1)))
}

add_row("sort", device_sort, "Order", "method")
add_row("order", device_order, "Order")
add_row("rank", device_rank, "Order")
add_row("is.unsorted", device_is_unsorted, "Order", "method")
# nolint end
