#' List every copy and kernel in an expression
#'
#' Runs `expr` once, and times each operation that it gives to a device. `plot()` draws them on a
#' timeline, a row for each stream, which shows what overlaps.
#'
#' A call from R vectors to R vectors, such as [black_scholes()], runs in chunks on several lanes,
#' and each chunk is listed. A graph is run one node at a time, so that each can be timed. Timing
#' adds a few microseconds to each operation; for a total, use [cuda_time()].
#'
#' @param expr Code to profile.
#' @param x,object A profile.
#' @param ... Ignored, or for `plot()` passed to [plot.default()].
#' @return A data frame with a row for each operation: `kind` (`"h2d"`, `"d2h"`, `"d2d"`, `"h2h"`,
#'   `"memset"` or `"kernel"`), `name`, `bytes`, `start_s`, `duration_s`, `device` (-1 for the CPU
#'   device) and `stream`. `summary()` totals it by device and name.
#' @examples
#' profile <- cuda_profile({
#'   x <- to_device(runif(1e6))
#'   cudaMemset(x, 0, 1000)
#'   to_host(x)
#' })
#' profile
#' summary(profile)
#' plot(profile)
#' @export
cuda_profile <- function(expr) {
  if (missing(expr)) cur_abort("argument", "`expr` is missing. Pass the code to profile.")
  native(C_profile_begin)
  on.exit(native(C_profile_abandon))
  expr
  stamp_format(as.data.frame(native(C_profile_end)), "cuda_profile")
}

profile_columns <- c("kind", "name", "bytes", "start_s", "duration_s", "device", "stream")

#' @rdname cuda_profile
#' @export
print.cuda_profile <- function(x, ...) {
  if (!is_whole(x, profile_columns)) {
    return(NextMethod())
  }
  cat(format_count(nrow(x)), " operations on ", profile_devices(x), "\n", sep = "")
  shown <- utils::head(x, 20L)
  print_table(
    kind = shown$kind, name = shown$name, stream = shown$stream,
    size = ifelse(shown$kind == "kernel", "", format_bytes(shown$bytes)),
    start = format_seconds(shown$start_s), duration = format_seconds(shown$duration_s)
  )
  if (nrow(x) > nrow(shown)) cat("... and", nrow(x) - nrow(shown), "more: see summary()\n")
  invisible(x)
}

#' @rdname cuda_profile
#' @export
summary.cuda_profile <- function(object, ...) {
  if (!is_whole(object, profile_columns)) {
    return(NextMethod())
  }
  by_group(object, c("device", "kind", "name"), function(rows) {
    list(count = nrow(rows), bytes = sum(rows$bytes), duration_s = sum(rows$duration_s))
  })
}

#' @rdname cuda_profile
#' @export
plot.cuda_profile <- function(x, ...) {
  check_whole(x, profile_columns)
  track <- if (length(unique(x$device)) > 1L) paste0(x$device, ": ", x$stream) else x$stream
  number <- suppressWarnings(as.numeric(sub(".* ", "", x$stream)))
  tracks <- unique(track[order(x$device, sub(" .*", "", x$stream), number)])
  row <- length(tracks) + 1 - match(track, tracks)
  start <- 1000 * (x$start_s - min(x$start_s))
  end <- start + 1000 * x$duration_s
  kinds <- c("h2d", "kernel", "d2h", "d2d", "memset", "h2h")
  colours <- stats::setNames(series_colours(length(kinds)), kinds)

  old <- graphics::par(mar = c(4.5, 6, 5, 1))
  on.exit(graphics::par(old))
  frame <- list(
    xlim = c(0, max(end)), ylim = c(0.5, length(tracks) + 0.5), xlab = "Milliseconds", ylab = ""
  )
  open_plot(frame, paste("Timeline on", profile_devices(x)), ...)
  graphics::axis(1)
  graphics::axis(2, rev(seq_along(tracks)), tracks, las = 1, tick = FALSE, cex.axis = 0.8)
  # The border keeps an operation visible when it is shorter than a pixel.
  fill <- colours[x$kind]
  graphics::rect(start, row - 0.35, end, row + 0.35, col = fill, border = fill, lwd = 0.3)
  present <- intersect(kinds, x$kind)
  top_legend(present, fill = colours[present], border = NA)
  invisible(x)
}

profile_devices <- function(x) paste(format_device(sort(unique(x$device))), collapse = " and ")
