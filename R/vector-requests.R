# What native routines ask of R on behalf of device vectors: see grant_request().

# The report's message is the text of the fused kernel to load.
#' @export
grant_request.cur_kernel_wanted <- function(report, arguments) { # nolint
  fallback_state$is_disturbed <- TRUE
  keep_plan(report$message, list(), fused_plan(report$message), as.integer(report$fields$device))
}

#' @export
grant_request.cur_download_wanted <- function(report, arguments) { # nolint
  fetch_for_routine(arguments, report$fields$length)
}

# A routine wants to read, as an R vector, a device vector of this length that is among `values`.
fetch_for_routine <- function(values, length) {
  for (x in values) {
    if (typeof(x) == "list") fetch_for_routine(unclass(x), length)
    if (is_cuda(x) && native(C_vector_info, x)$length == length) {
      .Call(C_vector_host_values, x, TRUE)
    }
  }
}
