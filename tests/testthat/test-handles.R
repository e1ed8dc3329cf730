buffer_uses <- expression(
  to_host(x), cudaFree(x), cudaMemset(x, 0), cudaMemcpy(x, 1L), cudaMemcpy(integer(3), x),
  cudaMemcpyAsync(x, x), cudaMemsetAsync(x, 0), black_scholes(x, 1, 1, 0, 1)
)
method_uses <- expression(
  x[1], x[1] <- 1L, x[[1]], x[[1]] <- 1L, head(x), as.double(x), as.vector(x), x + 1, sum(x),
  to_device(x), to_device(x, "float"), names(x) <- "a", c(x), cbind(x), as.list(x), summary(x),
  all.equal(x, x), data.frame(x)
)

expect_dead <- function(x, pattern, uses = c(buffer_uses, method_uses)) {
  for (use in uses) expect_cur_error(eval(use), "handle", pattern)
}

test_that("a freed buffer is an error to use, and still prints", {
  x <- to_device(c(a = 1L, b = 2L, c = 3L))
  cudaFree(x)
  expect_identical(list(length(x), dim(x), names(x)), list(3L, NULL, c("a", "b", "c")))
  expect_output(str(list(x)), "freed")
  expect_dead(x, "freed by cudaFree")
  expect_output(print(x), "int\\[3\\], freed")
})

test_that("restored handles print without harm, and explain to_host()", {
  x <- to_device(matrix(1:4, 2))
  stream <- cudaStreamCreate()
  fresh <- list(
    buffer = x, stream = stream, event = cudaEventCreate(), exec = cuda_capture(cudaMemset(x, 0))
  )
  # The second was saved in format 1, which every later version must read.
  for (saved in list(unserialize(serialize(fresh, NULL)), readRDS(test_path("handles-1.rds")))) {
    for (handle in saved) {
      expect_output(print(handle), "restored")
      expect_output(str(handle), "restored")
      # What an IDE's pane asks of every object.
      expect_silent(list(length(handle), dim(handle), names(handle), object.size(handle)))
    }
    expect_dead(saved$buffer, "to_host")
    expect_cur_error(cudaStreamSynchronize(saved$stream), "handle", "to_host")
    expect_cur_error(cudaEventQuery(saved$event), "handle", "restored")
    expect_cur_error(cudaGraphLaunch(saved$exec), "handle", "restored")
  }
  expect_identical(to_host(x), matrix(1:4, 2))
})

test_that("another package's pointer is refused, even under cur's class", {
  connection <- textConnection("a")
  withr::defer(close(connection))
  expect_dead(attr(connection, "conn_id"), "did not make", buffer_uses)
  disguised <- structure(attr(connection, "conn_id"), class = "cuda_device_memory")
  expect_dead(disguised, "did not make")
  expect_output(print(disguised), "not made by cur")
  expect_output(str(disguised), "not made by cur")
  expect_identical(list(length(disguised), dim(disguised), names(disguised)), list(0L, NULL, NULL))
})

test_that("a buffer that is freed in mid-call, as by a finalizer, is not read", {
  outcome <- in_new_session(function() {
    x <- cudaMalloc(5e6, "double")
    b <- alias <- numeric(6e5)
    state <- list2env(list(armed = FALSE))
    free <- function() {
      state$armed <- FALSE
      cudaFree(x)
    }
    # A large vector is allocated inside tryCatch(), which is where finalizers can run.
    tryCatch(error = identity, {
      trace(tryCatch, bquote(if (.(state)$armed) .(free)()), print = FALSE)
      state$armed <- TRUE
      cudaMemcpy(b, x, 6e5)
    })
  })
  expect_s3_class(outcome, "cur_handle_error")
})

test_that("one kind of handle does not pass for another", {
  stream <- cudaStreamCreate()
  expect_cur_error(to_host(stream), "argument", "must be a buffer")
  expect_cur_error(cudaGraphLaunch(stream), "argument", "must be an instance")
  expect_cur_error(cudaStreamDestroy(int_cuda(1)), "argument", "must be a stream")
})

check_no_leaks()
