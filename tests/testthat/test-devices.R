test_that("the device functions agree with each other", {
  expect_identical(cuda_available(), cudaGetDeviceCount() > 0L)
  properties <- cudaGetDeviceProperties()
  expect_identical(properties$device, cudaGetDevice())
  expect_identical(properties$totalGlobalMem, cudaMemGetInfo()$total)
  expect_identical(is.na(properties$major), !on_gpu())
  expect_match(cudaGetDeviceProperties("cpu")$name, "^CPU device")
  expect_named(cudaGetDeviceProperties(-1), names(properties))
  for (device in list(99, -2, 0.5, NA, "tpu", NULL)) {
    expect_cur_error(cudaSetDevice(device), "argument")
  }
  expect_identical(cudaGetDevice(), properties$device)
})

test_that("without a card, the CPU device is chosen with one message, unless a GPU is required", {
  seen <- in_new_session(env = c(CUDA_VISIBLE_DEVICES = "-1", CUR_DEVICE = "gpu"), function() {
    required <- tryCatch(to_device(1), error = identity)
    options(cur.device = "auto")
    said <- utils::capture.output(for (i in 1:3) to_device(1), type = "message")
    list(required = required, said = said, state = list(cudaGetDevice(), cudaGetDeviceCount()))
  })
  expect_s3_class(seen$required, "cur_driver_error")
  expect_length(seen$said, 1)
  expect_match(seen$said, "CPU device")
  expect_identical(seen$state, list(-1L, 0L))
})

test_that("a buffer stays on its device, and copies cross to the CPU device and back", {
  home <- cudaGetDevice()
  x <- to_device(seq_len(1e7))
  withr::defer(cudaSetDevice(home))
  cudaSetDevice("cpu")
  y <- int_cuda(1e7)
  cudaMemcpy(y, x)
  cudaMemset(y, 0, 1)
  cudaMemcpy(x, y)
  expect_identical(c(buffer_info(x)$device, buffer_info(y)$device), c(home, -1L))
  expect_true(identical(to_host(x), c(0L, 2:1e7)))
})

check_no_leaks()
