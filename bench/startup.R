# What a new R session waits for, with every cache empty: cur's, NVRTC's and the driver's.

# The seconds that each of `calls` takes, in order, in a new session that has run `setup`.
in_new_session <- function(setup, calls) {
  script <- tempfile(fileext = ".R")
  timed <- lapply(calls, function(call) {
    bquote(cat(system.time(gcFirst = FALSE, {
      .(call)
      cudaDeviceSynchronize()
    })[["elapsed"]], ""))
  })
  code <- c(quote(library(cur)), call("invisible", setup), timed)
  writeLines(unlist(lapply(code, deparse)), script)
  caches <- paste0(c("CUR_CACHE_DIR=", "CUDA_CACHE_PATH="), tempfile(c("cur", "driver")))
  seconds <- system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE, env = caches)
  stats::setNames(scan(text = seconds, quiet = TRUE), vapply(calls, deparse1, ""))
}

first_call <- function(call) {
  seconds <- replicate(3, in_new_session(quote(x <- to_device(runif(1000))), list(call)))
  target(paste("Seconds for the first", deparse1(call)), stats::median(seconds), at_most = 0.4)
}

# The first kernel also loads NVRTC, so it is left out.
compiling <- function() {
  empty <- lapply(1:6, function(k) bquote(cuda_kernel(.(sprintf("__global__ void k%d() {}", k)))))
  operators <- alist(x + x, x * 2, x > x, x %% 2, x^x, exp(x), is.na(x), round(x, 2))
  seconds <- in_new_session(quote(x <- to_device(runif(1000))), c(empty, operators))
  baseline <- stats::median(seconds[2:6])
  rows <- Map(function(name, time) {
    target(paste0("  ", name, ", over that"), time / baseline, at_most = 2.5)
  }, names(seconds)[-(1:6)], seconds[-(1:6)])
  rbind(figure("Compiling an empty kernel", baseline * 1e3, "ms"), do.call(rbind, unname(rows)))
}

# What use_cuda() costs a loop that has no device data.
scalar_loop <- function(name, step, row, ...) {
  seconds <- function(on) {
    before <- use_cuda(on)
    on.exit(use_cuda(before))
    loop <- compiler::cmpfun(eval(bquote(function(s = 0) for (i in 1:1e6) .(step)), globalenv()))
    median_seconds(loop)
  }
  row(paste(name, "after use_cuda(), over before"), seconds(TRUE) / seconds(FALSE), ...)
}

rbind(
  scalar_loop("A scalar loop", quote(s <- max(s, sum(c(i, 2))) + abs(i)), target, at_most = 1.3),
  scalar_loop("A loop of device versions", quote(s <- ifelse(i > 5, dnorm(i), s)), figure, ""),
  first_call(quote(sum(x))),
  first_call(quote(black_scholes(x, 1, 1, 0.05, 0.2))),
  first_call(quote(black_scholes(x, x, x, 0.05, 0.2))),
  first_call(quote(black_scholes(x, x, x, 0.05, 0.2, greeks = TRUE))),
  compiling()
)
