int64 <- bit64::as.integer64
odd <- int64("9007199254740993")

test_that("the bits of an int64 are read without bit64", {
  withr::local_seed(1)
  edges <- c("0", "-1", "1000000", "-4294967296", "9223372036854775807", "-9223372036854775807")
  v <- c(int64(edges), odd, -odd, bit64::runif64(200))
  expect_identical(int64_text(v), as.character(v))
  expect_identical(int64_text(int64(NA)), "NA")
  expect_identical(int64_is_rounded(c(odd - 1L, odd, odd + 1L, -odd)), c(FALSE, TRUE, FALSE, TRUE))
  expect_identical(v[order(to_device(v))], sort(v))
})

test_that("every argument of a reduction counts at its own type", {
  x <- to_device(1:3)
  big <- to_device(c(odd, NA))
  expect_identical(sum(x, to_device(int64(c(-6, 8)))), int64(8))
  expect_identical(sum(x, odd, TRUE, 2), odd + 9L)
  expect_identical(sum(big, x, NA, na.rm = TRUE), odd + 6L)
  expect_identical(sum(x, big), int64(NA))
  expect_identical(sum(to_device(c(2^53, 1), "int64"), int64(0)), odd)
  expect_identical(range(x, big, -5, na.rm = TRUE), c(int64(-5), odd))
  expect_identical(max(big, -Inf, 0.5, na.rm = TRUE), odd)
  expect_identical(min(to_device(odd[0]), odd), odd)
  expect_identical(prod(x, int64(-2)), -12)
  expect_identical(c(all(x, int64(-1)), any(x < 0, int64(0))), c(TRUE, FALSE))
  expect_cur_error(sum(to_device(0.5), odd), "unsupported", "cannot hold 0.5")
  expect_cur_error(max(to_device(odd), Inf), "unsupported", "cannot hold Inf")
})

test_that("a fused reduction of an integer64 is an integer64", {
  v <- c(odd, int64(2))
  for (x in list(v, to_device(v))) {
    expect_identical(cuda_function(function(x) sum(x))(x), odd + 2L)
    expect_identical(cuda_function(function(x) max(x + 1L))(x), odd + 1L)
    expect_identical(cuda_function(function(x) sum(x > 2))(x), 1L)
  }
  expect_identical(cuda_function(function(x) sum(x))(to_device(1:2, "int64")), 3)
  folder <- cuda_export(cuda_function(function(x) sum(x)), withr::local_tempdir(), int64(1:3))
  expect_identical(readBin(file.path(folder, "expected", "total.bin"), "double"), 6)
})

test_that("what can answer only in doubles does not round in silence", {
  x <- to_device(odd)
  calls <- expression(
    mean(x), prod(x), prod(to_device(1), odd), cuda_function(function(x) mean(x))(x), as.vector(x),
    as.complex(x), cut(x, 2), c(to_device(1), x), black_scholes(x, 2^53, 0, 0, 0.2),
    black_scholes(odd, 2^53, 0, 0, 0.2), implied_vol(1, odd, 2^53, 1, 0), ifelse(TRUE, x, 0)
  )
  for (call in calls) expect_cur_error(eval(call), "unsupported", "every digit")
  expect_cur_error(max(to_device(2^53, "int64") + 1L), "argument", "2\\^53")
  expect_identical(expect_silent(max(to_device(2^53, "int64"))), 2^53)
})

test_that("ifelse() sees an integer64's values in its device version too", {
  choose <- as_cuda(function(x) ifelse(c(TRUE, FALSE), x, 0))
  expect_identical(choose(to_device(int64(c(5, 7)))), c(5, 0))
})

test_that("functions that download see an integer64's values, not its bits", {
  v <- c(3, 1, 2, 200)
  calls <- expression(
    as.vector(x), as.vector(x, "integer"), as.complex(x), as.raw(x), cut(x, 2), nchar(x), mean(x),
    order(-x), anyDuplicated(-x), c(to_device(0.5), x), matrix(x, 2), to_device(1:200)[x],
    host_value(black_scholes(x, 2, 1, 0, 0.2)$call), ifelse(x > 2, x, -x)
  )
  for (call in calls) {
    actual <- eval(call, list(x = to_device(int64(v))))
    expect_identical(actual, eval(call, list(x = v)), label = deparse1(call))
  }
  expect_identical(as.list(to_device(c(odd, -odd))), list(odd, -odd))
  expect_identical(as.character(as.matrix(to_device(odd))), "9007199254740993")
  expect_identical(to_device(5:7)[int64(-1)], 6:7)
  expect_identical(head(to_device(5:7), int64(2)), 5:6)
  expect_cur_error(c(to_device(odd), 0.5), "unsupported", "fraction")
  expect_cur_error(cbind(0.5, to_device(odd)), "unsupported", "fraction")
})

test_that("assignment and printing keep every digit", {
  plain <- to_device(2^53, "int64") + 1L
  expect_output(print(plain), "9007199254740993")
  x <- to_device(int64(1:2))
  x[2] <- plain
  expect_identical(x[[2]], odd)
  doubles <- to_device(1)
  expect_cur_error(doubles[1] <- plain, "argument", "exactly")
})

test_that("an integer64 keeps its digits before bit64 is loaded", {
  text <- in_new_session(v = c(odd, -odd), function(v) as.character(rev(to_device(v))))
  expect_identical(text, c("-9007199254740993", "9007199254740993"))
})

check_no_leaks()
