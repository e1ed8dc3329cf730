# table(). The device counts, and R's table() of each argument's distinct values gives the labels.
# nolint start: object_name_linter.

device_cross_table <- function(..., exclude, useNA, dnn = NULL, deparse.level = 1) {
  parts <- list(...)
  need(missing(dnn) || !is.null(dnn), "`dnn` is NULL")
  if (length(parts) == 1L && is.list(..1)) {
    parts <- as.list(..1)
    need(!is.null(dnn %||% names(parts)), "its list has no names")
  } else if (is.null(dnn)) {
    need(is_count(deparse.level) && deparse.level <= 1, "`deparse.level` is not 0 or 1")
    names(parts) <- argument_labels(substitute(list(...)), names(parts), deparse.level)
  }
  is_fit <- any_cuda(parts) && all(vapply(parts, can_group, NA, length(parts[[1L]])))
  need(
    is_fit && length(parts[[1L]]) > 0L, "its arguments are empty, or are not vectors of one length"
  )
  found <- on_device_of(parts, lapply(parts, categories))
  rules <- c(
    if (!missing(exclude)) list(exclude = to_host(exclude)),
    if (!missing(useNA)) list(useNA = useNA)
  )
  margins <- lapply(found, function(part) table_margin(part$values, rules))
  labels <- lapply(margins, `[[`, "labels")
  names(labels) <- dnn %||% names(parts) %||% character(length(parts))
  extents <- lengths(labels, use.names = FALSE)
  need(prod(extents) > 0 && prod(extents) <= .Machine$integer.max, "it has no cells, or too many")
  codes <- Map(function(part, margin) recode(part$codes, margin$codes), found, margins)
  counts <- count_codes(combined_codes(codes, extents), prod(extents))
  `class<-`(array(counts, extents, labels), "table")
}

# The `labels` that R gives an axis with these distinct values, and their `codes` among those.
table_margin <- function(values, rules) {
  counts <- call_with("table", c(list(values), rules))
  labels <- dimnames(counts)[[1L]]
  codes <- match(as.character(values), labels)
  need(all(tabulate(codes, length(labels)) == counts), "R has special rules for its missing values")
  list(labels = labels, codes = codes)
}

add_row("table", device_cross_table, "Groups", takes_mark = TRUE, walk = list(takes_labels = TRUE))
# nolint end
