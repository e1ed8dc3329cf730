# The attributes of device vectors. src/rust/bridge/vector_attributes.rs explains the mark that they
# have in their class, and has its rules.

# The classes that cur puts in front of some of R's.
front_marks <- c(
  factor = "cuda_factor", ordered = "cuda_ordered", Date = "cuda_date", POSIXct = "cuda_time",
  difftime = "cuda_difftime"
)

# The first class of a vector that has none of its own, and what S4 is to take it for.
plain_marks <- c(
  cuda_logical = "logical", cuda_integer = "integer", cuda_vector = "numeric",
  cuda_logical_matrix = "matrix", cuda_integer_matrix = "matrix", cuda_double_matrix = "matrix",
  cuda_logical_array = "array", cuda_integer_array = "array", cuda_double_array = "array",
  cuda_complex = "complex", cuda_complex_matrix = "matrix", cuda_complex_array = "array"
)

#' @importFrom methods setOldClass
declare_marks <- function(namespace) {
  meanings <- c(plain_marks, cuda_frame = "data.frame")
  meanings[front_marks] <- names(front_marks)
  for (mark in names(meanings)) setOldClass(c(mark, meanings[[mark]]), where = namespace)
}

# roxygen2 reads these files into an environment that can hold no class.
if (environmentName(topenv()) == "cur") declare_marks(topenv())

is_marked <- function(x) inherits(x, c("cuda_vector", "cuda_frame"))

# The class attribute without the mark.
own_class <- function(x) if (is.object(x)) native(C_own_class, x)

own_attributes <- function(x) {
  kept <- attributes(x)
  kept[["class"]] <- own_class(x)
  kept
}

# For what has the mark, but is on the host.
unmarked <- function(x) {
  if (inherits(x, "cuda_vector") && !is_cuda(x)) `oldClass<-`(x, own_class(x)) else x
}

# The device vector `x` with exactly these attributes, and the mark.
marked <- function(x, attributes = NULL) {
  if (is.null(attributes)) attributes <- list()
  attributes$class <- native(C_vector_class, x, attributes[["class"]], attributes[["dim"]])
  `attributes<-`(x, attributes)
}

# The same for a new result, which has no attribute but the mark.
with_attributes <- function(x, attributes) {
  if (length(attributes) == 0L) x else marked(x, attributes)
}

with_names <- function(x, names) with_attributes(x, if (!is.null(names)) list(names = names))

# The elements of a device vector without its attributes, and with no copy. Other numbers are
# uploaded.
as_elements <- function(x) native(C_vector_from, x, NULL)

# The elements as an R vector with no attributes. It is no fallback.
download_elements <- function(x) {
  if (is.complex(x)) {
    native(C_vector_download, .Call(C_complex_pairs, x), TRUE)
  } else {
    native(C_vector_download, x, FALSE)
  }
}

with_host_elements <- function(x) `attributes<-`(download_elements(x), own_attributes(x))

# Whether a kernel can take the values of `x` as they are stored.
holds_numbers <- function(x) {
  if (is_buffer(x)) {
    return(!buffer_info(x)$type %in% c("raw", "int64", "complex"))
  }
  (is.double(x) || is.logical(x) || typeof(x) == "integer") && !isS4(x) && !is_packed(x)
}

# Vectors whose bits are of a type that R lacks.
is_packed <- function(x) inherits(x, c("integer64", "float32"))
