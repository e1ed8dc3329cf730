test_that("a sample without replacement has distinct indices", {
  for (n in c(0, 1, 2, 4097, 70000)) {
    expect_identical(sort(to_host(cuda_sample(n))), seq_len(n))
    for (size in unique(floor(n * c(0, 0.01, 0.5, 0.9)))) {
      drawn <- to_host(cuda_sample(n, size))
      expect_length(intersect(drawn, seq_len(n)), size)
      expect_length(drawn, size)
    }
  }
})

test_that("every index and every order is as likely", {
  withr::local_seed(1)
  is_even <- function(drawn, kinds) {
    length(unique(drawn)) == kinds && stats::chisq.test(table(drawn))$p.value > 1e-3
  }
  expect_true(is_even(to_host(cuda_sample(7, 1e5, replace = TRUE)), 7))
  expect_true(is_even(replicate(1200, toString(to_host(cuda_sample(4)))), 24))
  expect_true(is_even(replicate(1200, toString(to_host(cuda_sample(5, 2)))), 20))
})

test_that("a few of very many cost little, and are doubles", {
  before <- cuda_memory()$bytes
  drawn <- to_host(cuda_sample(1e15, 1000))
  expect_true(is.double(drawn) && all(drawn %% 1 == 0) && !anyDuplicated(drawn))
  expect_equal(mean(drawn), 5e14, tolerance = 0.2)
  expect_lt(cuda_memory()$bytes - before, 1e6)
})

test_that("a seed gives the same sample on every device", {
  draw <- function() {
    withr::local_seed(1)
    to_host(list(cuda_sample(9), cuda_sample(99, 3), cuda_sample(1e12, 2, TRUE)))
  }
  expect_identical(draw(), cur:::with_device(-1, draw()))
})

test_that("a sample indexes a device vector", {
  x <- resident(as.double(seq_len(long_length)))
  withr::local_options(cur.fallback = "error")
  drawn <- cuda_sample(long_length, replace = TRUE)
  expect_identical(to_host(x[drawn]), as.double(to_host(drawn)))
})

test_that("an impossible sample is refused", {
  expect_error(cuda_sample(3, 4), "replace = TRUE", class = "cur_argument_error")
  expect_error(cuda_sample(0, 1, TRUE), "from 0", class = "cur_argument_error")
  expect_error(cuda_sample(2^31), "2\\^31 - 1", class = "cur_unsupported_error")
  for (code in alist(cuda_sample(), cuda_sample(-1), cuda_sample(1:3), cuda_sample(3, 1, NA))) {
    expect_error(eval(code), class = "cur_argument_error")
  }
})

check_no_leaks()
