# The rows of the table of built-ins for R's distributions, and the forms that their calls take.

# By header, the usage of each function. Its C++ function has the same name.
distribution_usages <- list(
  distributions = alist(
    stats::dnorm(x, mean = 0, sd = 1, log = FALSE),
    stats::pnorm(q, mean = 0, sd = 1, lower.tail = TRUE, log.p = FALSE),
    stats::qnorm(p, mean = 0, sd = 1, lower.tail = TRUE, log.p = FALSE),
    stats::dlogis(x, location = 0, scale = 1, log = FALSE),
    stats::plogis(q, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE),
    stats::qlogis(p, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE)
  ),
  "families/uniform" = alist(
    stats::dunif(x, min = 0, max = 1, log = FALSE),
    stats::punif(q, min = 0, max = 1, lower.tail = TRUE, log.p = FALSE),
    stats::qunif(p, min = 0, max = 1, lower.tail = TRUE, log.p = FALSE)
  ),
  "families/cauchy" = alist(
    stats::dcauchy(x, location = 0, scale = 1, log = FALSE),
    stats::pcauchy(q, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE),
    stats::qcauchy(p, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE)
  ),
  "families/exponential" = alist(
    stats::dexp(x, rate = 1, log = FALSE),
    stats::pexp(q, rate = 1, lower.tail = TRUE, log.p = FALSE),
    stats::qexp(p, rate = 1, lower.tail = TRUE, log.p = FALSE)
  ),
  "families/weibull" = alist(
    stats::dweibull(x, shape, scale = 1, log = FALSE),
    stats::pweibull(q, shape, scale = 1, lower.tail = TRUE, log.p = FALSE),
    stats::qweibull(p, shape, scale = 1, lower.tail = TRUE, log.p = FALSE)
  ),
  "families/lognormal" = alist(
    stats::dlnorm(x, meanlog = 0, sdlog = 1, log = FALSE),
    stats::plnorm(q, meanlog = 0, sdlog = 1, lower.tail = TRUE, log.p = FALSE),
    stats::qlnorm(p, meanlog = 0, sdlog = 1, lower.tail = TRUE, log.p = FALSE)
  ),
  "families/gamma" = alist(
    stats::dgamma(x, shape, rate = 1, scale = 1 / rate, log = FALSE),
    stats::pgamma(q, shape, rate = 1, scale = 1 / rate, lower.tail = TRUE, log.p = FALSE),
    stats::qgamma(p, shape, rate = 1, scale = 1 / rate, lower.tail = TRUE, log.p = FALSE),
    stats::dchisq(x, df, ncp = 0, log = FALSE),
    stats::pchisq(q, df, ncp = 0, lower.tail = TRUE, log.p = FALSE),
    stats::qchisq(p, df, ncp = 0, lower.tail = TRUE, log.p = FALSE)
  ),
  "families/t" = alist(
    stats::dt(x, df, ncp, log = FALSE),
    stats::pt(q, df, ncp, lower.tail = TRUE, log.p = FALSE),
    stats::qt(p, df, ncp, lower.tail = TRUE, log.p = FALSE)
  ),
  "families/beta" = alist(
    stats::dbeta(x, shape1, shape2, ncp = 0, log = FALSE),
    stats::pbeta(q, shape1, shape2, ncp = 0, lower.tail = TRUE, log.p = FALSE)
  ),
  "families/geometric" = alist(
    stats::dgeom(x, prob, log = FALSE),
    stats::pgeom(q, prob, lower.tail = TRUE, log.p = FALSE),
    stats::qgeom(p, prob, lower.tail = TRUE, log.p = FALSE)
  ),
  "families/poisson" = alist(
    stats::dpois(x, lambda, log = FALSE),
    stats::ppois(q, lambda, lower.tail = TRUE, log.p = FALSE)
  ),
  "families/binomial" = alist(
    stats::dbinom(x, size, prob, log = FALSE),
    stats::pbinom(q, size, prob, lower.tail = TRUE, log.p = FALSE)
  ),
  "families/negative-binomial" = alist(
    stats::dnbinom(x, size, prob, mu, log = FALSE),
    stats::pnbinom(q, size, prob, mu, lower.tail = TRUE, log.p = FALSE)
  ),
  beta = alist(beta(a, b), lbeta(a, b), choose(n, k), lchoose(n, k)),
  generators = alist(
    stats::rnorm(n, mean = 0, sd = 1),
    stats::runif(n, min = 0, max = 1),
    stats::rexp(n, rate = 1),
    stats::rweibull(n, shape, scale = 1),
    stats::rlnorm(n, meanlog = 0, sdlog = 1),
    stats::rgamma(n, shape, rate = 1, scale = 1 / rate),
    stats::rchisq(n, df, ncp = 0),
    stats::rt(n, df, ncp),
    stats::rbeta(n, shape1, shape2, ncp = 0),
    stats::rgeom(n, prob),
    stats::rpois(n, lambda),
    stats::rbinom(n, size, prob),
    stats::rnbinom(n, size, prob, mu)
  )
)

count_generators <- c("rgeom", "rpois", "rbinom", "rnbinom")

# People often write their own `beta` or `rexp`, and those are translated like any helper. To
# redefine one of these, though, is refused, as it is for `exp`.
reserved_distributions <- c("dnorm", "pnorm", "qnorm", "plogis", "qlogis", "runif", "rnorm")

# This is a function because R reads this file before the one that defines builtin().
distribution_builtins <- function() {
  as_row <- function(usage, header) {
    name <- utils::tail(as.character(usage[[1L]]), 1L)
    do.call(builtin, list(
      usage, if (name %in% count_generators) "count" else "real", name, header,
      draws = header == "generators", yields = !name %in% reserved_distributions
    ))
  }
  headers <- rep(names(distribution_usages), lengths(distribution_usages))
  Map(as_row, unlist(distribution_usages, use.names = FALSE), headers)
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
