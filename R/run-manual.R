# The manual's list of what stays on the device, as lines of Markdown.

table_listing <- function() {
  families <- c(
    "Operators", "Mathematics", "Distributions", "Choosing", "Indexing", "Order", "Matching",
    "Groups", "Shapes", "Reductions", "Margins", "Matrices", "Factorisations", "Models", "Series",
    "Complex numbers", "Making", "Random numbers", "matrixStats"
  )
  rows <- Filter(function(row) is.null(row$walk$internal), as.list(row_tables$cuda_vector))
  rows <- rows[order(tolower(names(rows)), method = "radix")]
  entry <- function(row) {
    paste0("`", row$name, "`", if (!is.null(row$note)) sprintf(" (%s)", row$note))
  }
  sentence <- function(start, rows) {
    if (length(rows) > 0L) paste0(start, toString(vapply(rows, entry, "")), ".")
  }
  has_method <- function(row) "method" %in% row$doors && row$since == "0.0"
  has_version <- function(row) !has_method(row) && !"walker" %in% row$doors
  vapply(families, FUN.VALUE = "", USE.NAMES = FALSE, function(family) {
    members <- Filter(function(row) identical(row$family, family), rows)
    paste(c(
      sprintf("* **%s.**", family), sentence("", Filter(has_method, members)),
      sentence("Through device versions: ", Filter(has_version, members)),
      sentence("Only in `with_cuda()`: ", Filter(has_door("walker"), members))
    ), collapse = " ")
  })
}
