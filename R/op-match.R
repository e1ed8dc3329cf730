# unique(), duplicated(), match() and factor(), by hashing.
# nolint start: object_name_linter.

# A mask of the elements that are the first of their kind, or the last.
first_of_kind <- function(x, incomparables, fromLast) {
  need_sortable(x)
  need(is.null(dim(x)), "it is an array, whose rows R compares")
  need(isFALSE(incomparables), "it has `incomparables`")
  need_flag(fromLast)
  if (fromLast) rev(native(C_vector_firsts, rev(as_elements(x)))) else native(C_vector_firsts, x)
}

device_unique <- function(x, incomparables = FALSE, fromLast = FALSE, nmax = NA) {
  distinct <- native(C_vector_select, x, first_of_kind(x, incomparables, fromLast), FALSE)
  plain_if_single(with_attributes(distinct, attributes(unique(empty_like(x)))))
}

device_duplicated <- function(x, incomparables = FALSE, fromLast = FALSE, nmax = NA) {
  !first_of_kind(x, incomparables, fromLast)
}

device_any_duplicated <- function(x, incomparables = FALSE, fromLast = FALSE) {
  repeats <- native(C_vector_select, NULL, !first_of_kind(x, incomparables, fromLast), FALSE)
  if (length(repeats) == 0L) 0L else repeats[[if (fromLast) length(repeats) else 1L]]
}

add_row("unique", device_unique, "Matching", "method")
add_row("duplicated", device_duplicated, "Matching", "method")
add_row("anyDuplicated", device_any_duplicated, "Matching", "method")

device_match <- function(x, table, nomatch = NA_integer_, incomparables = NULL) {
  need(is.atomic(nomatch) && length(nomatch) == 1L, "`nomatch` is not one value")
  need(is.null(incomparables), "it has `incomparables`")
  nomatch <- suppressWarnings(as.integer(to_host(nomatch)))
  if (is_resident(x) && is.factor(x) && length(x) > 0L) {
    table <- fall_back(table, "a factor is matched as text")
    return(by_category(x, function(values) match(values, table, nomatch)))
  }
  need_numbers(list(x, table))
  both <- in_one_type(list(x, table))
  found <- native(C_vector_match, both[[1L]], both[[2L]])
  plain_if_single(if (is.na(nomatch)) found else fused(ifelse(is.na(found), nomatch, found)))
}

# Each entry of such a table is one comparison in a kernel that fuses with the work around it.
longest_fused_table <- 24L

device_in <- function(x, table) {
  if (!is_resident(x) || length(x) == 0L || length(table) > longest_fused_table) {
    return(!is.na(device_match(x, table)))
  }
  table <- to_host(table)
  if (is.factor(x)) {
    table <- c(which(levels(x) %in% table), if (NA_character_ %in% table) NA)
  } else {
    need_numbers(c(list(x), if (length(table) > 0L) list(table)))
  }
  add <- function(found, entry) {
    if (!is.na(entry)) {
      return(fused(found | isTRUE(x == entry)))
    }
    # Unlike `==`, this finds NA and NaN, and tells them apart.
    is_nan <- is.nan(entry)
    fused(found | is.na(x) & is.nan(x) == is_nan)
  }
  # In order, so that a kernel serves all tables of one size.
  Reduce(add, sort(unique(as.vector(table)), na.last = TRUE), fused(x & FALSE))
}

add_row("match", device_match, "Matching")
add_row("%in%", device_in, "Matching")

# R's factor() of the distinct values has all its rules.
device_factor <- function(x, ...) {
  need(!missing(x), "it has no `x`")
  need_sortable(x)
  others <- fall_back(list(...), "levels are text")
  coded <- by_category(x, function(values) call_with("factor", c(list(values), others)))
  with_attributes(coded, c(own_attributes(coded), if (!is.null(names(x))) list(names = names(x))))
}

device_as_factor <- function(x) if (is.factor(x)) x else device_factor(x)

add_row("factor", device_factor, "Matching")
add_row("as.factor", device_as_factor, "Matching")
# nolint end
