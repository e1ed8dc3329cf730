# What is left out of a program must still hide the names that it hides under nvcc.

expect_refused_for <- function(name, declarations, value) {
  source <- c(
    "#include <vector>", declarations,
    sprintf("__global__ void k(int* out) { *out = %s; }", value), "int main() {}"
  )
  advice <- sprintf("`%s` .* is host code", name)
  expect_cur_error(cuda_kernel(source), "compile", advice)
  expect_cur_error(compile_for(gpu_target(), source, name = "k"), "compile", advice)
}

test_that("device code does not find an outer name in place of a host's", {
  size_in_app <- function(inner) {
    c("namespace app {", inner, "__device__ int f() { return sizeof(n); } }")
  }
  inner <- c(
    "double n[4];", "extern double n[4]; double n[4], m;", "struct Timer { char all[9]; } n;",
    "const long n = std::string::npos;", "typedef std::vector<double>::value_type n;",
    "struct n : std::vector<int> {};", "struct { char all[9]; } n;",
    "namespace inner { double n; } using inner::n;"
  )
  for (one in inner) expect_refused_for("n", c("const int n = 1;", size_in_app(one)), "app::f()")
  expect_refused_for("index", "
    typedef int index;
    struct Matrix {
      using index = std::vector<double>::size_type;
      __device__ static bool wraps() { return index(0) - 1 > 0; }
    };
  ", "Matrix::wraps()")
  expect_refused_for("width", "
    struct Base { static const int width = 1; };
    struct Row : Base { static std::string width; };
  ", "sizeof(Row::width)")
  expect_refused_for("Kind", "
    struct Kind { enum { size = 1 }; };
    namespace app {
      using Kind = Traits<std::string>;
      __device__ int f() { return Kind::size; }
    }
  ", "app::f()")
  expect_refused_for("uint", "
    namespace app {
      using uint = std::vector<int>::size_type;
      __device__ int f() { return sizeof(uint); }
    }
  ", "app::f()")
})

test_that("device code may have names of its own that are also the host's", {
  expect_beside_host("
    const int n = 30;
    struct Range { int n, count; };
    namespace app {
      extern int n;
      int n = rand(), count;
      const int twice = 2 * n;
      struct Log { static int count; static std::string n; using Range = std::vector<int>; };
      int Log::count = 0;
      template <class T> struct Size { enum { value = 4 }; };
      template <> struct Size<std::string> { enum { value = 5 }; };
      struct Names;
      struct Names : std::vector<int> {};
      template <class T> __device__ int f(T range, Names*) {
        int count = 3, twice = 2 * count;
        return ::n + twice + (range.n < 5) + range.count + Size<Log>::value;
      }
    }
  ", "app::f(Range{1, 1}, nullptr)")
})

check_no_leaks()
