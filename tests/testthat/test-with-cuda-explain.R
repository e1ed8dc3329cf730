explained_script <- function() {
  path <- withr::local_tempfile(fileext = ".R")
  writeLines(c(
    "x <- runif(20000)", "total <- function(v) {", "  sum(v * 2)", "}", "for (i in 1:3) total(x)",
    "smooth <- runmed(x, 5)", "ranks <- rank(x * 2, ties.method = 'random')",
    "for (i in 1:5000) smooth[i] <- i", "short <- sqrt(1:3)", "length(x)"
  ), path)
  withr::local_options(cur.threshold = 1000)
  list(path = path, table = cuda_explain(source(path, local = new.env())$value))
}

test_that("each call on a long vector has its line, its place and its reason", {
  found <- explained_script()
  table <- found$table
  expect_named(table, c("call", "file", "line", "where", "reason", "calls", "seconds", "bytes"))
  expect_identical(attr(table, "value"), 20000L)
  expect_false(is.unsorted(rev(table$seconds)))
  expect_identical(unique(table$file), found$path)
  row <- function(call) as.list(table[startsWith(table$call, call), c("line", "where", "calls")])
  expect_identical(row("runif("), list(line = 1L, where = "device", calls = 1))
  expect_identical(row("sum(v * 2)"), list(line = 3L, where = "device", calls = 3))
  expect_identical(row("runmed("), list(line = 6L, where = "host", calls = 1))
  expect_identical(row("for ("), list(line = 8L, where = "host", calls = 1))
  expect_false(any(table$line %in% 9:10))
  expect_identical(is.na(table$reason), table$where == "device")
  expect_match(table$reason[startsWith(table$call, "rank(")], "breaks ties at random")
  expect_gte(table$bytes[startsWith(table$call, "runmed(")], 160000)
})

test_that("cur.fallback gives the same call and reason", {
  withr::local_options(cur.threshold = 1000)
  for (code in alist(runmed(runif(20000), 5), sort(runif(20000), partial = 2))) {
    table <- eval(call("cuda_explain", code))
    row <- table[table$where == "host", ]
    said <- withr::with_options(
      list(cur.fallback = "message"), capture_messages(eval(call("with_cuda", code)))
    )
    expect_match(said, sprintf("`%s` downloads", row$call), fixed = TRUE)
    expect_match(said, paste("because", row$reason), fixed = TRUE)
  }
})

test_that("a package's function has one row, whose reason names the call inside it", {
  withr::local_options(cur.threshold = 1000)
  x <- runif(20000)
  y <- x^2
  table <- cuda_explain(list(lm(y ~ x), smooth.spline(x, y)))
  expect_setequal(table$call, c("lm(y ~ x)", "smooth.spline(x, y)"))
  expect_identical(table$where[order(table$call)], c("device", "host"))
  expect_match(stats::na.omit(table$reason), "for its call of|cur has no kernel")
})

test_that("a model is the device's, although its frame has a column on the host", {
  withr::local_options(cur.threshold = 1000)
  table <- cuda_explain({
    d <- data.frame(g = rep(letters, 1000), x = rnorm(26000), y = runif(26000))
    lm(y ~ x, d)
  })
  expect_identical(table$where[table$call == "lm(y ~ x, d)"], "device")
})

test_that("a routine of R's that has a row gives that row's reason", {
  withr::local_options(cur.threshold = 1000)
  x <- cbind(1, sin(1:20000), 2)
  expect_match(cuda_explain(lm.fit(x, cos(1:20000)))$reason, "dependent", all = FALSE)
})

test_that("it prints the slowest first within the width, plots, and can be saved", {
  table <- explained_script()$table
  lines <- capture.output(print(table, n = 3))
  expect_match(lines[[1]], "^The code took")
  expect_match(lines[[match("", lines) + 2]], substr(table$call[[1]], 1, 8), fixed = TRUE)
  expect_match(lines[[length(lines)]], "quicker calls")
  expect_lte(max(nchar(lines[-1])), 100)
  expect_output(print(table[c("call", "where")]), "device")
  withr::local_pdf(NULL)
  expect_identical(plot(table), table)
  expect_identical(attr(unserialize(serialize(table, NULL)), "cur_format"), 1L)
})

test_that("code with no long work says so, and an error leaves no trace", {
  table <- cuda_explain(1 + 1)
  expect_identical(c(nrow(table), attr(table, "value")), c(0, 2))
  expect_output(print(table), "No call handled a long vector")
  expect_cur_error(plot(table), "argument", "no calls")
  withr::local_options(keep.source = FALSE)
  expect_error(cuda_explain(stop("no")), "no")
  expect_false(getOption("keep.source"))
})

test_that("without a GPU, that is the reason", {
  table <- in_new_session(env = c(CUR_DEVICE = "cpu"), function() {
    x <- sin(1:2e5)
    y <- x^2
    cuda_explain(c(length(sample(5, 3e5, TRUE)), length(rnorm(6e6)), lm(y ~ x)$rank))
  })
  expect_identical(table$reason, rep("no GPU is in use", 3))
})

check_no_leaks()
