# Tables and plots, shared by profiles and benchmarks.

# Subsetting keeps a result's class. Without these columns, or with the blank row that an NA index
# gives, it is an ordinary data frame.
is_whole <- function(x, columns) {
  nrow(x) > 0L && all(columns %in% names(x)) && all(rowSums(!is.na(x[columns])) > 0)
}

check_whole <- function(x, columns) {
  if (!is_whole(x, columns)) {
    cur_abort("argument", paste0(
      "There is nothing to plot. `x` needs at least one row, no row that is all NA, and the ",
      "columns ", toString(columns), "."
    ))
  }
}

print_table <- function(...) print(data.frame(..., check.names = FALSE), row.names = FALSE)

# The rows of `x` for each combination of `keys`, in order of first appearance.
split_by <- function(x, keys) {
  x <- as.data.frame(x)
  group <- do.call(paste, c(unname(x[keys]), sep = "\r"))
  unname(split(x, factor(group, unique(group))))
}

# One row for each combination of `keys`, with the columns that `summarise` gives for its rows.
by_group <- function(x, keys, summarise) {
  rows <- lapply(split_by(x, keys), function(rows) data.frame(rows[1L, keys], summarise(rows)))
  `rownames<-`(do.call(rbind, rows), NULL)
}

# Okabe and Ito's colours, which stay apart for colour-blind readers.
series_colours <- function(n) {
  rep_len(unname(grDevices::palette.colors(9, "Okabe-Ito")[c(6, 7, 4, 8, 2, 3, 9, 1)]), n)
}

# An empty plot without axes. The user's `...` overrides `defaults`, and `main` the title.
open_plot <- function(defaults, title, ...) {
  settings <- utils::modifyList(c(defaults, axes = FALSE, main = title), list(...))
  do.call(graphics::plot.default, c(list(NA), settings[names(settings) != "main"]))
  graphics::title(settings$main, line = 2.8, cex.main = 1)
}

top_legend <- function(labels, ...) {
  graphics::legend(
    "bottom",
    legend = labels, inset = c(0, 1), ncol = min(length(labels), 6L), xpd = NA, bty = "n",
    cex = 0.8, ...
  )
}

# An axis with faint grid lines, labelled by `format`.
ruled_axis <- function(side, at = graphics::axTicks(side), format = format_count) {
  graphics::abline(h = if (side == 2L) at, v = if (side == 1L) at, col = "grey92")
  graphics::axis(side, at, format(at), las = 1, cex.axis = 0.8, lwd = 0, lwd.ticks = 0)
}

# One line for each element of `series`, a list of `x` and `y`.
draw_series <- function(series, colours = series_colours(length(series))) {
  for (i in seq_along(series)) {
    line <- series[[i]]
    along <- order(line$x)
    graphics::lines(
      line$x[along], line$y[along],
      type = "o", col = colours[[i]], pch = 16, cex = 0.7, lwd = 2
    )
  }
}
