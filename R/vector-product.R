# `%*%`, crossprod() and tcrossprod(). src/rust/bridge/vector_product.rs has R's rules for shapes.

# Which of its two arguments each function transposes.
product_turns <- list(
  "%*%" = c(FALSE, FALSE), crossprod = c(TRUE, FALSE), tcrossprod = c(FALSE, TRUE)
)

# The device's side of the function with these `turns`. With one argument, it is used twice.
device_product <- function(turns) {
  if (any(turns)) {
    function(x, y = NULL, ...) multiply_matrices(x, if (is.null(y)) x else y, turns)
  } else {
    function(x, y) multiply_matrices(x, y, turns)
  }
}

#' @rawNamespace if (getRversion() >= "4.3") S3method("%*%", cuda_vector, product_method)
#' @rawNamespace if (getRversion() >= "4.4") {
#'   S3method(crossprod, cuda_vector, product_method)
#'   S3method(tcrossprod, cuda_vector, product_method)
#' }
product_method <- function(x, y, ...) {
  on_device <- device_product(product_turns[[.Generic]])
  (if (missing(y)) on_device(x) else on_device(x, y)) %||% fetched(NextMethod())
}

# NULL for arguments that do not conform, which R refuses before it reads any element.
multiply_matrices <- function(x, y, turns) {
  product <- native(C_vector_product, x, y, turns, NULL)
  if (is.integer(product)) product <- native(C_vector_product, x, y, turns, cublas_for(product))
  if (is.null(product)) {
    return(multiply_with_buffer(x, y, turns))
  }
  values <- product$values
  if (product$may_lose_na && anyNA(values)) values <- with_na_restored(product, list(x, y), turns)
  layout <- list(dim = product$dim, dimnames = product_labels(x, y, turns, product$depth))
  if (length(values) == 1L) `attributes<-`(to_host(values), layout) else marked(values, layout)
}

multiply_with_buffer <- function(x, y, turns) {
  if ((is_buffer(x) || is_buffer(y)) && are_for_device(list(x, y))) {
    as_vector <- function(x) if (is_buffer(x)) upload_vector(x, NULL) else x
    multiply_matrices(as_vector(x), as_vector(y), turns)
  }
}

# The names of an array with one dimension count only if R makes it a side of an outer product.
product_labels <- function(x, y, turns, depth) {
  of_axis <- function(labels, axis, is_side) {
    if (length(labels) == 2L) labels[axis] else if (length(labels) == 1L && is_side) labels
  }
  rows <- of_axis(attr(x, "dimnames"), 1L + turns[[1L]], depth == 1 && !any(turns))
  columns <- of_axis(attr(y, "dimnames"), 2L - turns[[2L]], depth == 1 && !turns[[2L]])
  if (!is.null(rows[[1L]]) || !is.null(columns[[1L]])) {
    c(rows %||% list(NULL), columns %||% list(NULL))
  }
}

# A GPU's float arithmetic forgets which NaNs were NA. They are those in a row or column with one.
with_na_restored <- function(product, operands, turns) {
  has_na <- function(x, lines, by_column) {
    is_na <- apply_fused("is.na(%1$s)&!is.nan(%1$s)", list(x))
    native(C_vector_margin, is_na, lines, by_column, "any", FALSE)
  }
  by_column <- c(turns[[1L]], !turns[[2L]])
  found <- Map(has_na, native(C_vector_operands, operands), product$dim, by_column)
  across <- view_vector(found[[2L]], product$dim, c(0, 1))
  apply_fused("ifelse(%s|%s,NA,%s)", list(found[[1L]], across, product$values), type = "double")
}
