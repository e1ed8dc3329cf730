# Printing, plotting and joining the tables of smi() and smi_processes().

#' @export
print.cuda_smi <- function(x, ...) {
  if (!is_intact_result(x, names(card_columns))) {
    return(NextMethod())
  }
  cards <- upgrade_result(x, "cuda_smi")
  limit <- reading("/%.0f", x$power_limit)
  fields <- list(
    format(host_labels(cards)),
    format(sprintf("Device %2d (%.2f/%.2f MiB)", x$device, x$memory_used / 2^20,
                   x$memory_total / 2^20)),
    format(reading("%s", x$name)),
    format(reading("%.0f%% load", x$utilization), justify = "right"),
    format(reading("%.0f C", x$temperature), justify = "right"),
    format(ifelse(is.na(x$power), "", sprintf("%.0f%s W", x$power, limit)), justify = "right"),
    card_notes(x),
    reading("ALERT: %s", cards$alert)
  )
  fields <- Filter(function(field) any(nzchar(field)), fields)
  writeLines(trimws(do.call(paste, c(fields, sep = "  ")), "right"))
  invisible(x)
}

reading <- function(format, value) {
  ifelse(is.na(value), "", sprintf(format, value))
}

card_notes <- function(cards) {
  renumbered <- !is.na(cards$index) & (is.na(cards$device) | cards$device != cards$index)
  notes <- cbind(
    ifelse(renumbered, paste("index", cards$index), NA),
    ifelse(cards$mig, "MIG", NA),
    cards$problem
  )
  reading("[%s]", join_known(notes, ", "))
}

# A host is named only where it tells cards apart.
host_labels <- function(cards) {
  if (length(unique(cards$host)) > 1L) reading("%s", cards$host) else character(nrow(cards))
}

#' @export
rbind.cuda_smi <- function(...) rbind_results(list(...), "cuda_smi")

#' @export
plot.cuda_smi <- function(x, ..., main = NULL) {
  check_plottable(x, names(card_columns))
  cards <- upgrade_result(x, "cuda_smi")
  labels <- trimws(paste(host_labels(cards), card_numbers(cards)))
  trouble <- join_known(cbind(cards$problem, cards$alert), "; ")
  troubled <- !is.na(trouble)
  notes <- paste0(labels, ": ", trouble)[troubled]
  if (length(notes) > 8L) notes <- c(notes[1:7], paste("and", length(notes) - 7L, "more"))
  panels <- card_panels(cards)

  old <- change_par(
    mfrow = c(1L, length(panels)), cex = 0.85, mar = c(0.5, 0.5, 2.2, 0.5), oma = numeric(4)
  )
  on.exit(graphics::par(old))
  with_name <- nrow(cards) <= 12L & !is.na(cards$name) & !cards$device %in% -1L
  named <- ifelse(with_name, paste0(labels, "\n", cards$name), labels)
  graphics::par(oma = c(length(notes) + 0.5, label_lines(named), 2, 0.5))
  for (title in names(panels)) {
    draw_gauges(panels[[title]], title, ...)
    if (title == names(panels)[[1L]]) row_labels(named, ifelse(troubled, alert_colour, "black"))
  }
  page_title(node_title(cards), main)
  for (i in seq_along(notes)) {
    graphics::mtext(notes[[i]], 1L, i - 1, TRUE, at = 0, adj = 0, col = alert_colour, cex = 0.7)
  }
  invisible(x)
}

# Memory, and each other reading that some card gives. `full` is the length of the bar's track.
card_panels <- function(cards) {
  of <- function(value, limit, digits) {
    paste0(sprintf("%.*f", digits, value), reading(" of %.0f", limit))
  }
  used <- cards$memory_used / 2^30
  total <- cards$memory_total / 2^30
  panels <- list(
    `Memory, GiB` = list(value = used, full = total, text = of(used, total, 1L)),
    `Load, %` = list(value = cards$utilization, full = 100, text = round(cards$utilization)),
    `Temperature, C` = list(value = cards$temperature, full = 100, text = cards$temperature),
    `Power, W` = list(
      value = cards$power, full = cards$power_limit, text = of(cards$power, cards$power_limit, 0L)
    )
  )
  c(panels[1L], Filter(function(panel) !all(is.na(panel$value)), panels[-1L]))
}

draw_gauges <- function(panel, title, ...) {
  rows <- seq_along(panel$value)
  right <- max(panel$value, panel$full, 1, na.rm = TRUE)
  # With few cards, the rows stay at the top and do not grow to fill the page.
  frame <- list(xlim = c(0, right), ylim = c(max(rows, 6) + 0.5, 0.5), yaxs = "i", ann = FALSE)
  open_plot(frame, title, ...)
  graphics::rect(0, rows - 0.35, panel$full, rows + 0.35, col = "grey92", border = NA)
  graphics::rect(0, rows - 0.35, panel$value, rows + 0.35, col = "#9CCFEE", border = NA)
  graphics::text(right / 2, rows, ifelse(is.na(panel$value), "unknown", panel$text), cex = 0.85)
}

node_title <- function(cards) {
  hosts <- unique(cards$host)
  if (length(hosts) > 1L) {
    return(paste(nrow(cards), "devices"))
  }
  reading("%s", join_known(cbind(hosts, reading("driver %s", cards$driver[[1L]])), ", "))
}

#' @export
print.cuda_smi_processes <- function(x, ...) {
  if (!all(c("device", "pid", "user", "command", "memory_used") %in% names(x))) {
    return(NextMethod())
  }
  if (nrow(x) == 0) {
    writeLines(c(attr(x, "gap"), "No process is seen using a GPU.")[[1]])
    return(invisible(x))
  }
  column <- function(title, values) format(c(title, paste(values)), justify = "right")
  lines <- paste(
    column("device", x$device), column("pid", x$pid), column("user", x$user),
    column("MiB", sprintf("%.0f", x$memory_used / 2^20)), c("command", encodeString(x$command)),
    sep = "  "
  )
  writeLines(strtrim(lines, getOption("width")))
  invisible(x)
}
