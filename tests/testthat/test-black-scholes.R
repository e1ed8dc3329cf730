usual <- list(spot = 100, strike = 90, time = 1, rate = 0.05, vol = 0.2, dividend = 0)

value <- function(...) do.call(black_scholes, utils::modifyList(usual, list(...)))

expect_prices <- function(values, call, put, tolerance) {
  expect_equal(values$call, call, tolerance = tolerance)
  expect_equal(values$put, put, tolerance = tolerance)
}

random_options <- function(n) {
  list(spot = runif(n, 5, 30), strike = runif(n, 1, 100), time = runif(n, 0.25, 10))
}

test_that("R vectors give a data frame, with Greeks on request", {
  prices <- black_scholes(100, c(90, 100), 1, 0.05, 0.2)
  expect_equal(prices, textbook_values(100, c(90, 100), 1, 0.05, 0.2)[1:2], tolerance = 1e-14)
  expect_equal(value(greeks = TRUE), do.call(textbook_values, usual), tolerance = 1e-14)
})

cash <- 90 * exp(-0.05)

# Runs `code` as two tests, in which edge() gives all ten columns in one precision or the other.
test_each_precision <- function(description, code) {
  for (precision in c("double", "float")) {
    tolerance <- if (precision == "double") 1e-15 else 1e-6
    edge <- function(...) value(..., precision = precision, greeks = TRUE)
    eval(call("test_that", paste0(description, ", in ", precision), substitute(code)))
  }
}

test_each_precision("at expiry an option is worth its payoff", {
  values <- edge(time = 0, strike = c(90, 100, 110))
  expect_identical(values$call, c(10, 0, 0))
  expect_identical(values$put, c(0, 0, 10))
  expect_identical(values$call_delta, c(1, 0.5, 0))
  expect_identical(values$put_delta, c(0, -0.5, -1))
  expect_identical(values$gamma, c(0, Inf, 0))
  expect_identical(values$vega, c(0, 0, 0))
  expect_equal(values$call_theta, c(-4.5, -Inf, 0), tolerance = tolerance)
  expect_identical(edge(time = 0, vol = Inf)$call, 10)
})

test_each_precision("with no volatility an option is worth its intrinsic value", {
  expect_prices(edge(vol = 0), 100 - cash, 0, tolerance)
  expect_identical(edge(vol = 0)$put, 0)
  at_forward <- edge(vol = 0, strike = 100 * exp(0.05))
  expect_identical(c(at_forward$call, at_forward$put), c(0, 0))
})

test_each_precision("zeros and infinities give limits", {
  expect_prices(edge(spot = 0), 0, cash, tolerance)
  expect_prices(edge(strike = 0), 100, 0, tolerance)
  expect_prices(edge(spot = 0, strike = 0), 0, 0, tolerance)
  expect_prices(edge(vol = Inf), 100, cash, tolerance)
  expect_prices(edge(vol = 1e30), 100, cash, tolerance)
  expect_prices(edge(time = Inf), 100, 0, tolerance)
  expect_prices(edge(spot = Inf), Inf, 0, tolerance)
  expect_prices(edge(strike = Inf), 0, Inf, tolerance)
  expect_prices(edge(rate = Inf), 100, 0, tolerance)
})

test_each_precision("Greeks at an edge are the limits of those beside it", {
  beside <- list(spot = 1e-9, strike = 1e-9, time = 1e-12, vol = 1e-4, vol = 60)
  limits <- c(0, 0, 0, 0, Inf)
  for (i in seq_along(beside)) {
    at <- function(x) do.call(edge, c(stats::setNames(list(x), names(beside)[i]), dividend = 0.01))
    expect_lt(max(abs(unlist(at(limits[i]) - at(beside[[i]])))), 1e-4)
  }
})

test_each_precision("NA and NaN stay apart, in their own rows", {
  for (name in option_inputs) {
    changed <- stats::setNames(list(c(usual[[name]], NA, NaN, usual[[name]])), name)
    values <- expect_silent(do.call(edge, changed))
    for (column in values) {
      expect_identical(missing_kind(column), c("number", "NA", "NaN", "number"))
    }
    expect_equal(unlist(values[4, ]), unlist(edge()), tolerance = tolerance)
    alone <- do.call(edge, stats::setNames(list(NA), name))
    expect_identical(missing_kind(alone$put), "NA")
  }
  expect_identical(missing_kind(expect_silent(edge(spot = NA, vol = -1))$call), "NA")
})

test_each_precision("negative inputs give NaN and one warning that counts them", {
  for (name in c("spot", "strike", "time", "vol")) {
    changed <- stats::setNames(list(c(-1, usual[[name]], -1e-20)), name)
    warnings <- capture_warnings(values <- do.call(edge, changed))
    expect_length(warnings, 1)
    expect_match(warnings, "2 options")
    for (column in values) expect_identical(missing_kind(column), c("NaN", "number", "NaN"))
  }
  expect_warning(edge(spot = -1, strike = -1, time = -1, vol = -1), "1 option has")
})

test_each_precision("a row's value depends on neither its place nor the length", {
  withr::local_seed(1)
  options <- random_options(4099)
  options$time[c(7, 600)] <- 0
  whole <- do.call(value, c(options, precision = precision))
  for (n in c(1, 2, 3, 5, 63, 65, 511, 513, 1023, 1025, 4097)) {
    rows <- seq(to = 4099, length.out = n)
    part <- do.call(value, c(lapply(options, `[`, rows), precision = precision))
    expect_identical(as.list(part), as.list(whole[rows, ]))
  }
  columns <- list(rate = rep(0.05, 4099), vol = rep(0.2, 4099), dividend = rep(0, 4099))
  expect_identical(do.call(value, c(options, columns, precision = precision)), whole)
})

test_that("cheap and short options keep their digits", {
  expect_lt(abs(value(strike = 50, time = 0.1)$put / 4.942932659852638e-29 - 1), 1e-13)
  short <- value(strike = 100, time = 0.02, rate = 0, vol = 0.4)
  expect_equal(short$put, 2.25645746918449, tolerance = 1e-14)
})

test_that("negative rates, integers and empty vectors work", {
  expect_equal(
    value(rate = -0.02, dividend = -0.01, greeks = TRUE),
    textbook_values(100, 90, 1, -0.02, 0.2, -0.01),
    tolerance = 1e-14
  )
  expect_identical(value(spot = c(100L, NA), time = 1L), value(spot = c(100, NA)))
  expect_identical(value(strike = 81:100), value(strike = as.double(81:100)))
  expect_identical(value(spot = numeric()), data.frame(call = numeric(), put = numeric()))
  expect_identical(dim(value(vol = integer(), greeks = TRUE)), c(0L, 10L))
  expect_length(value(spot = to_device(numeric()))$call, 0)
})

test_that("long vectors are priced throughout, and every invalid row is counted", {
  withr::local_seed(1)
  n <- 3e6 + 1
  options <- random_options(n)
  invalid <- c(1, sample(2:(n - 1), 1232), n)
  options$spot[invalid] <- -1
  expect_warning(prices <- do.call(value, options), "1,234 options")
  expect_equal(which(is.nan(prices$put)), sort(invalid))
  rows <- setdiff(seq(2, n, by = 97), invalid)
  expected <- do.call(textbook_values, c(lapply(options, `[`, rows), rate = 0.05, vol = 0.2))
  expect_lt(max(abs(prices[rows, ] - expected[price_columns])), 1e-12)
})

test_that("any buffer gives a list of buffers, with the same values", {
  strike <- seq(50, 150, length.out = 1001)
  expected <- as.list(value(strike = strike, greeks = TRUE))
  calls <- list(
    list(strike = to_device(strike)),
    list(strike = strike, spot = to_device(100)),
    list(strike = to_device(strike), spot = to_device(100L), time = rep(1L, 1001)),
    list(strike = to_device(strike), time = to_device(rep(1, 1001), "float"))
  )
  for (arguments in calls) {
    values <- do.call(value, c(arguments, greeks = TRUE))
    expect_s3_class(values$call, "cuda_device_memory")
    expect_identical(lapply(values, to_host), expected)
  }
})

test_that("buffers give NaN with no warning", {
  prices <- expect_silent(value(vol = to_device(c(0.2, -1, NA))))
  expect_identical(missing_kind(to_host(prices$call)), c("number", "NaN", "NA"))
})

test_that("precision is double unless asked otherwise or every buffer is float", {
  type <- function(...) buffer_info(value(...)$call)$type
  float <- to_device(c(90, 100), "float")
  double <- to_device(c(90, 100))
  expect_identical(type(strike = float), "float")
  expect_identical(type(strike = float, spot = c(1, 2)), "float")
  expect_identical(type(strike = float, spot = double), "double")
  expect_identical(type(strike = to_device(1:2)), "double")
  expect_identical(type(strike = float, precision = "double"), "double")
  expect_identical(type(strike = double, precision = "F"), "float")
  single <- value(precision = "float")$call
  expect_identical(single, to_host(to_device(single, "float")))
})

test_that("pricing can be captured and replayed", {
  spot <- to_device(c(100, 100))
  graph <- cuda_capture(prices <- black_scholes(spot, 90, 1, 0.05, 0.2))
  spot[2] <- 120
  cudaGraphLaunch(graph)
  expect_identical(to_host(prices$call), value(spot = c(100, 120))$call)
})

test_that("more than 2^31 options are priced", {
  n <- 2^31 + 3
  skip_on_cran()
  skip_if(cudaMemGetInfo()$free < 14 * n, "needs 28 GiB of device memory")
  spot <- cudaMalloc(n, "float")
  cudaMemset(spot, 0x42)
  spot[n - 0:2] <- c(100, 110, 120)
  prices <- value(spot = spot)
  rows <- c(1, 2^31 - 1, 2^31, n - 2:0)
  expect_equal(prices$put[rows], value(spot = spot[rows])$put, tolerance = 1e-6)
  for (buffer in c(list(spot), prices)) cudaFree(buffer)
})

test_that("bad arguments are refused by name", {
  refuses <- function(pattern, ...) expect_error(value(...), pattern, class = "cur_argument_error")
  refuses("`strike`.*length 2.*`spot`.*length 3", spot = 1:3, strike = 1:2)
  refuses("length", spot = to_device(1:4), strike = 1:2)
  refuses("length", spot = numeric(), strike = 1:2)
  refuses("`spot`", spot = "100")
  refuses("`strike`.*factor", strike = factor(90))
  refuses("`strike`.*factor", strike = to_device(factor(90)))
  refuses("`time`.*difftime", time = as.difftime(30, units = "days"))
  refuses("`time`.*Date", time = as.Date("2030-01-01"))
  refuses("`rate`", rate = list(0.05))
  refuses("`vol`", vol = 1i)
  refuses("`vol`", vol = as.raw(1))
  refuses("`vol`", vol = to_device(as.raw(1)))
  refuses("`greeks`", greeks = NA)
  refuses("`precision`", precision = "half")
  refuses("`precision`", precision = "int")
  expect_error(black_scholes(NULL, 90, 1, 0.05, 0.2), "`spot`", class = "cur_argument_error")
  expect_error(black_scholes(100, 90, 1, 0.05), "`vol`", class = "cur_argument_error")
  freed <- to_device(100)
  cudaFree(freed)
  expect_error(value(spot = freed), class = "cur_handle_error")
})

test_that("results keep the inputs' dim and dimnames, outside a data frame", {
  spot <- outer(c(low = 90, high = 100), c(1, 1.1, 1.2))
  book <- black_scholes(spot, 100, 1, 0.05, 0.2, greeks = TRUE)
  expect_identical(book, black_scholes(c(spot), 100, 1, 0.05, 0.2, greeks = TRUE))
  prices <- black_scholes(spot, to_device(100), 1, 0.05, 0.2, greeks = TRUE)
  for (column in prices) expect_identical(attributes(to_host(column)), attributes(spot))
  expect_identical(attributes(implied_vol(book$call, spot, 100, 1, 0.05)), attributes(spot))
  found <- implied_vol(prices$call, c(spot), 100, 1, 0.05, status = TRUE)
  expect_identical(dimnames(found$vol), dimnames(spot))
  expect_identical(found$status[2, 3], factor(c(high = "ok"), vol_statuses))
  expect_null(dim(black_scholes(to_device(spot), t(spot), 1, 0.05, 0.2)$call))
})

test_that("with `dividend = rate`, Black's rho is -time * price and not the rho that is given", {
  future <- function(rate) black_scholes(100, 95, 2, rate, 0.2, dividend = rate, greeks = TRUE)
  prices <- function(rate) unlist(future(rate)[price_columns])
  rho <- (prices(0.05 + 1e-5) - prices(0.05 - 1e-5)) / 2e-5
  expect_equal(rho, -2 * prices(0.05), tolerance = 1e-8)
  expect_gt(min(abs(unlist(future(0.05)[c("call_rho", "put_rho")]) - rho)), 10)
})

check_no_leaks()
