# Tests leave the user's cache alone. Their subprocesses inherit this one, and tools/test.R names
# one for all its processes.
Sys.setenv(CUR_CACHE_DIR = Sys.getenv("CUR_TEST_CACHE_DIR", file.path(tempdir(), "kernel-cache")))

# The text of a kernel whose body runs once for each `i` below `n`.
elementwise <- function(name, parameters, body) {
  sprintf("__global__ void %s(%s) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) { %s }
  }", name, parameters, body)
}

scale_source <- elementwise("scale", "float* x, float a, int n", "x[i] *= a;")

# Writes the named texts into a folder that lasts as long as the calling test.
local_sources <- function(..., envir = parent.frame()) {
  folder <- normalizePath(withr::local_tempdir(.local_envir = envir))
  files <- list(...)
  for (name in names(files)) {
    path <- file.path(folder, name)
    dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
    writeBin(if (is.raw(files[[name]])) files[[name]] else charToRaw(files[[name]]), path)
  }
  folder
}

# The value that a kernel of the form `(int* out)` stores.
stored_by <- function(kernel) {
  out <- int_cuda(1)
  kernel(out, .grid = 1, .block = 1)
  to_host(out)
}

# Both compilers are tested on any machine, since NVRTC needs no GPU.
both_targets <- function() list(cpu = cpu_target(), gpu = gpu_target())

compile_for <- function(target, ...) compile_program(kernel_program(...), target)

# The source's kernel `k` must compile for a GPU, and store 42.
expect_answer <- function(source) {
  expect_equal(compile_for(gpu_target(), source, name = "k")$name, "k")
  expect_identical(stored_by(cuda_kernel(source, name = "k")), 42L)
}

# `value` is C++ that must come to 42, after the `statements`.
expect_beside_host <- function(declarations, value, statements = "") {
  expect_answer(c(
    declarations, "#include <iostream>",
    sprintf("__global__ void k(int* out) { %s *out = %s; }", statements, value), "int main() {}"
  ))
}
