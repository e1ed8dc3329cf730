# Tables and plots, shared by profiles and benchmarks.

# Whether a result's methods can still show it. Subsetting keeps its class, but without these
# columns, or with the blank row that an NA index gives, it is shown as an ordinary data frame.
is_intact_result <- function(x, columns) {
  nrow(x) > 0L && all(columns %in% names(x)) && all(rowSums(!is.na(x[columns])) > 0)
}

check_plottable <- function(x, columns) {
  if (!is_intact_result(x, columns)) {
    cur_abort("argument", paste0(
      "There is nothing to plot. `x` needs at least one row, no row that is all NA, and the ",
      "columns ", toString(columns), "."
    ))
  }
}

print_table <- function(...) print(data.frame(..., check.names = FALSE), row.names = FALSE)

# For each row of a matrix, the texts that it has as one string, or NA.
join_known <- function(texts, sep) {
  apply(texts, 1L, function(row) {
    known <- row[!row %in% c(NA, "")]
    if (length(known) > 0L) paste(known, collapse = sep) else NA_character_
  })
}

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
  rep_len(unname(grDevices::palette.colors(9, "Okabe-Ito")[c(6, 2, 4, 8, 1, 3, 7, 9)]), n)
}

alert_colour <- "#B2182B"

# As par(), but what it returns also restores `cex`, which `mfrow` changes.
change_par <- function(...) {
  old <- graphics::par(union(names(list(...)), "cex"))
  graphics::par(...)
  old
}

# An empty panel without axes. The user's `...` overrides `defaults`.
open_plot <- function(defaults, title, ...) {
  settings <- utils::modifyList(c(defaults, axes = FALSE), list(...))
  do.call(graphics::plot.default, c(list(NA), settings))
  graphics::title(title, line = 1, cex.main = 1)
}

# The point that is centred, `lines` under the top of the plot. Panels share an outer margin, and a
# plot without one may itself be a panel of the user's.
under_top <- function(lines) {
  region <- if (graphics::par("oma")[[3L]] > 0) "ndc" else "nfc"
  top <- graphics::grconvertY(1, region, "lines")
  list(x = graphics::grconvertX(0.5, region), y = graphics::grconvertY(top - lines, "lines"))
}

# One title for all the panels. The user's `main` overrides it.
page_title <- function(title, main) {
  if (!is.null(main)) title <- main
  graphics::text(under_top(1), labels = title, xpd = NA, cex = 0.9 / graphics::par("cex"))
}

# One legend for all the panels, under the title.
page_legend <- function(labels, ..., columns = 3L) {
  graphics::legend(
    under_top(1.7),
    legend = labels, ncol = min(columns, length(labels)), xjust = 0.5, xpd = NA, bty = "n",
    cex = 0.8, x.intersp = 0.5, text.width = 1.15 * max(graphics::strwidth(labels, cex = 0.8)), ...
  )
}

# The lines of margin that row_labels() needs, up to a third of the page.
label_lines <- function(labels) {
  inches <- max(graphics::strwidth(labels, "inches", cex = 0.8))
  min(inches, graphics::par("din")[[1L]] / 3) / graphics::par("csi") + 1.2
}

# Names the rows at 1, 2 and so on. An axis would drop the labels that it finds too close.
row_labels <- function(labels, colours = "black", side = 2L) {
  graphics::mtext(
    labels, side, 0.3,
    at = seq_along(labels), las = 1, col = colours, cex = 0.8 * graphics::par("cex")
  )
}

# An axis with faint grid lines, labelled by `format`.
ruled_axis <- function(side, at = graphics::axTicks(side), format = format_count) {
  graphics::abline(h = if (side == 2L) at, v = if (side == 1L) at, col = "grey92")
  graphics::axis(side, at, format(at), las = 1, cex.axis = 0.8, tick = FALSE, line = -0.5)
}

# One line for each element of `series`, a list of `x` and `y`.
draw_series <- function(series, colours = series_colours(length(series)), symbols = 16) {
  symbols <- rep_len(symbols, length(series))
  for (i in seq_along(series)) {
    line <- series[[i]]
    along <- order(line$x)
    graphics::lines(
      line$x[along], line$y[along],
      type = "o", col = colours[[i]], pch = symbols[[i]], cex = 0.9, lwd = 2
    )
  }
}

# Shapes that tell series apart where their colours do not, as in print.
series_symbols <- c(16, 17, 15, 18, 4)
