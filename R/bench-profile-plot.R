# A profile as a timeline.

activity_labels <- c(
  h2d = "to the device", kernel = "kernel", d2h = "to the host", d2d = "within the device",
  memset = "memset", h2h = "within the host", compiling = "compiling"
)

#' @rdname cuda_profile
#' @export
plot.cuda_profile <- function(x, ..., main = NULL) {
  check_plottable(x, profile_columns)
  bars <- rbind(compiling_bars(x), operation_bars(x))
  bars$start <- 1000 * (bars$start_s - min(bars$start_s))
  bars$end <- bars$start + 1000 * bars$duration_s
  bars$row <- match(bars$row, unique(bars$row))
  rows <- bars[!duplicated(bars$row), ]
  colours <- stats::setNames(c(series_colours(6L), "grey70"), names(activity_labels))

  old <- graphics::par(mar = c(4.5, label_lines(rows$label), 4.5, label_lines(rows$track)))
  on.exit(graphics::par(old))
  frame <- list(
    xlim = c(0, max(bars$end)), ylim = c(max(nrow(rows), 4) + 0.5, 0.5), yaxs = "i",
    xlab = "Milliseconds", ylab = ""
  )
  open_plot(frame, NULL, ...)
  ruled_axis(1L)
  row_labels(rows$label)
  row_labels(rows$track, "grey40", side = 4L)
  draw_bars(bars, colours[bars$kind])
  name_wide_bars(bars[bars$name != bars$label, ])
  write_row_totals(bars)
  page_title(paste("Timeline on", profile_devices(x)), main)
  profile_legend(bars, colours)
  invisible(x)
}

# Where the rows are whole streams that run one kernel, as a pipeline's lanes do, this names it.
profile_legend <- function(bars, colours) {
  labels <- activity_labels
  unnamed <- unique(bars$name[bars$kind == "kernel" & bars$name != bars$label])
  if (length(unnamed) == 1L) labels[["kernel"]] <- unnamed
  present <- intersect(names(labels), bars$kind)
  page_legend(labels[present], fill = colours[present], border = NA, columns = 4L)
}

# The bars of `x`, grouped into rows as finely as a page can hold.
operation_bars <- function(x, most_rows = 40L) {
  x <- as.data.frame(x)
  track <- if (length(unique(x$device)) > 1L) paste0(x$device, ": ", x$stream) else x$stream
  name <- ifelse(x$kind == "kernel", strtrim(x$name, 32L), activity_labels[x$kind])
  bars <- data.frame(x[c("kind", "start_s", "duration_s")], name, label = name, track)
  if (nrow(bars) <= most_rows) {
    return(cbind(bars, row = seq_len(nrow(bars))))
  }
  bars$row <- paste(track, name)
  if (length(unique(bars$row)) > most_rows) {
    bars[c("row", "label", "track")] <- list(track, track, "")
  }
  number <- suppressWarnings(as.numeric(sub(".* ", "", x$stream)))
  bars[order(x$device, sub(" .*", "", x$stream), number), ]
}

# Bars for the time spent compiling, or NULL for a profile that records none. A subset keeps the
# whole attribute, so it is cut to the operations that are left.
compiling_bars <- function(x) {
  spells <- attr(x, "compiling")
  from <- if ("1" %in% rownames(x)) 0 else min(x$start_s)
  spells <- spells[spells$start_s >= from & spells$start_s < max(x$start_s), ]
  if (NROW(spells) > 0L) {
    data.frame(
      kind = "compiling", spells, name = "compiling", label = "compiling", track = "R", row = 0L
    )
  }
}

# Neighbours in a row take turns at a paler shade, or launches that follow closely would look like
# one. The border keeps an operation visible when it is shorter than a pixel.
draw_bars <- function(bars, fill) {
  is_even <- stats::ave(bars$row, bars$row, bars$kind, FUN = seq_along) %% 2L == 0L
  shade <- ifelse(is_even & bars$kind != "compiling", grDevices::adjustcolor(fill, 0.5), fill)
  graphics::rect(
    bars$start, bars$row - 0.35, bars$end, bars$row + 0.35,
    col = shade, border = fill, lwd = 0.6
  )
}

name_wide_bars <- function(bars) {
  wide <- bars[graphics::strwidth(bars$name, cex = 0.7) < bars$end - bars$start, ]
  if (nrow(wide) > 0L) graphics::text((wide$start + wide$end) / 2, wide$row, wide$name, cex = 0.7)
}

# Beside a compilation most bars are too thin to measure by eye, so each row says what it took: on
# the side that has more room, or over its bars if neither has enough.
write_row_totals <- function(bars) {
  limits <- graphics::par("usr")[1:2]
  for (row in split(bars, bars$row)) {
    total <- format_seconds(sum(row$duration_s))
    if (nrow(row) > 1L && row$kind[[1L]] != "compiling") {
      total <- paste(format_count(nrow(row)), "in", total)
    }
    ends <- c(min(row$start), max(row$end))
    side <- which.max(abs(ends - limits))
    if (abs(ends - limits)[[side]] < 1.2 * graphics::strwidth(total, cex = 0.75)) {
      above <- row$row[[1L]] - 0.35
      graphics::text(mean(ends), above, total, adj = c(0.5, -0.2), cex = 0.75, xpd = NA)
    } else {
      graphics::text(ends[[side]], row$row[[1L]], total, pos = 2L * side, offset = 0.3, cex = 0.75)
    }
  }
}
