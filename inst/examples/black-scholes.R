# Black-Scholes as plain R, helper function and all, compiled into one kernel.
# The formula is the one in Copperhead's sample, with its five-term polynomial for the normal
# distribution. For accurate prices use pnorm() here, or black_scholes().
library(cur)

cnd <- function(d) {
  k <- 1 / (1 + 0.2316419 * abs(d))
  series <- k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 +
    k * (-1.821255978 + k * 1.330274429))))
  tail <- 0.3989422804014327 * exp(-0.5 * d * d) * series
  if (d > 0) 1 - tail else tail
}

price_one <- function(spot, strike, time, rate = 0.02, vol = 0.3) {
  spread <- vol * sqrt(time)
  d1 <- (log(spot / strike) + (rate + 0.5 * vol * vol) * time) / spread
  cnd_d1 <- cnd(d1)
  cnd_d2 <- cnd(d1 - spread)
  discounted <- strike * exp(-rate * time)
  list(
    call = spot * cnd_d1 - discounted * cnd_d2,
    put = discounted * (1 - cnd_d2) - spot * (1 - cnd_d1)
  )
}

price <- cuda_function(price_one)

n <- getOption("example.n", 2^22)
set.seed(1)
spot <- cuda_runif(n, 5, 30)
strike <- cuda_runif(n, 1, 100)
time <- cuda_runif(n, 0.25, 10)

prices <- price(spot, strike, time)
print(rbind(
  kernel = c(call = prices$call[1], put = prices$put[1]),
  r = unlist(price_one(spot[1], strike[1], time[1]))
))
