# Draws cur beside CuPy and PyTorch, from the figures of a run. It needs neither a GPU nor cur.
#
#   BENCH_CSV=figures.csv Rscript bench/run.R vectors algorithms
#   Rscript bench/plot.R figures.csv headline.svg    # or .png

paths <- commandArgs(trailingOnly = TRUE)
if (length(paths) != 2 || !grepl("[.](svg|png)$", paths[[2]])) {
  stop("Usage: Rscript bench/plot.R FIGURES.csv IMAGE.svg (or IMAGE.png)", call. = FALSE)
}
figures <- utils::read.csv(paths[[1]], fileEncoding = "UTF-8-BOM")

# The code that is timed, under the name that the suites and the peers give it.
operations <- c(
  chain = "sum((x - y)^2 * 0.5 + exp(-abs(x)))", ifelse = "ifelse(x > 0, x, y)", var = "var(x)",
  rowSums = "rowSums(m)", cumsum = "cumsum(x)", sort = "sort(x)", order = "order(x)",
  median = "median(x)", `x[x>0]` = "x[x > 0]", `x[i]` = "x[i]", rowsum = "rowsum(x, g)"
)

# A suite's label starts with the operation's name or its code. A peer's figures are bare seconds.
value_of <- function(names, unit = "") {
  rows <- figures[figures$unit == unit, ]
  rows$value[match(names, sub(": .*", "", rows$label))]
}
ms <- rbind(
  cur = pmin(value_of(names(operations), "ms"), value_of(operations, "ms"), na.rm = TRUE),
  CuPy = 1e3 * value_of(paste0("cupy.", names(operations))),
  PyTorch = 1e3 * value_of(paste0("torch.", names(operations)))
)
lacking <- names(operations)[is.na(colSums(ms))]
if (length(lacking) > 0) {
  stop(
    paths[[1]], " lacks ", toString(lacking), ". Run the suites vectors and algorithms.",
    call. = FALSE
  )
}

if (endsWith(paths[[2]], ".svg")) {
  grDevices::svg(paths[[2]], width = 8, height = 7)
} else {
  grDevices::png(paths[[2]], width = 8, height = 7, units = "in", res = 150)
}
colours <- c("#0072B2", "#E69F00", "#999999")
graphics::par(mar = c(0.5, 15.5, 4.5, 1), las = 1)
# The times differ widely, so each operation has its own scale.
share <- sweep(ms, 2, apply(ms, 2, max), "/")
middles <- graphics::barplot(
  share,
  beside = TRUE, horiz = TRUE, col = colours, border = NA, axes = FALSE,
  xlim = c(0, 1.15), ylim = c(4 * ncol(ms) + 0.5, 0.5), yaxs = "i"
)
graphics::text(share + 0.01, middles, paste(signif(ms, 3), "ms"), adj = c(0, 0.5), cex = 0.7)
graphics::mtext(operations, 2, 0.5, at = colMeans(middles), family = "mono", cex = 0.8)

centre <- graphics::grconvertX(0.5, "ndc")
graphics::mtext(
  paste("Time on 2^25 doubles,", sub("^[0-9]+: ", "", figures$device[[1]])),
  line = 3, at = centre, font = 2, cex = 1.1
)
graphics::mtext(
  "Shorter is faster. Each operation is scaled to its slowest.",
  line = 1.8, at = centre, cex = 0.85
)
graphics::legend(
  centre, 0.5, rownames(ms),
  fill = colours, border = NA, horiz = TRUE, bty = "n", xjust = 0.5, yjust = 0, xpd = NA
)
invisible(grDevices::dev.off())
