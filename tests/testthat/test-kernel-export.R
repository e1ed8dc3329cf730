can_use_nvcc <- function() cuda_available() && !is.na(find_program("nvcc"))

# With the documented command where there are nvcc and a GPU, and else against a stand-in runtime.
build_export <- function(folder) {
  if (can_use_nvcc()) {
    return(processx::run("nvcc", c("main.cu", "-o", "main"), wd = folder))
  }
  runtime <- normalizePath(test_path("fixtures", "runtime"))
  compiler <- find_compiler()
  arguments <- c("-std=c++17", "-I", runtime, "-x", "c++", "main.cu", "-o", "main")
  processx::run(compiler$path, c(compiler$arguments, arguments), wd = folder)
}

run_export <- function(folder) {
  processx::run(file.path(folder, "main"), wd = folder, error_on_status = FALSE)
}

test_that("an export reruns the call, and notices a different result", {
  sources <- local_sources(
    "mix.cu" = '#include "lib/weight.h"
      struct Pair { int first, second; };
      namespace work { template <class T>
      __global__ void mix(T* y, const T* same, const int* x, long long* big, T d, float k,
                          int64_t offset, Pair pair, bool main, double nothing, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        y[i] += d * x[i] * weight() + k + pair.second + main;
        y[i] += same[i] * EXTRA;
        big[i] = offset + i + (nothing != nothing) + gridDim.x;
      } }',
    "lib/weight.h" = "__device__ int weight() { return 3; }"
  )
  file <- file.path(sources, "mix.cu")
  mix <- cuda_kernel(file = file, name = "mix<double>", options = "-DEXTRA=2")
  unlink(sources, recursive = TRUE)
  y <- to_device(1:1000 / 7)
  big <- to_device(numeric(1000), "int64")
  folder <- file.path(withr::local_tempdir(), "an export")
  path <- expect_invisible(cuda_export(
    mix, folder, y, y, x = 1000:1, big, d = 0.1, k = 1 / 3, bit64::as.integer64("9007199254740993"),
    writeBin(4:5, raw()), TRUE, NA, 1000, .n = 1000
  ))
  expect_equal(path, normalizePath(folder))
  expect_identical(to_host(y), 1:1000 / 7)
  expected <- readBin(file.path(folder, "expected", "y.bin"), "double", 2000)
  expect_equal(expected, 3 * (1:1000 / 7 + 0.3 * (1000:1) + 1 / 3 + 6))

  build_export(folder)
  result <- run_export(folder)
  expect_equal(result$status, 0)
  expect_match(result$stdout, "y: 1000 of 1000 elements match.*big: 1000 of 1000.*OK")

  writeBin(replace(expected, 8, expected[[8]] * (1 + 1e-8)), file.path(folder, "expected", "y.bin"))
  result <- run_export(folder)
  expect_equal(result$status, 1)
  expect_match(result$stdout, "y\\[7\\] is .*y: 999 of 1000.*FAILED")
})

test_that("an export builds with what stands in for a program's host code and headers", {
  kernel <- cuda_kernel("
    #include <signal.h>
    #ifndef SIGKILL
    #define SIGKILL 1
    #endif
    namespace app { int n; }
    __global__ void k(int* out, int n) { *out = n + SIGKILL; }
    int main() {}")
  folder <- cuda_export(kernel, withr::local_tempdir(), int_cuda(1), 33L, .n = 1)
  expect_identical(readBin(file.path(folder, "expected", "out.bin"), 0L), 42L)
  build_export(folder)
  expect_equal(run_export(folder)$status, 0)
})

test_that("an export replaces an earlier one, and nothing else", {
  scale <- cuda_kernel(scale_source)
  x <- to_device(1:4, "float")
  folder <- withr::local_tempdir()
  cuda_export(cuda_kernel("__global__ void earlier(float* y) {}"), folder, x, .n = 1)
  writeLines("mine", file.path(folder, "notes.txt"))
  cuda_export(dir = folder, k = scale, x, 2, 4, .n = 4)
  expect_setequal(
    list.files(folder, "[.](bin|txt)$", recursive = TRUE),
    c("input/x.bin", "expected/x.bin", "notes.txt")
  )
  writeLines("int main() {}", file.path(folder, "main.cu"))
  expect_cur_error(cuda_export(scale, folder, x, 2, 4, .n = 4), "argument", "may have changed")
  unlink(file.path(folder, ".checksums"))
  expect_cur_error(cuda_export(scale, folder, x, 2, 4, .n = 4), "argument", "new or empty")
  expect_equal(readLines(file.path(folder, "main.cu")), "int main() {}")
})

test_that("an export spares a file that has been changed, unless it may overwrite", {
  k <- cuda_kernel("__global__ void k(int* x) { *x = 1; }")
  folder <- withr::local_tempfile()
  export <- function(...) cuda_export(k, folder, int_cuda(1), .grid = 1, .block = 1, ...)
  export()
  for (name in c("main.cu", "kernel.cu", "input/x.bin")) {
    path <- file.path(folder, name)
    written <- file.size(path)
    cat("// mine\n", file = path, append = TRUE)
    expect_cur_error(export(), "argument", paste0(name, ".*`.overwrite = TRUE`"))
    expect_identical(file.size(path), written + 8)
    export(.overwrite = TRUE)
    expect_identical(file.size(path), written)
  }
  expect_cur_error(export(.overwrite = NA), "argument", "TRUE or FALSE")
})

test_that("a bad export is a classed error, and writes nothing", {
  scale <- cuda_kernel(scale_source)
  x <- to_device(1:4, "float")
  folder <- file.path(withr::local_tempdir(), "new")
  refused <- function(call, pattern) expect_error(call, pattern, class = "cur_argument_error")
  refused(cuda_export(), "`k`")
  refused(cuda_export(scale), "`dir`")
  refused(cuda_export(scale, folder, x, n = 4, .n = 4), "`a` is missing")
  refused(cuda_export(scale, folder, x, 2, 4, 5, .n = 4), "Too many")
  refused(cuda_export(scale, folder, 1:4, 2, 4, .n = 4), "`x`")
  refused(cuda_export(scale, folder, x, 2, 4), ".n")
  refused(cuda_export(scale, "/dev/null/below", x, 2, 4, .n = 4), "Cannot write")
  refused(cuda_export("black_scholes", folder, 100), "`strike`")
  refused(cuda_export("black_scholes", folder, 1, 1, 1, 1, 1, volatility = 1), "volatility")
  for (bad in list(NULL, NA, NA_character_, 1, sum, "", "\xff", c("a", "b"), new("externalptr"))) {
    refused(cuda_export(bad, folder, x, 2, 4, .n = 4), "`k`")
    refused(cuda_export(scale, bad, x, 2, 4, .n = 4), "`dir`")
  }
  expect_false(file.exists(folder))
})

test_that("an export inside a capture is refused, and leaves the capture whole", {
  scale <- cuda_kernel(scale_source)
  x <- to_device(1:4, "float")
  graph <- cuda_capture({
    scale(x, 2, 4, .n = 4)
    expect_cur_error(cuda_export(scale, tempfile(), x, 5, 4, .n = 4), "capture")
  })
  cudaGraphLaunch(graph)
  expect_equal(to_host(x), c(2, 4, 6, 8))
})

test_that("a built-in's source compiles by itself, to the entries of its PTX", {
  for (name in c("black_scholes", "implied_vol")) {
    entry <- paste0(name, "_f64")
    expect_match(kernel_source(name, "ptx"), paste(".entry", entry), fixed = TRUE)
    expect_equal(compile_for(gpu_target(), kernel_source(name), name = entry)$entry, entry)
  }
})

test_that("black_scholes exports its inputs and cur's prices", {
  spot <- seq(50, 150, length.out = 2051)
  folder <- withr::local_tempdir()
  calls <- list(
    list(spot, 100L, 2, 0.03, vol = 0.2, dividend = 0.01, greeks = TRUE),
    list(to_device(spot, "float"), rev(spot), spot / 99, 0.03, 0.2)
  )
  for (arguments in calls) {
    prices <- lapply(do.call(black_scholes, arguments), as.double)
    do.call(cuda_export, c(list("black_scholes", folder), arguments))
    expect_setequal(list.files(file.path(folder, "expected")), paste0(names(prices), ".bin"))
    size <- if (is_buffer(arguments[[1]])) 4 else 8
    put <- readBin(file.path(folder, "expected/put.bin"), "double", 9999, size)
    expect_identical(put, prices$put)
    ran <- grep("^black", cuda_profile(do.call(black_scholes, arguments))$name, value = TRUE)
    expect_match(read_source(file.path(folder, "main.cu")), paste0("&::", ran[[1]], ","))
    # The kernel uses intrinsics that the stand-in runtime lacks.
    if (can_use_nvcc()) {
      build_export(folder)
      expect_match(run_export(folder)$stdout, "put: 2051 of 2051 elements match.*OK")
    }
  }
})

check_no_leaks()
