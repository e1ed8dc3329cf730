# Data frames of device vectors, and the methods by which other packages take such columns.

# Keeping the old numbers of the rows would take an integer on the host for each.
#' @export
`[.cuda_frame` <- function(x, i, j, drop) {
  result <- NextMethod()
  takes_rows <- !missing(i) && nargs() - (!missing(drop)) > 2L
  if (takes_rows && is.data.frame(result) && !is.character(.row_names_info(x, 0L))) {
    row.names(result) <- NULL
  }
  result
}

# To vctrs, and so to dplyr and ggplot2, a device vector is the plain vector.
#' @rawNamespace S3method(vctrs::vec_proxy, cuda_vector, vctrs_values)
#' @rawNamespace S3method(vctrs::vec_restore, cuda_vector, vctrs_restore)
#' @rawNamespace S3method(vctrs::vec_ptype, cuda_vector, vctrs_type)
#' @rawNamespace S3method(vctrs::vec_ptype_abbr, cuda_vector, vctrs_abbreviation)
#' @evalNamespace sprintf("S3method(vctrs::vec_ptype2, %s, vctrs_common_type)", vctrs_pairs)
#' @evalNamespace sprintf("S3method(vctrs::vec_cast, %s, vctrs_cast)", vctrs_pairs)
vctrs_values <- function(x, ...) fetched(x)

# The names of the methods for `class` with itself, and with each of the `others` on either side.
pairs_with <- function(class, others) {
  c(paste0(class, ".", c(class, others)), paste0(others, ".", class))
}

vctrs_pairs <- pairs_with("cuda_vector", c("logical", "integer", "double", "complex"))

vctrs_restore <- function(x, to, ...) vctrs::vec_restore(x, vctrs_type(to))

vctrs_type <- function(x, ...) if (is_marked(x)) empty_like(x) else x

# A plain vector with the type and attributes of `x`, and no rows.
empty_like <- function(x) {
  kept <- own_attributes(x)
  kept[c("names", "tsp")] <- NULL
  if (!is.null(kept[["dim"]])) kept[["dim"]][[1L]] <- 0L
  if (!is.null(kept[["dimnames"]])) kept[["dimnames"]][1L] <- list(NULL)
  `attributes<-`(vector(typeof(x)), kept)
}

vctrs_abbreviation <- function(x, ...) vctrs::vec_ptype_abbr(vctrs_type(x), suffix_shape = FALSE)

vctrs_common_type <- function(x, y, ...) vctrs::vec_ptype2(vctrs_type(x), vctrs_type(y), ...)

vctrs_cast <- function(x, to, ...) vctrs::vec_cast(fetched(x), vctrs_type(to), ...)

# vctrs asks only a vector's first class, and has no way to convert a Date that has a second. So
# where frames are combined, they come to the host whole.
#' @evalNamespace sprintf("S3method(vctrs::vec_ptype2, %s, vctrs_frames_type)", vctrs_frame_pairs)
#' @evalNamespace sprintf("S3method(vctrs::vec_cast, %s, vctrs_frames_cast)", vctrs_frame_pairs)
vctrs_frames_type <- function(x, y, ...) vctrs::vec_ptype2(fetched(x), fetched(y), ...)

vctrs_frames_cast <- function(x, to, ...) vctrs::vec_cast(fetched(x), fetched(to), ...)

vctrs_frame_pairs <- pairs_with("cuda_frame", c("data.frame", "tbl_df"))

# What testthat's expectations compare.
#' @rawNamespace S3method(waldo::compare_proxy, cuda_vector, compared_vector)
#' @rawNamespace S3method(waldo::compare_proxy, cuda_frame, compared_vector)
compared_vector <- function(x, path = "x") {
  list(object = to_host(x), path = paste0("to_host(", path, ")"))
}
