printed_by <- function(code) {
  in_new_session(code = code, function(code) {
    pdf(NULL)
    utils::capture.output(source(exprs = parse(text = code), print.eval = TRUE))
  })
}

test_that("the README's code runs, and prints what it shows", {
  code <- grep("install_github|cuda_install", page_code("README.md"), value = TRUE, invert = TRUE)
  script <- readLines(system.file("examples", "incomes.R", package = "cur"))
  expect_identical(code[seq_along(script)], script)
  code <- code[-seq_along(script)]
  shown <- sub("^#> ", "", grep("^#> ", code, value = TRUE))
  expect_gt(length(shown), 0)
  expect_identical(setdiff(trimws(shown), trimws(printed_by(code))), character())
})

# R CMD check builds the guides on the CPU device. Here they run on the current one.
guide_results <- list(
  scripts = "[1] 0.798",
  vectors = c("[1] 1", "[1] 160000"), matrices = "[1] 2 3", modules = c("[1]  10 200", "[1] 42"),
  "old-cur" = "[1]  0  0  0  0  5  6  7  8  9 10",
  "r-functions" = "[1] 0.0000000 2.0000000 0.2706706",
  "function-vectors" = "[1] 34.42029 35.28986", buffers = "[1] 10  0  0 40",
  "linear-algebra" = c("[1] 1 2 3", "[1] 50"),
  pricing = "[1] 0.2 0.2 0.2", distributions = "[1] 5.754494e-02 3.851230e-14"
)
for (guide in names(guide_results)) {
  test_that(paste("the code of the guide", guide, "runs"), {
    printed <- printed_by(page_code(sprintf("vignettes/%s.Rmd", guide)))
    expect_identical(setdiff(guide_results[[guide]], trimws(printed)), character())
  })
}
