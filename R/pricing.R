#' Price European options
#'
#' Black-Scholes-Merton prices of a call and a put, and their Greeks, on the current device.
#'
#' Each input has length 1 or the common length, and is an R vector or a [buffer][buffers]. R
#' vectors pass through the device in chunks, so they may be larger than its memory.
#'
#' In double, prices have a relative error under 1e-13, which grows to 1e-12 as they fall to
#' 1e-300, and to 5e-9 where `vol * sqrt(time)` is as small as 1e-8. In float, the error is within
#' 1e-6 of the larger of `spot` and `strike`.
#'
#' Zeros and infinities give the formula's limit: at `time = 0`, the payoff. A row with an `NA`
#' gives `NA`. A row with a negative `spot`, `strike`, `time` or `vol` gives `NaN`; if every input
#' is an R vector, one warning counts such rows.
#'
#' @param spot The price of the underlying asset.
#' @param strike The strike price.
#' @param time The time to expiry, in years.
#' @param rate The risk-free rate, continuously compounded: 0.05 is 5% a year.
#' @param vol The volatility: 0.2 is 20% a year.
#' @param dividend The continuous dividend yield. For an option on a future, give `rate` again.
#'   Rho holds `dividend` fixed, so it is then not Black's rho, which is `-time * price`.
#' @param greeks Whether to add the Greeks.
#' @param precision `"double"` or `"float"`. By default double, unless there are buffers among the
#'   inputs and all of them are floats.
#' @return For R vectors a data frame (a list, past 2^31 - 1 rows), and if any input is a buffer a
#'   list of buffers. The columns are `call` and `put`, and with `greeks` also `call_delta`,
#'   `put_delta`, `gamma`, `vega`, `call_theta`, `put_theta`, `call_rho` and `put_rho`. Vega and rho
#'   are per 1.00, not per percentage point, and theta is per year. Buffers have the `dim` and
#'   `dimnames` of the inputs; a data frame has a row for each element of a matrix.
#' @seealso [implied_vol()]
#' @examples
#' black_scholes(spot = 100, strike = c(90, 100, 110), time = 1, rate = 0.05, vol = 0.2)
#' black_scholes(100, 90, 1, 0.05, 0.2, dividend = 0.01, greeks = TRUE)
#'
#' # Results stay on the device when an input is there.
#' prices <- black_scholes(100, to_device(50:150, "float"), 1, 0.05, 0.2)
#' prices$call
#' @export
black_scholes <- function(spot, strike, time, rate, vol, dividend = 0, greeks = FALSE,
                          precision = NULL) {
  inputs <- list(
    spot = given(spot), strike = given(strike), time = given(time), rate = given(rate),
    vol = given(vol), dividend = dividend
  )
  with_option_inputs(inputs, price_options, greeks, precision)
}

price_options <- function(inputs, greeks, precision) {
  check_int64_inputs(inputs, "black_scholes()")
  result <- native(C_black_scholes, inputs, greeks, precision)
  warn_of_nans(result$counts, "a negative spot, strike, time or vol")
  option_table(result$columns, value_columns, inputs)
}

value_columns <- c(
  "call", "put", "call_delta", "put_delta", "gamma", "vega", "call_theta", "put_theta",
  "call_rho", "put_rho"
)

#' Find the volatility that a price implies
#'
#' Inverts [black_scholes()] for every row at once, in double, in at most five steps a row.
#'
#' From an out-of-the-money price, the relative error is under 1e-13, or 5e-9 where
#' `vol * sqrt(time)` is as small as 1e-8. A price deep in the money has spent its digits on
#' intrinsic value, and says less about volatility.
#'
#' A price at intrinsic value, to rounding, gives 0. A row with an `NA` gives `NA`, as does its
#' status. A row with no solution gives `NaN`; if every input is an R vector, one warning counts
#' such rows. Their status is one of:
#' * `"below_intrinsic"`: the price is less than the option is worth with no volatility.
#' * `"above_maximum"`: no finite volatility gives so high a price.
#' * `"invalid"`: an input is `NaN`, `spot`, `strike` or `time` is negative, or the time or a
#'   discounted amount is infinite.
#'
#' @param price The option's price. Like the other inputs it has length 1 or the common length, and
#'   is an R vector or a [buffer][buffers].
#' @inheritParams black_scholes
#' @param type `"call"` or `"put"`, in any case and perhaps abbreviated: a character vector, a
#'   factor, or a buffer made from a factor.
#' @param status Whether to say what became of each row.
#' @return The volatilities: a vector or, if any input is a buffer, a buffer. With `status`, a data
#'   frame or a list of buffers with the columns `vol` and `status`. The status is text, or a buffer
#'   that comes back as a factor, and is `"ok"` where there is a solution. Outside a data frame,
#'   results have the `dim` and `dimnames` of the inputs.
#' @examples
#' implied_vol(c(16.70, 2.31), spot = 100, strike = 90, time = 1, rate = 0.05, type = c("C", "P"))
#'
#' suppressWarnings(implied_vol(c(5, 20, 200), 100, 90, 1, 0.05, status = TRUE))
#' @export
implied_vol <- function(price, spot, strike, time, rate, dividend = 0, type = "call",
                        status = FALSE) {
  inputs <- list(
    price = given(price), spot = given(spot), strike = given(strike), time = given(time),
    rate = given(rate), dividend = dividend, type = type
  )
  with_option_inputs(inputs, invert_options, status)
}

invert_options <- function(inputs, status) {
  type <- inputs$type
  types <- option_types(type)
  inputs$type <- types$codes
  check_int64_inputs(inputs, "implied_vol()")
  result <- native(C_implied_vol, inputs, types$is_call, status)
  inputs$type <- type
  warn_of_nans(result$counts, "no implied volatility", vol_statuses[-1L])
  vol <- result$columns[[1L]]
  if (!status) {
    return(with_layout(vol, array_layout(inputs, length(vol))))
  }
  codes <- result$columns[[2L]]
  if (is_buffer(codes)) {
    native(C_buffer_set_shape, codes, shape_of(factor(character(), vol_statuses), "int"))
  } else {
    codes <- vol_statuses[codes]
  }
  option_table(list(vol, codes), c("vol", "status"), inputs)
}

vol_statuses <- c("ok", "below_intrinsic", "above_maximum", "invalid")

# `type` as integer codes, and for each code whether it means a call: NA if it is missing.
option_types <- function(type) {
  # A factor's own codes save a pass over it, unless it has levels that it may not be using.
  is_coded <- is_buffer(type) || is.factor(type) && !anyNA(is_call_option(levels(type)))
  if (is_coded) {
    levels <- if (is_buffer(type)) buffer_attributes(type)[["levels"]] else levels(type)
    codes <- type
  } else {
    text <- if (is_text(type)) as.character(type)
    levels <- unique(text)
    codes <- match(text, levels)
  }
  if (!is.character(levels)) {
    cur_abort("argument", '`type` must be "call" or "put", as text or as a factor.')
  }
  calls <- is_call_option(levels)
  unknown <- levels[is.na(calls) & !is.na(levels)]
  if (length(unknown) > 0L) {
    shown <- strtrim(encodeString(unknown[[1L]], quote = '"'), 40L)
    cur_abort("argument", sprintf('`type` must be "call" or "put", not %s.', shown))
  }
  list(codes = codes, is_call = calls)
}

is_text <- function(x) is.character(x) || is.factor(x) || is.logical(x) && all(is.na(x))

# TRUE for "call" and FALSE for "put", abbreviated or not, and NA for any other text.
is_call_option <- function(text) {
  matches <- function(pattern) grepl(pattern, text, ignore.case = TRUE, useBytes = TRUE)
  c(NA, TRUE, FALSE)[1L + matches("^(c|ca|cal|call)$") + 2L * matches("^(p|pu|put)$")]
}

warn_of_nans <- function(counts, cause, kinds = NULL) {
  total <- sum(counts)
  if (total == 0) {
    return()
  }
  subject <- if (total == 1) "1 option has" else paste(format_count(total), "options have")
  detail <- if (is.null(kinds)) {
    ""
  } else {
    found <- paste(format_count(counts), kinds)[counts > 0]
    sprintf(" (%s; `status = TRUE` says which)", toString(found))
  }
  cur_warn(sprintf("NaNs produced: %s %s%s.", subject, cause, detail), count = total)
}

# The kernels read doubles, and a payoff can lie in the digits that those lack.
check_int64_inputs <- function(inputs, user) {
  for (x in inputs) {
    if (!is.object(x)) next
    if (inherits(x, "integer64")) int64_exact_doubles(x, user)
    if (is_buffer(x) && identical(native(C_handle_info, x)$type, "int64")) {
      # Values cannot be read during a capture.
      ends <- tryCatch(native(C_reduce_buffer, x, "range"), cur_capture_error = function(e) NULL)
      if (any(ends$present > 0 & abs(c(0, ends$values)) >= 2^53)) {
        int64_exact_doubles(download_integer64(x), user)
      }
    }
  }
}

# The `dim` and `dimnames` of the inputs that have `n` elements, or NULL unless they agree on one.
array_layout <- function(inputs, n) {
  if (!native(C_inputs_have_attributes, inputs)) {
    return(NULL)
  }
  arrays <- list()
  for (x in inputs) {
    attributes <- value_attributes(x)
    if (!is.null(attributes[["dim"]]) && length(x) == n) arrays <- c(arrays, list(attributes))
  }
  if (length(arrays) > 0L && length(distinct_dims(arrays)) == 1L) common_layout(arrays)
}

with_layout <- function(x, layout) {
  if (is.null(layout)) {
    return(x)
  }
  if (!is_buffer(x)) {
    return(`attributes<-`(x, layout))
  }
  native(C_buffer_set_shape, x, list(attributes = c(layout, buffer_attributes(x))))
  x
}

# A data frame has a row for each option, so only buffers take the layout of the inputs.
option_table <- function(columns, names, inputs) {
  names(columns) <- names[seq_along(columns)]
  if (is_buffer(columns[[1L]])) {
    layout <- array_layout(inputs, length(columns[[1L]]))
    return(if (is.null(layout)) columns else lapply(columns, with_layout, layout))
  }
  if (length(columns[[1L]]) > .Machine$integer.max) {
    return(columns)
  }
  structure(columns, class = "data.frame", row.names = .set_row_names(length(columns[[1L]])))
}

# `run(inputs, ...)`, which knows only R vectors and buffers. Device vectors in give device vectors
# out, and columns of them make a data frame, as plain ones do.
with_option_inputs <- function(inputs, run, ...) {
  if (!native(C_inputs_have_attributes, inputs) || !has_vector_input(inputs)) {
    return(run(inputs, ...))
  }
  result <- with_lent_buffers(inputs, function(inputs) run(inputs, ...))
  if (typeof(result) != "list" || !is_resident(result[[1L]])) {
    return(result)
  }
  flat <- lapply(result, function(x) with_attributes(as_elements(x), factor_attributes(x)))
  as_cuda(option_table(flat, names(result), list()))
}
