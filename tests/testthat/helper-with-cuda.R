# Running the same code in R and inside with_cuda(), and comparing all that can be seen of it.

# Its value and visibility, what it prints, signals and assigns, and the random state after it.
observed <- function(code, data = list()) {
  home <- list2env(data, parent = globalenv())
  seen <- list()
  note <- function(condition) {
    # R gives the call of the function that is running, where there is no nearer one.
    call <- conditionCall(condition)
    is_outer <- is.call(call) && deparse1(call[[1L]]) %in% c("eval", "cur::with_cuda")
    told <- list(class(condition), conditionMessage(condition), if (!is_outer) deparse1(call))
    seen$conditions <<- c(seen$conditions, list(told))
    tryInvokeRestart(if (inherits(condition, "warning")) "muffleWarning" else "muffleMessage")
  }
  withr::local_seed(1)
  seen$text <- utils::capture.output(seen$result <- tryCatch(
    withCallingHandlers(withVisible(eval(code, home)), condition = note),
    error = function(error) "failed"
  ))
  is_data <- function(x) !is.function(x) && !is.environment(x)
  variables <- Filter(is_data, as.list(home, sorted = TRUE))
  c(seen[sort(names(seen))], list(variables = variables, seed = globalenv()$.Random.seed))
}

# `stays` is the most bytes that it may download, and then it must also run a kernel.
difference_in_run <- function(code, data = list(), tolerance = last_digits, stays = NULL) {
  expected <- observed(code, data)
  profile <- cuda_profile(actual <- observed(bquote(cur::with_cuda(.(code))), data))
  downloaded <- sum(profile$bytes[profile$kind == "d2h"])
  is_same <- vapply(names(expected), function(name) {
    same_value(actual[[name]], expected[[name]], tolerance)
  }, NA)
  texts <- vapply(expected$conditions, `[[`, "", 2L)
  unknown <- sub("^(object '(.*)' not found|could not find function \"(.*)\")$", "\\2\\3", texts)
  is_mistake <- any(unknown != texts & unknown %in% all.names(code))
  problem <- if (is_mistake && !"misspelt" %in% all.names(code)) {
    "the test has a wrong name"
  } else if (!all(is_same) || !identical(names(actual), names(expected))) {
    part <- c(names(which(!is_same)), "conditions")[[1L]]
    shown <- function(x) strtrim(deparse1(x[[part]]), 400L)
    sprintf("its %s differs\n  R    %s\n  cur  %s", part, shown(expected), shown(actual))
  } else if (!is.null(stays) && downloaded > stays) {
    sprintf("it downloads %.0f bytes", downloaded)
  } else if (!is.null(stays) && !any(profile$kind == "kernel")) {
    "it runs no kernel"
  }
  if (!is.null(problem)) paste0(strtrim(deparse1(code), 600L), ": ", problem)
}

expect_runs <- function(codes, data, tolerance, stays, threshold) {
  withr::local_options(cur.threshold = threshold)
  for (code in codes) {
    used <- data[intersect(names(data), all.names(code))]
    difference <- difference_in_run(code, used, tolerance, stays)
    expect(is.null(difference), difference %||% "")
  }
}

expect_unchanged <- function(..., data = list(), tolerance = last_digits, threshold = 100) {
  expect_runs(eval(substitute(alist(...))), data, tolerance, NULL, threshold)
}

# The same, where the work must be the device's. A long result is read only to compare it.
expect_gains <- function(..., data = list(), tolerance = last_digits, threshold = 100) {
  expect_runs(eval(substitute(alist(...))), data, tolerance, long_length, threshold)
}
