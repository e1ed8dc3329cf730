# Sorting, selecting and grouping 1e7 doubles on the CPU device, beside base R.

n <- 1e7
plain <- list(x = rnorm(n), i = sample(n, replace = TRUE), g = sample(1000L, n, replace = TRUE))

beside_base_r <- function(code) {
  f <- as.function(c(formals(function(x, i, g) NULL), code))
  on_device <- as_cuda(f)
  theirs <- call_seconds(function() f(plain$x, plain$i, plain$g), reps = 1)
  ours <- call_seconds(function() on_device(vectors$x, vectors$i, vectors$g), reps = 3)
  label <- sprintf("%s: %.0f ms, times as fast as base R", deparse1(code), ours * 1e3)
  target(label, theirs / ours, at_least = 1)
}

with_cpu_device({
  vectors <- as_cuda(plain)
  do.call(rbind, lapply(FUN = beside_base_r, alist(
    sort(x), order(x), cumsum(x), median(x), quantile(x, c(0.01, 0.5, 0.99)), x[x > 0], tabulate(g),
    rowsum(x, g), x[i]
  )))
})
