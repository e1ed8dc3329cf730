# The methods by which other packages take device vectors. Their generics are not R's, so they are
# not rows of the table.

# To vctrs, and so to dplyr and ggplot2, a device vector is the plain vector.
#' @evalNamespace vctrs_directives()
vctrs_directives <- function() {
  # vctrs goes by the first class of each of two vectors.
  pairs <- function(ours, theirs) {
    join <- function(first, second) c(outer(first, second, paste, sep = "."))
    c(join(ours, c(ours, theirs)), join(theirs, ours))
  }
  pairs <- c(
    pairs(names(plain_marks), c("logical", "integer", "double", "complex")),
    pairs(front_marks[c("factor", "ordered")], c("factor", "ordered", "character")),
    pairs(front_marks[c("Date", "POSIXct")], c("Date", "POSIXct", "POSIXlt")),
    pairs(front_marks[["difftime"]], "difftime")
  )
  classes <- c(names(plain_marks), front_marks)
  register <- function(generic, classes, method) {
    sprintf("S3method(vctrs::%s, %s, %s)", generic, classes, method)
  }
  c(
    register("vec_proxy", classes, "vctrs_values"), register("vec_ptype", classes, "vctrs_type"),
    register("vec_restore", classes, "vctrs_restore"),
    register("vec_ptype_abbr", classes, "vctrs_abbreviation"),
    register("vec_ptype2", pairs, "vctrs_common_type"), register("vec_cast", pairs, "vctrs_cast")
  )
}

vctrs_values <- function(x, ...) fall_back(x, "vctrs reads it on the host")

vctrs_restore <- function(x, to, ...) vctrs::vec_restore(x, vctrs_type(to))

vctrs_type <- function(x, ...) if (is_marked(x)) empty_like(x) else x

vctrs_abbreviation <- function(x, ...) vctrs::vec_ptype_abbr(vctrs_type(x), suffix_shape = FALSE)

vctrs_common_type <- function(x, y, ...) vctrs::vec_ptype2(vctrs_type(x), vctrs_type(y), ...)

vctrs_cast <- function(x, to, ...) {
  if (is.logical(to) && is.numeric(x) && is_vctrs_index(x)) to <- integer()
  vctrs::vec_cast(vctrs_values(x), vctrs_type(to), ...)
}

# vctrs casts an index that has a class to logical if it can, and so would take positions for a
# mask.
is_vctrs_index <- function(x) {
  has_index <- function(frame) {
    identical(parent.env(frame), asNamespace("vctrs")) && exists("i", frame, inherits = FALSE)
  }
  identical(Find(has_index, sys.frames(), right = TRUE)$i, x)
}

# What testthat's expectations compare.
#' @rawNamespace S3method(waldo::compare_proxy, cuda_vector, compared_vector)
#' @rawNamespace S3method(waldo::compare_proxy, cuda_frame, compared_vector)
compared_vector <- function(x, path = "x") {
  list(object = to_host(x), path = paste0("to_host(", path, ")"))
}
