test_that("a variable that an empty loop can leave NULL is refused, wherever it is read", {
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

check_no_leaks()
