# Putting values into intervals, and counting them: findInterval(), cut(), tabulate() and hist().
# nolint start: object_name_linter.

device_find_interval <- function(x, vec, rightmost.closed = FALSE, all.inside = FALSE,
                                 left.open = FALSE) {
  is_fit <- any_cuda(list(x, vec)) && is_sortable(x) && is_sortable(vec)
  need(is_fit, "an argument is empty, or is not plain numbers, dates or times")
  flags <- list(rightmost.closed, all.inside, left.open)
  need(all(vapply(flags, is_flag, NA)), "a flag is not TRUE or FALSE")
  need(isFALSE(is.unsorted(vec)), "`vec` is not sorted")
  plain_if_single(find_intervals(x, vec, rightmost.closed, all.inside, left.open))
}

find_intervals <- function(x, breaks, closes_end, all_inside, left_open) {
  found <- native(C_vector_search, x, breaks, !left_open)
  if (!closes_end && !all_inside) {
    return(found)
  }
  n <- length(breaks)
  moves_in <- function(end) all_inside | in_double(x) == as.double(breaks[[end]])
  fused(found + (found == 0L & moves_in(1L)) - (found == n & moves_in(n)))
}

add_row("findInterval", device_find_interval, "Matching")

# The number of each element's interval, or NA outside the breaks.
bin_codes <- function(x, breaks, right, include_lowest) {
  found <- find_intervals(x, breaks, include_lowest, FALSE, right)
  fused(ifelse(found > 0L & found < length(breaks), found, NA))
}

# R's cut() of no elements checks the arguments, and makes the levels.
device_cut <- function(x, breaks, labels = NULL, include.lowest = FALSE, right = TRUE,
                       dig.lab = 3L, ordered_result = FALSE) {
  need_plain_vector(x)
  need(is.numeric(x) && !missing(breaks) && is.numeric(breaks), "`x` or `breaks` is not numeric")
  need(is_flag(right) && is_flag(include.lowest), "a flag is not TRUE or FALSE")
  breaks <- fall_back(breaks, "each of its `breaks` needs a label")
  breaks <- if (length(breaks) == 1L) even_breaks(x, breaks) else sort(as.double(breaks))
  need(length(breaks) > 1L, "there are too few `breaks`")
  empty <- cut(numeric(), breaks, to_host(labels), include.lowest, right, dig.lab, ordered_result)
  codes <- bin_codes(x, breaks, right, include.lowest)
  if (is.factor(empty) && nlevels(empty) < length(breaks) - 1L) {
    need(is.character(labels), "two intervals have one label")
    codes <- recode(codes, match(labels, levels(empty)))
  }
  with_attributes(codes, attributes(empty))
}

# The ends are moved out by a thousandth of the range, as ?cut says.
even_breaks <- function(x, count) {
  need(is_count(count, 2), "`breaks` is not a whole number from 2")
  ends <- as.double(native(C_vector_reduce, x, "range")$values)
  width <- ends[[2L]] - ends[[1L]]
  need(is.finite(width) && width > 0, "its values have no spread, or an infinite one")
  replace(
    seq.int(ends[[1L]], ends[[2L]], length.out = count + 1), c(1, count + 1),
    ends + c(-1, 1) * width / 1000
  )
}

add_row("cut", device_cut, "Matching", "method")

device_tabulate <- function(bin,
                            nbins = max(1, native(C_vector_reduce, bin, "range")$values[[2L]])) {
  need_device(bin)
  need(
    is.factor(bin) || is.numeric(bin) && is.null(own_class(bin)), "it is not numbers or a factor"
  )
  bin <- stored_for_sorting(with_warnings(as_type(bin, "integer")))
  need(is_count(nbins) && nbins <= .Machine$integer.max, "`nbins` is not a count")
  counts <- native(C_vector_tabulate, bin, nbins)
  if (nbins <= few_elements) download_elements(counts) else counts
}

add_row("tabulate", device_tabulate, "Groups", native = "groups")

# R's hist() of the two extremes checks the breaks, and gives all but the counts.
device_hist <- function(x, breaks = "Sturges", freq = NULL, probability = NULL,
                        include.lowest = TRUE, right = TRUE, ..., plot = TRUE) {
  name <- deparse1(substitute(x))
  need_plain_vector(x)
  need(all(vapply(list(include.lowest, right, plot), is_flag, NA)), "a flag is not TRUE or FALSE")
  looks <- c(list(...), freq = freq, freq = if (is_flag(probability)) !probability else probability)
  is_known <- all(
    names(looks) %in% histogram_looks, !anyDuplicated(names(looks)),
    ...length() == length(...names())
  )
  need(is_known && (plot || length(looks) == 0L), "cur does not know one of its arguments")
  x <- as_elements(x)
  if (!all(is.finite(x))) x <- x[is.finite(x)]
  need(is_resident(x) && is.numeric(x), "it has no finite numbers")
  ends <- range(x)
  breaks <- histogram_breaks(x, ends, breaks)
  histogram <- hist(ends, breaks, include.lowest = include.lowest, right = right, plot = FALSE)
  edges <- lenient_edges(histogram$breaks, ends, include.lowest, right)
  histogram$counts <- count_codes(bin_codes(x, edges, right, include.lowest), length(edges) - 1L)
  histogram$density <- histogram$counts / (length(x) * as.double(diff(histogram$breaks)))
  histogram$xname <- name
  if (!plot) {
    return(histogram)
  }
  if (!"col" %in% names(looks)) looks["col"] <- list(formals(graphics::hist.default)$col)
  call_with("plot", c(list(histogram), looks))
  invisible(histogram)
}

histogram_looks <- c(
  "freq", "density", "angle", "col", "border", "main", "sub", "xlim", "ylim", "xlab", "ylab",
  "axes", "labels", "add", "las", "lty", "xaxt", "yaxt", "cex.main", "cex.lab", "cex.axis"
)

histogram_breaks <- function(x, ends, breaks) {
  rules <- list(
    sturges = grDevices::nclass.Sturges, scott = grDevices::nclass.scott,
    fd = grDevices::nclass.FD, "freedman-diaconis" = grDevices::nclass.FD
  )
  if (is_string(breaks)) breaks <- rules[[tolower(breaks)]]
  breaks <- to_host(if (is.function(breaks)) breaks(x) else breaks)
  need(is.numeric(breaks) && length(breaks) > 0L, "cur does not know its `breaks`")
  if (length(breaks) > 1L) {
    return(breaks)
  }
  need(breaks >= 1 && breaks <= 1e6, "`breaks` is not from 1 to a million")
  pretty(ends, n = breaks, min.n = 1)
}

# A value that misses a closed end by a ten-millionth of a bin still counts: see ?hist.
lenient_edges <- function(breaks, ends, include_lowest, right) {
  widths <- as.double(diff(breaks))
  count <- length(widths)
  bin <- if (count > 4L) median(widths) else if (count > 2L) min(widths[widths > 0]) else diff(ends)
  signs <- c(if (include_lowest) -1 else 1, rep(1, count))
  breaks + 1e-7 * bin * if (right) signs else -rev(signs)
}

add_row(
  "hist", device_hist, "Groups", "method", takes_mark = TRUE, walk = list(takes_labels = TRUE)
)
# nolint end
