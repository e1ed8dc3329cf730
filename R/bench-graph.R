#' Measure what CUDA graphs cost and save
#'
#' Captures `kernels` launches of a kernel that adds to 1,024 `"int64"` counts, instantiates the
#' graph `instances` times, and reads the device's memory along the way. It then times a replay
#' against the same launches made one by one, verifies the counts, and destroys everything.
#'
#' The memory that a node takes depends on the driver, which reports memory in steps of 2 MiB and
#' for the whole card: other processes disturb the figure. On the CPU device graphs take no device
#' memory.
#'
#' A driver may keep the memory of destroyed graphs for later ones, until memory runs short or the
#' device is reset. So any such spare memory is filled before the readings start, and after
#' clean-up all instances are made a second time, to show that their memory had been returned.
#'
#' @param kernels Launches in the graph.
#' @param instances How many times to instantiate it. `kernels * instances` may be at most 1e7.
#' @param increments What each launch adds to each count.
#' @param x,object A result.
#' @param ... Ignored, or for `plot()` passed to [plot.default()].
#' @param main A title for the plot, in place of the device's name.
#' @return A data frame with a row for each reading: `host`, `device`, `driver`, `instances`, and
#'   the `bytes` that they take. Every row repeats `kernels`; `retained_bytes`, which the driver
#'   kept after clean-up; `leaked_bytes`, what the second round took beyond the first; `replay_s`
#'   and `launches_s`, the time of one replay and of the plain launches; and `verified`.
#'   `summary()` gives one row for each run, with `kib_per_node` and `speedup`. `plot()` draws the
#'   memory, and the time of a replay beside that of the launches.
#' @examples
#' result <- bench_graph(kernels = 16, instances = 32)
#' result
#' summary(result)
#' plot(result)
#' @export
bench_graph <- function(kernels = 128, instances = 128, increments = 1000) {
  kernels <- check_count(kernels, "kernels", least = 1, most = 1e5)
  instances <- check_count(instances, "instances", least = 1, most = 1e5)
  increments <- check_count(increments, "increments", most = 1e9)
  check_bench_work(kernels * instances, 1e7, "`kernels` times `instances`")
  counts <- to_device(numeric(1024), "int64")
  on.exit(cudaFree(counts))
  # Built in, so that this benchmark needs no NVRTC.
  launch_all <- function() for (i in seq_len(kernels)) native(C_increment, counts, increments)
  # Both times are what a program in R would see, so they are taken from R.
  reps <- 9
  launches_s <- stats::median(time_calls(launch_all, reps)$wall_s)

  stream <- cudaStreamCreate()
  on.exit(cudaStreamDestroy(stream), add = TRUE)
  cudaStreamBeginCapture(stream)
  launch_all()
  graph <- cudaStreamEndCapture(stream)
  on.exit(cudaGraphDestroy(graph), add = TRUE)
  exec <- cudaGraphInstantiate(graph)
  replay_s <- stats::median(time_calls(function() cudaGraphLaunch(exec), reps)$wall_s)
  cudaGraphExecDestroy(exec)

  trial <- native(C_graph_trial_begin, graph)
  steps <- unique(c(1, ceiling(instances * seq_len(8) / 8)))
  readings <- measure_each(steps, "Instantiating graphs", function(count, done) {
    done(data.frame(instances = count, bytes = native(C_graph_trial_grow, trial, count)))
  })
  passes <- 2 * (reps + 1)
  found <- native(C_graph_trial_finish, trial, instances, counts, passes, kernels * increments)
  run <- data.frame(
    kernels, found[c("retained_bytes", "leaked_bytes")], replay_s, launches_s, found["verified"]
  )
  new_benchmark(cbind(readings, run), "cuda_bench_graph")
}

graph_run_columns <- c(
  "host", "device", "driver", "kernels", "retained_bytes", "leaked_bytes", "replay_s", "launches_s",
  "verified"
)
graph_columns <- c(graph_run_columns, "instances", "bytes")

#' @rdname bench_graph
#' @export
summary.cuda_bench_graph <- function(object, ...) {
  if (!is_intact_result(object, graph_columns)) {
    return(NextMethod())
  }
  by_group(object, graph_run_columns, function(rows) {
    last <- rows[which.max(rows$instances), ]
    list(
      instances = last$instances, bytes = last$bytes,
      kib_per_node = last$bytes / 1024 / (last$instances * last$kernels),
      speedup = last$launches_s / last$replay_s
    )
  })
}

#' @rdname bench_graph
#' @export
print.cuda_bench_graph <- function(x, ...) {
  if (!is_intact_result(x, graph_columns)) {
    return(NextMethod())
  }
  print_by_origin(x, "Graphs", function(rows) {
    for (run in split_by(rows, graph_run_columns)) {
      total <- summary.cuda_bench_graph(run)
      print_table(instances = run$instances, memory = format_bytes(run$bytes))
      cat(sprintf(
        "%.1f KiB a node. After clean-up the driver kept %s for reuse, and %s had leaked.\n",
        total$kib_per_node, format_bytes(total$retained_bytes), format_bytes(total$leaked_bytes)
      ))
      cat(sprintf(
        "%s kernels take %s as a graph, and %s as plain launches.\n",
        format_count(total$kernels), format_seconds(total$replay_s),
        format_seconds(total$launches_s)
      ))
    }
  })
}

#' @rdname bench_graph
#' @export
plot.cuda_bench_graph <- function(x, ..., main = NULL) {
  check_plottable(x, graph_columns)
  total <- summary(x)
  old <- change_par(mfrow = c(1L, 2L), mar = c(4.5, 4.5, 2.5, 1.5), oma = c(0, 0, 2, 0))
  on.exit(graphics::par(old))
  plot_graph_memory(x, total, ...)
  plot_graph_times(total)
  page_title(plot_title(x), main)
  invisible(x)
}

plot_graph_memory <- function(x, total, ...) {
  runs <- split_by(x, graph_run_columns)
  room_for_legend <- 1.05 + 0.05 * length(runs)
  frame <- list(
    xlim = c(0, max(x$instances)), ylim = range(0, 2, x$bytes / 2^20) * room_for_legend,
    xlab = "Instances", ylab = "Device memory, MiB"
  )
  open_plot(frame, "Memory that graphs take", ...)
  ruled_axis(1L)
  ruled_axis(2L)
  draw_series(lapply(runs, function(run) list(x = run$instances, y = run$bytes / 2^20)))
  labels <- sprintf("%s kernels: %.1f KiB a node", format_count(total$kernels), total$kib_per_node)
  graphics::legend(
    "topleft", legend = labels, col = series_colours(length(runs)), lwd = 2, bty = "n", cex = 0.8
  )
}

# Two bars for each run, in the colour of its line.
plot_graph_times <- function(total) {
  seconds <- c(total$launches_s, total$replay_s)
  runs <- nrow(total)
  left <- rep(0:1, each = runs) + 0.15 + 0.7 * (seq_len(runs) - 1) / runs
  frame <- list(xlim = c(0, 2), ylim = c(0, max(seconds) * 1.05), xlab = "", ylab = "")
  open_plot(frame, "Time to run the kernels")
  ruled_axis(2L, format = format_seconds)
  graphics::rect(left, 0, left + 0.66 / runs, seconds, col = series_colours(runs), border = NA)
  graphics::text(left + 0.33 / runs, seconds, format_seconds(seconds), pos = 3, cex = 0.8, xpd = NA)
  graphics::mtext(c("Separate\nlaunches", "One\nreplay"), 1L, 1.5, at = c(0.5, 1.5), cex = 0.9)
}
