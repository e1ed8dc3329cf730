# Reductions of a whole device vector. Each runs the vector's pending work in its own kernel.
# nolint start: object_name_linter.

device_summary <- function(name) {
  takes_logicals <- name %in% c("any", "all")
  function(..., na.rm = FALSE) {
    if (!is_flag(na.rm)) decline("`na.rm` is not TRUE or FALSE")
    if (takes_logicals) warn_of_doubles(list(...))
    if (...length() == 1L && is_resident(..1)) {
      value <- reduce_values(..1, name, na.rm, FALSE, part = TRUE)
      # R has a warning for the extreme of no values.
      return(if (length(value) > 0L) value else r_function(name)(vector(typeof(..1))))
    }
    values <- list(...)
    if (name == "range" && "finite" %in% names(values)) {
      return(finite_range(values[names(values) != "finite"], values[["finite"]], na.rm))
    }
    is_numbers <- vapply(Filter(Negate(is.null), values), holds_numbers, NA)
    need(all(is_numbers), "an argument is not logicals, integers or doubles")
    need(any_cuda(values), "no argument is on the device")
    reduce_together(name, without_buffers(values), na.rm)
  }
}

# With R's own warning, that they are taken for logicals.
warn_of_doubles <- function(values) if (any(vapply(values, is.double, NA))) any(0)

finite_range <- function(values, finite, na_rm) {
  need_numbers(values)
  need_flag(finite)
  if (finite) {
    values <- lapply(on_one_device(values), function(x) fused(ifelse(is.finite(x), x, NA)))
  }
  reduce_together("range", values, na_rm || finite)
}

# The versions are for when the first argument is not a device vector, as in `max(0, x)`.
add_row(
  setdiff(names(summary_statistics), "mean"), device_summary, "Reductions", c("method", "version"),
  by_name = TRUE, group = "Summary", native = "reduction"
)

device_mean <- function(x, trim = 0, na.rm = FALSE) {
  need(is_resident(x) && !is.factor(x), "it is a factor")
  need_flag(na.rm)
  if (identical(trim, 0)) {
    return(reduce_values(x, "mean", na.rm, FALSE))
  }
  need_plain_vector(x)
  need(is.double(trim) && isTRUE(trim > 0 & trim < 0.5), "`trim` is not between 0 and 0.5")
  n <- count_ranked(x, na.rm)
  cut <- floor(n * trim)
  mean(sort(as_elements(x))[(cut + 1):(n - cut)])
}

add_row("mean", device_mean, "Reductions", "method", native = "reduction")

device_any_na <- function(x, recursive = FALSE) {
  need_device(x)
  is_own_test <- function(class) !is.null(utils::getS3method("is.na", class, optional = TRUE))
  if (any(vapply(own_class(x), is_own_test, NA))) {
    return(any(is.na(x)))
  }
  native(C_vector_reduce, x, "count")$saw_missing
}

add_row("anyNA", device_any_na, "Reductions", "method")

device_weighted_mean <- function(x, w, ..., na.rm = FALSE) {
  need(...length() == 0L, "it has an argument that R ignores")
  if (missing(w)) {
    need_plain_vector(x)
    return(mean(x, na.rm = na.rm))
  }
  need_numbers(list(x, w))
  need_flag(na.rm)
  is_paired <- length(x) == length(w) &&
    (is.null(dim(x)) || is.null(dim(w)) || identical(unname(dim(x)), unname(dim(w))))
  need(is_paired, "`x` and `w` differ in length or dimensions")
  usual <- call_natively("weighted.mean", list(x, w))
  if (!is.null(usual)) {
    return(usual)
  }
  # A product of integers overflows as it does in R.
  both <- lapply(on_one_device(list(x, w)), function(x) if (is.double(x)) in_double(x) else x)
  x <- both[[1L]]
  w <- if (na.rm) fused(ifelse(is.na(x), 0L, both[[2L]])) else both[[2L]]
  products <- with_warnings(fused(x * w))
  sum(fused(ifelse(w != 0, products, 0))) / sum(w)
}

add_row(
  "weighted.mean", device_weighted_mean, "Reductions", c("method", "version"),
  native = "reduction"
)

device_which_extreme <- function(name) {
  function(x) {
    need_elements(x)
    position <- native(C_vector_which_max, if (name == "which.min") -as_elements(x) else x)
    if (is.null(names(x)) || length(position) == 0L) {
      return(position)
    }
    `names<-`(position, names(x)[position])
  }
}

add_row(c("which.min", "which.max"), device_which_extreme, "Reductions", by_name = TRUE)
# nolint end
