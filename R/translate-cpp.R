# Pieces of C++ text: expressions, literals, conversions and names.

# How loosely a C++ expression binds, which decides where it needs brackets.
binding_levels <- c(atom = 0L, unary = 1L, product = 2L, sum = 3L, loose = 4L)

# A C++ expression. `bare` marks a plain double, on which C++'s own operators would apply, and
# `constant` is the value of a literal.
code_value <- function(code, type, level = "atom", bare = FALSE, constant = NULL) {
  list(code = code, type = type, level = binding_levels[[level]], bare = bare, constant = constant)
}

value_types <- function(values) vapply(values, `[[`, "", "type")

value_codes <- function(values) vapply(values, `[[`, "", "code")

typed_value <- function(value) {
  if (value$bare) code_value(sprintf("%s(%s)", value$type, value$code), value$type) else value
}

# `first` is the code of any argument that comes before the values.
call_value <- function(name, values, type, first = NULL) {
  codes <- c(first, value_codes(lapply(values, typed_value)))
  code_value(sprintf("%s(%s)", name, paste(codes, collapse = ", ")), type)
}

bracketed <- function(value, above) {
  if (value$level > binding_levels[[above]]) sprintf("(%s)", value$code) else value$code
}

infix_value <- function(operator, left, right, type) {
  if (right$bare) left <- typed_value(left)
  level <- switch(operator, "*" = , "/" = "product", "+" = , "-" = "sum", "loose")
  tighter <- names(binding_levels)[[binding_levels[[level]]]]
  left_code <- bracketed(left, if (level == "loose") tighter else level)
  code_value(paste(left_code, operator, bracketed(right, tighter)), type, level)
}

prefix_value <- function(operator, operand) {
  code_value(paste0(operator, bracketed(operand, "atom")), operand$type, "unary", operand$bare)
}

# The first of `values` whose condition holds; the last has none.
conditional_value <- function(conditions, values) {
  choices <- vapply(values, bracketed, "", above = "sum")
  code <- paste0(c(paste(conditions, "? "), ""), choices, collapse = " : ")
  code_value(code, values[[1L]]$type, "loose", bare = all(vapply(values, `[[`, NA, "bare")))
}

literal_value <- function(x, type) {
  is_na <- is.na(x) && !is.nan(x)
  code <- if (is_na) {
    paste0(type, "()")
  } else {
    switch(type,
      real = ,
      real64 = real_literal(as.double(x)),
      logical = if (x) "logical(true)" else "logical(false)",
      sprintf("%s(%d)", type, as.integer(x))
    )
  }
  level <- if (startsWith(code, "-")) "unary" else "atom"
  code_value(code, type, level, bare = is_real(type) && !is_na, constant = x)
}

real_literal <- function(x) {
  if (is.nan(x)) {
    return("not_a_number()")
  }
  if (is.infinite(x)) {
    return(if (x > 0) "infinity()" else "-infinity()")
  }
  # The short form is used when a C++ compiler is sure to read it back as `x`. R's own parser
  # cannot vouch for that, but one correctly rounded division of two exact numbers can.
  places <- 0:22
  digits <- round(x * 10^places)
  short <- any(abs(digits) < 1e15 & digits / 10^places == x)
  text <- sprintf(if (short) "%.15g" else "%.17g", x)
  if (grepl("[.e]", text)) text else paste0(text, ".0")
}

convert_value <- function(value, type) {
  if (value$type == type) {
    value
  } else if (!is.null(value[["size"]])) {
    c(code_value(sprintf("cast_items<%s>(%s)", type, value$code), type), size = value$size)
  } else if (!is.null(value$constant) && (!is_real(value$type) || is_real(type))) {
    literal_value(if (type == "logical") as.logical(value$constant) else value$constant, type)
  } else {
    call_value(paste0("as_", type), list(value), type)
  }
}

indent_lines <- function(lines) sprintf("  %s", lines)

# Any text as the stem of a C++ name.
name_stem <- function(name) {
  stem <- gsub("[^A-Za-z0-9]+", "_", name, useBytes = TRUE, perl = TRUE)
  stem <- gsub("^_|_$", "", substr(stem, 1L, 40L), perl = TRUE)
  if (grepl("^[A-Za-z]", stem, perl = TRUE)) stem else paste0("v", stem)
}

# A function that makes any text a C++ name that it has not given out before. The suffix keeps names
# from R clear of keywords, macros and the translator's own.
new_namer <- function() {
  uses <- new_table()
  function(name, suffix = "_") {
    stem <- name_stem(name)
    plain <- candidate <- paste0(stem, suffix)
    while (!is.null(uses[[candidate]])) {
      assign(plain, uses[[plain]] + 1L, uses)
      candidate <- paste0(stem, uses[[plain]], suffix)
    }
    assign(candidate, 1L, uses)
    candidate
  }
}
