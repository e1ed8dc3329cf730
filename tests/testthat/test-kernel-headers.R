# NVIDIA's headers, and kernels that only a GPU can run.

header_kernels <- list(
  cuda_fp16.h = "
    __global__ void k(int* out) {
      *out = __half2int_rn(__hmul(__float2half(6), __float2half(7)));
    }",
  "cub/cub.cuh" = "
    __global__ void k(int* out) {
      using Reduce = cub::BlockReduce<int, 64>;
      __shared__ Reduce::TempStorage room;
      int total = Reduce(room).Sum(threadIdx.x < 42);
      if (threadIdx.x == 0) *out = total;
    }",
  "thrust/complex.h" = "
    __global__ void k(int* out) {
      thrust::complex<double> z(3, 4);
      *out = (z * thrust::conj(z)).real() + 17;
    }",
  "cuda/std/atomic" = "
    __global__ void k(int* out) { *out = cuda::std::atomic<int>(41).load() + 1; }",
  "thrust/functional.h" = "__global__ void k(int* out) { *out = thrust::plus<int>()(40, 2); }",
  curand_kernel.h = "
    __global__ void k(int* out) {
      curandState state;
      curand_init(1, 0, 0, &state);
      float u = curand_uniform(&state);
      *out = u > 0 && u <= 1 ? 42 : 0;
    }"
)

expect_gpu_only <- function(kernel) {
  out <- int_cuda(1)
  if (on_gpu()) {
    kernel(out, .grid = 1, .block = 64)
    expect_identical(to_host(out), 42L)
  } else {
    expect_output(print(kernel), "Only a GPU")
    expect_cur_error(kernel(out, .grid = 1, .block = 64), "unsupported", "GPU")
  }
}

test_that("NVIDIA's headers work where they are installed, and otherwise the error gets them", {
  nvrtc <- require_nvrtc(gpu_target())
  folders <- nvidia_header_folders(nvrtc)
  for (header in names(header_kernels)) {
    source <- c(sprintf("#include <%s>", header), header_kernels[[header]])
    if (header %in% c("cub/cub.cuh", "thrust/functional.h") && nvrtc$major == 11) {
      expect_cur_error(cuda_kernel(source), "compile", "(CUB|Thrust) needs NVRTC 12.*cuda_install")
    } else if (any(file.exists(file.path(folders, header)))) {
      expect_gpu_only(cuda_kernel(source))
      expect_gpu_only(
        cuda_kernel(c(
          "#include <array>", source, "#include <iostream>", "int main() { std::cout << 1; }"
        ))
      )
    } else {
      expect_cur_error(cuda_kernel(source), "compile", 'cuda_install[(]"headers"')
    }
  }
})

test_that("a header that needs a later NVRTC says so, and <features.h> is there", {
  folder <- withr::local_tempdir()
  dir.create(file.path(folder, "cuda", "std"), recursive = TRUE)
  dir.create(file.path(folder, "thrust"))
  # As NVIDIA's own do in CUDA 11.
  writeLines(
    c(
      "#ifdef __linux__", "#include <features.h>", "#endif", "#include <cuda/std/cstdint>",
      "namespace cuda { enum { answer = 42 }; }"
    ),
    file.path(folder, "cuda", "std", "answer")
  )
  writeLines("#pragma once\ntypedef int int_fast32_t;", file.path(folder, "cuda", "std", "cstdint"))
  writeLines("#include <memory>", file.path(folder, "thrust", "pair.h"))
  compile <- function(header, value) {
    compile_for(checking_target(), options = paste0("-I", folder), c(
      sprintf("#include <%s>", c(header, "iostream")),
      sprintf("__global__ void k(int* out) { *out = %s; }", value), "int main() { std::cout << 1; }"
    ))
  }
  expect_identical(compile("cuda/std/answer", "int_fast32_t(cuda::answer)")$name, "k")
  error <- expect_cur_error(compile("thrust/pair.h", "thrust::x"), "unsupported", "Thrust.*NVRTC")
  expect_no_match(conditionMessage(error), "with -I")
})

test_that("a name that no -I would bring gets other advice", {
  said <- function(header, value) {
    source <- sprintf(
      "#include <%s>\n__global__ void k(int* out) { *out = %s; }\nint main() {}", header, value
    )
    conditionMessage(expect_cur_error(cuda_kernel(source), "compile"))
  }
  expect_match(said("thrust/transform.h", "thrust::plus<int>()(1, 2)"), "<thrust/functional.h>")
  expect_match(said("iostream", "std::rotl(1, 2)"), "<cuda/std/...>", fixed = TRUE)
  expect_match(said("elsewhere.h", "helper()"), "with -I")
})

test_that("headers are found in the wheels of a suitable version", {
  withr::local_envvar(R_USER_DATA_DIR = withr::local_tempdir())
  folder <- file.path(installed_folder(), "headers-12.4", "nvidia", "cuda_runtime", "include")
  dir.create(folder, recursive = TRUE)
  is_found <- function(major, minor) {
    nvrtc <- list(path = "/nowhere/lib/nvrtc", major = major, minor = minor)
    normalizePath(folder) %in% nvidia_header_folders(nvrtc)
  }
  writeLines("#define CUDART_VERSION  12040", file.path(folder, "cuda_runtime_api.h"))
  expect_identical(mapply(is_found, c(11, 12, 12, 13), c(8, 1, 9, 0)), c(FALSE, FALSE, TRUE, FALSE))
})

test_that("a kernel that only a GPU can run is made and checked on any machine", {
  source <- '__global__ void k(int* out) { asm("mov.u32 %0, 42;" : "=r"(*out)); }'
  expect_gpu_only(cuda_kernel(source))
  expect_gpu_only(cuda_module(source)$k)
  expect_match(kernel_source(cuda_kernel(source), "ptx"), "42")
  expect_cur_error(cuda_kernel(sub("mov", "nonsense", source)), "compile", "nonsense")
  expect_gpu_only(cuda_kernel("__global__ void k(int* out) { *out = __CUDA_ARCH__ ? 42 : 0; }"))
  beside <- c(source, "__global__ void plain(int* out) { *out = 1; }")
  expect_identical(stored_by(cuda_kernel(beside, name = "plain")), 1L)
})

test_that("textures and launches from a kernel are refused by name", {
  refused <- c(
    texture = "__global__ void k(cudaTextureObject_t t, float* x) { *x = tex1D<float>(t, 0); }",
    texture = "texture<float> t; __global__ void k(float* x) { *x = tex1D(t, 0); } int main() {}",
    "dynamic parallelism" = "__global__ void k(int n) { if (n) k<<<1, 1>>>(n - 1); }"
  )
  for (target in both_targets()) {
    for (i in seq_along(refused)) {
      expect_cur_error(compile_for(target, refused[[i]]), "unsupported", names(refused)[[i]])
    }
  }
})

check_no_leaks()
