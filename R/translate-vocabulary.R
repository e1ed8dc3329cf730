# R's functions that are neither syntax, a row of the table of built-ins nor a reduction. Each is
# resolved from the scope, the call and the function's own name. R reads this file after the other
# translate files, so their functions can be named here.

each_resolved_by <- function(resolver, ...) {
  names <- c(...)
  stats::setNames(rep(list(resolver), length(names)), names)
}

function_resolvers <- c(
  c = resolve_c, rev = resolve_rev, diff = resolve_diff, seq_along = resolve_seq_along,
  matrix = resolve_matrix, drop = resolve_drop, "%*%" = resolve_product,
  each_resolved_by(resolve_zeros, zero_makers, "vector"), as.vector = resolve_as_vector,
  each_resolved_by(resolve_sapply, "sapply", "vapply"), replicate = resolve_replicate,
  each_resolved_by(resolve_rep, "rep", "rep.int", "rep_len"),
  each_resolved_by(resolve_range, ":", "seq", "seq.int", "seq_len"),
  length = resolve_length, each_resolved_by(resolve_dimension, "nrow", "ncol", "dim"),
  which = resolve_which, sort = resolve_sort, median = resolve_median,
  anyDuplicated = resolve_any_duplicated, anyNA = resolve_any_na, range = resolve_extremes,
  each_resolved_by(resolve_cumulative, "cumsum", "cumprod", "cummin", "cummax"),
  each_resolved_by(resolve_sample, "sample", "sample.int"),
  each_resolved_by(resolve_formula, names(array_formulas)),
  is.numeric = resolve_is_numeric, match.arg = resolve_match_arg, match.fun = resolve_match_fun,
  each_resolved_by(resolve_kind_test, "is.null", "is.function", "is.character"),
  each_resolved_by(resolve_settled_call, settled_functions)
)
