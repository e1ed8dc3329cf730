test_that("both compilers report the real parameter types", {
  source <- "
    #include <cstdint>
    typedef double real;
    using index = std::uint32_t;
    enum class Mode : short { up, down };
    struct Box { float low[3], high[3]; };
    #define IN(T) const T* __restrict__
    #define KERNEL(name) __global__ void __launch_bounds__(256, 2) name
    namespace physics { template <class T, int N>
    KERNEL(step)(IN(real) x, T* y, /* int gone, */ index n, int64_t big, bool flag, Mode mode,
    #if N_EXTRA > 1
                 Box box,
    #else
                 char never,
    #endif
                 const float (*rows)[N], void* any, volatile int* const lock, unsigned char) {}
    }"
  for (target in both_targets()) {
    compiled <- compile_for(target, source, name = "step<float, 3>", options = "-DN_EXTRA=2")
    expect_equal(compiled$name, "physics::step<float, 3>")
    expect_equal(compiled$parameters, list(
      name = c("x", "y", "n", "big", "flag", "mode", "box", "rows", "any", "lock", "arg11"),
      declared = c(
        "const double*", "float*", "unsigned int", "int64_t", "bool", "short", "Box",
        "const float*", "void*", "volatile int* const", "unsigned char"
      ),
      type = c("f64", "f32", "u32", "i64", "bool", "i16", "other", "f32", "void", "i32", "u8"),
      pointer = c(TRUE, TRUE, rep(FALSE, 5), TRUE, TRUE, TRUE, FALSE),
      const = c(TRUE, rep(FALSE, 6), TRUE, FALSE, FALSE, FALSE),
      size = c(8L, 8L, 4L, 8L, 1L, 2L, 24L, 8L, 8L, 8L, 1L)
    ))
  }
})

test_that("comments, strings, prototypes and dead code hide no kernel and add none", {
  source <- '
    // __global__ void commented(int x) {}
    #if 0
    __global__ void disabled(int x) {}
    #endif
    extern "C" __global__ void only(int*, int);
    extern "C" __global__ void only(int* out, int count) {
      if (count == \'"\') printf("__global__ void quoted(int x) { /* %d", 1\'000);
    }'
  for (target in both_targets()) {
    compiled <- compile_for(target, source)
    expect_equal(compiled$name, "only")
    expect_equal(compiled$parameters$name, c("out", "count"))
  }
})

test_that("every stand-in header compiles, whatever the user's macros are called", {
  headers <- setdiff(list.files(package_include("cur", "std")), "README")
  source <- c(sprintf("#include <%s>", headers), "
    static_assert(sizeof(std::int64_t) == 8 && UINT32_MAX + 1 == 0 && INT64_MIN < INT_MIN);
    static_assert(std::numeric_limits<short>::min() == -32768 && 1 + DBL_EPSILON > 1);
    static_assert(std::numeric_limits<T>::infinity() > FLT_MAX && N == 3);
    __global__ void k(T* x) { assert(x); *x = std::sqrt(M_PI) + NAN + offsetof(float2, y); }")
  for (target in both_targets()) {
    compiled <- compile_for(target, source, options = "-DT=float -D N=3 --use_fast_math")
    expect_equal(compiled$parameters$type, "f32")
  }
})

test_that("the stand-ins agree with NVIDIA's headers, where those are installed", {
  folders <- nvidia_header_folders(require_nvrtc(gpu_target()))
  headers <- c("cuda_fp16.h", "cooperative_groups.h", "cuda/std/cstdint", "cuda/std/limits")
  present <- Filter(function(header) any(file.exists(file.path(folders, header))), headers)
  source <- c(sprintf("#include <%s>", c("cstdint", present)), "__global__ void k(uint64_t n) {}")
  expect_equal(compile_for(gpu_target(), source)$parameters$type, "u64")
})

test_that("a source may define the fixed-width types itself", {
  for (target in both_targets()) {
    compiled <- compile_for(target, "typedef long int64_t; __global__ void k(int64_t n) {}")
    expect_equal(compiled$parameters$type, "i64")
  }
})

test_that("an unclear choice of kernel is refused with the choices", {
  two <- "__global__ void one() {} template <class T> __global__ void two(T* x) {}"
  for (target in both_targets()) {
    refused <- function(pattern, ...) {
      expect_error(compile_for(target, ...), pattern, class = "cur_argument_error")
    }
    refused('"one", "two"', two)
    refused('no single kernel called "three"', two, name = "three")
    refused("two<float>", two, name = "two")
    refused("no kernel", "__device__ int f() { return 1; }")
    expect_cur_error(compile_for(target, two, name = "two<5>"), "compile", "template arg")
    expect_length(compile_for(target, two, name = "one")$parameters$name, 0)
  }
})

test_that("a compile error gives the file, the line and the compiler's text", {
  folder <- local_sources(
    "my kernels/main.cu" = '#include "100% util.cuh"\n__global__ void k() {}\n',
    "my kernels/100% util.cuh" = '\n\nstatic_assert(1 == 2, "50%s of %n {braces}");\n'
  )
  for (target in both_targets()) {
    error <- expect_error(
      compile_for(target, file = file.path(folder, "my kernels/main.cu")),
      class = "cur_compile_error"
    )
    expect_match(conditionMessage(error), "100% util.cuh, line 3", fixed = TRUE)
    expect_match(conditionMessage(error), "50%s of %n {braces}", fixed = TRUE)
    expect_equal(error$file, file.path(folder, "my kernels/100% util.cuh"))

    error <- expect_error(
      compile_for(target, c("__global__ void k(int* x) {", "  *x = 7 % unknown;", "}")),
      class = "cur_compile_error"
    )
    expect_equal(error$line, 2L)
    expect_match(conditionMessage(error), "*x = 7 % unknown;", fixed = TRUE)

    expect_error(compile_for(target, "__global__ void k(int x {"), class = "cur_compile_error")
    expect_cur_error(compile_for(target, '#include "absent.h"'), "compile", "absent.h")
    expect_error(compile_for(target, scale_source, options = "--odd"), "odd", class = "cur_error")
  }
})

test_that("a file reads the same however an editor saved it", {
  clean <- "// caf\u00e9\n#define VALUE \\\n  7\n__global__ void k(int* out) { *out = VALUE; }\n"
  encode <- function(text, to) iconv(text, "UTF-8", to, toRaw = TRUE)[[1]]
  folder <- local_sources(
    "crlf.cu" = gsub("\n", "\r\n", clean), "cr.cu" = gsub("\n", "\r", clean),
    "bom.cu" = paste0("\ufeff", clean), "latin 1.cu" = encode(clean, "latin1"),
    "utf16.cu" = encode(paste0("\ufeff", clean), "UTF-16LE"),
    "no final newline.cu" = trimws(clean), "pasted.cu" = gsub("  ", "\u00a0 ", clean)
  )
  for (file in list.files(folder, full.names = TRUE)) {
    expect_identical(kernel_program(file = file)$text, clean, label = basename(file))
  }
  expect_equal(stored_by(cuda_kernel(file = file.path(folder, "latin 1.cu"))), 7L)
})

test_that("local headers may nest, repeat, share a name and come from -I", {
  folder <- local_sources(
    "src/main.cu" = '#include "a/util.h"\n#include "b/util.h"\n#include <extra.h>
      #include "a/util.h"\n__global__ void k(int* out) { *out = a() + b() + EXTRA; }',
    "src/a/util.h" = '#pragma once\r\n#include "../b/util.h"\r\n__device__ int a() { return 1; }',
    "src/b/util.h" = '\ufeff#ifndef B\n#define B\n#include "../a/util.h"
      __device__ int b() { return 20; }\n#endif\n',
    "other folder/extra.h" = "#define EXTRA 300"
  )
  arguments <- list(
    file = file.path(folder, "src/main.cu"), options = c("-I", file.path(folder, "other folder"))
  )
  expect_equal(stored_by(do.call(cuda_kernel, arguments)), 321L)
  for (target in both_targets()) {
    expect_equal(do.call(compile_for, c(list(target), arguments))$name, "k")
  }
})

test_that("a source past the limit is refused before any compiler runs", {
  withr::local_options(cur.nvrtc = "/nowhere")
  withr::local_envvar(PATH = "")
  large <- strrep("// padding\n", source_limit / 10)
  folder <- local_sources(large.cu = large, small.cu = '#include "large.cu"\n')
  expect_error(cuda_kernel(large), "limit of 4 MiB", class = "cur_argument_error")
  for (file in list.files(folder, full.names = TRUE)) {
    expect_error(cuda_kernel(file = file), "limit of 4 MiB", class = "cur_argument_error")
  }
})

test_that("brackets may nest up to the limit, and no further", {
  nested <- function(depth) {
    sprintf("__global__ void k(int* x) { *x = %s1%s; }", strrep("(", depth), strrep(")", depth))
  }
  for (target in both_targets()) {
    expect_cur_error(compile_for(target, nested(1e6)), "argument", "limit of 5000")
  }
  expect_equal(compile_for(gpu_target(), nested(nesting_limit - 1))$name, "k")
})

test_that("bad arguments to cuda_kernel() are classed errors", {
  refused <- function(call, pattern) expect_error(call, pattern, class = "cur_argument_error")
  folder <- local_sources(binary.cu = as.raw(c(127, 69, 0, 1)))
  refused(cuda_kernel(), "either")
  refused(cuda_kernel(scale_source, "a.cu"), "either")
  refused(cuda_kernel("kernels/scale.cu"), 'file = "kernels/scale.cu"')
  refused(cuda_kernel(file = "%s absent.cu"), "no file")
  refused(cuda_kernel(file = folder), "no file")
  refused(cuda_kernel(file = file.path(folder, "binary.cu")), "not text")
  refused(cuda_kernel(scale_source, name = "scale); int x = (1"), "`name`")
  refused(cuda_kernel(scale_source, options = "-include x.h"), "#include")
  refused(cuda_kernel(scale_source, options = "-D"), "-DNAME")
  for (bad in list(NA, NA_character_, 1, list("a"), sum, new("externalptr"), globalenv())) {
    refused(cuda_kernel(bad), "`source`")
    refused(cuda_kernel(file = bad), "`file`")
    refused(cuda_kernel(scale_source, name = bad), "`name`")
    refused(cuda_kernel(scale_source, options = bad), "`options`")
  }
  for (bad in c("", "%s%n", "\xff\xfe\xfd", "caf\xe9")) {
    expect_error(cuda_kernel(bad), class = "cur_error")
    expect_error(cuda_kernel(file = bad), class = "cur_error")
    expect_error(cuda_kernel(scale_source, name = bad), class = "cur_error")
  }
})

test_that("each device needs only its own compiler", {
  withr::with_options(list(cur.nvrtc = "/nowhere"), {
    expect_equal(compile_for(cpu_target(), "__global__ void without_nvrtc() {}")$entry, "cur_entry")
  })
  target <- gpu_target()
  withr::local_envvar(PATH = "", VIRTUAL_ENV = "")
  target$nvrtc <- nvrtc_status()$path
  expect_match(compile_for(target, "__global__ void without_gcc() {}")$ptx, "without_gcc")
})

check_no_leaks()
