# Putting values into intervals, and counting them: findInterval(), cut(), tabulate() and hist().
# nolint start: object_name_linter.

device_find_interval <- function(x, vec, rightmost.closed = FALSE, all.inside = FALSE,
                                 left.open = FALSE, ...) {
  flags <- list(rightmost.closed, all.inside, left.open)
  is_fit <- native(C_has_device_vector, list(x, vec)) && is_sortable(x) && is_sortable(vec) &&
    all(vapply(flags, is_flag, NA)) && ...length() == 0L
  if (is_fit && isFALSE(is.unsorted(vec))) {
    plain_if_single(find_intervals(x, vec, rightmost.closed, all.inside, left.open))
  }
}

find_intervals <- function(x, breaks, closes_end, all_inside, left_open) {
  found <- native(C_vector_search, x, breaks, !left_open)
  if (!closes_end && !all_inside) {
    return(found)
  }
  n <- length(breaks)
  moves_in <- function(end) all_inside | in_double(x) == as.double(breaks[[end]])
  operands <- list(found, moves_in(1L), moves_in(n), n)
  apply_fused("%1$s+(%1$s==0L&%2$s)-(%1$s==%4$s&%3$s)", operands, type = "integer")
}

# As R's .bincode(), which gives NA outside the breaks.
bin_codes <- function(x, breaks, right = TRUE, include.lowest = FALSE) {
  if (!is_cuda(x) || length(breaks) < 2L || !is_flag(right) || !is_flag(include.lowest)) {
    return(.bincode(x, breaks, right, include.lowest))
  }
  found <- find_intervals(x, breaks, include.lowest, FALSE, right)
  apply_fused("ifelse(%1$s>0L&%1$s<%2$s,%1$s,NA)", list(found, length(breaks)), type = "integer")
}

device_cut <- function(x, breaks, ...) {
  if (is_filled_vector(x) && !missing(breaks)) cut_code()(x, fetched(breaks), ...)
}

cut_code <- made_once(function() {
  seeing(cut.default, .bincode = bin_codes, factor = device_versions()[["factor"]])
})

device_tabulate <- function(bin, nbins = highest_code(bin)) {
  if (!is_cuda(bin) || !is.factor(bin) && !(is.numeric(bin) && is.null(own_class(bin)))) {
    return(NULL)
  }
  bin <- admitted(if (is.double(bin)) as.integer(bin) else bin)
  if (is_count(nbins) && nbins <= .Machine$integer.max) {
    counts <- native(C_vector_tabulate, bin, nbins)
    if (nbins <= few_elements) download_elements(counts) else counts
  }
}

highest_code <- function(codes) max(1, native(C_vector_reduce, codes, "range")$values[[2L]])

#' @importFrom graphics hist
#' @export
hist.cuda_vector <- function(...) hist_code()(...)

# R's code asks a routine of its own for the counts, and does all else with generics.
hist_code <- made_once(function() {
  count_bins <- function(x, breaks, right, include_lowest) {
    codes <- bin_codes(x, breaks, right, include_lowest)
    to_host(device_versions()$tabulate(codes, length(breaks) - 1L))
  }
  seeing(graphics::hist.default, .Call = function(routine, ...) {
    is_counting <- identical(substitute(routine), quote(C_BinCount))
    if (is_counting) count_bins(...) else do.call(.Call, list(routine, ...))
  })
})
# nolint end
