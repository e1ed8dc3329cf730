labels_of <- function(devices) paste0(devices, ": Stand-in Large")

test_that("every card is measured, and one on a narrow link is marked", {
  cl <- local_stand_in_cluster(2, cards = 4, slow = 2)
  assigned <- cuda_assign(cl)
  result <- bench_bandwidth(2^20, reps = 1, cl = cl)
  expect_identical(unique(result$device), labels_of(0:3))
  expect_true(all(result$verified))
  expect_identical(nrow(rbind(result, bench_bandwidth(2^12, reps = 1))), 50L)

  rates <- summary(result)
  slow <- rates[rates$slow, ]
  expect_identical(slow$device, rep(labels_of(2), 3))
  expect_identical(slow$direction, c("h2d", "d2h", "both"))
  expect_equal(slow$of_peers, rep(0.25, 3), tolerance = 0.05)
  expect_length(grep("^Slow: .* device 2$", plotted_text(result)), 3)

  # Each worker is back on its own device, and has let go of the others.
  state <- parallel::clusterEvalQ(cl, local(envir = new.env(parent = asNamespace("cur")), {
    c(cudaGetDevice(), native(C_devices_open))
  }))
  expect_identical(state, lapply(assigned$device, rep, 2))
})

test_that("only one worker on a node measures at a time", {
  cl <- local_stand_in_cluster(3, cards = 3)
  parallel::clusterApply(cl, 0:2, function(card) Sys.setenv(CUDA_VISIBLE_DEVICES = card))
  parallel::clusterEvalQ(cl, suppressMessages(trace(
    "bench_bandwidth", quote(span <<- Sys.time()), quote(span <<- c(span, Sys.time())),
    print = FALSE, where = asNamespace("cur")
  )))
  result <- bench_bandwidth(2^12, reps = 1, cl = cl)
  spans <- unlist(parallel::clusterEvalQ(cl, span))
  expect_length(spans, 6)
  expect_false(is.unsorted(spans))
  # All three are device 0 to their workers.
  expect_identical(
    unique(result$device), sprintf("%s (%s)", labels_of(0), substr(stand_in_uuid(0:2), 1, 12))
  )
})

test_that("failed workers and cards become rows, and the other rows are kept", {
  cl <- local_stand_in_cluster(3, cards = 4, fatal = 1, busy = 2)
  kill_worker(cl, 3)
  expect_warning(result <- bench_bandwidth(2^12, reps = 1, cl = cl), class = "cur_warning")
  failed <- result[!is.na(result$error), ]
  errors <- stats::setNames(failed$error, failed$device)
  expect_setequal(names(errors), c("worker 3", labels_of(1:2)))
  expect_match(errors[c("worker 3", labels_of(1))], "is gone")
  expect_match(errors[labels_of(2)], "busy")
  expect_true(all(is.na(failed$gb_per_s)))
  expect_identical(c(table(result$device[result$verified])), c(10L, 10L), ignore_attr = TRUE)

  expect_output(print(result), "worker 3 on localhost\nFAILED: The worker is gone")
  expect_setequal(stats::na.omit(summary(result)$error), failed$error)
  expect_true("2 devices" %in% plotted_text(result))
})

test_that("a cluster with no live worker still gives a table", {
  cl <- parallel::makeCluster(1)
  parallel::stopCluster(cl)
  expect_warning(result <- bench_bandwidth(cl = cl), "is gone")
  expect_identical(summary(result)$device, "worker 1")
  expect_identical(summary(result)$slow, NA)
  expect_cur_error(bench_bandwidth(cl = 2), "argument", "`cl` must be a cluster")
})

test_that("a card is compared only with others of its model", {
  rates <- data.frame(
    device = c("0: Large", "1: Large", "0: Large (GPU-a0a0a0a0)", "2: Small", "CPU device"),
    direction = "h2d", memory = "pinned", bytes = 2^20, gb_per_s = c(50, 50, 25, 12, 5)
  )
  marked <- mark_slow_cards(rates)
  expect_identical(marked$slow, c(FALSE, FALSE, TRUE, NA, NA))
  expect_equal(marked$of_peers, c(4 / 3, 4 / 3, 0.5, NA, NA))
})
