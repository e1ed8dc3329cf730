function_from <- function(lines, env = parent.frame()) {
  eval(str2lang(paste(c("function(x) {", lines, "}"), collapse = "\n")), env)
}

# How often translating `f` calls each of cur's functions in `names`.
count_calls <- function(f, names) {
  counts <- stats::setNames(numeric(length(names)), names)
  for (name in names) {
    tracer <- as.call(list(function(name) counts[[name]] <<- counts[[name]] + 1, name))
    suppressMessages(trace(name, tracer, where = asNamespace("cur"), print = FALSE))
  }
  withr::defer(for (name in names) suppressMessages(untrace(name, where = asNamespace("cur"))))
  cuda_function(f)
  counts
}

widening_loops <- function(depth) {
  loop <- "s%1$d <- 0L; for (i%1$d in 1:1) { %2$s; s%1$d <- s%1$d + 0.5 }; x <- x + s%1$d"
  Reduce(function(body, d) sprintf(loop, d, body), seq_len(depth), "x <- x * 0.5 + 1")
}

# Each gives the body of a function whose size is proportional to `n`.
growing_bodies <- list(
  nested_loops = widening_loops,
  widening_chain = function(n) {
    c(
      sprintf("a%d <- 0L", 0:n), sprintf("for (i in 0:%d) {", n),
      sprintf("a%d <- a%d", 1:n - 1L, 1:n), sprintf("a%d <- x }; a0", n)
    )
  },
  extreme = function(n) sprintf("pmin(%s)", toString(sprintf("abs(x - %d)", 1:n))),
  branches = function(n) {
    terms <- sprintf("a%d", 1:n)
    c(
      paste(terms, "<- 1L"), sprintf("if (x > %d) %s <- x", 1:n, terms),
      sprintf("max(%s)", toString(terms))
    )
  },
  jumps = function(n) {
    c(
      sprintf("a%d <- 1L", 1:n), "repeat {", sprintf("a%1$d <- x; if (x < %1$d) break", 1:n),
      "break }", sprintf("x <- x + a%d", 1:n)
    )
  }
)

test_that("twice the function takes about twice the work in every pass", {
  steps <- c("resolve", "merge_definitions", "lower", "node_type", "emit_node", "emit_line")
  for (name in names(growing_bodies)) {
    small <- count_calls(function_from(growing_bodies[[name]](20L)), steps)
    large <- count_calls(function_from(growing_bodies[[name]](40L)), steps)
    # Each loop looks once at every variable that is assigned inside it.
    kept <- if (name == "nested_loops") setdiff(steps, "merge_definitions") else steps
    expect_true(all(large[kept] <= 2.2 * small[kept]), label = name)
    expect_gt(small[["node_type"]], 20)
  }
})

test_that("large functions of each kind give R's values", {
  for (body in growing_bodies) expect_like_r(function_from(body(12L)), c(-3.5, 4.25, 50))
  expect_like_r(function_from(growing_bodies$extreme(400L)), c(-3.5, 123.25, NA))
})

test_that("a helper is resolved once, and written once for each set of types", {
  twice <- function(x) x + x
  f <- function(x) {
    total <- 0L
    for (i in 1:3) total <- twice(total) + twice(i) + twice(x)
    total
  }
  expect_identical(count_calls(f, "resolve_body"), c(resolve_body = 2))
  source <- kernel_source(cuda_function(f))
  expect_length(gregexpr("CUR_FUNCTION \\w+ twice", source)[[1L]], 2L)
  expect_like_r(f, c(0.5, 2))
})

test_that("every row of the table names an R function's own arguments, and a header", {
  for (row in builtins) {
    expect_true(file.exists(package_include("cur", "r", paste0(row$header, ".cuh"))))
    expect_true(is.function(type_rules[[row$rule]]), label = row$name)
    original <- builtin_function(row$name)
    if (!is.primitive(original)) {
      expect_identical(formals(row$signature), formals(original), label = row$name)
    }
  }
})

test_that("an operator's kernel reads only the headers that it needs", {
  headers <- function(f) {
    program <- generated_program(translate_session(session_of(cuda_function(f))))
    basename(vapply(program$headers, `[[`, "", "label"))
  }
  core <- c("element.cuh", "types.cuh", "exact.cuh")
  expect_setequal(headers(function(x, y) x + y > 0), core)
  expect_setequal(headers(function(x, y) x^y), c(core, "power.cuh"))
})

check_no_leaks()
