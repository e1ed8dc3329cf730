# What the CPU device implements of CUDA. On a GPU the same expectations check the reference.

test_that("every thread of a 3-D grid runs once, with its own indices", {
  indices <- cuda_kernel("
    __global__ void indices(int* out) {
      int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
      int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
      out[block * blockDim.x * blockDim.y * blockDim.z + thread] += threadIdx.x + 10 * threadIdx.y +
        100 * threadIdx.z + 1000 * blockIdx.x + 10000 * blockIdx.y + 100000 * blockIdx.z;
    }")
  all <- expand.grid(0:3, 0:1, 0:2, 0:4, 0:6, 0:2)
  out <- int_cuda(nrow(all))
  indices(out, .grid = c(5, 7, 3), .block = c(4, 2, 3))
  expect_equal(to_host(out), as.integer(as.matrix(all) %*% 10^(0:5)))
})

test_that("static shared memory and barriers multiply matrices in tiles", {
  multiply <- cuda_kernel(options = "-DTILE=8", "
    __global__ void multiply(const double* a, const double* b, double* c, int n) {
      __shared__ double left[TILE][TILE], right[TILE][TILE];
      int x = threadIdx.x, y = threadIdx.y;
      int row = blockIdx.x * TILE + x, col = blockIdx.y * TILE + y;
      double sum = 0;
      for (int at = 0; at < n; at += TILE) {
        left[x][y] = row < n && at + y < n ? a[row + (at + y) * n] : 0;
        right[x][y] = col < n && at + x < n ? b[at + x + col * n] : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += left[x][k] * right[k][y];
        __syncthreads();
      }
      if (row < n && col < n) c[row + col * n] = sum;
    }")
  withr::local_seed(1)
  a <- matrix(rnorm(37^2), 37)
  b <- matrix(rnorm(37^2), 37)
  product <- double_cuda(37, 37)
  multiply(a, b, product, 37, .n = c(37, 37), .block = c(8, 8))
  expect_equal(to_host(product), a %*% b, tolerance = 1e-13)
})

test_that("dynamic shared memory is one array, and locals survive a barrier at any depth", {
  reverse <- cuda_kernel("
    extern __shared__ __align__(16) unsigned char everything[];
    __device__ __noinline__ int swap(int value, int depth) {
      extern __shared__ int slots[];
      if (depth > 0) return swap(value, depth - 1) + 1;
      slots[threadIdx.x] = value;
      __syncthreads();
      return ((int*)everything)[blockDim.x - 1 - threadIdx.x];
    }
    __global__ void reverse(int* x, int stride) {
      int i = blockIdx.x * blockDim.x + threadIdx.x, locals[50];
      for (int k = 0; k < 50; k++) locals[k * stride % 50] = i + k;
      x[i] = swap(x[i], blockIdx.x) - blockIdx.x + (locals[7 * stride % 50] - i - 7);
    }")
  for (threads in c(1, 33, 1024)) {
    values <- matrix(seq_len(3 * threads), threads)
    x <- to_device(values)
    reverse(x, 3, .grid = 3, .block = threads, .shared = 4 * threads)
    expect_equal(to_host(x), values[threads:1, , drop = FALSE])
  }
})

test_that("shuffles, votes and counting barriers follow CUDA", {
  warps <- cuda_kernel("
    __global__ void warps(int* out) {
      int t = threadIdx.x, *mine = out + t, step = blockDim.x;
      mine[0 * step] = __shfl_sync(~0u, t, 3, 8);
      mine[1 * step] = __shfl_up_sync(~0u, t, 2, 16);
      mine[2 * step] = (int)__shfl_down_sync(~0u, t + 0.5, 5);
      mine[3 * step] = __shfl_xor_sync(~0u, t, 1);
      mine[4 * step] = __ballot_sync(~0u, t % 32 < 3 + t / 32);
      mine[5 * step] = 10 * __any_sync(~0u, t == 40) + __all_sync(~0u, t != 40);
      mine[6 * step] = t % 2 ? __shfl_sync(0xaaaaaaaa, t, 1) : __shfl_sync(0x55555555, t, 4);
      __syncwarp();
      mine[7 * step] = __syncthreads_count(t % 3 == 0);
      mine[8 * step] = __syncthreads_or(t == 9);
      mine[9 * step] = __syncthreads_and(t != 9);
    }")
  out <- int_cuda(64, 10)
  warps(out, .grid = 1, .block = 64)
  t <- 0:63
  expect_equal(to_host(out), cbind(
    t %/% 8 * 8 + 3, ifelse(t %% 16 >= 2, t - 2, t), ifelse(t %% 32 < 27, t + 5, t), bitwXor(t, 1L),
    ifelse(t < 32, 7, 15), ifelse(t < 32, 1, 10), t %/% 32 * 32 + ifelse(t %% 2, 1, 4), 22, 1, 0
  ))
})

test_that("atomics lose no update", {
  tally <- cuda_kernel(elementwise("tally", "int* ints, double* sum, float* count, int n", "
    atomicAdd(ints, 1); atomicSub(ints + 1, 2); atomicMax(ints + 2, i); atomicMin(ints + 3, -i);
    atomicOr(ints + 4, 1 << i % 20); atomicInc((unsigned*)ints + 5, 6);
    if (atomicCAS(ints + 6, 0, 5) == 0) atomicAdd(ints + 7, 1);
    atomicAdd(sum, (double)i); atomicAdd(count, 1.0f);"))
  n <- 200000
  ints <- int_cuda(8)
  sum <- double_cuda(1)
  count <- float_cuda(1)
  tally(ints, sum, count, n, .n = n)
  expect_equal(to_host(ints), c(n, -2 * n, n - 1, 1 - n, 2^20 - 1, n %% 7, 5, 1))
  expect_identical(c(to_host(sum), to_host(count)), c(n * (n - 1) / 2, n))
})

test_that("CUDA's maths agrees with R's", {
  p <- c(1e-300, 1e-20, 1e-3, 0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 0.999)
  cases <- list(
    "normcdfinv(p)" = qnorm(p), "normcdf(-37 * p)" = pnorm(-37 * p),
    "erfcinv(p)" = -qnorm(p / 2) / sqrt(2), "erf(erfinv(p))" = p,
    "erfcx(6 * p)" = 2 * pnorm(-6 * p * sqrt(2)) * exp((6 * p)^2),
    "erfcx(1e9 + p)" = 1 / sqrt(pi) / (1e9 + p),
    "sinpi(p + 0.0)" = sinpi(pmin(p, 1 - p)), "cospi(p / 4)" = cospi(p / 4),
    "rsqrt(p)" = 1 / sqrt(p), "lgamma(p + 3)" = lgamma(p + 3), "pow(p + 1, 3)" = (p + 1)^3,
    "log1p(p) + expm1(p)" = log1p(p) + expm1(p),
    "max(p, (double)NAN) + min(i, 3)" = p + pmin(0:9, 3),
    "sizeof(sqrt(2.0f)) + abs(-p)" = 4 + p, "make_double2(1, p).y + __popc(7) + __clz(1)" = p + 34,
    "p + __mul24(0x7ffffffe, 3) + __umul24(0x1000002, 5) + umin(1, 2) * umax(1, 3)" = p + 7,
    "__longlong_as_double(__double_as_longlong(p)) + __float2int_rn(2.5f)" = p + 2
  )
  body <- sprintf("out[i + %d * n] = %s;", seq_along(cases) - 1, names(cases))
  body <- paste(c("double p = ps[i];", body), collapse = "\n")
  maths <- cuda_kernel(elementwise("maths", "const double* ps, double* out, int n", body))
  out <- double_cuda(length(p), length(cases))
  maths(p, out, length(p), .n = length(p))
  errors <- abs(to_host(out) / do.call(cbind, cases) - 1)
  expect_equal(names(cases)[!apply(errors < 3e-14, 2, all)], character())
})

test_that("what the CPU cannot run is refused, and compiles for a GPU", {
  bodies <- c(
    'asm("mov.u32 %0, %%laneid;" : "=r"(*x));', "*x = __activemask();", "*x = clock64();",
    "*x = __fadd_ru(*x, 1);", "__shared__ volatile int s[32]; s[threadIdx.x] = 1; *x = s[0];"
  )
  for (source in sprintf("__global__ void k(int* x) { %s }", bodies)) {
    expect_error(compile_for(cpu_target(), source), class = "cur_unsupported_error")
    expect_equal(compile_for(gpu_target(), source)$name, "k")
  }
  expect_error(
    compile_for(cpu_target(), "#include <cuda_fp16.h>"), "cuda_fp16.h",
    class = "cur_unsupported_error"
  )
  expect_error(
    compile_for(cpu_target(), "__global__ void k() { __syncthread(); }"),
    class = "cur_compile_error"
  )
  guarded <- c("__global__ void k(int* x) {", "#ifdef __CUDA_ARCH__", bodies, "#endif", "}")
  expect_equal(compile_for(cpu_target(), guarded)$name, "k")
})

test_that("on the CPU device, a deadlock and a failed assertion are errors", {
  outcome <- function(body) {
    callr::r(args = list(body), function(body) {
      cur::cudaSetDevice("cpu")
      kernel <- cur::cuda_kernel(paste("__global__ void k() {", body, "}"))
      kernel(.grid = 2, .block = 32)
      class(tryCatch(cur::cudaDeviceSynchronize(), error = identity))[[1]]
    })
  }
  deadlock <- "if (threadIdx.x) __syncwarp(); else __syncthreads();"
  expect_equal(outcome(deadlock), "cur_unsupported_error")
  expect_equal(outcome("__syncthreads(); assert(threadIdx.x != 5);"), "cur_fault_error")
})

check_no_leaks()
