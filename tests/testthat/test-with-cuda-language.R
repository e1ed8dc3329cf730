# What code can see of itself is the same inside with_cuda().
# nolint start: object_name_linter, brace_linter, semicolon_linter, cyclocomp_linter.

data <- long_vectors()

test_that("values, visibility and assignments are R's, and nothing has a mark", {
  expect_unchanged(
    data = data,
    NULL, x, (m * 2)[], y <- x * 2, (y <- x * 2), invisible(x + 1), {}, if (x[1] > 99) 1,
    for (i in 1:2) i, (function(v) return(invisible(sum(v))))(x),
    switch("b", a = 1, b = , c = invisible(x * 2)),
    list(attributes(x * 2), attributes(m * 2), is.vector(x + 1), is.object(k + 1L), class(m > 0)),
    { a <- b <- x * 2; a[1] <- 0; list(a[1:2], b[1:2]) }, { f <- function() x <<- -x; f() },
    x + { x <- 2; 1 }, { x[{ x <- y; 1 }] <- 0; x }, TRUE && any(x > 0), NA || all(x > 0),
    { l <- list(a = list(b = x)); l$a$b[flag] <- 0; names(l)[1] <- "z"; l }, base::sum(x * 2),
    list(f = exp)$f(x), do.call("+", list(x, 1)), do.call(cbind, list(a = x, quote(y)))
  )
  withr::local_options(cur.threshold = 100)
  x <- data$x
  expect_true(is_cuda(with_cuda(with_cuda(x * 2) + 1)))
  expect_true((function(...) with_cuda(...))(is_cuda(x * 2)))
})

test_that("a function sees its call, its arguments, its caller and itself", {
  expect_unchanged(
    data = data,
    {
      f <- function(a, b = a * 2, ...) {
        list(
          substitute(a), substitute(b), missing(b), nargs(), match.call(), sys.call(), sum(b),
          substitute(list(...)), ...length(), identical(parent.frame(), home), ls()
        )
      }
      home <- environment()
      list(f(x * 2 + 1), f(x, y - 1, z = stop("never"), 3), (function(...) f(...))(k + 1L))
    },
    {
      f <- function(a, b = a + 1) list(sum(a), body(sys.function()), formals(sys.function()))
      f(x)
    },
    { f <- function(a, how = c("one", "two")) list(sum(a), match.arg(how)); f(x, "tw") },
    { f <- function(a, i) a[i]; g <- function(j) f(m, j); dim(g()) },
    { f <- function(a) { on.exit(cat("left\n")); sum(a) }; f({ cat("given\n"); x * 2 }) },
    { f <- function(n) if (n == 0) sum(x) else Recall(n - 1); f(3) },
    colnames(cbind(x, x * 2, twice = x * 2)), names(dimnames(table(k, flag))),
    t.test(x + 1)$data.name, hist(x * 2, plot = FALSE)$xname, names(data.frame(x * 2)),
    coef(lm(exp(x) ~ I(u^2)))
  )
})

test_that("arguments that draw are evaluated in R's order", {
  expect_unchanged(
    tapply(runif(500), sample(3, 500, TRUE), mean), var(runif(500), matrix(runif(1000), 500)),
    findInterval(runif(500), sort(runif(200))), pmax(runif(500), runif(500)),
    seq(0, runif(1), length.out = sample(200:300, 1)),
    outer(runif(20), runif(20), c(`+`, `-`)[[sample(2, 1)]]),
    ifelse(runif(500) > 2, stop("not taken"), runif(500)), ifelse(rep(NA, 500), 1, 2)
  )
})

test_that("errors and warnings have R's text and call, and reach R's handlers", {
  expect_unchanged(
    data = data,
    sum(x + "a"), x * 2 + 1:7, log(x - 1), sqrt(x), k * .Machine$integer.max, as.integer(y * 1e10),
    dnorm(x, sd = x), m[1e6, x[1] * 0 + 1], (x * 2)[[1e6]], m %*% (m * 2), x[flag] <- 1:7,
    if (sum(holes) > 0) 1, while (sum(holes) > 0) 1, for (i in sum) 1, misspelt(x), x + misspelt,
    rep(x * 2, -1), round(x * 2, "a"), max(x[x > 99]), stopifnot(all(x * 2 > 0)),
    c(x + 1)[[1]](2 * x),
    { f <- function(a) stop("no: ", length(a)); f(x * 2) },
    { z <- suppressWarnings(log(x)); sum(z) }, tryCatch(log(x), warning = conditionCall),
    { z <- log(x); tryCatch(sum(z), warning = stop) },
    withCallingHandlers(sqrt(x)[1], warning = function(w) cat("heard\n")), sum(log(x), log(-y))
  )
})

test_that("arguments mean what they do in R, by name, by place and when missing", {
  expect_unchanged(
    data = data,
    log(base = 2, y), log(b = 2, x = y), log(2, x = y), round(digits = 1, y), round(1, x = y),
    rep(times = 2, x = y), sum(na.rm = TRUE, holes), any(y), all(flag, y), apply(s, 1, any),
    dpois(y, 1), choose(5, y), pbeta(c(u, 1), 0, 0), pbeta(c(u, 1), Inf, 2),
    (function(mu) rnorm(500, mu))(),
    (function(w) mean(y, trim = w))(), (function(b) sum(y, na.rm = b))(),
    (function(r) matrix(y, r, ncol = 4))(), (function(w) weighted.mean(y, w))(),
    (function(e) rep(y, each = e))(), (m * 2)[c(1, Inf), flag[1:3]], !`names<-`(s, seq_along(s))
  )
})

test_that("loops go on where they were when R's byte code takes them over", {
  expect_unchanged(
    data = data,
    { x <- x * 2; for (i in 2:length(x)) x[i] <- x[i - 1] / 2 + x[i]; i },
    { s <- 0; for (i in 5000:1) { if (i %% 2 == 0) next; if (i < 10) break; s <- s + i } },
    { s <- 0; for (v in x * 2) s <- s + v }, { s <- NULL; for (v in gl(2, 3000)) s <- v },
    { s <- 0; for (v in as.double(1:5000)) s <- v }, { i <- 0; while ((i <- i + 1) < 5000) next },
    { i <- 0; repeat if ((i <- i + 1) > 5000) break },
    { f <- function() { for (i in 1:5000) if (i == 4000) return(invisible(i)); 0 }; f() },
    { for (i in 1:5000) tryCatch(if (i < 4000) next else break); i },
    { f <- function(k) if (k < 2) k else f(k - 1) + f(k - 2); f(16) },
    sum(sapply(1:5000, function(i) i * 2)), Reduce(function(a, b) a + b, 1:5000)
  )
})

test_that("it reaches functions that are called, passed on, dispatched to and evaluated", {
  expect_gains(
    data = data,
    { f <- function(v, centre = mean(v * 2)) centre; f(x) }, sapply(1:2, function(p) sum(x * p)),
    vapply(list(x, y), sum, 0), Map(function(a, b) sum(a * b), list(x), 2),
    sum(Reduce("+", list(x, y))), optimize(function(p) sum((x - p)^2), c(-1, 1), tol = 0.1)$minimum,
    replicate(2, sum(runif(12000))),
    optim(0, function(p) sum((x - p)^2), method = "BFGS")$convergence, local(sum(x * 2)),
    with(list(v = x), sum(v * 2)), eval(quote(sum(x * 2))),
    do.call(function(v) sum(v * 2), list(x)),
    source(exprs = expression(sum(x * 2)), local = TRUE)$value, tryCatch(sum(x * 2)), IQR(x),
    {
      g <- function(o) UseMethod("g")
      g.own <- function(o) sum(o$v * 2)
      g(structure(list(v = x), class = "own"))
    },
    { Ops.own <- function(a, b) sum(a$v * b); structure(list(v = x), class = "own") * 2 },
    { for (size in c(1, 2, 12000)) { for (i in 1:2000) i; s <- sum(runif(size)) } },
    tolerance = 1e-8
  )
})

test_that("the user's own methods and functions prevail", {
  expect_unchanged(
    data = data,
    { mean.numeric <- function(x, ...) "own"; mean(x * 2) }, { sum <- function(...) "own"; sum(x) },
    { `+` <- `-`; x + 1 },
    { `[.lazy` <- function(x, i) substitute(i); structure(x, class = "lazy")[a + b] },
    {
      g <- function(o) UseMethod("g")
      g.a <- function(o) c(1, NextMethod())
      g.default <- function(o) sum(o)
      list(g(structure(x, class = "a")), ls())
    },
    {
      n <- 0
      makeActiveBinding("live", function() n <<- n + 1, environment())
      sum(x) + live + 0
      rm(live)
    },
    ts(x) * 2, .Date(k * 1) + 1, factor(k)[flag], data.frame(x, k)[x > 0, ]
  )
})

test_that("use_cuda() puts no mark on the work of a run, or on what it leaves", {
  withr::local_options(cur.threshold = 100)
  before <- use_cuda()
  withr::defer(use_cuda(before))
  results <- eval(enclos = globalenv(), envir = data["s"], quote({
    product <- cur::with_cuda(s %*% t(s))
    list(product, s %*% t(s), pmax(s, 0), ifelse(cur::with_cuda(s > 0), s, 0), rowSums(s))
  }))
  expect_true(is_cuda(results[[1]]))
  expect_false(any(vapply(results, is.object, NA)))
})

test_that("an argument that is saved before it is evaluated needs no cur", {
  withr::local_options(cur.threshold = 100)
  made <- eval(quote(cur::with_cuda((function(a) function() a)(sum(1:200 * 2)))), globalenv())
  seen <- callr::r(function(f) list(f[[1]](), isNamespaceLoaded("cur")), list(list(made)))
  expect_identical(seen, list(40200, FALSE))
  expect_identical(made(), 40200)
})

test_that("a delayed function is not evaluated before R would", {
  said <- in_new_session(function() {
    options(cur.threshold = 100)
    delayedAssign("twice", stop("too soon"), globalenv(), globalenv())
    eval(quote(cur::with_cuda((function(a, b) sum(a))(1:200 * 2, twice(1)))), globalenv())
  })
  expect_identical(said, 40200)
})

test_that("generics dispatch while R's profiler runs", {
  utils::Rprof(withr::local_tempfile())
  withr::defer(utils::Rprof(NULL))
  expect_unchanged(data = long_vectors(), local({
    size <- function(o, ...) {
      stopifnot(!is.null(o))
      UseMethod("size")
    }
    size.default <- function(o, ...) sum(abs(o))
    counts <- hist(x, plot = FALSE)$counts
    size.wrapped <- function(o, ...) NextMethod("size", extra = x)
    list(
      size(structure(1, class = "wrapped")), size(x), sort(letters), rev(x)[1:2], median(x),
      head(sort(x)), counts
    )
  }))
})

test_that("frequent garbage collections change nothing", {
  same <- in_new_session(function() {
    options(cur.threshold = 4)
    g <- function(o, ...) UseMethod("g")
    g.default <- function(o, by = o * 2, ...) sum(ifelse(o > 2, by, 0), ...)
    f <- function(x) {
      x[2:3] <- -x[1:2]
      for (i in 1:2) x <- c(x, g(x, na.rm = TRUE))
      list(do.call(rbind, lapply(1:2, function(k) rep(x, 2) * k)), switch("a", a = (x)[-1]))
    }
    expected <- f(c(1, 2, 3, 4))
    with_cuda(f(c(1, 2, 3, 4)))
    compiler::enableJIT(0)
    gctorture2(step = 40)
    actual <- with_cuda(f(c(1, 2, 3, 4)))
    gctorture(FALSE)
    identical(actual, expected)
  })
  expect_true(same)
})
# nolint end

check_no_leaks()
