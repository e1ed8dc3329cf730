# Products of one of Matrix's sparse matrices and a dense one, inside with_cuda(). The walker
# rebinds a matrix that it has uploaded to one whose slots are device vectors too.

has_matrix_class <- function(x, classes = with_sparse$classes) {
  isS4(x) && class(x)[[1L]] %in% classes
}

# For src/usual.c: the environment of the `generic` for `%*%`, and those of its methods that were
# found to be Matrix's, under their names in its table.
matrix_methods <- new.env(parent = emptyenv())

need_matrix_method <- function(name, x, y) {
  generic <- current_attempt()$.frame$.generic %||% methods::getGeneric(name)
  method <- s4_method_for(generic, list(x, y))
  need(is_from_matrix(method), "an S4 method takes the call")
  if (name == "%*%") {
    matrix_methods$generic <- environment(generic)
    key <- paste(class(x)[[1L]], class(unmarked_shell(y))[[1L]], sep = "#")
    matrix_methods[[key]] <- environment(generic)$.AllMTable[[key]]
  }
}

upload_slots <- function(x) {
  for (slot in intersect(c("x", "i", "p"), names(attributes(x)))) {
    attr(x, slot) <- as_elements(attr(x, slot))
  }
  x
}

# A "dgeMatrix" as one of R's matrices, with its values where they are. Anything else is left.
without_matrix_class <- function(x) {
  if (!has_matrix_class(x, "dgeMatrix")) {
    return(x)
  }
  need(is_resident(x@x) && is.null(names(x@Dimnames)), "it is on the host, or its axes have names")
  labels <- if (any(lengths(x@Dimnames) > 0L)) x@Dimnames
  marked(as_elements(x@x), list(dim = x@Dim, dimnames = labels))
}

# `turns` is as for `multiply_matrices()`.
multiply_sparse <- function(x, y, turns) {
  operands <- lapply(list(x, y), without_matrix_class)
  side <- which(vapply(operands, has_matrix_class, NA))
  need(length(side) == 1L, "it is not one sparse matrix and a dense one")
  sparse <- operands[[side]]
  is_whole <- length(sparse@x) > few_elements && length(sparse@i) == length(sparse@x)
  need(is_whole && min(sparse@Dim) > 1L && is_resident(sparse@x), too_little)
  # With the sparse one on the right, this is the transpose of the product of their transposes.
  turns <- c(turns[[side]], turns[[3L - side]]) != (side == 2L)
  depth <- sparse@Dim[[2L - turns[[1L]]]]
  dense <- dense_factor(operands[[3L - side]], turns[[2L]], side == 2L, depth, sparse@x)
  need(is.null(names(sparse@Dimnames)), "its axes have names")
  operations <- 4 * length(sparse@x) * ncol(dense$values)
  values <- with_library("cusparse", sparse@x, operations, function(path) {
    slots <- list(sparse@p, sparse@i, sparse@x)
    native(C_vector_sparse_product, slots, sparse@Dim[[1L]], turns[[1L]], dense$values, path)
  })
  values <- plain_matrix(values, sparse@Dim[[1L + turns[[1L]]]])
  labels <- list(sparse@Dimnames[[1L + turns[[1L]]]], dense$labels)
  if (side == 1L) dense_result(values, labels) else dense_result(transposed(values), rev(labels))
}

# The `values` as a matrix of `depth` rows, and the `labels` of its columns. A vector is one column,
# unless tcrossprod() would turn it.
dense_factor <- function(x, is_turned, is_left, depth, beside) {
  is_plain <- is_unclassed_numbers(x) && is.numeric(x) && !is_buffer(x) && length(x) > 0L
  need(is_plain && length(dim(x)) %in% c(0L, 2L), "the other factor is not plain numbers")
  need(is.null(names(dimnames(x))), "its axes have names")
  need(is.matrix(x) || is_left || !is_turned, "a vector would be taken for a row")
  values <- plain_matrix(x, beside = beside)
  if (is_turned && is.matrix(x)) values <- transposed(values)
  need(nrow(values) == depth, "the factors do not conform")
  list(values = values, labels = dimnames(x)[[2L - is_turned]])
}

empty_dense_matrix <- made_once(function() {
  class <- methods::getClass("dgeMatrix", where = asNamespace("Matrix"))
  native(C_keep_empty_result, methods::new(class))
})

# No mark is put on a slot, since nothing would take it off.
dense_result <- function(values, labels) {
  result <- empty_dense_matrix()
  attr(result, "Dim") <- dim(values) # nolint: object_name_linter.
  attr(result, "Dimnames") <- labels # nolint: object_name_linter.
  attr(result, "x") <- .Call(C_vector_with_mark, as_elements(values), FALSE)
  result
}
