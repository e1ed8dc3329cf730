# median() and quantile(), and through them IQR(), mad() and summary(). They need only a few of the
# sorted values, which src/rust/ops/order/ranked.rs finds without sorting.
# nolint start: object_name_linter.

# How many values count, or 0 if a missing one decides the answer.
count_present <- function(x, na_rm) {
  found <- native(C_vector_reduce, stored_for_sorting(x), "count")
  if (na_rm || !found$saw_missing) found$present else 0
}

count_ranked <- function(x, na_rm) {
  n <- count_present(x, na_rm)
  if (n > 0) n else decline("it has missing values, and `na.rm` is FALSE or leaves no others")
}

device_median <- function(x, na.rm = FALSE) {
  need_plain_vector(x)
  need_flag(na.rm)
  n <- count_present(x, na.rm)
  if (n == 0) {
    return(vector(typeof(x))[NA_integer_])
  }
  middle <- as.vector(native(C_vector_ranked, x, unique(c(n + 1, n + 2) %/% 2)), typeof(x))
  if (length(middle) == 1L) middle else mean(middle)
}

add_row("median", device_median, "Order", "method")

# R's own function is built on median(), but for the lower or higher of the middle values.
device_mad <- function(x, center = median(x), constant = 1.4826, na.rm = FALSE, low = FALSE,
                       high = FALSE) {
  if (identical(low, high)) leave_to_r()
  need_plain_vector(x)
  need(all(vapply(list(na.rm, low, high), is_flag, NA)), "a flag is not TRUE or FALSE")
  if (na.rm) x <- x[!is.na(x)]
  deviations <- abs(x - center)
  need_plain_vector(deviations)
  rank <- (count_ranked(deviations, FALSE) + 1 + high) %/% 2
  constant * as.vector(native(C_vector_ranked, deviations, rank), typeof(deviations))
}

add_row("mad", device_mad, "Order", note = "needs its version only for `low` and `high`")

device_quartiles <- function(object, ...) {
  need_plain_vector(object)
  need(is.numeric(object) && is.null(dim(object)), "it is logical, or an array")
  to_host(summary.default(as_elements(object), ...))
}

add_row("summary", device_quartiles, "Order", "method", comes_first = TRUE)

device_quantile <- function(x, probs = 0:4 / 4, na.rm = FALSE, names = TRUE, type = 7, digits) {
  need_plain_vector(x)
  need_flag(na.rm)
  probs <- fall_back(probs, "cur has no kernel for so many `probs`")
  is_usual <- is.numeric(probs) && all(probs >= 0, probs <= 1, na.rm = TRUE)
  need(is_usual, "`probs` are not all from 0 to 1")
  need(is_count(type, 1) && type <= 9, "`type` is not from 1 to 9")
  n <- count_ranked(x, na.rm)
  naming <- c(list(probs = probs, names = names), if (!missing(digits)) list(digits = digits))
  if (length(probs) == 0L || anyNA(probs)) {
    is_given <- !is.na(probs)
    quantiles <- call_with("quantile", c(vector(typeof(x), 1L), naming, type = type))
    if (any(is_given)) {
      quantiles[is_given] <- device_quantile(x, probs[is_given], na.rm, FALSE, type)
    }
    return(quantiles)
  }
  rank <- quantile_ranks(as.vector(probs), n, type)
  ends <- matrix(native(C_vector_ranked, x, c(floor(rank), ceiling(rank))), ncol = 2L)
  weight <- rank - floor(rank)
  is_between <- ends[, 1L] != ends[, 2L]
  quantiles <- ifelse(is_between, (1 - weight) * ends[, 1L] + weight * ends[, 2L], ends[, 1L])
  if (type != 7 && !any(is_between)) {
    # Whether they keep the type of `x` depends on the version of R.
    quantiles <- as.vector(quantiles, typeof(quantile(vector(typeof(x), 1L), 0, type = type)))
  }
  `names<-`(quantiles, if (!isFALSE(names)) quantile_names(naming))
}

# Where each quantile lies among `n` sorted values, by the nine definitions of Hyndman and Fan
# (1996). A fraction lies between two of them.
quantile_ranks <- function(probs, n, type) {
  if (type == 7) {
    return(1 + (n - 1) * probs)
  }
  alpha <- c(0, 0, -1 / 2, 0, 1 / 2, 0, NA, 1 / 3, 3 / 8)[[type]]
  place <- alpha + probs * if (type <= 4) n else n + 1 - alpha - alpha
  is_whole <- place == round(place)
  # Whether a rounding error counts depends on the version of R, so R is asked.
  if (any(!is_whole & abs(place - round(place)) < if (type <= 3) 1e-14 * (place + 1) else 1e-14)) {
    return(quantile(as.double(seq_len(n)), probs, names = FALSE, type = type))
  }
  rank <- switch(min(type, 4),
    ceiling(place),
    ceiling(place) + is_whole / 2,
    floor(place) + !(is_whole & place %% 2 == 0),
    place
  )
  pmin(pmax(rank, 1), n)
}

# R takes longer to format these than a GPU does to find their values, so the last are kept.
quantile_names <- local({
  asked <- found <- NULL
  function(arguments) {
    wanted <- list(arguments, options("digits", "OutDec", "scipen"))
    if (!identical(wanted, asked)) {
      found <<- names(call_with("quantile", c(0, arguments)))
      asked <<- wanted
    }
    found
  }
})

add_row("quantile", device_quantile, "Order", "method")
# nolint end
