# Runs the suite against the installed cur, and counts whole tests, not expectations.
filter <- commandArgs(trailingOnly = TRUE)
Sys.setenv(NOT_CRAN = "true")
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (length(filter) > 0) filter[[1]],
  reporter = "summary",
  package = "cur",
  load_package = "installed",
  stop_on_failure = FALSE
))

failed <- results$failed > 0 | results$error
skipped <- results$skipped & !failed
passed <- !failed & !skipped
cat(sprintf("%d passed, %d failed, %d skipped\n", sum(passed), sum(failed), sum(skipped)))
quit(status = any(failed) || !any(passed))
