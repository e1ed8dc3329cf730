# Writes the operations and loops of translate-lower-arrays.R as C++.

# The C++ type of a number, or of a local array with this `size`.
cpp_type <- function(type, size = NULL) {
  if (is.null(size)) type else sprintf("local<%s, %d>", type, size)
}

# The type of a variable that is about to be declared, which counts towards the limit.
declared_type <- function(out, id, type = out$types[[id]]) {
  size <- out$nodes[[id]][["size"]]
  if (!is.null(size)) reserve_numbers(out, size)
  cpp_type(type, size)
}

reserve_numbers <- function(out, count) {
  use_header(out, "vectors")
  out$unit$local_numbers <- out$unit$local_numbers + count
  if (out$unit$local_numbers > translation_limits[["numbers"]]) refuse_past_limit("numbers")
}

operation_type <- function(node, inputs) {
  if (is.function(node$type)) node$type(inputs) else node$type
}

# A state is made by a statement, and is known by its name from then on.
emit_operation_value <- function(out, id) {
  if (isTRUE(out$nodes[[id]]$is_state)) {
    return(code_value(temporary_name(out, id), out$types[[id]]))
  }
  emit_operation(out, id)
}

emit_operation <- function(out, id) {
  node <- out$nodes[[id]]
  use_header(out, node$header)
  inputs <- out$types[node$inputs]
  type <- if (isTRUE(node$is_object)) out$types[[id]] else operation_type(node, inputs)
  if (node$header %in% c("folds", "order") && "integer64" %in% inputs) {
    cur_abort("unsupported", paste(
      "A vector of int64 values cannot be reduced or sorted within an element.",
      "Convert it with as.double() or as.integer()."
    ))
  }
  if (!is.null(node[["index"]])) check_index(node$index[[1L]], inputs[[1L]], node$index[[2L]])
  can_stop <- !is.null(node[["stops"]]) && !(isTRUE(node$stops_whole) && is_real(type))
  message <- if (can_stop) out$unit$messages$push(list(node[["stops"]])) else 0L
  input_code <- function(input) bracketed(typed_value(emit_node(input, out)), "atom")
  places <- gregexpr("[{](T|site|[0-9]+)[}]", node$format)
  code <- node$format
  regmatches(code, places) <- list(vapply(regmatches(code, places)[[1L]], function(place) {
    switch(place,
      "{T}" = type,
      "{site}" = sprintf("site{e, %d}", message),
      input_code(node$inputs[[as.integer(gsub("[{}]", "", place))]])
    )
  }, ""))
  code_value(code, type, if (grepl(" ? ", node$format, fixed = TRUE)) "loose" else "atom")
}

check_index <- function(expr, type, wants_mask) {
  if ((type == "logical") != wants_mask) {
    refuse(expr, "it is not clear whether this is a mask. Wrap it in as.logical() or as.integer()")
  }
}

emit_construction <- function(out, id) {
  if (!is.null(out$nodes[[id]][["room"]])) reserve_numbers(out, out$nodes[[id]]$room)
  value <- if (out$nodes[[id]]$kind == "sequence") {
    sequence_start(out, id)
  } else {
    emit_operation(out, id)
  }
  emit_line(out, "auto %s = %s;", temporary_name(out, id), value$code)
}

emit_each <- function(out, loop) {
  size <- bracketed(emit_node(loop$size, out), "atom")
  opening <- "for (integer %1$s(0); %1$s.value < %2$s.value; %1$s.value++) {"
  if (loop$unrolls) emit_line(out, "#pragma unroll 4")
  emit_line(out, opening, temporary_name(out, loop$index), size)
  emit_indented(out, loop$body)
  emit_line(out, "}")
}

# Starts a variable's new value as its old one, which needs no code unless the type changes.
emit_carry <- function(out, statement) {
  value <- emit_as(statement$node, out$types[[statement$target]], out)
  name <- variable_name(out, statement$target)
  if (value$code != name) emit_line(out, "%s = %s;", name, value$code)
}
