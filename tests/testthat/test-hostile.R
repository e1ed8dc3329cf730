test_that("no export crashes, panics, or gives an unclassed error", {
  seen <- run_main("hostile.R")
  expect_identical(setdiff(getNamespaceExports("cur"), seen$tried), character())
  expect_identical(seen$problems, character())
  expect_identical(seen$usable, 1:3)
})
