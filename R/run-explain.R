#' See what ran on the device, and why the rest did not
#'
#' Runs `code` as [with_cuda()] does, and gives a row for each of your calls that handled a long
#' vector. A call of a package's function has one row for all that it does.
#'
#' The device is waited for after each call, so the whole takes a little longer. Elementwise work
#' runs when its value is needed, and its time counts for the call that needs it. A first run also
#' has the time to start CUDA and to compile.
#'
#' @inheritParams with_cuda
#' @return A data frame, slowest first, whose attribute `value` is the value of `code`. Its
#'   attributes `elapsed` and `compiling` are the seconds of the whole run.
#' * `call`, and the `file` and `line` of its statement. Those are known for files that `code`
#'   gives to [source()], and wherever else R has kept the source.
#' * `where`: `"device"` or `"host"`, and for the host the `reason`.
#' * `calls`: how often it was made. A loop that is left to R counts as one call.
#' * `seconds`: its own time, without that of the other rows.
#' * `bytes`: what it moved to the device and from it.
#' @examples
#' kept <- options(cur.threshold = 1000)
#' explained <- cuda_explain({
#'   x <- runif(1e4)
#'   mean(runmed(x * 2, 5))
#' })
#' options(kept)
#' explained
#' plot(explained)
#' @export
cuda_explain <- function(code) {
  if (missing(code)) cur_abort("argument", "`code` is missing. Give the code that is to run.")
  outer <- begin_run(threshold_setting(), is_explained = TRUE)
  earlier <- .Call(C_explain_swap, NULL)
  kept <- options(keep.source = TRUE)
  on.exit({
    options(kept)
    if (is.null(records)) .Call(C_explain_swap, earlier)
    end_run(outer)
  })
  records <- NULL
  start <- c(clock(), native(C_compiling_seconds))
  value <- .External2(C_walk_argument)
  took <- c(clock(), native(C_compiling_seconds)) - start
  records <- .Call(C_explain_swap, earlier)
  rows <- explained_calls(as.list(records)[-1L])
  structure(rows, value = value, elapsed = took[[1L]], compiling = took[[2L]])
}

# These look at a vector, or pass it on, and read none of it.
idle_calls <- c(
  "length", "dim", "nrow", "ncol", "NROW", "NCOL", "names", "list", "invisible", "is.null", "class",
  "typeof", "is.numeric", "is.matrix", "inherits", "attr", "attributes", "is_cuda", "seq_along",
  "try", "tryCatch", "suppressWarnings", "suppressMessages", "withCallingHandlers", "system.time",
  "source", "local", "eval", "with", "with_cuda", "identity", "force", "structure"
)

explained_calls <- function(records) {
  rows <- do.call(rbind, lapply(records, explained_call)) %||%
    explained_call(list(quote(f()), NULL, NULL, rep(1, 8L)))[0L, ]
  rows <- rows[order(rows$seconds, decreasing = TRUE), ]
  row.names(rows) <- NULL
  is_too_little <- rows$reason %in% "it is too little work to gain"
  if (any(is_too_little) && is.na(threshold_setting()) && (is_without_gpu() || !cuda_available())) {
    rows$reason[is_too_little] <- "no GPU is in use"
  }
  stamp_format(rows, "cuda_explanation")
}

# The figures are in the order of src/walk-explain.c.
explained_call <- function(record) {
  call <- record[[1L]]
  figures <- as.list(record[[4L]])
  names(figures) <- c("seconds", "up", "down", "gains", "plain", "reasons", "loops", "calls")
  name <- sub("^.*::", "", deparse(call[[1L]], nlines = 1L))
  if (name %in% idle_calls && figures$gains + figures$up + figures$down == 0) {
    return(NULL)
  }
  reason <- host_reason(name, record[[3L]], figures)
  srcref <- if (inherits(record[[2L]], "srcref")) record[[2L]]
  file <- attr(srcref, "srcfile")$filename
  data.frame(
    call = code_label(call), file = if (isTRUE(nzchar(file))) file else NA_character_,
    line = srcref[1L] %||% NA_integer_, where = if (is.na(reason)) "device" else "host",
    reason = reason, calls = figures$calls, seconds = figures$seconds,
    bytes = figures$up + figures$down
  )
}

host_reason <- function(name, given, figures) {
  is_row <- !is.null(row_tables$cuda_vector[[name]]$family)
  has_read_long <- figures$down >= figures$calls * 4 * few_elements && figures$plain > 0
  if (figures$loops > 0) {
    "the loop works on single elements or short vectors"
  } else if (!is.null(given)) {
    given
  } else if (figures$gains > 0) {
    if (has_read_long && !is_row) "cur has no kernel for it" else NA_character_
  } else if (name %in% names(passages)) {
    "it calls a function on single elements or short vectors"
  } else if (is_row || name %in% c("<-", "=", "<<-")) {
    "it is not on plain numbers"
  } else {
    "cur has no kernel for it"
  }
}

# do.call() puts values in a call, and they are not spelled out.
code_label <- function(call) {
  lines <- deparse(as_written(call, emptyenv()), width.cutoff = 200L, nlines = 2L)
  paste0(lines[[1L]], if (length(lines) > 1L) " ...")
}

shortened <- function(text, width) {
  ifelse(nchar(text, "width") > width, paste0(strtrim(text, width - 3L), "..."), text)
}

place_labels <- function(x) {
  ifelse(is.na(x$line), "", paste0(ifelse(is.na(x$file), "line ", paste0(basename(x$file), ":")), x$line))
}

explained_columns <- c("call", "file", "line", "where", "reason", "calls", "seconds", "bytes")

#' @param x A result of `cuda_explain()`.
#' @param n The most calls to show.
#' @param ... Ignored.
#' @rdname cuda_explain
#' @export
print.cuda_explanation <- function(x, n = 15L, ...) {
  if (!all(explained_columns %in% names(x))) {
    return(NextMethod())
  }
  if (nrow(x) == 0L) {
    cat("No call handled a long vector, so all the code ran in R.\n")
    return(invisible(x))
  }
  total <- function(where) {
    if (where %in% x$where) format_seconds(sum(x$seconds[x$where == where])) else "nothing"
  }
  compiling <- attr(x, "compiling") %||% 0
  writeLines(c(strwrap(paste(c(
    if (!is.null(attr(x, "elapsed"))) sprintf("The code took %s.", format_seconds(attr(x, "elapsed"))),
    if (compiling > 0.01) sprintf("Of that, %s went to compiling, which is done once.", format_seconds(compiling)),
    sprintf(
      "These calls on long vectors took %s on the device and %s on the host, and moved %s.",
      total("device"), total("host"), format_bytes(sum(x$bytes))
    )
  ), collapse = " ")), ""))
  shown <- x[utils::head(order(x$seconds, decreasing = TRUE), n), ]
  right <- function(title, text) format(c(title, text), justify = "right")
  lead <- paste(
    right("time", format_seconds(shown$seconds)), format(c("where", shown$where)),
    right("calls", format_count(shown$calls)),
    right("moved", ifelse(shown$bytes > 0, format_bytes(shown$bytes), "")),
    format(c(if (all(is.na(shown$line))) "" else "line", place_labels(shown))),
    sep = "  "
  )
  indent <- nchar(lead[[1L]], "width") + 2L
  room <- max(getOption("width") - indent, 24L)
  reasons <- vapply(shown$reason, USE.NAMES = FALSE, FUN.VALUE = "", function(reason) {
    lines <- if (!is.na(reason)) strwrap(paste("because", reason), room - 2L)
    paste(sprintf("\n%s%s", strrep(" ", indent + 2L), lines), collapse = "")
  })
  writeLines(paste0(lead, "  ", c("call", shortened(shown$call, room)), c("", reasons)))
  if (nrow(x) > nrow(shown)) {
    cat(sprintf("... and %d quicker calls. To see them, use print(n = Inf).\n", nrow(x) - nrow(shown)))
  }
  invisible(x)
}

#' @rdname cuda_explain
#' @export
plot.cuda_explanation <- function(x, n = 15L, ...) {
  if (nrow(x) == 0L || !all(explained_columns %in% names(x))) {
    cur_abort("argument", paste(
      "There are no calls to plot. Explain code that handles a long vector, and keep all the columns",
      "of the result."
    ))
  }
  shown <- x[rev(utils::head(order(x$seconds, decreasing = TRUE), n)), ]
  labels <- trimws(paste(shortened(shown$call, 32L), " ", place_labels(shown)))
  colours <- c(device = "#0072B2", host = "#E69F00")
  margin <- min(max(graphics::strwidth(labels, "inches", cex = 0.8)), graphics::par("fin")[[1L]] / 2)
  kept <- graphics::par(mai = c(0.9, margin + 0.3, 0.6, 0.3))
  on.exit(graphics::par(kept))
  middles <- graphics::barplot(
    shown$seconds,
    names.arg = labels, horiz = TRUE, las = 1L, cex.names = 0.8, col = colours[shown$where],
    border = NA, xlim = c(0, 1.25 * max(shown$seconds)), xlab = "Seconds", main = "The slowest calls"
  )
  graphics::text(shown$seconds, middles, format_seconds(shown$seconds), pos = 4L, cex = 0.8)
  graphics::legend(
    "bottomright", c("on the device", "on the host, in R"),
    fill = colours, border = NA, bty = "n"
  )
  invisible(x)
}
