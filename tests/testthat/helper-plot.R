# The strings that `plot(x, ...)` draws.
plotted_text <- function(x, ...) {
  file <- withr::local_tempfile(fileext = ".pdf")
  withr::with_pdf(file, plot(x, ...), compress = FALSE, useKerning = FALSE)
  drawn <- grep("Tj$", readLines(file, warn = FALSE), value = TRUE, useBytes = TRUE)
  sub(".*?\\((.*)\\) Tj$", "\\1", drawn, perl = TRUE)
}

expect_plotted <- function(x, texts) expect_identical(setdiff(texts, plotted_text(x)), character())
