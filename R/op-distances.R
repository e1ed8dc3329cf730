# The compiled routine behind dist(), and a "dist" object as a matrix.

# `method` is a number, and `kept` has the result's attributes.
device_distances <- function(x, method, kept, power) {
  need_matrix(x)
  count <- distances_size(x)
  need(nrow(x) > 1L && max(count, length(x)) > few_elements, too_little)
  need(nrow(x) < 1e6, "it has a million rows")
  need(is_finite_number(power) && (method != 6L || power > 0), "`p` is not a positive number")
  x <- plain_matrix(x)
  need(all(fused(abs(x) < 1e300), na.rm = TRUE), "it has infinite values")
  jobs <- nrow(x) * ceiling(nrow(x) / 8)
  kernel <- sprintf("distances<%d>", method)
  marked(run_jobs("distances", kernel, jobs, list(x), c(dim(x), power), count), kept)
}

distances_size <- function(x = NULL, ...) {
  if (holds_numbers(x) || is.data.frame(x)) NROW(x) * (NROW(x) - 1) / 2 else 0
}

measuring <- list(size = distances_size, cost = 20, moves = FALSE, expands = TRUE)

add_internal_row("C_Cdist", device_distances, walk = measuring)

distance_matrix <- function(x) {
  n <- attr(x, "Size")
  is_fit <- is_count(n, 2) && length(x) == n * (n - 1) / 2 && is.double(x) && is_resident(x)
  need(is_fit && n^2 <= .Machine$integer.max, "it is not one that dist() gives, or is too large")
  i <- in_double(places_along(1L, c(n, n), x))
  j <- in_double(places_along(2L, c(n, n), x))
  column <- fused(ifelse(i < j, i, j))
  place <- fused((column - 1) * (n - column / 2) + abs(i - j))
  values <- gather(x, as_type(fused(ifelse(i == j, 1, place)), "integer"))
  labels <- attr(x, "Labels") %||% seq_len(n)
  marked(fused(ifelse(i == j, 0, values)), list(dim = c(n, n), dimnames = list(labels, labels)))
}

add_internal_row("as.matrix.dist", distance_matrix, cost = 40, walk = list(classes = "dist"))
