# Adding elementwise work to device vectors. Nothing here runs a kernel.

storage_names <- c(logical = "logical", integer = "int", double = "double")

# `fn`, as in `fused_call()`, of the `operands`, recycled to `n`. The result has no attributes.
apply_fused <- function(fn, operands, n = max(operand_lengths(operands)),
                        type = result_type(fn, operands)) {
  native(C_vector_apply, fn, operands, storage_names[[type]], n)
}

# The same with the operands' names and dimensions, in a tenth of the time. It is NULL unless the
# device vectors are alike, the rest are single numbers, and `fn` has been applied to such types.
quick_apply <- function(fn, operands) {
  result <- if (.Call(C_has_device_vector, operands)) .Call(C_operator_run, fn, operands)
  if (is.call(result)) act_on_report(result[[1L]], C_operator_run, fn, operands) else result
}

operand_lengths <- function(operands) vapply(operands, length, 0, USE.NAMES = FALSE)

# R itself says, from one number of each type.
result_type <- function(fn, operands) {
  examples <- lapply(operands, function(x) as.vector(1, value_type(x)))
  names(examples) <- paste0("v", seq_along(examples))
  typeof(suppressWarnings(eval(fused_call(fn, names(examples)), examples, asNamespace("stats"))))
}

# Whether the operands can be recycled with no complaint from R.
recycle_evenly <- function(operands) {
  lengths <- operand_lengths(operands)
  min(lengths) > 0 && all(max(lengths) %% lengths == 0)
}

# Whether one kernel can go through these together, and at least one is a device vector.
are_elementwise <- function(operands) {
  native(C_has_device_vector, operands) && all(vapply(operands, holds_numbers, NA)) &&
    recycle_evenly(operands)
}

# What R's mathematical functions keep: all the attributes of the first operand that is as long as
# the result.
leading_attributes <- function(operands) {
  operand_attributes(operands[[which.max(operand_lengths(operands))]])
}

storage_of <- function(x) native(C_vector_info, x)$storage

# The elements of a device vector, stored as another type. A float and a double differ only in
# storage, which follows the operands'.
cast_vector <- function(x, storage) {
  from <- storage_of(x)
  if (from == storage) {
    return(bare(x))
  }
  if ("float" %in% c(from, storage) && storage %in% c("float", "double")) {
    return(apply_fused("*", list(x, beside_vectors(list(x), native(C_vector_from, 1, storage)))))
  }
  type <- names(storage_names)[storage_names == storage]
  apply_fused(paste0("as.", type), list(x), type = type)
}

# The values as device vectors with no attributes, all of the widest of their types.
unified <- function(values) {
  vectors <- native(C_vector_operands, values)
  widths <- c("logical", "int", "float", "double")
  lapply(vectors, cast_vector, widths[[max(match(vapply(vectors, storage_of, ""), widths))]])
}

in_double <- function(x) if (is_cuda(x)) cast_vector(x, "double") else as.double(x)

# The array with these `extents` whose elements lie `strides` apart in `x`, after the first `skip`.
view_vector <- function(x, extents, strides, skip = 0, n = prod(extents)) {
  native(C_vector_view, x, skip, as.double(extents), as.double(strides), n)
}

most_axes <- 8L

# Whether `axes` numbers some of the axes of an array with these `extents`, and none twice.
are_axes <- function(axes, extents) {
  is.numeric(axes) && length(axes) > 0L && all(axes %in% seq_along(extents)) && !anyDuplicated(axes)
}

array_strides <- function(extents) cumprod(c(1, extents[-length(extents)]))
