data <- c(long_vectors(), withr::with_seed(2, list(
  f = factor(sample(c(letters[-2], NA), long_length, TRUE), rev(letters)),
  g = sample(40L, long_length, TRUE), host_text = sample(c("b", "a"), long_length, TRUE)
)))

test_that("tabulate() and table() count as R does", {
  expect_on_awkward_inputs(tabulate(x, 300), tabulate(x, 5000), kinds = c("reversed", "whole"))
  expect_on_awkward_inputs(
    table(x), table(x, useNA = "ifany"),
    sizes = few_sizes, kinds = c("constant", "tied", "holes", "whole", "flags")
  )
  expect_on_device(data,
    tabulate(gaps), tabulate(f), tabulate(y * 3), tabulate(k, 0), tabulate(seq_along(k) + 0L * k),
    table(f), table(f, flag), table(a = gaps, host_text, useNA = "always"), table(f, exclude = "a"),
    table(data.frame(g, flag)), table(cut(x, -1:1))
  )
  expect_r_answer(data, fails(tabulate(flag)), fails(tabulate(k, NA)), fails(table(k, x[-1])))
})

test_that("groups of any size are summed, at every size", {
  skewed <- function(n) pmax(1L, sample(c(-2L, 1L) * 400L, n, TRUE) + sample(n, n, TRUE) %% 400L)
  expect_on_awkward_inputs(
    rowsum(x, one), rowsum(x, few, na.rm = TRUE), rowsum(x, skewed), rowsum(x, each),
    kinds = c("sorted", "holes"), tolerance = last_digits,
    others = function(n) {
      list(
        one = rep(7L, n), few = sample(3L, n, TRUE), skewed = skewed(n),
        each = sample.int(n) %% 9000
      )
    }
  )
})

test_that("each statistic of a group is R's, whatever the values", {
  expect_on_awkward_inputs(
    tapply(x, g, sum), tapply(x, g, mean, na.rm = TRUE), tapply(x, g, min), tapply(x, g, max),
    tapply(x, g, length), ave(x, g), ave(x, g, FUN = max),
    sizes = c(few_sizes, 40000), tolerance = last_digits,
    others = function(n) list(g = sample(3L, n, TRUE))
  )
})

test_that("rowsum() takes matrices, data frames and any kind of group", {
  expect_on_device(data,
    rowsum(m, g), rowsum(k, g), rowsum(gaps, g), rowsum(gaps, g, na.rm = TRUE), rowsum(x, f),
    rowsum(x, g, reorder = FALSE), rowsum(x, gaps), rowsum(x, round(y)), rowsum(x, host_text),
    rowsum(host_x, g), rowsum(data.frame(x, k), flag), rowsum(cbind(k, g), k * 1000000L),
    rowsum(array(x, length(x), list(seq_along(host_x))), g),
    tolerance = last_digits
  )
  expect_r_answer(data,
    fails(rowsum(flag, g)), fails(rowsum(x, g[-1])), rowsum(g * 10000000L, flag)
  )
})

test_that("tapply() and ave() take several factors, empty cells and missing groups", {
  expect_on_device(data,
    tapply(x, f, mean), tapply(k, list(a = gaps, b = f), "sum"), tapply(flag, f, sum, default = 0),
    tapply(host_x, g, max), tapply(x, host_text, min), tapply(holes, g, max, na.rm = TRUE),
    tapply(x, data.frame(g, flag), length), ave(named, f), ave(k, gaps, flag, FUN = sum),
    ave(k, g), ave(flag, g, FUN = length), ave(x, list(g, flag), FUN = min), ave(m[, 1:2], c(g, g)),
    tolerance = last_digits
  )
  expect_r_answer(data,
    tapply(x, g, median), tapply(x, g), tapply(x, g, sum, simplify = FALSE),
    fails(tapply(x, g[-1], sum)),
    tapply(x * NA, g, min, na.rm = TRUE), ave(x), ave(k, f, FUN = max), ave(x, g, FUN = cumsum),
    ave(x, ifelse(flag, 1, 1.1), ifelse(k > 0, 1, 1.1)),
    tolerance = last_digits
  )
})

test_that("a group's sum keeps its digits beside larger ones, and has the same bits each time", {
  x <- resident(rep(c(1e30, 1, -1e30, 1e-30), 50000))
  g <- resident(rep(c(1L, 1L, 1L, 2L), 50000))
  expect_equal(rowsum(x, g)[[2]] * 1e30, 50000, tolerance = 1e-15)
  noise <- resident(rnorm(2e5))
  expect_length(unique(replicate(5, rowsum(noise, g), simplify = FALSE)), 1)
})

test_that("a function's name means the caller's function", {
  sums <- as_cuda(function(x, g) {
    sum <- function(x) -1
    tapply(x, g, "sum")
  })
  expect_equal(unique(c(sums(resident(data$x), resident(data$g)))), -1)
})

test_that("a vector is worked on where it is, whatever device is current", {
  skip_if_not(on_gpu(), "It needs a second device")
  work <- function(x, g, m, host_x) {
    list(
      x[-g], m[g, 2:1], replace(x, -g, 0), rank(x), rowsum(m, g), ave(host_x, g, host_x > 0),
      cor(x, host_x, method = "spearman"), findInterval(host_x, sort(x), TRUE), cut(x, 3)
    )
  }
  values <- data[c("x", "g", "m", "host_x")]
  moved <- c(as_cuda(values[1:3]), values[4])
  expect_equal(with_device(-1, to_host(do.call(as_cuda(work), moved))), do.call(work, values))
})

check_no_leaks()
