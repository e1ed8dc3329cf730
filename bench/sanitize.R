# Runs the built-in and generated kernels at awkward sizes, for compute-sanitizer to watch:
#
#   CUR_DEVICE=gpu compute-sanitizer --target-processes all --error-exitcode 1 \
#     Rscript bench/sanitize.R
#
# Add `--tool racecheck`, `synccheck` or `initcheck` for the other checks. Inputs come from
# cudaMalloc(), which takes no more than it is asked for, so a read past their end is caught.

library(cur)

exactly <- function(values, type) {
  buffer <- cudaMalloc(length(values), type)
  cudaMemcpy(buffer, values)
  buffer
}

mapped <- cuda_function(function(x, i, one) list(x * one + rnorm(1), i %/% 2L, x > i))
looped <- cuda_function(function(x, i) {
  for (k in seq_len(i)) x <- x + runif(1)
  x
})
reduced <- cuda_function(function(x, i) sum(x * i))

for (n in c(1, 2, 3, 5, 255, 257, 1023, 1025, 2049, 4097, 8193, 70001)) {
  counts <- rep_len(c(1L, 2L, 3L), n)
  i <- exactly(counts, "int")
  for (type in c("int", "int64", "float", "double")) {
    x <- exactly(counts, type)
    stopifnot(sum(x) == sum(counts), max(x) == max(counts), all(x), prod(x) >= 1)
    x[c(n, 1)] <- x[c(n, 1)]
  }
  for (type in c("float", "double")) {
    x <- exactly(counts, type)
    stopifnot(
      cumsum(x)[n] == sum(counts), reduced(x, i) == sum(counts^2), all(looped(x, i) > x),
      !any(mapped(x, i, exactly(1, type))[[3]]), max(cuda_runif(n, type = type)) < 1,
      !anyNA(cuda_rnorm(n, type = type))
    )
    options <- black_scholes(x, 2, x, 0.01, 0.3, greeks = TRUE)
    stopifnot(!anyNA(options$call), length(implied_vol(options$call, x, 2, x, 0.01)) == n)
  }
  stopifnot(cumsum(i)[n] == sum(counts), length(mapped(counts / 2, counts, 1)[[1]]) == n)
}

on_vectors <- function(x, m) {
  list(
    sum(x[-1] * 2), var(x), which.max(rev(x)), c(0, x, x) + 1, replace(x, 1:2, 0), rep(x, each = 2),
    t(m), rowSums(m), colSums(m), rowSums(t(m)), max.col(m, "first"), colSums(outer(x, 1:3))
  )
}
for (n in c(3, 257, 1025, 2049, 70001)) {
  x <- rep_len(c(1, 2, 3), n)
  m <- matrix(x, n, 5)
  on_device <- as_cuda(on_vectors)(as_cuda(exactly(x, "double")), as_cuda(m))
  stopifnot(all.equal(to_host(on_device), on_vectors(x, m)))
}
algorithms <- function(x, g) {
  list(
    sort(x), order(g, -x), rank(x), median(x), quantile(x), x[x > 0], x[g], x[-g], which(x > 0),
    replace(x, g, x), unique(x), match(x, rev(x)), findInterval(x, -1:1), tabulate(g), cummax(x),
    cumsum(g %% 2L), rowsum(x, g), tapply(x, g %% 2L, max)
  )
}
for (n in c(3, 2049, 4095, 4097, 8193, 270001)) {
  x <- round(rnorm(n), 3)
  g <- sample(n, replace = TRUE)
  on_device <- as_cuda(algorithms)(as_cuda(x), as_cuda(g))
  stopifnot(all.equal(to_host(on_device), algorithms(x, g)), !anyDuplicated(cuda_sample(n, 2)))
}

# A shape for each kernel of a product: rows, depth and columns.
options(cur.cublas = FALSE)
products <- function(a, b) {
  weights <- b[, 1] - 1
  list(a %*% b, crossprod(t(a) + 0, b), tcrossprod(a), crossprod(b, b * weights))
}
for (shape in list(
  c(513, 33, 1), c(515, 67, 9), c(5, 2049, 2), c(7, 513, 7), c(15, 257, 17), c(33, 129, 63),
  c(129, 130, 257), c(128, 32, 128)
)) {
  a <- matrix(rep_len(1:7, shape[[1]] * shape[[2]]) + 0, shape[[1]])
  b <- matrix(rep_len(1:5, shape[[2]] * shape[[3]]) + 0, shape[[2]])
  for (type in c("float", "double")) {
    on_device <- as_cuda(products)(as_cuda(a, type), as_cuda(b, type))
    stopifnot(identical(to_host(on_device), products(a, b)))
  }
}
stopifnot(summary(bench_graph(kernels = 3, instances = 2, increments = 5))$verified)
cat("Ran every kernel.\n")
