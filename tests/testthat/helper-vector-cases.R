# Random cases for test-vector-differential.R.
#
# A form is R code. Its variables are drawn by name, from `case_variables`, to fit one random shape
# most of the time, and otherwise not to.

one_of <- function(...) ...elt(sample.int(...length(), 1L))

any_item <- function(items) items[[sample.int(length(items), 1L)]]

chance <- function(p) runif(1) < p

# Quarters, so that sums and products are exact in any order.
draw_numbers <- function(n, type) {
  values <- switch(type,
    logical = runif(n) < 0.5,
    integer = sample(-4:9, n, TRUE),
    double = sample(-12:20, n, TRUE) / 4
  )
  odd <- if (type == "double") one_of(NA, NaN, c(Inf, -Inf), c(NA, NaN, Inf, -Inf)) else NA
  is_odd <- runif(n) < one_of(0, 0, 0, 0.1, 0.3, one_of(0.6, 1))
  replace(values, is_odd, odd[sample.int(length(odd), sum(is_odd), TRUE)])
}

draw_labels <- function(n) {
  labels <- make.unique(rep_len(letters, n))
  if (chance(0.15)) sample(c("a", "b", "", NA), n, TRUE) else labels
}

draw_extents <- function(rank) sample(0:6, rank, TRUE, c(0.4, 2, 3, 3, 3, 1, 2))

# `extents` of length one may give a vector or an array.
draw_operand <- function(extents, type) {
  x <- draw_numbers(prod(extents), type)
  if (length(extents) > 1L || chance(0.15)) {
    dim(x) <- if (chance(0.05)) stats::setNames(extents, LETTERS[seq_along(extents)]) else extents
    labels <- lapply(extents, function(n) if (chance(0.6)) draw_labels(n))
    if (chance(0.3)) names(labels) <- LETTERS[seq_along(labels)]
    if (chance(0.5)) dimnames(x) <- labels
  }
  if (chance(if (is.array(x)) 0.05 else 0.35)) names(x) <- draw_labels(length(x))
  if (chance(0.15)) attr(x, one_of("unit", "note")) <- one_of("m", "s")
  x
}

draw_partner <- function(extents, type) {
  unrelated <- draw_extents(one_of(1, 2))
  draw_operand(one_of(extents, extents, prod(extents), extents[[1L]], 1, unrelated), type)
}

draw_index <- function(extent) {
  some <- function(from) from[sample.int(length(from), sample(0:4, 1L), TRUE)]
  run <- function() sample.int(max(extent, 1L), 1L):sample.int(max(extent, 1L), 1L)
  one_of(
    run(), run(), sort(run()), -run(), -1, -extent, -seq_len(min(extent, 2L)), seq_len(extent),
    some(1:max(extent, 1L)), some(c(0:(extent + 1L), NA)), -some(0:(extent + 1L)), some(-1:2),
    run() + 0.5, -run() - 0.5, seq(1, max(extent, 1L), by = one_of(2, 1.5)),
    rep(one_of(1, -1), 2L),
    draw_numbers(one_of(extent, extent, 1L, 2L, extent + 1L), "logical"), runif(extent) < 0.5,
    letters[run()], some(c("a", "b", "", NA, "z")), factor(some(2:3)), cbind(run(), 1L), NULL,
    stats::setNames(1:2, c("p", "q")), one_of(Inf, NaN, 2^40, c(1, Inf), 0, 0.5)
  )
}

draw_count <- function() {
  if (chance(0.75)) sample(4L, 1L) else one_of(0, -1, 2.5, NA, c(2, 1), 12, TRUE, "2", NULL)
}

# Each takes the shape, and a function that draws a type.
case_variables <- list(
  x = function(extents, type) draw_operand(extents, type()),
  y = function(extents, type) draw_partner(extents, type()),
  z = function(extents, type) draw_partner(extents, type()),
  mask = function(extents, type) draw_partner(extents, "logical"),
  value = function(extents, type) draw_operand(one_of(1, 1, 1, 2, draw_extents(1L)), type()),
  by_row = function(extents, type) draw_operand(extents[[1L]], type()),
  by_column = function(extents, type) draw_operand(c(extents, 1)[[2L]], type()),
  index = function(extents, type) draw_index(prod(extents)),
  i = function(extents, type) draw_index(extents[[1L]]),
  j = function(extents, type) draw_index(c(extents, 1)[[2L]]),
  k = function(extents, type) draw_index(c(extents, 1, 1)[[3L]]),
  n = function(extents, type) draw_count(),
  m = function(extents, type) draw_count(),
  flag = function(extents, type) if (chance(0.95)) chance(0.5) else one_of(NA, 1, 0),
  margin = function(extents, type) one_of(1, 2, 1L, 2L, one_of(1:2, 2:1, 3, "A", -1)),
  use = function(extents, type) one_of("everything", "all.obs", "complete.obs", "pair", "na.or")
)

# R finds an operator's method from either operand, but most methods from the first argument only.
always_moved <- "x"
often_moved <- c("y", "z", "mask", "value", "by_row", "by_column")
seldom_moved <- c("index", "i", "j", "n", "m")

# The variables of one random case of `form`. The operands' `types` are drawn from.
draw_values <- function(form, ranks, types) {
  extents <- draw_extents(any_item(ranks))
  names <- intersect(names(case_variables), all.vars(form))
  lapply(case_variables[names], function(draw) draw(extents, function() any_item(types)))
}

# As `difference_from_r()`, for one random case, which R may refuse.
try_form <- function(form, ranks, types, tolerance) {
  values <- draw_values(form, ranks, types)
  names <- as.character(names(values))
  odds <- 0.85 * names %in% always_moved + 0.6 * names %in% often_moved +
    0.15 * names %in% seldom_moved
  is_number <- vapply(values, function(x) is.numeric(x) || is.logical(x), NA)
  moved <- names[is_number & runif(length(names)) < odds]
  if (!meets_known_difference(form, values)) {
    difference_from_r(call("may_fail", form), values, moved, tolerance)
  }
}

# The known differences of ifelse() on a device vector: it evaluates a branch that is never taken,
# and where the whole test is NA, its NAs may have the branches' type.
meets_known_difference <- function(form, values) {
  found <- FALSE
  values$ifelse <- function(test, yes, no) {
    complains <- function(branch) !identical(names(outcome_of(branch)), "value")
    is_taken <- c(any(test != 0, na.rm = TRUE), any(test == 0, na.rm = TRUE))
    found <<- found || length(test) > 0L && !any(is_taken) ||
      !is_taken[[1L]] && complains(yes) || !is_taken[[2L]] && complains(no)
    ifelse(test, yes, no)
  }
  if ("ifelse" %in% all.names(form)) outcome_of(eval(form, values))
  found
}

# Exact functions only, since a step after an inexact one would turn a last digit into a first.
draw_formula <- function(depth) {
  if (depth == 0L) {
    return(one_of(quote(x), quote(x), quote(y), quote(z), one_of(2L, 0.5, TRUE, NA, 0, -3)))
  }
  part <- function() draw_formula(one_of(depth - 1L, sample.int(depth, 1L) - 1L))
  unary <- c(
    "-", "+", "!", "abs", "sign", "floor", "ceiling", "trunc", "round", "is.na", "is.finite",
    "is.infinite", "as.integer", "as.logical", "as.double", "rev"
  )
  one_of(
    call(one_of("+", "-", "*"), part(), part()),
    call(one_of("+", "-", "*", "%%", "%/%", "pmin", "pmax"), part(), part()),
    call(one_of("==", "!=", "<", "<=", ">", ">=", "&", "|", "xor"), part(), part()),
    call(any_item(unary), part()),
    call("ifelse", part(), part(), part())
  )
}

# A formula, with an inexact function or a reduction at the end, or assignments to its variables.
draw_program <- function() {
  formula <- function() draw_formula(3L)
  small <- function() draw_formula(1L)
  one_of(
    formula(),
    call(one_of("/", "^", "atan2", "dnorm"), formula(), small()),
    call(one_of("sqrt", "exp", "log", "tanh", "plogis"), formula()),
    call(one_of("sum", "mean", "min", "max", "range"), formula(), na.rm = chance(0.5)),
    bquote({
      old <- x
      pending <- .(small())
      x[x > 0 & !is.na(x)] <- 1L
      x[[1L]] <- 0L
      list(old, pending, .(small()))
    })
  )
}

# Forms with the `ranks` of their shapes, and whether their results must be exact.
form_family <- function(..., ranks = c(1, 1, 2, 2, 3), is_exact = TRUE) {
  list(forms = eval(substitute(alist(...))), ranks = ranks, is_exact = is_exact)
}

form_families <- list(
  operators = form_family(
    x + y, x < y, x & y, -x, +x, !x, is.na(x), abs(x), round(x, y), atan2(x, y), cumsum(x),
    as.vector(x), as.integer(x), bitwAnd(x, y),
    is_exact = FALSE
  ),
  choices = form_family(
    ifelse(mask, x, y), pmax(x, y), pmin(x), pmin(x, y, na.rm = flag), x %in% value,
    is_exact = FALSE
  ),
  indexing = form_family(
    x[index], x[index, drop = flag], x[], x[[index]], rev(x), head(x, n), tail(x, -n), x[[n]]
  ),
  "indexing of matrices" = form_family(x[i, j], x[i, , drop = flag], x[, j], ranks = 2),
  "indexing of arrays" = form_family(x[i, , k], x[, j, , drop = flag], ranks = 3),
  assignment = form_family(
    list(`[<-`(x + 0L, index, value = value), x), replace(x, mask, value), replace(x, TRUE, y),
    `[[<-`(x[], index, value = value), `[[<-`(x[], n, value = value)
  ),
  "assignment to matrices" = form_family(
    `[<-`(x[], i, j, value = value), `[<-`(x[], i, , value = value),
    `[<-`(x[], , j, value = by_row),
    ranks = 2
  ),
  selection = form_family(
    x[mask], x[y], x[abs(y)], x[-abs(y)], which(mask), which(mask, arr.ind = flag),
    replace(x, abs(y), value), replace(x, mask, y), replace(x, -abs(y), value)
  ),
  "selection of rows" = form_family(
    x[by_row > 0, j], x[i, abs(by_column), drop = flag], x[-abs(by_row), ], x[abs(y)],
    `[<-`(x[], by_row > 0, j, value = value), `[<-`(x[], , abs(by_column), value = value),
    ranks = 2
  ),
  ordering = form_family(
    sort(x, flag), sort(x, na.last = flag), order(x, y, na.last = flag),
    order(x, decreasing = flag), rank(x, flag),
    rank(x, ties.method = "last"), is.unsorted(x, flag), median(x, flag),
    quantile(x, na.rm = flag), quantile(x, abs(value) / 4, TRUE, type = n), IQR(x, flag),
    summary(x), mean(x, 0.2, flag), mad(x, na.rm = flag), cor(x, y, use, "spearman"),
    cov(x, method = "s"),
    is_exact = FALSE
  ),
  matching = form_family(
    unique(x, fromLast = flag), duplicated(x), anyDuplicated(x), match(x, y, n), factor(x),
    as.factor(x), factor(x, value), findInterval(x, sort(y), flag), cut(x, n),
    cut(x, y, right = flag)
  ),
  grouping = form_family(
    tabulate(x, n), tabulate(x), table(x, y), table(x, exclude = value), rowsum(x, by_row, flag),
    tapply(x, y, sum, na.rm = flag), tapply(x, list(y, mask), max), ave(x, y),
    ave(x, mask, FUN = min),
    ranks = c(1, 1, 2), is_exact = FALSE
  ),
  repetition = form_family(
    rep(x, n), rep(x, each = n, times = m), rep(x, each = n, length.out = m), rep_len(x, n),
    rep.int(x, n), rep(x, seq_along(x)), rep(x, len = n), diff(x, n, m),
    is_exact = FALSE
  ),
  reshaping = form_family(
    t(x), drop(x), as.matrix(x), matrix(x, n), matrix(x, ncol = n, byrow = flag), matrix(x, n, m),
    array(x, c(n, m)), array(x), aperm(x), aperm(x, margin, resize = flag), unname(x),
    `dim<-`(x[], c(n, length(x) / n))
  ),
  binding = form_family(
    c(x), c(x, y), c(a = x, NULL, y, use.names = flag), cbind(x), cbind(x, y), rbind(x, b = y),
    cbind(x[], y, deparse.level = margin[[1L]] > 1), rbind(x[], NULL, y, deparse.level = 2)
  ),
  expansion = form_family(
    outer(x, y), outer(x, y, "-"), sweep(x, 1, by_row), sweep(x, margin, by_column), scale(x),
    scale(x, by_column, flag), scale(x, flag, by_column),
    ranks = c(1, 2, 2, 2, 3), is_exact = FALSE
  ),
  summaries = form_family(
    sum(x, na.rm = flag), prod(x, y, na.rm = flag), max(x, y, na.rm = flag), min(x, na.rm = flag),
    range(x, na.rm = flag), range(x, finite = flag), any(x, na.rm = flag), all(x, mask),
    mean(x, na.rm = flag), anyNA(x), which.max(x), which.min(x), weighted.mean(x, y, na.rm = flag),
    is_exact = FALSE
  ),
  moments = form_family(
    var(x, na.rm = flag), sd(x, flag), var(x, y, use = use), cov(x, use = use), cor(x),
    cor(x, y, use),
    is_exact = FALSE
  ),
  margins = form_family(
    rowSums(x, flag), colMeans(x, flag), colSums(x, dims = n), rowMeans(x, dims = n),
    max.col(x, "first"), max.col(x, "last"), apply(x, margin, sum), apply(x, margin, all),
    apply(x, margin, max, na.rm = flag), apply(x, margin, var, na.rm = flag),
    apply(x, margin, which.min),
    ranks = c(2, 2, 2, 2, 3, 1), is_exact = FALSE
  )
)
