# Printing and plotting the result of cuda_explain().

shortened <- function(text, width) {
  ifelse(nchar(text, "width") > width, paste0(strtrim(text, width - 3L), "..."), text)
}

place_labels <- function(x) {
  files <- ifelse(is.na(x$file), "line ", paste0(basename(x$file), ":"))
  ifelse(is.na(x$line), "", paste0(files, x$line))
}

explanation_summary <- function(x) {
  total <- function(where) {
    if (where %in% x$where) format_seconds(sum(x$seconds[x$where == where])) else "nothing"
  }
  compiling <- attr(x, "compiling") %||% 0
  paste(collapse = " ", c(
    sprintf("The code took %s.", format_seconds(attr(x, "elapsed") %||% numeric())),
    if (compiling > 0.01) {
      sprintf("Of that, %s went to compiling, which is done once.", format_seconds(compiling))
    },
    sprintf(
      "These calls on long vectors took %s on the device and %s on the host, and moved %s.",
      total("device"), total("host"), format_bytes(sum(x$bytes))
    )
  ))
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
  writeLines(c(strwrap(explanation_summary(x)), ""))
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
    cat("... and", nrow(x) - nrow(shown), "quicker calls. To see them, use print(n = Inf).\n")
  }
  invisible(x)
}

#' @rdname cuda_explain
#' @export
plot.cuda_explanation <- function(x, n = 15L, ...) {
  if (nrow(x) == 0L || !all(explained_columns %in% names(x))) {
    cur_abort("argument", paste(
      "There are no calls to plot. Explain code that handles a long vector, and keep all the",
      "columns of the result."
    ))
  }
  shown <- x[rev(utils::head(order(x$seconds, decreasing = TRUE), n)), ]
  labels <- trimws(paste(shortened(shown$call, 32L), " ", place_labels(shown)))
  colours <- c(device = "#0072B2", host = "#E69F00")
  margin <- max(graphics::strwidth(labels, "inches", cex = 0.8))
  margin <- min(margin, graphics::par("fin")[[1L]] / 2)
  kept <- graphics::par(mai = c(0.9, margin + 0.3, 0.6, 0.3))
  on.exit(graphics::par(kept))
  middles <- graphics::barplot(
    shown$seconds,
    names.arg = labels, horiz = TRUE, las = 1L, cex.names = 0.8, col = colours[shown$where],
    border = NA, xlim = c(0, 1.25 * max(shown$seconds)), xlab = "Seconds",
    main = "The slowest calls"
  )
  graphics::text(shown$seconds, middles, format_seconds(shown$seconds), pos = 4L, cex = 0.8)
  graphics::legend(
    "bottomright", c("on the device", "on the host, in R"),
    fill = colours, border = NA, bty = "n"
  )
  invisible(x)
}
