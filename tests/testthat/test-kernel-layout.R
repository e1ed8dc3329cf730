# A struct lies in memory as it does under nvcc, so that a user can fill a buffer of them.

# Both compilers must find the `claims` true, beside host code.
expect_layout <- function(declarations, claims) {
  expect_beside_host(declarations, "42", paste0("static_assert(", claims, ");", collapse = " "))
}

test_that("an attribute after the closing brace counts", {
  declarations <- "
    #define PACKED __attribute__((packed))
    #define ALIGNED(bytes) __align__(bytes)
    constexpr int line = 32;
    struct Point { float x, y, z; } __align__(16);
    typedef struct { char tag; double x; } __attribute__((packed)) Record;
    template <class T> struct Both { char tag; T x; } PACKED ALIGNED(line);
    struct Outer { struct Inner { char tag; int x; } PACKED inner; char last; };
    enum Small { one } PACKED;
    union Bytes { char all[3]; } ALIGNED(8);
    struct Chosen { char tag; }
    #if 1 + 1 == 3
      ALIGNED(64)
    #else
      ALIGNED(4)
    #endif
    ;
    static_assert(__LINE__ == 18);
    __device__ struct Point origin() { return {}; } __attribute__((noinline)) __device__ void f() {}
  "
  claims <- c(
    "sizeof(origin()) == 16", "sizeof(Record) == 9", "sizeof(Both<int>) == 32",
    "sizeof(Outer) == 6", "sizeof(Small) == 1", "sizeof(Bytes) == 8", "sizeof(Chosen) == 4"
  )
  expect_layout(declarations, claims)
  expect_answer(c(
    declarations, sprintf("static_assert(%s);", claims),
    "__global__ void k(int* out) { *out = 42; }"
  ))
  expect_layout("struct Timer { char on; } __align__(8) timer, *last;", "sizeof(Timer) == 8")
})

test_that("so does one in double brackets, and one that NVRTC would ignore is refused", {
  expect_layout("
    struct [[gnu::packed]] Tight { char tag; int x; };
    struct [[gnu::aligned(16)]] Wide { char tag; };
  ", c("sizeof(Tight) == 5", "sizeof(Wide) == 16"))
  source <- "
    #define PACK(type) type __attribute__((packed))
    PACK(struct Tight { char tag; int x; });
    __global__ void k(int* out) { *out = sizeof(Tight); }"
  expect_cur_error(compile_for(gpu_target(), source), "unsupported", "straight after `struct`")
  expect_layout('
    #define PACK(type) _Pragma("pack(push, 1)") type; _Pragma("pack(pop)")
    PACK(struct Tight { char tag; int x; });
  ', "sizeof(Tight) == 5")
})

test_that("a pragma outlasts the host code beside it", {
  expect_layout('
    #define PRAGMA(text) _Pragma(#text)
    #define END PRAGMA(pack(pop))
    PRAGMA(pack(push, 1))
    struct Unused { char tag; int x; };
    struct Tight { char tag; double x; };
    END
    void report() {
      std::cout << 1;
    #pragma pack(push, 2)
    }
    struct Even { char tag; double x; };
    _Pragma("pack(pop)") int total;
    struct Plain { char tag; double x; };
  ', c("sizeof(Tight) == 9", "sizeof(Even) == 10", "sizeof(Plain) == 16"))
})

test_that("data that looks like a host function keeps its room", {
  members <- c(
    "PROPERTY(double, x)", "FIELDS(DECLARE) void print() { std::cout << 1; }", "FIELD(double, x);",
    "ALIGNED(width) double x;", "int size(), x;", "int x, size();", "int (*const step)(int);",
    "int (**steps)(int);", "int (Other::*member);", "long bits : sizeof(int);",
    "FIELD(int, x){0};", "FIELD(int, x) = {0};", "CHECKED(int x);", "CHECKED(int x;) void f();",
    "int (*(*chain)(int))(int);", "NESTED(x)", "FIELDS(SHOW) int x;",
    "int (CALLED *step)(int);", "int (x)[2];", "real (x);", "const real (x) = 0;",
    "unsigned int (x);", "real* (x);", "Other::real (x);"
  )
  names <- paste0("Kind", seq_along(members))
  expect_layout(c("
    #define PROPERTY(T, name) T name; T get_##name() const { std::cout << 1; return name; }
    #define FIELDS(each) each(int, a) each(int, b)
    #define DECLARE(T, name) T name;
    #define SHOW(T, name) void show_##name() { std::cout << 1; }
    #define NESTED(name) DECLARE(int, name) SHOW(int, name)
    #define CALLED
    #ifndef NDEBUG
    #define CHECKED(code) code
    #else
    #define CHECKED(code)
    #endif
    #define FIELD(T, name) T name
    #define ALIGNED(bytes) __align__(bytes)
    constexpr int width = 8;
    typedef float real;
    struct Other { typedef float real; };
  ", sprintf("struct %s { %s double last; };", names, members)), sprintf("sizeof(%s) == 16", names))
})

test_that("a class keeps the hidden pointer of its host's virtual functions", {
  members <- c(
    "virtual void show() { std::cout << x; }", "virtual std::string kind() const = 0;",
    "virtual ~@() { std::cout << 1; } virtual void save(std::ostream&);", "VIRTUAL void show();",
    "VISITED(@)", "NOT_HERE void show(); double pad;"
  )
  names <- paste0("Kind", seq_along(members))
  expect_layout(c("
    #define VIRTUAL virtual
    #define VISITED(T) virtual void accept(std::vector<T>& all) { all.clear(); }
    #if 1 + 1 == 3
    #define NOT_HERE virtual
    #else
    #define NOT_HERE
    #endif
  ", sprintf("struct %s { %s double x; };", names, Map(gsub, "@", names, members))
  ), sprintf("sizeof(%s) == 16", names))
  expect_beside_host("
    struct Shape { virtual void show() { std::cout << 1; } int sides = 4; };
    struct Square : Shape { void show() override { std::cout << 2; } int side = 22; };
  ", "sizeof(square) + square.sides + square.side", "Square square;")
})

test_that("a class uses the padding of a base that has the host's constructors", {
  members <- c(
    "@() {}", "@(const std::string& path); @(FILE* file) : a(0) {}", "~@() { std::cout << 1; }",
    "@& operator=(const @& other) { std::cout << 1; return *this; }", "explicit @(int);"
  )
  names <- paste0("Base", seq_along(members))
  expect_layout(c(
    sprintf("struct %s { %s double a; char b; };", names, Map(gsub, "@", names, members)),
    "template <class Base> struct More : Base { char c; };",
    "struct Plain { void show(); double a; char b; };"
  ), c(sprintf("sizeof(More<%s>) == 16", names), "sizeof(More<Plain>) == 24"))
  expect_beside_host("
    struct Base { Base() {} Base(std::string path); double a; char b; };
    struct More : Base { char c; };
  ", "sizeof(shared) + shared[1].c", "__shared__ More shared[2]; shared[1].c = 10;")
})

test_that("a macro means what it does where it is used", {
  fields <- paste0("each(", 1:100, ")", collapse = " ")
  expect_beside_host(c(paste("#define FIELDS(each)", fields), "
    struct Row {
    #define X(n) char field##n = 1;
      FIELDS(X)
    #undef X
    #define X(n) void show##n() { std::cout << field##n; }
      FIELDS(X)
    #undef X
      char last;
    };
    #define X(n) if (n < 42) { total += row.field##n; }
  "), "total + sizeof(Row) - 100", "Row row; int total = 0; FIELDS(X)")
})

test_that("host functions that macros declare still go", {
  expect_layout("
    #define SHOW(T) friend std::ostream& operator<<(std::ostream&, const T&)
    #define NAMED(text) std::string name() const { return text; }
    #define LIST(T) std::vector<T>
    #define RENAMED load
    #define API
    struct Cell {
      SHOW(Cell);
      NAMED(\"cell\")
      LIST(int) neighbours() const;
      API void RENAMED(std::string path), save(std::string path);
      std::map<int, int> (counts)() const;
      std::unique_ptr<FILE, int (*)(FILE*)> open() const;
      void (*handler(std::string))(float);
      void show(std::string* text) [[]];
      virtual std::string kind() = 0;
      double x;
    };
  ", "sizeof(Cell::x) == 8")
})

check_no_leaks()
