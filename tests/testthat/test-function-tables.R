# Vectors and matrices that every element sees whole.

test_that("tables are indexed and reduced as in R", {
  cost <- matrix(c(1:11, NA) / 4, 3, dimnames = list(NULL, c("a", "b", "c", "d")))
  counts <- c(4L, 0L, NA, 7L, 2L)
  flags <- c(TRUE, FALSE, TRUE, TRUE, FALSE)
  model <- list(theta = c(low = 0.5, high = 2), frame = data.frame(u = 1:3))
  f <- function_of(c("i", "x"), expression(
    x[i], x[i + 0.9], x[i * 1e10], x[[1]], x[length(x)], x[NA_integer_], counts[i + 2L], flags[i],
    cost[i, 2], cost[[i, i]], cost[i, "c"], cost[i, ], cost[, i], cost[i * 4], cost[i, c(2, 1)],
    nrow(cost), ncol(cost), length(cost), sum(cost[i, ] * cost[1, ], na.rm = TRUE),
    model$theta * i, (model$theta * i)[["high"]], model$frame$u[i], nrow(model$frame),
    mean(dnorm(i, x, 0.3)), sum(x[-i]), mean(x[x > i / 4]), sum(x[1:i]), x[i:(i + 2)], x[c(i, 9)],
    sum(x[flags] * counts[flags], na.rm = TRUE), length(which(x > i / 4)), which(x > i)[1],
    var(x * i), sd(x + 1e9 * i), prod(x), max(x, i), min(counts, i, na.rm = TRUE), max(counts),
    sum(counts), sum(counts, i, na.rm = TRUE), mean(counts, na.rm = TRUE), which.max(counts * i),
    which.min(abs(x - i)), any(counts > 6 + i), all(counts >= 0), anyNA(counts), median(x),
    sum(ifelse(x > i / 2, x, -i)), sum(rev(x) * seq_along(x)), sum(x * c(1, i)), x[-1] - x[-5],
    drop(cost %*% x[1:4]), sum(x[2:4] * cost %*% (1:4 * i), na.rm = TRUE), cost[i, ] %*% 1:4,
    diff(x * i), dim(cost), range(x * i), range(counts, na.rm = TRUE), x[-(2:3)], x[-seq_len(3)],
    sum(x[-c(i, 2, 9)]), sum(x[-seq_len(i - 1L)]), mean(x[-(4:7)]),
    sum(x[-which(x > i)]),
    sum(x[x > 100]), mean(x[x > 100]), max(x[x > 100]), sum(counts[counts > i])
  ))
  expect_like_mapply(f, i = 1:3, x = c(0.25, 1.5, -2, 2.25, 0.75), whole = "x")
})

test_that("a long table is never stored, through variables and helpers too", {
  bump <- function(u, power = 2) {
    inside <- abs(u) < 1
    return(0.75 * (1 - u^power) * inside)
  }
  total <- function(values) {
    result <- 0
    for (value in values) result <- result + value
    result
  }
  f <- function(at, x) {
    distance <- (at - x) / 0.3
    near <- x[abs(distance) < 1]
    list(mean(bump(distance)), sum(distance^2), distance[7], total(x), length(near), max(near))
  }
  expect_like_mapply(f, at = c(-0.5, 0.25), x = sin(1:20000), whole = "x", tolerance = 1e-10)
})

test_that("a table may be a buffer or a device vector, and may change without compiling", {
  rates <- c(0.5, 2, 4)
  f <- cuda_function(function(i, x) sum(x) * rates[i], whole = "x")
  expect_identical(f(c(1L, 4L), c(1, 2)), c(1.5, NA))
  source <- kernel_source(f)
  rates <- to_device(c(1, 2, 3, 4))
  expect_identical(f(c(1L, 4L), c(1, 2, 3)), c(6, 24))
  rates <- as_cuda(c(1, 2, 3, 4)) * 2
  result <- f(c(a = 1L, b = 4L), to_device(c(1, 2)))
  expect_s3_class(result, "cuda_device_memory")
  expect_identical(to_host(result), c(a = 6, b = 24))
  result <- f(1:2, as_cuda(c(1, 2)) + 1)
  expect_true(is_cuda(result))
  expect_identical(to_host(result), c(10, 20))
  expect_identical(f(1:2, double()), c(0, 0))
  expect_identical(kernel_source(f), source)
  expect_identical(f(1:2, 3), c(6, 12))
  result <- f(1:2, to_device(c(0.5, 0.25), "float"))
  expect_match(format(result), "float[2]", fixed = TRUE)
  expect_identical(to_host(result), c(1.5, 3))
})

test_that("a list that is seen whole gives its members", {
  f <- function(i, data) data$y[i] * data[["scale"]] + nrow(data$m)
  data <- list(y = c(3, 5), scale = 2, m = diag(3))
  expect_like_mapply(f, i = 1:3, data = data, whole = "data")
  expect_cur_error(cuda_function(f), "unsupported", "name it in `whole`")
  expect_cur_error(cuda_function(function(x) x)(data), "argument", "name it in `whole`")
})

test_that("an index that R would refuse, or that changes the length, stops the call", {
  m <- diag(2)
  f <- cuda_function(function(i, j, k, x) x[i] + m[j, 1] + x[[k]], whole = "x")
  error <- expect_cur_error(f(c(1, 0, -1), 1, 1, 1:3), "unsupported", "`x\\[i\\]`.*0 or negative")
  expect_identical(error$element, 2)
  expect_cur_error(f(c(1, 1, 1), 3, 1, 1:3), "unsupported", "out of bounds \\(element 1\\)")
  expect_cur_error(f(c(1, 1, 1), 1, 4, 1:3), "unsupported", "past the end")
  expect_cur_error(f(c(TRUE, FALSE), 1, 1, 1:3), "unsupported", "mask")

  y <- NULL
  x <- to_device(1:3)
  i <- to_device(c(3, 0))
  m <- to_device(m)
  cudaGraphLaunch(cuda_capture(y <- f(i, 1, 1, x)))
  expect_identical(to_host(y), c(5, NA))
})

test_that("bad tables are refused by name", {
  f <- cuda_function(function(i, x) x[i], whole = "x")
  for (bad in list(factor("a"), Sys.Date(), 1i, as.raw(1), to_device(as.raw(1:2)), "a", NULL)) {
    expect_cur_error(f(1, bad), "argument", "`x`")
  }
  for (bad in list("z", 1, NA)) {
    expect_cur_error(cuda_function(function(x) x, whole = bad), "argument", "`whole`")
  }
})

test_that("functions with tables are saved and exported", {
  path <- withr::local_tempfile()
  in_new_session(function(path) {
    evalq(envir = globalenv(), {
      weights <- c(1, 10)
      twice <- function(x) 2 * x
      f <- cuda_function(function(i, x, kind) {
        switch(kind, plain = x[i], weighted = twice(sum(x * weights)) * i)
      }, whole = "x")
    })
    saveRDS(get("f", globalenv()), path)
  }, path)
  f <- readRDS(path)
  expect_identical(environment(f)$.record$version, 3L)
  expect_identical(f(1:2, c(3, 4), "weighted"), c(86, 172))

  g <- cuda_function(function(i, x) x[i] * c(1, 2), whole = "x")
  folder <- cuda_export(g, withr::local_tempfile(), 2:1, c(3, 4))
  read <- function(file) readBin(file.path(folder, file), "double", 9L)
  expect_identical(read("input/x_table.bin"), c(3, 4))
  expect_identical(read("expected/result_out.bin"), c(4, 8, 3, 6))
})

check_no_leaks()
