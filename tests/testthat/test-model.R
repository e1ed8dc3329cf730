test_that("random operations agree with a model, and the ledger ends at zero", {
  seen <- run_main("model.R", steps = if (on_gpu()) 1e5 else 5000, seed = 1)
  expect_identical(seen$problems, character())
  expect_identical(seen$ledger, c(bytes = 0, buffers = 0, pinned_bytes = 0))
})
