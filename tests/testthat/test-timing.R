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
  expect_true(all(c("default", "kernel") %in% plotted_text(profile)))
})

test_that("a profile may be empty, and an error ends it", {
  expect_error(cuda_profile(stop("mine")), "mine")
  expect_cur_error(cuda_profile(cuda_profile(NULL)), "argument", "does not nest")
  empty <- cuda_profile(NULL)
  expect_identical(nrow(empty), 0L)
  expect_cur_error(plot(empty), "argument", "nothing to plot")
})

check_no_leaks()
