# Leaving out a program's host code and headers must not change what its device code means.

test_that("a program's own clamp() is the one that it calls", {
  body <- "{ return x < low ? low : x > high ? high : x; }"
  expect_beside_host(
    c("using namespace std;", "__device__ int clamp(int x, int low, int high)", body),
    "2 * clamp(21.7f, 0.f, 99.f) + std::size(one) - 1", "int one[1];"
  )
  expect_beside_host(
    c("using namespace std;", "template <class T> __device__ T clamp(T x, T low, T high)", body),
    "clamp(50, 0, 42)"
  )
  expect_beside_host("", "std::clamp(50, 0, 42)")
})

test_that("what a kernel uses without naming it is kept", {
  expect_beside_host(statements = "const auto& [tens, ones] = Two{2, 4};", "
    #include <utility>
    struct Two { int low, high; };
    template <size_t At> __device__ int get(const Two& x) { return At == 0 ? x.high : x.low; }
    template <> struct std::tuple_size<Two> { static constexpr size_t value = 2; };
    template <size_t At> struct std::tuple_element<At, Two> { using type = int; };
  ", "10 * tens + ones + [] { const auto [x, y] = make_int2(1, 0); return y; }()")
  expect_beside_host("
    struct Half {};
    namespace std { template <> struct is_floating_point<Half> : true_type {}; }
  ", "42 * std::is_floating_point_v<Half>")
  expect_beside_host("
    template <class T> struct Sum { T total; __device__ Sum(T x) : total(x) {} };
    Sum(float) -> Sum<double>;
    template <class T> struct Box { T held; };
    template <class T> Box(T) -> Box<T>;
  ", "sizeof(Sum(1.f)) + Box{34}.held")
  adding <- "int all[] = {40, 2, 9}, n = 0; for (int x : Span{all}) n += x;"
  expect_beside_host(statements = adding, "
    struct Span { int* first; };
    __device__ int* begin(Span span) { return span.first; }
    __device__ int* end(Span span) { return span.first + 2; }
  ", "n")
})

test_that("what asks only for a type sees the host's functions", {
  expect_beside_host("
    struct Wide { char all[34]; };
    __device__ char pick(float) { return 0; }
    Wide pick(int x /* whole */,
              int y = 1) { std::cout << x; return {}; }
    template <class T> __host__ double pick(T*);
    int pick(const std::string& text) { return text.size(); }
    static_assert(__LINE__ == 8);
  ", "sizeof(pick(1)) + sizeof(decltype(pick(out))) + pick(1.f)")
  expect_beside_host("
    struct Shown { void show() const { std::cout << 1; } };
    template <class T> __device__ auto rank(T x, int) -> decltype(x.show(), 0) { return 40; }
    template <class T> __device__ int rank(T, long) { return 2; }
  ", "rank(Shown(), 0) + rank(1, 0)")
  expect_beside_host("
    struct Counted { Counted(const Counted&) { std::cout << 1; } Counted(int); int x; };
    struct Task { virtual void run() = 0; };
  ", "40 + __is_abstract(Task) + __is_constructible(Counted, int) - __is_trivial(Counted)")
})

test_that("so does a test for an operator or a member, whatever types it has", {
  expect_beside_host("
    #include <type_traits>
    struct Twice {
      double operator()(double x) const { std::cout << x; return x; }
      __device__ float operator()(float x) const { return x; }
      static std::string name() { return {}; }
      void save(std::ostream& out, FILE* file) const;
      int size() const { std::cout << 1; return 1; }
    };
    short operator+(Twice, int) { std::cout << 1; return 0; }
    std::ostream& operator<<(std::ostream& out, Twice) { return out; }
    template <class T> T&& any();
    template <class T> auto sum(T) -> decltype(any<T>() + 1);
    template <class T> struct Has {
      template <class U>
      static char test(decltype(any<U>().size())*, decltype(&U::save), decltype(U::name(), 0));
      template <class U> static long test(...);
      enum { value = sizeof(test<T>(0, 0, 0)) == 1 };
    };
  ", "4 * sizeof(Twice()(1.0)) + sizeof(sum(Twice())) + 8 * Has<Twice>::value + Has<int>::value")
})

test_that("a class that is asked for its traits may have members with the host's types", {
  expect_beside_host("
    #include <type_traits>
    using Values = std::vector<double>;
    struct Options { std::string file; Values all; };
    struct Mesh { std::vector<float> points; };
    struct Base { int n; void print() const { std::cout << n; } };
    struct Settings : Base {
      Settings(const Options& options);
      Settings(const std::string& path) {}
      static Settings from(Options);
      Values values() const { return {}; }
      operator std::string() const;
      using Base::print;
      friend struct Mesh;
    };
  ", "41 + std::is_trivially_copyable<Settings>::value + __is_constructible(Settings)")
  expect_beside_host("
    struct Seeded { Seeded(unsigned seed = time(nullptr)); void stop() throw() {} };
    struct Grid { explicit Grid(int n, const std::string& name = \"grid\"); Grid(std::string); };
  ", paste(
    "__is_constructible(Seeded) + 2 * __is_constructible(Grid, int)",
    "+ 32 * noexcept(seeded->stop())",
    "+ 7 * __is_constructible(Grid, const char*) + __is_constructible(Grid, int*)"
  ), "Seeded* seeded;")
  source <- "
    #include <iostream>
    struct Shown { virtual void show(std::ostream&) const = 0; };
    __global__ void k(int* out) { *out = __is_abstract(Shown); }"
  expect_cur_error(cuda_kernel(source), "unsupported", "abstract.*line 3")
})

test_that("__has_include() finds a local header", {
  folder <- withr::local_tempdir()
  writeLines("#define ANSWER 40", file.path(folder, "answer.h"))
  withr::local_dir(folder)
  expect_answer('
    #if __has_include( "answer.h" ) && !__has_include("other.h")
    #include "answer.h"
    #endif
    __global__ void k(int* out) { *out = ANSWER + sizeof(R"(__has_include("answer.h"))") - 24; }')
})

test_that("a macro that NVRTC would not restore is refused where that matters", {
  source <- '
    #define N 42
    #pragma push_macro("N")
    #undef N
    #define N 2
    constexpr int inner = N;
    #pragma pop_macro("N")
    __global__ void k(int* out) { *out = %s; }'
  expect_cur_error(compile_for(gpu_target(), sprintf(source, "N")), "unsupported", "`N` would keep")
  expect_answer(sprintf(source, "40 + inner"))
  expect_answer(sprintf(source, "\n#undef N\n#define N 42\nN"))
})

test_that("a definition need not repeat its prototype's __device__", {
  expect_beside_host("
    #define HD __host__ __device__
    template <class T> struct Side {
      HD Side(T length);
      Side(const char*);
      HD ~Side();
      HD T area(int times = 1) const;
      T area(float) const;
      HD T operator()(int) const;
      T operator()(float) const;
      T length;
    };
    template <class T> Side<T>::Side(T length) : length(length) {}
    template <class T> Side<T>::Side(const char* text) : length(atoi(text)) {}
    template <class T> Side<T>::~Side() {}
    template <class T> T Side<T>::area(int n) const { return n * length * length; }
    template <class T> T Side<T>::area(float) const { std::cout << 1; }
    template <class T> T Side<T>::operator()(int n) const { return n; }
    template <class T> T Side<T>::operator()(float) const { std::cout << 1; }
    __device__ int half(int);
    int half(int const n) { return n / 2; }
    int half(float) { std::cout << 1; }
  ", "Side<int>(6).area() + half(Side<int>(0)(12))")
})

test_that("nor need a specialisation, or a friend's definition", {
  expect_beside_host("
    template <class T> __device__ constexpr int tens(T) { return 0; }
    template <> int tens<int>(int) { return 40; }
    template <class T> struct Box { __device__ int ones() { return 0; } };
    template <> int Box<int>::ones() { return 1; }
    template <class T> void show(T x) { std::cout << x; }
    template <> void show<int>(int x) { std::cout << x; }
    struct Key { friend __device__ int turn(Key); };
    int turn(Key) { return 1; }
  ", "tens(1) + Box<int>().ones() + turn(Key()) + show", "int show = 0;")
})

test_that("swapping pairs uses their parts' own swap()", {
  swapping <- "std::pair<Part, int> a{{1}, 1}, b{{2}, 2}; std::swap(a, b);"
  expect_beside_host(statements = swapping, "
    #include <utility>
    struct Part { int x; };
    __device__ void swap(Part& one, Part&) { one.x = 40; }
  ", "a.first.x + a.second")
  swapping <- "std::pair<int, int[2]> a, b; b.second[1] = 42; std::swap(a, b);"
  expect_beside_host("#include <utility>", "a.second[1]", swapping)
})

test_that("a class loses its aliases and static variables of host types", {
  expect_beside_host("
    #include <vector>
    struct Kinds { using list = int; };
    template <class T> struct Grid {
      using Rows = std::vector<T>;
      using Count = Kinds::list;
      static std::mt19937 generator;
      static const std::string name;
      static constexpr std::size_t two = 2;
      Count n;
    };
  ", "Grid<float>{40}.n + Grid<float>::two")
})

test_that("the byte order and the compiler's macros are as under nvcc", {
  expect_beside_host("
    #include <endian.h>
    #include <sys/param.h>
    #if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ || BYTE_ORDER == BIG_ENDIAN || \\
        __BYTE_ORDER != __LITTLE_ENDIAN || !defined(__GNUC__) || __GNUC__ < 4 || !__LP64__ || \\
        __WORDSIZE != 64 || PATH_MAX != 4096 || NAME_MAX != 255 || BUFSIZ != 8192 || \\
        MAXPATHLEN != 4096 || MAXHOSTNAMELEN != 64
    #error
    #endif
  ", "MAX(EOF, MIN(42, off_t(CLOCKS_PER_SEC)))")
  expect_answer("
    #if __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__
    __global__ void k(int* out) { *out = 42; }
    #endif")
})

test_that("<bits/stdc++.h> brings the stand-in headers", {
  expect_beside_host(
    c("#include <bits/stdc++.h>", "using namespace std;"),
    "max({array<int, 2>{1, 40}[1], 3}) + pair<int, int>(1, 2).second"
  )
})

test_that("a program still loads if a guess about it is wrong", {
  expect_beside_host("
    namespace gpu { __device__ int twice(int); }
    namespace cpu { int twice(int x) { std::cout << x; } }
    namespace gpu { __device__ int twice(int x) { return 2 * x; } }
  ", "gpu::twice(21)")
  expect_beside_host("
    template <class T> struct Span { T first; __device__ Span(T x) : first(x) {} };
    template <class T> Span(std::vector<T>&) -> Span<T>;
  ", "Span(42).first")
  expect_beside_host("
    #ifdef __GNUC__
    #define TWICE(x) ({ __typeof__(x) held = x; held + held; })
    #else
    #define TWICE(x) (2 * (x))
    #endif
  ", "TWICE(21)")
})

test_that("a source may turn assert() off and on before it includes the header", {
  source <- c(
    "#define NDEBUG", "#include <cassert>",
    "__global__ void k(int* out) { *out = 42; assert(--*out != blockIdx.x); }"
  )
  expect_answer(source)
  expect_no_match(compile_for(gpu_target(), source)$ptx, "assertfail")
  again <- append(source, c("#undef NDEBUG", "#include <cassert>"), 2L)
  expect_match(compile_for(gpu_target(), again)$ptx, "assertfail")
  expect_identical(stored_by(cuda_kernel(again)), 41L)
  only_on <- compile_for(gpu_target(), again[-(1:2)], options = "-DNDEBUG")
  expect_match(only_on$ptx, "assertfail")
})

test_that("an overloaded kernel is refused by name", {
  source <- "__global__ void k(int* x) {} __global__ void k(float* x) {} __global__ void other() {}"
  expect_cur_error(cuda_kernel(source, name = "k"), "argument", "Several kernels are called `k`")
  expect_cur_error(cuda_module(source)$k, "argument", "Several kernels are called `k`")
})

test_that("a default gives way to the standard header's macro", {
  expect_answer("
    #include <limits.h>
    #include <cstdio>
    #if !defined(PATH_MAX) || !defined(BUFSIZ)
    #define PATH_MAX 256
    #define BUFSIZ 512
    #endif
    __global__ void k(int* out) { *out = 42 + PATH_MAX - 4096 + BUFSIZ - 8192; }")
})

test_that("a condition sees the constants of the system's headers, from where they are included", {
  expect_beside_host("
    #ifdef SIGKILL
    #error
    #endif
    #include <signal.h>
    #if 0
    #include <fcntl.h>
    #endif
    #include <no/such/header.h>
    #include <unistd.h>
    #ifndef SIGKILL
    #define SIGKILL 1
    #endif
    #ifndef O_RDWR
    #define O_RDWR 1
    #endif
    #if _POSIX_VERSION >= 200112L
    typedef long word;
    #else
    typedef int word;
    #endif
    static_assert(__LINE__ == 22);
  ", "24 + SIGKILL + O_RDWR + sizeof(word)")
  expect_answer("
    #include <limits.h>
    #ifndef PIPE_BUF
    #define PIPE_BUF 512
    #endif
    __global__ void k(int* out) { *out = 42 + PIPE_BUF - 4096; }")
})

test_that("a program keeps its own stand-in for a system's macro that names host code", {
  expect_beside_host("
    #include <byteswap.h>
    #ifndef bswap_16
    #define bswap_16(x) ((x) >> 8 | ((x) & 255) << 8)
    #endif
  ", "bswap_16(42 << 8)")
})

test_that("__COUNTER__ gives no number that misses the uses in host code", {
  source <- "
    int first() { return __COUNTER__; }
    __global__ void k(int* out) { *out = __COUNTER__; }
    int main() {}"
  for (target in both_targets()) {
    expect_cur_error(compile_for(target, source), "compile", "__COUNTER__")
  }
})

check_no_leaks()
