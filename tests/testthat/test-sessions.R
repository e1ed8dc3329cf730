test_that("library(cur) is silent and starts nothing", {
  seen <- callr::r(function() {
    threads <- function() length(dir("/proc/self/task"))
    before <- threads()
    said <- utils::capture.output(library(cur), type = "message")
    maps <- readLines("/proc/self/maps")
    list(said, threads() - before, any(grepl("libcuda|libnvidia|libnvrtc", maps)))
  })
  expect_identical(seen, list(character(), 0L, FALSE))
})

test_that("children of a parent that has only loaded cur can use the device", {
  sums <- in_new_session(function() {
    parallel::mclapply(1:2, function(i) sum(to_host(to_device(i * 1:4))), mc.cores = 2)
  })
  expect_identical(sums, list(10L, 20L))
})

test_that("a child forked after use is refused the GPU, and leaves the parent's memory alone", {
  seen <- in_new_session(function() {
    x <- to_device(rep(1:4, 2^21))
    cudaMemset(x, 0, 1)
    cudaDeviceSynchronize()
    children <- parallel::mclapply(1:2, mc.cores = 2, function(i) {
      outcome <- function(code) tryCatch(code, cur_error = identity)
      old <- outcome(sum(to_host(x)))
      new <- outcome(to_host(to_device(i)))
      utils::capture.output(print(x))
      x <<- NULL
      gc()
      cudaSetDevice("cpu")
      y <- to_device(rep(1L, 2^22))
      cudaMemset(y, 0, 2^21)
      list(old = old, new = new, cpu = sum(to_host(y)))
    })
    list(child = children[[2]], parent = sum(to_host(x)))
  })
  total <- as.integer(10 * 2^21 - 1)
  expect_identical(seen$parent, total)
  expect_identical(seen$child$cpu, as.integer(2^21))
  if (on_gpu()) {
    expect_s3_class(seen$child$old, "cur_fork_error")
    expect_match(conditionMessage(seen$child$new), "makeCluster")
  } else {
    expect_identical(seen$child[c("old", "new")], list(old = total, new = 2L))
  }
})

test_that("after a reset old handles are errors, and never free a reused address", {
  seen <- in_new_session(function() {
    old <- list(cudaMalloc(2^20, "int"), to_device(1:3), cudaMallocHost(3, "int"))
    stream <- cudaStreamCreate()
    event <- cudaEventCreate()
    exec <- cuda_capture(cudaMemset(old[[1]], 0))
    cudaStreamBeginCapture(stream)
    cudaDeviceReset()
    emptied <- cuda_memory()$buffers
    new <- list(cudaMalloc(2^20, "int"), to_device(4:6))
    cudaMemset(new[[1]], 1)
    uses <- expression(
      to_host(old[[1]]), cudaFree(old[[2]]), cudaStreamSynchronize(stream),
      cudaEventRecord(event), cudaGraphLaunch(exec)
    )
    classes <- sapply(uses, function(use) class(tryCatch(eval(use), error = identity))[[1]])
    printed <- format(old[[1]])
    rm(old, stream, event, exec)
    gc()
    other <- list(int_cuda(2^20), to_device(7:9))
    list(
      emptied = emptied, classes = classes, printed = printed,
      values = c(new[[1]][2^20], to_host(new[[2]])), buffers = cuda_memory()$buffers
    )
  })
  expect_identical(seen$classes, rep("cur_handle_error", 5))
  expect_match(seen$printed, "cudaDeviceReset")
  expect_identical(seen$values, c(16843009L, 4:6))
  expect_identical(c(seen$emptied, seen$buffers), c(0, 4))
})

test_that("unloading, reloading and quitting with live handles is clean", {
  run <- run_script(quote({
    x <- to_device(runif(2^21))
    keep <- list(cudaStreamCreate(), cudaEventCreate(), cuda_capture(cudaMemset(x, 0)))
    dropped <- to_device(1:3)
    path <- system.file(package = "cur")
    detach("package:cur", unload = TRUE)
    library.dynam.unload("cur", path)
    rm(dropped)
    gc()
    library(cur)
    cudaGraphLaunch(keep[[3]])
    cat(sum(to_host(x)))
    cudaStreamBeginCapture(keep[[1]])
  }))
  expect_identical(run, list(status = 0L, stdout = "0", stderr = ""))
})

test_that("a fault names its kernel, is pointed back to, and lets R exit", {
  run <- run_script(quote({
    x <- to_device(1:3)
    stream <- cudaStreamCreate()
    k <- cuda_kernel("__global__ void wild(long long at) { *(volatile int *)at = 1; }")
    report <- function(code) tryCatch(code, cur_fault_error = function(e) writeLines(e$message))
    report({
      k(8, .n = 1)
      cudaDeviceSynchronize()
    })
    report(to_host(x))
    report(cudaDeviceReset())
    print(x)
    rm(x, stream, k)
    gc()
  }))
  lines <- strsplit(run$stdout, "\n")[[1]]
  expect_match(lines[1:3], "invalid address.*`wild`.*restart R")
  expect_match(lines[2:3], "earlier fault")
  expect_match(lines[[4]], "lost to a kernel's fault")
  expect_identical(run[c("status", "stderr")], list(status = 0L, stderr = ""))
})

test_that("a kernel with no bounds check does not reach R's heap on the CPU device", {
  sums <- in_new_session(env = c(CUR_DEVICE = "cpu"), function() {
    k <- cuda_kernel("__global__ void fill(double *x) { x[threadIdx.x] = 1; }")
    buffers <- replicate(50, cudaMalloc(3, "double"))
    for (x in buffers) k(x, .grid = 1, .block = 1024)
    sums <- vapply(buffers, function(x) sum(to_host(x)), 0)
    lapply(buffers, cudaFree)
    sums
  })
  expect_identical(sums, rep(3, 50))
})

test_that("the core survives gctorture()", {
  seen <- in_new_session(function() {
    compiler::enableJIT(0)
    work <- function() {
      x <- to_device(c(a = 1, b = 2, c = 3))
      b <- 1:3 + 0
      alias <- b
      stream <- cudaStreamCreate()
      cudaGraphLaunch(cuda_capture(cudaMemset(x, 0, 1)), stream)
      cudaMemcpy(b, x)
      cudaMemcpy(b, x, 1, src_offset = 2)
      list(
        to_host(x), b, cur:::native(cur:::C_download, x, c(3, 1), FALSE),
        cur:::native(cur:::C_handle_info, x)$length, cudaGetDeviceProperties()$maxThreadsDim,
        .Call(cur:::C_cudaMalloc, 2^52, "int")[[1]]$kind,
        .Call(cur:::C_cudaMemset, x, 0, 1, "int", NULL)[[1]]$warnings,
        black_scholes(c(100, 110), 90, 1, 0.05, 0.2), sum(x)
      )
    }
    plain <- work()
    gctorture(TRUE)
    tortured <- work()
    gctorture(FALSE)
    list(plain, tortured)
  }, timeout = 600)
  expect_identical(seen[[2]], seen[[1]])
  expect_identical(seen[[2]][1:3], list(c(a = 0, b = 2, c = 3), c(3, 2, 3), c(3, 0)))
})

test_that("another user of the primary context is not disturbed", {
  path <- file.path(stand_in_folder("neighbour"), "neighbour.so")
  if (!on_gpu()) withr::local_envvar(stand_in_environment())
  seen <- in_new_session(path = path, function(path) {
    dyn.load(path)
    stored <- .C("neighbour_store", value = 42L, status = -1L)
    x <- to_device(runif(2^20))
    to_host(x)
    cudaDeviceReset()
    y <- int_cuda(10)
    cudaDeviceSynchronize()
    unloadNamespace("cur")
    list(stored$status, .C("neighbour_load", value = 0L, status = -1L))
  })
  expect_identical(seen, list(0L, list(value = 42L, status = 0L)))
})

test_that("R CMD check's limit holds the threads to two", {
  threads <- function(limit) {
    variables <- c("_R_CHECK_LIMIT_CORES_" = limit, CUR_DEVICE = "cpu", CUR_THREADS = "")
    in_new_session(env = variables, function() cudaGetDeviceProperties()$multiProcessorCount)
  }
  expect_equal(threads("TRUE"), min(2, threads("false")))
})
