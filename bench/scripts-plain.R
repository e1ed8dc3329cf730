# Scripts that were not written for a GPU, each of about `n` numbers. Those in `gaining` have long
# vectors to work on, and the others have none that a GPU could help with.

gaining <- alist(
  integral = {
    x <- runif(n, 0, pi)
    c(pi * mean(sin(x) * exp(-x)), sd(sin(x)) / sqrt(n))
  },
  ruin = {
    wealth <- matrix(10, n / 40, 40)
    for (year in 2:40) wealth[, year] <- wealth[, year - 1] * (1 + rnorm(n / 40, 0.04, 0.1)) - 0.5
    mean(apply(wealth, 1, min) <= 0)
  },
  runs = {
    flips <- matrix(rbinom(n, 1, 0.5), 200)
    table(apply(flips, 2, function(v) max(abs(cumsum(2 * v - 1)))) > 20)
  },
  resampling = {
    draws <- matrix(sample(precip, 70 * (n %/% 70), TRUE), 70)
    quantile(apply(unname(draws), 2, median) - colMeans(draws))
  },
  logistic_map = {
    rate <- seq(2.5, 3.4, length.out = n / 10)
    x <- rep(0.5, n / 10)
    for (step in 1:100) x <- rate * x * (1 - x)
    summary(x)
  },
  sieve_sums = {
    k <- seq_len(n)
    c(sum(log(k) / k^2), sum(k %% 3 == 0 | k %% 5 == 0))
  },
  trimming = {
    y <- rnorm(n / 4, 50, 10)
    for (pass in 1:5) {
      is_far <- abs(y - mean(y)) > 2 * sd(y)
      y[is_far] <- median(y)
    }
    range(y)
  },
  regions = {
    region <- sample(20L, n, TRUE)
    income <- exp(rnorm(n, 10 + region / 50))
    c(sapply(split(income, region), median), prop.table(tapply(income, region, sum)))
  },
  likelihood = {
    y <- rnorm(n / 10, 3, 2)
    optim(c(0, 1), function(p) -mean(dnorm(y, p[1], exp(p[2]), log = TRUE)), method = "BFGS")$value
  },
  power = {
    a <- matrix(rnorm(n / 2, 0.5), 25)
    b <- matrix(rnorm(n / 2), 25)
    t <- (colMeans(a) - colMeans(b)) / sqrt((apply(a, 2, var) + apply(b, 2, var)) / 25)
    mean(2 * pt(-abs(t), 48) < 0.05)
  }
)

others <- alist(
  filtering = {
    x <- runif(n / 4)
    for (i in 2:length(x)) if (x[i] < x[i - 1]) x[i] <- (x[i] + x[i - 1]) / 2
    x[length(x)]
  },
  triangle = {
    side <- floor(sqrt(n / 8))
    m <- matrix(1, side, side)
    for (j in 2:side) for (i in 2:side) m[i, j] <- (m[i - 1, j] + m[i, j - 1]) %% 7
    m[side, side]
  },
  chain = {
    state <- 0
    for (step in seq_len(n / 100)) {
      next_state <- state + rnorm(1)
      if (runif(1) < dnorm(next_state) / dnorm(state)) state <- next_state
    }
    state
  },
  calls = sum(vapply(seq_len(n / 20), function(k) k %% 3, 0)),
  small_models = mean(replicate(n / 4e4, coef(lm(mpg ~ wt, mtcars[sample(32, 20), ]))[[2]])),
  text = sum(nchar(gsub("1", "", sprintf("%d", seq_len(n / 40)), fixed = TRUE)))
)
