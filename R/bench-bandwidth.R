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
#'   twice its bytes on the device and three times on the host, and 8 GiB can take over a minute.
#' @param reps Timed batches for each row.
#' @param cl A `parallel` cluster, to measure every card of its nodes instead. See [cuda_assign()].
#' @param x,object A result.
#' @param ... Ignored, or for `plot()` passed to [plot.default()].
#' @return A data frame with `host`, `device`, `driver`, `direction` (`"h2d"`, `"d2h"`, `"d2d"` or
#'   `"both"`), `memory`, `bytes`, the `median_s`, `min_s` and `max_s` of one copy, `gb_per_s` in
#'   decimal gigabytes, and `verified`. `error` is `NA`, except in the one row that stands for a
#'   cluster's failed worker or card.
#'
#'   `summary()` gives the rates at each card's largest size. Its `of_peers` is the ratio to the
#'   median of the other cards of that model, and `slow` marks a `"pinned"` or `"device"` rate
#'   below 0.75 of theirs. Where `rbind()` has joined several runs on one card, `print()` and
#'   `summary()` give the median of their rates.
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
  rows <- measure_each(bytes, "Measuring bandwidth", function(size) {
    rbind(measure_vectors(size, reps), measure_buffers(size, reps))
  })
  new_benchmark(cbind(rows, error = NA_character_), "cuda_bench_bandwidth")
}

# Bytes that repeat with a prime period, so that a misplaced piece shows. R's generator is not
# touched. Doubles where the size allows, as R fills and compares those faster.
test_pattern <- function(bytes) {
  period <- seq_len(65521)
  if (bytes %% 8 == 0) rep_len(sqrt(period), bytes / 8) else rep_len(as.raw(period %% 251), bytes)
}

same_bytes <- function(a, b) identical(a, b, num.eq = FALSE)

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

measure_vectors <- function(bytes, reps) {
  pattern <- test_pattern(bytes)
  buffer <- to_device(pattern)
  on.exit(cudaFree(buffer))
  batch <- batch_size(bytes, 16)
  row <- function(direction, memory, copy, result, prepare = function() NULL) {
    seconds <- time_calls(function() for (i in seq_len(batch)) copy(), reps, prepare)$wall_s
    bandwidth_row(direction, memory, bytes, seconds / batch, same_bytes(result(), pattern))
  }
  upload <- function(memory, copy) {
    cudaMemset(buffer, 0)
    row("h2d", memory, copy, function() to_host(buffer))
  }
  back <- NULL
  download <- function(memory, copy, ...) {
    back <<- vector(typeof(pattern), length(pattern))
    row("d2h", memory, copy, function() back, ...)
  }
  # The last result is collected before the timing starts, not during it.
  discard <- function() {
    back <<- NULL
    if (bytes >= 2^26) gc()
  }
  rbind(
    upload("r", function() cudaMemcpy(buffer, pattern)),
    upload("r_new", function() {
      fresh <- to_device(pattern)
      cudaFree(buffer)
      buffer <<- fresh
    }),
    upload("pageable", function() native(C_plain_copy, buffer, pattern, TRUE)),
    download("r", function() cudaMemcpy(back, buffer)),
    download("pageable", function() native(C_plain_copy, buffer, back, FALSE)),
    download("r_new", function() back <<- to_host(buffer), discard)
  )
}

measure_buffers <- function(bytes, reps) {
  pattern <- test_pattern(bytes)
  made <- list()
  on.exit(lapply(made, cudaFree))
  make <- function(allocate) {
    made[[length(made) + 1L]] <<- allocate(length(pattern), typeof(pattern))
  }
  pinned <- make(cudaMallocHost)
  first <- make(cudaMalloc)
  second <- make(cudaMalloc)
  streams <- list(cudaStreamCreate(), cudaStreamCreate())
  # Each of `copies` is a destination and a source, and has a stream of its own.
  row <- function(direction, memory, ...) {
    copies <- list(...)
    batch <- max(batch_size(bytes, 64), if (direction == "d2d") 8)
    for (ends in copies) cudaMemset(ends[[1L]], 0)
    for (ends in copies) cudaMemcpy(ends[[2L]], pattern)
    run <- function() {
      for (i in seq_len(batch)) {
        for (k in seq_along(copies)) {
          cudaMemcpyAsync(copies[[k]][[1L]], copies[[k]][[2L]], stream = streams[[k]])
        }
      }
    }
    seconds <- time_calls(run, reps)$device_s / batch
    arrived <- vapply(copies, function(ends) same_bytes(to_host(ends[[1L]]), pattern), NA)
    bandwidth_row(direction, memory, bytes, seconds, all(arrived))
  }
  rbind(
    row("h2d", "pinned", list(first, pinned)),
    row("d2h", "pinned", list(pinned, first)),
    row("both", "pinned", list(first, pinned), list(make(cudaMallocHost), second)),
    row("d2d", "device", list(second, first))
  )
}
