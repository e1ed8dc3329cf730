# Maximum likelihood for a Student-t distribution on 50 million points. The data stay on the device.
# Each evaluation is one pass over them that returns one number, with the same bits on every run,
# so optim()'s finite differences work.
library(cur)

# Bailey's polar method.
draw_t <- cuda_function(function(location, scale, df) {
  repeat {
    u <- runif(1, -1, 1)
    w <- u^2 + runif(1, -1, 1)^2
    if (w < 1) break
  }
  location + scale * u * sqrt(df * (w^(-2 / df) - 1) / w)
})

mean_log_term <- cuda_function(function(x, location, scale, df) {
  mean(log1p(((x - location) / scale)^2 / df))
})

# What does not depend on the data is computed once, in R.
negative_log_likelihood <- function(theta, x) {
  scale <- exp(theta[[2]])
  df <- exp(theta[[3]])
  constant <- lgamma((df + 1) / 2) - lgamma(df / 2) - log(scale * sqrt(df * pi))
  (df + 1) / 2 * mean_log_term(x, theta[[1]], scale, df) - constant
}

n <- getOption("example.n", 5e7)
set.seed(1)
x <- draw_t(to_device(1), scale = 2, df = 5, .n = n)

fit <- optim(c(0, 0, 1), negative_log_likelihood, x = x, method = "BFGS")
estimates <- c(location = fit$par[[1]], scale = exp(fit$par[[2]]), df = exp(fit$par[[3]]))
print(estimates)
