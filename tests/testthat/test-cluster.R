worker_state <- function(cl) {
  do.call(rbind, parallel::clusterEvalQ(cl, as.data.frame(
    cur::cudaGetDeviceProperties()[c("device", "name", "uuid")]
  )))
}

test_that("workers are spread over the cards of their node", {
  cl <- local_stand_in_cluster(5, cards = 4, CUDA_VISIBLE_DEVICES = "3,1,0")
  assigned <- cuda_assign(cl)
  expect_identical(assigned, data.frame(
    worker = 1:5, host = Sys.info()[["nodename"]], device = c(0:2, 0:1), name = "Stand-in Large",
    uuid = stand_in_uuid(c(3, 1, 0, 3, 1)), error = NA_character_
  ))
  expect_identical(worker_state(cl), assigned[c("device", "name", "uuid")])
  expect_identical(cuda_assign(cl), assigned)
})

test_that("each worker stays within what it was given", {
  cl <- local_stand_in_cluster(5, cards = 3)
  parallel::clusterApply(cl[1:4], c("0,1,2", "0,1", "0", "-1"), function(visible) {
    Sys.setenv(CUDA_VISIBLE_DEVICES = visible)
  })
  parallel::clusterCall(cl[5], options, cur.device = "CPU")
  assigned <- cuda_assign(cl)
  expect_identical(assigned$device, c(2L, 1L, 0L, -1L, -1L))
  expect_identical(assigned$uuid, c(stand_in_uuid(2:0), NA, NA))
  expect_identical(worker_state(cl), assigned[c("device", "name", "uuid")])
})

test_that("each node's cards are counted apart", {
  choices <- data.frame(worker = rep(1:4, each = 2), card = c("a0", "a1", "b0", "b1"))
  expect_identical(choices$card[spread_workers(choices, character())], c("a0", "b0", "a1", "b1"))
})

test_that("a worker whose card does not open moves to another", {
  cl <- local_stand_in_cluster(3, cards = 3, busy = 1)
  assigned <- expect_silent(cuda_assign(cl))
  expect_identical(assigned$device, c(0L, 0L, 2L))
  expect_identical(worker_state(cl)$device, assigned$device)
})

test_that("failed workers become rows, and the others stay in step", {
  cl <- local_stand_in_cluster(5, cards = 2)
  kill_worker(cl, 1)
  parallel::clusterCall(cl[2], Sys.setenv, STAND_IN_FATAL = 0)
  parallel::clusterCall(cl[4], Sys.setenv, STAND_IN_INIT_STATUS = 803)
  parallel::clusterEvalQ(cl[5], assign(".lib.loc", .Library, environment(.libPaths)))

  expect_warning(assigned <- cuda_assign(cl), "Worker 1 failed.* 3 more", class = "cur_warning")
  expect_identical(assigned$device, c(NA, NA, 1L, NA, NA))
  expect_match(assigned$error[1:2], "is gone")
  expect_match(assigned$error[4], "DRIVER_MISMATCH")
  expect_match(assigned$error[5], "no package called .cur.")
  expect_identical(parallel::clusterEvalQ(cl[3:5], 1 + 1), list(2, 2, 2))
})

test_that("cuda_assign() refuses what is not a cluster, and reports one that has stopped", {
  empty <- structure(list(), class = "cluster")
  forged <- structure(list(1), class = "cluster")
  for (cl in list(NULL, NA, 2, "%s", "\xff", list(1), sum, globalenv(), empty, forged)) {
    expect_cur_error(cuda_assign(cl), "argument", "`cl` must be a cluster")
  }
  expect_cur_error(cuda_assign(), "argument", "`cl` must be a cluster")

  cl <- parallel::makeCluster(1)
  parallel::stopCluster(cl)
  expect_warning(assigned <- cuda_assign(cl), "is gone")
  expect_identical(assigned$device, NA_integer_)
})

test_that("futures run on the devices that their workers were given", {
  skip_if_not_installed("future")
  cl <- local_stand_in_cluster(2, cards = 2)
  cuda_assign(cl)
  before <- future::plan(future::cluster, workers = cl)
  withr::defer(future::plan(before))
  futures <- lapply(1:2, function(i) {
    future::future(packages = "cur", c(cudaGetDevice(), to_host(to_device(i))))
  })
  expect_identical(future::value(futures), list(c(0L, 1L), c(1L, 2L)))
})

test_that("the code of the guide to clusters prices its book", {
  skip_if_not_installed("future")
  code <- page_code("vignettes/clusters.Rmd")
  seen <- in_new_session(code = code, function(code) {
    eval(parse(text = code), globalenv())
    mget(c("book", "prices", "future_prices", "stressed", "rates"), globalenv())
  })
  expected <- black_scholes(seen$book$spot, seen$book$strike, seen$book$time, 0.02, 0.3)
  expect_equal(seen$prices, expected)
  expect_equal(seen$future_prices, expected)
  expect_equal(seen$stressed[[2]], sum(expected$call))
  expect_true(all(seen$rates$verified))
})
