# Whole programs, unchanged on device vectors, beside the same programs in CuPy and under jax.jit.
#
# BENCH_BASE_R=true adds base R and the CPU device at the largest size, which take over a minute.

sizes <- c("1e7", "1e6", "1e5")
with_base_r <- as.logical(Sys.getenv("BENCH_BASE_R", "false"))
programs_file <- file.path(bench_dir, "programs-plain.R")
programs <- source(programs_file, local = new.env())$value

# A peer's seconds, with a row for each program and a column for each size.
by_size <- function(seconds, sizes, suffix = "") {
  sapply(sizes, function(size) seconds[paste0(size, ".", names(programs), suffix)])
}
in_cupy <- by_size(peer("programs.py", sizes), sizes)
from_jax <- peer("programs_jax.py", sizes[1:2])
in_jax <- by_size(from_jax, sizes[1:2])

# From arguments that are on the current device, to a result in R.
on_device <- function(program, arguments, reps) {
  run <- as_cuda(program$run)
  arguments <- as_cuda(arguments)
  call <- function() to_host(do.call(run, arguments))
  for (warming in 1:2) value <- call()
  await_kernels()
  # As the peers are timed: back to back, after as many calls again. R's collections are included.
  seconds <- cur:::time_calls(call, 2 * reps + 1, function() NULL)$wall_s
  list(value = value, seconds = stats::median(utils::tail(seconds, reps)))
}

made_for <- function(program, size) {
  set.seed(1)
  program$arguments(as.double(size))
}

later_run <- function(program, size) {
  arguments <- made_for(program, size)
  gpu <- on_device(program, arguments, reps = 7)
  if (size == "1e5") stopifnot(all.equal(gpu$value, do.call(program$run, arguments), 1e-7))
  gpu$seconds
}

# In a new session with CUDA started, from R vectors to the result.
first_runs <- function(caches) {
  script <- tempfile(fileext = ".R")
  writeLines(deparse(bquote({
    library(cur)
    invisible(to_host(to_device(1)))
    for (program in source(.(programs_file))$value) {
      arguments <- program$arguments(.(as.double(sizes[[1]])))
      cat(system.time(to_host(do.call(as_cuda(program$run), as_cuda(arguments))))[[3]], "")
    }
    invisible(cur:::native(cur:::C_compiling_finish))
  })), script)
  seconds <- system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE, env = caches)
  scan(text = seconds, quiet = TRUE)
}

caches <- paste0(c("CUR_CACHE_DIR=", "CUDA_CACHE_PATH="), tempfile(c("cur", "driver")))
first <- cbind(first_runs(caches), first_runs(caches), by_size(from_jax, sizes[1], ".first"))
ours <- sapply(sizes, function(size) vapply(programs, later_run, 0, size))

geometric_mean <- function(x) exp(mean(log(x)))
labels <- vapply(programs, `[[`, "", "label")

size_rows <- function(size) {
  jax <- if (size %in% colnames(in_jax)) in_jax[, size] else NA
  peers <- sprintf("CuPy %.3g, JAX %.3g", 1e3 * in_cupy[, size], 1e3 * jax)
  over <- function(peer) geometric_mean(peer / ours[, size])
  rbind(
    figure(paste0(labels, " at ", size, ": ", peers), 1e3 * ours[, size], "ms"),
    target("  times as fast as CuPy, by the geometric mean", over(in_cupy[, size]), at_least = 1.5),
    if (!anyNA(jax)) {
      target("  as JAX", over(jax), at_least = if (size == sizes[[1]]) 1.5 else 0.8)
    }
  )
}

beside_base_r <- function(program) {
  arguments <- made_for(program, sizes[[1]])
  base_r <- system.time(expected <- do.call(program$run, arguments))[["elapsed"]]
  cpu <- with_cpu_device(on_device(program, arguments, reps = 1))
  stopifnot(all.equal(cpu$value, expected, tolerance = 1e-7))
  label <- sprintf("%s: base R %.0f ms; the CPU device's gain", program$label, 1e3 * base_r)
  target(label, base_r / cpu$seconds, at_least = 1)
}

rbind(
  do.call(rbind, lapply(sizes, size_rows)),
  target(
    paste0(labels, ", of the faster peer's time"), ours[, 1] / pmin(in_cupy[, 1], in_jax[, 1]),
    at_most = 1.25
  ),
  figure(
    sprintf("%s, first run: cached %.0f, JAX %.0f", labels, 1e3 * first[, 2], 1e3 * first[, 3]),
    1e3 * first[, 1], "ms"
  ),
  target("  ms by the geometric mean", 1e3 * geometric_mean(first[, 1]), at_most = 200),
  target("  from the disk cache", 1e3 * geometric_mean(first[, 2]), at_most = 40),
  if (with_base_r) do.call(rbind, lapply(programs, beside_base_r))
)
