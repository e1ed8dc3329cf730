uniform <- cuda_function(function(low, high) runif(1, low, high))

draw_between <- function(low, high, type, n = 2000) {
  withr::local_seed(1)
  to_host(uniform(to_device(low, type), high, .n = n))
}

test_that("a uniform that rounds onto a bound becomes the nearest number inside", {
  for (type in c("double", "float")) {
    gap <- if (type == "double") 2^-52 else 2^-23
    least <- if (type == "double") 2^-1074 else 2^-149
    expect_setequal(draw_between(1, 1 + 3 * gap, type), 1 + 1:2 * gap)
    expect_setequal(draw_between(-1 - 3 * gap, -1, type), -1 - 1:2 * gap)
    expect_setequal(draw_between(0, 2 * least, type), least)
    expect_setequal(draw_between(-2 * least, 0, type), -least)
    expect_setequal(draw_between(1, 1 + gap, type), 1 + 0:1 * gap)
    expect_setequal(draw_between(5, 5, type), 5)
  }
  limits <- range(draw_between(100, 101, "float", 2e6))
  expect_identical(limits, c(100 + 2^-17, 101 - 2^-17))
})

test_that("other uniforms are the standard draw, scaled", {
  u <- draw_between(0, 1, "double")
  expect_identical(draw_between(-1, 3, "double"), -1 + 4 * u)
  expect_identical(draw_between(-2^1023, 2^1023, "double"), 2^1023 * (2 * u - 1))
})

# Each generator, and the parameters `a` and `b` that it is tried with.
generators <- list(
  list(quote(rexp(1, a)), a = c(1, 1e-200, 30)),
  list(quote(rweibull(1, a, b)), a = c(0.05, 1, 300), b = 2),
  list(quote(rlnorm(1, a, b)), a = c(0, -300), b = c(1, 20)),
  list(quote(rgamma(1, a, b)), a = c(0.03, 0.4, 1, 1.01, 7, 1e4, 1e20), b = 2),
  list(quote(rgamma(1, a, scale = b)), a = 2.5, b = 1e100),
  list(quote(rchisq(1, a)), a = c(0.5, 1, 2, 50)),
  list(quote(rbeta(1, a, b)), a = c(0.03, 0.5, 1, 2, 1e12, 3), b = c(5, 0.5, 1, 7, 2e12, 1e200)),
  list(quote(rt(1, a)), a = c(0.03, 1, 2, 4.5, 1e300, Inf)),
  list(quote(rgeom(1, a)), a = c(0.97, 0.5, 0.01, 1e-12)),
  list(quote(rpois(1, a)), a = c(0.02, 1, 9.99, 10, 14.3, 100, 1e5, 3e9, 1e15)),
  list(
    quote(rbinom(1, a, b)),
    a = c(1, 19, 20, 21, 100, 1000, 1e15, 1e15, 1e300),
    b = c(0.3, 0.5, 0.5, 0.52, 0.97, 0.011, 0.3, 2e-15, 4e-299)
  ),
  list(quote(rnbinom(1, a, b)), a = c(0.05, 1, 4.5, 1e9), b = c(0.01, 0.5, 0.1, 0.2)),
  list(quote(rnbinom(1, a, mu = b)), a = c(0.5, 20, Inf), b = c(3, 1e11, 12))
)
generator_calls <- lapply(generators, `[[`, 1L)
draw_any <- cuda_function(chooser_of(c("a", "b"), generator_calls))

# R's distribution function at each draw, which is uniform if a count's step is filled at random.
as_uniforms <- function(draws, call, parameters) {
  cdf <- function(q) {
    call[1:2] <- list(as.name(sub("^r", "p", call[[1L]])), q)
    eval(call, parameters)
  }
  if (!as.character(call[[1L]]) %in% c("rgeom", "rpois", "rbinom", "rnbinom")) {
    return(cdf(draws))
  }
  expect_identical(draws, floor(draws))
  values <- unique(draws)
  at <- match(draws, values)
  stats::runif(length(draws), cdf(values - 1)[at], cdf(values)[at])
}

test_that("draws follow R's distribution functions, for parameters of any size", {
  withr::local_seed(1)
  n <- as.numeric(Sys.getenv("CUR_TEST_DRAWS", "1e5"))
  breaks <- c(0, 2e-4, 2e-3, 1:49 / 50, 1 - 2e-3, 1 - 2e-4, 1)
  for (k in seq_along(generators)) {
    cases <- as.data.frame(c(generators[[k]][-1L], b = 0)[c("a", "b")])
    for (case in split(cases, seq_len(nrow(cases)))) {
      u <- as_uniforms(draw_any(k, case$a, case$b, .n = n), generator_calls[[k]], case)
      counts <- tabulate(findInterval(u, breaks, rightmost.closed = TRUE), length(breaks) - 1L)
      label <- paste(deparse(generator_calls[[k]]), toString(case))
      expect_equal(sum(counts), n, label = label)
      expect_gt(stats::chisq.test(counts, p = diff(breaks))$p.value, 1e-4, label = label)
    }
  }
})

test_that("invalid and degenerate parameters give what R gives, and none hangs", {
  withr::local_seed(1)
  edges <- c(-Inf, -1, 0, 0.5, 1, 3, Inf, NA, NaN)
  grid <- expand.grid(a = edges, b = edges)
  for (k in seq_along(generators)) {
    f <- function(a, b) suppressWarnings(as.double(replicate(60, eval(generator_calls[[k]]))))
    in_r <- mapply(f, grid$a, grid$b)
    is_fixed <- apply(in_r, 2L, function(draws) length(unique(draws)) == 1L)
    drawn <- draw_any(k, grid$a, grid$b)
    label <- deparse(generator_calls[[k]])
    expect_elements(drawn[is_fixed], in_r[1L, is_fixed], 1e-13, label, grid[is_fixed, ])
    expect_identical(is.nan(drawn), is.nan(in_r[1L, ]), label = label)
    a <- rep(c(1e-300, 1e40, 1e300), 100)
    expect_identical(is.na(draw_any(k, a, 0.5)), rep(is.na(mapply(f, a[1:3], 0.5)[1L, ]), 100))
  }
})

test_that("counts are integers unless one is too large, as in R", {
  claims <- function(mean) rpois(1, mean)
  f <- function(mean) {
    total <- 0L
    for (year in 1:2) total <- total + claims(mean)
    list(total, -claims(mean), claims(mean) / 2, rpois(3, mean), rnbinom(1, 2, mu = mean))
  }
  drawn <- cuda_function(f)
  withr::local_seed(1)
  for (mean in c(3, 1e12)) expect_identical(lapply(drawn(mean), typeof), lapply(f(mean), typeof))
  expect_identical(drawn(c(0, -1))[[1L]], c(0L, NA))
  expect_identical(drawn(c(0, 0))[[4L]], matrix(0L, 3, 2))
  expect_equal(drawn(c(0, 1e12))[[1L]], c(0, 2e12), tolerance = 1e-5)
})

test_that("a beta with tiny shapes is 0 or 1, in the ratio of the shapes", {
  withr::local_seed(1)
  draws <- draw_any(7L, 1e-300, 3e-300, .n = 1e4)
  expect_setequal(draws, 0:1)
  expect_gt(stats::binom.test(sum(draws), 1e4, 0.25)$p.value, 1e-3)
})

test_that("cur::rng draws what R's names draw, and a float kernel rounds the same draws", {
  kernel <- cuda_kernel("
    #include <cur/random.cuh>
    __global__ void draws(double* x, unsigned long long seed) {
      cur::rng rng(seed, threadIdx.x);
      double* mine = x + 11 * threadIdx.x;
      mine[0] = rng.exponential(); mine[1] = rng.weibull(2); mine[2] = rng.lognormal();
      mine[3] = rng.gamma(0.5, 2); mine[4] = rng.chi_squared(3); mine[5] = rng.beta(2, 3);
      mine[6] = rng.student_t(4); mine[7] = rng.geometric(0.25); mine[8] = rng.poisson(40);
      mine[9] = rng.binomial(90, 0.25); mine[10] = rng.negative_binomial(3, 0.5);
    }")
  f <- cuda_function(function(two) {
    list(
      rexp(1), rweibull(1, two), rlnorm(1), rgamma(1, 0.5, two), rchisq(1, 3), rbeta(1, two, 3),
      rt(1, 4), rgeom(1, 0.25), rpois(1, 40), rbinom(1, 90L, 0.25), rnbinom(1, 3, 0.5)
    )
  })
  x <- double_cuda(11 * 32)
  withr::with_seed(1, kernel(x, cuda_seed(), .grid = 1, .block = 32))
  for (type in c("double", "float")) {
    draws <- to_host(withr::with_seed(1, f(to_device(2, type), .n = 32)))
    expect_type(draws[[10L]], "integer")
    tolerance <- if (type == "double") 1e-14 else 1e-7
    expect_elements(c(do.call(rbind, draws)), to_host(x), tolerance)
  }
})

check_no_leaks()
