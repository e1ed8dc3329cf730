# The rows of the table of built-ins for R's distributions, and the forms that their calls take.

# It is a function because R reads this file before translate-builtins.R. Each C++ function has R's
# name. People often write their own `beta` or `rexp`, and those are translated like any helper.
distribution_builtins <- function() {
  row <- function(usage, header, rule = "real", ...) {
    row <- do.call(builtin, list(substitute(usage), rule, NULL, header, yields = TRUE, ...))
    `[[<-`(row, "cpp", row$name)
  }
  generator <- function(usage, rule = "real") {
    do.call(row, list(substitute(usage), "generators", rule, draws = TRUE))
  }
  list(
    row(stats::dnorm(x, mean = 0, sd = 1, log = FALSE), "distributions"),
    row(stats::pnorm(q, mean = 0, sd = 1, lower.tail = TRUE, log.p = FALSE), "distributions"),
    row(stats::qnorm(p, mean = 0, sd = 1, lower.tail = TRUE, log.p = FALSE), "distributions"),
    generator(stats::rnorm(n, mean = 0, sd = 1)),

    row(stats::dlogis(x, location = 0, scale = 1, log = FALSE), "distributions"),
    row(
      stats::plogis(q, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE),
      "distributions"
    ),
    row(
      stats::qlogis(p, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE),
      "distributions"
    ),

    row(stats::dunif(x, min = 0, max = 1, log = FALSE), "families/uniform"),
    row(stats::punif(q, min = 0, max = 1, lower.tail = TRUE, log.p = FALSE), "families/uniform"),
    row(stats::qunif(p, min = 0, max = 1, lower.tail = TRUE, log.p = FALSE), "families/uniform"),
    generator(stats::runif(n, min = 0, max = 1)),

    row(stats::dcauchy(x, location = 0, scale = 1, log = FALSE), "families/cauchy"),
    row(
      stats::pcauchy(q, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE),
      "families/cauchy"
    ),
    row(
      stats::qcauchy(p, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE),
      "families/cauchy"
    ),

    row(stats::dexp(x, rate = 1, log = FALSE), "families/exponential"),
    row(stats::pexp(q, rate = 1, lower.tail = TRUE, log.p = FALSE), "families/exponential"),
    row(stats::qexp(p, rate = 1, lower.tail = TRUE, log.p = FALSE), "families/exponential"),
    generator(stats::rexp(n, rate = 1)),

    row(stats::dweibull(x, shape, scale = 1, log = FALSE), "families/weibull"),
    row(stats::pweibull(q, shape, scale = 1, lower.tail = TRUE, log.p = FALSE), "families/weibull"),
    row(stats::qweibull(p, shape, scale = 1, lower.tail = TRUE, log.p = FALSE), "families/weibull"),
    generator(stats::rweibull(n, shape, scale = 1)),

    row(stats::dlnorm(x, meanlog = 0, sdlog = 1, log = FALSE), "families/lognormal"),
    row(
      stats::plnorm(q, meanlog = 0, sdlog = 1, lower.tail = TRUE, log.p = FALSE),
      "families/lognormal"
    ),
    row(
      stats::qlnorm(p, meanlog = 0, sdlog = 1, lower.tail = TRUE, log.p = FALSE),
      "families/lognormal"
    ),
    generator(stats::rlnorm(n, meanlog = 0, sdlog = 1)),

    row(stats::dgamma(x, shape, rate = 1, scale = 1 / rate, log = FALSE), "families/gamma"),
    row(
      stats::pgamma(q, shape, rate = 1, scale = 1 / rate, lower.tail = TRUE, log.p = FALSE),
      "families/gamma"
    ),
    row(
      stats::qgamma(p, shape, rate = 1, scale = 1 / rate, lower.tail = TRUE, log.p = FALSE),
      "families/gamma"
    ),
    generator(stats::rgamma(n, shape, rate = 1, scale = 1 / rate)),

    row(stats::dchisq(x, df, ncp = 0, log = FALSE), "families/gamma"),
    row(stats::pchisq(q, df, ncp = 0, lower.tail = TRUE, log.p = FALSE), "families/gamma"),
    row(stats::qchisq(p, df, ncp = 0, lower.tail = TRUE, log.p = FALSE), "families/gamma"),
    generator(stats::rchisq(n, df, ncp = 0)),

    row(stats::dt(x, df, ncp, log = FALSE), "families/t"),
    row(stats::pt(q, df, ncp, lower.tail = TRUE, log.p = FALSE), "families/t"),
    row(stats::qt(p, df, ncp, lower.tail = TRUE, log.p = FALSE), "families/t"),
    generator(stats::rt(n, df, ncp)),

    row(stats::dbeta(x, shape1, shape2, ncp = 0, log = FALSE), "families/beta"),
    row(
      stats::pbeta(q, shape1, shape2, ncp = 0, lower.tail = TRUE, log.p = FALSE),
      "families/beta"
    ),
    generator(stats::rbeta(n, shape1, shape2, ncp = 0)),

    row(stats::dgeom(x, prob, log = FALSE), "families/geometric"),
    row(stats::pgeom(q, prob, lower.tail = TRUE, log.p = FALSE), "families/geometric"),
    row(stats::qgeom(p, prob, lower.tail = TRUE, log.p = FALSE), "families/geometric"),
    generator(stats::rgeom(n, prob), "count"),

    row(stats::dpois(x, lambda, log = FALSE), "families/poisson"),
    row(stats::ppois(q, lambda, lower.tail = TRUE, log.p = FALSE), "families/poisson"),
    generator(stats::rpois(n, lambda), "count"),

    row(stats::dbinom(x, size, prob, log = FALSE), "families/binomial"),
    row(stats::pbinom(q, size, prob, lower.tail = TRUE, log.p = FALSE), "families/binomial"),
    generator(stats::rbinom(n, size, prob), "count"),

    row(stats::dnbinom(x, size, prob, mu, log = FALSE), "families/negative-binomial"),
    row(
      stats::pnbinom(q, size, prob, mu, lower.tail = TRUE, log.p = FALSE),
      "families/negative-binomial"
    ),
    generator(stats::rnbinom(n, size, prob, mu), "count"),

    row(beta(a, b), "beta"),
    row(lbeta(a, b), "beta"),
    row(choose(n, k), "beta"),
    row(lchoose(n, k), "beta")
  )
}

# Where a function has both of a pair, a call gives one or the other. The C++ function for the
# second has it as a suffix, as in `dgamma_scale`.
alternative_parameters <- list(c("rate", "scale"), c("prob", "mu"))

alternatives_among <- function(names) {
  Find(function(pair) all(pair %in% names), alternative_parameters)
}

# Which of an R function's parameters its C++ function takes, in a call that gives those in `given`.
passed_names <- function(names, given) {
  pair <- alternatives_among(names)
  setdiff(names, c("ncp", if (any(pair[2L] %in% given)) pair[1L] else pair[2L]))
}

# Why no C++ function takes these arguments, or NULL.
unfit_arguments <- function(given) {
  pair <- alternatives_among(given)
  if ("ncp" %in% given) {
    "there are no non-central distributions. Leave out `ncp`, and name the arguments after it"
  } else if (!is.null(pair)) {
    sprintf("give `%s` or `%s`, but not both", pair[[1L]], pair[[2L]])
  }
}

in_given_form <- function(row, given) {
  second <- intersect(alternatives_among(names(formals(row$signature)))[2L], given)
  if (length(second) > 0L) {
    row$cpp <- paste0(row$cpp, "_", second)
    # Even when it is drawn, R's result is then a double.
    row$rule <- "real"
  }
  row
}
