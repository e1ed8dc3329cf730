#' Sample the GPUs while code runs
#'
#' A native thread reads every card at a fixed interval, so sampling goes on while R computes or
#' waits. There is always a sample from just before `expr` and one from just after it.
#'
#' The cards refresh their load and power figures only a few times a second. To see single copies
#' and kernels, use [cuda_profile()].
#'
#' With no GPU, the CPU device is sampled: `utilization` is this process's share of the cores that
#' it may use, `memory_used` is what cur holds, and there is no temperature or power.
#'
#' @param expr The code to run. As with [system.time()], its value is dropped, and what it
#'   assigns is kept.
#' @param interval Seconds between samples, from 0.001 to 3600.
#' @return A data frame with a row for each card in each sample: `time_s`, seconds from the start,
#'   and `device`, `index`, `name`, `memory_used`, `memory_total`, `utilization`, `temperature` and
#'   `power`, as in [smi()]. It prints a line a card, and `plot()` draws load, memory and power.
#' @examples
#' trace <- smi_trace(interval = 0.02, {
#'   x <- to_device(runif(1e6))
#'   Sys.sleep(0.1)
#' })
#' trace
#' plot(trace)
#' @export
smi_trace <- function(expr, interval = 0.1) {
  if (missing(expr)) {
    cur_abort("argument", "`expr` is missing: give the code to run while the cards are sampled.")
  }
  cards <- smi()
  on_cpu <- identical(cards$device, -1L)
  if (!on_cpu && anyNA(cards$index)) {
    cur_abort("driver", "The cards cannot be sampled, as NVML is not working. See cuda_sitrep().")
  }

  sampler <- native(C_sampler_start, interval, on_cpu)
  on.exit(native(C_sampler_stop, sampler))
  force(expr)
  samples <- native(C_sampler_stop, sampler)

  # `expr` may have started CUDA, which settles the numbers.
  cards <- smi()[match(samples$index, cards$index), c("device", "index", "name")]
  measures <- c("memory_used", "memory_total", "utilization", "temperature", "power")
  trace <- list2DF(c(samples["time_s"], cards, samples[measures]))
  stamp_format(trace, "cuda_smi_trace")
}

trace_columns <- c("time_s", "device", "index", "name", "memory_used", "utilization", "power")

card_numbers <- function(cards) {
  label <- ifelse(is.na(cards$device), paste("Index", cards$index), paste("Device", cards$device))
  replace(label, cards$device %in% -1, "CPU device")
}

split_by_card <- function(trace) {
  label <- card_numbers(trace)
  split(as.data.frame(trace), factor(label, unique(label)))
}

#' @export
print.cuda_smi_trace <- function(x, ...) {
  if (!is_intact_result(x, trace_columns)) {
    return(NextMethod())
  }
  cards <- split_by_card(x)
  over_time <- function(column, statistic, scale = 1) {
    vapply(cards, function(card) {
      values <- card[[column]]
      if (all(is.na(values))) NA_real_ else round(statistic(values, na.rm = TRUE) / scale)
    }, numeric(1))
  }
  cat(sprintf(
    "%d samples over %.2f s; as.data.frame() lists them.\n",
    length(unique(x$time_s)), diff(range(x$time_s))
  ))
  print(data.frame(
    name = vapply(cards, function(card) card$name[1], ""),
    `mean load %` = over_time("utilization", mean),
    `peak load %` = over_time("utilization", max),
    `peak MiB` = over_time("memory_used", max, 2^20),
    `mean W` = over_time("power", mean),
    check.names = FALSE
  ))
  invisible(x)
}

#' @export
plot.cuda_smi_trace <- function(x, ...) {
  check_plottable(x, trace_columns)
  cards <- split_by_card(x)
  panels <- c(utilization = "Load (%)", memory_used = "Memory (MiB)", power = "Power (W)")
  if (all(is.na(x$power))) {
    panels <- panels[1:2]
  }
  colours <- series_colours(length(cards))
  legend_columns <- min(length(cards), 4)
  legend_rows <- ceiling(length(cards) / legend_columns)

  before <- change_par(
    mfrow = c(length(panels), 1), cex = 0.85, las = 1,
    mar = c(0.8, 5.5, 0.4, 1), oma = c(3, 0, legend_rows + 1, 0)
  )
  on.exit(graphics::par(before))
  for (column in names(panels)) {
    scale <- if (column == "memory_used") 2^20 else 1
    top <- max(x[[column]] / scale * 1.05, if (column == "utilization") 100 else 1, na.rm = TRUE)
    plot(range(x$time_s), c(0, top), type = "n", xaxt = "n", ann = FALSE, bty = "l")
    graphics::grid(nx = NA, ny = NULL, col = "grey90", lty = 1)
    graphics::axis(1, labels = column == names(panels)[length(panels)])
    graphics::title(ylab = panels[[column]], line = 4)
    for (i in seq_along(cards)) {
      graphics::lines(cards[[i]]$time_s, cards[[i]][[column]] / scale, col = colours[i], lwd = 2)
    }
  }
  graphics::title(xlab = "Time (s)", line = 2.3, xpd = NA)
  graphics::legend(
    graphics::grconvertX(0.5, "ndc"), graphics::grconvertY(1, "ndc"), names(cards),
    col = colours, lwd = 2, ncol = legend_columns, xjust = 0.5, bty = "n", xpd = NA
  )
  invisible(x)
}
