printed_by <- function(code) {
  in_new_session(code = code, function(code) {
    pdf(NULL)
    utils::capture.output(source(exprs = parse(text = code), print.eval = TRUE))
  })
}

pages <- c("distributions.md", "old-cur.md", "options.md", "r-functions.md", "vectors.md")
for (page in c("README.md", file.path("docs", pages))) {
  test_that(paste("the code of", page, "runs, and prints what it shows"), {
    code <- grep("install_github", page_code(page), value = TRUE, invert = TRUE)
    printed <- printed_by(code)
    expect_gt(length(printed), 0)
    shown <- sub("^#> ", "", grep("^#> ", code, value = TRUE))
    expect_identical(setdiff(trimws(shown), trimws(printed)), character())
  })
}
