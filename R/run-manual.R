# The manual's lists of functions, as lines of Markdown.

# What stays on the device.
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

# The same for what a cuda_function() may call.
function_listing <- function() {
  is_draw <- vapply(builtins, function(row) isTRUE(row$draws), NA)
  is_operator <- vapply(builtins, function(row) !is.null(row$operands), NA)
  is_distribution <- !is_draw & vapply(builtins, `[[`, "", "package") == "stats"
  for_text <- c(
    settled_functions, "match.arg", "match.fun", "is.null", "is.function", "is.character"
  )
  draws <- c(names(builtins)[is_draw], "sample", "sample.int")
  groups <- list(
    Control = grep("^[a-z]|&&|[|]", names(syntax_resolvers), value = TRUE),
    Operators = names(builtins)[is_operator],
    Numbers = names(builtins)[!is_operator & !is_distribution & !is_draw],
    Distributions = names(builtins)[is_distribution], "Random draws" = draws,
    Vectors = setdiff(c(names(fold_types), names(function_resolvers)), c(for_text, draws)),
    "Text and functions, before compiling" = for_text
  )
  listed <- function(its) toString(sprintf("`%s`", its[order(tolower(its), method = "radix")]))
  sprintf("* **%s.** %s.", names(groups), vapply(groups, listed, ""))
}
