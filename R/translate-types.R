# The types of translated values, and the rules that give a built-in's types from its operands'.

# From narrowest to widest. These are also the names of the types in <cur/r/types.cuh>.
# A real has the kernel's precision. Only a float kernel has real64, a double, which gives way to a
# float where the two meet: see translate-infer-precision.R.
scalar_types <- c("logical", "integer", "integer64", "real64", "real")

is_real <- function(types) types %in% c("real64", "real")

widest_type <- function(types) scalar_types[max(match(types, scalar_types))]

# The translator's type for an R scalar, or NA if it has none.
type_of_scalar <- function(x) {
  if (is.object(x) || length(x) != 1L) {
    return(NA_character_)
  }
  switch(typeof(x), logical = "logical", integer = "integer", double = "real", NA_character_)
}

# What a rule decides: the types that the `operands` are converted to, and that of the `result`.
typing <- function(operands, result = operands) list(operands = operands, result = result)

# Arithmetic is never done in logicals.
arithmetic_type <- function(types) widest_type(c(types, "integer"))

# An int64 is not converted to meet a real: <cur/r/integer64.cuh> takes the two as they are.
operand_types <- function(types, common) {
  if (common == "real") ifelse(types == "integer64", types, common) else common
}

# Whether rounding an integer gives an integer depends on the version of R.
rounded_type <- function(type, name) {
  type_of_scalar(builtin_function(name)(switch(type, logical = TRUE, integer = 1L, 1)))
}

# Each takes the types of a built-in's operands, flags left out, and its name.
type_rules <- list(
  logical = function(types, name) typing("logical"),
  integer = function(types, name) typing("integer"),
  bitwise = function(types, name) typing("integer"),
  real = function(types, name) typing("real"),
  # R gives a count as an integer unless it is too large for one, so a kernel holds it in a real.
  # See counting_results().
  count = function(types, name) {
    is_bounded <- name == "rbinom" && types[[1L]] %in% c("logical", "integer")
    if (is_bounded) typing(c("integer", "real"), "integer") else typing("real")
  },
  arithmetic = function(types, name) {
    typing(operand_types(types, arithmetic_type(types)), arithmetic_type(types))
  },
  comparison = function(types, name) {
    typing(operand_types(types, arithmetic_type(types)), "logical")
  },
  power = function(types, name) typing(operand_types(types, "real"), "real"),
  test = function(types, name) typing(types, "logical"),
  real_test = function(types, name) typing("real", "logical"),
  extreme = function(types, name) {
    if (length(types) > 1L) type_rules$arithmetic(types, name) else typing(types)
  },
  sign = function(types, name) typing("real", rounded_type(types[[1L]], name)),
  rounding = function(types, name) {
    if (types[[1L]] == "integer64") {
      typing(c("integer64", "real")[seq_along(types)], "integer64")
    } else {
      typing("real", rounded_type(types[[1L]], name))
    }
  }
)

# The typing of a built-in node, with one entry in `operands` for each of `types`. The rules know
# nothing of precision, which `need` decides. Draws are always at the kernel's.
builtin_typing <- function(node, types, need) {
  row <- node$row
  is_flag <- node$is_flag
  real <- if (isTRUE(row$draws)) "real" else real_type(need, types)
  decided <- type_rules[[row$rule]](with_real_type(types[!is_flag], "real"), row$name)
  operands <- replace(rep("logical", length(types)), !is_flag, decided$operands)
  typing(with_real_type(operands, real), with_real_type(decided$result, real))
}

# A range is of integers where its first value and its step make that sure.
sequence_type <- function(method, types) {
  deciding <- switch(method, seq_len = NULL, colon = types[[1L]], seq = types[-2L])
  if (all(deciding %in% c("logical", "integer"))) "integer" else "real"
}
