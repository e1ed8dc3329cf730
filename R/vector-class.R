# The attributes of device vectors.
#
# R dispatches on the class attribute alone, so a device vector has a mark there: "cuda_vector",
# after any class of its own, or else before its implicit class. R copies attributes to results on
# the host, so the mark proves nothing: only `is_cuda()` does.

implicit_classes <- c("matrix", "array", "logical", "integer", "double", "numeric")

is_marked <- function(x) inherits(x, c("cuda_vector", "cuda_frame"))

# The class attribute without the mark.
own_class <- function(x) {
  class <- oldClass(x)
  is_only_marked <- is.null(class) ||
    class[[1L]] == "cuda_vector" && any(class[[length(class)]] == implicit_classes)
  if (is_only_marked) {
    return(NULL)
  }
  mark <- match("cuda_vector", class, nomatch = length(class) + 1L)
  is_added <- class %in% c("cuda_vector", "cuda_frame") |
    seq_along(class) > mark & class %in% implicit_classes
  if (!all(is_added)) class[!is_added]
}

own_attributes <- function(x) {
  kept <- attributes(x)
  kept[["class"]] <- own_class(x)
  kept
}

# `x` with exactly these attributes, and the mark.
marked <- function(x, attributes = NULL) {
  class <- attributes[["class"]]
  dim <- attributes[["dim"]]
  attributes <- as.list(attributes)
  attributes$class <- c(class, "cuda_vector", if (is.null(class)) implicit_class(x, dim))
  `attributes<-`(x, attributes)
}

implicit_class <- function(x, dim) {
  c(if (length(dim) == 2L) "matrix", if (length(dim) > 0L) "array", .class2(vector(typeof(x))))
}

# drop() and attr<- change the dimensions without asking any method, and so leave the implicit
# class in the mark out of date. R's generics that have methods for arrays go by the true one.
#' @evalNamespace sprintf("S3method(%s, cuda_vector, by_true_shape)", shaped_generics)
#' @importFrom graphics boxplot
#' @importFrom utils head tail
by_true_shape <- function(...) {
  if (is_marked(..1) && is.null(own_class(..1))) {
    # From R 4.3, as.data.frame()'s methods for each type warn unless the generic calls them.
    is_column <- .Generic == "as.data.frame" && is.null(dim(..1))
    shape <- if (is_column) "vector" else implicit_class(..1, dim(..1))
    .Class <- shape # nolint: object_name_linter, object_usage_linter.
  }
  NextMethod()
}

shaped_generics <- c(
  "as.data.frame", "boxplot", "determinant", "head", "isSymmetric", "subset", "tail"
)

# For a new result, which comes marked as a vector with no attributes.
with_attributes <- function(x, attributes) {
  if (length(attributes) == 0L) x else marked(x, attributes)
}

with_names <- function(x, names) with_attributes(x, if (!is.null(names)) list(names = names))

# Only the elements of a device vector, with no copy. Any other numbers are uploaded.
bare <- function(x) native(C_vector_from, x, NULL)

# Runs `code` on the device of the first device vector among `values`, so that any numbers that it
# uploads can meet that vector.
beside_vectors <- function(values, code) {
  vector <- Find(is_cuda, values)
  if (is.null(vector)) code else with_device(native(C_vector_info, vector)$device, code)
}

# Whether a kernel can take the values of `x` as they are stored.
holds_numbers <- function(x) {
  if (is_buffer(x)) {
    return(!buffer_info(x)$type %in% c("raw", "int64"))
  }
  (is.double(x) || is.logical(x) || typeof(x) == "integer") && !isS4(x) && !is_packed(x)
}

# The same, where it has no class either, and so no rules of its own.
is_unclassed_numbers <- function(x) {
  holds_numbers(x) && is.null(operand_attributes(x)[["class"]])
}

# Whether these are such numbers, and at least one of them is a device vector.
are_for_device <- function(values) {
  native(C_has_device_vector, values) && all(vapply(values, is_unclassed_numbers, NA))
}

is_unclassed_vector <- function(x) is_cuda(x) && is.null(own_class(x))

# Most kernels leave empty vectors to R.
is_filled_vector <- function(x) is_unclassed_vector(x) && length(x) > 0L

is_filled_matrix <- function(x) is_filled_vector(x) && is.matrix(x)

operand_attributes <- function(x) if (is_buffer(x)) buffer_attributes(x) else own_attributes(x)

layout_of <- function(x) {
  kept <- operand_attributes(x)
  kept[names(kept) %in% layout_attributes]
}

# An array can have names beside its dimnames. Most of R's functions drop them.
without_array_names <- function(attributes) {
  if (!is.null(attributes[["dim"]])) attributes[["names"]] <- NULL
  attributes
}

# The dimnames of an array, or the names of a vector in the same form, or NULL.
axis_labels <- function(x) {
  if (!is.null(dim(x))) dimnames(x) else if (!is.null(names(x))) list(names(x))
}

# What R's `[` and rep() keep of a factor.
factor_attributes <- function(x) {
  if (is.factor(x)) list(levels = attr(x, "levels"), class = own_class(x))
}

are_extents <- function(values) length(values) > 0L && all(vapply(values, is_count, NA, least = 1))
