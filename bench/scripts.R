# Unchanged scripts inside with_cuda(), at the default settings, beside base R.

n <- 2e7
scripts <- new.env()
source(file.path(bench_dir, "scripts-plain.R"), local = scripts)

# R compiles a script's loops and functions by itself, but not under eval().
run_script <- function(code, is_wrapped) {
  home <- list2env(list(n = n), parent = globalenv())
  quiet <- list(suppressAll = TRUE)
  code <- if (is_wrapped) call("with_cuda", code) else compiler::compile(code, home, quiet)
  set.seed(1)
  seconds <- system.time(value <- to_host(eval(code, home)))[["elapsed"]]
  await_kernels()
  list(value = value, seed = globalenv()$.Random.seed, seconds = seconds)
}

# The seconds of R's run, and of the first and the next inside with_cuda().
compare <- function(code) {
  runs <- lapply(c(FALSE, TRUE, TRUE), run_script, code = code)
  stopifnot(all.equal(runs[[3]][1:2], runs[[1]][1:2], tolerance = 1e-6))
  vapply(runs, `[[`, 0, "seconds")
}

gaining_rows <- function() {
  kept <- options(cur.cache_dir = tempfile())
  on.exit(options(kept))
  seconds <- vapply(scripts$gaining, compare, numeric(3))
  gain <- function(run) exp(mean(log(seconds[1, ] / seconds[run, ])))
  ms <- 1e3 * seconds
  labels <- sprintf("%s: R %.0f, first run %.0f", colnames(ms), ms[1, ], ms[2, ])
  rbind(
    figure(labels, ms[3, ], "ms"),
    target("Geometric mean, times as fast as R", gain(3), at_least = 40),
    target("  on the first run, with no kernel cached", gain(2), at_least = 5)
  )
}

other_row <- function(name) {
  seconds <- compare(scripts$others[[name]])
  label <- sprintf("%s: R %.0f ms; of R's time, less 0.05 s", name, 1e3 * seconds[[1]])
  target(label, (seconds[[3]] - 0.05) / seconds[[1]], at_most = 1.1)
}

draw_row <- function(name) {
  draw <- get(name)
  ours <- median_seconds(function() with_cuda(draw(2^25)))
  in_r <- system.time(draw(2^25))[["elapsed"]]
  label <- sprintf("%s(2^25): %.2f ms; times as fast as R", name, 1e3 * ours)
  target(label, in_r / ours, at_least = 100)
}

invisible(to_device(1))
rbind(
  gaining_rows(), do.call(rbind, lapply(names(scripts$others), other_row)),
  draw_row("runif"), draw_row("rnorm")
)
