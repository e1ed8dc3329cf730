# The row and column summaries of the package matrixStats, for with_cuda().

# By the ends of their names, the function that each applies.
matrix_summaries <- c(
  Sums2 = "sum", Means2 = "mean", Mins = "min", Maxs = "max", Vars = "var", Sds = "sd",
  Medians = "median", Ranges = "range", Cumsums = "cumsum", Cumprods = "cumprod",
  Cummins = "cummin", Cummaxs = "cummax", Quantiles = "quantile"
)

device_matrix_summary <- function(name) {
  margin <- if (startsWith(name, "row")) 1L else 2L
  statistic <- matrix_summaries[[substring(name, 4L)]]
  function(x, na.rm = FALSE, probs = 0:4 / 4) { # nolint: object_name_linter.
    need_plain_vector(x)
    need(is.matrix(x) && is.numeric(x) && all(dim(x) > 1L), "it is not a matrix of numbers")
    need_flag(na.rm)
    need(all(is.finite(x)), "it has missing or infinite values")
    extras <- if (statistic == "quantile") list(probs = to_host(probs))
    values <- if (statistic %in% margin_reductions) {
      apply_margin(x, margin, statistic, list())
    } else {
      do.call(column_functions[[statistic]], c(list(as_columns_of(x, margin)), extras))
    }
    like_matrix_stats(values, x, margin, name, extras)
  }
}

# The type, and which names are kept, depend on the package's version. Its answer for a corner of
# the matrix shows them.
like_matrix_stats <- function(values, x, margin, name, extras) {
  corner <- do.call(asNamespace("matrixStats")[[name]], c(list(to_host(x[1:2, 1:2])), extras))
  values <- as_type(values, typeof(corner))
  count <- dim(x)[[margin]]
  labels <- dimnames(x)[[margin]]
  if (is.null(dim(corner))) {
    return(with_names(values, if (!is.null(names(corner))) labels))
  }
  is_running <- grepl("Cum", name, fixed = TRUE)
  values <- marked(values, list(dim = c(length(values) / count, count)))
  if (!is_running || margin == 1L) values <- t(values)
  if (!is.null(dimnames(corner))) {
    own <- list(if (!is.null(rownames(corner))) labels, colnames(corner))
    dimnames(values) <- if (is_running) dimnames(x) else own
  }
  values
}

add_row(
  c(outer(c("row", "col"), names(matrix_summaries), paste0)), device_matrix_summary, "matrixStats",
  "walker",
  by_name = TRUE, package = "matrixStats"
)
