round_trip <- function(x, ...) to_host(to_device(x, ...))

test_that("vectors come back identical, with their attributes", {
  values <- list(
    c(1L, NA, -.Machine$integer.max), c(pi, NA, NaN, Inf, -0, 5e-324), c(TRUE, NA, FALSE),
    as.raw(0:255), integer(), numeric(), logical(), raw(), 10:1, 2^31:(2^31 + 3),
    c(a = 1, b = 2), matrix(1:6, 2, dimnames = list(c("a", "b"), NULL)), array(1:8, c(2, 2, 2)),
    factor(c("x", NA, "y")), as.Date("2024-02-29"), ts(1:5, start = 2000), table(c(1, 1, 2)),
    .POSIXct(0, "UTC"), bit64::as.integer64(c("9007199254740993", NA, "-1"))
  )
  for (x in values) expect_true(identical(round_trip(x), x, num.eq = FALSE), label = deparse1(x))
})

test_that("every size survives, whatever the number of threads", {
  withr::local_seed(1)
  for (threads in c(1, 3, 16)) {
    withr::local_options(cur.threads = threads)
    for (n in c(1, 65535, 65537, 2^20 + 1, 40e6 + 7)) {
      x <- rep_len(as.raw(sample(255, 1009, replace = TRUE)), n)
      expect_true(identical(round_trip(x), x), label = paste(n, "bytes on", threads, "threads"))
    }
    x <- runif(3e6 + 1)
    expect_true(identical(round_trip(x), x))
    expect_lt(max(abs(round_trip(x, "float") - x)), 2^-24)
    expect_true(identical(round_trip(3e6:1, "double"), as.double(3e6:1)))
  }
})

test_that("small uploads that are queued together stay apart", {
  sizes <- rep(c(1, 1000, 16001, 15000, 60001), 10)
  buffers <- lapply(seq_along(sizes), function(i) to_device(rep(i / 2, sizes[[i]])))
  expect_identical(vapply(buffers, function(x) unique(to_host(x)), 0), seq_along(sizes) / 2)
})

test_that("lengths and offsets past 2^31 work", {
  x <- cudaMalloc(2^31 + 10, "raw")
  expect_identical(length(x), 2^31 + 10)
  cudaMemcpy(x, as.raw(1:4), dst_offset = 2^31 + 6)
  x[c(2^31 + 2, 1)] <- as.raw(c(8, 9))
  expect_identical(tail(x, 4), as.raw(1:4))
  expect_identical(x[c(1, 2^31 + 2)], as.raw(c(9, 8)))
})

test_that("NA stays apart from NaN through float", {
  back <- round_trip(c(NA, NaN, 0.5, -Inf), "float")
  expect_identical(is.nan(back), c(FALSE, TRUE, FALSE, FALSE))
  expect_identical(back, c(NA, NaN, 0.5, -Inf))
})

test_that("uploads convert values, or refuse to change them", {
  expect_identical(round_trip(c(1, NA, -3), "int"), c(1L, NA, -3L))
  expect_identical(round_trip(c(TRUE, NA), "double"), c(1, NA))
  expect_identical(round_trip(c(0, 255), "raw"), as.raw(c(0, 255)))
  expect_identical(round_trip(factor(c("b", "a")), "double"), c(2, 1))
  refused <- list(
    int = 2.5, int = 2^31, int = NaN, int64 = 2^63, raw = 256, raw = NA, logical = 2L,
    float = 1e300, double = bit64::as.integer64("9007199254740993")
  )
  for (i in seq_along(refused)) {
    expect_cur_error(to_device(refused[[i]], names(refused)[[i]]), "argument", "Element 1 of `x`")
  }
  expect_cur_error(to_device(c(numeric(1e6), 0.5, 1.5), "int"), "argument", "1000001 of `x` is 0.5")
  for (x in list("a", list(1), NULL, sum)) expect_cur_error(to_device(x), "argument", "`x`")
})

test_that("a plain int64 buffer comes back as doubles, unless they would be rounded", {
  expect_identical(expect_silent(round_trip(c(2^53, NA), "int64")), c(2^53, NA))
  expect_cur_error(to_host(to_device(2^53, "int64") + 1L), "argument", "2\\^53")
})

test_that("float32 objects are copied bit for bit", {
  # The float package's class: an integer vector that holds the bits.
  float32 <- methods::setClass("float32", methods::representation(Data = "ANY"), where = new.env())
  x <- float32(Data = matrix(c(0x3FC00000L, 0x7F8007A2L, 0x7FC12345L, 1L), 2))
  buffer <- to_device(x)
  expect_identical(to_host(buffer), x)
  expect_identical(as.double(buffer)[1:2], c(1.5, NA))
  y <- float32(Data = integer(4))
  cudaMemcpy(y, buffer, 4, "float", "devicetohost")
  expect_identical(y@Data, c(x@Data))
})

test_that("no transfer makes a second copy on the host", {
  growth <- in_new_session(function() {
    peak <- function() {
      status <- grep("VmHWM", readLines("/proc/self/status"), value = TRUE)
      as.numeric(gsub("\\D", "", status)) * 1024
    }
    n <- 2^25
    x <- double_cuda(n)
    cudaMemcpy(x, seq_len(n / 4))
    start <- peak()
    cudaMemcpy(x, seq_len(n))
    up <- peak() - start
    b <- to_host(x)
    down <- peak() - start
    cudaMemcpy(b, x)
    c(up = up, down = down, again = peak() - start, last = b[n]) / c(8 * n, 8 * n, 8 * n, n)
  })
  expect_lt(growth[["up"]], 0.25)
  expect_lt(growth[["again"]], 1.25)
  expect_identical(growth[["last"]], 1)
})

test_that("R running out of memory is a classed error", {
  outcome <- in_new_session(function() {
    x <- cudaMalloc(2^26, "double")
    mem.maxVSize(200)
    list(class(tryCatch(to_host(x), error = identity)), to_host(to_device(1:2)))
  })
  expect_identical(outcome[[1]][[1]], "cur_memory_error")
  expect_identical(outcome[[2]], 1:2)
})

test_that("to_device() copies a buffer, without the host unless its type changes", {
  big <- bit64::as.integer64("9007199254740993")
  for (v in list(c(a = 1.5, b = NA), matrix(1:4, 2), factor("a"), big, raw())) {
    x <- to_device(v)
    copy <- to_device(x)
    cudaFree(x)
    expect_identical(to_host(copy), v)
  }
  x <- to_device(c(a = 1.5, b = NA))
  expect_identical(cuda_profile(to_device(x, "D"))$kind, "d2d")
  expect_match(format(to_device(x, "float")), "float[2]", fixed = TRUE)
  expect_identical(to_host(to_device(x, "float")), c(a = 1.5, b = NA))
  expect_identical(to_host(to_device(to_device(as.raw(7)), "int")), 7L)
  expect_cur_error(to_device(x, "int"), "argument", "1.5")
  expect_cur_error(to_device(x, "half"), "argument", "`type`")

  plain <- to_device(c(a = 3), "int64")
  expect_identical(to_host(to_device(plain, "int")), c(a = 3L))
  plain[1] <- big
  expect_cur_error(to_device(plain, "double"), "argument")
})

check_no_leaks()
