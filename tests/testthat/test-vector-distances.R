# dist(), and what is done with its result.

points <- function() {
  withr::with_seed(1, {
    x <- normal_matrix(171, 5)
    gaps <- replace(round(x), sample(length(x), 300), c(NA, NaN))
    list(x = x, gaps = gaps, named = `rownames<-`(x, paste0("p", 1:171)), flags = x > 0)
  })
}

test_that("each method gives R's bits, with R's rule for missing values", {
  for (method in c("euclidean", "maximum", "manhattan", "canberra", "binary")) {
    expect_on_device(
      c(points(), host_method = method),
      dist(x, host_method), dist(gaps, host_method), dist(flags, host_method),
      tolerance = if (R.version$arch == "x86_64") 0 else last_digits
    )
  }
  expect_on_device(
    points(), dist(x, "minkowski", p = 3), dist(gaps, "mink", p = 0.5), dist(named, diag = TRUE),
    dist(x[, 1]), dist(x + 1e8), dist(matrix(x, 2, 6 * 855)),
    tolerance = last_digits
  )
})

test_that("infinite values and bad arguments are R's", {
  expect_r_answer(
    points(),
    dist(replace(x, c(1, 2), Inf)), dist(replace(x, 1, Inf), "binary"), fails(dist(x, "nonsense")),
    fails(dist(x, "minkowski", p = 0)), dist(x[1, , drop = FALSE]), dist(x * 1e200),
    tolerance = last_digits
  )
})

test_that("the result stays on the device for arithmetic, and as a matrix", {
  expect_on_device(
    points(),
    as.matrix(dist(named)), as.matrix(dist(gaps)), exp(-dist(x)^2), mean(dist(x)), range(dist(x)),
    as.vector(dist(x)), dist(x) < 1, sum(dist(x) - dist(x, "max")),
    tolerance = last_digits
  )
  expect_gains(
    sum(as.matrix(dist(x))), max(dist(data.frame(x))), mean(dist(x) > 2), data = points(),
    threshold = 1000
  )
  expect_unchanged(
    hclust(dist(x))$merge, dist(named)[1:3], labels(dist(named)), head(format(dist(x))),
    quantile(dist(x)), cumsum(dist(x)), is.na(dist(gaps)), -dist(x), round(dist(x), 1),
    data = points(), threshold = 1000
  )
})
