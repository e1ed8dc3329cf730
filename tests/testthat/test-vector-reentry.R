# Any C code may read a device vector at any moment, and from any thread. Each test has a session of
# its own with an empty cache, so that the read must compile.

in_cold_session <- function(fn, ..., policy = "allow") {
  in_new_session(fn, ..., env = c(CUR_CACHE_DIR = withr::local_tempdir(), CUR_FALLBACK = policy))
}

build_thread_reader <- function(env = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = env)
  file.copy(test_path("fixtures", "threads.c"), folder)
  callr::rcmd("SHLIB", "threads.c", wd = folder, fail_on_status = TRUE)
  file.path(folder, "threads.so")
}

test_that("a read that compiles and downloads calls none of cur's R code", {
  called <- in_cold_session(function() {
    x <- as_cuda(as.double(1:20000))
    pending <- list(unclass(sqrt(x) + 1), unclass(x * x)[1:3])
    namespace <- asNamespace("cur")
    called <- character()
    for (name in Filter(function(name) is.function(namespace[[name]]), names(namespace))) {
      unlockBinding(name, namespace)
      namespace[[name]] <- eval(bquote(function(...) called <<- c(called, .(name))))
    }
    list(called, sum(pending[[1]]), pending[[2]], called)
  })
  expect_equal(called, list(character(), sum(sqrt(1:20000) + 1), c(1, 4, 9), character()))
})

test_that("a radix sort of text beside a pending key leaves R's symbols as they were", {
  for (policy in c("allow", "message")) {
    seen <- in_cold_session(policy = policy, function() {
      words <- rep_len(c("sys.calls", "list", "range", "native", "x", "result"), 20000)
      x <- 7
      key <- unclass(as_cuda(20000:1) * 2)
      list(order(words, key, method = "radix"), order(words, 20000:1, method = "radix"), x)
    })
    expect_identical(seen[[1]], seen[[2]])
    expect_identical(seen[[3]], 7)
  }
})

test_that("a refused fallback lets such a sort finish, and is raised at cur's next call", {
  seen <- in_cold_session(policy = "error", function() {
    words <- rep_len(c("sys.calls", "list", "range", "native", "x", "result"), 20000)
    x <- 7
    key <- unclass(as_cuda(20000:1) * 2)
    first <- order(words, key, method = "radix")[[1]]
    list(first, x, tryCatch(as_cuda(1), error = function(error) class(error)[[1]]))
  })
  expect_identical(seen, list(20000L, 7, "cur_unsupported_error"))
})

test_that("data.table groups by text and pending columns, and reads them on its threads", {
  skip_if_not_installed("data.table")
  seen <- in_cold_session(function() {
    x <- 7
    d <- as_cuda(data.table::data.table(s = c("a", "native", "c", "x"), v = c(1, 2, 3, 4)))
    counts <- eval(quote(d[, .N, by = list(s, v > 2)]), list(d = d), globalenv())
    column <- lapply(as_cuda(split(1:20000, 1:5000)), `*`, 2L)
    data.table::fwrite(list(l = column), file <- tempfile(), nThread = 2, buffMB = 1)
    list(x, nrow(counts), readLines(file, 3), length(readLines(file)))
  })
  expect_identical(seen, list(7, 4L, c("l", "2|10002|20002|30002", "4|10004|20004|30004"), 5001L))
})

test_that("threads of any C code read pending vectors side by side", {
  reader <- build_thread_reader()
  seen <- in_cold_session(reader, fn = function(reader) {
    dyn.load(reader)
    x <- as_cuda(as.double(1:30000))
    vectors <- list(x + 1, x * 2, sqrt(x^2), x[1:50] - 1)
    sums <- .Call("sum_on_threads", rep(vectors, 2))
    list(sums = sums, later = sum(x))
  })
  total <- sum(as.double(1:30000))
  expect_identical(
    seen, list(sums = rep(c(total + 30000, 2 * total, total, 1225), 2), later = total)
  )
})

test_that("a read that fails on another thread gives NA, and cur's next call gives the error", {
  seen <- in_cold_session(build_thread_reader(), fn = function(reader) {
    dyn.load(reader)
    x <- as_cuda(as.double(1:30000)) + 1
    graph <- cuda_capture({
      during <- .Call("sum_on_threads", list(x))
      told <- tryCatch(sum(x), error = class)
    })
    list(during, told[[1]], .Call("sum_on_threads", list(x)))
  })
  expect_identical(seen, list(NA_real_, "cur_capture_error", sum(as.double(2:30001))))
})

test_that("formatting keeps its buffer and its settings", {
  as_text <- function(move = identity) {
    options(encoding = "UTF-8-BOM")
    x <- move(c(1, NA))
    list(
      sprintf("%.1f %.1f", x + 1, x * 2), formatC(unclass(x / 3), width = 9, format = "e"),
      utils::capture.output(print(unclass(x - 5), na.print = "-", print.gap = 4)),
      utils::capture.output(cat(x^3, sqrt(x), sep = "|"))
    )
  }
  environment(as_text) <- globalenv()
  expect_identical(in_cold_session(function(f) f(as_cuda), as_text), in_new_session(as_text))
})

test_that("an error about a vector can be shown without reading it", {
  x <- as_cuda(c(1, 2, 3))
  cuda_capture(said <- try(sum(x * 2), silent = TRUE))
  expect_s3_class(attr(said, "condition"), "cur_capture_error")
  expect_identical(conditionCall(attr(said, "condition"))[[1]], quote(sum))
})

test_that("a write through a read-only pointer is seen, once Rcpp is loaded", {
  # This stands in for Rcpp, under its name.
  withr::local_dir(withr::local_tempdir())
  writeLines(con = "Rcpp.c", c(
    "#include <Rinternals.h>",
    "SEXP add_one(SEXP x) { ((double *)DATAPTR_RO(x))[0]++; return R_NilValue; }"
  ))
  callr::rcmd("SHLIB", "Rcpp.c", fail_on_status = TRUE)
  totals <- in_new_session(normalizePath("Rcpp.so"), fn = function(path) {
    x <- as_cuda(c(0, 0))
    print(x)
    add_one <- getNativeSymbolInfo("add_one", dyn.load(path))
    replicate(3, {
      .Call(add_one, x)
      sum(x)
    })
  })
  expect_identical(totals, c(1, 2, 3))
})

check_no_leaks()
