# Describing the operands of work on device vectors, which may also be R's vectors or buffers.

operand_attributes <- function(x) if (is_buffer(x)) buffer_attributes(x) else own_attributes(x)

operand_lengths <- function(operands) vapply(operands, length, 0, USE.NAMES = FALSE)

# Numbers with no class, and so no rules of their own.
is_unclassed_numbers <- function(x) {
  holds_numbers(x) && is.null(if (is_buffer(x)) buffer_attributes(x)[["class"]] else own_class(x))
}

# The classes whose order and equality are those of their stored numbers.
sortable_classes <- c("ordered", "factor", "Date", "POSIXct", "POSIXt", "difftime")

is_sortable <- function(x) {
  !is_buffer(x) && holds_numbers(x) && length(x) > 0L && all(own_class(x) %in% sortable_classes)
}

# The dimnames of an array, or the names of a vector in the same form, or NULL.
axis_labels <- function(x) {
  if (!is.null(dim(x))) dimnames(x) else if (!is.null(names(x))) list(names(x))
}

# What R's `[` and rep() keep of a factor.
factor_attributes <- function(x) {
  if (is.factor(x)) list(levels = attr(x, "levels"), class = own_class(x))
}

# A plain vector with the type and attributes of `x`, and no rows.
empty_like <- function(x) {
  kept <- own_attributes(x)
  kept[c("names", "tsp")] <- NULL
  if (!is.null(kept[["dim"]])) kept[["dim"]][[1L]] <- 0L
  if (!is.null(kept[["dimnames"]])) kept[["dimnames"]][1L] <- list(NULL)
  `attributes<-`(vector(typeof(x)), kept)
}
