test_that("`[` agrees with R on vectors", {
  vectors <- list(
    c(1.5, NA, 3, 4, 5), c(a = 1L, b = 2L, c = 3L, d = 4L, e = 5L), as.raw(1:5),
    factor(c("x", "y", "x", NA, "z")), as.Date("2024-01-01") + 0:4, c(TRUE, NA, FALSE, TRUE, TRUE)
  )
  indices <- list(2:4, c(5, 1, 1), -1, 0, integer(), NULL, c(TRUE, FALSE), 2.9, c(2, NA, 7))
  for (v in vectors) {
    x <- to_device(v)
    for (i in indices) expect_identical(x[i], v[i])
    expect_identical(x[], v[])
    expect_identical(head(x, 2), head(v, 2))
    expect_identical(tail(x, -2), tail(v, -2))
  }
  expect_identical(to_device(vectors[[2]])[c("e", "a")], c(e = 5L, a = 1L))
  expect_identical(to_device(1:3)[to_device(c(TRUE, FALSE, TRUE))], c(1L, 3L))
  big <- bit64::as.integer64(c("9007199254740993", "2"))
  expect_identical(as.character(to_device(big)[c(2, 1, 3)]), c("2", "9007199254740993", NA))
})

test_that("`[` agrees with R on matrices and arrays", {
  m <- matrix(1:12, 3, dimnames = list(letters[1:3], LETTERS[1:4]))
  x <- to_device(m)
  expect_identical(x[2, ], m[2, ])
  expect_identical(x[, "B", drop = FALSE], m[, "B", drop = FALSE])
  expect_identical(x[-1, c(4, 1)], m[-1, c(4, 1)])
  expect_identical(x[2, 3], m[2, 3])
  expect_identical(x[cbind(1:2, 4:3)], m[cbind(1:2, 4:3)])
  expect_identical(x[m > 6], m[m > 6])
  expect_identical(head(x, 2), head(m, 2))
  a <- array(1:24, 2:4)
  expect_identical(to_device(a)[2, , 3:4], a[2, , 3:4])
  expect_cur_error(x[4, 1], "argument", "out of bounds")
  expect_cur_error(x[1, 1, 1], "argument", "dimensions")
  expect_cur_error(x[c(-1, 1)], "argument", "index")
})

test_that("`[<-` agrees with R, in place", {
  v <- as.double(1:8)
  x <- to_device(v)
  alias <- x
  for (change in list(list(2:3, c(0, 9)), list(c(8, 1, 8), 1:3), list(-1, 7L), list(0, 1))) {
    x[change[[1]]] <- change[[2]]
    v[change[[1]]] <- change[[2]]
    expect_identical(to_host(alias), v)
  }
  x[] <- NA
  expect_identical(to_host(x), rep(NA_real_, 8))
  m <- int_cuda(2, 2)
  m[2, ] <- to_device(5:6)
  expect_identical(to_host(m), matrix(c(0L, 5L, 0L, 6L), 2))
  f <- to_device(factor(c("a", "b")))
  f[1] <- "b"
  expect_identical(to_host(f), factor(c("b", "b"), c("a", "b")))
})

test_that("`[[` and `[[<-` agree with R", {
  for (v in list(c(a = 1, b = 2), factor(c("x", "y")), as.Date("2024-01-01") + 0:1)) {
    x <- to_device(v)
    expect_identical(x[[2]], v[[2]])
    x[[1]] <- v[[1]] <- v[[2]]
    expect_identical(to_host(x), v)
  }
  expect_identical(to_device(c(a = 1, b = 2))[["b"]], 2)
  expect_identical(to_device(matrix(1:6, 2))[[2, 3]], 6L)
  for (i in list(3, 0, 1:2, NA, "a", c(0, 1))) expect_cur_error(x[[i]], "argument", "exactly one")
  expect_cur_error(x[[1:2]] <- v, "argument", "exactly one")
})

test_that("tail() labels rows as R does", {
  for (v in list(matrix(1:36, 12), array(1:24, 4:2), matrix(1:4, 2, dimnames = list(1:2, NULL)))) {
    for (n in list(3, -1, c(1, 2), c(NA, 1))) {
      expect_identical(tail(to_device(v), n), tail(v, n))
      expect_identical(head(to_device(v), n), head(v, n))
    }
    expect_identical(tail(to_device(v), 1, keepnums = FALSE), tail(v, 1, keepnums = FALSE))
  }
})

test_that("`[<-` converts a value to the buffer's class", {
  changes <- list(
    list(as.difftime(c(1, 2), units = "hours"), as.difftime(30, units = "mins")),
    list(as.Date("2024-01-01") + 0:1, "2025-03-04"),
    list(as.Date("2024-01-01") + 0:1, as.POSIXct("2025-03-04", "UTC")),
    list(as.POSIXct("2024-01-01", "UTC") + 0:1, as.Date("2025-03-04")),
    list(as.POSIXct("2024-01-01", "UTC") + 0:1, NA)
  )
  for (change in changes) {
    v <- change[[1]]
    x <- to_device(v)
    x[1] <- v[1] <- change[[2]]
    expect_identical(to_host(x), v)
  }
  expect_cur_error(x[2] <- "soon", "argument", "POSIXct")
  expect_identical(to_host(x), v)
})

test_that("a bad assignment changes nothing", {
  x <- to_device(1:3)
  expect_cur_error(x[3:4] <- 0L, "argument", "cannot grow")
  expect_cur_error(x[c(1, NA)] <- 1:2, "argument", "NA")
  expect_cur_error(x[c(NA, 4)] <- 0L, "argument", "cannot grow")
  expect_cur_error(x[1:3] <- 1:2, "argument", "2 elements")
  expect_cur_error(x[1:2] <- c(0, 0.5), "argument", "0.5")
  expect_cur_error(x[1] <- "a", "argument", "`value`")
  expect_identical(to_host(x), 1:3)
})

test_that("indexing moves only what it needs", {
  x <- double_cuda(1e6)
  moved <- cuda_profile(x[c(1, 1e6)])
  expect_identical(sum(moved$bytes[moved$kind == "d2h"]), 16)
})

test_that("buffers print and coerce", {
  x <- to_device(matrix(as.double(1:12), 3))
  expect_output(print(x), "double\\[3 x 4\\], 96 B on .*\n1 2 3 4 5 6 7 8 9 10 \\.\\.\\.")
  expect_output(str(list(x = x)), "cuda buffer")
  expect_identical(length(x), 12L)
  expect_identical(as.vector(x), as.double(1:12))
  expect_identical(as.integer(x), 1:12)
  expect_identical(as.double(to_device(1:2)), c(1, 2))
})

check_no_leaks()
