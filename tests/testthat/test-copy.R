test_that("count, size and kind may be left out, and offsets skip elements", {
  x <- int_cuda(5)
  cudaMemcpy(x, c(1, 2, 3))
  cudaMemcpy(x, 7:9, dst_offset = 3, src_offset = 1)
  b <- rep(-1L, 7)
  expect_identical(expect_invisible(cudaMemcpy(b, x, dst_offset = 1)), c(-1L, 1:3, 8:9, -1L))
  expect_identical(b, c(-1L, 1:3, 8:9, -1L))
  wide <- numeric(2)
  cudaMemcpy(wide, x, 2)
  expect_identical(wide, c(1, 2))
})

test_that("an overlapping copy within a buffer acts as if through a temporary", {
  n <- 1e6
  x <- to_device(seq_len(n))
  cudaMemcpy(x, x, n - 1, dst_offset = 1)
  expect_true(identical(to_host(x), c(1L, seq_len(n - 1))))
})

test_that("a download changes the caller's variable and nothing else", {
  x <- to_device(4:6)
  b <- integer(3)
  alias <- b
  cudaMemcpy(b, x)
  expect_identical(list(b, alias), list(4:6, integer(3)))

  constant <- function(copy) {
    b <- 0L
    if (copy) cudaMemcpy(b, x, 1)
    b
  }
  expect_identical(c(constant(TRUE), constant(FALSE), constant(TRUE)), c(4L, 0L, 4L))

  sequence <- 1:3
  cudaMemcpy(sequence, x)
  expect_identical(sum(sequence), 15L)

  argument <- function(b) {
    cudaMemcpy(b, x)
    b
  }
  expect_identical(list(argument(alias), alias), list(4:6, integer(3)))

  late <- integer(3)
  cudaMemcpy(late, x, length(kept <- late))
  expect_identical(list(late, kept), list(4:6, integer(3)))

  named <- c(a = 0L, b = 0L, c = 0L)
  other <- named
  cudaMemcpy(named, x, 2)
  expect_identical(list(named, other), list(c(a = 4L, b = 5L, c = 0L), c(a = 0L, b = 0L, c = 0L)))
})

test_that("parts of variables, enclosing variables and `...` are followed", {
  x <- to_device(4:6)
  l <- list(a = integer(3), b = list(integer(3)))
  alias <- l
  cudaMemcpy(l$a, x)
  cudaMemcpy(l[["b"]][[1]], x)
  expect_identical(l, list(a = 4:6, b = list(4:6)))
  expect_identical(alias$a, integer(3))

  outer <- 1:3
  (function() cudaMemcpy(outer, x))()
  expect_identical(outer, 4:6)

  forward <- function(...) {
    b <- c(9L, 9L, 9L)
    (function() cudaMemcpy(...))()
    b
  }
  twice <- function(...) forward(...)
  b <- integer(3)
  expect_identical(twice(b, x), c(9L, 9L, 9L))
  expect_identical(b, 4:6)
  expect_identical(cudaMemcpy(integer(3), x), 4:6)
})

test_that("the variable is found however the call spells it", {
  x <- to_device(4:6)
  fetch <- function(...) {
    b <- x
    cudaMemcpy(..., src = b)
  }
  b <- integer(3)
  fetch(b)
  expect_identical(b, 4:6)
  cudaMemcpy((b), to_device(7:9))
  expect_identical(b, 7:9)

  for (copy in c(cudaMemcpy, cudaMemcpyAsync)) {
    calls <- 0
    out <- list(a = matrix(0L, 2, 3), b = NULL)
    copy(out[[calls <- calls + 1]][1 + 1, ], x)
    expect_identical(list(calls, out), list(1, list(a = rbind(0L, 4:6), b = NULL)))
  }
})

test_that("an operand that was evaluated before the download keeps its value", {
  x <- to_device(c(10, 20, 30))
  change <- function(copy) {
    b <- numeric(3)
    max(abs(b - copy(b, x)))
  }
  for (copy in c(cudaMemcpy, cudaMemcpyAsync)) {
    expect_identical(c(change(copy), compiler::cmpfun(change)(copy)), c(30, 30))
  }
})

test_that("a locked variable is left alone", {
  b <- integer(3)
  lockBinding("b", environment())
  expect_cur_error(cudaMemcpy(b, to_device(4:6)), "argument", "`b` cannot be changed")
  expect_identical(b, integer(3))
})

test_that("repeated downloads reuse the vector", {
  addresses <- in_new_session(function() {
    x <- to_device(runif(2^20))
    b <- numeric(2^20)
    alias <- b
    seen <- character()
    for (i in 1:3) {
      cudaMemcpy(b, x)
      seen[i] <- tracemem(b)
      untracemem(b)
    }
    seen
  })
  expect_length(unique(addresses), 1)
})

test_that("cudaMemset() sets bytes", {
  x <- int_cuda(3)
  cudaMemset(x, 1, 2)
  expect_identical(to_host(x), c(16843009L, 16843009L, 0L))
  cudaMemset(x, -1)
  expect_identical(to_host(x), rep(-1L, 3))
  expect_cur_error(cudaMemset(x, 256), "argument", "sets bytes")
  expect_identical(to_host(x), rep(-1L, 3))
  for (value in list(2^31, 0.5, NA, 1:2, "a")) expect_cur_error(cudaMemset(x, value), "argument")
})

test_that("a foreign size is refused, unless it or the buffer is raw", {
  x <- to_device(1)
  b <- integer(2)
  expect_cur_error(cudaMemcpy(x, 1:2, 2, "int"), "argument", "Leave `size` out")
  expect_cur_error(cudaMemcpy(b, x, 2, "int"), "argument", "Leave `size` out")
  expect_cur_error(cudaMemset(x, 0, 1, "int"), "argument", "Leave `size` out")
  expect_identical(list(to_host(x), b), list(1, integer(2)))
  cudaMemcpy(b, x, 8, "raw")
  expect_identical(b, c(0L, 0x3FF00000L))
  expect_cur_error(cudaMemcpy(x, 1:3, 12, "raw"), "argument", "room for 8")
  cudaMemset(x, 0, 8, "raw")
  expect_identical(to_host(x), 0)
})

test_that("a foreign size expands only the part of a sequence that it needs", {
  bytes <- cudaMalloc(8, "raw")
  cudaMemcpy(bytes, 1:1e13, 1, "double", src_offset = 1)
  expect_identical(to_host(bytes), writeBin(2, raw()))
  x <- cudaMalloc(3, "int")
  cudaMemcpy(x, 256:999, 4, "raw", src_offset = 1)
  expect_identical(x[1], 0x01000001L)
})

test_that("one value fills a run with no memory to spare", {
  x <- float_cuda(6e6)
  withr::local_options(cur.memory_limit = 25e6)
  x[] <- 1
  x[3:5e6] <- 2
  expect_identical(x[c(1:3, 5e6 + 0:1, 6e6)], c(1, 1, 2, 2, 1, 1))
  expect_cur_error(cudaMemset(cudaMalloc(1, "logical"), 1), "argument", "valid logicals")
})

test_that("a bad copy is refused, and nothing changes", {
  x <- to_device(1:4)
  y <- to_device(c(5, 6, 7, 8))
  b <- integer(4)
  for (count in list(-1, 1.5, NA, NaN, Inf, 1e300, "2", 1:2, TRUE)) {
    expect_cur_error(cudaMemcpy(x, b, count), "argument", "`count`")
    expect_cur_error(cudaMemset(x, 0, count), "argument", "`count`")
    expect_cur_error(cudaMalloc(count, "int"), "argument", "`count`")
  }
  expect_cur_error(cudaMemcpy(x, 1:5), "argument", "`dst` has room for 4")
  expect_cur_error(cudaMemcpy(x, 1:2, 3), "argument", "`src` has room for 2")
  expect_cur_error(cudaMemcpy(b, x, dst_offset = 1), "argument", "offset of 1")
  expect_cur_error(cudaMemcpy(b, x, src_offset = 5), "argument", "`src`")
  expect_cur_error(cudaMemset(x, 0, 5), "argument", "`dev_ptr`")
  expect_cur_error(cudaMemcpy(x, c(0, 0, 0, 0.5)), "argument", "Element 4")
  expect_cur_error(cudaMemcpy(b, y), "argument", "cannot hold")
  expect_cur_error(cudaMemcpy(x, y), "argument", "one type")
  expect_cur_error(cudaMemcpy(x, b, kind = "devicetohost"), "argument", "hosttodevice")
  expect_cur_error(cudaMemcpy(b, 1:4), "argument", "Neither")
  expect_cur_error(cudaMemcpy(x), "argument", "both")
  expect_identical(list(to_host(x), b), list(1:4, integer(4)))
})

test_that("pinned memory is a buffer on the host's side", {
  pinned <- cudaMallocHost(3, "double")
  x <- double_cuda(3)
  cudaMemcpy(pinned, c(1, 2, 3), kind = "hosttohost")
  cudaMemcpy(x, pinned, kind = "hosttodevice")
  cudaMemset(pinned, 0)
  cudaMemcpy(pinned, x, 2, kind = "devicetohost")
  expect_identical(to_host(pinned), c(1, 2, 0))
  expect_identical(cuda_memory()$pinned_bytes, 24)
  cudaFree(pinned)
  expect_identical(cuda_memory()$pinned_bytes, 0)
})

test_that("errors name the user's call", {
  error <- expect_cur_error(int_cuda(2^52), "memory")
  expect_identical(conditionCall(error), quote(int_cuda(2^52)))
})

check_no_leaks()
