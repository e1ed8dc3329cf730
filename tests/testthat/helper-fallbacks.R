# The same values on the device, still to be computed.
as_pending <- function(x) {
  if (is.data.frame(x)) {
    return(as_cuda(list2DF(lapply(x, as_pending))))
  }
  if (is.character(x)) {
    return(x)
  }
  backwards <- as_cuda(rev(as.vector(unclass(x))))
  as_cuda(`attributes<-`(rev(backwards), attributes(x)))
}

# What `code` gives, prints and warns of, when it is a script's and `data` are its variables.
outcome_with <- function(code, data) {
  warned <- character()
  note <- function(warning) {
    warned <<- c(warned, conditionMessage(warning))
    invokeRestart("muffleWarning")
  }
  printed <- utils::capture.output(
    value <- tryCatch(
      withCallingHandlers(withr::with_seed(1, eval(code, data, globalenv())), warning = note),
      error = function(error) paste("Error:", conditionMessage(error))
    )
  )
  list(value = to_host(value), printed = printed, warned = warned)
}

# Each expression in `...` must work on `data`, and do the same when that is on the device.
expect_same_as_plain <- function(data, ...) {
  for (code in eval(substitute(alist(...)))) {
    used <- data[intersect(names(data), all.vars(code))]
    expected <- outcome_with(code, used)
    if (is.character(expected$value)) expect_no_match(expected$value[[1]], "^Error")
    actual <- outcome_with(code, lapply(used, as_pending))
    expect_equal(actual, expected, tolerance = 1e-12, label = deparse1(code))
  }
}

sample_data <- function(n) {
  withr::with_seed(1, list(
    x = rnorm(n), y = rexp(n), k = sample(-9:9, n, TRUE), g = sample(4L, n, TRUE),
    flag = runif(n) < 0.3, holes = replace(rnorm(n), c(2, 5), c(NA, NaN)),
    f = factor(sample(letters[1:3], n, TRUE)), day = as.Date("2020-01-01") + sample(90L, n, TRUE),
    named = c(a = 1.5, b = 2, c = -3),
    m = matrix(rnorm(n), ncol = 4, dimnames = list(NULL, LETTERS[1:4])), s = matrix(rnorm(16), 4),
    frame = data.frame(
      u = runif(n), v = rnorm(n), w = sample(3L, n, TRUE), ok = runif(n) < 0.5,
      kind = factor(sample(c("p", "q"), n, TRUE)), text = sample(c("r", "s"), n, TRUE),
      when = as.Date("2020-01-01") + seq_len(n)
    )
  ))
}
