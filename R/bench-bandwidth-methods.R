bandwidth_columns <- c(
  "host", "device", "driver", "direction", "memory", "bytes", "gb_per_s", "verified", "error"
)

direction_labels <- c(
  h2d = "To the device", d2h = "To the host", both = "Both ways at once", d2d = "Within the device"
)
memory_labels <- c(
  r = "R vector, in place", r_new = "R vector, new copy", pageable = "Driver's plain copy",
  pinned = "Pinned memory", device = "Device memory"
)

in_reading_order <- function(x) {
  direction <- match(x$direction, names(direction_labels))
  x[order(direction, match(x$memory, names(memory_labels)), x$bytes), ]
}

#' @rdname bench_bandwidth
#' @export
print.cuda_bench_bandwidth <- function(x, ...) {
  if (!is_intact_result(x, bandwidth_columns)) {
    return(NextMethod())
  }
  print_by_origin(x, "Bandwidth in GB/s", function(rows) {
    writeLines(sprintf("FAILED: %s", rows$error[!is.na(rows$error)]))
    rows <- rows[is.na(rows$error), ]
    if (nrow(rows) == 0L) {
      return()
    }
    sizes <- sort(unique(rows$bytes))
    table <- by_group(in_reading_order(rows), c("direction", "memory"), function(rows) {
      rates <- tapply(rows$gb_per_s, factor(rows$bytes, sizes), stats::median)
      as.list(stats::setNames(ifelse(is.na(rates), "", sprintf("%.2f", rates)), seq_along(sizes)))
    })
    print_table(stats::setNames(table, c("direction", "memory", format_bytes(sizes))))
  })
}

#' @rdname bench_bandwidth
#' @export
summary.cuda_bench_bandwidth <- function(object, ...) {
  if (!is_intact_result(object, bandwidth_columns)) {
    return(NextMethod())
  }
  runs <- upgrade_result(object, "cuda_bench_bandwidth")
  cards <- lapply(split_by(runs, origin_columns), in_reading_order)
  keys <- c(origin_columns, "direction", "memory")
  rates <- by_group(do.call(rbind, cards), keys, function(rows) {
    largest <- rows[rows$bytes %in% max(rows$bytes), ]
    list(
      bytes = largest$bytes[[1L]], gb_per_s = stats::median(largest$gb_per_s),
      verified = all(rows$verified), error = rows$error[[1L]],
      link = stats::median(rows$link_gb_per_s, na.rm = TRUE)
    )
  })
  cbind(
    mark_slow_cards(rates[names(rates) != "link"]),
    link_gb_per_s = rates$link, of_link = rates$gb_per_s / rates$link
  )
}

#' @export
rbind.cuda_bench_bandwidth <- function(...) rbind_results(list(...), "cuda_bench_bandwidth")

#' @rdname bench_bandwidth
#' @export
plot.cuda_bench_bandwidth <- function(x, ..., main = NULL) {
  check_plottable(x, bandwidth_columns)
  rows <- upgrade_result(x[!is.na(x$gb_per_s), ], "cuda_bench_bandwidth")
  check_plottable(rows, bandwidth_columns)
  present <- intersect(names(direction_labels), rows$direction)
  rates <- summary(rows)

  layout <- rev(grDevices::n2mfrow(length(present)))
  old <- change_par(mfrow = layout, mar = c(2.5, 4.5, 2.5, 1.5), oma = c(0, 0, 4, 0))
  on.exit(graphics::par(old))
  one_way <- c("h2d", "d2h")
  for (direction in present) {
    # Up and down share a scale, so that they can be compared by eye.
    scaled <- rows[rows$direction %in% if (direction %in% one_way) one_way else direction, ]
    frame <- list(
      xlim = range(rows$bytes), log = "x", xlab = "", ylab = "GB/s",
      ylim = c(0, max(scaled$gb_per_s, scaled$link_gb_per_s, na.rm = TRUE))
    )
    open_plot(frame, direction_labels[[direction]], ...)
    ruled_axis(1L, unique(rows$bytes), format_bytes)
    ruled_axis(2L)
    draw_rates(rows[rows$direction == direction, ])
    name_slow_cards(rates[which(rates$slow & rates$direction == direction), ])
  }
  page_title(plot_title(rows), main)
  bandwidth_legend(rows)
  invisible(x)
}

draw_rates <- function(panel) {
  graphics::abline(h = unique(panel$link_gb_per_s), col = "grey40", lty = 2)
  lines <- split_by(panel, c(origin_columns, "memory"))
  kind <- match(vapply(lines, function(line) line$memory[[1L]], ""), names(memory_labels))
  draw_series(
    lapply(lines, function(line) list(x = line$bytes, y = line$gb_per_s)),
    series_colours(length(memory_labels))[kind], series_symbols[kind]
  )
}

# All cards' lines look alike, so those that matter are ringed and named.
name_slow_cards <- function(slow) {
  if (nrow(slow) > 0L) {
    graphics::points(slow$bytes, slow$gb_per_s, col = alert_colour, cex = 2, lwd = 2, xpd = NA)
    cards <- paste(slow$host, "device", sub(":.*", "", slow$device))
    graphics::mtext(paste("Slow:", toString(cards, width = 45)), col = alert_colour, cex = 0.7)
  }
}

bandwidth_legend <- function(rows) {
  shown <- c(names(memory_labels) %in% rows$memory, !all(is.na(rows$link_gb_per_s)))
  kinds <- length(memory_labels)
  page_legend(
    c(memory_labels, "Limit of the link")[shown],
    col = c(series_colours(kinds), "grey40")[shown], pch = c(series_symbols, NA)[shown],
    lty = c(rep(1, kinds), 2)[shown], lwd = c(rep(2, kinds), 1)[shown]
  )
}
