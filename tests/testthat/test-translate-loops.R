# Each of these can read `i` after a loop over it that made no pass.
in_body <- function(n) {
  i <- s <- 0
  for (k in 1:3) {
    s <- s + i
    for (i in seq_len(n)) NULL
  }
  s
}

after_break <- function(n) {
  i <- 0
  while (n > 0) {
    for (i in seq_len(n)) NULL
    break
  }
  i
}

after_next <- function(n) {
  i <- s <- 0
  while (s + i < 20) {
    s <- s + 1
    for (i in seq_len(n)) NULL
    if (s < 3) next
    i <- 1
  }
  s
}

after_outer <- function(n) {
  i <- 0
  for (k in seq_len(2L)) for (i in seq_len(n)) NULL
  i
}

test_that("a variable that an empty loop can leave NULL is refused, wherever it is read", {
  for (f in list(in_body, after_break, after_next, after_outer)) {
    expect_cur_error(cuda_function(f), "unsupported", "`i`.*may have no value")
  }
})

test_that("a loop variable that is reused has its latest value", {
  f <- function(n) {
    i <- j <- s <- 0
    for (k in 1:3) {
      s <- 2 * s + i + j
      for (i in k:n) s <- s + 1
      for (j in seq_len(n)) s <- s + j
      j <- k + 0.5
      for (k in c(7L, k)) s <- s + k
    }
    list(s, i + 0, j, k)
  }
  expect_like_r(f, 0:4)
})

# `f` in a float kernel gives the counts that R gives. Its first argument is the float.
expect_steps_like_r <- function(f, x, ...) {
  actual <- cuda_function(f)(to_device(x, "float"), ...)
  expect_identical(lapply(actual, to_host), by_element(f, x, ...))
}

count_steps <- function(from, to, by) {
  steps <- 0L
  for (t in seq(from, to, by = by)) steps <- steps + 1L
  steps
}

test_that("in float, the range of a for loop is computed in double", {
  model <- list(end = 100.1)
  tenth <- function(n) n * 0.1
  f <- function(x, by, many) {
    literal <- floored <- long <- 0L
    for (t in seq(100, 100.1, by = 0.1)) literal <- literal + 1L
    n <- 0.3
    for (k in 1:2) n <- if (k > 1) n / 0.1 else n
    for (i in seq_len(floor(n))) floored <- floored + 1L
    for (i in many:(many + 2)) long <- long + 1L
    list(
      literal, floored, long, count_steps(100, model$end, by), count_steps(x, 100.1, 0.1),
      count_steps(0, tenth(x) + 1e-7, 1e-7 + 10), x + model$end > 0
    )
  }
  expect_steps_like_r(f, c(100, 99), 0.1, 2^24 + 1)
})

test_that("in float, a counter that ends a loop is a double", {
  step <- 0.1
  until <- function(end) {
    t <- 0
    steps <- 0L
    repeat {
      t <- t + step
      steps <- steps + 1L
      if (t >= end) return(steps)
    }
  }
  f <- function(x, end) {
    t <- u <- 0
    by_while <- by_flag <- 0L
    while (t < end) {
      t <- t + 0.1
      by_while <- by_while + 1L
    }
    done <- FALSE
    while (!done) {
      u <- u + step
      by_flag <- by_flag + 1L
      if (u >= 1) done <- TRUE
    }
    list(by_while, by_flag, until(end), x * t > 0)
  }
  expect_steps_like_r(f, 1, 1)
})

test_that("in float, the work inside a loop stays in float", {
  f <- cuda_function(function(x) {
    for (t in seq(0, 1, by = 0.5)) x <- (x + 1e-9 * t) * 2
    while (x + 1e-9 < 100) x <- x * 2
    x
  })
  expect_identical(to_host(f(to_device(1, "float"))), 128)
  expect_false(grepl("as_real64", kernel_source(f), fixed = TRUE))
})

check_no_leaks()
