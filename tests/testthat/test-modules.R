tally_source <- "
  __constant__ double weight[2] = {1, 1};
  __device__ int calls = 10, spare[2][3];
  static __device__ float4 corner;
  __device__ const int primes[] = {2, 3, 5};
  __device__ struct Pair { short a, b; } pair = {1, 2};
  __managed__ double2 root;
  namespace inner {
  __device__ __managed__ long long big;
  __global__ void grow() { big += 1LL << 40; }
  }
  __global__ void scale(double* x) { x[threadIdx.x] *= weight[threadIdx.x]; atomicAdd(&calls, 1); }
  __global__ void __launch_bounds__(64) count(int* out) {
    __shared__ int staged[100];
    staged[threadIdx.x] = calls + corner.w;
    __syncthreads();
    *out = staged[blockDim.x - 1];
  }
  template <class T> __global__ void weigh(T* x) { *x += weight[1]; calls += 100; }"

once <- function(kernel, ...) kernel(..., .grid = 1, .block = 1)

test_that("a module's kernels share its variables with each other and with R", {
  m <- cuda_module(tally_source)
  expect_setequal(names(m), c(
    "scale", "count", "weigh", "inner::grow", "weight", "calls", "spare", "corner", "primes",
    "pair", "root", "inner::big"
  ))
  expect_output(print(m), "kernels: inner::grow, scale")
  cudaMemcpyToSymbol(m$weight, c(10, 100))
  x <- to_device(c(1, 2))
  m$scale(x, .grid = 1, .block = 2)
  expect_identical(to_host(x), c(10, 200))
  m$corner[4] <- 1000
  expect_identical(stored_by(m$count), 1012L)
  once(m$grow)
  expect_identical(to_host(m[["inner::big"]]), 2^40)
  expect_identical(to_host(cuda_module(tally_source)$calls), 10L)
})

test_that("a variable is a buffer of its own type, whole or in part", {
  m <- cuda_module(tally_source)
  m$spare <- 1:6
  cudaMemcpyToSymbol(m$spare, to_device(7:9), count = 2, offset = 3)
  tail <- alias <- integer(3)
  cudaMemcpyFromSymbol(tail, m$spare, offset = 3)
  expect_identical(list(tail, alias), list(c(7L, 8L, 6L), integer(3)))
  expect_identical(sum(m$spare), 27L)
  m$root <- 2i
  expect_identical(to_host(m$root), 2i)
  expect_identical(to_host(m$pair), as.raw(c(1, 0, 2, 0)))
  expect_identical(to_host(m$primes), c(2L, 3L, 5L))
  calls <- m$calls
  rm(m)
  gc()
  expect_identical(to_host(calls), 10L)
})

test_that("a misuse of a module is refused, and changes nothing", {
  m <- cuda_module(tally_source)
  expect_cur_error(m$wieght, "argument", '"weight"')
  expect_cur_error(m$weigh, "argument", "weigh<float>")
  for (bad in list(NA, NULL, "", 99, c("a", "b"))) expect_cur_error(m[[bad]], "argument")
  expect_cur_error(cudaMemcpyToSymbol(m$weight, 1:3), "argument", "`symbol` has room for 2")
  expect_cur_error(cudaMemcpyToSymbol("weight", 1), "argument", "m[$]name")
  expect_cur_error(cudaMemcpyToSymbol(to_device(m$weight), 1), "argument", "m[$]name")
  expect_cur_error(cudaMemcpyToSymbol(m$primes, 1L), "argument", "const")
  expect_cur_error(m$primes[1] <- 1L, "argument", "const")
  expect_cur_error(cudaMemcpyToSymbol(m$pair, 1:2), "argument", "raw vector")
  expect_cur_error(m$scale <- 1, "argument")
  expect_cur_error(cudaFree(m$calls), "argument", "cannot be freed")
  expect_cur_error(cuda_export(m$count, tempfile(), int_cuda(1), .n = 1), "unsupported")
  expect_identical(to_host(m$weight), c(1, 1))
})

test_that("a template's instance shares the variables too, in a graph as well", {
  m <- cuda_module(tally_source)
  x <- to_device(1, "float")
  weigh <- m[["weigh<float>"]]
  graph <- cuda_capture(once(weigh, x))
  m$weight <- c(0, 5)
  once(weigh, x)
  cudaGraphLaunch(graph)
  expect_identical(to_host(x), 11)
  expect_identical(stored_by(m$count), 210L)
  once(m[["weigh<int>"]], m$calls)
  expect_identical(to_host(m$calls), 315L)
})

test_that("a module lists its members, and its copies take CUDA's `kind`", {
  m <- cuda_module("__device__ int n[2]; __global__ void k(int* out) { *out = n[1]; }")
  expect_identical(vapply(m, is.function, NA), c(k = TRUE, n = FALSE))
  cudaMemcpyToSymbol(m$n, 42, 1, 1, "cudaMemcpyHostToDevice")
  expect_identical(stored_by(m["k"]$k), 42L)
  expect_identical(cudaMemcpyFromSymbol(0L, m$n, 1, 1, "cudaMemcpyDeviceToHost"), 42L)
})

test_that("a kernel that is only declared is not listed, and is refused by name", {
  code <- "__global__ void elsewhere(int* x);\n__global__ void here(int* x) { *x = 1; }"
  expect_identical(names(cuda_module(code)), "here")
  expect_s3_class(cuda_kernel(code), "cuda_kernel")
  expect_cur_error(cuda_kernel(code, name = "elsewhere"), "argument", "only declared")
})

test_that("a class's own operator delete is host code, and <cstdint> has its limits", {
  m <- cuda_module("
    #include <cstdint>
    struct Owned {
      Owned(const Owned&) = delete;
      void operator delete(void* p) { cudaFree(p); }
      void operator delete[](void* p) { cudaFree(p); }
      int v;
    };
    __global__ void k(Owned* it) { it->v += (UINTPTR_MAX >> 60) + INT_LEAST8_MIN + UINTMAX_C(1); }
    int main() {}")
  cell <- to_device(200L)
  m$k(cell, .grid = 1, .block = 1)
  expect_identical(to_host(cell), 88L)
})

test_that("text that is not CUDA does not make an empty module", {
  expect_cur_error(cuda_module("oops"), "compile", "oops")
  expect_cur_error(cuda_module("my files/A.CU"), "argument", "looks like a path")
})

test_that("a module loads without the kernels that its device does not support", {
  source <- '
    texture<float, 1> image, unused;
    __constant__ int answer;
    __device__ float fetch() { return tex1Dfetch(image, 0); }
    namespace old { __global__ void sample(float* x) { *x = fetch(); } }
    template <class T> __global__ void read(cudaTextureObject_t from, T* x) {}
    __global__ void tell(int* out) { *out = answer; }
    __global__ void parent(int* out) { tell<<<1, 1>>>(out); }
    __global__ void lane(int* out) { asm("mov.u32 %0, %%laneid;" : "=r"(*out)); }'
  m <- unserialize(serialize(cuda_module(source), NULL))
  expect_setequal(names(m), c("old::sample", "read", "tell", "parent", "lane", "answer"))
  m$answer <- 42L
  expect_identical(stored_by(m$tell), 42L)
  expect_cur_error(m$sample, "unsupported", "texture")
  expect_cur_error(m[["read<float>"]], "unsupported", "texture")
  expect_cur_error(m$parent, "unsupported", "dynamic parallelism")
  expect_output(print(m$lane), if (on_gpu()) "registers" else "Only a GPU")
  for_gpu <- compile_program(module_state(m)$program, gpu_target())
  expect_setequal(vapply(for_gpu$members, `[[`, "", "name"), c("tell", "lane"))

  expect_cur_error(cuda_module(sub("= answer", "= anser", source)), "compile", "anser")
  only <- "__global__ void k(cudaTextureObject_t from) {}"
  expect_cur_error(cuda_module(only), "unsupported", "texture")
})

test_that("each kernel of a module has its own limits", {
  m <- cuda_module(tally_source)
  limits <- function(k) cudaFuncGetAttributes(k)[c("maxThreadsPerBlock", "sharedSizeBytes")]
  expect_equal(unname(unlist(c(limits(m$count), limits(m$scale)))), c(64, 400, 1024, 0))
  expect_cur_error(m$count(int_cuda(1), .grid = 1, .block = 65), "argument", "allows 64")
})

test_that("a kernel outside a module is refused a constant that nothing can set", {
  source <- "
    __constant__ int unset;
    __constant__ int given = 7;
    __global__ void one(int* out) { *out = unset; }
    __global__ void two(int* out) { *out = given; }"
  expect_cur_error(cuda_kernel(source, name = "one"), "argument", "`unset`.*cuda_module")
  expect_no_warning(cuda_kernel(source, name = "two"))
})

test_that("NVRTC finds the same variables, also behind macros", {
  source <- c("#define GLOBAL(type) __device__ type", "GLOBAL(unsigned) seen;", tally_source)
  found <- lapply(both_targets(), function(target) {
    compile_program(c(kernel_program(source), module = TRUE), target)$variables
  })
  fields <- c("name", "type", "const", "constant")
  expect_identical(found$gpu[fields], found$cpu[fields])
  expect_identical(found$gpu$symbol[found$gpu$managed], c("root", "_ZN5inner3bigE"))
  expect_identical(found$gpu$type[1:3], c("int", "double", "int"))
})

test_that("a restored module starts with the values that it had, and still shares", {
  m <- cuda_module(tally_source)
  m$calls <- 99
  saved <- withr::local_tempfile()
  saveRDS(list(m = m, count = m$count), saved)
  seen <- in_new_session(saved, fn = function(saved) {
    restored <- readRDS(saved)
    count <- function() {
      out <- int_cuda(1)
      restored$count(out, .grid = 1, .block = 1)
      to_host(out)
    }
    first <- count()
    restored$m$calls <- 5
    second <- count()
    cudaDeviceReset()
    restored$m$calls[1] <- restored$m$calls[1] + 1
    c(first, second, count())
  })
  expect_identical(seen, c(99L, 5L, 100L))
})

test_that("a module keeps its values through two trips, and one that held an address refuses", {
  trip <- function(x) unserialize(serialize(x, NULL))
  m <- cuda_module("
    __constant__ double w[2];
    __device__ double* place;
    __global__ void read(double* x) { *x = w[1]; }
    __global__ void point(double* x) { place = x; }")
  m$w <- c(4, 5)
  x <- double_cuda(1)
  once <- trip(trip(m))
  once$w[2] <- once$w[2] + 1
  trip(once$read)(x, .grid = 1, .block = 1)
  expect_identical(list(to_host(x), to_host(m$w)), list(6, c(4, 5)))
  m$point(x, .grid = 1, .block = 1)
  expect_cur_error(trip(m)$read(x, .n = 1), "handle", "`place` held an address")
})

test_that("a module saved in version 1 still runs, and a later one is refused", {
  m <- readRDS(test_path("fixtures", "module-v1.rds"))
  m$base <- 40
  expect_identical(stored_by(m$answer), 42L)
  later <- structure(list(version = 3L), class = "cuda_module")
  expect_cur_error(later$answer, "unsupported", "later version")
})

check_no_leaks()
