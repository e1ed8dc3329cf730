# What a reduction of one number means must not depend on the length of the data.

test_that("a function whose meaning would change with its data is refused, naming `reduce`", {
  observed <- c(0.5, 1)
  model <- list(y = 0.5)
  f <- function(m) -sum(dnorm(observed, m, log = TRUE))
  likelihood <- cuda_function(f)
  expect_equal(likelihood(c(0, 1, 2)), vapply(0:2, f, 0))
  observed <- 0.5
  expect_cur_error(likelihood(c(0, 1, 2)), "unsupported", "`observed` .* `reduce = FALSE`")
  expect_cur_error(cuda_function(function(m) max(model$y - m)), "unsupported", "`reduce = TRUE`")
  expect_equal(cuda_function(f, reduce = FALSE)(c(0, 1, 2)), vapply(0:2, f, 0))
  expect_equal(cuda_function(f, reduce = TRUE)(c(0, 1, 2)), sum(vapply(0:2, f, 0)))
})

test_that("a number from outside that could not change the meaning needs no `reduce`", {
  k <- 2
  expect_identical(cuda_function(function(x) k * sum(x))(1:3), 12)
  expect_identical(cuda_function(function(x) sum(if (x > k) x else 0))(c(1, 2, 3)), 3)
  expect_identical(cuda_function(function(x, a) sum(x * a * pi))(1, 2), 2 * pi)
})

test_that("with `reduce = FALSE` one number is a vector of length 1, after saving too", {
  f <- cuda_function(function(x) sum(x) + mean(x) * length(x), reduce = FALSE)
  expect_identical(f(c(1, 2)), c(2, 4))
  expect_identical(unserialize(serialize(f, NULL))(c(1, 2)), c(2, 4))
  expect_cur_error(cuda_function(function(x) x, reduce = NA), "argument", "`reduce`")
})

test_that("a function from before `reduce` keeps its meaning", {
  k <- 2
  f <- cuda_function(function(x) sum(x * k), reduce = TRUE)
  environment(f)$.record[c("version", "reduce")] <- list(1L, NULL)
  expect_identical(unserialize(serialize(f, NULL))(c(1, 2)), 6)
})
