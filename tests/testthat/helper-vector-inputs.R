# Inputs on which sorting, selecting and grouping tend to go wrong.

# Round the edges of a warp, a block, and each kernel's tile, and past 32 tiles.
edge_sizes <- c(1, 2, c(32, 256, 2048, 4096, 8192, 65536) + rep(-1:1, each = 6), 140001)

# Each gives `n` numbers of one kind.
awkward_inputs <- list(
  constant = function(n) rep(2.5, n),
  sorted = function(n) seq_len(n) / 3,
  reversed = function(n) rev(seq_len(n)) + 0L,
  spread = function(n) rnorm(n) * 10^sample(-300:300, n, TRUE),
  tied = function(n) sample(c(-1.5, -0, 0, 2, Inf, -Inf), n, TRUE),
  holes = function(n) ifelse(runif(n) < 0.4, sample(c(NA, NaN), n, TRUE), round(rnorm(n), 1)),
  whole = function(n) sample(c(NA, -3:300, c(-1L, 1L) * .Machine$integer.max), n, TRUE),
  flags = function(n) sample(c(TRUE, FALSE, NA), n, TRUE),
  absent = function(n) rep(NA_real_, n)
)

# Each expression gives R's answer for every kind of `x` at every size, also with none. It falls
# back only if `x` has no value at all. `others(n)` gives its other variables.
expect_on_awkward_inputs <- function(..., sizes = edge_sizes, kinds = names(awkward_inputs),
                                     others = function(n) list(), tolerance = 0) {
  codes <- eval(substitute(alist(...)))
  withr::local_seed(1)
  for (kind in kinds) {
    withr::local_options(cur.fallback = if (kind == "absent") "allow" else "error")
    for (n in c(0, sizes)) {
      x <- awkward_inputs[[kind]](max(n, 1))[seq_len(n)]
      expect_each_r_answer(codes, c(list(x = x), others(n)), tolerance)
    }
  }
}

# For what only strings together operations that have been tried at every size.
few_sizes <- c(1, 2, 257, 12000)

downloaded_bytes <- function(code) {
  profile <- cuda_profile(code)
  sum(profile$bytes[profile$kind == "d2h"])
}
