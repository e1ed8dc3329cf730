# Whatever goes wrong while work is pending, a vector gives its right value or a classed error.

# Ways to ask for the value of `x`: through cur, and from the middle of R's own C code.
readers <- alist(
  to_host(x)[[1]], max(x), x[[2]], to_host(cuda_eval(x))[[1]], Re(fft(x))[[1]] / length(x),
  unserialize(serialize(x, NULL))[[1]], .subset2(x, 3L), as.double(sprintf("%f", x)[[1]]),
  to_host(to_device(x))[[1]]
)

# For each reader, on a new `x` from `make()`: the number, or the class of the error.
read_each <- function(make, readers) {
  vapply(readers, FUN.VALUE = "", function(reader) {
    tryCatch(format(eval(reader, list(x = make()))), error = function(error) class(error)[[1]])
  })
}
environment(read_each) <- globalenv()

in_failing_session <- function(code, ...) {
  in_new_session(..., code = substitute(code), read_each, readers, fn = function(code, each, how) {
    eval(code, list(read_each = function(make) each(make, how)), globalenv())
  })
}

all_give <- function(outcome) rep(outcome, length(readers))

test_that("with no memory for a result, it can still be read, but not stored", {
  seen <- in_failing_session({
    a <- as_cuda(rep(1, 2^17))
    x <- a + a
    options(cur.memory_limit = 1.5 * 2^20)
    full <- read_each(function() a + a)
    options(cur.memory_limit = NULL)
    list(full = full, later = read_each(function() x))
  })
  is_stored <- grepl("cuda_eval|to_device", as.character(readers))
  expect_identical(seen$full, ifelse(is_stored, "cur_memory_error", "2"))
  expect_identical(seen$later, all_give("2"))
})

test_that("dropped vectors make room, and a fallback needs none", {
  seen <- in_failing_session({
    a <- as_cuda(as.double(rev(seq_len(2^21 + 5))) + 0.5)
    options(cur.memory_limit = 2.5 * 2^24)
    stored <- replicate(5, to_host(cuda_eval(a + a))[[1]])
    kept <- cuda_eval(a + a)
    list(stored, runmed(a * 2, 1)[c(1, 2^20, 2^20 + 1, 2^21 + 5)], is_cuda(kept))
  })
  expect_identical(
    seen, list(rep(2^22 + 11, 5), 2^22 + 13 - 2 * c(1, 2^20, 2^20 + 1, 2^21 + 5), TRUE)
  )
})

test_that("pending work holds no more of its inputs than the device has room for", {
  seen <- in_failing_session({
    options(cur.memory_limit = 2^23)
    term <- function(k) rep(as.double(k), 2^17)
    total <- as_cuda(term(0))
    for (k in 1:40) total <- if (k %% 2 == 0) total + term(k) else total + as_cuda(term(k))
    heads <- lapply(1:40, function(k) as_cuda(term(k))[1:3] * 2)
    list(range(total), vapply(heads, sum, 0))
  })
  expect_identical(seen, list(c(820, 820), 6 * as.double(1:40)))
})

test_that("with no compiler, pending work is an error that says what to install", {
  seen <- in_failing_session(env = c(CUR_CACHE_DIR = withr::local_tempdir()), {
    options(cur.nvrtc = tempfile())
    utils::assignInNamespace("find_compiler", function() list(path = NA, sought = "none"), "cur")
    a <- as_cuda(rep(1, 20000))
    list(read_each(function() a + a), tryCatch(fft(a + a), error = conditionMessage), sum(a))
  })
  expect_identical(seen[[1]], all_give("cur_compile_error"))
  expect_match(seen[[2]], "cuda_install|g\\+\\+")
  expect_identical(seen[[3]], 20000)
})

test_that("a reset keeps the values of vectors, and they go back to the device", {
  seen <- in_failing_session({
    a <- as_cuda(rep(1, 20000))
    old <- list(a + a, cuda_eval(a + a), cuda_eval(a + a), as_cuda(rep(2, 20000), "float"))
    fft(old[[3]])
    cudaDeviceReset()
    held <- cuda_memory()$bytes
    cudaDeviceReset()
    new <- as_cuda(rep(5, 20000))
    list(
      old = sapply(old, function(x) read_each(function() x)), held = held,
      sum = read_each(function() old[[1]] + new), is_on_device = is_cuda(old[[2]] * 2)
    )
  })
  expect_identical(unique(c(seen$old)), "2")
  expect_identical(seen[-1], list(held = 0, sum = all_give("7"), is_on_device = TRUE))
})

test_that("a vector that a fault has destroyed lets the rest be saved, and stays an error", {
  path <- withr::local_tempfile()
  on_stand_in(faulty = "gather", {
    lost <- as_cuda(matrix(1, 200, 100))
    notes <- "kept"
    failure(to_host(lost[c(5, 2, 9)]))
    save(lost, notes, file = .(path))
    use_cuda()
    saveRDS(list(lost, notes), .(paste0(path, ".rds")))
  })
  load(path)
  restored <- readRDS(withr::local_file(paste0(path, ".rds")))
  expect_identical(list(notes, restored[[2]], dim(lost)), list("kept", "kept", c(200L, 100L)))
  for (x in list(lost, restored[[1]], unserialize(serialize(lost, NULL)))) {
    expect_cur_error(sum(x), "handle", "destroyed when it was saved")
  }
})

test_that("a forked child gets the value or is refused, and the parent is unharmed", {
  seen <- in_failing_session({
    a <- as_cuda(rep(1, 20000))
    x <- a + a
    child <- parallel::mccollect(parallel::mcparallel(read_each(function() x)))[[1]]
    list(child = child, parent = read_each(function() x))
  })
  # It can read what is on its parent's GPU, but not work there.
  works <- grepl("^max|cuda_eval|to_device", as.character(readers))
  expect_identical(seen$child, ifelse(works & on_gpu(), "cur_fork_error", "2"))
  expect_identical(seen$parent, all_give("2"))
})

test_that("after a fault, no vector gives a value that was never computed", {
  seen <- on_stand_in(faulty = "gather", {
    read_each <- .(read_each)
    a <- as_cuda(rep(1, 20000))
    pending <- a + a
    picked <- failure(to_host(a[c(5, 2, 9)]))
    unsaved <- Filter(function(reader) !"serialize" %in% all.names(reader), .(readers))
    list(picked, c(read_each(function() pending, unsaved), read_each(function() a, unsaved)))
  })
  expect_s3_class(seen[[1]], "cur_fault_error")
  expect_identical(unique(seen[[2]]), "cur_fault_error")
})

test_that("during a capture, pending work is refused, and is right afterwards", {
  seen <- in_failing_session({
    a <- as_cuda(rep(1, 20000))
    x <- a + a
    buffer <- to_device(1:4)
    graph <- cuda_capture({
      during <- read_each(function() x)
      noted <- x + x
      cudaMemset(buffer, 0)
    })
    cudaGraphLaunch(graph)
    list(
      during = during, after = read_each(function() x), noted = read_each(function() noted),
      buffer = to_host(buffer)
    )
  })
  expect_identical(seen$during, all_give("cur_capture_error"))
  expect_identical(seen$after, all_give("2"))
  expect_identical(seen$noted, all_give("4"))
  expect_identical(seen$buffer, integer(4))
})

test_that("a graph keeps the vector that its kernel reads", {
  copy <- cuda_kernel("__global__ void copy(const double *x, double *out) { *out = *x; }")
  out <- to_device(0)
  x <- as_cuda(c(7, 8))
  graph <- cuda_capture(copy(x, out, .grid = 1, .block = 1))
  rm(x)
  gc()
  other <- as_cuda(c(1, 2))
  cudaGraphLaunch(graph)
  expect_identical(to_host(out), 7)
})

test_that("after Ctrl-C, in a compilation, a kernel or a download, values are right", {
  seen <- in_failing_session(env = c(CUR_CACHE_DIR = withr::local_tempdir()), {
    a <- as_cuda(rep(1, 2^21))
    # Ctrl-C is ignored for the moment that NVRTC takes to start.
    sum(a * a)
    work <- alist(to_host(x), fft(x), max(x), .subset2(x, 5L))
    lapply(rep(work, 2), function(task) {
      x <- a + a
      # R ignores the signal for as long as system() lasts, so it waits to be told.
      ready <- tempfile()
      wait <- sprintf("until [ -e %s ]; do sleep 0.02; done; sleep 0.1", shQuote(ready))
      system(sprintf("(%s; kill -INT %d) &", wait, Sys.getpid()))
      deadline <- Sys.time() + 20
      was_stopped <- tryCatch(interrupt = function(condition) TRUE, {
        while (Sys.time() < deadline) {
          file.create(ready)
          x <- a + a
          eval(task)
        }
        FALSE
      })
      list(was_stopped, range(to_host(x), .subset2(x, 7L)))
    })
  })
  expect_identical(seen, rep(list(list(TRUE, c(2, 2))), 8))
})

check_no_leaks()
