# cur's stand-ins for the standard headers.

standard_headers <- sprintf("#include <%s>", c(
  "algorithm", "array", "cfloat", "cinttypes", "climits", "cmath", "cstddef", "cstdint", "cstdlib",
  "functional", "limits", "math_constants.h", "type_traits", "utility"
))

# Each of the `checks` is C++ that must compile for both devices, and be true.
expect_all_true <- function(checks, declarations = "enum Colour { red };") {
  source <- c(
    standard_headers, declarations, "__global__ void k(int* out) {",
    "std::array<int, 3> a = {1, 3, 9}; int c[3] = {6, 4, 6}, i = 0;",
    sprintf("out[%d] = (%s);", seq_along(checks) - 1L, checks), "}"
  )
  for (target in both_targets()) expect_identical(compile_for(target, source)$name, "k")
  out <- int_cuda(length(checks))
  cuda_kernel(source)(out, .grid = 1, .block = 1)
  expect_identical(checks[to_host(out) != 1L], character())
}

test_that("the standard headers have the names that device code uses", {
  expect_all_true(c(
    "std::uint_fast32_t(123456789) * 48271 % 2147483647 == 115541394 && INT_FAST16_MAX > 40000",
    "sizeof(std::fmax(1.f, 2)) == 8 && sizeof(std::fmax(1.f, 2.f)) == 4 && WCHAR_MAX > 65535",
    "std::is_integral_v<char16_t> && !std::numeric_limits<Colour>::is_specialized",
    "std::numeric_limits<bool>::max() && std::numeric_limits<unsigned>::is_modulo",
    "std::numeric_limits<short>::min() == -32768 && std::numeric_limits<size_t>::max() == SIZE_MAX",
    "std::make_pair(1, 2) < std::make_pair(1, 3) && std::negate<int>()(std::get<1>(a)) == -3",
    "a == a && sizeof(std::int_fast32_t) == 8 && UINT_FAST8_MAX == 255 && sizeof(PRIX16) == 2",
    "DBL_TRUE_MIN > 0 && FLT_MAX_10_EXP == 38 && std::numeric_limits<int>::digits10 == 9",
    "std::numeric_limits<const float>::denorm_min() == CUDART_MIN_DENORM_F",
    "std::is_convertible_v<int, double> && !std::is_convertible_v<int*, int>",
    "std::is_same_v<std::common_type_t<char, int, float>, float> && std::is_const_v<const int>",
    "std::is_same_v<std::make_signed_t<unsigned>, int> && std::is_enum_v<Colour>",
    "std::is_same_v<std::make_index_sequence<3>, std::index_sequence<0, 1, 2>>",
    "std::log2f(8.f) == 3 && std::ilogb(8.0) == 3 && std::llabs(-2LL) == 2 && std::erff(0.f) == 0",
    "std::max({1, 7, 3}) == 7 && std::min(1, 2, std::greater<int>()) == 2",
    "*std::lower_bound(a.begin(), a.end(), 3) == 3 && *std::max_element(a.begin(), a.end()) == 9",
    "(std::swap(a.front(), a.back()), a[0] == 9) && std::multiplies<>()(a.at(1), 2.5) == 7.5",
    "WINT_MIN == 0 && SIG_ATOMIC_MAX == INT_MAX && SSIZE_MAX == LONG_LONG_MAX",
    "sizeof(PRIdFAST32) == 4 && sizeof(PRIuLEAST32) == 2 && alignof(std::max_align_t) == 16"
  ))
})

test_that("the maths functions classify and compare numbers, and take integers", {
  expect_all_true(c(
    "std::fpclassify(1e-40) == FP_NORMAL && fpclassify(1e-40f) == FP_SUBNORMAL",
    "fpclassify(0) == FP_ZERO && fpclassify(NAN) == FP_NAN && fpclassify(-HUGE_VAL) == FP_INFINITE",
    "std::isnormal(1) && !isnormal(0.f) && !std::isnan(1) && isfinite(1) && std::signbit(-1)",
    "std::isgreater(2, 1.5) && isless(1.f, 2.f) && islessequal(1, 1) && isgreaterequal(1, 1)",
    "std::isunordered(NAN, 1) && !std::islessgreater(NAN, 1) && std::islessgreater(2, 1)",
    "std::ldexp(1, 3) == 8 && scalbn(1, 3) == 8 && std::scalbln(1.f, 3L) == 8",
    "std::frexp(8, &i) == 0.5 && i == 4 && std::remquo(7.0, 2.0, &i) == -1 && i == 4",
    "std::fma(2, 3.0, 1.f) == 7 && sizeof(fma(1.f, 1.f, 1.f)) == 4 && sizeof(float_t) == 4",
    "std::lround(2) == 2 && std::llrint(2) == 2 && std::logb(8) == 3 && std::ilogb(8) == 3",
    "fabs(norm3d(2, 3, 6) - 7) < 1e-14 && fabsf(rnorm4df(1, 1, 1, 1) - 0.5f) < 1e-6",
    "max(int64_t(-1), 5L) == 5 && min(size_t(3), uint64_t(2)) == 2 && min(-1L, int64_t(0)) < 0",
    "fabs(rhypot(3, 4) - 0.2) < 1e-15", "llmin(1, 2) == 1 && ullmax(1, 2) == 2",
    sprintf("fabs(jn(2, 1.0) - %.17g) < 5e-12", besselJ(1, 2)),
    # NVIDIA's own jn() gives NaN here.
    if (!on_gpu()) "jn(2, 0.0) == 0"
  ))
})

test_that("arrays and pairs come apart, and have the usual functions", {
  expect_all_true(c(
    "[&] { auto [x, y, z] = a; y++; return y + a[1]; }() == 7",
    "[&] { auto& [x, y, z] = a; return &z; }() == &a[2]",
    "[&] { const auto [x, y, z] = a; return z; }() == 9",
    "[&] { auto [low, high] = std::minmax(c[0], c[1]); return &low; }() == c + 1",
    "[&] { const auto [x, y] = std::make_pair(1, 2.5); return y; }() == 2.5",
    "[&] { const auto [x, y] = make_int2(1, 2); return y; }() == 2",
    "std::get<1>(std::make_pair(1, 2)) == 2 && std::tuple_size_v<decltype(a)> == 3",
    "std::size(a) == 3 && std::size(c) == 3 && std::end(c) - std::data(c) == 3",
    "std::distance(a.cbegin(), a.cend()) == 3 && *std::next(std::begin(a)) == 3",
    "std::minmax_element(c, c + 3) == std::make_pair(c + 1, c + 2)",
    "std::minmax({2, 1, 3}) == std::make_pair(1, 3) && std::max({1, 2}, std::greater<>()) == 1",
    "std::clamp(5, 3, 1, std::greater<>()) == 3 && std::negate<>()(1) == -1",
    "std::array<int, 0>().empty() && std::forward<int>(1) == 1",
    "std::to_integer<int>(~std::byte{1} << 1 | std::byte{1}) == 253"
  ))
})

test_that("the type traits give the standard's answers", {
  declarations <- "struct Held { Held(const Held&) = delete; __device__ ~Held() {} };"
  expect_all_true(declarations = declarations, c(
    "std::is_floating_point_v<long double> && std::is_pointer_v<int* volatile>",
    "std::is_scalar_v<std::nullptr_t> && std::is_compound_v<int*> && !std::is_object_v<int&>",
    "std::is_lvalue_reference_v<int&> && !std::is_lvalue_reference_v<int&&>",
    "std::is_rvalue_reference_v<int&&> && !std::is_rvalue_reference_v<void>",
    "std::is_function_v<int(int)> && !std::is_function_v<int (*)(int)>",
    "std::rank_v<int[][2]> == 2 && (std::extent_v<int[3][2], 1>) == 2 && std::extent_v<int[]> == 0",
    "std::conjunction_v<> && !std::conjunction_v<std::true_type, std::false_type>",
    "std::disjunction_v<std::true_type, void> && std::negation_v<std::false_type>",
    "!std::is_copy_constructible_v<Held> && !std::is_trivially_destructible_v<Held>",
    "std::is_constructible_v<int, double> && !std::is_assignable_v<const int&, int>",
    "std::is_invocable_v<std::plus<int>, int, int> && !std::is_invocable_v<std::plus<int>, int>",
    "std::is_same_v<std::result_of_t<std::less<int>(int, int)>, bool>",
    "std::is_same_v<std::make_unsigned_t<const int>, const unsigned>",
    "alignof(std::aligned_storage_t<3, 8>) == 8 && std::numeric_limits<volatile char>::digits < 9"
  ))
})

test_that("a program keeps its own names beside `using namespace std`", {
  expect_all_true(
    c("size == 4 && rank == 2 && sizeof(byte) == 2 && distance(c, c + 1) == 2", "isnormal(2) == 5"),
    c(
      "using namespace std;", "const int size = 4, rank = 2; typedef short byte;",
      "__device__ int distance(const int* x, const int* y) { return *x - *y; }",
      "template <class T> __device__ int isnormal(T) { return 5; }"
    )
  )
})

check_no_leaks()
