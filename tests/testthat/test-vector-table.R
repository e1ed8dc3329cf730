# The table of R's functions, and what is made from it.

test_that("a row that is added is a version, with its reasons", {
  rows <- row_tables$cuda_vector
  withr::defer(rm("zapsmall", envir = rows))
  add_row("zapsmall", function(x) {
    need(!anyNA(x), "it has missing values")
    x * 0
  })
  version <- new_version(rows$zapsmall)
  x <- as_cuda(c(1e-20, rep(1, 20000)))
  expect_identical(sum(version(x)), 0)
  expect_identical(version(c(1e-20, 1)), c(0, 1))
  withr::local_options(cur.fallback = "error")
  expect_cur_error(version(x * NA), "unsupported", "because it has missing values")
  expect_cur_error(version(x, 3), "unsupported", "does not know the argument `digits`")
  withr::local_options(cur.fallback = "allow")
  expect_identical(version(x, 3), zapsmall(to_host(x), 3))
})

test_that("a method's implementation takes its arguments in the order of R's", {
  checked <- 0
  for (row in Filter(has_door("method"), as.list(row_tables$cuda_vector))) {
    default <- utils::getS3method(row$name, "default", optional = TRUE)
    if (is.null(default) || row$name %in% c("sort", "hist", "weighted.mean")) next
    ours <- names(formals(row$implementation))
    ours <- ours[cumsum(ours == "...") == 0]
    theirs <- names(formals(default))
    common <- seq_len(min(length(ours), match("...", theirs, length(theirs) + 1L) - 1L))
    expect_identical(ours[common], theirs[common], label = row$name)
    checked <- checked + 1
  }
  expect_gt(checked, 20)
})

test_that("every row is a function of R's, and every method is registered", {
  for (class in names(row_tables)) {
    for (row in as.list(row_tables[[class]])) {
      if (!is.null(row$package)) next
      expect_true(is.function(r_function(row$name)), label = row$name)
      if (!"method" %in% row$doors || getRversion() < row$since) next
      generic <- row$group %||% row$name
      home <- topenv(environment(r_function(row$name)) %||% baseenv())
      expect_true(
        is_part_of_cur(home$.__S3MethodsTable__.[[paste0(generic, ".", class)]]), label = row$name
      )
    }
  }
})

test_that("an argument that a row does not know goes to R", {
  data <- long_vectors()
  expect_r_answer(
    data,
    quantile(k, 0.07, type = 1, fuzz = 0), quantile(k, 0.07, type = 1, fuzz = 1e-3),
    sort(x, partial = 5), sort(x, index.return = TRUE), median(x, FALSE, "ignored"),
    mean(x, nonsense = 1), rep(x, times = 2, other = 3), hist(x, nclass = 4, plot = FALSE),
    unique(k, nonsense = TRUE), as.double(k, units = "secs"), cut(x, 3, other = 1),
    tolerance = last_digits
  )
  expect_on_device(
    data, quantile(x, p = 0.3), mean(holes, na = TRUE), rep(x, len = 5), tolerance = last_digits
  )
})

test_that("no version holds the code of R's function", {
  for (row in version_rows()) {
    expect_identical(body(new_version(row)), quote(.External2(C_run_version, .version)))
  }
})

test_that("quantiles of each type are R's, also where a rank is a rounding error from whole", {
  values <- list(x = long_vectors()$x, k = long_vectors()$k, few = c(4L, 1L, 9L, 7L, 2L), one = 5L)
  values$host_p <- c(0, 1e-5, 0.07, 0.1, 0.25, 1 / 3, 0.5, 0.57, 0.7, 0.9, 1)
  for (type in 1:9) {
    codes <- lapply(c("x", "k", "few", "one"), function(name) {
      bquote(
        c(
          list(quantile(.(as.name(name)), host_p, type = .(type))),
          lapply(host_p, quantile, x = .(as.name(name)), type = .(type))
        )
      )
    })
    withr::with_options(
      list(cur.fallback = "error"), expect_each_r_answer(codes, values, last_digits)
    )
  }
})

test_that("hist(), cut(), table() and mad() follow R's rules at the edges", {
  data <- c(
    long_vectors(),
    list(tenths = rep(0:30, 400) * 0.1, day = as.Date("2020-01-01") + rep(1:3, 4000))
  )
  expect_on_device(
    data,
    hist(tenths, 0:30 / 10, plot = FALSE), hist(tenths, 0:30 / 10, right = FALSE, plot = FALSE),
    hist(tenths, c(0, 0.3, 3), plot = FALSE), hist(tenths, c(0, 0.3, 0.7, 3), plot = FALSE),
    hist(k, plot = FALSE), hist(holes, "Sturges", plot = FALSE), hist(x * 2, 7, plot = FALSE),
    hist(k, -51:50, include.lowest = FALSE, plot = FALSE), fails(hist(x, 0:1, plot = FALSE)),
    cut(tenths, 3), cut(holes, 5, FALSE), cut(k, c(50, 0, NA, -50), dig.lab = 1),
    table(gaps, useNA = "ifany"), table(k > 0, useNA = "always"), table(gaps, exclude = 3),
    table(round(holes)), table(round(holes), useNA = "ifany"), table(day, b = flag),
    table(list(a = gaps, b = flag)), table(data.frame(gaps, flag)), table(gaps, dnn = "g"),
    table(gaps, deparse.level = 0), table(tenths), table(host_flag, gaps),
    mad(x, low = TRUE), mad(x[-1], high = TRUE), mad(holes, na.rm = TRUE, high = TRUE),
    mad(k, 1L, low = TRUE),
    tolerance = last_digits
  )
})

test_that("a histogram is drawn as R draws it", {
  drawn <- function(x, draw) {
    path <- withr::local_tempfile()
    withr::with_pdf(path, compress = FALSE, draw(x))
    grep("Date", readLines(path, warn = FALSE), invert = TRUE, value = TRUE, useBytes = TRUE)
  }
  x <- long_vectors()$x
  withr::local_options(cur.fallback = "error")
  styled <- function(x) hist(x, 30, prob = TRUE, col = NULL, main = "m")
  for (draw in c(function(x) hist(x), styled)) {
    expect_identical(drawn(as_cuda(x), draw), drawn(x, draw))
  }
})

check_no_leaks()

test_that("arguments are matched as R matches them", {
  data <- list(x = c(NA, 2:200) + 0, w = 200:1 / 7, m = array(1:200 + 0, c(a = 100, b = 2)))
  expect_r_answer(
    data,
    log(base = 2, w), log(base = 2, x = w), log(2, x = w), log(x = w, base = 3),
    weighted.mean(x, w, na = TRUE), weighted.mean(x, w, TRUE), t(m),
    cbind(x, 1L, deparse.level = 2), cbind(x, w, deparse.level = 1.5),
    tolerance = last_digits
  )
  expect_unchanged(weighted.mean(x, w, na = TRUE), t(m), log(base = 2, w), data = data)
  withr::local_options(cur.threshold = 100)
  expect_error(with_cuda(log(data$w, foo = 2)), "foo")
})

test_that("the mark hides no method for plain numbers, and outer() multiplies as R does", {
  mean.numeric <- function(x, ...) 7 # nolint: object_name_linter.
  t.default <- function(x) "own" # nolint: object_name_linter.
  x <- resident(c(1, 2, 4))
  expect_identical(list(mean(x), t(x)), list(7, "own"))
  `*` <- `+`
  expect_identical(to_host(as_cuda(outer)(x, 1:2)), outer(c(1, 2, 4), 1:2))
})
