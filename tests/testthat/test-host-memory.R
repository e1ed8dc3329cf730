# Devices that share the host's memory: the CPU device, and an integrated card.

# A row of /proc/self/status, in bytes, as code for another session.
status_bytes <- quote(function(row) {
  line <- grep(paste0("^", row), readLines("/proc/self/status"), value = TRUE)
  1024 * as.numeric(gsub("\\D", "", line))
})

test_that("a loop on the CPU device peaks within twice base R, and gc() gives the memory back", {
  measure <- function(place, n, steps) {
    in_new_session(env = c(CUR_DEVICE = "cpu"), place, n, steps, status_bytes, fn = function(...) {
      bytes <- eval(..4)
      start <- bytes("VmRSS")
      x <- match.fun(..1)(as.double(seq_len(..2)) / ..2)
      y <- x
      for (i in seq_len(..3)) y <- y * 0.5 + x
      last <- y[..2]
      gc()
      list(last = last, peak = bytes("VmHWM"), kept = bytes("VmRSS") - start)
    })
  }
  for (size in list(c(1e7, 12), c(1e6, 60), c(3e4, 2000))) {
    base <- measure("identity", size[[1]], size[[2]])
    device <- measure("to_device", size[[1]], size[[2]])
    expect_identical(device$last, base$last)
    expect_lt(device$peak, 2 * base$peak)
    if (size[[1]] >= 1e6) expect_lt(device$kept, 2 * 8 * size[[1]] + 48 * 2^20)
  }
})

test_that("small results beside a large buffer are collected rarely", {
  collections <- in_new_session(env = c(CUR_DEVICE = "cpu"), function() {
    large <- cudaMalloc(2^28, "raw")
    y <- to_device(numeric(1000))
    for (i in 1:5000) y <- y + 1
    cuda_memory()$collections
  })
  expect_lte(collections, 4)
})

test_that("an integrated card keeps less garbage than one with memory of its own", {
  churn <- quote({
    for (i in 1:60) x <- cuda_runif(2^20)
    to_host(x)
    rm(x)
    gc()
    cuda_memory()
  })
  integrated <- on_stand_in(.(churn), integrated = 0)
  expect_lte(integrated$peak_bytes, 128 * 2^20)
  expect_lte(integrated$cached_bytes, 16 * 2^20)
  expect_gt(on_stand_in(.(churn))$cached_bytes, 64 * 2^20)
})

# Code that lowers its own session's `ulimit -v` to what is mapped, and `more` bytes.
limit_address_space <- function(more) {
  skip_if(!nzchar(Sys.which("prlimit")), "There is no prlimit")
  limit <- bquote(.(status_bytes)("VmSize") + .(more))
  bquote(system(sprintf("prlimit -p %d --as=%.0f", Sys.getpid(), .(limit))))
}

test_that("under ulimit -v, garbage is collected and a shortage is a classed error", {
  work <- bquote({
    .(limit_address_space(400 * 2^20))
    x <- to_device(rep(1, 4e6))
    y <- x
    for (i in 1:20) y <- y * 2 + x
    total <- sum(y)
    kept <- list()
    fill <- function(n) {
      tryCatch(error = identity, repeat kept[[length(kept) + 1L]] <<- double_cuda(n))
    }
    failures <- list(fill(4e6), tryCatch(to_host(y), error = identity))
    kept <- list()
    total <- c(total, sum(y + 0))
    failures <- c(failures, lapply(c(4e6, 1e4, 10), fill))
    rm(kept)
    list(total = c(total, sum(y)), failures = failures)
  })
  seen <- in_new_session(env = c(CUR_DEVICE = "cpu", CUR_THREADS = 64), work, fn = function(work) {
    eval(work, globalenv())
  })
  expect_identical(seen$total, rep(4e6 * (2^21 - 1), 3))
  for (failure in seen$failures) expect_s3_class(failure, "cur_memory_error")
  expect_match(conditionMessage(seen$failures[[1]]), "ulimit -v")
})

test_that("a control group's limit counts R's own memory, and buffers that are not yet touched", {
  skip_if_not(dir.exists("/sys/fs/cgroup"))
  limit <- 600 * 2^20
  # With no file for its usage, the group is taken to hold this process alone.
  group <- withr::local_tempdir()
  writeLines(sprintf("%.0f", limit), file.path(group, "memory.max"))
  writeLines(paste0("0::/../../..", group), file.path(group, "membership"))
  env <- c(
    CUR_DEVICE = "cpu", STAND_IN_CGROUP = file.path(group, "membership"),
    LD_PRELOAD = file.path(stand_in_folder("cgroup"), "cgroup.so")
  )
  seen <- in_new_session(env = env, status_bytes, fn = function(bytes) {
    in_r <- rep(1, 300 * 2^17)
    kept <- list()
    full <- tryCatch(error = identity, repeat kept <- c(kept, list(cudaMalloc(2^22, "double"))))
    for (x in kept) cudaMemset(x, 1)
    download <- tryCatch(lapply(kept, to_host), error = identity)
    list(errors = list(full, download), count = length(kept), peak = eval(bytes)("VmHWM"))
  })
  for (error in seen$errors) expect_s3_class(error, "cur_memory_error")
  expect_gte(seen$count, 4)
  expect_lt(seen$peak, limit)
})

test_that("NVRTC compiles with less address space than its usual stack", {
  skip_if(!nzchar(Sys.getenv("CUR_NVRTC")) && !on_gpu(), "There is no NVRTC")
  env <- c(CUR_DEVICE = "cpu", CUR_CACHE_DIR = withr::local_tempdir())
  ptx <- in_new_session(env = env, limit_address_space(800 * 2^20), fn = function(limit) {
    kernel <- cuda_kernel("__global__ void one(int *x) { *x = 1; }")
    eval(limit)
    kernel_source(kernel, "ptx")
  })
  expect_match(paste(ptx, collapse = "\n"), ".entry", fixed = TRUE)
})
