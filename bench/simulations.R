# Three simulations in plain R, beside the same algorithms in CUDA C and the same functions in R.

replicates <- 1e5
data <- qexp(ppoints(1000))

bootstrap <- function(x) mean(sample(x, replace = TRUE))

log_density <- function(x) -x^2 / 2 - x^2 * x^2 / 10

# The mean square of a chain.
metropolis <- function(start) {
  x <- start
  current <- log_density(x)
  total <- 0
  for (step in 1:1000) {
    proposal <- x + rnorm(1)
    proposed <- log_density(proposal)
    if (log(runif(1)) < proposed - current) {
      x <- proposal
      current <- proposed
    }
    total <- total + x^2
  }
  total / 1000
}

# The greatest daily number of new cases, in a chain-binomial model of 10,000 people.
epidemic <- function(contacts) {
  susceptible <- 9990
  infected <- 10
  cases <- numeric(100)
  for (day in seq_along(cases)) {
    cases[day] <- rbinom(1, susceptible, 1 - exp(-contacts * infected / 10000))
    susceptible <- susceptible - cases[day]
    infected <- infected + cases[day] - rbinom(1, infected, 0.1)
  }
  max(cases)
}

# Both sides use cur's generator, so that they draw the same numbers and their means must agree.
Sys.setenv(NVCC_APPEND_FLAGS = paste0("-I", system.file("include", package = "cur")))
set.seed(1)
in_c <- peer("simulations.cu", sprintf("%.0f", cuda_seed()))

compare <- function(label, name, argument, whole = NULL) {
  f <- get(name)
  fused <- cuda_function(f, whole)
  on_device <- to_device(argument)
  set.seed(1)
  average <- mean(fused(on_device, .n = replicates))
  stopifnot(abs(average / in_c[[paste0(name, "_mean")]] - 1) < 1e-6)
  ours <- per_call(function() fused(on_device, .n = replicates), batch = 20)
  from_r <- median_seconds(function() fused(argument, .n = replicates))
  base <- system.time(for (i in 1:100) f(argument))[["elapsed"]] * replicates / 100
  rbind(
    figure(label, ours * 1e3, "ms"),
    target("  of the time in CUDA C", ours / in_c[[name]], at_most = 1.3),
    figure("  from and to R vectors", from_r * 1e3, "ms"),
    figure("  in base R, from 100 replicates", base * 1e3, "ms")
  )
}

rbind(
  compare("Bootstrap of a mean, 1e5 resamples of 1,000", "bootstrap", data, whole = "x"),
  compare("1e5 Metropolis chains of 1,000 steps", "metropolis", 0),
  compare("1e5 epidemics of 100 days", "epidemic", 0.3)
)
