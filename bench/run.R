# Measures cur beside its peers on this machine's GPU, and prints each ratio beside its target.
#
#   Rscript bench/run.R [suite ...]
#
# Needs cur installed, nvcc, and a python3 with CuPy, PyTorch and JAX. With BENCH_CSV set to a
# path, it also saves the figures there, for plot.R to draw.

library(cur)

bench_dir <- dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
suites <- commandArgs(trailingOnly = TRUE)
if (length(suites) == 0) {
  suites <- c(
    "scripts", "vectors", "algorithms", "algorithms-cpu", "matrix", "programs", "calls",
    "simulations", "draws", "transfer", "bandwidth", "graph", "kernels", "options", "options-avx2",
    "functions", "linalg", "jobs", "startup"
  )
}

# Runs a .py or .cu program from this folder, and gives the numbers it printed as `name value`.
peer <- function(program, args = character()) {
  path <- file.path(bench_dir, program)
  if (endsWith(program, ".cu")) {
    command <- tempfile()
    built <- system2("nvcc", c("-O3", "-arch=native", shQuote(path), "-o", command))
    if (built != 0) stop("nvcc could not build ", program)
  } else {
    command <- "python3"
    args <- c(shQuote(path), args)
  }
  lines <- system2(command, args, stdout = TRUE)
  if (!is.null(attr(lines, "status"))) stop(program, " failed")
  values <- utils::read.table(text = grep("^\\S+ \\S+$", lines, value = TRUE))
  record_figures(figure(values[[1]], values[[2]], ""), program)
  stats::setNames(values[[2]], values[[1]])
}

# Keeps the rows of a suite or a peer's program. The file is whole after each, in case one fails.
recorded <- NULL
record_figures <- function(rows, from) {
  recorded <<- rbind(recorded, data.frame(origin[c("device", "driver")], from, rows))
  path <- Sys.getenv("BENCH_CSV")
  if (nzchar(path)) utils::write.csv(recorded, path, row.names = FALSE)
}

# So that what is timed next runs compiled kernels.
await_kernels <- function() cur:::native(cur:::C_compiling_finish)

# The median time of `run` after warming up, from an idle device to an idle device.
median_seconds <- function(run, reps = 5, prepare = gc) {
  run()
  await_kernels()
  stats::median(cur:::time_calls(run, reps, prepare)$wall_s)
}

with_cpu_device <- function(code) cur:::with_device(-1, code)

# Seconds a call, from batches. Results are freed at once, as the peers' are.
per_call <- function(run, batch = 100) {
  median_seconds(function() {
    for (i in seq_len(batch)) {
      result <- run()
      if (is.list(result)) lapply(result, cudaFree) else if (is.object(result)) cudaFree(result)
    }
  }) / batch
}

result_row <- function(label, value, unit = "", goal = "", verdict = "") {
  data.frame(label, value = unname(value), unit, goal, verdict)
}

figure <- function(label, value, unit) result_row(label, value, unit)

target <- function(label, ratio, at_least = NULL, at_most = NULL) {
  met <- if (is.null(at_most)) ratio >= at_least else ratio <= at_most
  goal <- if (is.null(at_most)) paste(">=", at_least) else paste("<=", at_most)
  result_row(label, ratio, goal = goal, verdict = ifelse(met %in% TRUE, "met", "MISSED"))
}

# Timed as the peers are. A plain result has been waited for already. The peers reuse the memory of
# a dropped result at once; here the results of a first round are collected for the second.
call_seconds <- function(run, reps = 41) {
  run()
  await_kernels()
  for (rep in 1:reps) run()
  gc()
  clock <- cur:::C_clock
  stats::median(vapply(seq_len(reps), function(rep) {
    cudaDeviceSynchronize()
    start <- .Call(clock)
    if (is.object(run())) cudaDeviceSynchronize()
    .Call(clock) - start
  }, 0))
}

beside_faster_peer <- function(peers, name, run, at_most = 1.1) {
  ours <- call_seconds(run)
  theirs <- peers[paste0(c("cupy.", "torch."), name)]
  label <- sprintf("%s: CuPy %.3f, PyTorch %.3f", name, theirs[[1]] * 1e3, theirs[[2]] * 1e3)
  rbind(
    figure(label, ours * 1e3, "ms"),
    target("  of the faster peer's time", ours / min(theirs), at_most = at_most)
  )
}

origin <- cur:::bench_origin()
cat(sprintf("%s, driver %s, R %s\n", origin$device, origin$driver, getRversion()))
for (suite in suites) {
  rows <- source(file.path(bench_dir, paste0(suite, ".R")), local = new.env())$value
  record_figures(rows, suite)
  value <- formatC(rows$value, digits = 3, format = "fg", width = 8)
  cat("\n", suite, "\n", sep = "")
  goal <- paste(format(rows$goal), rows$verdict)
  writeLines(paste(" ", format(rows$label), value, format(rows$unit), goal))
  gc()
  cudaMemGetInfo()
}
