# `%*%`, crossprod() and tcrossprod(). src/rust/bridge/vector_product.rs has R's rules for shapes.

# Which of its two arguments each function transposes.
product_turns <- list(
  "%*%" = c(FALSE, FALSE), crossprod = c(TRUE, FALSE), tcrossprod = c(FALSE, TRUE)
)

# crossprod() and tcrossprod() use one argument twice.
device_product <- function(name) {
  turns <- product_turns[[name]]
  function(x, y = NULL) {
    if (has_matrix_class(x) || has_matrix_class(y)) {
      need(is.primitive(r_function(name)) || is_from_generic(), "only Matrix's own takes it")
      need_matrix_method(name, x, y)
      return(multiply_sparse(x, y, turns))
    }
    # Small products are where code tests for exact results, which a GPU's rounding would upset.
    if (length(x) < 1000L && length(y) < 1000L) need(!is_unasked(), too_little)
    multiply_matrices(x, if (is.null(y) && any(turns)) x else y, turns)
  }
}

with_sparse <- list(classes = c("dgCMatrix", "dgeMatrix"))

add_row(
  "%*%", device_product, "Matrices", c("method", "version"),
  by_name = TRUE, since = "4.3", native = "product", walk = with_sparse
)
add_row(
  c("crossprod", "tcrossprod"), device_product, "Matrices", c("method", "version"),
  by_name = TRUE, since = "4.4", native = "product", walk = with_sparse
)

multiply_matrices <- function(x, y, turns) {
  product <- native(C_vector_product, x, y, turns, NULL)
  if (is.integer(product)) {
    with_path <- function(path) native(C_vector_product, x, y, turns, path)
    product <- try_library("cublas", product, with_path)
  }
  if (is.null(product)) {
    return(multiply_others(list(x, y), turns))
  }
  values <- product$values
  if (product$may_lose_na && anyNA(values)) values <- with_na_restored(product, list(x, y), turns)
  layout <- list(dim = product$dim, dimnames = product_labels(x, y, turns, product$depth))
  if (length(values) == 1L) `attributes<-`(to_host(values), layout) else marked(values, layout)
}

multiply_others <- function(operands, turns) {
  is_fit <- any_cuda(operands) && all(vapply(operands, is_unclassed_numbers, NA))
  need(is_fit, "an argument has a class, or is not numbers")
  # They do not conform, which R says before it reads any element.
  if (!any(vapply(operands, is_buffer, NA))) leave_to_r()
  operands <- without_buffers(operands)
  multiply_matrices(operands[[1L]], operands[[2L]], turns)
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
    native(C_vector_margin, fused(is.na(x) & !is.nan(x)), lines, by_column, "any", FALSE)
  }
  by_column <- c(turns[[1L]], !turns[[2L]])
  found <- Map(has_na, on_one_device(operands), product$dim, by_column)
  across <- view_vector(found[[2L]], product$dim, c(0, 1))
  fused(ifelse(found[[1L]] | across, NA, product$values))
}
