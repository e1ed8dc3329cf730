# R's rules for attributes, which kernels never see.

layout_attributes <- c("names", "dim", "dimnames")

value_attributes <- function(x) {
  if (is_buffer(x)) {
    buffer_attributes(x)
  } else {
    attributes(if (inherits(x, "float32")) attr(x, "Data") else x)
  }
}

# What makes elements dates, factors or the like, and so holds for any subset of them.
class_attributes <- function(attributes) {
  if (!is.null(attributes[["class"]]) && is.null(attributes[["tsp"]])) {
    attributes[!names(attributes) %in% layout_attributes]
  }
}

distinct_dims <- function(attributes) {
  unique(Filter(Negate(is.null), lapply(attributes, function(one) unname(one[["dim"]]))))
}

# The names, or the dimensions and their names, that arithmetic on values with these lists of
# `attributes` would give its result.
common_layout <- function(attributes) {
  each <- function(name) Filter(Negate(is.null), lapply(attributes, `[[`, name))
  dims <- distinct_dims(attributes)
  if (length(dims) > 1L) {
    shown <- vapply(dims, paste, "", collapse = " x ")
    cur_abort("argument", sprintf(
      "Arrays of %s and %s do not conform. Give them the same dimensions.", shown[[1L]], shown[[2L]]
    ))
  }
  kept <- if (length(dims) == 1L) c("dim", "dimnames") else "names"
  Filter(Negate(is.null), lapply(stats::setNames(nm = kept), function(name) {
    values <- each(name)
    if (length(values) > 0L) values[[1L]]
  }))
}
