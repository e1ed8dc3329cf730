# Some closures of make.link() and the GLM families call C, or treat their argument as a vector.
# Those here say the same of one element.

# Pairs of R's closure and its stand-in.
link_stand_ins <- function() {
  logit <- stats::make.link("logit")
  list(
    list(logit$linkfun, function(mu) {
      stopifnot("Value out of range in (0, 1)" = is.na(mu) | mu >= 0 & mu <= 1)
      log(mu / (1 - mu))
    }),
    list(logit$linkinv, function(eta) {
      tiny <- .Machine$double.eps
      odds <- ifelse(eta < -30, tiny, ifelse(eta > 30, 1 / tiny, exp(eta)))
      odds / (1 + odds)
    }),
    list(logit$mu.eta, function(eta) {
      ifelse(abs(eta) > 30, .Machine$double.eps, exp(eta) / (1 + exp(eta))^2)
    }),
    list(stats::make.link("identity")$mu.eta, function(eta) ifelse(is.na(eta), 1, 1)),
    list(stats::gaussian()$variance, function(mu) ifelse(is.na(mu), 1, 1)),
    list(stats::poisson()$dev.resids, function(y, mu, wt) {
      2 * ifelse(!is.na(y) & y > 0, wt * (y * log(y / mu) - (y - mu)), mu * wt)
    }),
    list(stats::binomial()$dev.resids, function(y, mu, wt) {
      successes <- ifelse(y == 0, 0, y * log(y / mu))
      failures <- ifelse(y == 1, 0, (1 - y) * log((1 - y) / (1 - mu)))
      2 * wt * (successes + failures)
    })
  )
}

# A family makes its closures anew at each call, so they are told by their code.
translatable_form <- function(f) {
  stats <- asNamespace("stats")
  if (!identical(topenv(environment(f)), stats)) {
    return(f)
  }
  is_same <- function(pair) identical(pair[[1L]], f, ignore.environment = TRUE)
  pair <- Find(is_same, link_stand_ins())
  if (is.null(pair)) f else `environment<-`(pair[[2L]], stats)
}
