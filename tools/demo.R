library(cur)

# Prints each expression and its value, as a console would.
show <- function(title, code) {
  cat("\n== ", title, "\n", sep = "")
  source(
    exprs = as.list(substitute(code))[-1],
    echo = TRUE, spaced = FALSE, max.deparse.length = Inf, width.cutoff = 100
  )
}

show("The cards in this machine", {
  smi()
})

show("One program, in base R and on device vectors", {
  # Fits a mixture of two normal distributions by the EM algorithm.
  fit_mixture <- function(x) {
    share <- 0.5
    mu <- c(-1, 4)
    for (step in 1:10) {
      first <- share * dnorm(x, mu[1])
      weight <- first / (first + (1 - share) * dnorm(x, mu[2]))
      share <- mean(weight)
      mu <- c(weighted.mean(x, weight), weighted.mean(x, 1 - weight))
    }
    c(share = share, mu = mu)
  }
  x <- c(rnorm(3e6), rnorm(1e6, mean = 3))
  base_r <- system.time(expected <- fit_mixture(x))[["elapsed"]]
  use_cuda()
  first_call <- system.time(fit_mixture(as_cuda(x)))[["elapsed"]]
  on_device <- system.time(fitted <- fit_mixture(as_cuda(x)))[["elapsed"]]
  use_cuda(FALSE)
  fitted
  stopifnot(all.equal(fitted, expected))
})
cat(sprintf(
  "\nBase R took %.3f s. On %s it took %.3f s, upload included: %.1f times as fast.\n",
  base_r, cudaGetDeviceProperties()$name, on_device, base_r / on_device
))
cat(sprintf("The first call, before its kernels were compiled, took %.3f s.\n", first_call))

show("A round trip", {
  x <- runif(1e7)
  on_device <- to_device(x)
  on_device
  stopifnot(identical(to_host(on_device), x))
  cudaFree(on_device)
})

show("Black-Scholes on four million options", {
  n <- 2^22
  spot <- runif(n, 5, 30)
  strike <- runif(n, 1, 100)
  years <- runif(n, 0.25, 10)
  system.time(prices <- black_scholes(spot, strike, years, rate = 0.02, vol = 0.3))
  head(prices)
})

show("Benchmarks", {
  bench_bandwidth()
  bench_graph()
  bench_black_scholes()
})
