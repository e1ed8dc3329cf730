test_that("a function takes its globals to a new session, as they were when it was saved", {
  path <- withr::local_tempfile()
  in_new_session(function(path) {
    evalq(envir = globalenv(), {
      rate <- 1
      model <- list(floor = 0L)
      grow <- function(x) x
      make <- function(shift) function(x, low = model$floor) max(grow(x) + shift, low)
      f <- cuda_function(make(0.5))
      f(1:3)
      rate <- 10
      grow <- function(x) x * rate
    })
    saveRDS(get("f", globalenv()), path)
  }, path)
  expect_identical(environment(readRDS(path))$.record$anchor, raw())

  result <- in_new_session(function(path) {
    list2env(list(rate = -1, max = min), globalenv())
    f <- readRDS(path)
    again <- unserialize(serialize(f, NULL))
    list(f(c(-1, 2)), again(c(-1, 2)))
  }, path)
  expect_identical(result, list(c(0, 20.5), c(0, 20.5)))
})

test_that("a function runs on a worker that has not loaded cur", {
  cluster <- parallel::makePSOCKcluster(1L)
  withr::defer(parallel::stopCluster(cluster))
  k <- 2
  env <- list2env(list(k = k), parent = globalenv())
  f <- cuda_function(evalq(function(x) sum(k * x), env), reduce = TRUE)
  expect_identical(parallel::clusterApply(cluster, list(1:3, 4:5), f), list(12, 18))
})

# The fixture is saveRDS() of cuda_function(function(x, shift = 1L) scale_up(x) + shift), with the
# globals scale_up <- function(x) x * rate and rate <- 2.5. Never regenerate it.
test_that("version 1 of the saved form is still read, and a later one is refused", {
  f <- readRDS(test_path("fixtures", "cuda-function-1.rds"))
  expect_identical(f(1:2), c(3.5, 6))
  expect_match(kernel_source(f), "scale_up_fn")
  environment(f)$.record$version <- 4L
  expect_cur_error(f(1:2), "unsupported", "later version")
})

test_that("a function that no longer translates can still be saved", {
  rate <- 1
  f <- cuda_function(function(x) x * rate)
  rate <- "high"
  expect_cur_error(unserialize(serialize(f, NULL))(1), "unsupported", "`rate`")
})
