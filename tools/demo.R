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

script <- system.file("examples", "incomes.R", package = "cur")
cat("\n== A script in plain R\n")
writeLines(readLines(script))

timed <- function(title, code) {
  cat("\n== ", title, "\n", sep = "")
  seconds <- system.time(code)[["elapsed"]]
  cat(sprintf("That took %.2f s.\n", seconds))
}

timed("source(script)", source(script))
timed("with_cuda(source(script)), the first time", with_cuda(source(script)))
if (cudaGetDevice() >= 0) timed("The same again", with_cuda(source(script)))

show("What ran where", {
  cuda_explain(source(script))
})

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
