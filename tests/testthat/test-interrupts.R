# In a fresh session, runs `prepare`, presses Ctrl-C during each of `tasks`, and then runs `after`.
# Gives the seconds that each took to stop, and the value of `after`.
interrupt_each <- function(prepare, tasks, after, env = character()) {
  in_new_session(env = env, prepare, tasks, after, fn = function(prepare, tasks, after) {
    eval(prepare, globalenv())
    seconds <- vapply(tasks, FUN.VALUE = 0, function(task) {
      system(sprintf("(sleep 0.4; kill -INT %d) &", Sys.getpid()))
      start <- Sys.time()
      tryCatch(eval(task, globalenv()), interrupt = function(condition) NULL)
      as.numeric(Sys.time() - start, units = "secs") - 0.4
    })
    list(seconds = seconds, after = eval(after, globalenv()))
  })
}

ledger <- quote({
  gc()
  cuda_memory()$buffers
})

test_that("Ctrl-C stops copies and benchmarks, and leaks nothing", {
  seen <- interrupt_each(
    quote({
      x <- numeric(2^24)
      buffer <- to_device(x)
    }),
    expression(
      repeat to_device(x), repeat to_host(buffer), repeat cudaMemcpy(buffer, seq_len(2^24)),
      bench_bandwidth(2^22, reps = 6e4), repeat bench_graph(), repeat black_scholes(x, 1, 1, 0, 1)
    ),
    bquote(list(.(ledger), to_host(to_device(1:3))))
  )
  expect_true(all(seen$seconds > -0.1 & seen$seconds < 1), label = toString(seen$seconds))
  expect_identical(seen$after, list(1, 1:3))
})

test_that("Ctrl-C ends each kind of wait, while the kernel runs on", {
  seen <- interrupt_each(
    quote({
      spin <- cuda_kernel("__global__ void spin(volatile int *go, int *out) {
        while (!*go) {}
        *out = 7;
      }")
      # Nothing can set the flag while the kernel runs, so it is set by a stream beside it.
      go <- cudaMallocHost(1, "int")
      go[1] <- 0L
      out <- int_cuda(1)
      stream <- cudaStreamCreate()
      event <- cudaEventCreate()
      beside <- cudaStreamCreate()
      one <- to_device(1L)
      spin(go, out, .grid = 1, .block = 1, .stream = stream)
      cudaEventRecord(event, stream)
    }),
    expression(cudaStreamSynchronize(stream), cudaEventSynchronize(event)),
    quote({
      running <- !cudaStreamQuery(stream)
      if (cudaGetDevice() >= 0) cudaMemcpyAsync(go, one, stream = beside)
      cudaDeviceReset()
      list(running, to_host(to_device(1:3)))
    })
  )
  expect_true(all(seen$seconds > -0.1 & seen$seconds < 1), label = toString(seen$seconds))
  expect_identical(seen$after, list(TRUE, 1:3))
})

test_that("Ctrl-C stops an endless computation on the CPU device", {
  seen <- interrupt_each(
    env = c(CUR_DEVICE = "cpu"),
    quote({
      f <- cuda_function(function(x) {
        while (x > 0) x <- x + 1
        x
      })
      f(c(-1, -2))
      f(to_device(c(-1, -2)))
    }),
    expression(f(c(1, 2)), to_host(f(to_device(c(1, 2)))), cudaDeviceSynchronize()),
    quote({
      cudaDeviceReset()
      f(c(-1, -2))
    })
  )
  expect_true(all(seen$seconds > -0.1 & seen$seconds < 1), label = toString(seen$seconds))
  expect_identical(seen$after, c(-1, -2))
})

test_that("a call that is resumed after Ctrl-C does its work once", {
  seen <- in_new_session(env = c(CUR_DEVICE = "cpu"), function() {
    nap <- cuda_kernel('extern "C" int usleep(unsigned); __global__ void nap() { usleep(8e5); }')
    resumed <- function(code) {
      system(sprintf("(sleep 0.3; kill -INT %d) &", Sys.getpid()))
      withCallingHandlers(interrupt = function(condition) invokeRestart("resume"), {
        value <- code
        Sys.sleep(0.05)
        value
      })
    }
    x <- to_device(1:4)
    nap(.grid = 1, .block = 1)
    resumed(cudaMemcpy(x, x, 3, dst_offset = 1))
    list(to_host(x), resumed(cuda_profile(nap(.grid = 1, .block = 1)))$name)
  })
  expect_identical(seen, list(c(1L, 1:3), "nap"))
})

test_that("a call that an interrupted kernel holds up says so while it waits", {
  seen <- in_new_session(env = c(CUR_DEVICE = "cpu"), function() {
    spin <- cuda_kernel("__global__ void spin(volatile int *go) { while (!*go) {} }")
    x <- int_cuda(1)
    spin(x, .grid = 1, .block = 1)
    system(sprintf("(sleep 0.4; kill -INT %d) &", Sys.getpid()))
    suppressMessages(tryCatch(cudaDeviceSynchronize(), interrupt = identity))
    told <- tryCatch(to_host(x), cur_message = conditionMessage)
    cudaDeviceReset()
    list(told, tryCatch(to_host(to_device(1:3)), message = identity))
  })
  expect_match(seen[[1]], "This call is waiting.*the CPU device.*`spin`.*Reset\\(\\) ends it")
  expect_identical(seen[[2]], 1:3)
})

test_that("on a GPU the messages promise no end to the kernel, and the call then goes on", {
  seen <- on_stand_in({
    counts <- to_device(0, "int64")
    cur:::native(cur:::C_increment, counts, 2)
    Sys.setenv(STAND_IN_STUCK = 1)
    told <- character()
    listen <- function(message) {
      told <<- c(told, conditionMessage(message))
      if (grepl("This call", conditionMessage(message))) Sys.unsetenv("STAND_IN_STUCK")
    }
    system(sprintf("(sleep 0.4; kill -INT %d) &", Sys.getpid()))
    value <- withCallingHandlers(cur_message = listen, {
      tryCatch(cudaDeviceSynchronize(), interrupt = identity)
      to_host(counts)
    })
    list(told = told, value = value)
  })
  expect_match(seen$told, "running on device 0.*`increment`.*waits for it too.*restart R")
  expect_identical(seen$value, 2)
})
