# What R's share of one call is, what assignment in place takes, and a first call on the CPU device.

was_attached <- use_cuda()
data <- list2env(parent = globalenv(), list(
  x = cuda_eval(as_cuda(rnorm(1000))), m = cuda_eval(as_cuda(matrix(rnorm(4000), 1000))),
  long = cuda_eval(as_cuda(rnorm(1e7))), b = 1:4 + 0.5
))

microseconds <- function(call, count = 200) {
  loop <- compiler::cmpfun(eval(bquote(function() for (i in seq_len(.(count))) .(call)), data))
  1e6 * median_seconds(loop, reps = 9) / count
}

call_rows <- function(calls, row, ...) {
  row(paste0(vapply(calls, deparse1, ""), ", in microseconds"), vapply(calls, microseconds, 0), ...)
}

noted <- alist(
  x + 1, exp(x), log(x), as.integer(x), pmax(x, 0), ifelse(x > 0, x, 0), dnorm(x, 1, 2),
  pt(x, 5), x[-1], m[, 2], sweep(m, 2, b), cbind(1, m)
)
launched <- alist(sum(x), x[x > 0], long[i], long[i] <<- 1, long[i + 1] <<- long[i] + 1)

filling <- function() {
  fill <- function() {
    with_cuda({
      paths <- matrix(1, 1e6, 250)
      for (step in 2:250) paths[, step] <- paths[, step - 1] * 1.01 + 0.1
    })
  }
  target("Milliseconds for 250 columns of 1e6", 1e3 * median_seconds(fill), at_most = 15)
}

# The program of tools/demo, on two threads and with no kernel cached.
first_on_cpu <- function() {
  kept <- options(cur.cache_dir = tempfile(), cur.threads = 2)
  on.exit(options(kept))
  fit <- function(x, share = 0.5, mu = c(-1, 4)) {
    for (step in 1:10) {
      first <- share * dnorm(x, mu[1])
      weight <- first / (first + (1 - share) * dnorm(x, mu[2]))
      share <- mean(weight)
      mu <- c(weighted.mean(x, weight), weighted.mean(x, 1 - weight))
    }
    c(share, mu)
  }
  x <- c(rnorm(3e6), rnorm(1e6, 3))
  seconds <- function(code) system.time(code)[["elapsed"]]
  ratio <- with_cpu_device(seconds(fit(as_cuda(x)))) / seconds(fit(x))
  target("A first call on the CPU device, of base R's time", ratio, at_most = 1)
}

rows <- rbind(
  call_rows(noted, target, at_most = 15), call_rows(launched, figure, ""), filling(), first_on_cpu()
)
use_cuda(was_attached)
rows
