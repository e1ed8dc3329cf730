# Writes nodes as C++ expressions.

emit_node <- function(id, out) {
  node <- out$nodes[[id]]
  type <- out$types[[id]]
  value <- switch(node$kind,
    constant = literal_value(node$number, type),
    capture = emit_capture(out, node$capture, type),
    variable = code_value(variable_name(out, id), type),
    counter = ,
    sequence = ,
    temporary = code_value(temporary_name(out, id), type),
    operation = emit_operation_value(out, id),
    builtin = emit_builtin(out, node, out$instance$needs[[id]]),
    call = emit_call(out, id),
    member = emit_member(out, id),
    term = emit_term(out, node$inputs),
    condition = emit_condition(out, node),
    use = emit_use(out, node, type),
    choice = emit_choice(out, node, type)
  )
  value$size <- node[["size"]]
  convert_value(value, type)
}

emit_nodes <- function(ids, out) {
  values <- vector("list", length(ids))
  for (i in seq_along(ids)) values[[i]] <- emit_node(ids[[i]], out)
  values
}

emit_as <- function(id, type, out) {
  value <- emit_node(id, out)
  convert_exactly(value, type, out)
}

# For a value that R would leave as it is, and that changes type only to meet another path's.
convert_exactly <- function(value, type, out) {
  if (value$type != "integer64" || type != "real") {
    return(convert_value(value, type))
  }
  use_header(out, "integer64")
  call_value("as_exact_real", list(value), type)
}

use_header <- function(out, header) {
  if (!any(out$unit$headers == header)) out$unit$headers <- c(out$unit$headers, header)
}

# A number that a float kernel needs in double has a second member of the context for that.
emit_capture <- function(out, capture, type) {
  if (type == "real64") out$unit$in_double[[capture$member]] <- TRUE
  code_value(paste0("e.", capture$member, if (type == "real64") "64"), type)
}

emit_condition <- function(out, node) {
  value <- emit_node(node$inputs, out)
  call_value(node$test, list(convert_value(value, "logical")), "logical")
}

emit_choice <- function(out, node, type) {
  conditions <- emit_nodes(node$conditions, out)
  values <- emit_nodes(node$inputs, out)
  conditional_value(value_codes(conditions), lapply(values, convert_exactly, type, out))
}

emit_use <- function(out, node, type) {
  argument <- emit_as(node$inputs, type, out)
  code_value(sprintf("e.use(%s, %s)", argument$code, temporary_name(out, node$flag)), type)
}

callee_instance <- function(out, id) {
  node <- out$nodes[[id]]
  infer_function(out$unit, node$callee, out$types[node$inputs], out$instance$needs[[id]])
}

emit_call <- function(out, id) {
  node <- out$nodes[[id]]
  arguments <- emit_nodes(node$inputs, out)
  flags <- lapply(node$flags, function(flag) if (!is.null(flag)) temporary_name(out, flag))
  callee <- callee_instance(out, id)
  codes <- c("e", unlist(Map(c, value_codes(arguments), flags)))
  type <- if (callee$lowered$resolved$shape$is_list) callee$result_type else result_types(callee)
  code_value(sprintf("%s(%s)", callee$name, toString(codes)), type)
}

emit_member <- function(out, id) {
  node <- out$nodes[[id]]
  # The call is made once, at the greatest precision that any of its members needs.
  callee <- callee_instance(out, out$nodes[[node$holder]]$inputs)
  code <- paste0(temporary_name(out, node$holder), ".", callee$members[[node$position]])
  code_value(code, result_types(callee)[[node$position]])
}
