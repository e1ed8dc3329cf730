# Comparing factors, dates and times on the device, as the numbers that they store.

comparisons <- c("==", "!=", "<", "<=", ">", ">=")

# R's method for time differences comes to cur's by itself.
compared_marks <- front_marks[c("factor", "ordered", "Date", "POSIXct")]

are_comparable <- function(classes) {
  known <- c("ordered", "factor", "Date", "POSIXct", "POSIXlt", "POSIXt")
  length(classes) > 0L && all(classes %in% known)
}

compared_numbers <- function(name, operands) {
  if (any(vapply(operands, is.factor, NA))) factor_codes(name, operands) else time_numbers(operands)
}

# The operands as codes of one set of levels.
factor_codes <- function(name, operands) {
  levels <- levels(Find(is.factor, operands))
  is_ordering <- !name %in% c("==", "!=")
  is_ordered <- vapply(Filter(is.factor, operands), is.ordered, NA)
  need(!anyNA(levels), "NA is one of the levels")
  need(all(is_ordered) || !is_ordering && !any(is_ordered), "a factor is not ordered")
  lapply(operands, codes_among, levels, if (is_ordering) NA else 0L)
}

codes_among <- function(x, levels, unknown) {
  if (is.character(x) && !is.object(x)) {
    return(replace(match(x, levels, nomatch = unknown), is.na(x), NA))
  }
  need(is.factor(x) && identical(levels(x), levels), "the operands do not have the same levels")
  if (is_resident(x)) as_elements(x) else as.integer(x)
}

# The operands as numbers in one unit.
time_numbers <- function(operands) {
  is_date <- vapply(operands, inherits, NA, "Date")
  is_time <- vapply(operands, inherits, NA, "POSIXt")
  zones <- unlist(lapply(operands, function(x) attr(x, "tzone")[1L]))
  need(!any(is_date) || !any(is_time), "it compares a date with a time")
  need(length(unique(zones[nzchar(zones)])) <= 1L, "the times are in different zones")
  lapply(operands, function(x) {
    if (is.character(x) || is.list(x)) x <- if (any(is_date)) as.Date(x) else as.POSIXct(x)
    x
  })
}
