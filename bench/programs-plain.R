# Eight programs in plain R, each with the function that makes its `arguments` for n observations.

logistic <- function(x, y) {
  x <- cbind(1, x)
  beta <- numeric(ncol(x))
  for (step in 1:6) {
    p <- plogis(drop(x %*% beta))
    beta <- beta + drop(solve(crossprod(x, x * (p * (1 - p))), crossprod(x, y - p)))
  }
  beta
}

k_means <- function(x) {
  centres <- x[1:8, ]
  for (step in 1:10) {
    closeness <- sweep(2 * tcrossprod(x, centres), 2, rowSums(centres^2))
    nearest <- max.col(closeness, "first")
    centres <- rowsum(x, nearest) / tabulate(nearest, 8)
  }
  centres
}

kernel_density <- function(x) {
  h <- 1.06 * sd(x) * length(x)^-0.2
  colMeans(dnorm(outer(x, seq(-4, 4, length.out = 128), "-") / h)) / h
}

mixture <- function(x) {
  w <- 0.5
  mu <- c(-1, 4)
  sigma <- c(1, 1)
  for (step in 1:15) {
    first <- w * dnorm(x, mu[1], sigma[1])
    r <- first / (first + (1 - w) * dnorm(x, mu[2], sigma[2]))
    w <- mean(r)
    mu <- c(weighted.mean(x, r), weighted.mean(x, 1 - r))
    sigma <- sqrt(c(weighted.mean((x - mu[1])^2, r), weighted.mean((x - mu[2])^2, 1 - r)))
  }
  c(w, mu, sigma)
}

value_at_risk <- function(z) {
  returns <- z %*% chol(0.0001 * (diag(5) + 1))
  loss <- -drop(expm1(returns) %*% c(3, 1, -2, 4, 2))
  limit <- quantile(loss, 0.99, names = FALSE)
  c(limit, mean(loss[loss > limit]))
}

heat <- function(u) {
  i <- 2:(nrow(u) - 1)
  for (step in 1:30) {
    old <- u
    u[i, i] <- (u[i - 1, i] + u[i + 1, i] + u[i, i - 1] + u[i, i + 1]) / 4
    if (max(abs(u - old)) < 1e-9) break
  }
  c(mean(u), u[5, 5])
}

sales <- function(d) {
  d <- d[d$units > 0 & d$price < quantile(d$price, 0.999), ]
  d$sales <- d$price * d$units
  d$share <- d$sales / ave(d$sales, d$shop, FUN = sum)
  list(head(sort(tapply(d$sales, d$shop, sum), decreasing = TRUE)), max(d$share))
}

distance_from_normal <- function(x) {
  p <- pnorm(sort((x - mean(x)) / sd(x)))
  steps <- seq_along(p) / length(p)
  max(pmax(steps - p, p - steps + 1 / length(p)))
}

normal_matrix <- function(rows, columns) matrix(rnorm(rows * columns), rows)

# Named as in programs.py.
list(
  logistic = list(
    label = "Logistic regression", run = logistic,
    arguments = function(n) list(normal_matrix(n, 10), rbinom(n, 1, 0.4))
  ),
  kmeans = list(
    label = "k-means", run = k_means, arguments = function(n) list(normal_matrix(n, 4))
  ),
  density = list(
    label = "Kernel density", run = kernel_density, arguments = function(n) list(rnorm(n / 10))
  ),
  mixture = list(
    label = "Mixture by EM", run = mixture,
    arguments = function(n) list(c(rnorm(n / 2), rnorm(n / 2, 3, 0.5)))
  ),
  risk = list(
    label = "Value at risk", run = value_at_risk, arguments = function(n) list(normal_matrix(n, 5))
  ),
  heat = list(
    label = "Heat equation", run = heat,
    arguments = function(n) list(matrix(runif(floor(sqrt(n))^2), floor(sqrt(n))))
  ),
  sales = list(label = "Sales by shop", run = sales, arguments = function(n) {
    list(data.frame(shop = sample(200L, n, TRUE), price = rlnorm(n), units = rpois(n, 3)))
  }),
  distance = list(
    label = "Kolmogorov-Smirnov distance", run = distance_from_normal,
    arguments = function(n) list(rt(n, 20))
  )
)
