# Random whole programs, against R. The variables x, y and z always hold doubles, and i, j and k
# integers, so that no type depends on the path taken. `steps` counts the passes of every loop.
# `v` holds three doubles, `state` is a list of a double and an integer, and `rates` is a table.

pick <- function(choices) choices[[sample.int(length(choices), 1L)]]

# Replaces the placeholders in `form`, which are the names of `makers`, by what those make.
fill_form <- function(form, makers) {
  if (is.call(form)) {
    return(as.call(c(form[[1L]], lapply(as.list(form)[-1L], fill_form, makers))))
  }
  maker <- if (is.symbol(form)) makers[[as.character(form)]]
  if (is.null(maker)) form else maker()
}

# D, I and L are values, V a vector of three, N a place in it, R a range, S a statement, P a loop,
# B and C blocks, and J a jump.
value_forms <- list(
  D = alist(
    x, y, z, 0.5, 3, D + D, D - I, abs(D) %% 4, pmin(D, I), halve(D), if (L) D else D,
    v[N], rates[abs(I) + 1L], sum(V), max(V, na.rm = TRUE), median(V), state$d, pair(D, I)$d,
    sum(rates[rates > D], na.rm = TRUE), sum(v[-N]), applied(abs, D),
    switch(kind, soft = D, hard = D), switch(N, D, D, D), applied(function(a) a - z, D),
    median(V[which(V > D)]), cumsum(rates[rates < D])[N], sum(tail(V, N))
  ),
  I = alist(
    i, j, k, 1L, 2L, I + I, I %% 3L, -I, max(I, I), (I > 0L) + 1L,
    sum(V > D), anyDuplicated(V), which.max(c(V, -99)), state$i, length(which(rates < D)),
    match(D, V), order(V)[N], length(unique(V))
  ),
  L = alist(
    x > y, i < j, k == 1L, z < 1, I >= I, D < D, L && L, !L, any(V > D), all(V < V), D %in% V
  ),
  V = alist(
    v, rev(v), rates[2:4], c(x, y, 1), c(D, I, D), V + D, V - V, rev(V), cumsum(V), rep(D, 3),
    ifelse(V > D, V, D), halve(V), V[c(N, 1L, N)], if (L) V else V, sort(pmin(V, 9, na.rm = TRUE)),
    sapply(V, function(a) a + v[N]), replicate(3, D), rank(V), rep(c(D, D), 1:2)
  ),
  N = alist(1L, 2, 3L, max(k %% 3L, 0L, na.rm = TRUE) + 1L, which.min(c(V[1:2], 99))),
  R = alist(
    1:3, (I %% 3L):2L, seq_len(I %% 3L), c(I, 2L), seq(0L, I %% 5L, by = 2L),
    seq_len(floor(0.3 / tenth)), 1L:(tenth * 30)
  )
)
statement_forms <- list(
  S = alist(
    x <- D %% 64, y <- D %% 64, z <- D %% 64, i <- I %% 9L, j <- I %% 9L, k <- I %% 9L,
    if (L) B, if (L) B else B, if (L) J, v <- V %% 64, v[N] <- D %% 64, v[V > D] <- 1,
    state <- pair(D %% 64, I %% 9L), state$d <- D %% 64
  )
)
jump_forms <- expression(return(RESULT), break, next, break, next)
loop_forms <- list( # nolint: cyclocomp_linter.
  P = alist(
    for (i in R) C, for (j in R) C, for (k in R) C, for (t in seq(100, 100.1, by = tenth)) C,
    while (steps < 20L && L) C, for (t in seq(0, 0.7, by = 0.35)) C, for (z in V %% 64) C,
    for (k in seq_along(v)) C
  )
)

# The simplest forms come first in each list, and are the only ones at depth 0.
forms_at <- function(kind, depth) {
  forms <- c(value_forms, statement_forms, loop_forms)[[kind]]
  if (depth > 0L || kind == "P") forms else forms[seq_len(if (kind == "S") 6L else 4L)]
}

random_part <- function(kind, depth, in_loop = FALSE) {
  part <- function(kind, inside = in_loop) {
    force(kind)
    function() random_part(kind, depth - 1L, inside)
  }
  block <- function(inside, first = NULL) {
    kinds <- sample(c("S", "P"), sample.int(3L, 1L), TRUE, c(1, 0.4 * (depth > 0L)))
    as.call(c(as.name("{"), first, lapply(kinds, function(kind) part(kind, inside)())))
  }
  makers <- c(
    sapply(names(value_forms), part),
    B = function() block(in_loop), C = function() block(TRUE, quote(steps <- steps + 1L)),
    J = function() pick(jump_forms[seq_len(1L + 4L * in_loop)])
  )
  fill_form(pick(forms_at(kind, depth)), makers)
}

random_program <- function(env) {
  statements <- lapply(sample(c("S", "P", "P")), random_part, depth = 3L)
  start <- alist(z <- 1, k <- 0L, steps <- 0L, v <- c(x, 2, y), state <- pair(y, j))
  body <- as.call(c(as.name("{"), start, statements, quote(RESULT)))
  results <- quote(list(x, y, z, i, j, k, steps, v[1], v[2], v[3], state$d, state$i))
  body <- do.call(substitute, list(body, list(RESULT = results)))
  as.function(c(formals(function(x, y, i, j, kind = "hard") NULL), body), env)
}

# A program is refused if it can read a loop's variable that an empty loop has left NULL.
translatable_program <- function(env) {
  repeat {
    f <- random_program(env)
    refusal <- tryCatch(
      translate_session(session_of(cuda_function(f)), c("x", "y", "i", "j"), arguments = list()),
      cur_unsupported_error = conditionMessage
    )
    if (!is.character(refusal)) {
      return(f)
    }
    expect_match(refusal, "may have no value")
  }
}

test_that("seeded random programs give R's values, in double and in float", {
  # Doubles stay multiples of 1/8 below 2^20, on which float arithmetic is exact too.
  halve <- function(x, unit = 8) floor(x * unit / 2) / unit
  pair <- function(d, i) list(d = d, i = i)
  applied <- function(f, x) f(x)
  rates <- c(0.5, -2, 3.25, 1, NA, 0.125)
  tenth <- 0.1
  for (seed in seq_len(3L * as.integer(Sys.getenv("CUR_TEST_FUZZ", "2")))) {
    withr::local_seed(seed)
    f <- translatable_program(environment())
    doubles <- function() sample(c(-40:40 / 8, NA), 40L, replace = TRUE)
    integers <- function() sample(c(-4:9, NA), 40L, replace = TRUE)
    inputs <- list(doubles(), doubles(), integers(), integers())
    expected <- do.call(by_element, c(f, inputs))
    for (type in c("double", "float")) {
      actual <- do.call(cuda_function(f), c(list(to_device(inputs[[1L]], type)), inputs[-1L]))
      label <- sprintf("seed %d in %s", seed, type)
      for (k in seq_along(expected)) {
        expect_elements(to_host(actual[[k]]), expected[[k]], label = label, inputs = inputs)
      }
    }
  }
})

check_no_leaks()
