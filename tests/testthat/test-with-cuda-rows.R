# The ways in which people write, inside with_cuda().
# nolint start: brace_linter, semicolon_linter.

data <- c(long_vectors(), list(n = long_length))
data$wide <- matrix(data$u, 40)

moved_up <- function(code) {
  withr::local_options(cur.threshold = 100)
  profile <- cuda_profile(code)
  sum(profile$bytes[profile$kind == "h2d"])
}

test_that("long vectors are made on the device", {
  makers <- alist(
    1:n * 2, seq(0, 1, length.out = n), seq(1, 2, by = 1 / n), seq(2L, 2L * n, by = 2L),
    rep(c(a = 1, b = 2), n), rep(1:3, each = n), rep_len(TRUE, n), rep.int(2, n), numeric(n),
    integer(n), logical(n), vector("double", n), matrix(NA, n, 2), matrix(1:2, 200, 200, TRUE),
    array(0.5, c(30, 30, 30)), diag(200), diag(2L, 150, 200), diag(c(1, NA, 3:200)),
    outer(1:200, 1:200), outer(1:200, 1:200, function(a, b) a - b)
  )
  expect_runs(makers, data, 0, NULL, 100)
  for (code in makers) {
    bytes <- moved_up(made <- cuda_eval(eval(call("with_cuda", code), data)))
    expect_true(is_cuda(made) && bytes < 4000, label = deparse1(code))
  }
  expect_unchanged(
    vector("list", 500), numeric(500.5), numeric(-500), rep("a", 500), matrix(1:7, 30, 30),
    diag(c(a = 1, b = 2), 200), diag(diag(200)), seq(500, 1, by = 1), matrix(nrow = 30, ncol = 30)
  )
})

test_that("a plain operand is uploaded once, wherever it is held", {
  x <- data$x + 0
  frame <- data.frame(y = data$y)
  twice <- function(v) sum(v * 2) + sum(v * 2)
  expect_equal(moved_up(with_cuda(for (i in 1:3) twice(x) + twice(frame$y))), 16 * long_length)
  expect_identical(list(x, frame), list(data$x, data.frame(y = data$y)))
  # It still has its own copy to give, and to keep apart.
  alias <- x
  x[1] <- 99
  expect_identical(alias, data$x)
  withr::local_options(cur.threshold = 100)
  expect_equal(with_cuda(sum(x)), sum(data$x[-1]) + 99)
})

test_that("what C code writes into a variable after its upload is seen", {
  skip_if_not_installed("data.table")
  withr::local_options(cur.threshold = 100)
  table <- data.table::data.table(a = rep(1, 500))
  with_cuda(sum(table$a))
  data.table::set(table, 1L, "a", 2)
  expect_identical(with_cuda(sum(table$a)), 501)
  b <- rep(1, 500)
  with_cuda(sum(b))
  data.table::setnafill(list(b), fill = 0)
  expect_identical(with_cuda(sum(b)), 500)
})

test_that("assigning a device value moves the vector", {
  expect_gains(
    data = data,
    { x[flag] <- y[flag] * 2; s <- sum(x); rm(x) }, { m[, "b"] <- y * 2; s <- colSums(m); rm(m) },
    { v <- numeric(n); v[2:n] <- (x * 2)[-1]; v[1] <- 5; s <- sum(v); rm(v) }
  )
})

test_that("a matrix that is filled by columns needs the same few kernels for each", {
  withr::local_options(cur.threshold = 100)
  filled <- with_cuda({
    m <- matrix(1, 500, 30)
    for (j in 2:30) m[, j] <- m[, j - 1] + 1
    m
  })
  expect_false(native(C_vector_info, filled)$pending)
  expect_identical(filled, matrix(rep(1:30 + 0, each = 500), 500))
})

test_that("a small product is R's, whatever the threshold", {
  withr::local_options(cur.threshold = 2)
  is_moved <- function(m) is_cuda(with_cuda(m %*% m))
  expect_identical(c(is_moved(diag(31)), is_moved(diag(32))), c(FALSE, TRUE))
})

test_that("apply() takes any margins, and many functions", {
  expect_gains(
    data = data, threshold = 1000,
    apply(cube, 1, sum), apply(cube, 3, max), apply(wide, 1, median),
    apply(wide, 1, quantile, 1:3 / 4), sum(apply(wide, 2, cumsum)),
    sum(apply(wide, 1, sort) * 1:300), sum(apply(cube, c(3, 1), min)),
    apply(wide, 2, function(w) max(cummax(w) - w)), apply(wide, 2, function(w, p) sum(w^p), p = 2)
  )
  data$whole <- matrix(data$k, 40, dimnames = list(paste0("r", 1:40), paste0("c", 1:300)))
  expect_unchanged(
    data = data,
    apply(wide, 1, cumsum), apply(wide, 2, cumprod), apply(whole, 2, cummin),
    apply(whole, 1, cummax), apply(whole, 2, cumsum), apply(m, 2, cumsum), apply(cube, 1:2, cumsum),
    apply(cube, c(3, 2), sort), apply(whole, 2, order, decreasing = TRUE), apply(whole, 2, sort),
    apply(whole, 1, median), apply(whole[-1, ], 2, median), apply(whole, 2, quantile),
    apply(whole, 1, range), apply(cube, 3, var), apply(wide, 2, quantile, probs = 0.3, type = 6),
    apply(matrix(holes, 40), 2, median, na.rm = TRUE), apply(whole * 40000000L, 2, cumsum),
    apply(whole, 2, function(w) w[1:2]), apply(cube, 3, dim),
    apply(wide, 2, function(w) c(low = min(w), high = max(w))),
    apply(wide, 2, function(w) sum(w > 0.5)), apply(wide, 2, function(w) w[w > 0.5]),
    apply(wide, 2, function(w) w[1] + runif(1)), apply(wide, 2, function(w) sqrt(w[1] - 0.999)),
    apply(wide, 2, function(w) if (w[1] > 0.9) stop("no") else 1),
    { count <- 0; apply(wide, 2, function(w) count <<- count + 1) },
    apply(m, 2, function(v) sum(v * 2))
  )
})

test_that("groups, gaps and positions stay on the device", {
  expect_gains(
    data = data, threshold = 1000,
    sapply(split(x, flag), mean), sapply(split(x, gaps), sd), sum(prop.table(m, 2)),
    sum(prop.table(y)), sum(na.omit(holes)), sum(complete.cases(holes, m, gaps)),
    sum(complete.cases(data.frame(holes, k))), colSums(which(s > 0, arr.ind = TRUE))
  )
  expect_unchanged(
    data = data,
    split(x, gaps), split(k, factor(flag, c(TRUE, NA, 3, FALSE))),
    split(x, factor(flag, c(3, TRUE)), TRUE), split(named, flag), split(x, 1:2),
    split(x, list(flag, gaps)), na.omit(holes), na.omit(cbind(x, holes)),
    na.omit(data.frame(holes, gaps)), complete.cases(data.frame(holes, text = c("a", NA))),
    which(cube > 1, TRUE), which(m > 1, TRUE, FALSE), which(cbind(named) > 1, TRUE),
    which(s > 99, TRUE)
  )
})

test_that("matrixStats' summaries of rows and columns stay on the device", {
  skip_if_not_installed("matrixStats")
  data$whole <- matrix(data$k, 40, dimnames = list(paste0("r", 1:40), paste0("c", 1:300)))
  for (name in c(outer(c("row", "col"), names(matrix_summaries), paste0))) {
    f <- call("::", quote(matrixStats), as.name(name))
    expect_runs(list(bquote(sum(.(f)(wide)))), data, last_digits, long_length, 200)
    others <- list(bquote(.(f)(whole)), bquote(.(f)(cbind(x, holes))))
    expect_runs(others, data, last_digits, NULL, 100)
  }
})
# nolint end

check_no_leaks()
