# The mark in a device vector's class changes no answer, and code with no device data is left alone.

test_that("S4 sees the type and shape of a device vector", {
  seen <- in_new_session(function() {
    methods::setGeneric("kind", function(x) standardGeneric("kind"), where = globalenv())
    kinds <- c("ANY", "logical", "integer", "numeric", "matrix", "array", "factor", "Date")
    for (name in c(kinds, "POSIXct", "data.frame")) {
      methods::setMethod("kind", name, eval(bquote(function(x) .(name))), where = globalenv())
    }
    values <- list(
      c(1, 2), 1:2, c(TRUE, NA), diag(2), matrix(1:4, 2), diag(2) > 0, array(0, c(1, 1, 2)),
      factor(1:2), ordered(1:2), Sys.Date(), Sys.time(), data.frame(a = 1)
    )
    holder <- methods::setClass("holder", list(x = "numeric", m = "matrix"), where = globalenv())
    held <- holder(x = as_cuda(1:2), m = as_cuda(diag(2)))
    kind <- get("kind", globalenv())
    list(sapply(lapply(values, as_cuda), kind), sapply(values, kind), to_host(held)@x)
  })
  expect_identical(seen[[1]], seen[[2]])
  expect_identical(seen[[3]], 1:2)
})

test_that("Matrix multiplies by a device matrix, and keeps its functions after use_cuda()", {
  skip_if_not_installed("Matrix")
  seen <- in_new_session(function() {
    library(Matrix)
    use_cuda()
    a <- sparseMatrix(1:2, 1:2, x = c(2, 3))
    list(as.vector(a %*% as_cuda(diag(2))), rowSums(a), drop(a %*% as_cuda(c(1, 1))))
  })
  expect_identical(seen, list(c(2, 0, 0, 3), c(2, 3), c(2, 3)))
})

test_that("numbers are matched and written as numbers, with no device version", {
  big <- 1e15 + 0:2
  expect_identical(to_host(as_cuda(big) %in% 1e15), big %in% 1e15)
  expect_identical(to_host(setdiff(as_cuda(big), 1e15)), big[-1])
  expect_identical(nrow(merge(as_cuda(data.frame(k = c(100000L, 2L))), data.frame(k = 1e5))), 1L)
  frame <- data.frame(y = c(1.5, 1e5), k = c(100000L, NA), day = as.Date("2020-01-01"), s = "a")
  for (write in c(utils::write.csv2, utils::write.table)) {
    expect_identical(capture.output(write(as_cuda(frame))), capture.output(write(frame)))
  }
})

test_that("R's functions that pass as.vector() to embed() work", {
  expect_equal(stats::ar(as_cuda(datasets::lh))$ar, stats::ar(datasets::lh)$ar)
})

test_that("an operand's class outlasts the mark of the other", {
  expect_r_answer(
    list(x = c(1, 2), host_counts = table(1:2), wait = as.difftime(c(1, 2), units = "mins")),
    x / host_counts, x + I(1:2), x * structure(1:2, class = "k"), as.Date("2020-01-01") + x,
    wait + as.difftime(1, units = "secs"), wait > as.difftime(90, units = "secs"), x + ts(1:2)
  )
})

test_that("vctrs takes a device vector of numbers for positions", {
  skip_if_not_installed("vctrs")
  expect_identical(vctrs::vec_slice(4:6, as_cuda(1L)), 4L)
  expect_identical(vctrs::vec_assign(4:6, as_cuda(c(3, 1)), 0L), c(0L, 5L, 0L))
  expect_identical(vctrs::vec_cast(as_cuda(c(1, 0)), logical()), c(TRUE, FALSE))
})

test_that("operators on plain objects and their subclasses are as they were", {
  seen <- in_new_session(function() {
    assign("Ops.mine", function(e1, e2) NextMethod(), globalenv())
    mine <- function(x) structure(x, class = c("mine", oldClass(x)))
    series <- ts(cbind(a = 1:2, b = 3:4))
    answers <- function() {
      list(
        mine(factor(c("a", "b"))) == "a", mine(ordered(c("a", "b"))) < "b",
        mine(as.Date("2020-01-01")) == "2020-01-01", mine(data.frame(a = 1:2)) + 1,
        mine(as.difftime(1, units = "hours")) > mine(as.difftime(30, units = "mins")),
        mine(ts(1:3)) + lag(mine(ts(1:3))), series + series, log(series) - series, -series
      )
    }
    before <- answers()
    as_cuda(1)
    list(answers(), before)
  })
  expect_identical(seen[[1]], seen[[2]])
})

test_that("an argument that is missing further up is left to R", {
  expect_r_answer(
    list(x = c(1, 2)), (function(x, left) dt(x, 2, left))(x),
    (function(x, left) factor(x, left))(x), (function(x, left) rep(x, left))(x),
    tolerance = last_digits
  )
})

test_that("under use_cuda(), saved files hold plain values and R's own functions", {
  seen <- in_new_session(function(path) {
    use_cuda()
    parts <- function(put) list(put(iris), list(list(fit = put(diag(2)))), structure(1, w = put(2)))
    list <- file <- c(parts(as_cuda), statistic = pmax)
    saveRDS(list, path)
    restored <- base::list(readRDS(path), unserialize(serialize(list, NULL)))
    save(list, list = "file", file = path, compress = FALSE)
    load(path, loaded <- new.env())
    plain <- c(parts(identity), statistic = base::pmax)
    c(vapply(c(restored, as.list(loaded)), base::identical, NA, plain), is_cuda(list[[1]][[1]]))
  }, withr::local_tempfile())
  expect_identical(unname(seen), rep(TRUE, 5))
})

test_that("save() of plain data is R's", {
  path <- withr::local_tempfile()
  everything <- as_cuda(function(a, b) save(list = ls(), file = path))
  everything(1)
  expect_identical(load(path, new.env()), c("a", "b"))
  expect_warning(as_cuda(save)(file = path), "nothing specified")
})

test_that("what C code writes in place is seen, however often", {
  a <- as_cuda(c(1, 2))
  gradient <- attr(stats::numericDeriv(quote(a^2), "a"), "gradient")
  expect_equal(to_host(gradient), diag(c(2, 4)), tolerance = 1e-6)
  fit <- function(put) {
    data <- put(data.frame(x = 1:10, y = 2 * (1:10)^1.5 + rep(c(0.1, -0.1), 5)))
    to_host(stats::coef(stats::nls(y ~ b[1] * x^b[2], data, list(b = put(c(1, 1))))))
  }
  expect_equal(fit(as_cuda), fit(identity), tolerance = 1e-6)
})

test_that("an uploaded or downloaded data.table is a sound table of its own", {
  skip_if_not_installed("data.table")
  make <- function() data.table::data.table(s = c("c", "a", "b"), x = c(3, 1, 2))
  original <- make()
  uploaded <- as_cuda(original)
  expect_true(is_cuda(uploaded$x))
  downloaded <- to_host(uploaded)
  change <- function(table) data.table::set(data.table::setorderv(table, "x"), j = "y", value = 1)
  expected <- data.frame(s = c("a", "b", "c"), x = c(1, 2, 3), y = 1)
  change(downloaded)
  expect_identical(as.data.frame(downloaded), expected)
  expect_identical(uploaded$s, original$s)
  change(uploaded)
  expect_identical(as.data.frame(to_host(uploaded)), expected)
  expect_identical(as.data.frame(original), as.data.frame(make()))
})
