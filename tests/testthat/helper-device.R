on_gpu <- function() suppressMessages(cudaGetDevice()) >= 0L

# Chosen here, so that the message about the CPU device interrupts no test.
on_gpu()

expect_cur_error <- function(code, kind, pattern = NULL) {
  error <- expect_error({{ code }}, pattern, class = paste0("cur_", kind, "_error"))
  expect_s3_class(error, "cur_error")
  invisible(error)
}

held <- function() {
  gc()
  unlist(cuda_memory()[c("bytes", "buffers", "pinned_bytes")])
}

# Last in each file that makes buffers: its tests must have left nothing behind.
check_no_leaks <- function() {
  test_that("nothing is left on the device", {
    expect_equal(held(), c(bytes = 0, buffers = 0, pinned_bytes = 0))
  })
}

# Runs `fn` in a fresh R with cur attached, on the same kind of device, and gives its value.
in_new_session <- function(fn, ..., env = character(), timeout = 120) {
  environment(fn) <- globalenv()
  callr::r(
    function(fn, args) {
      library(cur)
      do.call(fn, args, quote = TRUE)
    },
    list(fn, list(...)),
    env = c(callr::rcmd_safe_env(), env), timeout = timeout
  )
}

# Runs `code` as a script with cur attached, and gives how it ended and what it wrote.
run_script <- function(code) {
  script <- withr::local_tempfile(fileext = ".R")
  start <- c("library(cur)", "invisible(suppressMessages(cudaGetDevice()))")
  writeLines(c(start, deparse(call("invisible", code))), script)
  run <- callr::rscript(script, show = FALSE, fail_on_status = FALSE, timeout = 120)
  run[c("status", "stdout", "stderr")]
}

# The value of `main(...)`, as a file in scripts/ defines it, in a session of its own.
run_main <- function(script, ...) {
  path <- normalizePath(test_path("scripts", script))
  in_new_session(path = path, ..., timeout = 900, fn = function(path, ...) {
    source(path)
    main(...)
  })
}

host_value <- function(x) if (inherits(x, "cuda_device_memory")) to_host(x) else x
