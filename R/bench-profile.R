#' List every copy and kernel in an expression
#'
#' Runs `expr` once, and times each operation that it gives to a device. `plot()` draws them on a
#' timeline, which shows what overlaps. Each has a labelled row of its own. Past 40 operations,
#' those of one name on one stream share a row, and past 40 such rows, all those on one stream.
#'
#' The first call of a kernel compiles it. That is no operation of the device, so it is not a row of
#' the table, but `print()` gives its total and `plot()` draws it.
#'
#' A call from R vectors to R vectors, such as [black_scholes()], runs in chunks on several lanes,
#' and each chunk is listed. A graph is run one node at a time, so that each can be timed. Timing
#' adds a few microseconds to each operation; for a total, use [cuda_time()].
#'
#' @param expr Code to profile.
#' @param x,object A profile.
#' @param ... Ignored, or for `plot()` passed to [plot.default()].
#' @param main A title for the plot, in place of the device's name.
#' @return A data frame with a row for each operation: `kind` (`"h2d"`, `"d2h"`, `"d2d"`, `"h2h"`,
#'   `"memset"` or `"kernel"`), `name`, `bytes`, `start_s`, `duration_s`, `device` (-1 for the CPU
#'   device) and `stream`. `summary()` totals it by device and name. The attribute `compiling` has
#'   the `start_s` and `duration_s` of each spell of compiling or loading a kernel.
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
  found <- lapply(native(C_profile_end), as.data.frame)
  stamp_format(structure(found$operations, compiling = found$compiling), "cuda_profile")
}

profile_columns <- c("kind", "name", "bytes", "start_s", "duration_s", "device", "stream")

#' @rdname cuda_profile
#' @export
print.cuda_profile <- function(x, ...) {
  if (!is_intact_result(x, profile_columns)) {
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
  compiling <- sum(attr(x, "compiling")$duration_s)
  if (compiling > 0) {
    cat("Compiling and loading kernels took ", format_seconds(compiling), ".\n", sep = "")
  }
  invisible(x)
}

#' @rdname cuda_profile
#' @export
summary.cuda_profile <- function(object, ...) {
  if (!is_intact_result(object, profile_columns)) {
    return(NextMethod())
  }
  by_group(object, c("device", "kind", "name"), function(rows) {
    list(count = nrow(rows), bytes = sum(rows$bytes), duration_s = sum(rows$duration_s))
  })
}

profile_devices <- function(x) paste(format_device(sort(unique(x$device))), collapse = " and ")
