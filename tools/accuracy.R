# Prints the worst errors of cur, base R and RQuantLib (if installed) in each regime.
#
#   Rscript tools/accuracy.R [FILE]
#
# FILE comes from tools/make_reference.py, and is by default the tests' own.

library(cur)

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
tests <- file.path(dirname(script), "..", "tests", "testthat")
helpers <- new.env()
sys.source(file.path(tests, "helper-options.R"), helpers)
path <- c(commandArgs(TRUE), file.path(tests, "fixtures", "reference.csv"))[1]
reference <- helpers$read_reference(path)
inputs <- as.list(reference[helpers$option_inputs])
quotes <- helpers$out_of_the_money(reference)

# One row at a time, with Inf for a row that is refused.
by_row <- function(f, columns) {
  attempt <- function(...) tryCatch(f(...), error = function(e) Inf)
  do.call(Map, c(attempt, columns))
}

base_r_vol <- function(price, spot, strike, time, rate, dividend, type) {
  miss <- function(log_vol) {
    helpers$textbook_values(spot, strike, time, rate, exp(log_vol), dividend)[[type]] - price
  }
  exp(stats::uniroot(miss, log(c(1e-9, 5)), tol = 1e-15)$root)
}

# EuropeanOption() rounds time to a date. The same option is that with a year to run, and its
# rates and variance scaled to match, which leaves only rounding between the two.
quantlib_values <- function(spot, strike, time, rate, vol, dividend) {
  side <- function(type) {
    RQuantLib::EuropeanOption(type, spot, strike, dividend * time, rate * time, 1, vol * sqrt(time))
  }
  call <- side("call")
  put <- side("put")
  data.frame(
    call = call$value, put = put$value, call_delta = call$delta, put_delta = put$delta,
    gamma = call$gamma, vega = call$vega * sqrt(time),
    call_theta = call$theta / time, put_theta = put$theta / time,
    call_rho = call$rho * time, put_rho = put$rho * time
  )
}

quantlib_vol <- function(price, spot, strike, time, rate, dividend, type) {
  total <- RQuantLib::EuropeanOptionImpliedVolatility(
    type, price, spot, strike, dividend * time, rate * time, 1, 0.2
  )
  total[[1]] / sqrt(time)
}

errors <- function(name, values, vol) {
  table <- rbind(
    prices = helpers$worst_errors(values, reference, helpers$price_columns),
    Greeks = helpers$worst_errors(values, reference, helpers$greek_columns),
    "implied vol" = helpers$worst_by_regime(abs(unlist(vol) / reference$vol - 1), reference)
  )
  rownames(table) <- paste0(rownames(table), ", ", name)
  table
}

values <- do.call(black_scholes, c(inputs, greeks = TRUE))
table <- rbind(
  errors("cur", values, do.call(implied_vol, quotes)),
  errors("base R", do.call(helpers$textbook_values, inputs), by_row(base_r_vol, quotes))
)
if (requireNamespace("RQuantLib", quietly = TRUE)) {
  values <- do.call(rbind, by_row(quantlib_values, inputs))
  table <- rbind(table, errors("RQuantLib", values, by_row(quantlib_vol, quotes)))
}
table <- table[order(rep_len(1:3, nrow(table))), ]
floats <- do.call(black_scholes, c(inputs, precision = "float"))
table <- rbind(table, "float prices, cur" = helpers$worst_absolute_errors(floats, reference))

cat(nrow(reference), " options on ", cudaGetDeviceProperties()$name, "\n", sep = "")
print(formatC(table, format = "e", digits = 1), quote = FALSE, right = TRUE)
cat("Errors are relative; in float, to max(spot, strike). Inf means that a row was refused.\n")
