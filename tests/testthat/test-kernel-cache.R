local_empty_cache <- function(envir = parent.frame()) {
  folder <- file.path(withr::local_tempdir(.local_envir = envir), "cache")
  withr::local_options(cur.cache_dir = folder, .local_envir = envir)
  forget_compiled_kernels()
  folder
}

# Asks the cache for `key`, and says whether it had to compile.
compiles <- function(key, compiler = R.home("COPYING")) {
  compiled <- FALSE
  value <- cached_compilation(key, function() {
    compiled <<- TRUE
    list(image = rep(charToRaw(key), 100), compiler = compiler)
  })
  expect_identical(value$image, rep(charToRaw(key), 100))
  compiled
}

test_that("code comes from memory, then from disk, before it is compiled again", {
  folder <- local_empty_cache()
  expect_true(compiles("a"))
  forget_compiled_kernels()
  expect_false(compiles("a"))
  unlink(folder, recursive = TRUE)
  expect_false(compiles("a"))
  expect_true(compiles("b"))
  forget_compiled_kernels()
  expect_true(compiles("a"))
  expect_equal(format(file.info(folder)$mode), "700")
})

test_that("a damaged entry is compiled afresh and repaired", {
  folder <- local_empty_cache()
  compiles("other")
  other <- read_bytes(list.files(folder, full.names = TRUE))
  unlink(folder, recursive = TRUE)
  compiles("a")
  path <- list.files(folder, full.names = TRUE)
  good <- read_bytes(path)
  flipped <- replace(good, length(good) - 300, !good[length(good) - 300])
  for (bytes in list(raw(), good[1:5], good[1:200], flipped, rev(good), other)) {
    writeBin(bytes, path)
    forget_compiled_kernels()
    expect_true(expect_silent(compiles("a")))
    expect_identical(read_bytes(path), good)
  }
})

test_that("a cache that cannot be written is skipped in silence", {
  folder <- local_empty_cache()
  file.create(folder)
  withr::local_options(cur.cache_dir = file.path(folder, "below a file"))
  expect_true(expect_silent(compiles("a")))
  expect_false(compiles("a"))
})

test_that("a changed compiler compiles afresh", {
  local_empty_cache()
  compiler <- withr::local_tempfile(lines = "one")
  compiles("a", compiler)
  writeLines("another", compiler)
  forget_compiled_kernels()
  expect_true(compiles("a", compiler))
})

test_that("the key depends on the contents of cur's headers, and not on when it was installed", {
  expect_true(all(c("inst/include/cur/r/fused.cuh", "R/compile-gpu.R") %in% compiling_sources))
  folder <- withr::local_tempdir()
  work <- function() {
    on.exit(cur:::native(cur:::C_compiling_finish))
    cur::to_host(cur::as_cuda(c(1, 2)) * 3)
  }
  entries <- function(library) {
    settings <- c(callr::rcmd_safe_env(), CUR_CACHE_DIR = folder)
    expect_identical(callr::r(work, libpath = c(library, .libPaths()), env = settings), c(3, 6))
    list.files(folder)
  }
  first <- entries(NULL)
  expect_length(first, 1)
  elsewhere <- withr::local_tempdir()
  file.copy(find.package("cur"), elsewhere, recursive = TRUE)
  expect_identical(entries(elsewhere), first)
})

test_that("the cache in memory is bounded", {
  local_empty_cache()
  for (i in 1:5) remember_entry(letters[[i]], raw(cache_memory_limit / 3))
  expect_lt(length(kernel_cache$entries), 3)
  forget_compiled_kernels()
})

test_that("a changed header or option is noticed", {
  local_empty_cache()
  folder <- local_sources(
    k.cu = '#include "outer.h"\n__global__ void k(int* out) { *out = VALUE + MORE; }',
    outer.h = '#include "inner.h"', inner.h = "#define VALUE 1"
  )
  value <- function(more) stored_by(cuda_kernel(file = file.path(folder, "k.cu"), options = more))
  expect_equal(value("-DMORE=10"), 11L)
  writeLines("#define VALUE 2", file.path(folder, "inner.h"))
  expect_equal(value("-DMORE=10"), 12L)
  expect_equal(value("-DMORE=20"), 22L)
})

test_that("processes share a cache safely, and a later one needs no compiler", {
  folder <- local_empty_cache()
  work <- function(source, folder) {
    options(cur.cache_dir = folder)
    x <- cur::to_device(1:3, "float")
    cur::cuda_kernel(source)(x, 2, 3, .n = 3)
    cur::to_host(x)
  }
  workers <- lapply(1:3, function(i) callr::r_bg(work, list(scale_source, folder)))
  for (worker in workers) {
    worker$wait()
    expect_equal(worker$get_result(), c(2, 4, 6))
  }
  # The kernel, and the byte code of its function.
  expect_length(list.files(folder), 2)
  target <- device_target(cudaGetDevice())
  cached <- cached_compilation(list(kernel_program(scale_source), target), compile = stop)
  expect_equal(cached$name, "scale")
})

check_no_leaks()

test_that("under R CMD check, nothing is written to the user's cache", {
  home <- withr::local_tempdir()
  written <- function(package) {
    variables <- c(R_USER_CACHE_DIR = home, CUR_CACHE_DIR = "", `_R_CHECK_PACKAGE_NAME_` = package)
    in_new_session(env = variables, function() {
      cuda_kernel("__global__ void k() {}")
      cumsum(as_cuda(1:3) * 2)
      cur:::native(cur:::C_compiling_finish)
    })
    length(dir(home, recursive = TRUE))
  }
  expect_identical(written("another"), 0L)
  expect_gt(written(""), 0L)
})
