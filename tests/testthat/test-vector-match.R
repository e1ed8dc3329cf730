data <- c(long_vectors(), withr::with_seed(2, list(
  f = factor(sample(c(letters[-2], NA), long_length, TRUE), rev(letters)),
  day = .Date(as.double(sample(c(1:99, NA), long_length, TRUE)))
)))

test_that("unique(), duplicated() and match() are R's at every size", {
  expect_on_awkward_inputs(1 / unique(x), match(x, rev(x)), kinds = c("spread", "tied", "whole"))
  expect_on_awkward_inputs(
    unique(x), unique(x, fromLast = TRUE), duplicated(x), duplicated(x, fromLast = TRUE),
    anyDuplicated(x), anyDuplicated(x, fromLast = TRUE), match(x, c(NaN, 0, 1, NA), 0),
    match(c(NA, 2, NaN), x), x %in% c(1:99, NA),
    sizes = few_sizes
  )
})

test_that("they know factors and dates, and leave matrices and incomparables to R", {
  expect_on_device(data,
    unique(f), unique(day), unique(round(named)), duplicated(f), match(f, c("c", NA, "a")),
    match(k, gaps), match(flag, 1:0), match(round(m), -1:1), f %in% rep(c("a", "b"), 50),
    3L %in% gaps
  )
  expect_r_answer(data,
    unique(round(m)), duplicated(k, incomparables = 0), match(k, c("1", "2")), match(day, day),
    match(k, 1:3, incomparables = 2), match(k, integer())
  )
})

test_that("factor() finds its levels and codes on the device", {
  expect_on_device(data,
    factor(k), factor(2L * k), factor(gaps), factor(gaps, exclude = NULL), factor(round(holes)),
    factor(flag), factor(f), factor(day), factor(round(named)), as.factor(k * 1000000L),
    factor(k, 1:3, c("p", "q", "p"), ordered = TRUE), factor(k) == "3", as.factor(f),
    factor(ifelse(flag, 0.3, 0.1 + 0.2))
  )
})

test_that("findInterval() and cut() follow each rule for the ends", {
  expect_on_awkward_inputs(
    findInterval(x, c(-1.5, 0, 0, 2)), findInterval(x, c(-1.5, 0, 2), TRUE),
    findInterval(x, c(-1.5, 0, 2), TRUE, left.open = TRUE), findInterval(x, 0:1, all.inside = TRUE),
    findInterval(x, 2, TRUE),
    sizes = few_sizes
  )
  expect_on_awkward_inputs(
    cut(x, c(2, -1.5, 0), include.lowest = TRUE),
    cut(x, c(-Inf, 0, 2, Inf), FALSE, TRUE, right = FALSE),
    sizes = few_sizes, kinds = setdiff(names(awkward_inputs), "flags")
  )
  expect_on_awkward_inputs(
    fails(cut(x, c(2, -1.5, 0), include.lowest = TRUE)),
    fails(cut(x, c(-Inf, 0, 2, Inf), FALSE, TRUE, right = FALSE)),
    sizes = few_sizes, kinds = "flags"
  )
  expect_on_device(data,
    cut(x, 7), cut(k, quantile(k), c("a", "b", "a", "c"), ordered_result = TRUE), cut(m, -1:1),
    findInterval(x, sort(y)), findInterval(1:3, sort(y)), findInterval(day, .Date(c(9, 50)))
  )
  expect_r_answer(data,
    fails(findInterval(x, y)), findInterval(x, numeric()), fails(cut(x, c(1, 1))), fails(cut(f, 2))
  )
})

test_that("hist() counts on the device", {
  expect_on_device(data,
    hist(x, plot = FALSE), hist(holes * 2, 50, plot = FALSE), hist(k, "FD", plot = FALSE),
    hist(k, c(-50, 0, 10, 50), right = FALSE, plot = FALSE), fails(hist(x, 0:1, plot = FALSE))
  )
  withr::local_pdf(NULL)
  expect_invisible(hist(resident(data$x)))
})

check_no_leaks()
