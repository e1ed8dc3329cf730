pick <- function(...) ...elt(sample.int(...length(), 1L))

some <- function(choices, n = sample(0:4, 1L)) choices[sample.int(length(choices), n, TRUE)]

random_array <- function() {
  labels <- function(n) some(c("a", "b", "c", "", NA), n)
  dim <- some(c(0:3, 2:4), sample(3L, 1L))
  values <- seq_len(prod(dim))
  pick(
    values, stats::setNames(values, labels(length(values))), array(values, dim),
    array(values, dim, lapply(dim, function(n) pick(labels(n), labels(n), NULL))),
    array(values, dim, stats::setNames(lapply(dim, labels), LETTERS[seq_along(dim)]))
  )
}

random_index <- function(extent) {
  pick(
    some(c(0:extent, NA)), some(c(0.5, 1.5, extent + 1, NA)), -some(0:(extent + 1)),
    some(c(TRUE, FALSE, NA)), some(c(TRUE, FALSE, NA), extent), some(c("a", "b", "", NA)),
    some(c("a", "b"), 1L), 1L, NA, NULL, factor(some(c("b", "c", NA)))
  )
}

random_indices <- function(v) {
  dim <- if (is.null(dim(v))) length(v) else dim(v)
  rank <- length(dim)
  cells <- function(choices) matrix(some(choices, sample(0:3, 1L) * rank), ncol = rank)
  each <- lapply(dim, random_index)
  pick(
    list(random_index(length(v))), each, each, replace(each, 1L, list(substitute())),
    list(cells(c(0, 1, 1, 2, 2.5, NA, -1, 9))), list(cells(c(0:2, NA))),
    list(cells(c("a", "a", "b", "", NA))), list(cells(c(TRUE, FALSE, NA)))
  )
}

# The cases in which a buffer differs from R. `change(v, expected)` may turn R's answer into the
# refusal that cur documents.
differences <- function(operator, extra, change = function(v, expected) expected) {
  cases <- lapply(1:1500, function(trial) {
    v <- random_array()
    arguments <- c(random_indices(v), extra())
    run <- function(x) host_value(do.call(operator, c(list(x), arguments)))
    expected <- tryCatch(change(v, run(v)), error = function(e) "refused")
    # R refuses any text for an array without dimnames, even text that asks for nothing.
    is_blank <- function(i) is.character(i) && all(is.na(i))
    if (is.array(v) && is.null(dimnames(v)) && any(vapply(arguments, is_blank, NA))) {
      return(NULL)
    }
    actual <- tryCatch(run(to_device(v)), cur_argument_error = function(e) "refused")
    if (!identical(actual, expected)) deparse1(list(v, arguments, actual, expected))
  })
  as.character(unlist(cases))
}

test_that("`[` agrees with R on random indices", {
  withr::local_seed(1)
  expect_identical(differences("[", function() pick(NULL, list(drop = FALSE))), character())
})

test_that("`[<-` agrees with R on random indices, but cannot grow", {
  withr::local_seed(2)
  in_place <- function(v, expected) {
    if (length(expected) > length(v)) "refused" else `attributes<-`(expected, attributes(v))
  }
  expect_identical(differences("[<-", function() list(value = 0L), in_place), character())
})

test_that("no element is named \"\" or NA", {
  x <- to_device(stats::setNames(1:3, c("a", "", NA)))
  for (name in c("", NA)) {
    expect_identical(unname(x[name]), NA_integer_)
    expect_cur_error(x[[name]], "argument", "exactly one")
    expect_cur_error(x[name] <- 0L, "argument", "cannot grow")
  }
})

test_that("a mask on the device may hold NA", {
  x <- to_device(c(-1, NA, 2))
  x[x > 0] <- 0
  expect_identical(to_host(x), c(-1, NA, 0))
})

check_no_leaks()
