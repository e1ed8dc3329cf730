# Functions of arrays that are translated from a formula in the others.
#
# Each takes the leading arguments of R's own, in R's order, and is written into its caller: see
# resolve_in_place(). So it only gives names to values, and has no loop but sapply().
array_formulas <- list(
  head = function(x, n = 6L) x[seq_len(max(min(n + (n < 0) * length(x), length(x)), 0))],
  tail = function(x, n = 6L) {
    count <- ceiling(max(min(n + (n < 0) * length(x), length(x)), 0))
    x[length(x) - count + seq_len(count)]
  },
  match = function(x, table) {
    as.vector(sapply(x, function(item) {
      which(table == item | is.na(table) & is.na(item) & is.nan(table) == is.nan(item))[1L]
    }))
  },
  "%in%" = function(x, table) !is.na(match(x, table)),
  duplicated = function(x) match(x, x) < seq_along(x),
  unique = function(x) as.vector(x)[!duplicated(x)],
  tabulate = function(bin, nbins = max(1L, bin, na.rm = TRUE)) {
    sapply(seq_len(as.integer(nbins)), function(k) sum(as.integer(bin) == k, na.rm = TRUE))
  },
  findInterval = function(x, vec) {
    is_sorted <- !anyNA(vec) && all(diff(vec) >= 0, na.rm = TRUE)
    stopifnot("'vec' must be sorted non-decreasingly and not contain NAs" = is_sorted)
    as.vector(sapply(x, function(item) if (is.na(item)) NA else sum(vec <= item)))
  },
  # Missing values come last, in their own order.
  rank = function(x) {
    known <- sapply(x, function(item) {
      sum(x < item, na.rm = TRUE) + (sum(x == item, na.rm = TRUE) + 1) / 2
    })
    ifelse(is.na(x), sum(!is.na(x)) + cumsum(is.na(x)), known)
  },
  order = function(x, ..., decreasing = FALSE) {
    key <- if (decreasing) -x else x
    ties <- seq_along(x)
    places <- sapply(ties, function(i) {
      is_less <- key < key[i] | !is.na(key) & is.na(key[i])
      is_tied <- key == key[i] | is.na(key) & is.na(key[i])
      sum(is_less | is_tied & ties <= i, na.rm = TRUE)
    })
    match(ties, places)
  },
  weighted.mean = function(x, w) {
    stopifnot("'x' and 'w' must have the same length" = length(x) == length(w))
    sum(ifelse(w == 0, 0, x * as.double(w))) / sum(as.double(w))
  },
  cov = function(x, y) {
    count <- length(x)
    stopifnot("incompatible dimensions" = count == length(y))
    if (count > 1L) sum((x - mean(x)) * (y - mean(y))) / (count - 1L) else NA
  },
  # Dividing by a power of two is exact, and keeps the squares in range.
  cor = function(x, y) {
    x <- x / 2^floor(log2(max(abs(as.double(x)), all(x == 0))))
    y <- y / 2^floor(log2(max(abs(as.double(y)), all(y == 0))))
    spread <- sd(x) * sd(y)
    ifelse(spread == 0, NA, max(min(cov(x, y) / spread, 1), -1))
  },
  mad = function(x, center = median(x), constant = 1.4826) constant * median(abs(x - center)),
  quantile = function(x, probs = c(0, 0.25, 0.5, 0.75, 1), ..., names = TRUE) {
    stopifnot(
      "missing values and NaN's not allowed if 'na.rm' is FALSE" = !anyNA(x),
      "'probs' outside [0,1]" = is.na(probs) | abs(probs - 0.5) <= 0.5 + 100 * 2^-52
    )
    sorted <- sort(as.double(x))
    index <- 1 + max(length(sorted) - 1, 0) * pmax(0, pmin(1, as.vector(probs)))
    low <- sorted[floor(index)]
    high <- sorted[ceiling(index)]
    share <- index - floor(index)
    ifelse(low == high, low, (1 - share) * low + share * high)
  }
)

resolve_formula <- function(scope, expr, name) {
  definition <- `environment<-`(array_formulas[[name]], asNamespace("stats"))
  arguments <- match_arguments(expr, definition)
  taken <- setdiff(names(formals(definition)), "...")
  if (is.null(names(arguments)) || !all(names(arguments) %in% taken)) {
    refuse(expr, "give it only ", toString(paste0("`", taken, "`")))
  }
  trees <- resolve_lazy_operands(arguments, scope, resolve_value)
  if (name %in% c("%in%", "match") && is_about_text(trees)) {
    return(settle_call(scope, expr, name, trees))
  }
  trees <- Map(formula_operand, trees, names(trees), list(scope), list(expr))
  tree <- withCallingHandlers(
    resolve_in_place(scope, expr, list(definition = definition), arguments, trees),
    # The user wrote the call, and not the formula.
    cur_unsupported_error = function(error) {
      if (!is.null(error$reason)) refuse(expr, error$reason)
    }
  )
  if (name == "quantile" && is_array_tree(tree)) tree$labels <- quantile_labels(trees)
  tree
}

is_about_text <- function(trees) {
  any(vapply(trees, `[[`, "", "kind") == "settled") || all(vapply(trees, is_settled_tree, NA))
}

formula_operand <- function(tree, name, scope, expr) {
  if (!is.null(check_numbers(tree, expr)[["dim"]])) refuse(expr, "give it a vector, not a matrix")
  if (name == "table") searched_table(as_array_tree(scope, tree, expr), expr) else tree
}

# A search reads all of the table for each item, so a costly one is computed once, if it fits.
searched_table <- function(tree, expr) {
  is_kept <- isTRUE(tree[["is_costly"]]) && !is.null(storable_bound(tree))
  if (is_kept) stored_array(tree, expr) else tree
}

quantile_labels <- function(trees) {
  probs <- if (is.null(trees$probs)) 0:4 / 4 else known_items(trees$probs)
  is_named <- is.null(trees$names) || isTRUE(known_value(trees$names))
  if (is_named && length(probs) > 0L && isTRUE(all(probs >= 0 & probs <= 1))) {
    names(stats::quantile(0, probs))
  }
}
