test_that("a whole program loads, with what its kernels use and no more", {
  folder <- local_sources(main.cu = r"---(
    #include <iostream>
    #include <vector>
    #include <cusparse.h>
    #include <curand_kernel.h>
    #include "helper_missing.h"
    #include "common.h"
    using namespace std;
    using namespace std::chrono;
    using namespace cv::cuda;
    using std::vector;
    #define DEFINE_ADD(T) __device__ T add_##T(T a, T b) { return a + b; }
    #define CALL(name, T) name##_##T
    DEFINE_ADD(int)
    static vector<float> results(100);
    const char* title = "}";
    __device__ int twice_int(int x) { return 2 * x; }
    namespace geometry {
    template <int N = (1 > 0)> struct Box {
      int side;
      HD Box(int side) : side{side} {}
      Box(const string& text) : side{stoi(text)} { cout << '{'; }
     public:
      HD int area() const { return side * side * N; }
      friend ostream& operator<<(ostream& to, const Box& box) { return to << box.side; }
    };
    HD inline int operator+(Box<> a, int b) { return a.area() + b; }
    struct Timer { cudaEvent_t start; } timer;
    }
    constexpr int plus_small(int n) { return n + SMALL; }
    int größe(FILE* é) { return 0; }
    __device__ const int table[] = {
    #include "table.inc"
    };
    #ifdef WIDE
    void report(long n) {
    #else
    void report(int n) {
    #endif
      #define LATE 1000
      #pragma omp parallel for
      for (;;) cout << R"x(" } __global__ void no() {)x" << n; // }
    }
    #if 0
    it's { never read
    #endif
    __global__ void sum(uint* α, int results) {
      *α = geometry::Box<>(3) + CALL(add, int)(plus_small(1), CALL(twice, int)(table[1]));
      *α += LATE + results;
    }
    __global__ void sample(cudaTextureObject_t texture, curandState* state) {}
    int main(int argc, char** argv) try { sum<<<1, 1>>>(0, 0); } catch (...) { return 1; }
  )---", common.h = '
    #include <stdio.h>
    #include <sys/time.h>
    #define HD __host__ __device__
    enum { SMALL = 1 << 2, LARGE };
    typedef struct { FILE* log; } Settings;
    extern "C" { inline void check(cudaError_t code) { if (code) exit(1); } }
  ', table.inc = "10, 20")
  file <- file.path(folder, "main.cu")
  for_gpu <- compile_for(gpu_target(), file = file, name = "sum")
  expect_equal(for_gpu$parameters$name, c("\u03b1", "results"))
  out <- int_cuda(1)
  sum <- cuda_kernel(file = file, name = "sum")
  sum(out, 10000, .grid = 1, .block = 1)
  expect_identical(to_host(out), 9L + 5L + 40L + 1000L + 10000L)
  expect_match(kernel_source(sum), "int main")
  export <- cuda_export(sum, file.path(folder, "export"), out, 0, .grid = 1, .block = 1)
  expect_no_match(readLines(file.path(export, "kernel.cu")), "main|iostream")
})

test_that("host code is left out of a source that has no main()", {
  source <- "
    void check(cudaError_t code) { if (code) exit(1); }
    __global__ void k(int* out) { *out = 3; }"
  for (target in both_targets()) expect_equal(compile_for(target, source)$name, "k")
})

test_that("a macro may hold members, namespaces, or a kernel together with its launcher", {
  source <- r"(
    #define FIELDS(T) T a; T b;
    #define DEFINE(name, value)                                      \
      __global__ void name##_kernel(int* out) { *out = Pair{1, value}.b; } \
      void name(int* out) { puts(#name "\n");                        \
        name##_kernel<<<1, 1>>>(out); }
    #define BEGIN namespace a { namespace b {
    #define END } }
    BEGIN
    template <class T = int> struct Holder { FIELDS(T) };
    template <> struct Holder<std::string> {};
    typedef Holder<> Pair;
    END
    using namespace a::b;
    const std::string out = "unrelated";
    TEST_CASE("one") { first(nullptr); }
    DEFINE(first, 7)
    DEFINE(second, 8)
  )"
  for (target in both_targets()) {
    expect_equal(compile_for(target, source, name = "first_kernel")$name, "first_kernel")
  }
  expect_identical(stored_by(cuda_kernel(source, name = "second_kernel")), 8L)
})

test_that("an error has the file's own line, and says what was left out", {
  program <- function(body) {
    c(
      "#include <mystery.h>", "int main() {", "  k<<<1, 1>>>(0);", "}",
      "int helper() { return 1; }", "int counter;", "__global__ void k(int* out) {", body, "}"
    )
  }
  for (target in both_targets()) {
    refused <- function(body, pattern) {
      expect_cur_error(compile_for(target, program(body)), "compile", pattern)
    }
    expect_identical(refused("*out = helper();", "`helper` .<source>, line 5. is host")$line, 8L)
    refused("*out = counter;", "`counter` .* left out")
    refused("*out = mystery();", "left out.*<mystery.h>")
    expect_identical(refused("*out = (1;", "bracket at <source>, line 8")$line, 8L)
  }
})

# Both compilers take the source, and its kernel `k` stores 42.
test_that("a kernel's variables may be named as the host's types and constants are", {
  host <- c(
    "#include <vector>", "using std::swap;", 'const int n = atoi(getenv("N"));',
    "struct data { vector<int> all; };", "int main() {}"
  )
  source <- c(host, "__global__ void k(int* out) { int n = 40, data = 1, swap = 1;
    *out = n + data + swap; }")
  expect_answer(source)
  export <- cuda_export(
    cuda_kernel(source), withr::local_tempdir(), int_cuda(1), .grid = 1, .block = 1
  )
  expect_no_match(readLines(file.path(export, "kernel.cu")), "getenv|vector")
  for (target in both_targets()) {
    typo <- sub("+ swap", "+ swop", source, fixed = TRUE)
    expect_identical(expect_cur_error(compile_for(target, typo), "compile", "swop")$line, 7L)
    needs_n <- c(host, "__global__ void k(int* out) { *out = n; }")
    expect_identical(expect_cur_error(compile_for(target, needs_n), "compile", "getenv")$line, 3L)
  }
})

test_that("what older programs hold still compiles", {
  expect_answer("
    __device__ double atomicAdd(double* address, double value) { return *address += value; }
    __global__ void k(int* out) {
      __shared__ double total;
      register int two = 2;
      total = 40;
      atomicAdd(&total, double(two));
      *out = total;
    }")
  shuffle <- "__global__ void k(int* out) { *out = __shfl(*out, 0); }"
  expect_cur_error(compile_for(checking_target(), shuffle), "compile", "_sync.*compute_60")
})

test_that("arithmetic takes integers of any width, and mixed types", {
  expect_answer("__global__ void k(int* out) {
    int n = *out + 4;
    float x = n;
    static_assert(sizeof(sqrt(n)) == 8 && sizeof(pow(x, 2.0)) == 8 && sizeof(sqrt(x)) == 4, \"\");
    *out = round(sqrt(n) + pow(x, 2.0) + pow(n, x / 2) + pow(2, 3) + fmax(-x, 0.0) + log(1));
  }")
  expect_answer("__global__ void k(int* out) { *out = (__int128(*out + 42) << 70) >> 70; }")
})

test_that("pow() takes an integer exponent under every NVRTC", {
  source <- "#include <cmath>
    __global__ void k(int* out) {
      const int n = *out;
      *out = pow(n - 3.f, 2) + std::pow(n + 2.0, n + 5) + 4 * pow(n + 2.0, -2) + pow(n + 0.f, 1.f);
    }"
  expect_answer(source)
  for (target in list(checking_target(), gpu_target(arch = 990))) {
    expect_no_match(compile_for(target, source)$ptx, ".extern .func", fixed = TRUE)
  }
})

test_that("a package's kernel has R's types, NA and constants", {
  source <- '
    #include <R.h>
    #include <Rinternals.h>
    __global__ void k(const double* x, double* y, int* kind) {
      R_xlen_t i = threadIdx.x;
      y[i] = R_FINITE(x[i]) ? x[i] * PI : ISNAN(x[i]) ? NA_REAL : R_NegInf;
      kind[i] = ISNA(x[i]) ? NA_INTEGER : R_IsNaN(x[i]) ? TRUE : FALSE;
    }
    extern "C" SEXP call(SEXP x) { k<<<1, 4>>>(REAL(x), 0, 0); return R_NilValue; }'
  expect_equal(compile_for(gpu_target(), source)$name, "k")
  y <- double_cuda(4)
  kind <- int_cuda(4)
  cuda_kernel(source)(c(2, NA, NaN, Inf), y, kind, .grid = 1, .block = 4)
  expect_true(identical(to_host(y), c(2 * pi, NA, NA, -Inf)))
  expect_identical(to_host(kind), c(0L, NA, 1L, 0L))
})

test_that("device code has the common parts of the standard library, and CUDA's bit tricks", {
  expect_answer('
    #include <array>
    #include <new>
    #include <utility>
    #ifndef __unix__
    #error unknown platform
    #endif
    struct Context { int n; FILE* log; cublasHandle_t blas; };
    template <class T> __device__ std::decay_t<T> same(T&& x) { return std::forward<T>(x); }
    static_assert(std::is_same_v<std::make_unsigned_t<long>, unsigned long>, "");
    static_assert(std::is_pointer_v<std::decay_t<int[2]>> && !std::is_pointer_v<int>, "");
    static_assert(std::numeric_limits<int>::digits == 31 && RAND_MAX == INT_MAX, "");
    __global__ void k(int* out) {
      std::array<unsigned, 5> parts{
        __byte_perm(0x0500, 7, 0x5551), __funnelshift_l(1u << 31, 1, 1), __funnelshift_r(0, 1, 30),
        __sad(-3, 4, 1), __float2uint_rn(-5) + (unsigned)__double2ll_ru(1.5)};
      std::pair<long, Context> sum = std::make_pair(0, Context{20});
      for (unsigned part : parts) sum.first += same(part);
      new (out) int(sum.first);
      __stcg(out, __ldcg(out) + sum.second.n);
    }
    int main() {}')
})

# Each piece is a declaration. `@` stands for a number of its own, and `~` for a place where noise
# may go. Device pieces define `d@`, and every word of a host piece's own begins with `host`.
device_pieces <- c(
  "__device__ ~ int d@(~) ~ { ~ return 1; ~ }", "static ~ __constant__ int d@[2] ~ = { 1, ~ 2 };",
  "template <class T, int N = (2 > 1)> ~ __host__ __device__ T d@(T x) { return x < N; }",
  "typedef ~ struct __align__(8) { ~ int x; } ~ d@;", "enum ~ class d@ : int { a = 1 << 2, ~ b };",
  "struct d@ { __device__ d@() : x{1}, ~ y(2) {} ~ int x, y; };", "const ~ float d@(2.5f);",
  "BOTH ~ auto d@() -> int { return '}'; }", "__device__ int (*d@)(int) ~ = nullptr;",
  "__device__\n#if A\nint d@(int a) {\n#else\nint d@() {\n#endif\n ~ return 1; }",
  "using d@ = ~ int;", "constexpr int other@ = 1 < 2, ~ d@ = 1'000;", "DEFINE(d@)\n",
  "template <int N, bool Few = N < 3> __device__ int d@() ~ { return Few; }"
)
host_pieces <- c(
  "void host@(~) ~ { k<<<1, ~ 1>>>(); ~ }", "std::vector<std::pair<int, int>> ~ host@{{1, 2}};",
  "class host@ : public ~ Base<int> { host@() : a{1} {} ~ virtual int hostf() const = 0; };",
  "template <class T> ~ T host@(T x) { return x > 1; }", "auto host@ = [](int x) ~ { return x; };",
  "hostA::hostA(int x) : ~ a(x), b{x} { ~ }", "int host@[] = ~ { 1, 2 };", "void host\u00e9@(int);",
  "void host@() {\n#ifdef B\n if (a) { host(1,\n#elif C\n if (b) { host(2,\n#endif\n 3); } ~ }",
  "hostS& operator<(hostS& a, ~ int b) { return a; }", "TEST(host@, hostb) { ~ }",
  "struct hostS* host@(void) { ~ return 0; }", "__host__ ~ int host@() { return \"}\\\"\"[0]; }"
)
noises <- c(
  "", "", "\n", "/* } __global__ \" */", "// { ' \\\n } still a comment\n", "\\\n",
  "\n#if 0\n} don't (\n#endif\n", "\n#define NOISE } \\\n {\n", "/* \u00fc\n*/"
)
scopes <- c("%s", "%s", "namespace n { %s }", 'extern "C" {\n%s\n}', "\n#ifndef C\n%s\n#endif\n")

random_program <- function(count) {
  is_device <- sample(c(TRUE, FALSE), count, replace = TRUE)
  pieces <- ifelse(is_device, sample(device_pieces, count, TRUE), sample(host_pieces, count, TRUE))
  pieces <- Map(gsub, "@", seq_len(count), pieces)
  text <- paste(sprintf(sample(scopes, count, TRUE), pieces), collapse = " ")
  places <- gregexpr("~", text, fixed = TRUE)
  regmatches(text, places) <- list(sample(noises, length(regmatches(text, places)[[1]]), TRUE))
  wanted <- sprintf("d%d", which(is_device))
  list(wanted = wanted, text = paste0(
    "#define BOTH __host__ __device__\n#define DEFINE(name) BOTH void name() {}\n", text,
    '\n__global__ void k() { R"(")"; ', paste(wanted, collapse = "; "), "; }\n"
  ))
}

test_that("of a random program, just the device code stays, and in its place", {
  withr::local_seed(14)
  for (trial in 1:150) {
    program <- random_program(12)
    before <- lex_code(program$text)
    after <- lex_code(device_program(kernel_program(program$text))$code)
    is_kept <- function(pattern) before$first[grep(pattern, before$text)] %in% after$first
    expect_true(all(is_kept("^(d[0-9]+|__global__|#.*)$")), info = program$text)
    expect_false(any(is_kept("^(host|<<<)")), info = program$text)
    expect_identical(after$text, before$text[match(after$first, before$first)], info = program$text)
  }
})

test_that("a mangled program is cut without an error, and keeps its lines", {
  withr::local_seed(14)
  newlines <- function(code) which(charToRaw(code) == as.raw(10))
  for (trial in 1:300) {
    characters <- strsplit(random_program(4)$text, "")[[1]]
    places <- sample(length(characters), 4)
    damage <- c("", "", ";", ":", "=", "<", "#", '"', "{}", "()", "}", "\n")
    characters[places] <- sample(damage, 4, TRUE)
    program <- kernel_program(paste(characters[seq_len(max(places))], collapse = ""))
    cut <- device_program(program)$code
    expect_identical(newlines(cut), newlines(program$code), info = program$code)
  }
})

check_no_leaks()
