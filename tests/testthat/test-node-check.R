test_that("a narrowed link, errors and a slowdown are flagged, and a card at rest is not", {
  cards <- on_stand_in(smi(), cards = 6, idle = 1, slow = 2, old_link = 3, ecc = 4, hot = 5)
  expect_identical(cards$pcie_gen, c(4L, 1L, 4L, 3L, 4L, 4L))
  expect_identical(cards$pcie_width, c(16L, 16L, 4L, 16L, 16L, 16L))
  expect_identical(cards$ecc_corrected, c(0, 0, 0, 0, 5e9, 0))
  expect_identical(cards$ecc_uncorrected, c(0, 0, 0, 0, 1, 0))
  expect_identical(
    cards$throttle, c("", "gpu_idle", "", "sw_power_cap", "", "hw_slowdown,hw_thermal_slowdown")
  )
  alerts <- c(
    "link narrowed to x4 of x16", "link at PCIe 3 of 4 under load",
    "1 uncorrected ECC error; 5,000,000,000 corrected ECC errors", "hardware slowdown (too hot)"
  )
  expect_identical(cards$alert, c(NA, NA, alerts))
  expect_identical(sub(".* W *", "", capture.output(cards)), c("", "", paste("ALERT:", alerts)))
  expect_plotted(cards, c(
    "Device 5", "Memory, GiB", "72 of 300", "Device 2: link narrowed to x4 of x16",
    paste0(cards$host[[1]], ", driver 555.55")
  ))
})

test_that("a slowdown is an alert if its cause is heat or the power supply", {
  reasons <- c(
    "hw_slowdown", "sw_power_cap", NA, "sw_thermal_slowdown", "hw_slowdown,hw_power_brake_slowdown"
  )
  expect_identical(slowdown_finding(reasons), c(
    NA, NA, NA, "slowed for passing its highest temperature", "hardware slowdown (power brake)"
  ))
})

test_that("what a card cannot tell of its health is NA, and raises an alert only if it is lost", {
  cards <- on_stand_in(smi(), cards = 4, lost = 0, mute = 1, integrated = 2, small = 3)
  expect_identical(cards$pcie_width_max, c(NA, NA, NA, 16L))
  expect_identical(cards$ecc_uncorrected, c(NA, NA, 0, NA))
  expect_identical(cards$throttle, c(NA, NA, "", ""))
  expect_identical(cards$alert, rep(c("out of service", NA), each = 2))
  expect_plotted(cards, c("unknown", "Index 0: the card has fallen off the bus; out of service"))
  expect_identical(on_stand_in(smi(), wsl = 1)$pcie_width, NA_integer_)

  for (bare in list(on_stand_in(smi(), nvml_status = 18), on_stand_in(smi(), cards = 0))) {
    expect_identical(lapply(bare, typeof), lapply(cards, typeof))
    expect_identical(bare$host, Sys.info()[["nodename"]])
    expect_identical(bare$pcie_gen, NA_integer_)
    expect_false("Power, W" %in% plotted_text(bare))
  }
  expect_identical(bare$driver, NA_character_)
  expect_cur_error(plot(cards[0, ]), "argument", "nothing to plot")
})

test_that("the tables of several hosts print and plot with their names", {
  cards <- smi()[c(1, 1), ]
  cards$host <- c("node1", "node2")
  expect_identical(substr(capture.output(cards), 1, 13), c("node1  Device", "node2  Device"))
  expect_length(grep("^node[12] ", plotted_text(cards)), 2)
})

test_that("a pinned rate is set beside what the link should carry, not what it has fallen to", {
  result <- on_stand_in(bench_bandwidth(2^20, reps = 1), slow = 0, idle = 0)
  rates <- summary(result)
  pinned <- rates$memory == "pinned"
  expect_identical(rates$direction[pinned], c("h2d", "d2h", "both"))
  expect_equal(rates$link_gb_per_s[pinned], c(31.508, 31.508, 63.015), tolerance = 1e-4)
  expect_equal(rates$of_link[pinned], rep(5 / 31.508, 3), tolerance = 0.05)
  expect_true(all(is.na(rates$of_link[!pinned])))
  expect_identical(rates$slow, rep(NA, 10))
  expect_plotted(result, "Limit of the link")

  unknown <- on_stand_in(bench_bandwidth(2^12, reps = 1), nvml_status = 18)
  expect_identical(summary(unknown)$of_link, rep(NA_real_, 10))
  expect_false("Limit of the link" %in% plotted_text(unknown))
})

test_that("results that cur 0.2.0 saved still print, summarise, plot and join new ones", {
  saved <- readRDS(test_path("fixtures", "results-1.rds"))
  fresh <- list(smi = smi(), bandwidth = bench_bandwidth(2^12, reps = 1))
  for (result in saved) {
    expect_output(print(result), "Stand-in|CPU device|2 operations")
    expect_gt(nrow(summary(result)), 0)
    expect_gt(length(plotted_text(result)), 5)
  }
  expect_identical(
    capture.output(saved$smi)[[2]],
    "Device  1 (101.00/1024.00 MiB)  Stand-in Large  11% load  41 C  72/300 W"
  )
  for (name in names(fresh)) {
    old <- saved[[name]]
    new <- fresh[[name]]
    expect_identical(lapply(new, typeof)[seq_along(old)], lapply(old, typeof))
    expect_named(rbind(old, old), names(old))
    for (joined in list(rbind(old, new), rbind(new, NULL, as.data.frame(old)))) {
      expect_identical(class(joined), class(new))
      expect_identical(lapply(joined, typeof), lapply(new, typeof))
      expect_identical(nrow(joined), nrow(old) + nrow(new))
      expect_output(print(joined), "Stand-in Large")
      expect_gt(length(plotted_text(joined)), 5)
    }
  }
  expect_named(summary(saved$bandwidth), names(summary(fresh$bandwidth)))
})

test_that("a plot takes one title of the user's, and leaves the graphical settings as they were", {
  saved <- readRDS(test_path("fixtures", "results-1.rds"))
  for (result in saved[names(saved) != "trace"]) {
    expect_identical(sum(plotted_text(result, main = "Mine") == "Mine"), 1L)
  }
  for (result in saved) {
    withr::with_pdf(NULL, width = 5, height = 4, {
      before <- graphics::par("mar", "oma", "mfrow", "cex")
      expect_silent(plot(result))
      expect_identical(graphics::par(names(before)), before)
    })
  }
})
