# Writes nodes as C++ expressions.

emit_node <- function(id, out) {
  node <- out$nodes[[id]]
  type <- out$types[[id]]
  value <- switch(node$kind,
    constant = literal_value(node$number, type),
    capture = code_value(paste0("e.", node$capture$member), type),
    variable = code_value(variable_name(out, id), type),
    temporary = code_value(temporary_name(out, id), type),
    builtin = emit_builtin(out, node),
    call = emit_call(out, node),
    member = emit_member(out, node),
    term = emit_term(out, node$inputs),
    condition = emit_condition(out, node),
    use = emit_use(out, node, type),
    choice = emit_choice(out, node, type)
  )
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

callee_instance <- function(out, node) infer_function(out$unit, node$callee, out$types[node$inputs])

emit_call <- function(out, node) {
  arguments <- emit_nodes(node$inputs, out)
  flags <- lapply(node$flags, function(flag) if (!is.null(flag)) temporary_name(out, flag))
  callee <- callee_instance(out, node)
  codes <- c("e", unlist(Map(c, value_codes(arguments), flags)))
  code_value(sprintf("%s(%s)", callee$name, toString(codes)), callee$result_type)
}

emit_member <- function(out, node) {
  callee <- callee_instance(out, node)
  code <- paste0(temporary_name(out, node$holder), ".", callee$members[[node$position]])
  code_value(code, result_types(callee)[[node$position]])
}

emit_builtin <- function(out, node) {
  row <- node$row
  use_header(out, row$header)
  typing <- builtin_typing(row, out$types[node$inputs], node$is_flag)
  values <- emit_nodes(node$inputs, out)
  values <- Map(convert_value, values, typing$operands)
  is_int64 <- typing$operands == "integer64"
  if (any(is_int64) && (!all(is_int64) || row$rule %in% c("power", "rounding"))) {
    use_header(out, "integer64")
  }
  if (is.null(row$cpp)) {
    values[[1L]]
  } else if (!is.null(row$operands)) {
    operator_value(row$cpp, values, typing$result, out$unit)
  } else if (takes_many(row)) {
    pairwise_value(row, values[!node$is_flag], values[node$is_flag], typing$result)
  } else {
    # Rounding is done in reals, even where R gives an integer.
    type <- if (row$rule %in% c("sign", "rounding")) typing$operands[[1L]] else typing$result
    call_value(row$cpp, values, type, first = if (isTRUE(row$draws)) "e.generator")
  }
}

operator_value <- function(cpp, values, type, unit) {
  if (length(values) == 1L) {
    return(if (cpp == "+") values[[1L]] else prefix_value(cpp, values[[1L]]))
  }
  if (cpp == "power") {
    return(power_value(values, type, unit))
  }
  if (grepl("^[a-z]", cpp, perl = TRUE)) {
    return(call_value(cpp, values, type))
  }
  if (cpp %in% c("+", "-") && unit$precision == "float") values <- allow_fusing(values)
  value <- infix_value(cpp, values[[1L]], values[[2L]], type)
  if (cpp == "*") c(value, list(factors = values)) else value
}

# A kernel with loops gives each thread one element, and so has no use for a shared copy.
power_value <- function(values, type, unit) {
  if ("integer64" %in% value_types(values)) {
    return(call_value("int64_power", values, type))
  }
  exponent <- values[[2L]]$constant
  if (isTRUE(exponent == 2)) {
    return(call_value("square", values[1L], type))
  }
  call_value(if (is.null(exponent) && !unit$loops) "power" else "inline_power", values, type)
}

# In float there are no bits of R's to match, and a constant plus a product of two variables comes
# nearer to R's answer with one rounding. Other sums stay unfused, so that x * y - y * x is zero.
allow_fusing <- function(terms) {
  is_constant <- function(value) !is.null(value$constant)
  if (!any(vapply(terms, is_constant, NA))) {
    return(terms)
  }
  lapply(terms, function(term) {
    fusible <- length(term$factors) > 0L && !any(vapply(term$factors, is_constant, NA))
    if (fusible && term$type == "real") call_value("fusible", term$factors, "real") else term
  })
}

# Applies a function of two values to many, as a balanced tree: compilers limit how deep calls nest.
pairwise_value <- function(row, values, flags, type) {
  if (length(flags) > 0L && !is.null(row$empty) && type == "real") {
    values <- c(values, list(literal_value(row$empty, type)))
  }
  combine <- function(values) {
    if (length(values) == 1L) {
      return(values[[1L]])
    }
    left <- seq_len(ceiling(length(values) / 2))
    call_value(row$cpp, c(list(combine(values[left]), combine(values[-left])), flags), type)
  }
  # The int64s meet the reals once, at the end, so that only the winner has to fit in a double.
  is_int64 <- value_types(values) == "integer64"
  combine(lapply(Filter(length, list(values[is_int64], values[!is_int64])), combine))
}
