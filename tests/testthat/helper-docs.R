# The R code of a page, given its path from the top of the repository.
page_code <- function(path) {
  page <- test_path("..", "..", path)
  skip_if_not(file.exists(page), "a built package has no docs/")
  lines <- readLines(page)
  fence <- cummax(seq_along(lines) * startsWith(lines, "```"))
  lines[c("", lines)[fence + 1] == "```r" & !startsWith(lines, "```")]
}
