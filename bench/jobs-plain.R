# Everyday jobs in plain R, written without regard to what cur supports. `data(n)` makes a job's
# inputs, the largest with about `n` elements, and `run()` gives a few numbers.

job <- function(data, run) list(data = data, run = run)

gwas <- job(
  function(n) {
    people <- round(sqrt(n / 2))
    snps <- n %/% people
    g <- matrix(rbinom(people * snps, 2, rep(runif(snps, 0.03, 0.5), each = people)), people)
    y <- drop(g[, 1:5] %*% rep(0.6, 5)) + rnorm(people)
    g[sample(length(g), length(g) %/% 100)] <- NA
    list(g = g, y = y, covar = cbind(age = rnorm(people, 50, 10), sex = rbinom(people, 1, 0.5)))
  },
  function(g, y, covar) {
    af <- colMeans(g, na.rm = TRUE) / 2
    g <- g[, pmin(af, 1 - af) > 0.05 & colMeans(is.na(g)) < 0.05]
    miss <- which(is.na(g), arr.ind = TRUE)
    g[miss] <- colMeans(g, na.rm = TRUE)[miss[, 2]]
    q <- qr(cbind(1, covar))
    gr <- qr.resid(q, g)
    yr <- qr.resid(q, y)
    sxx <- colSums(gr^2)
    beta <- drop(crossprod(gr, yr)) / sxx
    df <- nrow(g) - q$rank - 1
    p <- 2 * pt(-abs(beta / sqrt((sum(yr^2) - beta^2 * sxx) / df / sxx)), df)
    c(
      lambda = median(qchisq(p, 1, lower.tail = FALSE)) / qchisq(0.5, 1),
      hits = sum(p.adjust(p, "BH") < 0.05), top = which.min(p), logp = max(-log10(p))
    )
  }
)

single_cell <- job(
  function(n) {
    cells <- round(sqrt(n * 0.75))
    genes <- n %/% cells
    mu <- matrix(rgamma(genes * 3, 1, 0.3), genes)[, sample(3, cells, TRUE)]
    labels <- list(paste0("g", 1:genes), paste0("c", 1:cells))
    list(counts = matrix(rpois(genes * cells, mu), genes, dimnames = labels))
  },
  function(counts) {
    counts <- counts[rowSums(counts > 0) >= 3, ]
    norm <- log1p(t(t(counts) / colSums(counts)) * 1e4)
    varied <- names(sort(apply(norm, 1, var), decreasing = TRUE))[1:(nrow(norm) %/% 2)]
    z <- scale(t(norm[varied, ]))
    z[z > 10] <- 10
    pca <- prcomp(z, rank. = 10)
    near <- t(apply(as.matrix(dist(pca$x)), 1, order))[, 2:11]
    km <- kmeans(pca$x, 3, nstart = 5)
    c(sdev = pca$sdev[1:3], wss = km$tot.withinss, purity = mean(km$cluster[near] == km$cluster))
  }
)

kriging <- job(
  function(n) {
    xy <- matrix(runif(2 * round(sqrt(n))), ncol = 2)
    list(xy = xy, z = sin(5 * xy[, 1]) * cos(3 * xy[, 2]) + rnorm(nrow(xy), 0, 0.1))
  },
  function(xy, z) {
    d <- as.matrix(dist(xy))
    matern <- function(d, l) (1 + sqrt(3) * d / l) * exp(-sqrt(3) * d / l)
    nll <- function(par) {
      r <- chol(matern(d, exp(par[1])) + diag(exp(par[2]), nrow(d)))
      sum(log(diag(r))) + sum(backsolve(r, z, transpose = TRUE)^2) / 2
    }
    fit <- optim(c(-1, -3), nll, control = list(maxit = 20))
    s <- seq(0, 1, length.out = ceiling(sqrt(nrow(xy))))
    g <- expand.grid(x = s, y = s)
    ks <- matern(sqrt(outer(g$x, xy[, 1], "-")^2 + outer(g$y, xy[, 2], "-")^2), exp(fit$par[1]))
    ki <- chol2inv(chol(matern(d, exp(fit$par[1])) + diag(exp(fit$par[2]), nrow(d))))
    v <- 1 - rowSums((ks %*% ki) * ks)
    c(nll = fit$value, mean = mean(ks %*% ki %*% z), maxsd = max(sqrt(v)))
  }
)

lm_formula <- job(
  function(n) {
    df <- data.frame(
      age = runif(n, 20, 65), hours = rnorm(n, 40, 6),
      region = factor(sample(c("N", "S", "E", "W"), n, TRUE))
    )
    level <- 1 + 0.02 * df$age + 0.01 * df$hours + 0.1 * as.integer(df$region)
    list(df = cbind(df, wage = exp(level + rnorm(n, 0, 0.3))))
  },
  function(df) {
    fit <- lm(log(wage) ~ age + I(age^2) + hours * region, data = df)
    x <- model.matrix(fit)
    bread <- solve(crossprod(x))
    robust <- bread %*% crossprod(x * resid(fit)) %*% bread
    c(
      coef(fit)[1:3], r2 = summary(fit)$r.squared, robust = sqrt(diag(robust))[2],
      f = anova(fit)$F[1], predicted = mean(predict(fit, newdata = head(df, 100)))
    )
  }
)

ridge_cv <- job(
  function(n) {
    p <- max(10, round(sqrt(n) / 4))
    x <- matrix(rnorm(n %/% p * p), ncol = p)
    list(x = x, y = drop(x %*% rnorm(p, 0, 0.2)) + rnorm(nrow(x), 0, 2))
  },
  function(x, y) {
    x <- scale(x)
    y <- y - mean(y)
    lambda <- 10^seq(-1, 3, length.out = 20)
    fold <- sample(rep(1:5, length.out = nrow(x)))
    err <- sapply(1:5, function(k) {
      s <- svd(x[fold != k, ])
      b <- s$v %*% (s$d * drop(crossprod(s$u, y[fold != k])) / outer(s$d^2, lambda, "+"))
      colMeans((y[fold == k] - x[fold == k, ] %*% b)^2)
    })
    best <- lambda[which.min(rowMeans(err))]
    b <- solve(crossprod(x) + best * diag(ncol(x)), crossprod(x, y))
    c(best = best, cv = min(rowMeans(err)), norm = sqrt(sum(b^2)))
  }
)

bootstrap <- job(
  function(n) {
    x <- rlnorm(n %/% 4)
    list(x = x, y = log(x) + rnorm(n %/% 4))
  },
  function(x, y) {
    gini <- function(v) sum((2 * seq_along(v) - length(v) - 1) * sort(v)) / (length(v) * sum(v))
    found <- replicate(20, {
      i <- sample(length(x), replace = TRUE)
      c(median(x[i]), mean(x[i], trim = 0.1), gini(x[i]), cor(x[i], y[i], method = "spearman"))
    })
    b <- boot::boot(x, function(d, i) sd(d[i]) / mean(d[i]), R = 20)
    c(apply(found, 1, sd), quantile(found[1, ], c(0.025, 0.975)), cv = b$t0, se = sd(b$t))
  }
)

price_paths <- job(
  function(n) list(paths = n %/% 50, steps = 50),
  function(paths, steps) {
    z <- matrix(rnorm(paths * steps), steps, paths)
    s <- rbind(100, 100 * exp(apply(0.01 / steps + 0.2 * sqrt(1 / steps) * z, 2, cumsum)))
    call <- pmax(s[steps + 1, ] - 100, 0)
    asian <- pmax(colMeans(s) - 100, 0)
    barrier <- ifelse(apply(s, 2, max) < 130, call, 0)
    fall <- apply(s, 2, function(s) max(1 - s / cummax(s)))
    c(exp(-0.03) * c(mean(call), mean(asian), mean(barrier)), mean(fall))
  }
)

rolling <- job(
  function(n) list(x = as.numeric(arima.sim(list(ar = 0.9), n)) + sin(1:n / 50)),
  function(x) {
    ma <- stats::filter(x, rep(1 / 20, 20), sides = 1)
    ewma <- stats::filter(0.1 * x, 0.9, method = "recursive")
    m <- zoo::rollmean(x, 50, fill = NA, align = "right")
    z <- (x - m) / sqrt(zoo::rollmean(x^2, 50, fill = NA, align = "right") - m^2)
    c(
      ma = mean(ma, na.rm = TRUE), alarms = sum(abs(z) > 2, na.rm = TRUE),
      mad = mad(x - runmed(x, 21)), longest = max(rle(as.vector(x > ewma))$lengths),
      acf = acf(x, 5, plot = FALSE)$acf[2], fall = max(cummax(x) - x)
    )
  }
)

nmf <- job(
  function(n) {
    k <- round(sqrt(n))
    list(v = matrix(rexp(k * 5), k) %*% matrix(rexp(5 * k), 5) + matrix(runif(k * k), k))
  },
  function(v) {
    w <- matrix(runif(nrow(v) * 5), ncol = 5)
    h <- matrix(runif(5 * ncol(v)), 5)
    loss <- numeric(20)
    for (step in 1:20) {
      h <- h * (t(w) %*% (v / (w %*% h + 1e-9))) / colSums(w)
      w <- w * sweep((v / (w %*% h + 1e-9)) %*% t(h), 2, rowSums(h), "/")
      fitted <- w %*% h
      loss[step] <- sum(v * log(v / fitted) - v + fitted)
    }
    c(first = loss[1], last = loss[20], left = norm(v - fitted, "F") / norm(v, "F"))
  }
)

pagerank <- job(
  function(n) {
    v <- n %/% 3
    ends <- list(sample(v, n, TRUE), sample(v, n, TRUE, prob = 1 / sqrt(1:v)))
    list(a = Matrix::sparseMatrix(ends[[1]], ends[[2]], x = 1, dims = c(v, v)))
  },
  function(a) {
    n <- nrow(a)
    out <- Matrix::rowSums(a)
    p <- Matrix::t(Matrix::Diagonal(x = ifelse(out > 0, 1 / out, 0)) %*% a)
    r <- rep(1 / n, n)
    for (step in 1:100) {
      new <- 0.85 * as.vector(p %*% r) + (0.85 * sum(r[out == 0]) + 0.15) / n
      if (sum(abs(new - r)) < 1e-8) break
      r <- new
    }
    c(step, order(r, decreasing = TRUE)[1:3], max(r), irlba::irlba(a, 2, tol = 1e-10)$d)
  }
)

particle_filter <- job(
  function(n) {
    list(y = rnorm(10, 0, exp(as.numeric(arima.sim(list(ar = 0.9), 10, sd = 0.3)) / 2)), n = n)
  },
  function(y, n) {
    x <- rnorm(n, 0, 0.3 / sqrt(1 - 0.81))
    likelihood <- 0
    for (t in seq_along(y)) {
      x <- 0.9 * x + rnorm(n, 0, 0.3)
      logs <- dnorm(y[t], 0, exp(x / 2), log = TRUE)
      w <- exp(logs - max(logs))
      likelihood <- likelihood + max(logs) + log(mean(w))
      w <- w / sum(w)
      estimate <- weighted.mean(x, w)
      x <- x[sample.int(n, n, replace = TRUE, prob = w)]
    }
    c(likelihood, estimate, 1 / sum(w^2) / n)
  }
)

nbody <- job(
  function(n) {
    k <- round(sqrt(n))
    list(pos = matrix(rnorm(3 * k), k), vel = matrix(rnorm(3 * k, 0, 0.3), k), m = runif(k) / k)
  },
  function(pos, vel, m) {
    for (step in 1:10) {
      dx <- outer(pos[, 1], pos[, 1], "-")
      dy <- outer(pos[, 2], pos[, 2], "-")
      dz <- outer(pos[, 3], pos[, 3], "-")
      r2 <- dx^2 + dy^2 + dz^2 + 0.01
      pull <- r2^-1.5
      diag(pull) <- 0
      vel <- vel - 0.01 * cbind((dx * pull) %*% m, (dy * pull) %*% m, (dz * pull) %*% m)
      pos <- pos + 0.01 * vel
    }
    c(sum(m * rowSums(vel^2)) / 2, -sum((outer(m, m) / sqrt(r2))[upper.tri(r2)]))
  }
)

mget(c(
  "gwas", "single_cell", "kriging", "lm_formula", "ridge_cv", "bootstrap", "price_paths", "rolling",
  "nmf", "pagerank", "particle_filter", "nbody"
))
