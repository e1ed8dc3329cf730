# Whole programs, unchanged on device vectors, beside the same programs in CuPy and in base R.
#
# Base R and the CPU device take over a minute. BENCH_BASE_R=false leaves them out.

n <- 1e7
with_base_r <- as.logical(Sys.getenv("BENCH_BASE_R", "true"))
programs <- source(file.path(bench_dir, "programs-plain.R"), local = new.env())$value
in_cupy <- peer("programs.py", n)[names(programs)]

# From arguments that are on the current device, to a result in R.
on_device <- function(program, arguments, reps) {
  run <- as_cuda(program$run)
  arguments <- as_cuda(arguments)
  call <- function() to_host(do.call(run, arguments))
  list(value = call(), seconds = median_seconds(call, reps))
}

measure <- function(program) {
  set.seed(1)
  arguments <- program$arguments(n)
  gpu <- on_device(program, arguments, reps = 7)
  if (!with_base_r) {
    return(c(gpu = gpu$seconds, base_r = NA, cpu = NA))
  }
  base_r <- system.time(expected <- do.call(program$run, arguments))[["elapsed"]]
  cpu <- with_cpu_device(on_device(program, arguments, reps = 1))
  stopifnot(all.equal(list(gpu$value, cpu$value), list(expected, expected), tolerance = 1e-7))
  c(gpu = gpu$seconds, base_r = base_r, cpu = cpu$seconds)
}

describe <- function(program, seconds, cupy) {
  rbind(
    figure(sprintf("%s: CuPy %.3g", program$label, cupy * 1e3), seconds[["gpu"]] * 1e3, "ms"),
    figure("  times as fast as CuPy", cupy / seconds[["gpu"]], ""),
    if (with_base_r) {
      rbind(
        figure("  times as fast as base R", seconds[["base_r"]] / seconds[["gpu"]], ""),
        target("  on the CPU device", seconds[["base_r"]] / seconds[["cpu"]], at_least = 1)
      )
    }
  )
}

seconds <- lapply(programs, measure)
gains <- in_cupy / vapply(seconds, `[[`, 0, "gpu")
rbind(
  do.call(rbind, Map(describe, programs, seconds, in_cupy)),
  target("Geometric mean, times as fast as CuPy", exp(mean(log(gains))), at_least = 1.5)
)
