# Local vectors, and vectors and lists as results.

test_that("vectors are made and transformed as in R", {
  f <- function_of(c("x", "i"), expression(
    c(x, i, TRUE), c(a = x, b = 2), c(c(i, 1L), 3:4), numeric(2) + x, logical(2), integer(3) + i,
    rep(x, 3), rep(c(x, 1), times = 2), rep(c(i, 0L), each = 2, length.out = 5), rep_len(1:2, 3),
    rev(c(u = x, v = 1)), seq(0, 1, by = 0.25) * x, seq(x, 2, length.out = 4), seq_len(3) - i,
    cumsum(c(x, 0.1, 0.2)), cumsum(c(i, 2L, 3L)), cumprod(c(2, x, 3)), cummax(c(1, x, 0)),
    cummin(c(2L, i, 0L)), sort(c(3, i, -1, 2, 2)), sort(c(1L, i, 5L), decreasing = TRUE),
    median(c(x, 4, 1)), median(c(i, 4L, 1L)), median(c(i, 4L)), median(c(x, 1, 2), na.rm = TRUE),
    anyDuplicated(c(x, 1, NA, NaN, -0, 2.5)), anyDuplicated(c(1:40, i * 20L)), var(c(x, 1, 3)),
    anyDuplicated(c(1:40 / 2, x)), pmax(c(x, 1), 0, c(2, -1)), c(1, 2, 3, 4) * c(x, i),
    ifelse(c(x, 1, -1) > 0, c(1, 2), x), if (i > 1L) c(1, x) else c(x, 2), sum(seq_len(i)),
    matrix(c(x, 2:6), 2, byrow = TRUE)[2, ], matrix(i, 2, 2), length(c(x, i)), c(x, 5)[[2]],
    c(a = x, b = 1, c = 2)[2:3]
  ))
  expect_like_mapply(f, x = c(2.5, 0, -1), i = 1:3)
  g <- function_of("x", expression(
    median(c(x, 4, 1)), median(c(x, 1, 2), na.rm = TRUE), cumsum(c(1, x, 2)), max(c(x, 1)),
    var(c(x, 1, 3)), any(c(x, 0) > 0), all(c(x, 1) > 0), which.max(c(x, 1)),
    sum(c(x, 1e308, 1e308, -1e308)),
    anyDuplicated(c(x, NaN, 1, NA)), mean(c(x, 1))
  ))
  expect_like_mapply(g, x = c(NA, NaN, Inf, 2))
})

test_that("assignment by index changes one vector, and widens it", {
  start <- c(S = 9, I = 1)
  doubled <- function(v) {
    v[1] <- v[1] * 2
    v
  }
  expect_like_mapply(x = c(0.5, -3), i = 2:3, f = function(x, i) {
    a <- 1:4
    before <- sum(a)
    b <- a
    for (k in b) b[5 - k] <- k * x
    a[c(1, i)] <- a[c(i, 1)]
    clipped <- b
    clipped[rev(clipped) < -4] <- 0
    a <- rev(a)
    state <- start
    state["I"] <- state["S"] * x
    m <- matrix(0, 2, 3)
    m[2, i] <- x
    m[1, ] <- 1:3
    found <- logical(3)
    found[[i]] <- TRUE
    list(before, a, b, clipped, doubled(b), b, state, start, m, found, sum(b[1:3][found]))
  })
})

test_that("a length may come from an argument or from outside, at each call", {
  steps <- 2
  walk <- function(x, n) cumsum(rep(x, n))
  f <- cuda_function(function(x, n = 2) walk(x, n * steps))
  expect_identical(f(c(a = 1, b = 2)), outer(1:4, c(a = 1, b = 2)))
  expect_identical(f(c(1, 2), 0.5), c(1, 2))
  steps <- 1
  expect_identical(to_host(f(to_device(c(1, 2)), 4)), outer(1:4, c(1, 2)))
  result <- f(as_cuda(c(1, 2)), 4)
  expect_true(is_cuda(result))
  expect_identical(to_host(result), outer(1:4, c(1, 2)))
  expect_identical(dim(f(double(), 4)), c(4L, 0L))
  expect_identical(f(1, 4096), matrix(1:4096 + 0))
  expect_cur_error(f(1, 4097), "unsupported", "at most 4,096")
  expect_cur_error(f(1, 1e15), "unsupported", "at most 4,096")
  expect_cur_error(f(1, 1:2), "unsupported", "not known when the call is made")
})

test_that("vectors are aligned only if their lengths are sure to agree", {
  expect_like_mapply(i = 1:3, f = function(i) {
    n <- i
    short <- rep(c(1, 2), length.out = n) + rep(1, n)
    n <- 2L * n
    sum(short * rep(2, n)) + sum(seq_len(i) * rep(1, i)) + sum(numeric(i - 1L) + c(1, 2))
  })
})

test_that("lists pass between helpers and round loops", {
  start <- function(x) list(position = x, speed = 0L, trail = c(0, 0))
  advance <- function(s, dt = 0.5) {
    list(
      position = s$position + s$speed * dt, speed = s$speed - s$pos, trail = c(s$trail[2], s[[1]])
    )
  }
  expect_like_mapply(x = c(1, -2.5), f = function(x) {
    state <- start(x)
    for (i in 1:3) {
      state <- advance(state)
      if (state$speed < -2) state$speed <- -2
      state$trail[1] <- state$trail[1] + 1
    }
    repeat {
      last <- advance(state, 2)
      if (last$position != 0.1) break
    }
    pair <- list(a = c(x, 1), b = c(2, x))
    pair <- list(a = pair$b, b = pair$a)
    c(state$position, state[["speed"]], state$trail, last$speed, start(3)$position, pair$a, pair$b)
  })
})

test_that("no index reaches outside a vector, and no length changes", {
  f <- cuda_function(function(i, x) {
    v <- c(1, x)
    v[i] <- 3
    sort(v)[1] + sum(c(.Machine$integer.max, as.integer(x)))
  })
  for (i in c(3, 1e12, NA, 0, -1)) {
    expect_cur_error(f(c(1, i), 0), "unsupported", "`v\\[i\\]`.*element 2")
  }
  expect_cur_error(f(c(2, 1), NaN), "unsupported", "sort\\(\\) would drop it \\(element 2\\)")
  expect_cur_error(f(c(2, 1), 1), "unsupported", "too large for an integer")
  expect_refused(sum(v <- numeric(5000) + x), "numeric(5000) + x", "at most 4,096")
  grows <- function(x) {
    v <- c(x, x)
    for (i in 1:3) v <- c(v, i)
    v
  }
  expect_cur_error(cuda_function(grows), "unsupported", "depends on the path")
  expect_refused(if (x > 0) c(x, 1) else x, "x", "one form")
  expect_refused(if (c(x, 1) > 0) 1 else 2, "c(x, 1) > 0", "single number")
  many <- function_of("x", rep(list(quote(rep(x, 4096))), 9L))
  expect_cur_error(cuda_function(many), "unsupported", "more than 32768 numbers")
})

test_that("vectors work in float, and compile for a GPU", {
  weights <- c(0.5, 0.25, 2)
  f <- function(x, i) {
    v <- sort(x * weights)
    for (t in seq(0, 0.7, by = 0.35)) v[i] <- v[i] + 1
    c(cumsum(v), mean(v * 3), median(v), anyDuplicated(v), sum(seq(100, 100.1, by = 0.1) > 0))
  }
  fused <- cuda_function(f)
  expect_identical(
    to_host(fused(to_device(c(2, -4), "float"), c(1, 3))), mapply(f, c(2, -4), c(1, 3))
  )
  expect_match(kernel_source(fused, "ptx"), ".entry r_f", fixed = TRUE)
})

check_no_leaks()
