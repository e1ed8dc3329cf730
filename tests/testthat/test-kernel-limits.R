# A GPU's limits, which hold on the CPU device too.

expect_bound <- function(bound, source, ...) {
  k <- cuda_kernel(source, ...)
  out <- int_cuda(1)
  k(out, .grid = 1, .block = bound)
  k(out, .n = 5000)
  expect_identical(to_host(out), 1L)
  allows <- paste0("allows ", bound, "[.]")
  expect_cur_error(k(out, .grid = 1, .block = c(bound %/% 2 + 1, 2)), "argument", allows)
}

test_that("a block past __launch_bounds__ is refused, however the bound is written", {
  expect_bound(64, "__global__ void __launch_bounds__(64) k(int* out) { *out = 1; }")
  expect_bound(48, options = "-DWARPS=3", "
    #define BOUNDED __launch_bounds__((WARPS << 4), 2)
    extern \"C\" BOUNDED __global__ void k(int* out) { *out = 1; }")
  expect_bound(96, "
    constexpr int size = 32;
    namespace a { namespace b {
      const int size = 96;
      __global__ void __launch_bounds__(size > 64 ? size : 1) k(int*);
    } }
    __global__ void a::b::k(int* out) { *out = 1; }")
})

test_that("each kernel and each instance of a template has its own bound", {
  source <- "
    template <class T, int N> struct Tile { static constexpr int threads = N * sizeof(T); };
    template <class T, int N = (3 > 2 ? 8 : 1)> __global__ void k(int*);
    template <class U, int M>
    __global__ void __launch_bounds__(Tile<U, M>::threads, 1) k(int* out) { *out = 1; }
    template __global__ void k<char, 32>(int*);
    template <> __global__ void __launch_bounds__(200) k<int, 1>(int* out) { *out = 1; }
    __global__ void free_of_bounds(int* out) { *out = 1; }"
  expect_bound(128, source, name = "k<float, 32>")
  expect_bound(64, source, name = "k<double>")
  expect_bound(200, source, name = "k<int, 1>")
  expect_bound(1024, source, name = "free_of_bounds")
})

test_that("static shared memory ends at 48 KiB, counted over what the kernel calls", {
  source <- "
    __shared__ double outer[1024];
    template <int N> __device__ int helper(int* x) {
      __shared__ char part[N];
      part[x[0]] = 1;
      __syncthreads();
      return part[x[1]];
    }
    template <int N> __global__ void k(int* x) {
      __shared__ float inner[2048];
      inner[x[0]] = outer[x[0]] = 1;
      __syncthreads();
      x[2] = helper<N>(x) + inner[x[1]] + outer[x[1]];
    }
    __global__ void other(int* x) { x[2] = helper<40000>(x); }"
  expect_output(print(cuda_kernel(source, name = "k<32768>")), " 49152 bytes of static")
  for (target in list(cpu_target(), gpu_target(arch = 80))) {
    expect_cur_error(compile_for(target, source, name = "k<32769>"), "compile", "shared")
    expect_cur_error(compile_for(target, "__global__ void k(double* x) {
      __shared__ double tile[10000];
      tile[threadIdx.x] = x[0];
      x[1] = tile[threadIdx.x] + tile[threadIdx.x];
    }"), "compile", "shared")
  }
})

test_that("static and dynamic shared memory share one limit", {
  k <- cuda_kernel("
    extern __shared__ int more[];
    __global__ void k(int* x) {
      __shared__ int fixed[4096];
      extern __shared__ float same[];
      fixed[x[0]] = more[x[0]] = 2;
      __syncthreads();
      x[0] = fixed[x[1]] + more[x[1]] + (same[x[1]] != 0 || x[1] == 0);
    }")
  room <- cudaGetDeviceProperties(cudaGetDevice())$sharedMemPerBlockOptin - 16384
  x <- int_cuda(2)
  k(x, .grid = 1, .block = 1, .shared = room)
  expect_identical(to_host(x), c(5L, 0L))
  expect_cur_error(k(x, .grid = 1, .block = 1, .shared = room + 1), "argument", "has room for")
})

test_that("parameters end at 32,764 bytes, padding included", {
  source <- "
    template <int N> struct Bytes { char bytes[N]; };
    template <int N> __global__ void k(char first, double second, Bytes<N> rest) {}"
  largest <- compile_for(cpu_target(), source, name = "k<32748>")
  expect_identical(largest$parameters$size, c(1L, 8L, 32748L))
  for (target in list(cpu_target(), gpu_target(arch = 80))) {
    for (name in c("k<32749>", "k<100001>")) {
      expect_cur_error(compile_for(target, source, name = name), "compile", "parameter")
    }
  }
})

check_no_leaks()
