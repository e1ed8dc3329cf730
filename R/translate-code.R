# The pieces of C++ that the translator builds: typed values, names, and blocks of statements.

# From narrowest to widest. These are also the names of the types in <cur/r/types.cuh>.
scalar_types <- c("logical", "integer", "integer64", "real")

widest_type <- function(types) scalar_types[max(match(types, scalar_types))]

# How loosely a C++ expression binds, which decides where it needs brackets.
binding_levels <- c(atom = 0L, unary = 1L, product = 2L, sum = 3L, loose = 4L)

# A translated expression. `bare` marks a plain C++ double, on which C++'s own operators would
# apply; `stable` marks code that gives the same value wherever it is placed.
code_value <- function(code, type, level = "atom", bare = FALSE, stable = FALSE, constant = NULL) {
  list(
    code = code, type = type, level = binding_levels[[level]],
    bare = bare, stable = stable, constant = constant
  )
}

value_types <- function(values) vapply(values, `[[`, "", "type")

value_codes <- function(values) vapply(values, `[[`, "", "code")

call_value <- function(name, arguments, type) {
  code_value(sprintf("%s(%s)", name, toString(value_codes(arguments))), type)
}

typed_value <- function(value) if (value$bare) call_value("real", list(value), "real") else value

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
  code <- paste0(operator, bracketed(operand, "atom"))
  code_value(code, operand$type, "unary", bare = operand$bare, stable = operand$stable)
}

# The translator's type for an R scalar, or NA if it has none.
type_of_scalar <- function(x) {
  if (is.object(x) || length(x) != 1L) {
    return(NA_character_)
  }
  switch(typeof(x), logical = "logical", integer = "integer", double = "real", NA_character_)
}

literal_value <- function(x, type = type_of_scalar(x)) {
  is_na <- is.na(x) && !is.nan(x)
  code <- if (is_na) {
    paste0(type, "()")
  } else {
    switch(type,
      real = real_literal(as.double(x)),
      logical = if (x) "logical(true)" else "logical(false)",
      sprintf("%s(%d)", type, as.integer(x))
    )
  }
  level <- if (startsWith(code, "-")) "unary" else "atom"
  code_value(code, type, level, bare = type == "real" && !is_na, stable = TRUE, constant = x)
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
  } else if (!is.null(value$constant) && value$type != "real") {
    literal_value(if (type == "logical") as.logical(value$constant) else value$constant, type)
  } else {
    call_value(paste0("as_", type), list(typed_value(value)), type)
  }
}

# Converts operands to their common type, which for arithmetic is never logical.
promote_values <- function(values, at_least = "integer") {
  lapply(values, convert_value, widest_type(c(value_types(values), at_least)))
}

# Any text as the stem of a C++ name.
name_stem <- function(name) {
  stem <- gsub("[^A-Za-z0-9]+", "_", name, useBytes = TRUE)
  stem <- gsub("^_|_$", "", substr(stem, 1L, 40L))
  if (grepl("^[A-Za-z]", stem)) stem else paste0("v", stem)
}

# A C++ name that `owner` has not given out before. The suffix keeps names from R clear of
# keywords, macros and the translator's own.
new_name <- function(owner, name, suffix = "_") {
  stem <- name_stem(name)
  candidate <- paste0(stem, suffix)
  count <- 1L
  while (candidate %in% owner$names) {
    count <- count + 1L
    candidate <- paste0(stem, count, suffix)
  }
  owner$names <- c(owner$names, candidate)
  candidate
}

# A block holds lines and other blocks. It can be added to after what follows it has been written,
# which is how a conversion reaches the end of a branch once the other branches are known.
new_block <- function(indent = FALSE) list2env(list(items = list(), indent = indent))

add_to_block <- function(block, ...) {
  block$items <- c(block$items, list(...))
  invisible(block)
}

render_block <- function(block) {
  lines <- unlist(lapply(block$items, function(item) {
    if (is.environment(item)) render_block(item) else item
  }))
  if (block$indent) indent_lines(lines) else lines
}

indent_lines <- function(lines) sprintf("  %s", lines)

emit <- function(scope, ...) {
  scope$statements <- scope$statements + 1L
  add_to_block(scope$block, ...)
}

# An empty block at the current position.
reserve_block <- function(scope) {
  block <- new_block()
  add_to_block(scope$block, block)
  block
}

new_temporary <- function(scope) {
  scope$temporaries <- scope$temporaries + 1L
  paste0("t", scope$temporaries)
}

# Computes `value` here, or in a block reserved earlier, and returns the temporary that holds it.
pin_value <- function(scope, value, block = NULL) {
  if (value$stable) {
    return(value)
  }
  name <- new_temporary(scope)
  line <- sprintf("const %s %s = %s;", value$type, name, value$code)
  if (is.null(block)) emit(scope, line) else add_to_block(block, line)
  code_value(name, value$type, stable = TRUE)
}
