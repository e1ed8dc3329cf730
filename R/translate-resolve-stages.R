# Reductions over all the elements of a call, as in `function(x, rate) -sum(dpois(x, rate, TRUE))`.
#
# One that encloses the whole result is simply how the kernel ends. Otherwise the function runs in
# two stages. The first computes every reduction in one pass over the elements. The second is a
# function of those totals and of the arguments of length 1, and runs once.

total_reductions <- c("sum", "mean", "min", "max", "prod", "any", "all")

# Refuses a function that reduces over the elements only because a value from outside happens to be
# a single number. `translate(key)` translates it as if that were longer.
check_one_meaning <- function(translated, translate) {
  count <- function(translation) length(translation$result$reductions)
  for (capture in if (count(translated) > 0L) translated$unit$captures$above()) {
    other <- tryCatch(translate(capture$key), cur_error = function(error) translated)
    if (count(other) != count(translated)) {
      cur_abort("unsupported", sprintf(paste(
        "`%s` is a single number, so the function would reduce over all elements. With a longer",
        "one it would reduce within each. Give cuda_function() `reduce = TRUE` for the first, or",
        "`reduce = FALSE` for the second."
      ), format_code(capture$expr)), expression = format_code(capture$expr))
    }
  }
}

start_again_in_stages <- function(scope) {
  if (scope$outermost && scope$unit$stage == "only") {
    signalCondition(structure(class = c("cur_stages_wanted", "condition"), list()))
  }
}

# `tree` is one number, and `expr` reduces it.
resolve_total <- function(scope, expr, mode, name, tree, na_rm) {
  if (mode == "result" && scope$outermost && scope$unit$stage == "only" && !scope$asks_length) {
    reduction <- list(name = name, na_rm = na_rm)
    return(leave_function(scope, expr, total_operand(name, tree), list(reduction)))
  }
  start_again_in_stages(scope)
  refuse_one_at_a_time(
    expr, "a reduction over all elements cannot be used in computing one of them"
  )
}

# Beside reductions, the length of one number is a total too: it counts the elements. Until one is
# found, 1 stands in. Without any, that is the answer only in a check such as
# `stopifnot(length(n) == 1)`, from which no result is computed.
takes_length_as_one <- function(scope, expr, tree) {
  if (is_shared_tree(tree) || isFALSE(scope$unit$reduce)) {
    return(FALSE)
  }
  may_count <- scope$outermost && scope$unit$stage == "only"
  if (may_count) scope$asks_length <- TRUE
  if (may_count && !scope$in_check) scope$counted <- expr
  may_count || scope$in_check
}

check_nothing_is_counted <- function(scope) {
  if (!is.null(scope$counted)) refuse_single_as_array(scope$counted)
}

refuse_single_as_array <- function(expr) {
  refuse_one_at_a_time(expr, "this would be applied to a single number")
}

total_operand <- function(name, tree) {
  if (name %in% c("any", "all")) builtin_tree(builtins$as.logical, list(tree)) else tree
}

refuse_one_at_a_time <- function(expr, ...) {
  refuse(
    expr, "the function sees one element at a time, so ", ..., ". If the function is written for ",
    "vectors, run as_cuda(f) on device vectors. To give every element all of an argument, name it ",
    "in `whole`"
  )
}

# Resolves the first stage, and leaves the definition of the second in the unit.
#
# The `sources` of a name are the arguments that its value comes from, with "(draws)" if it is
# random and "(totals)" if only the second stage has it. It varies if a source has a value for each
# element.
resolve_first_stage <- function(scope, definition) {
  unit <- scope$unit
  stages <- list2env(parent = emptyenv(), list(
    scope = scope, sources = new_table(), varying = c(unit$varying, "(draws)"),
    first = new_stack(), second = new_stack(), totals = new_stack()
  ))
  for (name in names(scope$defaults)) {
    stages$sources[[name]] <- argument_sources(scope, name)
  }
  statements <- body_statements(body(definition))
  for (i in seq_along(statements)) {
    if (scope$reachable) place_statement(stages, statements[[i]], is_last = i == length(statements))
  }
  # A call on single numbers has nothing to reduce, but a kernel must compute something.
  if (stages$totals$size() == 0L) add_total(stages, NULL, "sum", constant_tree(0L), FALSE, NULL)
  totals <- stages$totals$above()
  names(totals) <- total_names(seq_along(totals))
  kept <- Filter(function(name) !name %in% unit$varying, names(scope$defaults))
  unit$second_stage <- as.function(envir = scope$env, c(
    scope$defaults[kept], required_parameters(names(totals)),
    as.call(c(as.name("{"), stages$second$above()))
  ))
  results <- list_tree(lapply(totals, `[[`, "tree"), stages$first$above())
  leave_function(scope, NULL, results, unname(lapply(totals, `[[`, "reduction")))
}

total_names <- function(positions) paste("total", positions)

argument_sources <- function(scope, name) {
  sources <- name
  repeat {
    is_default <- vapply(sources, function(one) identical(scope$parameters[[one]], "default"), NA)
    used <- unlist(lapply(scope$defaults[sources[is_default]], used_names, calls = FALSE))
    more <- setdiff(intersect(used, names(scope$defaults)), sources)
    if (length(more) == 0L) break
    sources <- c(sources, more)
  }
  c(sources, if (any(is_default) && scope$unit$draws > 0L) "(draws)")
}

sources_of <- function(stages, expr) {
  found <- mget(used_names(expr, calls = FALSE), stages$sources, ifnotfound = list(NULL))
  unique(unlist(found, use.names = FALSE))
}

# A statement that does not vary goes in the second stage, and also in the first if that can run it.
place_statement <- function(stages, statement, is_last) {
  scope <- stages$scope
  assigned <- assigned_names(statement, scope$assigned)
  value <- if (is_plain_assignment(statement)) 3L
  inner <- assigned_names(if (is.null(value)) statement else statement[[value]], scope$assigned)
  stages$must_wait <- is_last || "return" %in% all.names(statement)
  placed <- without_totals(stages, statement, inner)
  sources <- sources_of(stages, if (is.null(value)) placed else placed[[value]])
  if (stages$must_wait || "(totals)" %in% sources) {
    if (any(sources %in% stages$varying)) refuse_mixed_stages(stages, statement, sources)
    sources <- c(sources, "(totals)")
  } else {
    draws <- scope$unit$draws
    stages$first$push(list(resolve(scope, placed, "effect")))
    if (scope$unit$draws > draws) sources <- c(sources, "(draws)")
  }
  if (!any(sources %in% stages$varying)) stages$second$push(list(placed))
  for (name in assigned) stages$sources[[name]] <- unique(sources)
}

# `expr`, with a name in place of each reduction that the first stage can compute before it. That
# rules out those in a loop, and those of variables that it has `assigned` by then.
without_totals <- function(stages, expr, assigned) {
  if (!is.call(expr) || called_name(expr) %in% c("for", "while", "repeat", own_scopes)) {
    return(expr)
  }
  name <- total_reduction_name(stages$scope, expr)
  if (!is.null(name) && !any(used_names(expr) %in% assigned)) {
    total <- take_total(stages, expr, name)
    if (!is.null(total)) {
      return(total)
    }
  }
  for (i in which(vapply(as.list(expr), is.call, NA))) {
    expr[[i]] <- without_totals(stages, expr[[i]], assigned)
  }
  expr
}

total_reduction_name <- function(scope, expr) {
  name <- called_name(expr)
  is_one <- name %in% c(total_reductions, "length") && sum(!is_na_rm(as.list(expr)[-1L])) == 1L
  if (is_one && identical(resolve_callee(scope, expr), name)) name
}

take_total <- function(stages, expr, name) {
  scope <- stages$scope
  sources <- sources_of(stages, expr)
  if ("(totals)" %in% sources) {
    return(NULL)
  }
  arguments <- call_arguments(expr)
  draws <- scope$unit$draws
  tree <- resolve_lazy_operands(arguments[!is_na_rm(arguments)], scope, resolve_value)[[1L]]
  if (!is_single_tree(tree) || is_shared_tree(tree)) {
    return(expr)
  }
  if (scope$unit$draws == draws && !any(sources %in% stages$varying)) {
    # It is of a single number, which only the second stage takes for an array.
    stages$must_wait <- TRUE
    return(expr)
  }
  if (name == "length") {
    return(add_total(stages, expr, "sum", constant_tree(1L), FALSE, sources))
  }
  add_total(stages, expr, name, tree, resolve_flag(scope, arguments[["na.rm"]]), sources)
}

add_total <- function(stages, expr, name, tree, na_rm, sources) {
  parts <- hold_tree(total_operand(name, tree), expr)
  stages$first$push(parts$hold)
  reduction <- list(name = name, na_rm = na_rm)
  total <- list(expr = expr, tree = parts$held, reduction = reduction, sources = sources)
  label <- total_names(stages$totals$push(list(total)))
  stages$sources[[label]] <- "(totals)"
  as.name(label)
}

# Before any call, every argument is taken to vary. But one of length 1 may meet a total, so this is
# sure to be a fault only if the statement uses all that the totals are computed from.
refuse_mixed_stages <- function(stages, statement, sources) {
  totals <- stages$totals$above()
  is_sure <- length(totals) > 0L && all(unlist(lapply(totals, `[[`, "sources")) %in% sources)
  if (!is_sure) wait_for_call(stages$scope$unit)
  culprit <- if (length(totals) > 0L) totals[[length(totals)]]$expr else statement
  refuse_one_at_a_time(culprit, "a reduction over all elements cannot be used with one of them")
}
