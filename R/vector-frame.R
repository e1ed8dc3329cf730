# Data frames of device vectors, and the methods by which other packages take such columns.

# Only a plain data frame gets the mark.
frame_class <- function(class) c(if (identical(class, "data.frame")) "cuda_frame", class)

# Keeping the old numbers of the rows would take an integer on the host for each.
#' @export
`[.cuda_frame` <- function(x, i, j, drop) {
  renumbers <- !missing(i) && nargs() - (!missing(drop)) > 2L &&
    !is.character(.row_names_info(x, 0L))
  rows <- if (renumbers && (missing(drop) || isFALSE(drop))) rows_on_device(x, i)
  if (!is.null(rows)) {
    return(take_rows(if (missing(j)) x else x[, j, drop = FALSE], rows, drops = missing(drop)))
  }
  result <- NextMethod()
  if (renumbers && is.data.frame(result)) row.names(result) <- NULL
  result
}

rows_on_device <- function(x, index) {
  if (is_device_index(index)) beside_vectors(unclass(x), index_positions(index, nrow(x)))
}

# Columns on the host, such as text, need the `rows` there.
take_rows <- function(x, rows, drops) {
  rows_on_host <- made_once(function() to_host(rows))
  take <- function(column) {
    at <- if (is_cuda(column)) rows else rows_on_host()
    if (length(dim(column)) == 2L) column[at, , drop = FALSE] else column[at]
  }
  class <- oldClass(x)
  x <- unclass(x)
  x[] <- lapply(x, take)
  if (drops && length(x) == 1L) {
    return(x[[1L]])
  }
  `oldClass<-`(`attr<-`(x, "row.names", .set_row_names(length(rows))), class)
}

# One number for the rows that a mask chooses, in columns that exist. R does all else.
#' @export
`[<-.cuda_frame` <- function(x, i, j, value) {
  if (nargs() != 4L || missing(i) || missing(j) || !fills_rows(x, i, j, value)) {
    return(NextMethod())
  }
  class <- oldClass(x)
  x <- unclass(x)
  x[j] <- lapply(x[j], `[<-`, i, value)
  `oldClass<-`(x, class)
}

fills_rows <- function(x, mask, columns, value) {
  is_fit <- all(
    is_device_column(mask), is.logical(mask), length(mask) == nrow(x),
    is_unclassed_numbers(value), length(value) == 1L, has_device_columns(x, columns)
  )
  is_fit && !anyNA(mask) && any(mask)
}

has_device_columns <- function(x, columns) {
  known <- if (is.character(columns)) names(x) else if (is.numeric(columns)) seq_along(x)
  length(columns) > 0L && all(columns %in% known) && !anyDuplicated(columns) &&
    all(vapply(unclass(x)[columns], is_device_column, NA))
}

is_device_column <- function(x) is_filled_vector(x) && is.null(dim(x))

#' @export
scale.cuda_frame <- function(x, center = TRUE, scale = TRUE) {
  scale(frame_as_matrix(x) %||% fetched(x), center, scale)
}

# R builds the result anew, without the mark.
#' @export
transform.cuda_frame <- function(`_data`, ...) { # nolint: object_name_linter.
  result <- NextMethod()
  `oldClass<-`(result, frame_class(own_class(result)))
}

#' @export
str.cuda_frame <- function(object, ...) str(fetched(object), ...)

# To vctrs, and so to dplyr and ggplot2, a device vector is the plain vector.
#' @rawNamespace S3method(vctrs::vec_proxy, cuda_vector, vctrs_values)
#' @rawNamespace S3method(vctrs::vec_restore, cuda_vector, vctrs_restore)
#' @rawNamespace S3method(vctrs::vec_ptype, cuda_vector, vctrs_type)
#' @rawNamespace S3method(vctrs::vec_ptype_abbr, cuda_vector, vctrs_abbreviation)
#' @evalNamespace sprintf("S3method(vctrs::vec_ptype2, %s, vctrs_common_type)", vctrs_pairs)
#' @evalNamespace sprintf("S3method(vctrs::vec_cast, %s, vctrs_cast)", vctrs_pairs)
vctrs_values <- function(x, ...) fetched(x)

vctrs_pairs <- local({
  plain <- c("logical", "integer", "double", "complex")
  c(paste0("cuda_vector.", c("cuda_vector", plain)), paste0(plain, ".cuda_vector"))
})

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

# vctrs asks only a vector's first class, and its casts of times and factors refuse one that has a
# second. So once such a vector is uploaded, they are wrapped in casts that take the mark off.
wrap_strict_casts <- function(...) {
  registered <- asNamespace("vctrs")[[".__S3MethodsTable__."]]
  wrap <- function(cast) {
    force(cast)
    function(x, to, ...) {
      if (is_marked(x) || is_marked(to)) vctrs_cast(x, to, ...) else cast(x, to, ...)
    }
  }
  times <- c("Date", "POSIXct", "POSIXlt")
  pairs <- function(classes) outer(classes, classes, paste, sep = ".")
  labels <- setdiff(pairs(c("factor", "ordered", "character")), "character.character")
  for (pair in c(pairs(times), labels, "difftime.difftime")) {
    cast <- registered[[paste0("vec_cast.", pair)]]
    if (!is.null(cast)) registerS3method("vec_cast", pair, wrap(cast), asNamespace("vctrs"))
  }
}

register_strict_casts <- local({
  is_done <- FALSE
  function(class) {
    if (is_done || !any(class %in% c("Date", "POSIXct", "difftime", "factor"))) {
      return()
    }
    is_done <<- TRUE
    setHook(packageEvent("vctrs", "onLoad"), wrap_strict_casts)
    if (isNamespaceLoaded("vctrs")) wrap_strict_casts()
  }
})

# What testthat's expectations compare.
#' @rawNamespace S3method(waldo::compare_proxy, cuda_vector, compared_vector)
#' @rawNamespace S3method(waldo::compare_proxy, cuda_frame, compared_vector)
compared_vector <- function(x, path = "x") {
  list(object = to_host(x), path = paste0("to_host(", path, ")"))
}
