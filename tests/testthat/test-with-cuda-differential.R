# Random scripts of statements, loops and closures, in R and inside with_cuda(). Their numbers are
# whole, so that no sum's order shows. To search further, set CUR_TEST_SEED.

one_of <- function(...) {
  choices <- eval(substitute(alist(...)))
  eval(choices[[sample(length(choices), 1L)]], parent.frame())
}

draw_name <- function() one_of(quote(a), quote(b), quote(c))

draw_number <- function() {
  v <- draw_name()
  one_of(sample(4L, 1L) + 0, quote(s), bquote(sum(.(v)) %% 5), bquote(.(v)[[2]]))
}

draw_vector <- function() {
  v <- draw_name()
  one_of(
    bquote(.(v) + .(draw_number())), bquote(.(v) - .(draw_name())), bquote(rev(.(v))), v,
    bquote(f(.(v))), bquote(f(.(v), .(draw_number()))), bquote(ifelse(.(v) > 2, .(draw_name()), 0)),
    quote(sample(9, 1000, TRUE) + 0), quote(numeric(1000)), bquote(sort(.(v))), quote(box$v)
  )
}

draw_statement <- function(depth) { # nolint: cyclocomp_linter.
  v <- draw_name()
  if (depth == 0L || runif(1) < 0.5) {
    return(one_of(
      bquote(.(v) <- .(draw_vector())), bquote(.(v)[.(sample(9L, 1L))] <- .(draw_number())),
      bquote(.(v)[.(draw_name()) > 3] <- .(draw_number())), bquote(s <- .(draw_number())),
      bquote(box$v[1:1000] <- .(draw_vector())), bquote(print(.(draw_number()))),
      bquote(for (j in 1:600) .(v)[j] <- .(v)[j + 1] + 1), bquote(if (s == 3) warning(.(v)[[1]]))
    ))
  }
  block <- as.call(c(quote(`{`), replicate(2L, draw_statement(depth - 1L))))
  one_of(
    bquote(for (i in 1:2) .(block)), bquote(if (.(draw_number()) > 2) .(block)),
    bquote(for (i in 1:3) {
      if (i == 2) next
      .(block)
    }),
    bquote(.(v) <- (function(a, b = a) {
      .(block)
      .(draw_vector())
    })(.(draw_vector()))),
    bquote(s <- sum(sapply(1:2, function(s) {
      .(block)
      .(v) <<- .(draw_vector())
      s
    }))),
    bquote(tryCatch(.(block), warning = function(warning) s <<- 0))
  )
}

test_that("random scripts give R's values, text, warnings and random state", {
  seed <- as.integer(Sys.getenv("CUR_TEST_SEED", NA))
  withr::local_seed(if (is.na(seed)) 1L else seed)
  withr::local_options(cur.threshold = 100)
  start <- alist(a <- sample(5, 1000, TRUE) + 0, f <- function(v, by = v[[1]]) v - by)
  data <- list(b = rep(c(1, 4), 500), c = as.double(1:1000), s = 1, box = list(v = rep(2, 1000)))
  for (case in seq_len(if (is.na(seed)) 12L else 150L)) {
    script <- as.call(c(quote(`{`), start, replicate(4L, draw_statement(2L))))
    difference <- difference_in_run(script, data, tolerance = 0)
    expect(is.null(difference), difference %||% "")
  }
})

test_that("random calls of the table's functions on plain vectors are as in R", {
  seed <- as.integer(Sys.getenv("CUR_TEST_SEED", NA))
  withr::local_seed(if (is.na(seed)) 1L else seed)
  withr::local_options(cur.threshold = 2)
  types <- if (is.na(seed)) "double" else c("logical", "integer", "double")
  for (family in form_families) {
    for (form in rep(family$forms, if (is.na(seed)) 2L else 12L)) {
      values <- draw_values(form, family$ranks, types)
      difference <- difference_in_run(form, values)
      expect(is.null(difference), paste(difference, "\n  given", deparse1(values)))
    }
  }
})

check_no_leaks()
