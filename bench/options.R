# Black-Scholes and implied volatility on 2^25 options, beside torch.compile, CuPy and base R.

n <- 2^25
launches <- 20
spot <- runif(n, 5, 30)
strike <- runif(n, 1, 100)
time <- runif(n, 0.25, 10)

base_r <- system.time({
  s <- 0.3 * sqrt(time)
  d1 <- (log(spot / strike) + 0.065 * time) / s
  cash <- strike * exp(-0.02 * time)
  call <- spot * pnorm(d1) - cash * pnorm(d1 - s)
  put <- call - spot + cash
})[["elapsed"]]
rm(s, d1, cash)

from_r <- function() black_scholes(spot, strike, time, 0.02, 0.3)

check_prices <- function(prices, tolerance) {
  worst <- max(abs(as.double(prices$call) - call), abs(as.double(prices$put) - put))
  if (!isTRUE(worst < tolerance)) stop("cur's prices differ from base R's by ", worst)
}

# The time of one call among several queued back to back, as the peers are timed.
resident_seconds <- function(run) {
  median_seconds(function() for (i in seq_len(launches)) lapply(run(), cudaFree)) / launches
}

resident <- function(type, tolerance) {
  x <- lapply(list(spot, strike, time), to_device, type)
  price <- function(...) black_scholes(x[[1]], x[[2]], x[[3]], 0.02, 0.3, ...)
  prices <- price()
  check_prices(prices, tolerance)
  seconds <- c(
    prices = resident_seconds(price),
    dividend = resident_seconds(function() price(dividend = 0.01)),
    greeks = resident_seconds(function() price(greeks = TRUE))
  )
  if (type == "double") {
    invert <- function() list(implied_vol(prices$call, x[[1]], x[[2]], x[[3]], 0.02))
    stopifnot(abs(stats::median(invert()[[1]][1:1e5]) - 0.3) < 1e-13)
    seconds[["implied"]] <- resident_seconds(invert)
  }
  seconds
}

on_cpu <- function(threads) {
  device <- cudaGetDevice()
  old <- options(cur.threads = threads)
  on.exit({
    options(old)
    cudaSetDevice(device)
  })
  cudaSetDevice("cpu")
  median_seconds(from_r, reps = 3)
}

peers <- peer("options.py")
double <- resident("double", 1e-12)
float <- resident("float", 1e-4)
check_prices(from_r(), 1e-12)
host <- median_seconds(from_r)
cpu <- c(one = on_cpu(1), four = on_cpu(4), all = on_cpu(NULL))

ms <- function(label, seconds) figure(label, seconds * 1e3, "ms")
resident_rows <- function(type, seconds, share_of_floor) {
  floor <- peers[[paste0("floor_", type)]]
  torch <- peers[[paste0("torch_", type)]]
  label <- function(what) paste0("resident ", type, "s, ", what)
  rbind(
    ms(label("memory floor"), floor),
    ms(label("torch.compile"), torch),
    ms(label("cur"), seconds[["prices"]]),
    ms(label("cur with a dividend"), seconds[["dividend"]]),
    ms(label("cur with Greeks"), seconds[["greeks"]]),
    target(label("times torch.compile"), torch / seconds[["prices"]], at_least = 1),
    target(label("share of the floor"), floor / seconds[["prices"]], at_least = share_of_floor)
  )
}

rbind(
  resident_rows("double", double, 0.75),
  resident_rows("float", float, 0.9),
  ms("implied volatility, resident", double[["implied"]]),
  target("implied volatility over pricing", double[["implied"]] / double[["prices"]], at_most = 5),
  ms("host to host, base R", base_r),
  ms("host to host, CuPy", peers[["cupy_host_to_host"]]),
  ms("host to host, cur", host),
  target("host to host, times CuPy", peers[["cupy_host_to_host"]] / host, at_least = 6),
  target("host to host, times base R", base_r / host, at_least = 120),
  target("CPU device, 1 thread, times base R", base_r / cpu[["one"]], at_least = 8),
  figure("CPU device, 4 threads, times base R", base_r / cpu[["four"]], ""),
  figure("CPU device, all threads, times base R", base_r / cpu[["all"]], "")
)
