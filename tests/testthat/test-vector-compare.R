classed_vectors <- function(n) {
  grades <- c("low", "middle", "high")
  draw <- function(values) sample(c(values, NA), n, TRUE)
  both_places <- function(name, make) {
    stats::setNames(list(make(), make()), paste0(c("", "host_"), name))
  }
  withr::with_seed(1, c(
    both_places("f", function() factor(draw(grades), grades)),
    both_places("o", function() ordered(draw(grades), grades)),
    both_places("day", function() as.Date("2020-01-01") + draw(0:9)),
    both_places("time", function() as.POSIXct("2020-01-01", tz = "UTC") + 3600 * draw(0:9)),
    list(k = draw(0:9))
  ))
}

test_that("factors compare on the device, from either side", {
  expect_on_device(classed_vectors(long_length),
    f == "low", "low" == f, f == "none", f == c("low", NA), f != rev(f), f == host_f,
    host_f == f, f %in% c("high", "none"), is.na(f), as.integer(f), f[-1], rep(f, 2)
  )
})

test_that("ordered factors compare by their levels", {
  expect_on_device(classed_vectors(long_length),
    o < "high", "middle" < o, o < "none", o < host_o, host_o < o, o == "low"
  )
})

test_that("dates and times compare on the device, from either side", {
  expect_on_device(classed_vectors(long_length),
    day < as.Date("2020-01-05"), as.Date("2020-01-05") < day, day < "2020-01-05", day < host_day,
    host_day < day, day < 18265, time < host_time, host_time < time, time < "2020-01-01 05:00",
    time < as.POSIXlt("2020-01-01 05:00", tz = "UTC"), day[-1], max(day, na.rm = TRUE)
  )
})

odd_comparisons <- alist(
  f < "low", f == factor(f, rev(levels(f))), fails(f == factor("other")), f == 1, f == k, k == f,
  fails(o < ordered(o, rev(levels(o)))), may_fail(o == f), may_fail(o < f), addNA(f) == "low",
  f == character(), f == NULL, fails(day == "never"), day < k, k < day, day == c(NA, 1),
  day == as.character(day), day[0] < day[0],
  time == structure(time, tzone = "Asia/Tokyo"), as.POSIXlt(time) < time, day == f,
  day < time, I(f) == "low", f == I("low"), f == list("low"), structure(f, names = k) == "low"
)

test_that("other comparisons give R's answer, warning or error", {
  expect_each_r_answer(odd_comparisons, classed_vectors(6L), 0)
})

test_that("plain factors and dates compare as they did before any was on a device", {
  outcomes <- in_new_session(odd_comparisons, classed_vectors(6L), fn = function(codes, data) {
    # A warning of incompatible methods names them, and cur's are named after the operator.
    text <- function(condition) sub("methods [(].*[)]", "methods", conditionMessage(condition))
    data$fails <- data$may_fail <- identity
    outcome <- function(code) tryCatch(eval(code, data, globalenv()), condition = text)
    before <- lapply(codes, outcome)
    as_cuda(data)
    list(before = before, after = lapply(codes, outcome))
  })
  expect_identical(outcomes$after, outcomes$before)
})

test_that("other work on vectors with a class gives R's answer", {
  values <- c(classed_vectors(6L), list(
    span = as.difftime(1:6, units = "mins"), series = ts(c(1, 4, 2, 8, 5, 7), start = 2000),
    counts = table(a = c(1, 1, 2), b = c(1, 2, 2)), kept = I(1:6),
    own = structure(c(1, 4, 2, 8, 5, 7), class = "own", unit = "m")
  ))
  forms <- alist(
    v[2:3], v[2], v[c(3, 1, 1)], rev(v), rep(v, 2), rep_len(v, 8), rep.int(v, 2), c(v, v), t(v),
    replace(v, 1:2, v[3:4]), v - v, v + 1, is.na(v), diff(v), as.vector(v), as.double(v), mean(v),
    which.max(v), pmax(v, rev(v)), ifelse(is.na(v), 0, v), v %in% v[1:2], cbind(v, v), as.matrix(v),
    matrix(v, 2)
  )
  arithmetic <- alist(-v, abs(v), cumsum(v), range(v, na.rm = TRUE), sum(v), var(v), outer(v, 1:2))
  for (name in c("f", "o", "day", "time", "span", "series", "counts", "kept", "own")) {
    is_number <- name %in% c("series", "counts", "kept", "own")
    # R has no such arithmetic for some classes.
    marked <- lapply(arithmetic, function(form) if (is_number) form else call("may_fail", form))
    expect_each_r_answer(c(forms, marked), list(v = values[[name]]), last_digits)
  }
})

check_no_leaks()
