# median() and quantile(), and through them IQR(), mad() and summary(). The common kinds need only a
# few of the sorted values, which src/rust/ops/order/ranked.rs finds without sorting.
# nolint start: object_name_linter.

# How many values count, or 0 if R must see to a missing one.
count_ranked <- function(x, na_rm) {
  found <- native(C_vector_reduce, admitted(x), "count")
  if (na_rm || !found$saw_missing) found$present else 0
}

device_median <- function(x, na.rm = FALSE, ...) {
  if (!is_filled_vector(x) || !is_flag(na.rm)) {
    return(NULL)
  }
  n <- count_ranked(x, na.rm)
  if (n == 0) {
    return(vector(typeof(x))[NA_integer_])
  }
  middle <- as.vector(native(C_vector_ranked, x, unique(c(n + 1, n + 2) %/% 2)), typeof(x))
  if (length(middle) == 1L) middle else mean(middle)
}

device_quartiles <- function(object, ...) {
  if (is_filled_vector(object) && is.numeric(object) && is.null(dim(object))) {
    fetched(summary.default(bare(object), ...))
  }
}

# The mean without the share `trim` at each end.
trimmed_mean <- function(x, trim, na_rm) {
  n <- count_ranked(x, na_rm)
  if (n > 0) {
    cut <- floor(n * trim)
    mean(sort(bare(x))[(cut + 1):(n - cut)])
  }
}

device_quantile <- function(x, ...) {
  default_quantile(x, ...) %||% if (is_filled_vector(x)) sorted_quantile(bare(x), ...)
}

# R's type 7, which interpolates between the two values round a rank.
default_quantile <- function(x, probs = 0:4 / 4, na.rm = FALSE, names = TRUE, type = 7, ...) {
  probs <- fetched(probs)
  is_fit <- is_filled_vector(x) && is_flag(na.rm) && is_type_7(probs, type)
  n <- if (is_fit) count_ranked(x, na.rm) else 0
  if (n == 0) {
    return(NULL)
  }
  rank <- 1 + (n - 1) * as.vector(probs)
  ends <- matrix(native(C_vector_ranked, x, c(floor(rank), ceiling(rank))), ncol = 2L)
  weight <- rank - floor(rank)
  between <- (1 - weight) * ends[, 1L] + weight * ends[, 2L]
  quantiles <- ifelse(ends[, 1L] == ends[, 2L], ends[, 1L], between)
  `names<-`(quantiles, if (!isFALSE(names)) quantile_names(probs, names, ...))
}

is_type_7 <- function(probs, type) {
  is_count(type) && is.double(probs) &&
    isTRUE(all(type == 7, length(probs) > 0L, probs >= 0, probs <= 1))
}

# R takes longer to format these than a GPU does to find their values, so the last are kept.
quantile_names <- local({
  asked <- found <- NULL
  function(probs, names, ...) {
    wanted <- list(probs, names, ..., options("digits", "OutDec", "scipen"))
    if (!identical(wanted, asked)) {
      found <<- base::names(quantile(0, probs, names = names, ...))
      asked <<- wanted
    }
    found
  }
})

sorted_quantile <- function(x, probs = 0:4 / 4, na.rm = FALSE, ...) {
  if (is_flag(na.rm)) quantile_code()(if (na.rm) x[!is.na(x)] else x, fetched(probs), FALSE, ...)
}

# R's rules for the other types, on values that stay on the device until they are picked.
quantile_code <- made_once(function() {
  seeing(
    r_function("quantile.default"),
    sort = sort_wholly, c = device_versions()[["c"]], "[" = function(x, i) to_host(x[i])
  )
})

# For R's own code, which reads only the places that it asks a partial sort for.
sort_wholly <- function(x, ...) if (is_cuda(x)) sort(x) else sort(x, ...)
# nolint end
