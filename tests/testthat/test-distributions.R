# The arguments of each family's functions, in terms of `a` and `b`.
family_arguments <- c(
  unif = "a, b", cauchy = "a, b", logis = "a, b", exp = "a", weibull = "a, b", lnorm = "a, b",
  gamma = "a", gamma = "a, b", gamma = "a, scale = b", chisq = "a", t = "a", beta = "a, b",
  geom = "a", pois = "a", binom = "a, b", nbinom = "a, b", nbinom = "a, mu = b"
)
calls_of <- function(prefix, flags) {
  names <- paste0(prefix, names(family_arguments))
  sprintf("%s(x, %s, %s)", names, family_arguments, flags)[names %in% names(builtins)]
}
distribution_calls <- lapply(FUN = str2lang, c(
  calls_of("d", "log = log"),
  unlist(lapply(c("p", "q"), calls_of, "lower.tail = lower, log.p = log")),
  "beta(x, a)", "lbeta(x, a)", "choose(x, a)", "lchoose(x, a)"
))
called_names <- vapply(distribution_calls, function(call) as.character(call[[1L]]), "")
chooser <- cuda_function(chooser_of(c("x", "a", "b", "lower", "log"), distribution_calls))

# That kernel is long, and other types or single numbers would each have it compiled again.
any_distribution <- function(k, x, a, b, lower, log) {
  cases <- data.frame(k, x = as.double(x), a = as.double(a), b = as.double(b), lower, log)
  rows <- seq_len(nrow(cases))
  do.call(chooser, unname(cases[c(rows, 1L), ]))[rows]
}

flag_forms <- expand.grid(lower = c(TRUE, FALSE), log = c(FALSE, TRUE))

# Compares call `k` with R on the rows of `grid`, for each tail and scale. `is_judged` may leave out
# rows for which R's answer is no standard.
expect_like_stats <- function(k, grid, is_judged = function(grid, in_r) TRUE) {
  call <- distribution_calls[[k]]
  for (flags in split(flag_forms, 1:4)) {
    cases <- cbind(grid, flags, row.names = NULL)
    in_r <- suppressWarnings(eval(call, c(grid, flags)))
    actual <- do.call(any_distribution, c(k, cases))
    kept <- is_judged(cases, in_r)
    expect_elements(actual[kept], in_r[kept], 1e-11, deparse1(call), cases[kept, ])
  }
}

# Parameters of ordinary sizes, and points from the centre to 30 standard deviations out.
ordinary_cases <- function(call, n = 1000L) {
  name <- as.character(call[[1L]])
  size <- function() 10^stats::runif(n, -1.5, 3.5)
  a <- switch(substring(name, 2L), geom = stats::runif(n), binom = ceiling(size()),
    weibull = 10^stats::runif(n, -1, 1), lnorm = stats::rnorm(n), size())
  takes_prob <- grepl("binom", name) && is.null(call$mu)
  b <- switch(substring(name, 2L), unif = a + size(), lnorm = stats::runif(n, 0.1, 3),
    if (takes_prob) stats::runif(n) else size())
  depth <- 10^stats::runif(n, -1, if (grepl("beta|binom|weibull", name)) 2 else 2.6)
  quantile <- as.call(c(as.name(sub("^.", "q", name)), utils::head(as.list(call)[-1L], -1L)))
  quantile$lower.tail <- NULL
  at <- function(lower) {
    quantile[c("lower.tail", "log.p")] <- list(lower, TRUE)
    suppressWarnings(eval(quantile, list(x = -depth, a = a, b = b)))
  }
  cases <- data.frame(x = ifelse(seq_len(n) %% 2L == 0L, at(TRUE), at(FALSE)), a, b)
  if (startsWith(name, "q")) cases$x <- c(exp(-depth), -depth)[sample.int(2L * n, n)]
  cases[abs(cases$x) > 1e-200 & abs(cases$x) < 1e15 | cases$x == 0, ]
}

test_that("densities, probabilities and quantiles agree with R, far into both tails", {
  withr::local_seed(1)
  for (k in grep("^[dpq]", called_names)) {
    # R's search for these quantiles is cut short where a tail or the shape is tiny.
    is_cut_short <- function(grid) {
      is_tiny <- abs(grid$x) < 1e-8 | grid$x < log(1e-8)
      called_names[[k]] %in% c("qgamma", "qchisq", "qt") & (is_tiny | grid$a < 1)
    }
    expect_like_stats(k, ordinary_cases(distribution_calls[[k]]), function(grid, in_r) {
      !is_cut_short(grid) & (is.na(in_r) | in_r == 0 | abs(in_r) > 1e-290)
    })
  }
})

test_that("boundaries, invalid parameters and missing values give what R gives", {
  edges <- c(-Inf, -2, -0.5, 0, 0.3, 0.5, 1, 2, 3.5, Inf, NA, NaN)
  grid <- expand.grid(x = edges, a = edges, b = edges)
  for (k in seq_along(distribution_calls)) {
    # For these R gives NaN, or a probability of 0 beyond the range. The next test has the limits.
    is_limit <- function(grid) {
      switch(called_names[[k]],
        dweibull = , pgamma = , pchisq = , dbinom = grid$a %in% Inf,
        dnbinom = grid$a %in% Inf | grid$a %in% 0 & grid$b %in% 0,
        pbeta = grid$x %in% c(1, 2, 3.5, Inf) & (grid$a %in% Inf | grid$b %in% 0),
        qt = grid$x %in% 0.5,
        choose = , lchoose = is.infinite(grid$x),
        FALSE
      )
    }
    expect_like_stats(k, grid, function(grid, in_r) !is_limit(grid))
    actual <- any_distribution(k, c(NA, NaN, 0.5), c(1, 1, NA), 1, TRUE, FALSE)
    expect_identical(is.nan(actual), c(FALSE, TRUE, FALSE), label = called_names[[k]])
  }
})

computed <- function(name, x, a, b = 1, lower = TRUE, log = FALSE) {
  # The last form of dnbinom() takes a mean, and the first of dgamma() has no scale.
  k <- if (grepl("nbinom", name)) max(which(called_names == name)) else match(name, called_names)
  any_distribution(k, x, a, b, lower, log)
}

test_that("limits that R leaves undefined are taken", {
  expect_identical(computed("pgamma", c(0.3, 5, Inf), Inf), c(0, 0, 1))
  expect_identical(computed("pbeta", 2, c(1, Inf), c(0, 1)), c(1, 1))
  expect_identical(computed("dbinom", 1, Inf, 0.5), 0)
  expect_identical(computed("dnbinom", 0:1, 0, 0), c(1, 0))
  expect_equal(computed("dnbinom", 0:3, Inf, 2), dpois(0:3, 2), tolerance = 1e-14)
  expect_identical(computed("qt", 0.5, c(0.3, 1, 7)), c(0, 0, 0))
})

test_that("huge and tiny parameters agree with mpmath, where R itself does not", {
  reference <- utils::read.csv(test_path("fixtures", "distributions.csv"))
  for (rows in split(reference, reference$family)) {
    expect_exact <- function(prefix, x, expected, lower = TRUE, log = TRUE, kept = TRUE) {
      name <- paste0(prefix, rows$family[[1L]])
      kept <- kept & (expected == 0 | abs(expected) > 1e-300)
      actual <- computed(name, x, rows$a, rows$b, lower, log)
      expect_elements(actual[kept], expected[kept], 1e-11, name, rows[kept, 2:4])
    }
    expect_exact("d", rows$x, rows$log_density)
    expect_exact("d", rows$x, exp(rows$log_density), log = FALSE)
    for (lower in c(TRUE, FALSE)) {
      log_p <- if (lower) rows$log_lower else rows$log_upper
      expect_exact("p", rows$x, log_p, lower)
      expect_exact("p", rows$x, exp(log_p), lower, log = FALSE)
      # The last digit of a probability leaves a quantile's digits open if it is this near a median.
      is_sharp <- abs(log_p) > 1e-300 & abs(log_p + log(2)) > 1e-3 & rows$a > 1e-100
      if (rows$family[[1L]] %in% c("gamma", "t")) {
        expect_exact("q", log_p, rows$x, lower, kept = is_sharp)
      }
    }
  }
})

test_that("the extremes of a double give probabilities, in bounded time", {
  sizes <- c(1e-310, 1e-300, 1e-20, 0.3, 1, 150, 1e17, 1e160, 1.7e308)
  grid <- expand.grid(x = c(0, sizes), a = sizes, b = sizes)
  for (k in grep("^[dpq]", called_names)) {
    in_r <- suppressWarnings(eval(distribution_calls[[k]], c(grid, lower = TRUE, log = FALSE)))
    actual <- any_distribution(k, grid$x, grid$a, grid$b, TRUE, FALSE)[!is.na(in_r)]
    is_p <- startsWith(called_names[[k]], "p")
    expect_true(!anyNA(actual) && (!is_p || all(actual >= 0 & actual <= 1)), label = k)
  }
})

test_that("binomial coefficients are exact, and they and beta() agree with R", {
  pascal <- Reduce(function(row, n) c(0, row) + c(row, 0), 1:50, 1, accumulate = TRUE)
  expect_identical(computed("choose", rep(0:50, 1:51), sequence(1:51) - 1), unlist(pascal))
  tops <- c(-1e6, -40, -7.25, -1, 0.5, 12.5, 31, 64.25, 1000, 1e9 + 0.3, 1e15, 1e300)
  for (name in c("choose", "lchoose")) {
    grid <- expand.grid(x = tops, a = c(-1, 0, 1, 2, 7, 29, 30, 31, 77, 500), b = 1)
    expect_like_stats(match(name, called_names), grid)
  }
  shapes <- c(1e-300, 1e-9, 0.5, 1, 2, 9.9, 10, 170, 1e6, 1e15, 1e300)
  for (name in c("beta", "lbeta")) {
    expect_like_stats(match(name, called_names), expand.grid(x = shapes, a = shapes, b = 1))
  }
})

check_no_leaks()
