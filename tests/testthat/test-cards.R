# The built-in kernels on drivers and cards of every age and size.

copy_and_pick <- function(...) {
  on_stand_in(..., code = {
    x <- to_device(c(10, 20, 30, 40, 50))
    list(copied = to_host(x), picked = failure(x[c(5, 2)]))
  })
}

test_that("built-ins run on the oldest driver and card that are promised", {
  expect_identical(copy_and_pick(version = 11040, arch = 52)$picked, c(50, 20))
  files <- dir(system.file("kernels", package = "cur"), "[.]ptx$", full.names = TRUE)
  headers <- lapply(files, function(file) {
    grep("^[.](version|target)", readLines(file), value = TRUE)
  })
  expect_identical(unique(headers), list(c(".version 7.0", ".target sm_52")))
})

test_that("an older driver or card still copies, and is named when a built-in needs more", {
  expect_too_old <- function(seen, message) {
    expect_identical(seen$copied, c(10, 20, 30, 40, 50))
    expect_s3_class(seen$picked, "cur_driver_error")
    expect_match(conditionMessage(seen$picked), message)
  }
  expect_too_old(copy_and_pick(version = 10020), "driver is too old.*CUDA 10.2.*470")
  expect_too_old(copy_and_pick(arch = 37), "card is too old.*3.7, and they need 5.2")
})

test_that("tiles that wait for earlier ones do not go by their blocks' numbers", {
  sort <- readLines(system.file("kernels", "sort.ptx", package = "cur"))
  kernels <- split(sort, cumsum(grepl(".entry ", sort, fixed = TRUE)))
  waiting <- Filter(function(lines) grepl("sweep", lines[[1]]), kernels)
  scan <- generated_program(scan_plan("cumsum", "double"))
  waiting$scan <- compile_program(scan, checking_target())$ptx
  expect_gt(length(waiting), 4)
  for (code in waiting) {
    expect_no_match(code, "%ctaid", fixed = TRUE)
    expect_match(code, "atom.global.add", fixed = TRUE, all = FALSE)
  }
})

test_that("a built-in asks for as many blocks as a multiprocessor holds", {
  blocks <- vapply(c(1024, 1536, 2048), FUN.VALUE = "", function(threads) {
    on_stand_in(resident = threads, {
      x <- to_device(c(1, 2), "float")
      # The stand-in loads this kernel, but cannot run it.
      failure(black_scholes(x, x, x, 0.05, 0.2))
      Sys.getenv("STAND_IN_BLOCKS")
    })
  })
  expect_identical(blocks, c("4", "6", "8"))
})

test_that("the source and PTX that users are given ask for no more than their card holds", {
  most_blocks <- function(ptx) {
    max(as.integer(regmatches(ptx, gregexpr("minnctapersm \\K\\d+", ptx, perl = TRUE))[[1]]))
  }
  expect_identical(most_blocks(kernel_source("black_scholes", "ptx")), 4L)
  source <- as.character(kernel_source("black_scholes"))
  blocks <- vapply(c(75, 80, 86), FUN.VALUE = 0L, function(arch) {
    option <- paste0("--gpu-architecture=compute_", arch)
    most_blocks(compile_for(gpu_target(), source, name = "black_scholes_f32", options = option)$ptx)
  })
  expect_identical(blocks, c(4L, 8L, 6L))
})
