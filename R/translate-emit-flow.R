# Writes branches and loops as C++.

emit_indented <- function(out, statements) {
  outer <- out$indent
  out$indent <- paste0(outer, "  ")
  emit_statements(out, statements)
  out$indent <- outer
}

emit_branch <- function(out, statement) {
  conditions <- value_codes(emit_nodes(statement$conditions, out))
  openings <- c(sprintf("if (%s) {", conditions), "{")
  openings[-1L] <- paste("} else", openings[-1L])
  for (i in seq_along(openings)) {
    if (i == length(openings) && length(statement$bodies[[i]]) == 0L) break
    emit_line(out, "%s", openings[[i]])
    emit_indented(out, statement$bodies[[i]])
  }
  emit_line(out, "}")
}

# An element that has failed leaves `while` and `repeat`, as nothing else is sure to end them.
emit_loop <- function(out, loop) {
  if (!is.null(loop$sequence)) {
    emit_for(out, loop$sequence)
  } else if (is.null(loop$condition)) {
    emit_line(out, "while (e.ok()) {")
  } else if (length(loop$before_test) == 0L) {
    emit_line(out, "while (%s && e.ok()) {", emit_node(loop$condition, out)$code)
  } else {
    emit_line(out, "while (e.ok()) {")
    emit_indented(out, loop$before_test)
    emit_line(out, "  if (!%s) break;", emit_node(loop$condition, out)$code)
  }
  emit_indented(out, loop$body)
  emit_line(out, "}")
}

emit_for <- function(out, id) {
  opening <- "for (auto %1$s = %2$s; %1$s.taken < %1$s.count; %1$s.taken++) {"
  emit_line(out, opening, temporary_name(out, id), sequence_start(out, id)$code)
}

sequence_start <- function(out, id) {
  node <- out$nodes[[id]]
  type <- out$types[[id]]
  bounds <- emit_nodes(node$inputs, out)
  if ("integer64" %in% value_types(bounds)) {
    use_header(out, "integer64")
    bounds <- lapply(bounds, range_bound)
  }
  # The first value and the step have the type of the sequence.
  typed <- switch(node$method, seq_len = NULL, colon = 1L, seq = c(1L, 3L))
  bounds[typed] <- lapply(bounds[typed], convert_value, type)
  use_header(out, "sequence")
  call_value(node$method, bounds, type, first = "e")
}

range_bound <- function(value) {
  if (value$type %in% c("logical", "integer")) {
    return(value)
  }
  call_value("as_range_bound", list(value), "real")
}

emit_term <- function(out, sequence) {
  code_value(sprintf("term(%s)", temporary_name(out, sequence)), out$types[[sequence]])
}
