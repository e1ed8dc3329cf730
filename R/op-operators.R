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
    if (name %in% comparisons && are_comparable(classes)) {
      operands <- compared_numbers(name, operands)
    } else {
      need(!has_operator_method(name, classes), "an operand's class has operators of its own")
    }
    note_elementwise(name, operands, "operator")
  }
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
