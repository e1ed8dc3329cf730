test_that("cuda_time() warms up, repeats, and waits for the device", {
  calls <- 0
  x <- cudaMalloc(2^24, "int")
  times <- cuda_time(reps = 3, {
    calls <- calls + 1
    cudaMemset(x, 0)
  })
  expect_identical(calls, 4)
  expect_identical(nrow(times), 3L)
  expect_true(all(times$device_s > 0 & times$wall_s > 0))
  expect_true(cudaStreamQuery())
  expect_cur_error(cuda_time(NULL, reps = 0), "argument", "`reps`")
})

test_that("cuda_profile() lists each operation, those of a graph too", {
  counts <- to_device(numeric(4), "int64")
  exec <- cuda_capture(for (i in 1:2) native(C_increment, counts, 1))
  stream <- cudaStreamCreate()
  profile <- cuda_profile({
    x <- to_device(numeric(1000))
    y <- cudaMalloc(1000, "double")
    cudaMemsetAsync(x, 0, 10, stream = stream)
    cudaStreamSynchronize(stream)
    cudaMemcpy(y, x)
    cudaGraphLaunch(exec)
    to_host(y)
  })
  expect_setequal(profile$name, c("h2d", "memset", "d2d", "increment", "d2h"))
  totals <- summary(profile)
  totals <- totals[match(c("h2d", "memset", "d2d", "kernel", "d2h"), totals$kind), ]
  expect_identical(totals$bytes, c(8000, 80, 8000, 0, 8000))
  expect_identical(totals$count, c(1L, 1L, 1L, 2L, 1L))
  expect_true(all(profile$duration_s >= 0) && !is.unsorted(profile$start_s))
  expect_identical(to_host(counts), rep(2, 4))
  expect_output(print(profile), "6 operations")
  expect_plotted(profile, c("default", "kernel"))
  expect_identical(sum(plotted_text(profile) == "increment"), 2L)
})

test_that("many launches share a row, which counts them", {
  counts <- to_device(numeric(4), "int64")
  profile <- cuda_profile(for (i in 1:50) native(C_increment, counts, 1))
  expect_identical(sum(plotted_text(profile) == "increment"), 1L)
  expect_length(grep("^50 in ", plotted_text(profile)), 1)
  lanes <- profile
  lanes$stream <- paste("lane", 1:50)
  expect_plotted(lanes, c("lane 50", "increment"))
  profile$name <- paste0("kernel", 1:50)
  expect_length(grep("^50 in ", plotted_text(profile)), 1)
})

test_that("compiling is shown as that, and is not among the operations", {
  x <- to_device(c(1, 2))
  run <- cuda_function(function(x) x * 1.0625 + 3)
  first <- cuda_profile(run(x))
  expect_identical(first$kind, "kernel")
  spells <- attr(first, "compiling")
  expect_gt(nrow(spells), 0)
  expect_true(all(spells$start_s >= 0 & spells$start_s < first$start_s))
  expect_output(print(first), "Compiling and loading kernels took")
  expect_plotted(first, "compiling")

  again <- cuda_profile(run(x))
  expect_identical(nrow(attr(again, "compiling")), 0L)
  expect_false("compiling" %in% plotted_text(again))
})

test_that("a profile may be empty, and an error ends it", {
  expect_error(cuda_profile(stop("mine")), "mine")
  expect_cur_error(cuda_profile(cuda_profile(NULL)), "argument", "does not nest")
  empty <- cuda_profile(NULL)
  expect_identical(nrow(empty), 0L)
  expect_cur_error(plot(empty), "argument", "nothing to plot")
})

check_no_leaks()
