x <- c(-1.5, 0.5, 2, 4)

test_that("a copy sees the device versions, as do the functions that it calls", {
  inner <- function(v) pmax(v, 0)
  f <- function(v) inner(v)
  copy <- as_cuda(f)
  expect_true(is_cuda(copy(as_cuda(x))))
  expect_identical(to_host(copy(as_cuda(x))), f(x))
  expect_identical(copy(x), f(x))
  expect_identical(environment(f), environment())
  expect_identical(as_cuda(copy), copy)

  inner <- function(v) base::pmax(v, 1)
  expect_true(is_cuda(copy(as_cuda(x))))
  expect_identical(to_host(copy(as_cuda(x))), pmax(x, 1))
  expect_true(is_cuda(as_cuda(pmax)(as_cuda(x), 0)))
})

test_that("recursion, `<<-`, and missing and lazy arguments work as in the original", {
  count <- 0
  lift <- function(v, n) {
    count <<- count + 1
    if (n == 0) pmax(v, 0) else lift(v, n - 1)
  }
  expect_true(is_cuda(as_cuda(lift)(as_cuda(x), 3)))
  expect_identical(count, 4)

  make <- function(unused) {
    function(v, low, high = stop("never")) {
      if (missing(low)) list(substitute(v), nargs(), match.call()) else if (low > 0) unused else v
    }
  }
  f <- make(stop("not needed"))
  copy <- as_cuda(f)
  expect_identical(copy(a + b), list(quote(a + b), 1L, quote(copy(v = a + b))))
  expect_identical(copy(x, 0), x)
  expect_error(copy(x, 1), "not needed")
  expect_invisible(as_cuda(function(v) invisible(v))(x))
  expect_identical(as_cuda(function(...) sum(...) + ..2)(1, 2), 5)
  expect_identical(as_cuda(function() parent.frame())(), environment())
  expect_identical(as_cuda(function(n) if (n < 2) 1 else n * Recall(n - 1))(4), 24)
})

test_that("generics reach their methods, which see the device versions", {
  clip <- function(v, ...) UseMethod("clip")
  clip.default <- function(v, ...) pmax(v, 0) # nolint: object_name_linter.
  clip.data.frame <- function(v, ...) lapply(v, function(one) clip(one)) # nolint
  clip.integer <- function(v, ...) list(NextMethod()) # nolint: object_name_linter.
  for (f in list(as_cuda(clip), as_cuda(function(v) clip(v)))) {
    expect_true(is_cuda(f(as_cuda(x))))
    expect_true(is_cuda(f(as_cuda(data.frame(a = x)))$a))
    expect_identical(to_host(f(as_cuda(data.frame(a = x)))), list(a = pmax(x, 0)))
    expect_identical(to_host(f(as_cuda(-1:1))), list(c(0, 0, 1)))
  }
  expect_identical(as_cuda(median)(as_cuda(x)), median(x))
  expect_identical(as_cuda(mean)(x = x), mean(x))
})

test_that("a copy can be a method, and a generic whose methods name their arguments otherwise", {
  total <- function(v, ...) UseMethod("total")
  total.default <- function(other, ...) pmax(other, 0) # nolint: object_name_linter.
  total.own <- as_cuda(function(v, ...) list(.Generic, NextMethod(), pmin(v, 0))) # nolint
  own <- structure(x, class = "own")
  expect_identical(total(own), list("total", pmax(own, 0), pmin(own, 0)))
  expect_identical(to_host(as_cuda(total)(as_cuda(x))), pmax(x, 0))
  expect_error((function(gone) as_cuda(function(a = 1) a)(gone))(), "missing")
})

test_that("inside a copy no vector has a mark, and its result has one if an argument had", {
  look <- as_cuda(function(v) list(is.vector(v), attributes(v * 2), v * 2))
  seen <- look(as_cuda(x))
  expect_identical(seen[1:2], list(TRUE, NULL))
  expect_s3_class(seen[[3]], "cuda_vector")
  withr::local_options(cur.threshold = 2)
  doubled <- look(c(1, 2))[[3]]
  expect_true(is_cuda(doubled) && is.null(attributes(doubled)))
})

test_that("R's functions that refuse a vector with a class take a device vector", {
  f <- function(v) {
    list(rle(v), embed(v, 2), toeplitz(v), writeBin(v, raw()), mahalanobis(v, 1:4, diag(4)))
  }
  expect_identical(to_host(as_cuda(f)(as_cuda(x))), f(x))
})

test_that("formulas and models work in a copy", {
  f <- function(d) {
    weights <- d$wt
    c(coef(lm(mpg ~ hp, d, weights = weights)), coef(glm(am ~ hp, binomial, d)))
  }
  expect_equal(as_cuda(f)(mtcars), f(mtcars))
})

test_that("dplyr works in a copy", {
  skip_if_not_installed("dplyr")
  withr::local_package("dplyr", warn.conflicts = FALSE)
  f <- function(d, least) {
    d %>%
      mutate(z = pmax(hp, least)) %>%
      dplyr::filter(z > least) %>%
      select(starts_with("c"), z) %>%
      group_by(cyl) %>%
      summarise(across(c(z, carb), max), n = n())
  }
  expect_identical(to_host(as_cuda(f)(as_cuda(mtcars), 100)), f(mtcars, 100))
})

test_that("a copy can be saved, and works in a session that has not loaded cur", {
  f <- local(envir = new.env(parent = globalenv()), {
    least <- 1
    inner <- function(v) base::pmax(v, least)
    function(v) inner(v)
  })
  copy <- as_cuda(f)
  copy(as_cuda(x))
  expect_lt(length(serialize(copy, NULL)), 1e6)
  seen <- callr::r(args = list(list(copy), x), function(saved, x) {
    plain <- saved[[1]](x)
    result <- saved[[1]](cur::as_cuda(x))
    list(plain, cur::is_cuda(result), cur::to_host(result))
  })
  expect_identical(seen, list(f(x), TRUE, f(x)))
})

with_versions <- function(code) {
  before <- use_cuda()
  withr::defer(use_cuda(before))
  code
}

test_that("use_cuda() attaches once, and detaches", {
  path <- search()
  expect_false(use_cuda())
  expect_true(use_cuda())
  expect_length(search(), length(path) + 1L)
  expect_true(is_cuda(eval(quote(pmax(v, 0)), list(v = as_cuda(x)), globalenv())))
  expect_true(use_cuda(FALSE))
  expect_identical(search(), path)
  expect_cur_error(use_cuda(NA), "argument", "TRUE or FALSE")
})

test_that("under use_cuda(), plain code gives the same values, warnings and errors", {
  programs <- alist(
    c(), c(a = 1, list(2), recursive = TRUE), c(factor("a"), factor("b")), c(x = 1, on = 2),
    c(on_device = 1, name = 2), class(1:2), class(quote(a)), class(x = sum),
    matrix(1:6, , 2), matrix(), matrix(1:5, 2), matrix(1, wrong = 2), matrix(nr = 2, nc = 1),
    (function(n) matrix(1:4, n))(), (function(w) weighted.mean(1:3, w))(), weighted.mean(x = 1:3),
    ifelse(TRUE, 1, stop("no")), ifelse(c(TRUE, TRUE), 1, stop("no")), ifelse(),
    ifelse(c(TRUE, FALSE), print(1), print(2)), ifelse(c(TRUE, FALSE), 1), max(),
    max(1, NA, na.rm = 1), rle(c(1, 1)), rle(list()), withVisible(writeBin(1, nullfile())),
    max("a", 1), range(c(1, Inf), finite = TRUE), sum("a"), any(), pmax(), pmin(1:3, 1:2),
    dnorm(), dnorm("a"), dnorm(1, sd = -1), dnorm(1, s = 2), qt(0.1, 3, ncp = 1), var(1:3, 3:1),
    (function(ncp) pt(1, 3, ncp))(), var("a"), sd(), cor(mtcars[1:2], method = "spearman"),
    rowSums(1:3), colMeans(mtcars), which.max(c(a = 1, b = 2)), 1 %in% NULL, drop(matrix(1)),
    identical(quote(a), quote(a)), identical(1), all.equal(1, 1.1), is.vector(1, "list"),
    outer(1:2, 1:2, "+"), outer(1:2, 1:2, function(a, b) 1), 1:2 %o% 1:2, sweep(diag(2), 1, 1:3),
    (function(own = function(a, b) a - b) outer(1:2, 1:2, "own"))(), apply(diag(2), 3, sum),
    (function(own = max) apply(diag(2), 1, "own"))(), apply(diag(2), 1, quantile, probs = 0.5),
    integrate(dnorm, 0, 1)$value, Vectorize(dnorm)(1:2), names(formals(dnorm)), names(formals(sd)),
    do.call(pmax, list(1:2, 2:1)), sapply(list(1, "a"), class), Reduce(c, 1:3), max.col(diag(2)),
    local({
      all.equal.own <- function(target, current, ...) "own" # nolint: object_name_linter.
      c.own <- function(...) "own" # nolint: object_name_linter.
      own <- structure(1, class = "own")
      list(all.equal(own, own), c(own, 1))
    })
  )
  for (code in programs) {
    expected <- outcome_with(code, list())
    expect_identical(with_versions(outcome_with(code, list())), expected, label = deparse1(code))
  }
})

test_that("under use_cuda(), a cuda_function translates, saves and exports as before", {
  f <- eval(quote(function(x) sum(ifelse(x > 0, dnorm(x), pmax(x, -1)))), globalenv())
  source <- kernel_source(cuda_function(f))
  folder <- withr::local_tempdir()
  saved <- with_versions({
    g <- cuda_function(f)
    expect_identical(kernel_source(g), source)
    expect_equal(g(x), f(x))
    expect_equal(cuda_function(as_cuda(f))(x), f(x))
    cuda_export(g, folder, x = x)
    expect_cur_error(cuda_function(get("dnorm", globalenv())), "argument", "Wrap it")
    serialize(g, NULL)
  })
  expect_gt(length(dir(folder)), 0)
  expect_lt(length(saved), 2 * length(serialize(cuda_function(f), NULL)))
  expect_equal(g(x), f(x))
  expect_equal(in_new_session(function(saved, x) unserialize(saved)(x), saved, x), f(x))
})

check_no_leaks()

test_that("arguments that do.call() has quoted stay on the device", {
  data <- lapply(long_vectors()[c("x", "y")], resident)
  withr::local_options(cur.fallback = "error")
  correlation <- function(x, y) cor(x, y)
  expect_equal(
    do.call(as_cuda(correlation), data, quote = TRUE), do.call(correlation, to_host(data)),
    tolerance = last_digits
  )
})
