# Monte Carlo prices of an Asian call, on the average of 252 daily prices, and of the European call
# on the same paths, which black_scholes() checks. Each path lives in registers from start to end.
library(cur)

payoffs <- cuda_function(function(spot, strike, time, rate, vol, steps = 252L) {
  drift <- (rate - vol^2 / 2) * time / steps
  shock <- vol * sqrt(time / steps)
  total <- 0
  for (step in seq_len(steps)) {
    spot <- spot * exp(drift + shock * rnorm(1))
    total <- total + spot
  }
  discount <- exp(-rate * time)
  list(
    asian = discount * max(total / steps - strike, 0),
    european = discount * max(spot - strike, 0)
  )
})

estimate <- function(x) {
  price <- mean(x)
  c(price = price, standard_error = sqrt(mean((x - price)^2) / (length(x) - 1)))
}

paths <- getOption("example.n", 1e6)
set.seed(1)
# With a buffer among the arguments, the results stay on the device.
simulated <- payoffs(to_device(100), strike = 100, time = 1, rate = 0.05, vol = 0.2, .n = paths)

prices <- vapply(simulated, estimate, numeric(2))
exact <- black_scholes(100, 100, 1, 0.05, 0.2)$call
print(prices)
cat("Black-Scholes:", exact, "\n")
