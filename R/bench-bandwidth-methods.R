bandwidth_columns <- c(
  "host", "device", "driver", "direction", "memory", "bytes", "gb_per_s", "verified", "error"
)
directions <- c("h2d", "d2h", "both", "d2d")
memories <- c("r", "r_new", "pageable", "pinned", "device")

in_reading_order <- function(x) {
  x[order(match(x$direction, directions), match(x$memory, memories), x$bytes), ]
}

#' @rdname bench_bandwidth
#' @export
print.cuda_bench_bandwidth <- function(x, ...) {
  if (!is_whole(x, bandwidth_columns)) {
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
  if (!is_whole(object, bandwidth_columns)) {
    return(NextMethod())
  }
  cards <- lapply(split_by(object, origin_columns), in_reading_order)
  keys <- c(origin_columns, "direction", "memory")
  mark_slow_cards(by_group(do.call(rbind, cards), keys, function(rows) {
    largest <- rows[rows$bytes %in% max(rows$bytes), ]
    list(
      bytes = largest$bytes[[1L]], gb_per_s = stats::median(largest$gb_per_s),
      verified = all(rows$verified), error = rows$error[[1L]]
    )
  }))
}

#' @rdname bench_bandwidth
#' @export
plot.cuda_bench_bandwidth <- function(x, ...) {
  check_whole(x, bandwidth_columns)
  rows <- x[!is.na(x$gb_per_s), ]
  check_whole(rows, bandwidth_columns)
  present <- intersect(directions, rows$direction)
  titles <- c(h2d = "To the device", d2h = "To the host", both = "Both ways", d2d = "On the device")
  colours <- stats::setNames(series_colours(length(memories)), memories)

  layout <- grDevices::n2mfrow(length(present))
  old <- graphics::par(mfrow = layout, mar = c(3, 4.5, 4.5, 1.5), oma = c(0, 0, 2, 0))
  on.exit(graphics::par(old))
  for (direction in present) {
    panel <- rows[rows$direction == direction, ]
    frame <- list(
      xlim = range(rows$bytes), ylim = c(0, max(panel$gb_per_s)), log = "x",
      xlab = "", ylab = "GB/s"
    )
    open_plot(frame, titles[[direction]], ...)
    ruled_axis(1L, unique(rows$bytes), format_bytes)
    ruled_axis(2L)
    lines <- split_by(panel, c(origin_columns, "memory"))
    draw_series(
      lapply(lines, function(line) list(x = line$bytes, y = line$gb_per_s)),
      colours[vapply(lines, function(line) line$memory[[1L]], "")]
    )
    shown <- intersect(memories, panel$memory)
    top_legend(shown, col = colours[shown], lwd = 2, seg.len = 1)
  }
  graphics::mtext(plot_title(rows), outer = TRUE, cex = 0.9)
  invisible(x)
}
