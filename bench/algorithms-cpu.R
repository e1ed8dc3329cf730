# Sorting, selecting, grouping and multiplying 1e7 doubles on the CPU device, beside base R.

n <- 1e7
plain <- list(
  x = rnorm(n), i = sample(n, replace = TRUE), g = sample(1000L, n, replace = TRUE),
  m = matrix(rnorm(n), ncol = 32), b = rnorm(32), s = matrix(rnorm(3162^2), 3162)
)

beside_base_r <- function(code, reps = 3) {
  f <- as.function(c(formals(function(x, i, g, m, b, s) NULL), code))
  on_device <- as_cuda(f)
  theirs <- call_seconds(function() do.call(f, plain), reps)
  ours <- call_seconds(function() cuda_eval(do.call(on_device, vectors)), reps)
  label <- sprintf("%s: %.0f ms, times as fast as base R", deparse1(code), ours * 1e3)
  target(label, theirs / ours, at_least = 1)
}

with_cpu_device({
  vectors <- as_cuda(plain)
  rbind(
    do.call(rbind, lapply(FUN = beside_base_r, alist(
      sort(x), order(x), cumsum(x), median(x), quantile(x, c(0.01, 0.5, 0.99)), x[x > 0],
      tabulate(g), rowsum(x, g), x[i], m %*% b, crossprod(m), cor(m)
    ))),
    beside_base_r(quote(s %*% s), reps = 1)
  )
})
