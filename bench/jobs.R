# Everyday jobs inside with_cuda(), at the default settings, beside base R. They need the packages
# boot, irlba, Matrix and zoo.

jobs <- source(file.path(bench_dir, "jobs-plain.R"), local = new.env())$value
for (package in c("boot", "irlba", "Matrix", "zoo")) loadNamespace(package)

inputs_of <- function(job) {
  set.seed(1)
  job$data(4e6)
}

run_job <- function(job, inputs, wrap) {
  force(inputs)
  set.seed(2)
  seconds <- system.time(value <- to_host(wrap(job$run, inputs)))[["elapsed"]]
  list(value = value, seconds = seconds)
}

# R's runs take minutes in all, so a few go side by side.
in_r <- parallel::mclapply(
  jobs, function(job) run_job(job, inputs_of(job), do.call),
  mc.cores = max(1, parallel::detectCores() %/% 3), mc.preschedule = FALSE
)

kept <- options(cur.cache_dir = tempfile())
invisible(to_device(1))
seconds <- vapply(names(jobs), FUN.VALUE = numeric(3), function(name) {
  inputs <- inputs_of(jobs[[name]])
  runs <- lapply(1:2, function(run) {
    on.exit(await_kernels())
    run_job(jobs[[name]], inputs, function(run, inputs) with_cuda(do.call(run, inputs)))
  })
  verdict <- all.equal(runs[[2]]$value, in_r[[name]]$value, tolerance = 1e-6)
  if (!isTRUE(verdict)) stop(name, " does not give R's result. ", verdict)
  vapply(c(in_r[name], runs), `[[`, 0, "seconds")
})
options(kept)

gain <- function(run) exp(mean(log(seconds[1, ] / seconds[run, ])))
ms <- 1e3 * seconds
rbind(
  figure(sprintf("%s: R %.0f, first run %.0f", colnames(ms), ms[1, ], ms[2, ]), ms[3, ], "ms"),
  target("Geometric mean, times as fast as R", gain(3), at_least = 20),
  target("  on the first run, with no kernel cached", gain(2), at_least = 5)
)
