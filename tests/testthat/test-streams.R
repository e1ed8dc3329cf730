test_that("work in one stream runs in order, and to_host() waits for it", {
  stream <- cudaStreamCreate()
  pinned <- cudaMallocHost(4, "int")
  x <- int_cuda(4)
  cudaMemcpy(pinned, 1:4)
  cudaMemcpyAsync(x, pinned, stream = stream)
  cudaMemsetAsync(x, 0, 1, stream = stream)
  expect_identical(to_host(x), c(0L, 2:4))
  expect_true(cudaStreamQuery(stream))
})

test_that("an event orders two streams", {
  n <- 2^24
  first <- cudaStreamCreate()
  second <- cudaStreamCreate()
  x <- int_cuda(n)
  y <- int_cuda(1)
  done <- cudaEventCreate()
  for (byte in c(2, 3, 1)) cudaMemsetAsync(x, byte, stream = first)
  cudaEventRecord(done, first)
  cudaStreamWaitEvent(second, done)
  cudaMemcpyAsync(y, x, 1, stream = second, src_offset = n - 1)
  cudaStreamSynchronize(second)
  expect_true(cudaEventQuery(done))
  expect_identical(to_host(y), 16843009L)
})

test_that("the CPU device exposes a missing wait, and fresh memory is not zero", {
  seen <- in_new_session(env = c(CUR_DEVICE = "cpu"), function() {
    streams <- list(cudaStreamCreate(), cudaStreamCreate())
    x <- to_device(1:2)
    y <- cudaMalloc(2, "int")
    fresh <- to_host(y)
    cudaMemsetAsync(x, 0, stream = streams[[1]])
    cudaMemcpyAsync(y, x, stream = streams[[2]])
    cudaStreamSynchronize(streams[[2]])
    list(fresh = fresh, y = to_host(y), x = to_host(x))
  })
  expect_true(all(seen$fresh != 0))
  expect_identical(seen[c("y", "x")], list(y = 1:2, x = integer(2)))
})

test_that("a wait can pass through a long chain of streams, destroyed or not", {
  seen <- in_new_session(env = c(CUR_DEVICE = "cpu"), function() {
    n <- 1e5
    x <- to_device(c(7L, integer(n)))
    event <- cudaEventCreate()
    streams <- lapply(seq_len(n), function(i) {
      stream <- cudaStreamCreate()
      cudaStreamWaitEvent(stream, event)
      cudaMemcpyAsync(x, x, 1, stream = stream, dst_offset = i, src_offset = i - 1)
      cudaEventRecord(event, stream)
      stream
    })
    cudaStreamDestroy(streams[[n]])
    cudaEventSynchronize(event)
    unique(to_host(x))
  })
  expect_identical(seen, 7L)
})

test_that("polling a stream ends", {
  stream <- cudaStreamCreate()
  x <- cudaMalloc(2^22, "int")
  cudaMemsetAsync(x, 0, stream = stream)
  deadline <- Sys.time() + 30
  while (!cudaStreamQuery(stream) && Sys.time() < deadline) next
  expect_true(cudaStreamQuery(stream))
})

test_that("queued work outlives its stream and its source", {
  x <- int_cuda(3)
  stream <- cudaStreamCreate()
  cudaMemcpyAsync(x, to_device(4:6), stream = stream)
  cudaStreamDestroy(stream)
  gc()
  reuser <- to_device(7:9)
  expect_identical(to_host(x), 4:6)
  expect_cur_error(cudaStreamSynchronize(stream), "handle", "cudaStreamDestroy")
})

test_that("an asynchronous copy with an R vector is complete on return", {
  stream <- cudaStreamCreate()
  x <- int_cuda(3)
  b <- c(1L, 2L, 3L)
  cudaMemcpyAsync(x, b, stream = stream)
  b[1] <- 0L
  cudaMemsetAsync(x, 0, 0, stream = stream)
  cudaMemcpyAsync(b, x, stream = stream)
  expect_identical(b, 1:3)
})

test_that("events measure milliseconds", {
  start <- cudaEventCreate()
  end <- cudaEventCreate()
  expect_true(cudaEventQuery(start))
  expect_cur_error(cudaEventElapsedTime(start, end), "argument", "`start` has not been recorded")
  cudaEventRecord(start)
  cudaEventSynchronize(start)
  Sys.sleep(0.05)
  cudaEventRecord(end)
  expect_gte(cudaEventElapsedTime(start, end), 45)
  cudaEventDestroy(end)
  expect_cur_error(cudaEventRecord(end), "handle", "cudaEventDestroy")
  expect_cur_error(cudaEventRecord(start, start), "argument", "`stream`")
})

check_no_leaks()
