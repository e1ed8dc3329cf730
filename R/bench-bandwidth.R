#' Measure transfer rates
#'
#' Measures how fast data moves to, from and within the current device, for each kind of memory.
#'
#' | `memory` | What is measured |
#' |---|---|
#' | `"r"` | [cudaMemcpy()] with an ordinary R vector |
#' | `"r_new"` | [to_device()] and [to_host()], allocation included |
#' | `"pageable"` | The driver's plain copy of the same vector |
#' | `"pinned"` | Memory from [cudaMallocHost()]: the limit of the link |
#' | `"device"` | A copy within the device |
#'
#' The method is nvbandwidth's: warm up, time a batch of copies between two events, take the median
#' of `reps` batches, and then verify every byte. Copies of R vectors keep the host busy, so they
#' are timed on its clock. `"both"` runs an upload and a download at once, and its rate is their
#' sum. The rate of `"d2d"` counts each byte once; double it for the memory's traffic.
#'
#' @param bytes Sizes to measure. By default 4 KiB to 256 MiB, as far as they fit. A size needs
#'   twice its bytes on the device and on the host, and 8 GiB takes most of a minute.
#' @param reps Timed batches for each row. `reps * sum(pmax(bytes, 2^24))` may be at most 2^40.
#' @param cl A `parallel` cluster, to measure every card of its nodes instead. See [cuda_assign()].
#' @param x,object A result.
#' @param ... Ignored, or for `plot()` passed to [plot.default()].
#' @param main A title for the plot, in place of the device's name.
#' @return A data frame with `host`, `device`, `driver`, `direction` (`"h2d"`, `"d2h"`, `"d2d"` or
#'   `"both"`), `memory`, `bytes`, the `median_s`, `min_s` and `max_s` of one copy, `gb_per_s` in
#'   decimal gigabytes, and `verified`. `error` is `NA`, except in the one row that stands for a
#'   cluster's failed worker or card. For a `"pinned"` row, `link_gb_per_s` is what the card's PCIe
#'   link should carry, at the best generation and width that [smi()] reports.
#'
#'   `summary()` gives the rates at each card's largest size. Its `of_peers` is the ratio to the
#'   median of the other cards of that model, and `slow` marks a `"pinned"` or `"device"` rate
#'   below 0.75 of theirs. Both are `NA` for a card with no peers. `of_link` is a pinned rate's
#'   share of `link_gb_per_s`. Packets' headers keep it under 0.9, and a large copy one way that
#'   gets under 0.5 suggests a degraded link. Where `rbind()` has joined several runs on one card,
#'   `print()` and `summary()` give the median of their rates.
#' @examples
#' result <- bench_bandwidth(bytes = 2^c(12, 16, 20), reps = 3)
#' result
#' summary(result)
#' plot(result)
#' @export
bench_bandwidth <- function(bytes = NULL, reps = 5, cl = NULL) {
  if (!is.null(bytes)) bytes <- check_count(bytes, "bytes", least = 1, single = FALSE)
  reps <- check_count(reps, "reps", least = 1, most = 1e6)
  if (!is.null(cl)) {
    return(bench_across(cl, bytes, reps))
  }
  if (is.null(bytes)) {
    room <- bench_room()
    sizes <- 2^c(12, 16, 20, 24, 28)
    bytes <- sizes[sizes <= max(sizes[[1L]], min(room$device / 2, room$host / 3))]
  }
  check_bench_memory("bytes", device = 2 * max(bytes), host = 2 * max(bytes))
  work <- reps * sum(pmax(bytes, 2^24))
  check_bench_work(work, 2^40, "`reps` times the sum of `bytes`, each counted as at least 2^24,")
  rows <- measure_each(bytes, "Measuring bandwidth", steps = 10, function(size, done) {
    rbind(measure_vectors(size, reps, done), measure_buffers(size, reps, done))
  })
  ways <- ifelse(rows$direction == "both", 2, 1)
  link_gb_per_s <- ifelse(rows$memory == "pinned", ways * link_rate(), NA_real_)
  new_benchmark(cbind(rows, error = NA_character_, link_gb_per_s), "cuda_bench_bandwidth")
}

# Enough copies to a batch that the clock's resolution does not matter.
batch_size <- function(bytes, most) max(1, min(most, 2^24 %/% bytes))

bandwidth_row <- function(direction, memory, bytes, seconds, verified) {
  moved <- if (direction %in% "both") 2 * bytes else bytes
  data.frame(
    direction, memory, bytes,
    median_s = stats::median(seconds), min_s = min(seconds), max_s = max(seconds),
    gb_per_s = moved / stats::median(seconds) / 1e9, verified
  )
}

# One vector is both the source and the destination, as touching new memory is slow.
measure_vectors <- function(bytes, reps, done) {
  host <- native(C_bench_vector, bytes)
  buffer <- to_device(host)
  on.exit(cudaFree(buffer))
  batch <- batch_size(bytes, 16)
  # These rows are the cost of cur's own functions, so they are timed from R.
  time_row <- function(direction, memory, copy, prepare = function() NULL) {
    up <- direction == "h2d"
    native(C_bench_prepare, if (up) buffer else host, if (up) host else buffer)
    seconds <- time_calls(function() for (i in seq_len(batch)) copy(), reps, prepare)$wall_s / batch
    verified <- native(C_bench_verify, if (up) buffer else host)
    done(bandwidth_row(direction, memory, bytes, seconds, verified))
  }
  pageable_row <- function(direction) {
    found <- native(C_bench_pageable, buffer, host, direction == "h2d", batch, reps)
    done(bandwidth_row(direction, "pageable", bytes, found$seconds, found$verified))
  }
  # The last result is collected before the timing starts, not during it.
  discard <- function() {
    host <<- NULL
    if (bytes >= 2^26) gc()
  }
  rows <- rbind(
    time_row("h2d", "r", function() cudaMemcpy(buffer, host)),
    time_row("h2d", "r_new", function() {
      fresh <- to_device(host)
      cudaFree(buffer)
      buffer <<- fresh
    }),
    pageable_row("h2d"),
    time_row("d2h", "r", function() cudaMemcpy(host, buffer)),
    pageable_row("d2h"),
    time_row("d2h", "r_new", function() host <<- to_host(buffer), discard)
  )
  discard()
  rows
}

measure_buffers <- function(bytes, reps, done = identity) {
  made <- list()
  on.exit(lapply(made, cudaFree))
  make <- function(allocate) made[[length(made) + 1L]] <<- allocate(bytes, "raw")
  pinned <- make(cudaMallocHost)
  first <- make(cudaMalloc)
  second <- make(cudaMalloc)
  row <- function(direction, memory, dst, src) {
    batch <- max(batch_size(bytes, 64), if (direction == "d2d") 8)
    found <- native(C_bench_queued, dst, src, batch, reps)
    done(bandwidth_row(direction, memory, bytes, found$seconds, found$verified))
  }
  rbind(
    row("h2d", "pinned", list(first), list(pinned)),
    row("d2h", "pinned", list(pinned), list(first)),
    row("both", "pinned", list(first, make(cudaMallocHost)), list(pinned, second)),
    row("d2d", "device", list(second), list(first))
  )
}
