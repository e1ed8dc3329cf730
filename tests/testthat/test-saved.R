test_that("a saved result gains the columns that it lacks, as NA, and keeps its own", {
  saved <- readRDS(test_path("fixtures", "results-1.rds"))
  for (class in names(added_columns)) {
    old <- Find(function(result) inherits(result, class), saved)
    new <- upgrade_result(old, class)
    expect_identical(as.list(new)[names(old)], as.list(old)[names(old)])
    expect_identical(lapply(as.list(new)[-seq_along(old)], unique), added_columns[[class]])
    expect_identical(upgrade_result(new, class), new)
    expect_named(upgrade_result(old[0, ], class), names(new))
  }
})
