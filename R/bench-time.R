#' Time code that uses a device
#'
#' A launch returns before its kernel has run, so [system.time()] measures the wrong thing.
#' `cuda_time()` runs `expr` once to warm up, which keeps compilation out of the figures, and then
#' `reps` times, waiting for the current device before and after each.
#'
#' @param expr Code to time. It is evaluated in the caller's environment.
#' @param reps How many times to measure it.
#' @return A data frame with a row for each repetition: `device_s`, the seconds between two events
#'   round `expr` on the device; `wall_s`, the seconds that R waited; and `device`, its name.
#' @seealso [cuda_profile()], to see where the time goes.
#' @examples
#' x <- runif(1e6)
#' times <- cuda_time(to_device(x), reps = 3)
#' times
#' median(times$device_s)
#' @export
cuda_time <- function(expr, reps = 10) {
  if (missing(expr)) cur_abort("argument", "`expr` is missing. Pass the code to time.")
  reps <- check_count(reps, "reps", least = 1, most = 1e6)
  code <- substitute(expr)
  env <- parent.frame()
  times <- time_calls(function() eval(code, env), reps)
  stamp_format(data.frame(times, device = cudaGetDeviceProperties()$name))
}

# The `device_s` and `wall_s` of `reps` calls of `run`, after one to warm up. `prepare` is called
# before each, outside the timing.
time_calls <- function(run, reps, prepare = function() NULL) {
  start <- cudaEventCreate()
  end <- cudaEventCreate()
  once <- function(i) {
    prepare()
    cudaDeviceSynchronize()
    began <- clock()
    cudaEventRecord(start)
    run()
    cudaEventRecord(end)
    cudaEventSynchronize(end)
    wall <- clock() - began
    c(cudaEventElapsedTime(start, end) / 1000, wall)
  }
  times <- vapply(0:reps, once, numeric(2))
  list(device_s = times[1L, -1L], wall_s = times[2L, -1L])
}
