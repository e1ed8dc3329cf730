# The most memory that `code` adds, with no help from R's collector.
bytes_taken <- function(code) {
  before <- held()[["bytes"]]
  force(code)
  cuda_memory()$bytes - before
}

test_that("filling a matrix by columns takes no copy of it", {
  rows <- 2e4
  m <- resident(matrix(1, rows, 100))
  taken <- bytes_taken(for (j in 2:20) m[, j] <- m[, j - 1] * 2)
  expect_lte(taken, 20 * 8 * rows)
  expect_identical(to_host(m[rows, ]), c(2^(0:19), rep(1, 80)))

  withr::local_options(cur.threshold = 100)
  taken <- bytes_taken(with_cuda({
    paths <- matrix(NA, rows, 100)
    paths[, 1] <- 0.5
    for (j in 2:100) paths[, j] <- paths[, j - 1] + 1
  }))
  expect_identical(taken, 8 * rows * 100)
  expect_identical(paths, matrix(rep(0:99 + 0.5, each = rows), rows))
})

test_that("single elements and a few positions are written in place, with no fused kernel", {
  x <- resident(numeric(1e6))
  profile <- cuda_profile(taken <- bytes_taken({
    for (i in 2:200) x[i] <- x[i - 1] + 1
    x[c(9e5, 7, 5e5)] <- c(-1, -2, -3)
  }))
  expect_lt(taken, 1e4)
  expect_setequal(profile$name[profile$kind == "kernel"], "assign")
  expect_identical(to_host(x), replace(numeric(1e6), c(1:200, 9e5, 7, 5e5), c(0:199, -1, -2, -3)))
})

test_that("every earlier version, view and pending formula keeps its value", {
  steps <- alist(
    m[, j] <- m[, k] * 2, m[i, ] <- m[i + 1, ], m[, j] <- m[, j] + 1, m[i, j] <- NA, m[, j] <- i,
    m[i + 0:20] <- m[i + 1:21], m[c(i, 3 * i)] <- c(-i, i), m[c(i, i)] <- 1:2, m[i + 0:3, 1:2] <- 0,
    kept[[step]] <- m, kept[[step]] <- m[, j], kept[[step]] <- m[i, ] - 1, kept[[step]] <- t(m) * 3,
    kept[[step]] <- sum(m[, k], na.rm = TRUE), m <- Find(is_whole, c(rev(kept)[k], list(m))),
    m <- matrix(m[[1]] * 0 + j, nrow(m), ncol(m)), kept[[step]] <- m %*% seq_len(ncol(m)), gc()
  )
  is_whole <- function(x) identical(ncol(x), 8L)
  run <- function(m, seed) {
    kept <- list()
    withr::local_seed(seed)
    for (step in 1:150) {
      i <- sample(400, 1)
      j <- sample(8, 1)
      k <- sample(8, 1)
      code <- sample(steps, 1, prob = c(rep(1, length(steps) - 1), 0.1))[[1]]
      eval(code)
    }
    list(m, rev(kept))
  }
  withr::local_options(cur.threshold = 100)
  for (seed in 1:4) {
    m <- matrix(if (seed %% 2 == 0) seq_len(80008) %% 97L else seq_len(80008) %% 64 / 8, ncol = 8)
    expected <- run(m, seed)
    expect_true(same_value(to_host(run(resident(m), seed)), expected))
    expect_true(same_value(with_cuda(run(m, seed)), expected))
  }
})

test_that("a constant's untouched part is told from what was written, in any order", {
  fill <- function(x) {
    m <- matrix(x[[1]], 300, 40)
    seen <- list()
    for (j in c(5, 9, 7, 9, 40, 1)) {
      seen <- c(seen, list(m))
      m[, j] <- x[1:300] + j
      if (j == 40) m[2, ] <- 0
    }
    c(seen, list(m))
  }
  expect_unchanged(fill(x), data = list(fill = fill, x = long_vectors()$x))
})

test_that("a vector that is needed after each assignment is copied once", {
  x <- resident(runif(1e5))
  first_set <- function(x) sum(`[<-`(x, 1, 0))
  for (k in 1:2) first_set(x)
  expect_identical(bytes_taken(for (k in 1:5) first_set(x)), 0)
  expect_gt(x[1], 0)
})

test_that("an earlier version can be read on a full device, and a long history can be dropped", {
  x <- old <- resident(as.double(1:1e6))
  for (i in 1:3) x[i] <- 0
  total <- withr::with_options(list(cur.memory_limit = 9e6), sum(to_host(old)))
  expect_identical(total, 500000500000)
  rm(old)
  y <- first <- resident(numeric(1e7))
  for (i in 1:5000) y[i] <- i
  expect_identical(c(sum(first), sum(y)), c(0, sum(1:5000)))
})

test_that("a buffer that was lent is not written to", {
  x <- resident(c(1, 2, 3, 4))
  lent <- native(C_vector_lend, x)
  x[2] <- 0
  expect_identical(list(to_host(lent), to_host(x)), list(c(1, 2, 3, 4), c(1, 0, 3, 4)))
})

check_no_leaks()
