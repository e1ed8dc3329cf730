# The examples in R's own help pages give the same results with their numbers on the device.
# Every eighth page is tried, or with CUR_TEST_ALL_PAGES=true all of them.

expected_failures <- c(
  "base/attributes" = "attributes() shows the mark",
  "base/row.names" = "deparse() shows the mark",
  "stats/pp.test" = "PP.test() calls embed(), which refuses any class and looks for no method"
)

# By their keywords, these pages are about numbers, and not about the session or the machine.
subjects <- c(
  "algebra", "arith", "array", "attribute", "category", "chron", "cluster", "distribution", "htest",
  "logic", "manip", "math", "multivariate", "NA", "regression", "smooth", "ts", "univar"
)

example_code <- function(package) {
  pages <- Filter(x = tools::Rd_db(package), function(page) {
    keywords <- unlist(page[vapply(page, attr, "", "Rd_tag") == "\\keyword"])
    any(keywords %in% subjects)
  })
  names(pages) <- file.path(package, tools::file_path_sans_ext(basename(names(pages))))
  pages
}

# For each of a page's expressions: its value if that is data, or else its text; or that it failed.
outcomes_of_page <- function(code, put) {
  scope <- new.env(parent = globalenv())
  for (name in intersect(all.vars(code), ls("package:datasets"))) scope[[name]] <- get(name)
  grDevices::pdf(NULL)
  set.seed(1)
  outcome <- function(expression) {
    for (name in names(scope)) scope[[name]] <- put(scope[[name]])
    result <- withVisible(eval(expression, scope))
    if (is.atomic(result$value) || is.data.frame(result$value)) {
      return(to_host(result$value))
    }
    if (result$visible) gsub("[0-9.]+e-[0-9]{2}|[ -]", "", capture.output(print(result$value, 4)))
  }
  lapply(code, function(expression) {
    tryCatch(suppressWarnings(suppressMessages(outcome(expression))), error = function(e) "failed")
  })
}
environment(outcomes_of_page) <- globalenv()

# Each run has a fork of its own, from a session that has not yet used a device.
differing_pages <- function(codes, outcomes_of_page) {
  forked <- function(code) parallel::mccollect(parallel::mcparallel(code, silent = TRUE))[[1]]
  upload <- function(x) {
    is_numbers <- is.atomic(x) && length(x) > 1 && typeof(x) %in% c("logical", "integer", "double")
    if (is.data.frame(x) || is_numbers && !isS4(x) && !is_cuda(x)) as_cuda(x) else x
  }
  names(Filter(x = codes, function(code) {
    plain <- forked(outcomes_of_page(code, identity))
    on_device <- forked({
      use_cuda()
      outcomes_of_page(code, upload)
    })
    !isTRUE(all.equal(on_device, plain, tolerance = 1e-7))
  }))
}
environment(differing_pages) <- globalenv()

test_that("R's examples give R's answers, but for those that are expected not to", {
  skip_if(system.file("help", package = "stats") == "", "This R has no help pages")
  pages <- c(example_code("base"), example_code("stats"))
  is_tried <- seq_along(pages) %% 8 == 0 | Sys.getenv("CUR_TEST_ALL_PAGES") == "true"
  pages <- pages[is_tried | names(pages) %in% names(expected_failures)]
  codes <- lapply(pages, function(page) {
    parse(text = capture.output(tools::Rd2ex(page, commentDonttest = TRUE)), keep.source = FALSE)
  })
  reads_clock <- function(code) any(c("Sys.time", "system.time", "date") %in% all.names(code))
  codes <- Filter(Negate(reads_clock), codes)
  expect_gt(length(codes), 30)
  differing <- in_new_session(differing_pages, codes, outcomes_of_page)
  expect_identical(sort(differing), sort(intersect(names(expected_failures), names(codes))))
})
