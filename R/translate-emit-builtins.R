# Writes a call of a row of the table of built-ins as a C++ expression.

emit_builtin <- function(out, node, need) {
  row <- node$row
  use_header(out, row$header)
  if (row$name == "rbinom") out$unit$draws_binomials <- TRUE
  typing <- builtin_typing(node, out$types[node$inputs], need)
  is_int64 <- typing$operands == "integer64"
  if (any(is_int64) && (!all(is_int64) || row$rule %in% c("power", "rounding"))) {
    use_header(out, "integer64")
  }
  # Left for R to evaluate later, these would take more of the stack at every level.
  values <- emit_nodes(node$inputs, out)
  builtin_value(node, values, typing, out$unit)
}

# `node` has the `row`, and says which of the `values` `is_flag`.
builtin_value <- function(node, values, typing, unit) {
  row <- node$row
  values <- Map(convert_value, values, typing$operands)
  if (is.null(row$cpp)) {
    values[[1L]]
  } else if (!is.null(row$operands)) {
    operator_value(row$cpp, values, typing$result, unit)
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
  if (length(flags) > 0L && !is.null(row$empty) && is_real(type)) {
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
