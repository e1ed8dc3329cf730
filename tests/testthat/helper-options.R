# Measures errors against tools/make_reference.py's output. tools/accuracy.R uses this file too.

option_inputs <- c("spot", "strike", "time", "rate", "vol", "dividend")
price_columns <- c("call", "put")
greek_columns <- c(
  "call_delta", "put_delta", "gamma", "vega", "call_theta", "put_theta", "call_rho", "put_rho"
)

read_reference <- function(path = testthat::test_path("fixtures", "reference.csv")) {
  utils::read.csv(path)
}

# The worst relative error of `columns` in each regime. A theta crosses zero, so it is judged
# against the size of its three terms.
worst_errors <- function(values, reference, columns) {
  size <- abs(reference[c(price_columns, greek_columns)])
  for (side in price_columns) {
    size[[paste0(side, "_theta")]] <-
      abs(reference$dividend * reference$spot * reference[[paste0(side, "_delta")]]) +
      abs(reference$rate * reference[[paste0(side, "_rho")]] / reference$time) +
      reference$vega * reference$vol / (2 * reference$time)
  }
  errors <- lapply(columns, function(name) abs(values[[name]] - reference[[name]]) / size[[name]])
  worst_by_regime(do.call(pmax, errors), reference)
}

# The worst error of either price in each regime, as a share of max(spot, strike).
worst_absolute_errors <- function(values, reference) {
  errors <- pmax(abs(values$call - reference$call), abs(values$put - reference$put))
  worst_by_regime(errors / pmax(reference$spot, reference$strike), reference)
}

worst_by_regime <- function(errors, reference) {
  regimes <- factor(reference$regime, unique(reference$regime))
  vapply(split(errors, regimes), max, numeric(1))
}

# The arguments of implied_vol() for the cheaper side of each option.
out_of_the_money <- function(options) {
  c(
    list(price = pmin(options$call, options$put)),
    options[setdiff(option_inputs, "vol")],
    list(type = ifelse(options$call < options$put, "call", "put"))
  )
}

# The formulas as an R user would write them.
textbook_values <- function(spot, strike, time, rate, vol, dividend = 0) {
  s <- vol * sqrt(time)
  d1 <- (log(spot / strike) + (rate - dividend) * time) / s + s / 2
  asset <- spot * exp(-dividend * time)
  cash <- strike * exp(-rate * time)
  call_asset <- asset * stats::pnorm(d1)
  put_asset <- asset * stats::pnorm(-d1)
  call_cash <- cash * stats::pnorm(d1 - s)
  put_cash <- cash * stats::pnorm(s - d1)
  density <- asset * stats::dnorm(d1)
  decay <- density * s / (2 * time)
  data.frame(
    call = call_asset - call_cash, put = put_cash - put_asset,
    call_delta = call_asset / spot, put_delta = -put_asset / spot,
    gamma = density / (spot^2 * s), vega = density * sqrt(time),
    call_theta = dividend * call_asset - rate * call_cash - decay,
    put_theta = rate * put_cash - dividend * put_asset - decay,
    call_rho = time * call_cash, put_rho = -time * put_cash
  )
}

expect_within <- function(errors, usual, tail = usual, tiny = usual) {
  limits <- c(seed = usual, market = usual, tail = tail, tiny = tiny, negative = usual)
  for (regime in names(limits)) {
    testthat::expect_lte(errors[[regime]], limits[[regime]], label = paste("The error in", regime))
  }
}

log_uniform <- function(n, low, high) exp(stats::runif(n, log(low), log(high)))

# waldo takes NA and NaN for equal, so these name each element's kind.
missing_kind <- function(x) ifelse(is.nan(x), "NaN", ifelse(is.na(x), "NA", "number"))
