# unique(), duplicated(), match() and factor(), by the hashing in src/rust/ops/order/matching.rs.
# nolint start: object_name_linter.

# A mask of the elements that are the first of their kind, or the last.
first_of_kind <- function(x, incomparables = FALSE, fromLast = FALSE, ...) {
  if (!is_sortable(x) || !is.null(dim(x)) || !isFALSE(incomparables) || !is_flag(fromLast)) {
    return(NULL)
  }
  if (fromLast) rev(native(C_vector_firsts, rev(bare(x)))) else native(C_vector_firsts, x)
}

device_unique <- function(x, ...) {
  is_first <- first_of_kind(x, ...)
  if (!is.null(is_first)) {
    distinct <- native(C_vector_select, x, is_first, FALSE)
    plain_if_single(with_attributes(distinct, attributes(unique(empty_like(x)))))
  }
}

device_duplicated <- function(x, ...) {
  is_first <- first_of_kind(x, ...)
  if (!is.null(is_first)) !is_first
}

device_any_duplicated <- function(x, incomparables = FALSE, fromLast = FALSE, ...) {
  is_first <- first_of_kind(x, incomparables, fromLast)
  if (!is.null(is_first)) {
    repeats <- native(C_vector_select, NULL, !is_first, FALSE)
    if (length(repeats) == 0L) 0L else repeats[[if (fromLast) length(repeats) else 1L]]
  }
}

device_match <- function(x, table, nomatch = NA_integer_, incomparables = NULL) {
  is_usual <- all(
    is.atomic(nomatch), length(nomatch) == 1L, is.null(incomparables), length(x) > 0L,
    length(table) > 0L
  )
  if (!is_usual) {
    return(NULL)
  }
  nomatch <- suppressWarnings(as.integer(nomatch))
  if (is_cuda(x) && is.factor(x)) {
    by_category(x, function(values) match(values, fetched(table), nomatch))
  } else if (are_for_device(list(x, table))) {
    match_numbers(x, table, nomatch)
  }
}

match_numbers <- function(x, table, nomatch) {
  both <- unified(list(x, table))
  found <- native(C_vector_match, both[[1L]], both[[2L]])
  if (!is.na(nomatch)) found <- apply_fused("ifelse(is.na(%1$s),%2$s,%1$s)", list(found, nomatch))
  plain_if_single(found)
}

# The distinct `values` of `x`, as plain R, and the `codes` that say which of them each element is.
# Only with `as_they_come` are they sure to be in order of appearance.
categories <- function(x, as_they_come = FALSE) {
  if (!is_cuda(x)) {
    values <- unique(`dim<-`(x, NULL))
    return(list(values = values, codes = bare(match(x, values))))
  }
  found <- if (!as_they_come && typeof(x) == "integer") counted_categories(admitted(x))
  if (is.null(found)) {
    distinct <- native(C_vector_select, x, native(C_vector_firsts, x), FALSE)
    found <- list(values = download_elements(distinct), codes = native(C_vector_match, x, distinct))
  }
  kept <- own_attributes(x)
  attributes(found$values) <- kept[!names(kept) %in% layout_attributes]
  found
}

# Integers in a narrow range need no hashing.
counted_categories <- function(x) {
  found <- native(C_vector_reduce, x, "range")
  span <- diff(found$values) + 1
  if (found$saw_missing || span > max(few_elements, length(x) / 64)) {
    return(NULL)
  }
  least <- as.integer(found$values[[1L]])
  codes <- if (least == 1L) x else x - least + 1L
  occurs <- download_elements(native(C_vector_tabulate, codes, span)) > 0L
  if (!all(occurs)) codes <- gather(cumsum(occurs), codes)
  list(values = which(occurs) - 1L + least, codes = codes)
}

# `f(x)`, for a function of R's that maps equal elements to equal integers.
by_category <- function(x, f) {
  found <- categories(x)
  mapped <- f(found$values)
  is_unchanged <- identical(as.integer(mapped), seq_along(mapped))
  codes <- if (is_unchanged) found$codes else gather(mapped, found$codes)
  with_attributes(codes, attributes(mapped))
}

device_factor <- function(x, ...) {
  if (missing(x) || !is_cuda(x) || !is_sortable(x)) {
    return(NULL)
  }
  register_comparisons(c("ordered", "factor"))
  others <- lapply(list(...), fetched)
  coded <- by_category(x, function(values) call_on_host("factor", c(list(values), others)))
  with_attributes(coded, c(own_attributes(coded), if (!is.null(names(x))) list(names = names(x))))
}

device_as_factor <- function(x) if (!is.factor(x)) device_factor(x)
# nolint end
