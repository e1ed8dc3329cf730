test_that("a pointer to a packed type warns of each buffer that cannot be meant", {
  types <- c("int", "float", "double", "int64", "logical", "raw")
  silent <- list(
    "float2*" = "float", "const pair*" = "float", "volatile int4*" = c("int", "logical"),
    "uint3*" = c("int", "logical"), "double2 (*)[2]" = "double", "ulonglong2*" = "int64",
    "float**" = "int64", "short*" = NULL, "ushort2*" = NULL, "uchar4*" = NULL,
    "void*" = types, "Mine*" = types
  )
  k <- cuda_kernel(c(
    "typedef float2 pair; struct Mine { float a; int b; };",
    sprintf("__global__ void k(%s) {}", toString(names(silent)))
  ))
  bytes <- rep(list(cudaMalloc(64, "raw")), length(silent))
  for (type in types) {
    for (i in seq_along(silent)) {
      launch <- function() do.call(k, c(replace(bytes, i, list(cudaMalloc(64, type))), .n = 1))
      if (type %in% c("raw", silent[[i]])) {
        expect_no_warning(launch())
      } else {
        expect_cur_error(launch(), "argument", sprintf('`arg%d`.*"%s" buffer', i, type))
      }
    }
  }
})

test_that("an R vector is held to the same rule, and a refused kernel does not run", {
  k <- cuda_kernel("__global__ void k(const double2* x, const short* s, double* out) {
    *out += x->x + x->y + *s;
  }")
  out <- double_cuda(1)
  launch <- function(x, s) k(x, s, out, .grid = 1, .block = 1)
  expect_no_warning(launch(c(1, 2), as.raw(c(4, 0))))
  expect_cur_error(launch(integer(4), raw(2)), "argument", '`x`.*to_device.x, "double"')
  expect_cur_error(launch(c(10, 20), 0L), "argument", "`s`.*raw")
  expect_identical(to_host(out), 7)
})

test_that("both compilers see vector types through templates, and pass them by value as bytes", {
  source <- "template <class T> __global__ void k(const T* a, T b, double4* c, char2* d) {}"
  for (target in both_targets()) {
    parameters <- compile_for(target, source, name = "k<float4>")$parameters
    expect_identical(parameters$type, c("packed f32", "other", "packed f64", "packed i8"))
    expect_identical(parameters$declared, c("const T*", "T", "double4*", "char2*"))
  }
})

test_that("NVIDIA's half-precision types are packed", {
  # What cuda_fp16.h declares. NVRTC can be installed without it.
  source <- "#define __CUDA_FP16_TYPES_EXIST__
    struct __half { unsigned short bits; };
    struct __half2 { __half x, y; };
    __global__ void k(const __half* a, __half2* b) {}"
  expect_identical(compile_for(gpu_target(), source)$parameters$type, rep("packed f16", 2))
})

check_no_leaks()
