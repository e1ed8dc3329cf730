# R's models, over rows for their compiled routines.

model_data <- function(n = 6000) {
  withr::with_seed(1, {
    d <- data.frame(u = rnorm(n), v = runif(n), g = factor(sample(letters[1:4], n, TRUE)))
    x <- cbind(one = 1, u = d$u, v = d$v)
    eta <- drop(x %*% c(0.2, 0.5, -0.4))
    d$y <- eta + rnorm(n)
    d$hit <- rbinom(n, 1, plogis(eta))
    d$count <- rpois(n, exp(eta))
    d$size <- rgamma(n, 5, 5 / exp(eta))
    d$w <- rexp(n)
    blobs <- normal_matrix(n, 3) + 4 * diag(3)[sample(3, n, TRUE), ]
    c(d[-3], list(host_d = d, x = x, blobs = `colnames<-`(blobs, c("a", "b", "c"))))
  })
}

test_that("least squares gives R's objects", {
  data <- model_data()
  expect_on_device(
    data,
    lm.fit(x, y), lm.fit(unname(x), cbind(y, size)), lm.fit(x, count, offset = v), lm.wfit(x, y, w),
    .lm.fit(x, y), lm.fit(x, matrix(y)),
    tolerance = 1e-10
  )
  expect_r_answer(
    data,
    lm.fit(cbind(x, again = u + v, w), y), lm.wfit(x, y, w * hit),
    fails(lm.fit(x, replace(y, 2, NA))), fails(lm.fit(cbind(x, u), y, singular.ok = FALSE)),
    fails(lm.fit(x, y[-1])),
    tolerance = 1e-10
  )
})

test_that("an exact fit has R's tests and warnings inside with_cuda()", {
  data <- model_data(12000)[c("u", "y")]
  data$level <- rep(5, 12000)
  expect_unchanged(
    coef(summary(lm(level ~ u))), coef(summary(lm(I(2 * u + 1) ~ u))),
    coef(summary(lm(cbind(y, level) ~ u))),
    data = data
  )
})

test_that("glm.fit() takes R's steps with each of its families", {
  data <- model_data(12000)
  fits <- alist(
    glm.fit(x, hit, family = binomial()), glm.fit(x, hit, family = binomial("probit")),
    glm.fit(x, hit, family = binomial("cloglog")), glm.fit(x, count, family = poisson()),
    glm.fit(x, size, family = Gamma("log")), glm.fit(x, size, family = inverse.gaussian("log")),
    glm.fit(x, count, offset = v, family = quasipoisson()), glm.fit(x, y, w),
    glm.fit(x, hit, w, family = quasibinomial())
  )
  withr::local_options(cur.fallback = "error")
  without_family <- function(fit) bquote(`[[<-`(.(fit), "family", NULL))
  expect_each_r_answer(lapply(fits, without_family), data, 1e-9)
})

test_that("lm() and glm() give what R's summaries and predictions take", {
  data <- list(d = model_data()$host_d)
  data$d$u[c(5, 80)] <- NA
  expect_unchanged(
    unclass(lm(y ~ u * g + poly(v, 2), d))[1:10], coef(summary(lm(y ~ ., d, weights = w))),
    anova(lm(y ~ u + g, d)), predict(lm(y ~ u + v, d), d[1:4, ], interval = "prediction"),
    hatvalues(lm(y ~ u + g, d)), coef(lm(cbind(y, size) ~ u + I(2 * u) + g, d)),
    coef(summary(glm(hit ~ u + g, binomial, d))), confint(lm(y ~ 0 + g, d)),
    residuals(glm(cbind(count, 3) ~ u + offset(v), binomial, d, subset = v > 0.1)),
    anova(glm(count ~ u + v, poisson, d))$Deviance, summary(aov(y ~ g + u, d)),
    glm(hit / 2 ~ u, binomial, d)$aic, coef(glm(I(u > 0) ~ u, binomial, d)) > 0,
    data = data, tolerance = 1e-8, threshold = 1000
  )
  withr::local_options(cur.threshold = 1000)
  launched <- cuda_profile(with_cuda(glm(hit ~ u + g, binomial, data$d)))$name
  expect_true("divide_by_triangle" %in% launched)
})

test_that("a model's matrix is R's, and is made on the device", {
  d <- model_data()$host_d
  d <- cbind(d, o = ordered(d$count %% 3), flag = d$u > 0, day = as.Date("2020-01-01") + d$count)
  d$text <- c("p", "q")[1 + d$hit]
  d$m <- cbind(d$u, d$w)
  d$g[7] <- d$v[9] <- NA
  withr::local_options(cur.threshold = 1000, na.action = "na.pass")
  formulas <- c(
    ~u, y ~ u * g * o, ~ 0 + u + g + o, ~ 0 + u:g, ~ g:o, ~ 0 + u + g:flag,
    ~ poly(u, 2, raw = TRUE):m + day, ~ text / count + I(v^2) + offset(w), ~ C(g, sum) + g:v - 1,
    y ~ .
  )
  for (formula in formulas) {
    made <- with_cuda(model.matrix(formula, d))
    expect_true(is_cuda(made), label = deparse1(formula))
    expect_identical(made, model.matrix(formula, d))
  }
  expect_unchanged(
    model.matrix(~1, d), model.matrix(y ~ y + u, d), model.matrix(~ I(u * 1i), d),
    model.matrix(~g, `rownames<-`(d, paste0("r", 1:6000)), list(g = "contr.helmert")),
    data = list(d = d), threshold = 1000
  )
})

test_that("the names of the effects are R's, however they are used", {
  expect_unchanged(
    data = model_data()[c("x", "y")], tolerance = 1e-10, threshold = 1000,
    unique(names(lm.fit(x, y)$effects)), unserialize(serialize(lm.fit(x, y)$effects, NULL)),
    {
      labels <- first <- names(lm.fit(x, y)$effects)
      labels[c(2, 900)] <- c("a", NA)
      list(labels, first, order(first), paste(first, collapse = ""))
    }
  )
})

test_that("the logit's ends are R's", {
  data <- list(eta = c(a = -Inf, -31, -30, 0, 30, 31, 800, NA, seq(-40, 40, length.out = 12000)))
  expect_on_device(
    data, binomial()$linkinv(eta), binomial()$mu.eta(eta), binomial()$linkfun(plogis(eta[-8] / 9)),
    binomial()$dev.resids(eta * 0 + (eta > 1), plogis(eta / 9), 2),
    tolerance = last_digits
  )
  expect_r_answer(data, fails(binomial()$linkfun(eta)))
})

test_that("principal components, weighted covariances and scaling are R's", {
  data <- model_data()
  expect_on_device(
    data,
    prcomp(blobs), prcomp(blobs, scale. = TRUE, rank. = 2), predict(prcomp(blobs), blobs),
    summary(prcomp(blobs, center = FALSE))$importance, cov.wt(blobs, w, cor = TRUE),
    mahalanobis(blobs, colMeans(blobs), cov(blobs)), abs(cmdscale(dist(blobs[1:200, ]), 3)),
    tolerance = 1e-9
  )
  expect_gains(
    prcomp(blobs)$rotation, cov.wt(blobs)$cov, data = data, tolerance = 1e-9, threshold = 1000
  )
})

test_that("a constant column is scaled and correlated as in R", {
  withr::local_seed(1)
  v <- rnorm(12000)
  expect_unchanged(
    scale(cbind(v, 0.1)), prcomp(cbind(v, 0.1), scale. = TRUE)$sdev, scale(cbind(v, 1 / 3, 2)),
    acf(0 * v + 0.1, plot = FALSE), acf(ts(cbind(v, 1 / 3)), plot = FALSE)$acf,
    acf(c(0 * v + 0.1, 0.1 + 1e-16), 2, plot = FALSE)$acf,
    acf(data.frame(v, 0.1), 3, plot = FALSE)$acf, ccf(v, rep(0.1, 12000), plot = FALSE)$acf,
    data = list(v = v), tolerance = 1e-9, threshold = 1000
  )
  expect_gains(sum(is.nan(scale(cbind(v, 2)))), data = list(v = v), threshold = 1000)
})

test_that("Lloyd's algorithm takes R's steps", {
  data <- model_data()
  data$grid <- round(data$blobs)
  expect_on_device(
    data,
    kmeans(blobs, blobs[1:3, ], 100, algorithm = "Lloyd"),
    kmeans(blobs, blobs[1:11, ], 3, algorithm = "F"),
    kmeans(grid, matrix(c(0:3, 3:0, 1, 1, 2, 2), 4), 50, algorithm = "Lloyd"),
    tolerance = 1e-10
  )
  expect_r_answer(
    data,
    kmeans(blobs, rbind(blobs[1:2, ], 100), algorithm = "Lloyd"), kmeans(blobs, blobs[1:3, ]),
    fails(kmeans(replace(blobs, 1, NA), blobs[2:3, ], algorithm = "Lloyd")),
    tolerance = 1e-10
  )
  expect_unchanged(
    kmeans(blobs, 3, 50, 2, "Lloyd"), data = data, tolerance = 1e-10, threshold = 1000
  )
})

test_that("each version that runs R's function gives its answer, on plain and device vectors", {
  calls <- expression(
    filter(v, rep(1, 3)), filter(v, 0.5, "r"), (function(s) filter(v, 1, init = s))(),
    convolve(v, v), acf(v, plot = FALSE)$acf, svd(x)$d, qr.solve(x, v), qr.coef(qr(x), v),
    qr.fitted(qr(x), v), qr.resid(qr(x), v), qr.qy(qr(x), v), qr.qty(qr(x), v), qr.Q(qr(x)),
    qr.R(qr(x)), lm.fit(x, v)$residuals, lm.wfit(x, v, abs(v))$residuals, glm.fit(x, v)$deviance,
    cov.wt(x), cov2cor(cov(x)), mahalanobis(x, 1:2, diag(2)), abs(cmdscale(dist(x[1:30, ]))),
    kmeans(x, x[1:2, ], algorithm = "Lloyd")$size
  )
  data <- list(x = cbind(sin(1:6000), cos(1:6000 / 7)), v = sin(1:6000 / 3))
  run <- function(data) suppressWarnings(lapply(calls, eval, data, globalenv()))
  expected <- run(data)
  withr::defer(use_cuda(FALSE))
  use_cuda()
  expect_identical(run(data), expected)
  expect_equal(to_host(run(as_cuda(data))), expected, tolerance = 1e-9)
})

test_that("the versions run R's functions, with the user's call", {
  withr::defer(use_cuda(FALSE))
  use_cuda()
  data <- model_data()
  home <- list2env(c(data, list(far = resident(data$x))), parent = globalenv())
  withr::local_options(cur.fallback = "error")
  expect_true(is_cuda(evalq(lm.fit(far, y)$residuals, home)))
  expect_true(is_cuda(evalq(qr.Q(qr(far)), home)))
  expect_true(is_cuda(evalq(as.matrix(dist(far[1:200, ])), home)))
  expect_identical(
    evalq(dist(x[1:3, ]), home), evalq(stats::dist(x[1:3, ]), home), ignore_attr = "call"
  )
  expect_identical(attr(evalq(dist(x[1:3, ]), home), "call"), quote(dist(x = x[1:3, ])))
  expect_identical(evalq(acf(y, plot = FALSE), home), evalq(stats::acf(y, plot = FALSE), home))
  expect_false(is_cuda(evalq(lm.fit(x, y)$residuals, home)))
})

test_that("a version does not hide another package's function of that name", {
  attach(list(filter = function(.data, ...) "theirs"), name = "other", warn.conflicts = FALSE)
  withr::defer(detach("other"))
  withr::defer(use_cuda(FALSE))
  use_cuda()
  expect_identical(evalq(filter(1, misspelt > 2, .by = g), globalenv()), "theirs")
})
