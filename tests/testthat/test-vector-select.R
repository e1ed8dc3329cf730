data <- c(long_vectors(), withr::with_seed(2, list(
  i = sample(long_length, replace = TRUE), rows = sample(120L, 500, TRUE),
  odd = sample(c(0, 0.5, -0.5, NA, NaN, 2.7, 5, 12001, 3e9, Inf), long_length, TRUE),
  unsure = sample(c(TRUE, FALSE, NA), long_length, TRUE), host_i = sample(long_length),
  f = factor(sample(letters, long_length, TRUE)), day = .Date(as.double(sample(long_length)))
)))

test_that("masks and positions choose as in R, at every size", {
  expect_on_awkward_inputs(
    x[mask], which(mask), x[i], x[-i], replace(x, i, rev(x)),
    kinds = c("holes", "whole", "flags"),
    others = function(n) list(mask = awkward_inputs$flags(n), i = sample(n, n, TRUE))
  )
})

test_that("zero, NA, fractions and places past the end choose as in R", {
  expect_on_device(data,
    x[odd], k[i + 5L], x[-i], x[-i - 5], x[-i * flag], x[i * 0L], x[x > 99], x[x == max(x)],
    x[c(flag, TRUE)], x[flag[1:7]], x[f], x[host_i], x[i[1:2]], m[flag], m[i]
  )
  expect_r_answer(data, fails(x[k]), fails(x[-gaps]), x[-odd * Inf], x[flag[0]])
})

test_that("names, levels and classes come along", {
  expect_on_device(data,
    named[flag], named[unsure], named[odd], named[-i], named[named == max(named)], f[i], f[unsure],
    day[flag], day[odd], which(named > 0), which(named == max(named)), which(s > 99),
    which(s > 2.5, arr.ind = TRUE)
  )
})

test_that("rows, columns and cells of arrays stay on the device", {
  expect_on_device(data,
    m[flag, ], m[unsure, c("c", "a")], m[i, 2], m[-i, -1], m[i, 2, drop = FALSE], m[x > 99, ],
    m[x == max(x), ], m[x == max(x), 2], s[rows, rows], s[, s[1, ] > 0], s[c(NA, 3), ],
    cube[rows %% 30L, 2, -1], s[cbind(rows, rev(rows))], m[cbind(i, 2)], t(m)[, flag]
  )
  expect_r_answer(data,
    fails(s[i, ]), s[-i, ], fails(s[flag, ]), fails(m[i, 4]), fails(m[i, , 1]), s[cbind(rows, 0)],
    fails(s[cbind(rows, 999)]), s[cbind(rows, NA)], fails(m[i, "z"])
  )
})

test_that("assignment by positions or a mask stays on the device, and the last one wins", {
  expect_on_device(data,
    replace(x, i, y), replace(k, i, y), replace(x, i, 1:4), replace(x, flag, y[flag]),
    replace(x, -i, 0), replace(k, x > 99, y[x > 99]), replace(x, gaps, 0), replace(named, i, 0),
    replace(x, flag[1:8], 0), replace(x, host_i, y), replace(s, cbind(rows, rows), seq_along(rows)),
    `[<-`(m[], flag, , value = 0), `[<-`(m[], i, 2:3, value = y), `[<-`(m[], x > 99, , value = 1),
    replace(day, i, day)
  )
})

test_that("assignment that R refuses, warns of or lengthens is left to it", {
  expect_r_answer(data,
    fails(replace(x, gaps, y)), fails(replace(x, unsure, y)), replace(x, i, 1:7),
    replace(x, i + 1L, y), fails(replace(x, k, 0)), fails(replace(x, i, numeric())),
    replace(x, c(flag, TRUE), 0),
    fails(`[<-`(s[], i, , value = 0)), fails(`[<-`(m[], unsure, , value = 1:3))
  )
})

test_that("rows of a data frame are taken on the device", {
  frame <- with(data, data.frame(x, k, f, day, text = as.character(f)))
  frame$m <- data$m
  withr::local_options(cur.fallback = "error")
  for (code in alist(
    d[d$x > 0, ], d[d$x > 0, "k"], d[d$x > 0, "k", drop = FALSE], d[order(d$k, d$x), c(5, 1, 1)],
    d[-which(d$k == 0L), -6], d[d$x > 99, ], d[d$x == max(d$x), ], subset(d, k > 0, c(x, text)),
    d[ifelse(d$k == 0L, NA, d$x > 0), ]
  )) {
    take <- function_with_body(code, "d")
    expected <- take(frame)
    expect_identical(to_host(as_cuda(take)(as_cuda(frame))), expected, label = deparse1(code))
  }
})

test_that("more than 2^31 - 1 elements are refused before any work", {
  long <- rep_len(as_cuda(c(1, 2)), 2^31)
  for (code in alist(long[long > 1], sort(long), median(long), unique(long), rowsum(long, long))) {
    expect_equal(kernels_run(expect_cur_error(eval(code), "unsupported", "2\\^31 - 1")), 0)
  }
})

check_no_leaks()
