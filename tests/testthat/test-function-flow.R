collatz <- function(n) {
  steps <- 0L
  while (n > 1) {
    n <- if (n %% 2 == 0) n / 2 else 3 * n + 1
    steps <- steps + 1L
  }
  steps
}

root <- function(n) {
  guess <- 1
  repeat {
    better <- (guess + abs(n) / guess) / 2
    if (abs(better - guess) < 1e-9) return(better)
    guess <- better
  }
}

pairs <- function(n) {
  count <- 0L
  for (i in seq_len(abs(n))) {
    if (i %% 3L == 0L) next
    for (j in i:1) {
      if (j < i - 4) break
      count <- count + j
    }
  }
  count
}

test_that("branches, loops and jumps run as in R", {
  countdown <- function(n) {
    k <- 0
    while ((n <- n - 2L) > 0) k <- k + n
    k + n
  }
  grade <- function(n) if (n < 0) -1 else if (n < 5) 0L else if (n < 10) TRUE else n / 2
  expect_like_r(function(n) list(collatz(n), root(n), pairs(n), countdown(n), grade(n)), -3:30)
})

test_that("for loops run over R's sequences", {
  f <- function(n, x) {
    a <- b <- c <- d <- e <- 0
    for (i in 1:n) a <- 10 * a + i
    for (i in x:2) b <- 10 * b + i
    for (step in seq(0, 0.3, by = 0.1)) c <- c + step
    for (k in seq(n, -4L, -2L)) d <- 2 * d + k
    for (w in c(x, 2L, n)) e <- 3 * e + w
    for (m in (-2:n)) n <- n + 1L
    list(a, b, c, d, e, i, step, k, m, n)
  }
  expect_like_r(f, c(0L, 3L, -2L, 1L, NA, 2L, -6L), c(0.5, 4.25, 2, -1, 1, NA, 1))
})

test_that("a variable can change type", {
  f <- function(i) {
    x <- i
    overflow <- x * x
    x <- x + 0.5
    total <- FALSE
    count <- 0L
    for (k in 1:3) {
      count <- count + total
      total <- total + 1L
      if (k == 2L) total <- total / 4
    }
    flag <- i > 0
    if (i > 5L) flag <- 7L
    list(overflow, x * x, total, count, flag, i + (i <- 2L) + i)
  }
  expect_like_r(f, c(-1L, 3L, 100000L))
})

test_that("an NA condition gives NA for that element, and ends its loops", {
  positive <- function(x) if (x > 0) 1L else 0L
  f <- function(x) {
    repeat {
      x <- x + 1
      if (positive(x)) break
    }
    list(value = x, constant = 5L, flag = TRUE)
  }
  expect_identical(
    cuda_function(f)(c(-2, NA, NaN)),
    list(value = c(1, NA, NA), constant = c(5L, NA, NA), flag = c(TRUE, NA, NA))
  )
})

test_that("what R would not evaluate cannot spoil an element", {
  positive <- function(x) if (x > 0) 1 else 0
  unless_na <- function(x, value) if (is.na(x)) -1 else value
  reassigned <- function(x, value = positive(x)) {
    if (is.na(x)) value <- -2
    value
  }
  f <- function(x) {
    list(
      ifelse(is.na(x), -3, positive(x)), !is.na(x) && positive(x), is.na(x) || positive(x),
      unless_na(x, positive(x)), reassigned(x), is.na(ifelse(x > 0, 1, 2))
    )
  }
  expect_like_r(f, c(2, -2, NA))
  expect_like_r(function(x) unless_na(0, positive(x)), c(2, -2, NA))
})

test_that("calls match arguments and defaults as R does", {
  affine <- function(x, slope = 2 * offset, offset = 1L, unused = "text") slope * x + offset
  both <- function(x) list(low = x - 1L, high = x + 0.5)
  root <- sqrt
  f <- function(x, k = x + 1L) {
    affine <- affine(x) + affine(off = 3, x) + affine(1.5, k, k)
    if (affine > 20) both(x) else list(low = root(abs(affine)), high = base::abs(k))
  }
  expect_like_r(f, -5:5)
  expect_like_r(f, -5:5, k = 0.5)
  inner <- cuda_function(function(x) x * 2)
  expect_identical(cuda_function(function(x) inner(x) + 1)(1:2), c(3, 5))
})

test_that("any name will do for a variable", {
  # nolint start: object_name_linter.
  f <- function(int, x.y, `my var`, n, e = 2) {
    x_y <- `2` <- `_` <- `a\\b"*/` <- int + 1
    real <- threadIdx <- NAN <- t1 <- result <- x.y * e
    list(double = x_y + `2` + `_` + `a\\b"*/`, `a b` = real + threadIdx + NAN + t1 + result,
         `a-b` = `my var` - n)
  }
  # nolint end
  expect_like_r(f, 1:3, c(2, 4, 8), 5, 1L)
})

check_no_leaks()
