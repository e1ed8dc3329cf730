# Finding and holding cuBLAS, against stand-ins for it and for the driver. That driver cannot launch
# cur's own kernels for a product, so a product that goes to them is an error there.

with_cublas <- c("driver", "nvml", "cublas")
wide_product <- quote(as_cuda(crossprod)(as_cuda(matrix(0, 50, 40)), matrix(0, 50, 60)))

test_that("a wide product goes to cuBLAS, whose memory is counted and given back at a reset", {
  seen <- on_stand_in(libraries = with_cublas, CUR_CUBLAS = stand_in_folder("cublas"), {
    products <- list(.(wide_product), .(wide_product))
    before <- Sys.getenv(c("STAND_IN_PRODUCT", "STAND_IN_HANDLES"))
    memory <- cuda_memory()
    forked <- parallel::mccollect(parallel::mcparallel(failure(products[[1]] + 1)))[[1]]
    cudaDeviceReset()
    handles <- Sys.getenv("STAND_IN_HANDLES")
    .(wide_product)
    list(
      product = before[[1]], handles = c(before[[2]], handles, Sys.getenv("STAND_IN_HANDLES")),
      memory = memory, forked = forked
    )
  })
  expect_identical(seen$product, "TN 40 60 50, leading 50 50 40, in 32 MiB")
  expect_identical(seen$handles, c("1", "0", "1"))
  expect_gt(seen$memory$peak_bytes, 32 * 2^20)
  expect_lt(seen$memory$bytes, 2^20)
  expect_s3_class(seen$forked, "cur_fork_error")
})

test_that("a thin product does not start cuBLAS, and the setting turns it off", {
  handles <- on_stand_in(libraries = with_cublas, CUR_CUBLAS = "off", {
    failure(.(wide_product))
    options(cur.cublas = .(stand_in_folder("cublas")))
    failure(as_cuda(crossprod)(as_cuda(matrix(0, 5000, 4))))
    before <- Sys.getenv("STAND_IN_HANDLES", "0")
    .(wide_product)
    c(before, Sys.getenv("STAND_IN_HANDLES"))
  })
  expect_identical(handles, c("0", "1"))
})

test_that("cuBLAS is not used where a variable could lower its precision", {
  seen <- on_stand_in(libraries = with_cublas, CUR_CUBLAS = stand_in_folder("cublas"), {
    Sys.setenv(NVIDIA_TF32_OVERRIDE = 0)
    .(wide_product)
    before <- Sys.getenv("STAND_IN_PRODUCT")
    Sys.setenv(NVIDIA_TF32_OVERRIDE = 1, STAND_IN_PRODUCT = "none")
    said <- tryCatch(cur:::library_for("cublas", 0L), cur_message = conditionMessage)
    Sys.unsetenv("NVIDIA_TF32_OVERRIDE")
    failure(.(wide_product))
    list(products = c(before, Sys.getenv("STAND_IN_PRODUCT")), said = said)
  })
  expect_identical(substr(seen$products, 1, 4), c("TN 4", "none"))
  expect_match(seen$said, "NVIDIA_TF32_OVERRIDE.*start R without it")
})

test_that("a cuBLAS that was named and cannot be used is an error with the cause", {
  errors <- on_stand_in(libraries = with_cublas, CUR_CUBLAS = stand_in_folder("cublas"), {
    with_setting <- function(...) {
      Sys.setenv(...)
      failure(.(wide_product))
    }
    list(
      with_setting(STAND_IN_CUBLAS = 13),
      with_setting(STAND_IN_CUBLAS = 12, STAND_IN_CUBLAS_STATUS = 8),
      with_setting(STAND_IN_CUBLAS_STATUS = 3), with_setting(CUR_CUBLAS = "libm.so.6")
    )
  })
  expect_cur_error(stop(errors[[1]]), "argument", "13.4 is newer than the driver")
  expect_cur_error(stop(errors[[2]]), "driver", "status 8.*cur.cublas = FALSE")
  expect_cur_error(stop(errors[[3]]), "memory", "Free memory")
  expect_cur_error(stop(errors[[4]]), "argument", "it is not cuBLAS")
})

test_that("cuBLAS is found in a wheel, but not among a toolkit's stubs", {
  root <- normalizePath(withr::local_tempdir())
  folders <- file.path(root, c("nvidia/cublas/lib", "nvidia/cu13/lib", "stubs"))
  for (folder in folders) dir.create(folder, recursive = TRUE)
  files <- file.path(folders, "libcublas.so.12")
  file.create(files)
  withr::local_envvar(PYTHONPATH = root, LD_LIBRARY_PATH = folders[[3]])
  found <- unlist(lapply(library_places(maths_libraries$cublas, NULL), function(place) place()))
  expect_identical(files %in% found, c(TRUE, TRUE, FALSE))
})

test_that("the report says where cuBLAS is, or why it is not used", {
  reports <- on_stand_in(CUR_CUBLAS = stand_in_folder("cublas"), {
    found <- cuda_sitrep()
    options(cur.cublas = FALSE)
    list(found = found, off = cuda_sitrep())
  })
  expect_output(print(reports$found), "cuBLAS +12.4, at .*libcublas.so.12")
  expect_output(print(reports$off), "cuBLAS +Not available. The setting cur.cublas")
})
