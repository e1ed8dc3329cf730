reference <- read_reference()
inputs <- as.list(reference[option_inputs])

test_that("the reference is read bit for bit", {
  # One bit of an input moves a price in the tails by more than the tolerance. The sum is that of
  # the bytes that Python's correctly rounding parser gives.
  bytes <- writeBin(unlist(reference[-1], use.names = FALSE), raw())
  expect_identical(sum(as.integer(bytes)), 15482997L)
})

test_that("prices and Greeks meet the reference", {
  prices <- do.call(black_scholes, inputs)
  expect_within(worst_errors(prices, reference, price_columns), 1e-13, tail = 1e-12, tiny = 5e-9)
  values <- do.call(black_scholes, c(inputs, greeks = TRUE))
  expect_within(worst_errors(values, reference, price_columns), 1e-13, tail = 1e-12, tiny = 5e-9)
  expect_within(worst_errors(values, reference, greek_columns), 2e-13, tail = 2e-12, tiny = 5e-9)
})

test_that("columns at one rate and volatility meet the reference", {
  seed <- reference[reference$regime == "seed", ]
  prices <- black_scholes(seed$spot, seed$strike, seed$time, 0.02, 0.3)
  expect_lte(worst_errors(prices, seed, price_columns), 1e-13)
  prices <- black_scholes(seed$spot, seed$strike, seed$time, 0.02, 0.3, precision = "float")
  expect_lte(worst_absolute_errors(prices, seed), 1e-6)
})

test_that("amounts near overflow and underflow meet the reference", {
  # Prices scale exactly with a power of two, and these ones leave the fast path.
  for (octaves in c(-400, 400)) {
    kept <- reference[pmin(reference$call, reference$put) > 1e-150, ]
    scaled <- kept[option_inputs]
    scaled[c("spot", "strike")] <- scaled[c("spot", "strike")] * 2^octaves
    values <- do.call(black_scholes, c(scaled, greeks = TRUE))
    powers <- c(1, 1, 0, 0, -1, 1, 1, 1, 1, 1)
    values[] <- Map(function(x, power) x / 2^(octaves * power), values, powers)
    expect_within(worst_errors(values, kept, names(values)), 2e-13, tail = 2e-12, tiny = 5e-9)
  }
})

test_that("floats are within 1e-6 of the larger of spot and strike", {
  for (greeks in c(FALSE, TRUE)) {
    values <- do.call(black_scholes, c(inputs, precision = "float", greeks = greeks))
    expect_within(worst_absolute_errors(values, reference), 1e-6)
  }
})

test_that("float Greeks are as good as float inputs allow", {
  values <- do.call(black_scholes, c(inputs, precision = "float", greeks = TRUE))
  expect_lte(worst_errors(values, reference, greek_columns)[["negative"]], 1e-3)
})

test_that("implied volatilities meet the reference", {
  vol <- do.call(implied_vol, out_of_the_money(reference))
  expect_within(worst_by_regime(abs(vol / reference$vol - 1), reference), 1e-13, tiny = 5e-9)
})

test_that("implied volatility inverts prices over the whole plane", {
  grid <- expand.grid(
    distance = c(0, 10^seq(-12, 2.5, by = 0.125)), vol = 10^seq(-12, 1.5, by = 0.02),
    side = c(-1, 1)
  )
  # Further left the price is its upper limit to rounding; further right it underflows.
  near <- grid$distance / grid$vol - grid$vol / 2
  grid <- grid[near > -2.5 & near < 25, ]
  options <- data.frame(
    spot = 1, strike = exp(grid$side * grid$distance), time = 1, rate = 0, vol = grid$vol,
    dividend = 0
  )
  prices <- do.call(black_scholes, options)
  call <- grid$side > 0
  price <- ifelse(call, prices$call, prices$put)
  vol <- implied_vol(price, 1, options$strike, 1, 0, type = ifelse(call, "call", "put"))
  expect_lte(max(abs(vol / grid$vol - 1)), 1e-13)
})

test_that("no price is negative, below intrinsic value or above its limit", {
  withr::local_seed(1)
  n <- 2e5
  spot <- log_uniform(n, 1e-3, 1e6)
  strike <- spot * exp(rnorm(n) * log_uniform(n, 1e-9, 3))
  time <- log_uniform(n, 1e-10, 30)
  rate <- runif(n, -0.03, 0.2)
  dividend <- runif(n, -0.02, 0.1)
  vol <- log_uniform(n, 1e-9, 50)
  asset <- spot * exp(-dividend * time)
  cash <- strike * exp(-rate * time)
  for (precision in c("double", "float")) {
    rounding <- 8 * (if (precision == "double") 2^-52 else 2^-23) * pmax(asset, cash)
    p <- black_scholes(spot, strike, time, rate, vol, dividend, precision = precision)
    expect_gte(min(p$call, p$put), 0)
    expect_true(all(p$call >= asset - cash - rounding & p$call <= asset + rounding))
    expect_true(all(p$put >= cash - asset - rounding & p$put <= cash + rounding))
    expect_true(all(abs(p$call - p$put - (asset - cash)) <= rounding))
  }
})

test_that("prices fall to 0 without a jump as they underflow", {
  put <- black_scholes(100, 50, 1, 0, seq(0.019, 0.017, length.out = 2000))$put
  expect_true(all(diff(put) <= 0))
  expect_true(any(put > 0 & put < 1e-320))
  expect_identical(put[2000], 0)
})
