# apply(). Whatever its margins are, the parts of the array become the columns of a matrix, which is
# only a view. R's own call of the function on the first part gives the result's type and names.
# nolint start: object_name_linter.

device_apply <- function(X, MARGIN, FUN, ..., simplify = TRUE) {
  if (is.data.frame(X)) X <- frame_as_matrix(X)
  need_plain_vector(X)
  MARGIN <- to_host(MARGIN)
  is_fit <- are_axes(MARGIN, dim(X)) && length(MARGIN) < length(dim(X))
  need(is_fit && length(dim(X)) <= most_axes, "`MARGIN` does not number some of its dimensions")
  need(isTRUE(simplify), "`simplify` is not TRUE")
  f <- original_of(given_function(FUN))
  known <- c(margin_reductions, names(column_functions))
  name <- Find(function(name) identical(f, r_function(name)), known)
  is_reduction <- isTRUE(name %in% margin_reductions)
  values <- if (is_reduction && is.matrix(X)) {
    apply_margin(X, MARGIN, reduction_name(f, list(...)), list(...))
  } else if (is_reduction) {
    need(name != "var" || length(dim(X)) == length(MARGIN) + 1L, "var() of a matrix is a matrix")
    apply_margin(as_columns_of(X, MARGIN), 2L, reduction_name(f, list(...)), list(...))
  } else {
    need(length(dim(X)) == length(MARGIN) + 1L, "`FUN` would be given a matrix")
    apply_to_columns(X, MARGIN, f, name, list(...))
  }
  with_attributes(as_elements(values), applied_layout(X, MARGIN, values))
}
# nolint end

add_row(
  "apply", device_apply, "Margins",
  note = paste(
    "of sum, mean, prod, min, max, range, any, all, var, sd, which.min, which.max, median,",
    "quantile, sort, order, cumsum and its kin, or a function that `cuda_function()` takes"
  ),
  walk = list(cost = 20)
)

as_columns_of <- function(x, margin) {
  order <- c(seq_along(dim(x))[-margin], margin)
  count <- prod(dim(x)[margin])
  values <- if (is.unsorted(order)) {
    view_vector(x, dim(x)[order], array_strides(dim(x))[order])
  } else {
    as_elements(x)
  }
  marked(values, list(dim = c(length(x) / count, count)))
}

# The `values` have the attribute `labels`, for the items that each part gives.
applied_layout <- function(x, margin, values) {
  each <- length(values) / prod(dim(x)[margin])
  if (each == 1) {
    return(margin_layout(x, margin))
  }
  labels <- attr(values, "labels")
  layout <- list(dim = c(each, dim(x)[margin]))
  if (!is.null(labels) || !is.null(dimnames(x))) {
    need(is.null(names(dimnames(x))), "its dimensions have titles")
    all_labels <- c(list(labels), dimnames(x)[margin] %||% vector("list", length(margin)))
    if (!is.null(unlist(all_labels))) layout$dimnames <- all_labels
  }
  layout
}

apply_to_columns <- function(x, margin, f, name, extras) {
  columns <- as_columns_of(x, margin)
  labels <- dimnames(x)[-margin][[1L]]
  extras <- fall_back(extras, "`FUN` is given a long argument")
  values <- if (is.null(name)) {
    translated_by_column(columns, f, extras, labels)
  } else {
    need(!anyNA(columns), "it has missing values")
    need(is.null(labels) || name != "sort", "each part would have names of its own")
    do.call(column_functions[[name]], c(list(columns), known_extras(name, extras)))
  }
  first <- do.call(f, c(list(`names<-`(to_host(columns[, 1L]), labels)), extras))
  is_alike <- is.atomic(first) && all(names(attributes(first)) == "names") && length(first) > 0L &&
    length(first) * ncol(columns) == length(values)
  need(is_alike, "`FUN` does not give a plain vector of one length")
  has_one_type <- !is.null(name) && name != "quantile"
  need(has_one_type || typeof(values) == typeof(first), "the type that `FUN` gives may vary")
  with_attributes(as_type(values, typeof(first)), list(labels = names(first)))
}

known_extras <- function(name, extras) {
  if (name == "quantile" && length(extras) > 0L && !nzchar(c(names(extras), "")[[1L]])) {
    names(extras) <- c("probs", names(extras)[-1L] %||% character(length(extras) - 1L))
  }
  known <- names(formals(column_functions[[name]]))[-1L]
  is_known <- length(names(extras)) == length(extras) && all(names(extras) %in% known)
  need(is_known, "cur does not know an argument of `FUN`")
  extras
}

# The positions, in all of `x`, that sort each of its columns.
column_order <- function(x, decreasing = FALSE) {
  need_flag(decreasing)
  column <- recycled(as_elements(seq_len(ncol(x))), length(x), nrow(x))
  on_device_of(list(x), order_keys(list(column, as_elements(x)), c(FALSE, decreasing), TRUE))
}

sorted_columns <- function(x, decreasing = FALSE) gather(x, column_order(x, decreasing))

column_scan <- function(name) {
  function(x) {
    # A thread takes each column, so a few long ones are better taken in turn.
    if (ncol(x) < 64L && nrow(x) > few_elements) {
      each <- function(k) r_function(name)(as_elements(x[, k]))
      return(native(C_vector_join, lapply(seq_len(ncol(x)), each)))
    }
    need(all(is.finite(x)), "it has infinite values")
    totals <- native(C_vector_scan_columns, in_double(x), nrow(x), name)
    sizes <- range(abs(totals))
    most <- if (name == "cumsum" && !is.double(x)) .Machine$integer.max else 1e290
    is_ordinary <- sizes[[2L]] <= most && (name != "cumprod" || sizes[[1L]] > 1e-290)
    need(is_ordinary, "its running values are extreme")
    totals
  }
}

column_quantiles <- function(x, probs = 0:4 / 4, type = 7, names = TRUE, na.rm = FALSE) { # nolint
  is_usual <- is.numeric(probs) && length(probs) %in% 1:100 && all(probs >= 0, probs <= 1)
  need(is_usual && is_count(type, 4) && type <= 9, "cur has no kernel for these `probs` or `type`")
  sorted <- in_double(sorted_columns(x))
  at_ranks <- function(ranks) {
    starts <- recycled(as_elements(seq_len(ncol(x))), length(ranks) * ncol(x), length(ranks))
    gather(sorted, (starts - 1) * nrow(x) + ranks)
  }
  ranks <- quantile_ranks(as.vector(probs), nrow(x), type)
  low <- at_ranks(floor(ranks))
  high <- at_ranks(ceiling(ranks))
  weights <- ranks - floor(ranks)
  fused(ifelse(low == high, low, low * c(1 - weights) + high * weights))
}

# Each takes a matrix with no missing value, and gives the results of all its columns in turn.
column_functions <- c(
  sapply(c("cumsum", "cumprod", "cummin", "cummax"), column_scan),
  sort = sorted_columns, quantile = column_quantiles,
  order = function(x, decreasing = FALSE) (column_order(x, decreasing) - 1L) %% nrow(x) + 1L,
  median = function(x, na.rm = FALSE) column_quantiles(x, 0.5), # nolint: object_name_linter.
  range = function(x, na.rm = FALSE) { # nolint: object_name_linter.
    rbind(apply_margin(x, 2L, "min", list()), apply_margin(x, 2L, "max", list()), deparse.level = 0)
  }
)

# It takes about this many seconds to translate a function, and R this many for a call of one.
translating_seconds <- 0.05
calling_seconds <- 5e-6

translated_by_column <- function(x, f, extras, labels) {
  if (is_walking() && nrow(x) > max(ncol(x), few_elements)) leave_to_r()
  is_worth <- !is.na(threshold_setting()) || ncol(x) * calling_seconds > translating_seconds
  need(is_worth, "it has too few parts to gain")
  need(typeof(f) == "closure", "cur has no kernel for that `FUN`")
  # The translator knows no names, and gives NA where R would stop on one.
  may_use_names <- !is.null(labels) && any(c("names", "[", "[[") %in% all.names(body(f)))
  need(!may_use_names, "its parts have names")
  need(!anyNA(x), "it has missing values")
  call <- as.call(c(quote(.f), quote(.x[, .column]), extras))
  scope <- list2env(list(.f = f), parent = baseenv())
  by_column <- as.function(c(formals(function(.column, .x) NULL), call), scope)
  seed <- globalenv()$.Random.seed
  values <- tryCatch(
    cuda_function(by_column, whole = ".x", reduce = FALSE)(as_elements(seq_len(ncol(x))), x),
    cur_unsupported_error = function(error) "`FUN` is not one that cuda_function() takes",
    cur_argument_error = function(error) "`FUN` is not one that cuda_function() takes",
    cur_stop_error = function(error) "`FUN` stops"
  )
  has_drawn <- !identical(seed, globalenv()$.Random.seed)
  if (has_drawn && !is.null(seed)) set_stream_seed(seed)
  need(!has_drawn, "`FUN` draws random numbers, which must come in R's order")
  need(is_resident(values), if (is.character(values)) values else "`FUN` gives a list")
  need(all(is.finite(values)), "R may warn or stop for a value of `FUN`")
  is_by_data <- !is.null(labels) && length(values) > ncol(x)
  need(!is_by_data, "the names that `FUN` gives may vary")
  values
}
