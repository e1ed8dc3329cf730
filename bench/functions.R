# cuda_function(), operators and reductions, beside the copy rate, CUDA C, CuPy and base R.

in_c <- peer("functions.cu")
in_cupy <- peer("functions.py")

run_example <- function(name) {
  env <- new.env()
  utils::capture.output(source(system.file("examples", name, package = "cur"), env))
  env
}

streaming <- function(power) {
  n <- 2^power
  x <- cuda_runif(n)
  y <- cuda_runif(n)
  on.exit(lapply(list(x, y), cudaFree))
  axpy <- cuda_function(function(a, x, y) a * x + y)
  dot <- cuda_function(function(x, y) sum(x * y))
  copy_rate <- 16 * n / per_call(function() cudaMemcpyAsync(y, x) |> is.null())
  share <- function(run, vectors) 8 * n * vectors / per_call(run) / copy_rate
  rbind(
    figure(sprintf("Copy of 2^%d doubles", power), copy_rate / 1e9, "GB/s"),
    target("  a * x + y, of that rate", share(function() axpy(2, x, y), 3), at_least = 0.9),
    target("  sum(x), which waits for its result", share(function() sum(x), 1), at_least = 0.9),
    figure("  sum(x * y), fused", share(function() dot(x, y), 2), ""),
    figure("  cumsum(x)", share(function() cumsum(x), 2), ""),
    figure("  cuda_rnorm()", share(function() cuda_rnorm(n), 1), "")
  )
}

formula <- function(type) {
  price <- run_example("black-scholes.R")$price
  inputs <- Map(cuda_runif, 2^25, c(5, 1, 0.25), c(30, 100, 10), type)
  ours <- per_call(function() price(inputs[[1]], inputs[[2]], inputs[[3]], 0.02, 0.3))
  rbind(
    figure(paste("Black-Scholes in R on 2^25,", type), ours * 1e3, "ms"),
    target("  of the time in CUDA C", ours / in_c[[type]], at_most = 1.1),
    target("  of the time in CuPy", ours / in_cupy[[type]], at_most = 1)
  )
}

small_sum <- function() {
  x <- cuda_runif(8)
  y <- cuda_runif(8)
  ours <- median_seconds(function() for (i in 1:20000) x + y) / 20000
  rbind(
    figure("Adding two 8-element buffers", ours * 1e6, "us"),
    target("  of the time in CuPy", ours / in_cupy[["add"]], at_most = 1)
  )
}

small_call <- function() {
  x <- cuda_runif(8)
  y <- cuda_runif(8)
  axpy <- cuda_function(function(a, x, y) a * x + y)
  kernel <- cuda_kernel("
    __global__ void axpy(double a, const double* x, double* y, int n) {
      if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
    }")
  ours <- median_seconds(function() for (i in 1:20000) axpy(2, x, y)) / 20000
  launch <- median_seconds(function() for (i in 1:20000) kernel(2, x, y, 8L, .n = 8)) / 20000
  rbind(
    figure("A cuda_function() on 8-element buffers", ours * 1e6, "us"),
    target("  of the time of a kernel launch", ours / launch, at_most = 2)
  )
}

dropped_results <- function() {
  x <- cuda_runif(2^25)
  passes <- ceiling(10 * cudaMemGetInfo()$total / 2^28)
  freed <- median_seconds(function() for (i in seq_len(passes)) cudaFree(x + 1), reps = 2)
  dropped <- median_seconds(function() for (i in seq_len(passes)) x + 1, reps = 2)
  rbind(
    figure(sprintf("Dropping %d results of 256 MiB", passes), dropped, "s"),
    target("  of the time with cudaFree()", dropped / freed, at_most = 1.5)
  )
}

likelihood <- function() {
  example <- run_example("student-t.R")
  objective <- example$negative_log_likelihood
  fit <- median_seconds(function() optim(c(0, 0, 1), objective, x = example$x, method = "BFGS"), 2)
  ours <- per_call(function() objective(c(1, 0.7, 1.6), example$x))
  x <- to_host(example$x)
  base <- system.time(mean(log1p(((x - 1) / 2)^2 / 5)))[["elapsed"]]
  rbind(
    figure("Student-t fit to 5e7 points", fit, "s"),
    figure("  one likelihood", ours * 1e3, "ms"),
    figure("  the same formula in base R", base * 1e3, "ms")
  )
}

monte_carlo <- function() {
  payoffs <- run_example("asian-option.R")$payoffs
  spot <- to_device(100)
  ours <- per_call(function() payoffs(spot, 100, 1, 0.05, 0.2, .n = 1e6), batch = 3)
  paths <- 1e5
  base <- system.time({
    price <- rep(100, paths)
    total <- 0
    for (step in 1:252) {
      price <- price * exp(0.03 / 252 + 0.2 / sqrt(252) * rnorm(paths))
      total <- total + price
    }
    mean(pmax(total / 252 - 100, 0))
  })[["elapsed"]]
  rbind(
    figure("Asian option, 252 steps", 1 / ours, "million paths/s"),
    figure("  in vectorised base R", paths / 1e6 / base, "million paths/s")
  )
}

rbind(
  small_sum(), small_call(), streaming(25), streaming(28), formula("double"), formula("float"),
  dropped_results(), likelihood(), monte_carlo()
)
