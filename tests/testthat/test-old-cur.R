test_that("the first example of the old README gives its result", {
  a <- 1:10
  b <- integer(10)
  x <- cudaMalloc(10, "int")
  cudaMemcpy(x, a, 10, "int", "hosttodevice")
  cudaMemset(x, 0, 4, "int")
  cudaMemcpy(b, x, 10, "int", "devicetohost")
  expect_identical(b, c(0L, 0L, 0L, 0L, 5:10))
  expect_identical(typeof(x), "externalptr")
  expect_s3_class(x, "cuda_device_memory")
})

test_that("2 GiB shows in cudaMemGetInfo() at once, and is freed once only", {
  seen <- in_new_session(function() {
    before <- cudaMemGetInfo()
    y <- cudaMalloc(268435456, "double")
    during <- cudaMemGetInfo()
    cudaFree(y)
    after <- cudaMemGetInfo()
    # Likely to get the same address, which a second free would take away.
    z <- cudaMalloc(268435456, "double")
    rm(y)
    gc()
    last <- cudaMemGetInfo()
    z[1] <- 42
    list(before = before, during = during, after = after, last = last, z = z[1])
  })
  expect_named(seen$before, c("free", "total"))
  expect_identical(seen$before$free - seen$during$free, 2^31)
  expect_identical(seen$after, seen$before)
  expect_identical(seen$last, seen$during)
  expect_identical(seen$z, 42)
})

test_that("a device-to-device copy goes from src to dst", {
  src <- to_device(1:3)
  dst <- to_device(7:9)
  cudaMemcpy(dst, src, 3, "int", "DeviceToDevice")
  expect_identical(to_host(dst), 1:3)
  expect_identical(to_host(src), 1:3)
})

test_that("choices keep their old abbreviations, in any case", {
  types <- c(i = "int", IN = "int", int = "int", int6 = "int64", F = "float", dOuB = "double")
  for (name in names(types)) expect_identical(buffer_info(cudaMalloc(1, name))$type, types[[name]])
  x <- int_cuda(2)
  b <- integer(2)
  cudaMemcpy(x, 3:4, 2, "i", "h")
  cudaMemcpy(b, x, 2, "i", "DEVICETOH")
  expect_identical(b, 3:4)
  expect_cur_error(cudaMemcpy(b, x, 2, "i", "d"), "argument", "`kind` must be one of")
})

test_that("the constructors give zeros", {
  expect_identical(to_host(int_cuda(3)), integer(3))
  expect_identical(to_host(float_cuda(2, 3)), matrix(0, 2, 3))
  expect_identical(to_host(double_cuda()), numeric())
  expect_identical(dim(double_cuda(4, 0)), c(4L, 0L))
  expect_cur_error(int_cuda(2, -1), "argument", "`ncol`")
})

check_no_leaks()
