# R's rules for sum(), max() and their kin, on what a native reduction gives. Buffers, device
# vectors and cuda_function() all come through here.

# One of `summary_statistics` of a buffer or a device vector. With `part`, other values follow, so
# having no minimum or maximum is no cause for a warning.
reduce_values <- function(x, name, na_rm, as_integer64 = is_integer64(x), part = FALSE) {
  routine <- if (is.atomic(x)) C_vector_reduce else C_reduce_buffer
  reduced <- native(routine, x, summary_statistics[[name]])
  if (is.double(reduced)) {
    return(reduced)
  }
  # Refuses any other class.
  if (!is.atomic(x)) input_attributes(x, "x")
  reduced_value(reduced, name, na_rm, as_integer64, part)
}

# The same of several values, of which some may be R's vectors. Each of the others is replaced by
# its own result, if it has one. A NaN or NA that a sum came to is not a missing value to remove.
reduce_together <- function(name, values, na_rm) {
  any_integer64 <- any(vapply(values, is_integer64, NA))
  parts <- lapply(unname(values), function(x) {
    if (!is_buffer(x) && !is_resident(x)) {
      return(unclass(x)[!(na_rm & is.na(x))])
    }
    value <- reduce_values(x, name, na_rm, any_integer64, part = TRUE)
    if (length(value) == 0L && !any_integer64) vector(value_type(x)) else value
  })
  if (any(vapply(parts, is_integer64, NA))) {
    return(reduce_integer64_parts(name, parts))
  }
  value <- do.call(name, parts, envir = baseenv())
  if (any_integer64 && name == "prod") check_unrounded(value, name)
  value
}

# The sum or extremes of R vectors, of which some are integer64, as an integer64.
reduce_integer64_parts <- function(name, parts) {
  is_exact <- vapply(parts, is_integer64, NA)
  numbers <- as.double(unlist(parts[!is_exact]))
  fits <- is.na(numbers) | numbers == trunc(numbers) & abs(numbers) < 2^63
  whole <- replace(numbers, is.na(numbers), NA)[fits]
  buffer <- to_device(new_integer64(c(unlist(lapply(parts[is_exact], unclass)), int64_bits(whole))))
  on.exit(cudaFree(buffer))
  value <- reduce_values(buffer, name, na_rm = FALSE)
  # A number that int64 lacks does no harm unless it is part of the answer.
  ends <- int64_doubles(value)
  others <- numbers[!fits]
  counts <- switch(name,
    sum = others,
    min = others[others <= ends],
    max = others[others >= ends],
    range = others[others <= ends[[1L]] | others >= ends[[2L]]]
  )
  if (length(counts) > 0L && !anyNA(ends)) {
    cur_abort("unsupported", paste0(
      name, "() with an integer64 gives an integer64, which cannot hold ",
      sprintf("%.15g", counts[[1L]]), ". For an answer in doubles, divide the integer64 by 1 first."
    ))
  }
  value
}

# R's answer, from what a native reduction gave. `as_integer64` applies to int64 values only.
reduced_value <- function(reduced, name, na_rm, as_integer64, part = FALSE) {
  if (is.double(reduced)) {
    return(reduced)
  }
  if (lacks_extreme(reduced, name, na_rm)) {
    if (part) logical() else summary_value(reduced, name, na_rm)
  } else if (reduced$type_name != "int64" || !as_integer64) {
    summary_value(reduced, name, na_rm)
  } else if (name %in% c("sum", "min", "max", "range")) {
    integer64_value(reduced, name, na_rm)
  } else {
    check_unrounded(summary_value(reduced, name, na_rm), name)
  }
}

# The mean and the product of integer64 values are doubles.
check_unrounded <- function(value, name) {
  if (isTRUE(abs(value) >= 2^53)) refuse_rounding(paste0(name, "()"), "a result of 2^53 or more")
  value
}

# Whether a missing value makes the answer missing.
is_undetermined <- function(reduced, na_rm) reduced$saw_missing && !na_rm

lacks_extreme <- function(reduced, name, na_rm) {
  summary_statistics[[name]] == "range" && reduced$present == 0 &&
    !is_undetermined(reduced, na_rm)
}

summary_positions <- function(name) switch(name, max = 2L, range = 1:2, 1L)

summary_value <- function(reduced, name, na_rm) {
  if (name %in% c("any", "all")) {
    return(truth_value(reduced, name, na_rm))
  }
  value <- reduced$values[summary_positions(name)]
  if (is_undetermined(reduced, na_rm)) value[] <- if (reduced$saw_na) NA else NaN
  if (lacks_extreme(reduced, name, na_rm)) {
    cur_warn(paste0("No values are left for ", name, "(), so it gives ", toString(value), "."))
  }
  if (name %in% c("mean", "prod")) {
    return(value)
  }
  if (reduced$type_name == "int64") check_past_doubles(value, reduced, name)
  as_input_type(value, reduced$type_name)
}

# A sum may lose its last digits, as R's sum of integers does. An extreme must be one of the values.
check_past_doubles <- function(value, reduced, name) {
  exact <- reduced$exact[summary_positions(name)]
  if (any(is.finite(value) & (abs(value) > 2^53 | abs(value) == 2^53 & int64_is_rounded(exact)))) {
    text <- "The result is past 2^53, where a double cannot hold every whole number."
    if (name == "sum") {
      return(cur_warn(text))
    }
    cur_abort("argument", paste(text, "Make the buffer from a bit64::integer64 vector."))
  }
}

as_input_type <- function(value, type) {
  fits <- all(abs(value) <= .Machine$integer.max, na.rm = TRUE)
  if (type %in% c("int", "logical") && fits) as.integer(value) else value
}

truth_value <- function(reduced, name, na_rm) {
  true <- reduced$values[[1L]]
  unknown <- if (is_undetermined(reduced, na_rm)) NA
  if (name == "any") any(true > 0, unknown) else all(true == reduced$present, unknown)
}

integer64_value <- function(reduced, name, na_rm) {
  value <- reduced$exact[summary_positions(name)]
  if (is_undetermined(reduced, na_rm)) {
    value[] <- readBin(as.raw(c(0x80, integer(7L))), "double", endian = "big") # bit64's NA
  }
  new_integer64(value)
}
