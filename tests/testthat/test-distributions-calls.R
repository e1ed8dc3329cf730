# Every distribution function in the table, with only the arguments that it needs.
shortest_calls <- local({
  rows <- Filter(function(row) grepl("^families/|^beta$", row$header), builtins)
  lapply(rows, function(row) {
    first <- if (grepl("^[dp](pois|geom|n?binom)", row$name)) quote(k) else quote(u)
    others <- if (grepl("geom", row$name)) list(0.25) else list(6, 0.25)
    as.call(c(as.name(row$name), first, others[seq_len(row$required - 1L)]))
  })
})

test_that("defaults are R's, in double and in float", {
  f <- function_of(c("u", "k"), shortest_calls)
  u <- c(0.125, 0.375, 0.8125, NA)
  k <- c(0, 2, 5, NA)
  expect_like_r(f, u, k, tolerance = 1e-13)
  actual <- to_host(cuda_function(f)(to_device(u, "float"), to_device(k, "float")))
  expected <- by_element(f, u, k)
  for (name in names(expected)) expect_elements(actual[[name]], expected[[name]], 1e-7, name)
})

test_that("NVRTC compiles them all, and the generators, in double and in float", {
  generators <- Filter(function(row) row$header == "generators", builtins)
  draws <- lapply(generators, function(row) {
    as.call(c(as.name(row$name), 1, rep(list(quote(u)), row$required - 1L)))
  })
  session <- session_of(cuda_function(function_of(c("u", "k"), c(shortest_calls, draws))))
  for (type in c("double", "float")) {
    plan <- translate_session(session, signature = toString(rep(paste(type, "buffer"), 2L)))
    expect_match(plan$source, paste("CUR_REAL", type), fixed = TRUE)
    expect_no_error(compile_program(generated_program(plan), gpu_target()))
  }
})

test_that("each stays on the device for a device vector", {
  data <- withr::with_seed(1, list(u = runif(long_length), k = rpois(long_length, 3)))
  total <- Reduce(function(sum, call) bquote(.(sum) + log1p(abs(.(call)))), shortest_calls, 0)
  withr::local_options(cur.fallback = "error")
  expect_each_r_answer(list(total), data, last_digits)
  expect_on_device(data,
    dgamma(u, 2, scale = k + 1, log = TRUE) + pgamma(u, k + 1, 3, lower.tail = FALSE) +
      qgamma(scale = 2, -u, shape = 3, log.p = TRUE) + dnbinom(k, mu = u, size = 2) +
      pnbinom(k, 2, u) + pt(df = k + 1, u, lower.tail = FALSE),
    tolerance = last_digits
  )
})

test_that("arguments that no kernel takes are left to R, or refused", {
  data <- withr::with_seed(1, list(u = runif(long_length)))
  expect_r_answer(data,
    pt(u, 3, 1), dchisq(u, 2, ncp = 1), pbeta(u, 2, 3, ncp = 0.5), dgamma(u, 2, 2, 0.5),
    fails(dgamma(u, 2, rate = 2, scale = 2)), fails(pnbinom(3, 2, u, u)), fails(dnbinom(1, u)),
    fails(dpois(u))
  )
  refused <- function(f, reason) expect_cur_error(cuda_function(f), "unsupported", reason)
  refused(function(x) pt(x, 3, 1), "non-central")
  refused(function(x) pchisq(x, 3, FALSE), "name the arguments")
  refused(function(x) rchisq(1, x, ncp = 2), "non-central")
  refused(function(x) rgamma(1, x, 2, 0.5), "`rate` or `scale`, but not both")
  refused(function(x) dnbinom(x, 2, 0.5, mu = 1), "`prob` or `mu`, but not both")
  refused(function(x) dnbinom(x, 2), "missing")
})

test_that("a user's own function or number may have the name of a distribution's", {
  beta <- function(x) 2 * x
  rexp <- function() 3
  dt <- 0.25
  f <- function(x) beta(x) + rexp() + dt * dt(x, 4)
  expect_like_r(f, c(1, 2), tolerance = 1e-14)
  expect_equal(to_host(as_cuda(f)(as_cuda(c(1, 2)))), f(c(1, 2)), tolerance = 1e-14)
})

check_no_leaks()
