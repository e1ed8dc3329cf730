# Printing streams, events and graphs, alive or not.

dead_states <- c(
  freed = "freed",
  destroyed = "destroyed",
  reset = "destroyed by cudaDeviceReset()",
  restored = "restored without its contents",
  fork = "left in the parent process",
  fault = "lost to a kernel's fault",
  foreign = "not made by cur",
  live = "not what its class says"
)

#' @export
format.cuda_handle <- function(x, ...) {
  info <- native(C_handle_info, x)
  what <- chartr("_", " ", class(x)[[1L]])
  if (info$state != "live") {
    return(sprintf("<%s: %s>", what, dead_states[[info$state]]))
  }
  nodes <- if (!is.na(info$nodes)) paste("of", format_count(info$nodes), "nodes")
  device <- if (!is.na(info$device)) paste("on", format_device(info$device))
  sprintf("<%s>", paste(c(what, nodes, device), collapse = " "))
}

#' @export
print.cuda_handle <- function(x, ...) {
  cat(format(x), "\n", sep = "")
  invisible(x)
}

#' @export
str.cuda_handle <- function(object, ...) cat(" ", format(object), "\n", sep = "")
