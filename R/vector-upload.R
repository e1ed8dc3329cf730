# Putting R's vectors, and the lists and data frames that hold them, on the current device.

upload_vector <- function(x, type = NULL) {
  if (is.complex(x)) {
    return(with_attributes(from_pairs(pairs_of(x)), own_attributes(x)))
  }
  is_real <- if (is_buffer(x)) buffer_info(x)$type %in% c("float", "double") else is.double(x)
  with_attributes(native(C_vector_from, x, if (is_real) type), operand_attributes(x))
}

# The `values`, with a device vector in place of each buffer of numbers.
without_buffers <- function(values) {
  lapply(values, function(x) if (is_buffer(x) && holds_numbers(x)) upload_vector(x) else x)
}

# Lists of a class, such as POSIXlt and lm, have rules that their parts must keep.
is_container <- function(x) typeof(x) == "list" && (!is.object(x) || is.data.frame(x))

upload_list <- function(x, type) {
  upload <- function(item) {
    if (is_container(item)) {
      upload_list(item, type)
    } else if (holds_numbers(item)) {
      upload_vector(item, type)
    } else {
      item
    }
  }
  class <- own_class(x)
  x <- unclass(x)
  x[] <- lapply(x, upload)
  oldClass(x) <- frame_class(class)
  if (inherits(x, "data.table")) own_table(x, vapply(unclass(x), is_resident, NA)) else x
}

# Only a plain data frame gets the mark.
frame_class <- function(class) c(if (identical(class, "data.frame")) "cuda_frame", class)
