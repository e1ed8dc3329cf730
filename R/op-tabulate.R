# table(). The device counts, and R's table() of each argument's distinct values gives the labels.
# nolint start: object_name_linter.

device_table_of <- function(..., useNA = "no", dnn = NULL, deparse.level = 1) {
  need(!"exclude" %in% ...names(), "it has `exclude`")
  parts <- list(...)
  if (length(parts) == 1L && is.list(..1)) {
    parts <- as.list(..1)
  } else if (is.null(dnn)) {
    need(is_count(deparse.level) && deparse.level <= 1, "`deparse.level` is not 0 or 1")
    names(parts) <- argument_labels(substitute(list(...)), names(parts), deparse.level)
  }
  is_fit <- any_cuda(parts) && all(vapply(parts, can_group, NA, length(parts[[1L]])))
  need(is_fit && length(parts[[1L]]) > 0L, "its arguments are empty, or are not vectors of one length")
  found <- on_device_of(parts, lapply(parts, categories))
  margins <- lapply(found, function(part) table_margin(part$values, useNA))
  labels <- lapply(margins, `[[`, "labels")
  names(labels) <- dnn %||% names(parts) %||% character(length(parts))
  extents <- lengths(labels, use.names = FALSE)
  need(prod(extents) > 0 && prod(extents) <= .Machine$integer.max, "it has no cells, or too many")
  codes <- Map(function(part, margin) recode(part$codes, margin$codes), found, margins)
  counts <- count_codes(combined_codes(codes, extents), prod(extents))
  `class<-`(array(counts, extents, labels), "table")
}

# The `labels` that R gives an axis with these distinct values, and their `codes` among those.
table_margin <- function(values, use_na) {
  need(!anyNA(levels(values)), "NA is one of a factor's levels")
  labels <- dimnames(table(values, useNA = use_na))[[1L]]
  list(labels = labels, codes = match(as.character(values), labels))
}

add_row("table", device_table_of, "Groups", takes_mark = TRUE)
# nolint end
