test_that("a package can make kernels at its top level, and reach buffers from C", {
  folder <- withr::local_tempdir()
  file.copy(test_path("fixtures", "curclient"), folder, recursive = TRUE, copy.mode = FALSE)
  library <- file.path(folder, "library")
  dir.create(library)
  arguments <- c("--no-docs", paste0("--library=", library), file.path(folder, "curclient"))
  installed <- callr::rcmd("INSTALL", arguments)
  expect_identical(installed$status, 0L, info = installed$stderr)

  seen <- in_new_session(library, fn = function(library) {
    library(curclient, lib.loc = library)
    failure <- function(expr) class(tryCatch(expr, error = identity))[[1]]
    freed <- to_device(1)
    cudaFree(freed)
    list(
      values = c(scaled(1:2, 3), shifted(1:2, 10)), buffer = describe(to_device(c(2, 3)) + 1),
      vector = describe(as_cuda(c(1, 2, 3)) * 5), made = to_host(counting(3)),
      failures = c(
        failure(describe(quote(name))), failure(describe(freed)), failure(counting(-1)),
        failure(counting(2^50)), failure(cuda_capture(describe(cudaMalloc(1, "int"))))
      )
    )
  })
  expect_identical(seen$values, c(3, 6, 11, 12))
  expect_equal(unname(seen$buffer), c(2, 1, cudaGetDevice(), on_gpu(), 1, if (on_gpu()) NA else 3))
  expect_equal(unname(seen$vector), c(3, 1, cudaGetDevice(), on_gpu(), 0, if (on_gpu()) NA else 5))
  if (on_gpu()) expect_length(seen$made, 3) else expect_identical(seen$made, 1:3)
  kinds <- c("argument", "handle", "argument", "memory", "capture")
  expect_identical(seen$failures, paste0("cur_", kinds, "_error"))
})
