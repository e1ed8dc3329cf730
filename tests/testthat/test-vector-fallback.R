data <- sample_data(40)

test_that("models and tests give R's answer", {
  expect_same_as_plain(
    data,
    coef(lm(y ~ x + f)), coef(glm(flag ~ x, family = binomial)), predict(lm(u ~ v + kind, frame)),
    anova(lm(y ~ f))$F, t.test(x, y)$statistic, wilcox.test(x, y)$p.value, cor.test(x, y)$estimate,
    density(x)$y, hist(x, plot = FALSE)$counts, knots(ecdf(x)), approx(x, y, 0),
    lowess(x, y), diffinv(k), barplot(named, plot = FALSE),
    spline(x, y, 5), kmeans(m, 2)$cluster, prcomp(m)$sdev, as.vector(dist(m)), fft(x),
    runmed(x, 5), stats::filter(x, c(0.5, 0.5)), acf(x, plot = FALSE)$acf, fivenum(x), IQR(x),
    mad(x), median(holes, na.rm = TRUE), quantile(k), summary(f), summary(day),
    summary(flag), summary(m), boxplot.stats(x), model.matrix(~ x + f + flag), poly(x, 2), ts(x)
  )
})

test_that("sorting, matching and grouping give R's answer", {
  expect_same_as_plain(
    data,
    table(g, f), table(flag), factor(k), as.factor(g), order(k, x), order(f, -x), sort(holes),
    sort(f), sort(day), rank(k), match(k, g), k %in% g, unique(k), unique(f), unique(m),
    duplicated(k), cut(x, 3), findInterval(x, -1:1), tabulate(g), which(flag),
    split(x, f), unsplit(split(x, g), g), tapply(x, f, mean), ave(x, g), rowsum(x, g),
    aggregate(u ~ w, frame, median), merge(frame[1:3], data.frame(w = 1:2, z = 3:4)),
    xtabs(u ~ w + kind, frame)[, 1], interaction(f, g), droplevels(f), relevel(f, "b"),
    setdiff(k, g), union(k, g), intersect(k, g), sample(x), complete.cases(frame), na.omit(holes)
  )
})

test_that("text and files are as R writes them", {
  expect_same_as_plain(
    data,
    sprintf("%d: %.2f %s", k, x, flag), sprintf("%s", x), format(x, digits = 3), format(day),
    format(m), formatC(x, format = "e"), prettyNum(k), paste(k, f, day), toString(k),
    as.character(f), nchar(k), print(x), print(named), print(m), print(f), print(day), str(x),
    str(m), str(f), str(day), cat(x, k, flag), write.csv(frame), write.table(m), write(x, ""),
    strtoi(g), rep("a", g[1]), strrep("a", g), substring("abcd", g), letters[g],
    unserialize(serialize(x, NULL)), weekdays(day), as.POSIXlt(day)$mday
  )
})

test_that("control flow, lists and matrices are as in R", {
  expect_same_as_plain(
    data,
    for (v in k) cat(v), if (flag[1]) 1 else 2, switch(g[1], "a", "b", "c", "d"), seq(g[1], 9),
    seq(0, 1, length.out = g[1]), seq_len(g[1]), seq_along(x), seq(x), g[1]:g[2], numeric(g[1]),
    sapply(named, sqrt), vapply(k, abs, 0L), mapply(max, x, y), Reduce(`+`, k),
    Filter(function(v) v > 0, k), as.list(named), unlist(list(x, k)), append(x, 1, 2),
    m %*% s, x %*% y, crossprod(m), solve(s), det(s), diag(s), chol(crossprod(m)), svd(m)$d,
    eigen(s)$values, qr.solve(s, 1:4), kronecker(s, s), aperm(m), array(x, c(2, 4, 5)),
    matrix(x, 4), lower.tri(s), apply(m, 2, median), ifelse(flag, x, y), pmin(x, y), dnorm(x),
    rowSums(m), var(m), outer(named, named), complex(real = x, imaginary = y), as.complex(x),
    x * 1i, as.raw(g), is.numeric(x), is.numeric(f), is.matrix(m), mode(k), all.equal(x, y),
    as.data.frame(m), data.frame(x, k, f, day, flag), as.matrix(frame[1:3]), data.matrix(frame),
    as.Date(k, origin = "2020-01-01"), diff(day), as.POSIXct(k, "UTC", origin = "2020-01-01")
  )
})

test_that("an operator takes a device vector beside an object with a method of its own", {
  skip_if(getRversion() < "4.3", "R uses neither operand's method")
  expect_same_as_plain(
    data,
    as.Date("2020-01-01") + k, k + as.Date("2020-01-01"), day + k, day - as.Date("2020-01-01"),
    day - day, as.Date("2020-02-01") > k, data.frame(a = 1:3) * named, named * data.frame(a = 1:3),
    frame[1:2] * x, frame[1:2] / frame[2:1], as.difftime(1, units = "mins") * x, ts(1:3) + named,
    as.POSIXct("2020-01-01", "UTC") - x, factor(1) == g, f == factor("a", letters[1:3]), f + k
  )
})

test_that("long vectors, which are read a part at a time, give R's answer", {
  expect_same_as_plain(
    sample_data(12000),
    sprintf("%d %.3f", k, x), format(x), paste(k), order(x), match(k, g), table(g), str(x),
    sum(vapply(x, identity, 0)), for (v in k) if (v == 9L) cat("."), which(flag), letters[g],
    coef(lm(y ~ x)), unserialize(serialize(x, NULL)), x[[11999]], nchar(k)
  )
})

test_that("a kernel that is first compiled in the middle of R's formatting does not disturb it", {
  seen <- in_new_session(env = c(CUR_CACHE_DIR = withr::local_tempdir()), function() {
    x <- as_cuda(c(1.25, 1000.5))
    list(
      sprintf("a %s b %.1f c", "text", unclass(x + x)),
      format.default(unclass(x * x), nsmall = 5), format.default(unclass(x / 7), digits = 3),
      utils::capture.output(print(list(unclass(x / x), pi), digits = 3)),
      deparse(unclass(sqrt(x))), utils::capture.output(write.csv(matrix(1, 1, 2) / x))
    )
  })
  x <- c(1.25, 1000.5)
  expect_identical(seen, list(
    sprintf("a %s b %.1f c", "text", x + x), format(x * x, nsmall = 5), format(x / 7, digits = 3),
    utils::capture.output(print(list(x / x, pi), digits = 3)),
    deparse(sqrt(x)), utils::capture.output(write.csv(matrix(1, 1, 2) / x))
  ))
})

test_that("numbers that R turns into text keep 15 digits, however they are fetched", {
  as_text <- function(move = identity) {
    long <- function() move(rep(123456789.5, 20000))
    short <- move(c(pi, 1 / 3))
    list(
      c(long(), "a"), c("a", long()), `[<-`(long(), 1, "a"), unlist(list(long(), "a")),
      nchar(long()), deparse(unclass(long())), c(short * 2, "a"), c("a", short - 1),
      `storage.mode<-`(unclass(short + 1), "character"),
      utils::capture.output(cat(short / 7, short))
    )
  }
  environment(as_text) <- globalenv()
  for (policy in c("allow", "message")) {
    settings <- c(CUR_CACHE_DIR = withr::local_tempdir(), CUR_FALLBACK = policy)
    seen <- in_new_session(function(f) to_host(f(as_cuda)), as_text, env = settings)
    expect_identical(seen, as_text())
  }
})

test_that("R's methods for arrays go by the true dimensions, however those were changed", {
  reshaped <- function(move = identity) {
    flat <- base::drop(move(matrix(as.double(1:20), 20)))
    grid <- structure(move(1:24), dim = c(8L, 3L))
    square <- structure(move(c(2, 1, 1, 2)), dim = c(2L, 2L))
    list(
      head(flat), tail(flat, 2), data.frame(fit = flat), as.data.frame(flat),
      subset(flat, flat > 9), head(grid, 2), tail(grid, 2), data.frame(grid),
      subset(grid, grid[, 1] > 4, select = 2:3), isSymmetric(square), det(square),
      graphics::boxplot(grid, plot = FALSE)$n
    )
  }
  expect_identical(to_host(reshaped(as_cuda)), reshaped())
})

long <- function() as_cuda(rep(c(1, 5, 3), 10000))

test_that("a fallback is silent, a message or an error, which name the call and the bytes", {
  expect_silent(runmed(long(), 5))

  withr::local_options(cur.fallback = "message")
  x <- long()
  expect_message(
    rank(x, ties.method = "random"), "`rank\\(x, .* 240,000 bytes", class = "cur_message"
  )
  # What C code downloads is told at cur's next call.
  x <- long()
  expect_silent(runmed(x, 5))
  expect_message(sum(x), "`runmed\\(x, 5\\)`.* 240,000 bytes", class = "cur_message")
  x <- long()
  text <- sprintf("<%s|%.0f>", "a", x)
  expect_message(to_host(x), "sprintf")
  expect_identical(text[1:2], c("<a|1>", "<a|5>"))

  withr::local_options(cur.fallback = "error")
  x <- long()
  error <- expect_cur_error(
    besselI(x, 0), "unsupported", "`besselI\\(x, 0\\)`.* 240,000 bytes.*to_host"
  )
  expect_identical(error$bytes, 240000)
  expect_cur_error(format(x), "unsupported", "`format\\(x\\)`")
  expect_cur_error(print(sum(runmed(x, 5))), "unsupported", "`runmed\\(x, 5\\)`")
  expect_cur_error(cumprod(x * 1i), "unsupported", "complex numbers")
  expect_cur_error(for (v in x) NULL, "unsupported", "240,000 bytes")
  expect_identical(sum(x), 90000)
})

test_that("a message that is still waiting comes at the prompt", {
  run <- run_script(quote({
    options(cur.fallback = "message")
    fft(as_cuda(numeric(20000)))
  }))
  expect_match(run$stderr, "`fft(as_cuda(numeric(20000)))` downloads 160,000 bytes", fixed = TRUE)
})

test_that("a fallback names the user's call, the reason and a remedy, and nothing of cur's", {
  withr::local_options(cur.fallback = "error")
  said <- function(code, wrap = as_cuda) {
    f <- wrap(function_with_body(substitute(code), "x"))
    conditionMessage(expect_cur_error(f(long()), "unsupported"))
  }
  texts <- c(
    "`rank(x, ties.method = \"random\")` downloads 240,000 bytes to run in R, because it breaks" =
      said(rank(x, ties.method = "random")),
    "`x + 1:7` downloads 240,000 bytes to run in R, because the longer length" =
      said(suppressWarnings(x + 1:7)),
    "because cur does not know the argument `partial`" = said(sort(x, partial = 2)),
    "`max(..., \"a\"" = said(max(x, "a"), identity),
    "An assignment with `[<-` downloads 240,000 bytes to run in R, because it lengthens" =
      said(x[30001] <- 1, identity),
    "`x[30001] <- 1` downloads 240,000 bytes to run in R, because it" = said(x[30001] <- 1),
    "`as.raw(x)` downloads" = said(as.raw(x)),
    "`apply(matrix(x, 3), 1, rev)` downloads" = said(apply(matrix(x, 3), 1, rev)),
    "`lm(x ~ 1)` downloads" = said(lm(x ~ 1)),
    "because it looks for no method. For its device version, call use_cuda()" =
      said(dnorm(x), identity)
  )
  for (start in names(texts)) expect_match(texts[[start]], start, fixed = TRUE)
  expect_match(texts, "to_host\\(\\)|use_cuda\\(\\)")
  expect_no_match(texts, "cuda_vector|_method|NextMethod|call_with|values|xtfrm")
})

test_that("to_host(), printing and reading a few elements are not fallbacks", {
  withr::local_options(cur.fallback = "error", max.print = 20)
  expect_identical(to_host(long()), rep(c(1, 5, 3), 10000))
  expect_output(print(long()), "1 5 3")
  expect_identical(long()[[29999]], 5)
  expect_identical(paste(long()[1:10000])[1:2], c("1", "5"))
  expect_output(print(as_cuda(data.frame(a = long()))), "omitted 29980 rows")
  expect_output(print(as_cuda(factor(rep(c("a", "b"), 10000)))), "Levels: a b")
  expect_output(print(as_cuda(as.Date("2020-01-01") + 1:20000)), "2020-01-02")
})

test_that("the policy comes from the option or the variable, and is in the report", {
  withr::local_envvar(CUR_FALLBACK = "error")
  expect_cur_error(fft(long()), "unsupported")
  withr::local_options(cur.fallback = "sometimes")
  expect_cur_error(fft(long()), "argument", '"allow", "message" or "error"')
  expect_identical(
    cuda_sitrep()$settings[c("cur.fallback", "CUR_FALLBACK")],
    list(cur.fallback = "sometimes", CUR_FALLBACK = "error")
  )
})

test_that("what R writes into a vector's host copy is seen on the device, and by no other", {
  x <- unclass(as_cuda(c(1, 2, 3)))
  before <- x
  x[2] <- 20
  expect_identical(sum(as_cuda(x)), 24)
  x[3] <- 30
  expect_identical(sum(as_cuda(x)), 51)
  expect_identical(sum(as_cuda(before)), 6)
})

check_no_leaks()
