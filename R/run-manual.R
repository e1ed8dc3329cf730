# The manual's list of what stays on the device, as the lines of a Markdown table.

table_listing <- function() {
  families <- c(
    "Operators", "Mathematics", "Distributions", "Choosing", "Indexing", "Order", "Matching",
    "Groups", "Shapes", "Reductions", "Margins", "Matrices"
  )
  rows <- Filter(function(row) !is.null(row$family), as.list(device_table$cuda_vector))
  rows <- rows[order(tolower(names(rows)), method = "radix")]
  entries <- vapply(rows, FUN.VALUE = "", function(row) {
    # A bar would end the table's cell.
    name <- if (row$name == "|") "or" else paste0("`", row$name, "`")
    needs_version <- !"method" %in% row$doors || row$since != "0.0"
    paste0(name, if (needs_version) "\\*", if (!is.null(row$note)) paste0(" (", row$note, ")"))
  })
  listed <- split(entries, factor(vapply(rows, `[[`, "", "family"), families))
  c("| Family | Functions |", "|---|---|", sprintf("| %s | %s |", families, vapply(listed, toString, "")))
}
