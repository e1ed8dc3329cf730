# Noting elementwise work, for cur's own use: on the elements alone, whatever their attributes are.
# Nothing here runs a kernel.

storage_names <- c(logical = "logical", integer = "int", double = "double")

# `name` is as in src/rust/ops/vector/function.rs. The operands are recycled to the longest.
apply_to_elements <- function(name, ...) native(C_vector_elementwise, name, list(...), "elements")

# A formula of the functions below. A call with no device vector among its operands is R's.
fused <- function(formula) eval(substitute(formula), fused_functions, parent.frame())

fused_functions <- sapply(
  c(
    "+", "-", "*", "/", "==", "!=", "<", ">", ">=", "<=", "!", "&", "|", "ifelse", "isTRUE",
    "is.na", "is.nan", "is.finite", "abs", "floor", "sqrt", "exp", "log", "sin", "cos"
  ),
  function(name) {
    on_host <- get(name, baseenv())
    function(...) {
      operands <- list(...)
      is_constant <- !is.object(..1) && !is.object(...elt(...length())) && !any_cuda(operands)
      if (is_constant) on_host(...) else native(C_vector_elementwise, name, operands, "elements")
    }
  }
)

storage_of <- function(x) native(C_vector_info, x)$storage

# The elements of a device vector as one of R's types. Floats stay floats.
as_type <- function(x, type) {
  if (type == typeof(x)) as_elements(x) else native(C_vector_cast, x, storage_names[[type]])
}

# The elements of any numbers as doubles, and not floats.
in_double <- function(x) if (is_resident(x)) native(C_vector_cast, x, "double") else as.double(x)

# A list of values as the elements of vectors on one device.
on_one_device <- function(values) native(C_vector_operands, values)

# The same, all of the widest of their types.
in_one_type <- function(values) native(C_vector_unify, values)

# Runs `code` on the device of the first device vector among `values`, so that any numbers that it
# uploads can meet that vector.
on_device_of <- function(values, code) {
  for (x in values) {
    if (is_resident(x)) {
      return(with_device(native(C_vector_info, x)$device, code))
    }
  }
  code
}
