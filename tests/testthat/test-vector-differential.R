# Random code and values, on device vectors and in plain R: see helper-vector-cases.R.
#
# Each new combination of types compiles a kernel, while shapes and attributes are free. So most
# cases are of one type. To search further, set CUR_TEST_SEED, which also mixes the types.

search_seed <- as.integer(Sys.getenv("CUR_TEST_SEED", NA))
all_types <- c("logical", "integer", "double")

local_case_seed <- function(env = parent.frame()) {
  withr::local_seed(if (is.na(search_seed)) 1L else search_seed, .local_envir = env)
}

expect_no_differences <- function(differences) {
  differences <- unlist(differences)
  expect(length(differences) == 0L, paste(utils::head(differences, 3L), collapse = "\n"))
}

for (name in names(form_families)) {
  test_that(paste("random cases give R's answer:", name), {
    local_case_seed()
    family <- form_families[[name]]
    types <- if (is.na(search_seed)) "double" else all_types
    tolerance <- if (family$is_exact) 0 else last_digits
    for (form in family$forms) {
      expect_no_differences(replicate(20L, try_form(form, family$ranks, types, tolerance)))
    }
  })
}

test_that("R accepts some cases of every form", {
  local_case_seed()
  for (family in form_families) {
    for (form in family$forms) {
      is_accepted <- function(try) {
        is.null(outcome_of(eval(form, draw_values(form, family$ranks, "double")))$error)
      }
      expect_false(is.null(Find(is_accepted, 1:500)), label = paste("R refuses", deparse1(form)))
    }
  }
})

test_that("random programs of all types give R's answer", {
  local_case_seed()
  count <- if (is.na(search_seed)) 15L else 300L
  expect_no_differences(replicate(count, try_form(draw_program(), 1:2, all_types, last_digits)))
})

test_that("the comparison tells apart what R does", {
  for (tolerance in c(0, last_digits)) {
    expect_false(same_value(1L, 1, tolerance))
    expect_false(same_value(c(a = 1), 1, tolerance))
    expect_false(same_value(list(c(1, NA)), list(c(1, 2)), tolerance))
    expect_false(same_value(c(1, Inf), c(1, -Inf), tolerance))
    expect_false(same_value(1 + 1e-10, 1, tolerance))
  }
  expect_false(same_value(NaN, NA_real_))
  expect_match(difference_from_r(quote(cur::is_cuda(x)), list(x = 1:3), "x"), "on the device")
})

test_that("an error passes the comparison only where the test expects R's", {
  difference <- function(code) difference_from_r(code, list(x = 1:3), "x")
  expect_null(difference(quote(fails(x[[4]]))))
  expect_null(difference(quote(may_fail(x[[4]]))))
  expect_null(difference(quote(may_fail(x[[3]]))))
  expect_match(difference(quote(x[[4]])), "R fails")
  expect_match(difference(quote(fails(x[[3]]))), "R does not fail")
  expect_match(difference(quote(fails(x + misspelt))), "wrong name")
  expect_match(difference(quote(may_fail(misspelt(x)))), "wrong name")
  expect_match(difference(quote(fails(stopifnot(cur::is_cuda(x))))), "cur differs")
  for (class in c("cur_unsupported_error", "cur_internal_error")) {
    code <- bquote(fails(stop(errorCondition("no", class = if (cur::is_cuda(x)) .(class)))))
    expect_match(difference(code), "cur differs")
  }
})

test_that("frequent garbage collections change no answer", {
  f <- function(x, y) {
    old <- x
    x[2:3] <- y[1:2]
    list(old, x + y, sum(x), y[[2L]])
  }
  x <- c(a = 1, b = NA, c = 3, d = 4)
  y <- c(8, 7, 6, 5)
  expected <- f(x, y)
  tortured <- in_new_session(`environment<-`(f, globalenv()), x, y, fn = function(f, x, y) {
    run <- function() to_host(f(as_cuda(x), as_cuda(y)))
    # The kernels are compiled first, or this would take hours.
    run()
    compiler::enableJIT(0)
    gctorture2(step = 25)
    on.exit(gctorture(FALSE))
    run()
  })
  expect_identical(tortured, expected)
})

check_no_leaks()
