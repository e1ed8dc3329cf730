# The distinct values of a vector, and which of them each element is, by the hashing that is
# in src/rust/ops/order/matching.rs.

# The distinct `values` of `x`, as plain R, and the `codes` that say which of them each element is.
# Only with `as_they_come` are they sure to be in order of appearance.
categories <- function(x, as_they_come = FALSE) {
  if (!is_resident(x)) {
    values <- unique(`dim<-`(unmarked(x), NULL))
    return(list(values = values, codes = as_elements(match(unmarked(x), values))))
  }
  found <- if (!as_they_come && typeof(x) == "integer") counted_categories(stored_for_sorting(x))
  if (is.null(found)) {
    distinct <- native(C_vector_select, x, native(C_vector_firsts, x), FALSE)
    found <- list(values = download_elements(distinct), codes = native(C_vector_match, x, distinct))
  }
  kept <- own_attributes(x)
  attributes(found$values) <- kept[!names(kept) %in% layout_attributes]
  found
}

# Integers in a narrow range need no hashing. NULL for others.
counted_categories <- function(x) {
  found <- native(C_vector_reduce, x, "range")
  span <- found$values[[2L]] - found$values[[1L]] + 1
  if (found$saw_missing || span > max(few_elements, length(x) / 64)) {
    return(NULL)
  }
  least <- as.integer(found$values[[1L]])
  codes <- if (least == 1L) x else x - least + 1L
  occurs <- count_codes(codes, span) > 0L
  if (!all(occurs)) codes <- gather(cumsum(occurs), codes)
  list(values = which(occurs) - 1L + least, codes = codes)
}

# How often each of 1 to `count` occurs, as plain R.
count_codes <- function(codes, count) download_elements(native(C_vector_tabulate, codes, count))

# `f(x)`, for a function of R's that maps equal elements to equal integers.
by_category <- function(x, f) {
  found <- categories(x)
  mapped <- f(found$values)
  with_attributes(recode(found$codes, mapped), attributes(mapped))
}

recode <- function(codes, new_codes) {
  if (identical(as.integer(new_codes), seq_along(new_codes))) codes else gather(new_codes, codes)
}

# One code for each combination of several, whose ranges are the `extents`. The first varies
# fastest.
combined_codes <- function(codes, extents) {
  strides <- array_strides(extents)
  if (prod(extents) <= .Machine$integer.max) strides <- as.integer(strides)
  combined <- as_elements(codes[[1L]])
  for (k in seq_along(codes)[-1L]) {
    along <- as_elements(codes[[k]])
    combined <- fused(combined + (along - 1L) * strides[[k]])
  }
  combined
}
