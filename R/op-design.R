# The compiled routine behind model.matrix(). R's own result for a few of the rows gives the
# columns' names, and must agree with the device's.

device_model_matrix <- function(terms, frame) {
  is_fit <- is.data.frame(frame) && length(attr(terms, "factors")) > 0L
  need(is_fit && nrow(frame) > 1000L, "the model has no terms, or few rows")
  rows <- unique(round(seq(1, nrow(frame), length.out = 50)))
  expected <- stats::model.matrix(terms, to_host(frame[rows, , drop = FALSE]))
  need(length(expected) > 0L && nrow(frame) * ncol(expected) < 2^31, "it is empty, or too large")
  variables <- unclass(frame)
  columns <- on_device_of(variables, design_columns(terms, variables))
  if (attr(terms, "intercept") == 1L) {
    columns <- c(list(recycled(on_device_of(variables, as_elements(1)), nrow(frame))), columns)
  }
  need(length(columns) == ncol(expected), "R codes its terms in another way")
  values <- plain_matrix(native(C_vector_join, columns), nrow(frame))
  native(C_vector_store, list(values))
  found <- c(to_host(values[rows, , drop = FALSE]))
  need(identical(found, c(expected)), "R codes its terms in another way")
  labels <- list(attr(frame, "row.names"), colnames(expected))
  marked(values, list(dim = dim(values), dimnames = labels, assign = attr(expected, "assign")))
}

# A term's columns are all the products of its variables' columns, with the first variable's
# changing fastest. A factor has its contrasts, unless its `coding` is 2.
design_columns <- function(terms, variables) {
  coding <- attr(terms, "factors")
  variables <- variables[seq_len(nrow(coding))]
  is_factor <- vapply(variables, is.factor, NA)
  # With no intercept, the first factor has a column for each level.
  first <- which(coding > 0L & is_factor)[1L]
  if (attr(terms, "intercept") == 0L && !is.na(first)) coding[[first]] <- 2L
  is_used <- rowSums(coding) > 0L
  need(all(vapply(variables[is_used], holds_numbers, NA)), "a variable is not numbers or a factor")
  uploaded <- replace(variables, is_used, lapply(variables[is_used], as_elements))
  columns_of <- function(k, term) {
    if (is_factor[[k]]) {
      return(factor_columns(variables[[k]], uploaded[[k]], coding[k, term] == 1L))
    }
    rows <- NROW(variables[[k]])
    starts <- seq(0, length(uploaded[[k]]) - 1, by = rows)
    lapply(starts, function(start) view_vector(in_double(uploaded[[k]]), rows, 1, start))
  }
  crossed <- function(earlier, later) {
    unlist(lapply(later, function(b) lapply(earlier, function(a) fused(a * b))), recursive = FALSE)
  }
  unlist(recursive = FALSE, lapply(seq_len(ncol(coding)), function(term) {
    Reduce(crossed, lapply(which(coding[, term] > 0L), columns_of, term))
  }))
}

factor_columns <- function(factor, codes, has_contrasts) {
  shell <- empty_like(factor)
  table <- if (has_contrasts) stats::contrasts(shell) else diag(nlevels(shell))
  need(is.matrix(table) && nrow(table) == nlevels(shell), "a factor's contrasts are unusual")
  lapply(seq_len(ncol(table)), function(k) gather(as.double(table[, k]), codes))
}

design_size <- function(terms = NULL, frame = NULL, ...) {
  if (is.data.frame(frame)) as.double(nrow(frame)) * length(frame) else 0
}

add_internal_row(
  "C_modelmatrix", device_model_matrix,
  cost = 15, walk = list(size = design_size, classes = "terms")
)
