# What a user of a driver in some state sees: the report, and the outcome of a round trip.
try_driver <- function(...) {
  on_stand_in(..., code = {
    report <- cuda_sitrep()
    list(
      report = report, text = gsub(" +", " ", paste(capture.output(report), collapse = " ")),
      opened = Sys.getenv("STAND_IN_OPENED"), available = cuda_available(),
      device = failure(suppressMessages(cudaGetDevice())),
      trip = failure(to_host(to_device(1:3))),
      graph = failure(cuda_capture(NULL)),
      cpu_trip = {
        cudaSetDevice("cpu")
        to_host(to_device(1:3))
      }
    )
  })
}

expect_working <- function(seen) {
  expect_true(seen$available && seen$report$driver$found)
  expect_identical(seen$device, 0L)
  expect_identical(seen$trip, 1:3)
}

expect_broken <- function(seen, cause) {
  expect_false(seen$available || seen$report$driver$found)
  expect_s3_class(seen$trip, "cur_driver_error")
  expect_match(conditionMessage(seen$trip), cause)
  expect_match(seen$report$driver$remedy, cause)
  expect_match(seen$text, cause)
  expect_identical(seen$cpu_trip, 1:3)
}

test_that("cuda_sitrep() covers every part of this machine", {
  withr::local_options(cur.threads = 3)
  withr::local_envvar(CUR_MEMORY_LIMIT = "8GiB")
  report <- cuda_sitrep()
  expect_identical(report$driver$found, cuda_available())
  for (part in report[c("driver", "nvml", "nvrtc", "compiler")]) {
    expect_named(part, c("found", "path", "version", "sought", "remedy", "notes"))
    expect_true(if (part$found) file.exists(part$path) else nzchar(part$remedy, keepNA = TRUE))
  }
  expect_output(print(report), "Driver.*NVML.*NVRTC.*C[+][+].*Device.*cur.threads = 3.*\"8GiB\"")
})

test_that("cuda_sitrep() reports bad settings, and does not fail on them", {
  withr::local_options(cur.threads = "%s", cur.nvrtc = list(NA), cur.cache_dir = sum)
  report <- cuda_sitrep()
  expect_match(report$device, "`cur.threads` must be")
  expect_false(report$nvrtc$found)
  expect_output(print(report), "cur.threads = \"%s\"")
  report$nvrtc$remedy <- paste("To get it, run:", strrep("word ", 30))
  expect_output(print(report), paste0("run:\n +", strrep("word ", 30)))
})

test_that("library(cur) is silent and loads nothing of NVIDIA's", {
  withr::local_envvar(stand_in_environment())
  output <- withr::local_tempfile()
  mapped <- callr::r(stdout = output, stderr = "2>&1", function() {
    library(cur)
    readLines("/proc/self/maps")
  })
  expect_identical(grep("libcuda|libnvidia|libnvrtc", mapped, value = TRUE), character())
  expect_identical(readLines(output), character())
})

test_that("libcuda.so.1 alone is enough, and the report opens no context", {
  seen <- try_driver()
  expect_working(seen)
  expect_identical(seen$opened, "")
  expect_identical(seen$report$driver$version, "CUDA 12.5")
  expect_match(seen$report$driver$path, "stand-ins/driver/libcuda.so.1$")
  # The stand-in has every entry point that cur uses.
  expect_false(any(grepl("lacks", seen$report$driver$notes)))
  expect_identical(seen$report$nvml$version, "555.55")
  expect_match(seen$text, "Device 0, Stand-in Large")
})

test_that("a toolkit's stub ahead of the driver is passed over, and pointed out", {
  for (stub in c("stub", "linked_stub")) {
    seen <- try_driver(libraries = c(stub, "driver", "nvml"))
    expect_working(seen)
    expect_match(seen$report$driver$path, "stand-ins/driver/libcuda.so.1$")
    expect_match(seen$text, paste0(stub, "/stubs holds a toolkit's stub"), fixed = TRUE)
  }
})

test_that("a stub is never taken for a driver", {
  seen <- try_driver(libraries = "linked_stub")
  expect_identical(seen$trip, 1:3)
  expect_false(grepl("stand-ins", seen$report$driver$path))
  # A real driver, if this machine has one, is found behind the stub.
  expect_identical(seen$device, if (seen$report$driver$found) 0L else -1L)
  expect_match(seen$text, "a toolkit's stub")
})

test_that("an old driver fails only in what it lacks", {
  seen <- try_driver(libraries = c("old_driver", "nvml"), cards = 2)
  expect_working(seen)
  expect_s3_class(seen$graph, "cur_driver_error")
  expect_match(conditionMessage(seen$graph), "too old.*cuGraphInstantiateWithFlags")
  expect_match(seen$text, "CUDA 11.2.* lacks cuDeviceGetUuid_v2, cuGraphInstantiateWithFlags")
  expect_identical(seen$report$cards$device, 0:1)
})

test_that("a broken driver is an error, and not a reason to use the CPU", {
  mismatched <- try_driver(init_status = 803)
  expect_broken(mismatched, "DRIVER_MISMATCH.*reboot")
  expect_identical(mismatched$report$cards$temperature, 40)
  expect_identical(mismatched$report$cards$device, NA_integer_)
  corrupt <- try_driver(libraries = c("corrupt_driver", "nvml"))
  expect_broken(corrupt, "could not be loaded.*too short")
})

test_that("a status that the bindings do not know is reported by its number", {
  seen <- try_driver(init_status = 12345)
  expect_broken(seen, "status 12345")
  expect_match(seen$text, "look the status up")

  error <- on_stand_in(failure(to_host(to_device(1))), sync_status = 915)
  expect_s3_class(error, "cur_driver_error")
  expect_identical(error$status, 915)
})

test_that("each status that ruins the process is a fault, and stays one", {
  for (status in c(214, 220, 226, 700, 702, 710, 714:719, 721, 810, 911)) {
    seen <- on_stand_in(sync_status = status, {
      first <- failure(to_host(to_device(1)))
      Sys.unsetenv("STAND_IN_SYNC_STATUS")
      list(first = first, later = failure(to_device(1)))
    })
    expect_s3_class(seen$first, "cur_fault_error")
    expect_equal(seen$first$status, status)
    expect_match(conditionMessage(seen$later), "earlier fault.*restart R")
  }
})

test_that("a driver that cannot start gets the advice for its status", {
  advice <- c("802" = "fabricmanager", "804" = "`compat` folder", "805" = "MPS", "808" = "fewer")
  for (status in names(advice)) {
    error <- on_stand_in(failure(to_device(1)), init_status = status)
    expect_s3_class(error, "cur_driver_error")
    expect_match(conditionMessage(error), advice[[status]])
    expect_no_match(conditionMessage(error), "reboot")
  }
})

test_that("cuda_sitrep() approves NVRTC only where a kernel then compiles", {
  verdict <- function(..., nvrtc = nvrtc_status()$path) {
    on_stand_in(..., CUR_NVRTC = nvrtc, CUR_CACHE_DIR = withr::local_tempdir(), code = list(
      nvrtc = cuda_sitrep()$nvrtc, kernel = failure(class(cuda_kernel("__global__ void k() {}")))
    ))
  }
  expect_rejected <- function(seen, cause) {
    expect_false(seen$nvrtc$found)
    expect_s3_class(seen$kernel, "cur_compile_error")
    expect_match(c(seen$nvrtc$remedy, conditionMessage(seen$kernel)), cause)
  }
  suited <- verdict(version = 13000)
  expect_true(suited$nvrtc$found)
  expect_identical(suited$kernel[[1]], "cuda_kernel")
  expect_rejected(verdict(version = 10020), "newer than the driver")
  expect_rejected(verdict(version = 13000, arch = 30), "no longer supports")
  halved <- file.path(stand_in_folder("nvrtc"), "libnvrtc.so.12")
  expect_rejected(verdict(nvrtc = halved, nvrtc_status = 7), "libnvrtc-builtins")
})

test_that("CUDA works while NVML fails", {
  seen <- try_driver(nvml_status = 18)
  expect_working(seen)
  expect_false(seen$report$nvml$found)
  expect_match(seen$text, "NVML Not available. It failed to start: its version differs")
  expect_match(seen$text, "CUDA works without it")
})

test_that("hidden cards lead to the CPU device, unless a GPU was asked for", {
  seen <- try_driver(CUDA_VISIBLE_DEVICES = "-1")
  expect_identical(seen$device, -1L)
  expect_match(seen$text, "sees no card. CUDA_VISIBLE_DEVICES may be hiding")

  seen <- try_driver(cards = 0, CUR_DEVICE = "gpu")
  expect_broken(seen, "sees no card")
  expect_match(seen$text, "ask the scheduler")
})
