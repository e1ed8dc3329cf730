# R's own random numbers, drawn on the device for with_cuda(). src/rust/ops/twister.rs continues R's
# stream from `.Random.seed`, and gives the seed that R would be left with.
# nolint start: object_name_linter.

# What `.Random.seed` starts with under the Mersenne Twister, inversion and rejection sampling.
default_generators <- 10403L

# `form` is "uniform", "normal", or "index" for numbers up to `most`.
draw_from_stream <- function(form, n, most = 0) {
  if (is.null(globalenv()$.Random.seed)) set.seed(NULL)
  seed <- globalenv()$.Random.seed
  is_default <- is.integer(seed) && length(seed) == 626L && seed[[1L]] == default_generators
  need(is_default && seed[[2L]] %in% 1:624, "RNGkind() is not R's default")
  need(any(seed[-(1:2)] != 0L), "R would replace this seed")
  drawn <- native(C_stream_draw, seed[-1L], form, n, most)
  set_stream_seed(c(default_generators, drawn$seed))
  drawn$values
}

set_stream_seed <- function(seed) assign(".Random.seed", seed, globalenv())

# As R reads a generator's first argument.
draw_count <- function(n = 0, ...) {
  if (length(n) != 1L) length(n) else if (is_finite_number(n)) max(trunc(as.double(n)), 0) else 0
}

# A parameter for each of `n` draws, or one for all. R spends no number on one that is not `usual`.
draw_parameter <- function(x, n, usual = is.finite) {
  need(n > 1 && is_unclassed_numbers(x) && length(x) > 0L, "a parameter is not plain numbers")
  x <- if (length(x) == 1L) as.double(to_host(x)) else in_double(recycled(as_elements(x), n))
  need(all(usual(x)), "a parameter is missing, or leaves nothing to chance")
  x
}

device_runif <- function(n, min = 0, max = 1) {
  n <- draw_count(n)
  min <- draw_parameter(min, n)
  width <- draw_parameter(max, n, function(max) is.finite(max) & max > min) - min
  scaled(draw_from_stream("uniform", n), min, width)
}

device_rnorm <- function(n, mean = 0, sd = 1) {
  n <- draw_count(n)
  mean <- draw_parameter(mean, n)
  sd <- draw_parameter(sd, n, function(sd) is.finite(sd) & sd > 0)
  scaled(draw_from_stream("normal", n), mean, sd)
}

scaled <- function(x, origin, unit) {
  is_standard <- length(origin) == 1L && length(unit) == 1L && origin == 0 && unit == 1
  if (is_standard) x else origin + unit * x
}

# R counts the rarer outcome, which takes the largest uniforms.
device_rbinom <- function(n, size, prob) {
  n <- draw_count(n)
  need(is_count(size) && size == 1, "`size` is not 1")
  prob <- draw_parameter(prob, n, function(prob) prob > 0 & prob < 1)
  u <- draw_from_stream("uniform", n)
  rarer <- if (is_resident(prob)) fused(ifelse(prob > 0.5, 1 - prob, prob)) else min(prob, 1 - prob)
  as_type((u >= 1 - rarer) != (prob > 0.5), "integer")
}

device_sample_int <- function(n, size = n, replace = FALSE, prob = NULL) {
  need(isTRUE(replace), "it samples without replacement")
  need(is_count(n, 1) && n <= .Machine$integer.max, "`n` is not a whole number below 2^31")
  size <- draw_count(size) * (length(size) == 1L)
  need(size > 1 && size <= .Machine$integer.max, "`size` is not a number below 2^31")
  if (is.null(prob)) draw_from_stream("index", size, n) else weighted_indices(n, size, prob)
}

# R takes the first of the outcomes, likeliest first, whose running total reaches a uniform.
weighted_indices <- function(n, size, prob) {
  need(n <= 200L, "R has another method for over 200 weights")
  need(is_unclassed_numbers(prob) && length(prob) == n, "`prob` is not a weight for each outcome")
  prob <- as.double(to_host(prob))
  need(all(is.finite(prob), prob >= 0) && any(prob > 0), "`prob` is not a weight for each outcome")
  prob <- prob / Reduce(`+`, prob)
  outcomes <- .Call(C_likeliest_first, prob)
  totals <- replace(Reduce(`+`, prob[outcomes], accumulate = TRUE), n, Inf)
  below <- native(C_vector_search, draw_from_stream("uniform", size), totals, FALSE)
  gather(outcomes, fused(below + 1L))
}

add_draw_row <- function(name, implementation, cost, note = NULL, size = draw_count) {
  walk <- list(size = size, cost = cost, is_in_order = !startsWith(name, "sample"))
  add_row(name, implementation, "Random numbers", "walker", note, walk = walk)
}

add_draw_row("runif", device_runif, 10)
add_draw_row("rnorm", device_rnorm, 40)
add_draw_row("rbinom", device_rbinom, 30, "of one trial")
add_draw_row(
  "sample.int", device_sample_int, 30, "with replacement",
  function(n = 0, size = n, ...) if (length(size) == 1L) draw_count(size) else 0
)

# R's own function is built on sample.int().
add_draw_row(
  "sample", function(...) leave_to_r(), 30, "with replacement",
  function(x = 0, size = if (length(x) == 1L) x else length(x), ...) draw_count(size)
)
# nolint end
