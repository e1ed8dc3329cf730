# The CUDA back end, run against the stand-in driver so that it is tested without a GPU.

# Loads the one compiled kernel that the stand-in can run.
load_twice <- quote({
  core <- asNamespace("cur")
  twice <- core$native(core$C_kernel_new, "twice", list(
    name = c("n", "offset", "x", "out"), declared = character(4),
    type = c("i64", "i64", "f64", "f64"), pointer = c(FALSE, FALSE, TRUE, TRUE),
    const = c(FALSE, FALSE, TRUE, FALSE), size = rep(8, 4)
  ))
  core$native(core$C_kernel_load, twice, 0, raw(1), "twice")
  plan <- list(
    label = "twice", kind = "map", width = 1,
    roles = c("length", "start", "per element", "output"), types = c(NA, NA, "double", "double")
  )
  for (input in list(c(1, 2), double_cuda(2))) {
    core$native(core$C_plan_keep, "twice", list(input), plan, 0, raw(1), "twice")
  }
  map <- function(x) core$native(core$C_plan_map, "twice", list(x), NULL, !is.numeric(x))[[1]]
})

test_that("transfers of every size arrive whole, through the staging threads", {
  intact <- on_stand_in(CUR_THREADS = 3, {
    vapply(c(0, 1, 8191, 8193, 65537, 1e6 + 1, 3e6 + 7), function(n) {
      x <- runif(n)
      existing <- numeric(n)
      on_device <- to_device(x)
      cudaMemcpy(existing, on_device)
      converted <- to_host(to_device(seq_len(n), "float"))
      c(identical(to_host(on_device), x), identical(existing, x), all(converted == seq_len(n)))
    }, logical(3))
  })
  expect_identical(intact, matrix(TRUE, 3, 7))
})

test_that("small uploads that are queued together stay apart", {
  seen <- on_stand_in({
    buffers <- Map(function(value, n) to_device(rep(value, n)), 1:40, c(1, 32001, 30000, 31000))
    vapply(buffers, function(x) unique(to_host(x)), 0L)
  })
  expect_identical(seen, 1:40)
})

test_that("an upload is done with R's memory when it returns", {
  overwritten <- quote({
    sizes <- rep(c(2^14 - 1, 2^14, 2^16 + 1, 10, 2^17, 2^18 - 1), each = 5)
    buffers <- lapply(sizes, cudaMalloc, "double")
    for (i in seq_along(sizes)) {
      x <- seq_len(sizes[[i]]) + i / 64
      cudaMemcpy(buffers[[i]], x)
      x[] <- 0
    }
    vapply(seq_along(sizes), function(i) {
      identical(to_host(buffers[[i]]), seq_len(sizes[[i]]) + i / 64)
    }, NA)
  })
  expect_identical(on_stand_in(.(overwritten)), rep(TRUE, 30))
  expect_identical(eval(overwritten, new.env()), rep(TRUE, 30))
})

test_that("a map overlaps its chunks without mixing them up", {
  seen <- on_stand_in(CUR_THREADS = 3, {
    .(load_twice)
    x <- runif(3e6 + 1)
    c(identical(map(x), 2 * x), identical(to_host(map(to_device(x))), 2 * x))
  })
  expect_identical(seen, c(TRUE, TRUE))
})

test_that("the back end's own allocations make room as buffers do", {
  seen <- on_stand_in({
    .(load_twice)
    spare <- to_device(raw(2^25))
    rest <- cudaMalloc(cudaMemGetInfo()$free - 2^20, "raw")
    rm(spare)
    map(c(1, 2))
  })
  expect_identical(seen, c(2, 4))
})

test_that("streams, events and graphs keep their order", {
  seen <- on_stand_in({
    x <- to_device(1:4)
    y <- int_cuda(4)
    streams <- list(cudaStreamCreate(), cudaStreamCreate())
    filled <- cudaEventCreate()
    cudaMemsetAsync(x, 0, 2, stream = streams[[1]])
    cudaEventRecord(filled, streams[[1]])
    cudaStreamWaitEvent(streams[[2]], filled)
    cudaMemcpyAsync(y, x, stream = streams[[2]])
    ordered <- to_host(y)

    graph <- cuda_capture({
      cudaMemset(x, 0, 3)
      cudaMemcpy(y, x)
    })
    captured <- to_host(y)
    cudaGraphLaunch(graph)
    list(ordered, captured, to_host(y))
  })
  expect_identical(seen, list(c(0L, 0L, 3L, 4L), c(0L, 0L, 3L, 4L), c(0L, 0L, 0L, 4L)))
})

test_that("a full card is collected, and then reported", {
  seen <- on_stand_in({
    free <- cudaMemGetInfo()$free
    for (i in 1:20) x <- cudaMalloc(300 * 2^20, "raw")
    error <- failure(cudaMalloc(0.75 * 2^30, "raw"))
    cudaFree(x)
    gc()
    list(error = error, lost = free - cudaMemGetInfo()$free)
  })
  expect_s3_class(seen$error, "cur_memory_error")
  expect_identical(seen$lost, 0)
})

test_that("a buffer remembers its device, and can be copied to another", {
  seen <- on_stand_in(cards = 3, {
    values <- runif(1e5)
    cudaSetDevice(2)
    x <- to_device(values)
    cudaSetDevice(1)
    y <- double_cuda(1e5)
    cudaSetDevice("cpu")
    z <- double_cuda(1e5)
    cudaSetDevice(0)
    cudaMemset(x, 0, 1)
    cudaMemcpy(y, x)
    # This must not overtake the copy on the other card.
    cudaMemset(x, 0, 1e5)
    cudaMemcpy(z, y)
    cudaMemcpy(x, z)
    list(
      values = c(0, values[-1]), copies = lapply(list(x, y, z), to_host), picked = y[c(9, 3)],
      text = capture.output(x)[1], current = cudaGetDevice(), here = cuda_memory()$buffers
    )
  })
  expect_identical(seen$copies, rep(list(seen$values), 3))
  expect_identical(seen$picked, seen$values[c(9, 3)])
  expect_match(seen$text, "device 2")
  expect_identical(seen$current, 0L)
  expect_identical(seen$here, 0)
})

test_that("mixing devices in one operation is an error", {
  errors <- on_stand_in(cards = 2, {
    .(load_twice)
    x <- to_device(100)
    stream <- cudaStreamCreate()
    cudaSetDevice(1)
    y <- to_device(90)
    list(
      failure(core$native(core$C_kernel_launch, twice, list(1, 0, x, y), 1, NULL, NULL, 0, NULL)),
      failure(cudaMemsetAsync(y, 0, 1, stream = stream))
    )
  })
  for (error in errors) {
    expect_s3_class(error, "cur_argument_error")
    expect_match(conditionMessage(error), "device 0.*device 1|device 1.*device 0")
  }
})

test_that("a fault names its kernel and stops that card, and R exits normally", {
  seen <- on_stand_in(faulty = "gather", {
    x <- to_device(1:10)
    list(first = failure(x[c(5, 2)]), later = failure(to_device(1)), report = cuda_sitrep()$device)
  })
  expect_s3_class(seen$first, "cur_fault_error")
  expect_match(conditionMessage(seen$first), "ILLEGAL_ADDRESS.*`gather`.*restart R")
  expect_s3_class(seen$later, "cur_fault_error")
  expect_match(c(conditionMessage(seen$later), seen$report), "earlier fault.*`gather`")
})

test_that("a reset frees everything, and old handles free nothing twice", {
  seen <- on_stand_in({
    free <- cudaMemGetInfo()$free
    old <- to_device(runif(1e6))
    cudaDeviceReset()
    lost <- free - cudaMemGetInfo()$free
    new <- to_device(rep(1, 1e6))
    error <- failure(to_host(old))
    rm(old)
    gc()
    list(lost = lost, error = error, total = sum(to_host(new)))
  })
  expect_identical(seen[c("lost", "total")], list(lost = 0, total = 1e6))
  expect_s3_class(seen$error, "cur_handle_error")
})

test_that("children can use the cards after smi(), but not after the parent has", {
  seen <- on_stand_in({
    in_children <- function() {
      parallel::mclapply(1:2, function(i) failure(to_host(to_device(i))), mc.cores = 2)
    }
    smi()
    before <- in_children()
    x <- to_device(3L)
    list(before = before, after = in_children(), kept = to_host(x))
  })
  expect_identical(seen$before, list(1L, 2L))
  expect_s3_class(seen$after[[1]], "cur_fork_error")
  expect_identical(seen$kept, 3L)
})

test_that("a busy card is an error that leaves the others usable", {
  seen <- on_stand_in(cards = 2, busy = 0, {
    error <- failure(to_device(1))
    cudaSetDevice(1)
    list(error = error, value = to_host(to_device(1)))
  })
  expect_s3_class(seen$error, "cur_driver_error")
  expect_match(conditionMessage(seen$error), "busy or in exclusive mode")
  expect_identical(seen$value, 1)
})
