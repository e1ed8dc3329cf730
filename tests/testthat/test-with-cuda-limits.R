# with_cuda() never fails where R would not, and never starts what would not gain.

test_that("a bad threshold or no code is a classed error", {
  for (bad in list("often", -1, NA, 1:2, sum)) {
    withr::with_options(list(cur.threshold = bad), {
      expect_cur_error(with_cuda(1), "argument", "cur.threshold")
    })
  }
  expect_cur_error(with_cuda(), "argument", "`code` is missing")
  withr::local_envvar(CUR_THRESHOLD = "1e3")
  expect_identical(with_cuda(c(is_cuda(runif(999)), is_cuda(runif(1000)))), c(FALSE, TRUE))
})

test_that("by default, CUDA starts only for work that is worth it", {
  seen <- on_stand_in(CUR_NVRTC = "none", {
    is_started <- function() any(grepl("libcuda", readLines("/proc/self/maps")))
    with_cuda(sum(runif(2e5) * 2))
    early <- is_started()
    suppressMessages(with_cuda(rnorm(6e6)))
    c(early, is_started())
  })
  expect_identical(seen, c(FALSE, TRUE))
})

test_that("by default, nothing goes to the CPU device, and nothing is said", {
  seen <- in_new_session(env = c(CUR_DEVICE = "cpu"), function() {
    first <- tryCatch(is_cuda(with_cuda(rnorm(6e6) + 1)), message = conditionMessage)
    c(first, withVisible(with_cuda(x <- 1))$visible, withVisible(with_cuda(x))$visible)
  })
  expect_identical(seen, c(FALSE, FALSE, TRUE))
})

test_that("with no compiler the work is R's, and one message at the end names the remedy", {
  seen <- on_stand_in(CUR_NVRTC = "none", CUR_THRESHOLD = 100, {
    said <- NULL
    values <- withCallingHandlers(
      replicate(2, with_cuda(tryCatch(sum(1:500 * 2) + sum(1:500 + 1), message = function(m) 0))),
      message = function(message) said <<- c(said, conditionMessage(message))
    )
    list(values, said)
  })
  expect_identical(seen[[1]], rep(376250, 2))
  expect_length(seen[[2]], 1L)
  expect_match(seen[[2]], "ran in R.*cuda_install")
})

test_that("a full device moves its vectors to the host, and goes on working", {
  n <- 1e5
  withr::local_options(cur.threshold = 100, cur.memory_limit = 3.5 * 8 * n)
  code <- quote({
    columns <- lapply(1:8, function(k) cumsum(runif(n)))
    c(vapply(columns, mean, 0), sum(sort(c(columns[[1]], columns[[2]], columns[[3]]))))
  })
  expect_null(difference_in_run(code, list(n = n)))
  columns <- with_cuda(lapply(1:8, function(k) runif(n)))
  expect_gt(sum(vapply(columns, is_cuda, NA)), 3)
})

test_that("forked workers read the parent's vectors, pending ones too", {
  expect_true(in_new_session(function() {
    options(cur.threshold = 100)
    with_cuda({
      x <- seq(1, 2, length.out = 1e6) * 2
      sums <- parallel::mclapply(1:2, function(k) with_cuda(x[[5]] + sum(x * k)), mc.cores = 2)
    })
    isTRUE(all.equal(unlist(sums), x[[5]] + 3e6 * 1:2))
  }))
})

test_that("a child reads a card's vector as it was at the fork, and so does its own child", {
  seen <- on_stand_in({
    x <- as_cuda(as.double(sample(1e6)))
    read <- function(k) sum(to_host(x))
    late <- parallel::mcparallel({
      Sys.sleep(0.5)
      c(x[[2]] > 0, unlist(parallel::mclapply(1:2, read, mc.cores = 2)))
    })
    rm(x)
    gc()
    value <- parallel::mccollect(late)[[1]]
    for (try in 1:100) if (cuda_memory()$buffers > 0) Sys.sleep(0.05)
    c(value, cuda_memory()$buffers)
  })
  expect_equal(seen, c(1, rep(sum(1:1e6 + 0), 2), 0))
})

test_that("workers take the cards in turn, unless one was chosen", {
  cl <- local_stand_in_cluster(4, cards = 3, CUR_DEVICE = NA, CUR_THRESHOLD = 100)
  parallel::clusterEvalQ(cl[4], cur::cudaSetDevice(2))
  cards <- unlist(parallel::clusterEvalQ(cl, {
    suppressMessages(cur::with_cuda(numeric(500)))
    cur::cudaGetDevice()
  }))
  expect_identical(c(sort(cards[1:3]), cards[[4]]), c(0:2, 2L))
})

test_that("it runs in a future", {
  skip_if_not_installed("future")
  seen <- in_new_session(env = c(CUR_THRESHOLD = "100"), function() {
    future::plan(future::multisession, workers = 2)
    on.exit(future::plan(future::sequential))
    future::value(future::future(cur::with_cuda(list(sum(1:500 * 2), cur::is_cuda(1:500 * 2)))))
  })
  expect_identical(seen, list(250500, TRUE))
})

test_that("Ctrl-C stops it, and the next run is as any other", {
  seen <- in_new_session(function() {
    options(cur.threshold = 100)
    stopped <- tryCatch(interrupt = function(interrupt) "stopped", with_cuda({
      x <- 1:500 * 2
      tools::pskill(Sys.getpid(), tools::SIGINT)
      repeat x <- rev(x)
    }))
    list(stopped, with_cuda(is_cuda(1:500 * 2)), is_cuda((function() 1:500 * 2)()))
  })
  expect_identical(seen, list("stopped", TRUE, FALSE))
})

test_that("a traceback has the user's calls, and one more", {
  withr::local_options(cur.threshold = 100)
  inner <- function(v) if (sum(v) > 0) stop("no")
  outer <- function(v) for (i in 1:2) inner(v * 2)
  calls <- NULL
  try(silent = TRUE, withCallingHandlers(
    with_cuda(outer(runif(500))),
    error = function(error) calls <<- unlist(.traceback(0))
  ))
  first <- match('stop("no")', calls)
  expect_identical(
    calls[first + 1:3], c("inner(v * 2)", "outer(runif(500))", "with_cuda(outer(runif(500)))")
  )
})

test_that("a run goes on gaining after many thousands of calls", {
  withr::local_options(cur.threshold = 100)
  expect_true(with_cuda({
    for (i in 1:10000) numeric(100)
    (function() is_cuda(numeric(100)))()
  }))
})

test_that("deep recursion goes as far as in R", {
  depth <- function(v, k) if (k == 0) sum(v) else depth(v * 1, k - 1) + 0
  withr::local_options(cur.threshold = 100)
  expect_identical(with_cuda(depth(rep(1, 100), 150)), depth(rep(1, 100), 150))
})

check_no_leaks()
