mib <- 2^20

# smi() before CUDA starts and after, with the UUID of each device that CUDA then offers.
survey <- function(...) {
  on_stand_in(..., code = list(
    before = smi(),
    uuids = vapply(seq_len(cudaGetDeviceCount()) - 1, function(device) {
      cudaGetDeviceProperties(device)$uuid
    }, ""),
    after = smi()
  ))
}

test_that("smi() describes the current device", {
  cards <- smi()
  expect_s3_class(cards, "data.frame")
  expect_identical(names(cards)[1:8], c(
    "device", "name", "uuid", "memory_used", "memory_total", "utilization", "temperature", "power"
  ))
  expect_output(print(cards), "^Device +(-1|NA|[0-9]+) \\([0-9.NA]+/[0-9.NA]+ MiB\\)")
  expect_output(print(cards[c("name", "uuid")]), "name +uuid")
  expect_output(print(cards[0, ]), "0 rows")
  expect_named(smi_processes(), c("device", "pid", "user", "command", "memory_used", "index"))
})

test_that("smi() and smi_processes() agree with nvidia-smi", {
  skip_if(!cuda_available() || !nzchar(Sys.which("nvidia-smi")), "There is no GPU")
  query <- function(what, fields) {
    arguments <- c(paste0("--query-", what, "=", toString(fields)), "--format=csv,noheader,nounits")
    text <- processx::run("nvidia-smi", gsub(" ", "", arguments))$stdout
    utils::read.csv(
      text = c(toString(names(fields)), text), strip.white = TRUE,
      colClasses = if ("driver" %in% names(fields)) c(driver = "character") else NA,
      na.strings = c("[N/A]", "[Not Supported]", "[Insufficient Permissions]")
    )
  }
  gc()
  cudaDeviceSynchronize()
  before <- smi()
  theirs <- query("gpu", c(
    index = "index", name = "name", uuid = "uuid", pci_bus_id = "pci.bus_id", used = "memory.used",
    total = "memory.total", temperature = "temperature.gpu", limit = "enforced.power.limit",
    driver = "driver_version", pcie_gen_max = "pcie.link.gen.max",
    pcie_width = "pcie.link.width.current", pcie_width_max = "pcie.link.width.max",
    ecc_corrected = "ecc.errors.corrected.volatile.total",
    ecc_uncorrected = "ecc.errors.uncorrected.volatile.total", gen = "pcie.link.gen.current",
    slowdown = "clocks_throttle_reasons.hw_slowdown"
  ))
  ours <- smi()
  # A reading may move between the calls, so it is held to the range of ours, give or take `slack`.
  expect_between <- function(value, column, scale, slack) {
    expect_identical(is.na(value), is.na(ours[[column]]))
    expect_true(all(na.rm = TRUE,
      value >= pmin(before[[column]], ours[[column]]) / scale - slack,
      value <= pmax(before[[column]], ours[[column]]) / scale + slack
    ), info = column)
  }
  expect_identical(as.list(ours[names(theirs)[1:4]]), as.list(theirs[1:4]))
  expect_between(theirs$total, "memory_total", mib, 1)
  expect_between(theirs$used, "memory_used", mib, 1)
  expect_between(theirs$temperature, "temperature", 1, 3)
  expect_between(theirs$limit, "power_limit", 1, 0.01)
  expect_between(theirs$gen, "pcie_gen", 1, 0)
  for (column in grep("^(pcie|ecc)_", names(theirs), value = TRUE)) {
    expect_identical(as.double(ours[[column]]), as.double(theirs[[column]]), label = column)
  }
  expect_identical(ours$driver, theirs$driver)
  expect_identical(grepl("hw_slowdown", ours$throttle), theirs$slowdown %in% "Active")
  expect_identical(ours$uuid[match(0, ours$device)], cudaGetDeviceProperties(0)$uuid)
  expect_true(all(query("compute-apps", c(pid = "pid"))$pid %in% smi_processes()$pid))
})

test_that("eight cards are read without starting CUDA, which can still be restricted", {
  seen <- on_stand_in(cards = 8, {
    cards <- smi()
    smi_processes()
    started <- Sys.getenv("STAND_IN_STARTED")
    Sys.setenv(CUDA_VISIBLE_DEVICES = "6")
    list(
      cards = cards, started = started, foretold = smi()$device, count = cudaGetDeviceCount(),
      uuid = cudaGetDeviceProperties(0)$uuid, actual = smi()$device,
      opened = Sys.getenv("STAND_IN_OPENED")
    )
  })
  expect_identical(as.data.frame(seen$cards), ignore_attr = "cur_format", data.frame(
    device = 0:7, name = "Stand-in Large", uuid = stand_in_uuid(0:7), memory_used = 100:107 * mib,
    memory_total = 1024 * mib, utilization = 10 + 0:7, temperature = 40 + 0:7, power = 70.5 + 0:7,
    power_limit = 300, index = 0:7, pci_bus_id = sprintf("00000000:1%d:00.0", 0:7), mig = FALSE,
    problem = NA_character_, host = Sys.info()[["nodename"]], driver = "555.55", pcie_gen = 4L,
    pcie_gen_max = 4L, pcie_width = 16L, pcie_width_max = 16L, ecc_corrected = 0,
    ecc_uncorrected = 0, throttle = "", alert = NA_character_
  ))
  expect_identical(
    capture.output(seen$cards)[2],
    "Device  1 (101.00/1024.00 MiB)  Stand-in Large  11% load  41 C  72/300 W"
  )
  expect_identical(c(seen$started, seen$opened), c("", ""))
  expect_identical(seen$count, 1L)
  expect_identical(seen$uuid, stand_in_uuid(6))
  expect_identical(seen$foretold, c(rep(NA, 6), 0L, NA))
  expect_identical(seen$actual, seen$foretold)
})

test_that("`device` follows CUDA_VISIBLE_DEVICES, by index or by UUID", {
  for (visible in c("5,2,7", paste(stand_in_uuid(5), "GPU-a2", stand_in_uuid(7), sep = ","))) {
    seen <- survey(cards = 8, CUDA_VISIBLE_DEVICES = visible)
    expect_identical(seen$uuids, stand_in_uuid(c(5, 2, 7)))
    expect_identical(seen$before$device, c(NA, NA, 1L, NA, NA, 0L, NA, 2L))
    expect_identical(seen$before$index, 0:7)
    expect_identical(seen$after, seen$before)
  }
  expect_match(capture.output(seen$after)[1], "^Device NA .*\\[index 0\\]$")
})

test_that("unlike cards get their numbers when CUDA starts", {
  seen <- survey(cards = 3, small = 0)
  expect_identical(seen$before$device, rep(NA_integer_, 3))
  expect_identical(seen$before$index, 0:2)
  expect_identical(seen$after$device, c(2L, 0L, 1L))
  expect_identical(seen$after$device, match(seen$after$uuid, seen$uuids) - 1L)
})

test_that("a card that cannot be read leaves the other rows whole", {
  seen <- survey(cards = 4, lost = 1, mute = 2)
  cards <- as.data.frame(seen$before)
  expect_identical(seen$after, seen$before)
  expect_identical(cards$device, c(0L, NA, 1L, 2L))
  expect_false(anyNA(cards[c(1, 4), !names(cards) %in% c("problem", "alert")]))
  expect_true(all(is.na(cards[2:3, c("memory_used", "utilization", "temperature", "power")])))
  expect_identical(cards$uuid, replace(stand_in_uuid(0:3), 2, NA))
  expect_identical(grepl("off the bus", capture.output(seen$before)), c(FALSE, TRUE, TRUE, FALSE))
})

test_that("what MIG withholds is NA, and a partition is matched to its card", {
  seen <- survey(cards = 2, mig = 1, CUDA_VISIBLE_DEVICES = 1)
  expect_identical(seen$before$mig, c(FALSE, TRUE))
  expect_identical(seen$before$memory_used, c(100 * mib, NA))
  expect_identical(seen$before$utilization, c(10, NA))
  expect_identical(seen$before$temperature, c(40, 41))
  expect_identical(seen$before$problem, c(NA_character_, NA))
  expect_identical(seen$after$device, c(NA, 0L))
})

test_that("a partition has its own kind of UUID, by which it can be chosen", {
  partition <- "MIG-11111111-1111-1111-1111-111111111111"
  seen <- survey(cards = 3, mig = 1, CUDA_VISIBLE_DEVICES = partition)
  expect_identical(seen$uuids, partition)
  expect_identical(seen$before$device, c(NA, 0L, NA))
  expect_identical(seen$after, seen$before)
  expect_identical(survey(cards = 2, mig = 1, nvml_status = 18)$after$mig, c(FALSE, TRUE))
})

test_that("smi_processes() never passes off a card that it cannot read as free", {
  expect_gap <- function(pattern, ...) {
    seen <- on_stand_in(cards = 3, ..., code = list(
      warning = tryCatch(smi_processes(), warning = identity),
      printed = capture.output(suppressWarnings(smi_processes()))
    ))
    expect_s3_class(seen$warning, "cur_warning")
    expect_match(c(conditionMessage(seen$warning), seen$printed), pattern)
  }
  expect_gap("with index 1 \\(the card has fallen off the bus\\)[.]", lost = 1)
  expect_gap("with index 2 ", mute = 2)
  expect_gap("index 0 .*index 1 .*index 2 ", list_status = 4)
  expect_gap("NVML is not working", nvml_status = 18, CUDA_VISIBLE_DEVICES = "-1")
  expect_gap("NVML is not working", nvml_status = 18, init_status = 803)
  free <- on_stand_in(tryCatch(smi_processes(), warning = identity), cards = 3)
  expect_output(print(free), "^No process")
})

test_that("what WSL withholds is NA", {
  seen <- on_stand_in(list(smi(), smi_processes()), wsl = 1, pid = Sys.getpid())
  expect_identical(seen[[1]]$utilization, NA_real_)
  expect_identical(seen[[1]]$memory_used, 100 * mib)
  expect_identical(seen[[2]]$memory_used, c(NA_real_, NA))
})

test_that("smi_processes() names each process that it can see", {
  sleeper <- processx::process$new("sleep", "60")
  withr::defer(sleeper$kill())
  found <- on_stand_in(
    smi_processes(), cards = 3, mute = 1, pid = sleeper$get_pid(), CUDA_VISIBLE_DEVICES = 2
  )
  expect_identical(as.data.frame(found), ignore_attr = "cur_format", data.frame(
    device = c(NA, 0L), pid = c(5000000L, sleeper$get_pid()),
    user = c(NA, file.info(tempdir())$uname), command = c(NA, "sleep 60"),
    memory_used = c(8, 64) * mib, index = c(0L, 2L)
  ))
  expect_output(print(found), "64  sleep 60")
  expect_output(print(found[0, ]), "No process")
})

test_that("without NVML, smi() asks the driver and opens no context", {
  for (nvml in c("nvml", "corrupt_nvml")) {
    seen <- on_stand_in(cards = 2, nvml_status = 18, libraries = c("driver", nvml), list(
      cards = smi(), opened = Sys.getenv("STAND_IN_OPENED"),
      warning = tryCatch(smi_processes(), warning = conditionMessage),
      trace = failure(smi_trace(1))
    ))
    expect_identical(seen$cards$device, 0:1)
    expect_identical(seen$cards$uuid, stand_in_uuid(0:1))
    expect_identical(seen$cards$memory_total, c(1024, 1024) * mib)
    expect_identical(seen$cards$temperature, c(NA_real_, NA))
    expect_identical(seen$opened, "")
    expect_match(seen$warning, "NVML is not working")
    expect_s3_class(seen$trace, "cur_driver_error")
  }
})

test_that("with no card, smi() lists the CPU device and what cur holds on it", {
  seen <- on_stand_in(cards = 0, {
    x <- cudaMalloc(2^20, "double")
    list(cards = smi(), processes = smi_processes())
  })
  expect_identical(seen$cards$device, -1L)
  expect_identical(seen$cards$memory_used, 8 * mib)
  expect_output(print(seen$cards), "^Device -1 \\(8.00/[0-9.]+ MiB\\) +CPU")
  expect_identical(nrow(seen$processes), 0L)
})

test_that("smi_trace() samples every card while R is busy", {
  trace <- on_stand_in(cards = 3, lost = 1, smi_trace(interval = 0.01, {
    end <- Sys.time() + 0.4
    while (Sys.time() < end) NULL
  }))
  times <- unique(trace$time_s)
  expect_gt(sum(times > 0.05 & times < 0.35), 3)
  expect_lte(length(times), max(times) / 0.01 + 2)
  expect_gte(max(times), 0.4)
  expect_false(is.unsorted(trace$time_s))
  expect_identical(trace$index, rep(0:2, length(times)))
  expect_identical(trace$device, rep(c(0L, NA, 1L), length(times)))
  expect_identical(trace$power, rep(c(70.5, NA, 72.5), length(times)))
  expect_output(print(trace), "Device 1 +Stand-in Large +12 +12 +102 +72")

  drawn <- plotted_text(trace)
  expect_match(toString(drawn), "Load.*Memory.*Power.*Time.*Device 0, Index 1, Device 1")
  withr::local_pdf(NULL)
  margins <- graphics::par("mar")
  expect_silent(plot(trace))
  expect_identical(graphics::par("mar"), margins)
})

test_that("smi_trace() sees memory that `expr` takes, and does not wait out its interval", {
  skip_if(cudaGetDevice() == -1 && cuda_available(), "The cards are traced, but the CPU is in use")
  gc()
  cudaDeviceSynchronize()
  trace <- smi_trace(x <- cudaMalloc(256 * mib, "raw"), interval = 3600)
  cudaFree(x)
  used <- trace$memory_used[trace$device %in% cudaGetDevice()]
  expect_length(used, 2)
  expect_gte(diff(used), 128 * mib)
  withr::local_pdf(NULL)
  expect_silent(plot(trace))
})

test_that("smi_trace() nests, survives a fork, and stops its thread on an error", {
  seen <- on_stand_in({
    # Not a count: a fork can end other libraries' threads.
    threads <- function() dir("/proc/self/task")
    before <- threads()
    outer <- smi_trace(inner <- smi_trace(1))
    smi_trace(children <- parallel::mclapply(1:2, function(i) nrow(smi_trace(i)), mc.cores = 2))
    error <- failure(smi_trace(stop("mine")))
    Sys.sleep(0.05)
    list(
      rows = c(nrow(outer), nrow(inner), unlist(children)), error = error,
      left = setdiff(threads(), before)
    )
  })
  expect_true(all(seen$rows >= 2) && is.integer(seen$rows) && length(seen$rows) == 4)
  expect_identical(conditionMessage(seen$error), "mine")
  expect_identical(seen$left, character())
})

test_that("smi_trace() refuses a bad interval before it runs anything", {
  intervals <- list(NULL, NA, NaN, 0, -1, Inf, 1e-9, 1:2, "%s", "\xff", list(1), sum, factor(1))
  for (interval in intervals) {
    expect_error(smi_trace(stop("ran"), interval), "`interval`", class = "cur_argument_error")
  }
  expect_error(smi_trace(), "`expr`", class = "cur_argument_error")
})
