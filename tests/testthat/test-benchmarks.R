expect_benchmark <- function(result, heading, drawn) {
  expect_true(all(result$verified))
  expect_identical(grepl("CPU", result$device), rep(!on_gpu(), nrow(result)))
  expect_identical(attr(result, "cur_format"), 1L)
  expect_output(print(result), heading)
  expect_plotted(result, drawn)
  expect_output(print(result[c("host", "verified")]), "verified")

  other <- result
  other$host <- "elsewhere"
  both <- rbind(result, other)
  expect_identical(nrow(summary(both)), 2L * nrow(summary(result)))
  expect_output(print(both), "elsewhere")
  expect_identical(sum(plotted_text(both) == "2 devices"), 1L)
  file <- withr::local_tempfile()
  utils::write.csv(both, file, row.names = FALSE)
  expect_identical(dim(utils::read.csv(file)), dim(both))
}

test_that("bench_bandwidth() measures each direction and memory", {
  withr::local_seed(1)
  seed <- .Random.seed
  result <- bench_bandwidth(c(1001, 2^20), reps = 2)
  expect_identical(.Random.seed, seed)
  expect_setequal(paste(result$direction, result$memory), c(
    outer(c("h2d", "d2h"), c("r", "r_new", "pageable", "pinned"), paste),
    "both pinned", "d2d device"
  ))
  one_way <- result[result$direction != "both", ]
  expect_equal(one_way$gb_per_s, one_way$bytes / one_way$median_s / 1e9)
  expect_true(all(result$min_s <= result$median_s & result$median_s <= result$max_s))
  expect_identical(unique(summary(result)$bytes), 2^20)
  expect_benchmark(result, "GB/s.*1 MiB", c("Pinned memory", "R vector, new copy", "1 MiB"))
  result$verified[[1]] <- FALSE
  expect_output(print(result), "NOT VERIFIED")
})

test_that("up and down are drawn on one scale", {
  result <- readRDS(test_path("fixtures", "results-1.rds"))$bandwidth
  result <- result[result$direction %in% c("h2d", "d2h"), ]
  result$gb_per_s <- ifelse(result$direction == "h2d", 50, 1)
  expect_identical(sum(plotted_text(result) == "50"), 2L)
})

test_that("bench_bandwidth() notices one wrong byte, wherever it is", {
  bytes <- 2^21 + 5
  host <- native(C_bench_vector, bytes)
  buffer <- cudaMalloc(bytes, "raw")
  native(C_bench_prepare, buffer, host)
  expect_false(native(C_bench_verify, buffer))
  for (position in c(1, 2^20 + 1, bytes)) {
    cudaMemcpy(buffer, host)
    expect_true(native(C_bench_verify, buffer))
    buffer[position] <- !host[position]
    expect_false(native(C_bench_verify, buffer))
    expect_false(native(C_bench_verify, to_host(buffer)))
  }
})

test_that("bench_bandwidth() shows progress within a size", {
  withr::local_options(
    cli.progress_show_after = 0, cli.progress_handlers_only = "logger", cli.progress_clear = FALSE
  )
  cli:::cli_tick_set(tick_time = 1)
  withr::defer(cli:::cli_tick_set(tick_time = 200))
  shown <- capture.output(result <- bench_bandwidth(2^20, reps = 1))
  expect_gte(length(unique(grep(" [1-9]/10 ", sub("^\\S+", "", shown), value = TRUE))), 2)
})

test_that("bench_graph() reads memory as instances are made, and verifies the counts", {
  result <- bench_graph(kernels = 8, instances = 16, increments = 3)
  expect_identical(result$instances, c(1, seq(2, 16, by = 2)))
  total <- summary(result)
  expect_identical(total$kib_per_node, result$bytes[[9]] / 1024 / 128)
  expect_true(total$replay_s > 0 && total$launches_s > 0)
  expect_benchmark(result, "KiB a node", c("Instances", "replay", "launches"))
})

test_that("bench_black_scholes() times each step, and checks against base R", {
  result <- bench_black_scholes(c(16, 5001), c("double", "F"), reps = 1, base_r_max = 1000)
  expect_identical(result$precision, rep(c("double", "float"), 2))
  expect_identical(result$base_r_scaled, c(FALSE, FALSE, TRUE, TRUE))
  expect_true(all(result[c("upload_s", "kernel_s", "download_s", "total_s", "base_r_s")] > 0))
  expect_benchmark(result, "base R.*5,001", c("kernel", "base R"))
})

test_that("a subset with a blank row is an ordinary data frame", {
  bandwidth <- bench_bandwidth(8, reps = 1)
  subsets <- list(
    bandwidth[bandwidth$error == "x", ], bandwidth[c(1, NA), ], bench_graph(2, 2, 2)[5, ],
    bench_black_scholes(16)[2, ], cuda_profile(int_cuda(1))[2, ]
  )
  for (rows in subsets) {
    plain <- as.data.frame(rows)
    expect_identical(capture.output(print(rows)), capture.output(print(plain)))
    expect_identical(summary(rows), summary(plain))
    expect_cur_error(plot(rows), "argument", "all NA")
  }
})

test_that("default runs fit the memory there is", {
  gc()
  withr::local_options(cur.memory_limit = "3MiB")
  expect_identical(max(bench_bandwidth(reps = 1)$bytes), 2^20)
  expect_identical(max(bench_black_scholes(reps = 1)$n), 2^15)
})

test_that("bad arguments are refused", {
  expect_cur_error(bench_bandwidth(0), "argument", "`bytes`")
  expect_cur_error(bench_graph(kernels = NA), "argument", "`kernels`")
  expect_cur_error(bench_black_scholes(16, "half"), "argument", "`precision`")
})

test_that("absurd sizes are refused before anything is measured", {
  expect_cur_error(bench_bandwidth(c(4096, 2^45)), "memory", "`bytes` needs")
  expect_cur_error(bench_black_scholes(c(16, 1e12)), "memory", "`n` needs")
  expect_cur_error(bench_bandwidth(4096, reps = 1e6), "argument", "`reps` times")
  expect_cur_error(bench_black_scholes(16, reps = 1e6), "argument", "`reps` times")
  expect_cur_error(bench_graph(1e5, 1e5), "argument", "`kernels` times `instances`")
})

check_no_leaks()
