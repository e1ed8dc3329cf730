# Reductions of a whole device vector. Each runs the vector's pending work in its own kernel.
# nolint start: object_name_linter.

#' @export
Summary.cuda_vector <- function(..., na.rm = FALSE) {
  summarise_vectors(.Generic, list(...), na.rm) %||% fetched(NextMethod())
}

# Also for when the first argument is not a device vector, as in `max(0, x)`.
device_summary <- function(name) {
  function(..., na.rm = FALSE) {
    if (is.null(own_class(..1))) summarise_vectors(name, list(...), na.rm)
  }
}

summarise_vectors <- function(name, values, na_rm) {
  if (!is_flag(na_rm) || !.Call(C_has_device_vector, values)) {
    return(NULL)
  }
  if (length(values) == 1L) {
    return(reduce_vector(values[[1L]], name, na_rm))
  }
  if (name == "range" && "finite" %in% names(values)) {
    return(finite_range(values[names(values) != "finite"], values[["finite"]], na_rm))
  }
  if (!all(vapply(values, function(x) is.null(x) || holds_numbers(x), NA))) {
    return(NULL)
  }
  do.call(name, lapply(unname(values), partial_summary, name, na_rm), envir = baseenv())
}

# What can stand for `x` among others, with no `na.rm`: a NaN that a sum came to must stay.
partial_summary <- function(x, name, na_rm) {
  if (is_buffer(x)) x <- upload_vector(x, NULL)
  if (!is_cuda(x)) {
    return(unclass(x)[!(na_rm & is.na(x))])
  }
  value <- reduce_vector(x, name, na_rm, TRUE)
  if (length(value) == 0L) vector(typeof(x)) else value
}

finite_range <- function(values, finite, na_rm) {
  if (!are_for_device(values) || !is_flag(finite)) {
    return(NULL)
  }
  without_infinite <- function(x) apply_fused("ifelse(is.finite(%1$s),%1$s,NA)", list(x))
  if (finite) values <- lapply(native(C_vector_operands, values), without_infinite)
  summarise_vectors("range", values, na_rm || finite)
}

reduce_vector <- function(x, name, na_rm, part = FALSE) {
  reduced <- native(C_vector_reduce, x, summary_statistics[[name]])
  if (is.double(reduced)) reduced else reduced_value(reduced, name, na_rm, FALSE, part)
}

#' @export
mean.cuda_vector <- function(x, trim = 0, na.rm = FALSE, ...) {
  is_fit <- is_cuda(x) && !is.factor(x) && is_flag(na.rm)
  if (is_fit && identical(trim, 0)) {
    return(reduce_vector(x, "mean", na.rm))
  }
  is_trimmed <- is_fit && is_filled_vector(x) && is.double(trim) && isTRUE(trim > 0 & trim < 0.5)
  (if (is_trimmed) trimmed_mean(x, trim, na.rm)) %||% mean.default(fetched(x), trim, na.rm, ...)
}

#' @export
anyNA.cuda_vector <- function(x, recursive = FALSE) {
  if (is_cuda(x)) native(C_vector_reduce, x, "count")$saw_missing else anyNA(fetched(x), recursive)
}

#' @importFrom stats weighted.mean
#' @export
weighted.mean.cuda_vector <- function(x, w, ..., na.rm = FALSE) {
  if (missing(w)) {
    return(mean(x, na.rm = na.rm))
  }
  device_weighted_mean(x, w, na.rm = na.rm) %||%
    weighted.mean(fetched(x), fetched(w), na.rm = na.rm)
}

device_weighted_mean <- function(x, w, ..., na.rm = FALSE) {
  if (missing(w) || !is_flag(na.rm)) {
    return(NULL)
  }
  # The usual call takes one pass, and none of the checks below.
  usual <- native(C_vector_weighted_mean, x, w)
  if (!is.null(usual) || !are_paired(list(x, w))) {
    return(usual)
  }
  # A product of integers overflows as it does in R.
  both <- lapply(native(C_vector_operands, list(x, w)), function(x) {
    if (is.double(x)) in_double(x) else x
  })
  if (na.rm) both[[2L]] <- apply_fused("ifelse(is.na(%s),0L,%s)", both)
  sum(apply_fused("ifelse(%2$s!=0,%1$s*%2$s,0)", both)) / sum(both[[2L]])
}

are_paired <- function(values) {
  lengths <- operand_lengths(values)
  are_for_device(values) && all(lengths > 0, lengths == lengths[[1L]]) &&
    length(distinct_dims(lapply(values, layout_of))) <= 1L
}

# which.max() of `x` times `sign`.
device_which <- function(sign) {
  function(x) {
    if (!is_cuda(x) || length(x) == 0L) {
      return(NULL)
    }
    position <- native(C_vector_which_max, if (sign < 0) -bare(x) else x)
    if (is.null(names(x)) || length(position) == 0L) {
      return(position)
    }
    `names<-`(position, names(x)[position])
  }
}
# nolint end
