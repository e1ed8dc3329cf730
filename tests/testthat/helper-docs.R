# The R code that a page runs, given its path from the top of the repository.
page_code <- function(path) {
  page <- test_path("..", "..", path)
  skip_if_not(file.exists(page), "the tests are not in a checkout")
  lines <- readLines(page)
  fence <- cummax(seq_along(lines) * startsWith(lines, "```"))
  opening <- if (endsWith(path, ".Rmd")) "```{r}" else "```r"
  lines[c("", lines)[fence + 1] == opening & !startsWith(lines, "```")]
}
