# Arithmetic, comparison and logic. R/run-operators.R has their method.

operator_names <- names(operator_labels)

# As `note()` in src/rust/bridge/vector_elementwise.rs, which has R's rules for each `family`.
note_elementwise <- function(name, operands, family) {
  result <- native(C_vector_elementwise, name, operands, family)
  if (!is.character(result)) {
    return(with_warnings(result))
  }
  is_convertible <- function(x) is_buffer(x) && holds_numbers(x)
  need(any_cuda(operands) && any(vapply(operands, is_convertible, NA)), result)
  note_elementwise(name, without_buffers(operands), family)
}

# `is_passed_on` is TRUE where the method of an operand's own class has run, and called
# NextMethod().
device_operator <- function(name) {
  function(operands, is_passed_on) {
    operands <- without_buffers(operands)
    if (has_complex(operands)) {
      return(complex_operator(name, operands))
    }
    classes <- if (!is_passed_on) unlist(lapply(operands, own_class))
    if (identical(unique(classes), "ts")) {
      return(series_operator(name, operands))
    }
    if (name %in% comparisons && are_comparable(classes)) {
      operands <- compared_numbers(name, operands)
    } else {
      need(!has_operator_method(name, classes), "an operand's class has operators of its own")
    }
    note_elementwise(name, operands, "operator")
  }
}

# R's method aligns time series, and has nothing to do for those that cover the same times.
series_operator <- function(name, operands) {
  kept <- lapply(operands, own_attributes)
  is_series <- lengths(kept) > 0L
  first <- kept[is_series][[1L]]
  is_alike <- function(its) identical(its[names(first)], first) && length(its) == 2L
  is_aligned <- length(operands) == 2L && setequal(names(first), c("tsp", "class")) &&
    all(vapply(kept[is_series], is_alike, NA))
  lengths <- operand_lengths(operands)
  need(is_aligned && all(lengths %in% c(1, lengths[is_series])), "R must align the time series")
  # R would give two series one type.
  is_usual <- (!all(is_series) || all(vapply(operands, is.double, NA))) &&
    all(vapply(operands, holds_numbers, NA))
  need(is_usual && any_cuda(operands), "a time series is not doubles on the device")
  is_defined <- function(method) {
    exists(method, globalenv()) || exists(method, current_attempt()$.caller, inherits = FALSE)
  }
  has_method <- is_defined("Ops.ts") || is_defined(paste0(name, ".ts"))
  need(!has_method, "the user has a method for time series")
  marked(note_elementwise(name, on_one_device(operands), "operator"), first)
}

has_operator_method <- function(name, classes) {
  exists_for <- function(method) {
    exists(method, baseenv()$.__S3MethodsTable__., inherits = FALSE) ||
      exists(method, current_attempt()$.caller, mode = "function")
  }
  any(vapply(c(outer(c(name, "Ops"), classes, paste, sep = ".")), exists_for, NA))
}

walked_operator <- function(...) {
  call <- current_attempt()$.frame
  if (is.data.frame(call$.x0) || is.data.frame(call$.x1)) leave_to_r()
  call$.row$implementation(list(...), FALSE)
}

add_row(
  operator_names, device_operator, "Operators", "method",
  by_name = TRUE, group = "Ops", native = "operator", walk = list(implementation = walked_operator)
)
