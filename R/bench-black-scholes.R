#' Time Black-Scholes, transfers and kernel apart
#'
#' Prices calls and puts with spots of 5 to 30, strikes of 1 to 100, a quarter to ten years, a rate
#' of 0.02 and a volatility of 0.3, and checks the prices against base R's.
#'
#' Each step is warmed up, and timed from an idle device until the device is idle again: timing a
#' launch alone would measure only how long it takes to queue. `total_s` is a separate measurement
#' of [black_scholes()] from R vectors to R vectors, which overlaps the three steps and so can take
#' less than their sum.
#'
#' Base R takes seconds on the largest sizes, so by default it is timed on at most 2^21 options,
#' and its time for more is scaled from that.
#'
#' @param n Numbers of options. By default 16 to 33,555,072, as far as they fit.
#' @param precision `"double"`, `"float"`, or both.
#' @param reps Timed repetitions of each step. `reps * sum(pmax(n, 2^20))` may be at most 2^36.
#' @param base_r_max Most options that base R prices, and that are checked against it.
#' @param x,object A result.
#' @param ... Ignored, or for `plot()` passed to [plot.default()].
#' @param main A title for the plot, in place of the device's name.
#' @return A data frame with `host`, `device`, `driver`, `n`, `precision`, the medians `upload_s`,
#'   `kernel_s`, `download_s` and `total_s`, `base_r_s`, `base_r_scaled` and `verified`.
#'   `summary()` gives options a second and the speed-up over base R at the largest size.
#' @examples
#' result <- bench_black_scholes(n = c(16, 4096, 65536))
#' result
#' summary(result)
#' plot(result)
#' @export
bench_black_scholes <- function(n = NULL, precision = "double", reps = 3, base_r_max = 2^21) {
  n <- if (is.null(n)) option_counts() else check_count(n, "n", least = 1, single = FALSE)
  precisions <- c("double", "float")
  if (is.character(precision) && all(validEnc(precision))) {
    precision <- precisions[pmatch(tolower(precision), precisions, duplicates.ok = TRUE)]
  }
  if (!is.character(precision) || length(precision) == 0L || !all(precision %in% precisions)) {
    cur_abort("argument", "`precision` must be \"double\", \"float\", or both.")
  }
  reps <- check_count(reps, "reps", least = 1, most = 1e6)
  base_r_max <- check_count(base_r_max, "base_r_max", least = 1)
  # Three inputs and two prices, which on the host are doubles.
  width <- if ("double" %in% precision) 8 else 4
  check_bench_memory("n", device = 5 * width * max(n), host = 5 * 8 * max(n))
  work <- reps * sum(pmax(n, 2^20))
  check_bench_work(work, 2^36, "`reps` times the sum of `n`, each counted as at least 2^20,")
  rows <- measure_each(n, "Pricing options", function(n, done) {
    book <- option_book(n)
    base <- price_in_base_r(book, base_r_max)
    done(do.call(rbind, lapply(precision, measure_pricing, book, base, reps)))
  })
  new_benchmark(rows, "cuda_bench_black_scholes")
}

option_counts <- function() {
  counts <- c(16, 4096, 2^(14:20), 2097192 * 2^(0:4))
  room <- bench_room()
  counts[counts <= max(16, min(room$device / 64, room$host / 80))]
}

# Evenly spread over the ranges, without touching R's generator.
option_book <- function(n) {
  spread <- function(period, step, from, to) {
    rep_len(from + (to - from) * (seq_len(min(n, period)) * step) %% 1, n)
  }
  list(
    spot = spread(65521, sqrt(2), 5, 30), strike = spread(65519, sqrt(3), 1, 100),
    time = spread(65497, sqrt(5), 0.25, 10)
  )
}

price_in_base_r <- function(book, most) {
  n <- length(book$spot)
  rows <- round(seq(1, n, length.out = min(n, most)))
  spot <- book$spot[rows]
  strike <- book$strike[rows]
  time <- book$time[rows]
  batch <- max(1, 4096 %/% n)
  start <- clock()
  for (i in seq_len(batch)) {
    spread <- 0.3 * sqrt(time)
    d1 <- (log(spot / strike) + 0.065 * time) / spread
    discounted <- strike * exp(-0.02 * time)
    call <- spot * stats::pnorm(d1) - discounted * stats::pnorm(d1 - spread)
    put <- call - spot + discounted
  }
  seconds <- (clock() - start) / batch * n / length(rows)
  list(rows = rows, call = call, put = put, scale = pmax(spot, strike), seconds = seconds)
}

measure_pricing <- function(precision, book, base, reps) {
  n <- length(book$spot)
  price <- function(inputs) {
    black_scholes(inputs$spot, inputs$strike, inputs$time, 0.02, 0.3, precision = precision)
  }
  # The median time of `run`, and its last result. Earlier ones go before each timing starts.
  step <- function(run, clock, discard) {
    value <- NULL
    times <- time_calls(function() value <<- run(), reps, function() {
      discard(value)
      value <<- NULL
      if (n > 2^22) gc(full = FALSE)
    })
    list(seconds = stats::median(times[[clock]]), value = value)
  }
  free <- function(buffers) lapply(buffers, cudaFree)
  agrees <- function(prices) {
    error <- pmax(abs(prices$call[base$rows] - base$call), abs(prices$put[base$rows] - base$put))
    isTRUE(all(error <= base$scale * if (precision == "float") 1e-6 else 1e-13))
  }

  upload <- step(function() lapply(book, to_device, precision), "wall_s", free)
  kernel <- step(function() price(upload$value), "device_s", free)
  download <- step(function() lapply(kernel$value, to_host), "wall_s", identity)
  free(c(upload$value, kernel$value))
  verified <- agrees(download$value)
  download$value <- NULL
  total <- step(function() price(book), "wall_s", identity)
  data.frame(
    n = as.double(n), precision,
    upload_s = upload$seconds, kernel_s = kernel$seconds, download_s = download$seconds,
    total_s = total$seconds, base_r_s = base$seconds, base_r_scaled = length(base$rows) < n,
    verified = verified && agrees(total$value)
  )
}

pricing_steps <- c(
  upload = "upload_s", kernel = "kernel_s", download = "download_s", total = "total_s",
  `base R` = "base_r_s"
)
pricing_columns <- c("host", "device", "driver", "n", "precision", pricing_steps, "verified")

#' @rdname bench_black_scholes
#' @export
print.cuda_bench_black_scholes <- function(x, ...) {
  if (!is_intact_result(x, pricing_columns)) {
    return(NextMethod())
  }
  print_by_origin(x, "Black-Scholes", function(rows) {
    rows <- rows[order(rows$precision, rows$n), ]
    times <- lapply(pricing_steps, function(column) format_seconds(rows[[column]]))
    times$`base R` <- paste0(ifelse(rows$base_r_scaled, "~", ""), times$`base R`)
    print_table(
      options = format_count(rows$n), precision = rows$precision, times,
      speedup = sprintf("%.1f", rows$base_r_s / rows$total_s)
    )
    if (any(rows$base_r_scaled)) cat("~ scaled from fewer options\n")
  })
}

#' @rdname bench_black_scholes
#' @export
summary.cuda_bench_black_scholes <- function(object, ...) {
  if (!is_intact_result(object, pricing_columns)) {
    return(NextMethod())
  }
  by_group(object, c(origin_columns, "precision"), function(rows) {
    last <- rows[which.max(rows$n), ]
    list(
      n = last$n, kernel_per_s = last$n / last$kernel_s, total_per_s = last$n / last$total_s,
      speedup = last$base_r_s / last$total_s, verified = all(rows$verified)
    )
  })
}

#' @rdname bench_black_scholes
#' @export
plot.cuda_bench_black_scholes <- function(x, ..., main = NULL) {
  check_plottable(x, pricing_columns)
  panels <- split_by(x, "precision")
  limits <- 10^range(-6, ceiling(log10(unlist(as.data.frame(x)[pricing_steps]))))
  layout <- c(1L, length(panels))
  old <- change_par(mfrow = layout, mar = c(4.5, 4, 0.5, 1.5), oma = c(0, 0, 3.5, 0))
  on.exit(graphics::par(old))
  colours <- series_colours(length(pricing_steps))
  for (panel in panels) {
    frame <- list(
      xlim = range(x$n), ylim = limits, log = "xy", ylab = "",
      xlab = paste("Options, in", panel$precision[[1L]])
    )
    open_plot(frame, NULL, ...)
    ruled_axis(1L, 10^seq(0, 12, by = length(panels)))
    ruled_axis(2L, 10^(-6:3), format_seconds)
    for (card in split_by(panel, origin_columns)) {
      steps <- lapply(pricing_steps, function(column) list(x = card$n, y = card[[column]]))
      draw_series(steps, colours, series_symbols)
    }
  }
  page_title(plot_title(x), main)
  page_legend(names(pricing_steps), col = colours, pch = series_symbols, lwd = 2, columns = 5L)
  invisible(x)
}
