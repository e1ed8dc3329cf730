# Functions that mask one of R's own and mean the same on plain numbers, as bit64's `:` does.
#
# Reading such a function cannot show what it computes, so it is tried beside the original. Only a
# package's function or an S4 generic is given that chance: any other is the user's redefinition.

stands_for_builtin <- function(unit, callee, name) {
  if (identical(callee, builtin_function(name))) {
    return(TRUE)
  }
  key <- list(name, callee)
  if (is.null(unit$wrappers[[key]])) {
    is_candidate <- is_s4_generic(callee) || is_attached_as(callee, name)
    utils::sethash(unit$wrappers, key, is_candidate && agrees_with_builtin(callee, name))
  }
  unit$wrappers[[key]]
}

is_s4_generic <- function(callee) isS4(callee) && !is.null(attr(callee, "generic"))

is_attached_as <- function(callee, name) {
  holds_it <- function(place) identical(get0(name, as.environment(place), inherits = FALSE), callee)
  typeof(callee) == "closure" && isNamespace(topenv(environment(callee))) &&
    !is.null(Find(holds_it, seq_along(search())[-1L]))
}

# The trials print nothing, and leave R's random numbers as they were.
agrees_with_builtin <- function(callee, name) {
  trials <- trial_arguments(name)
  seed <- globalenv()$.Random.seed
  on.exit(restore_seed(seed))
  draws <- isTRUE(builtins[[name]]$draws) || name %in% c("sample", "sample.int")
  outcome <- function(f, arguments) {
    if (draws) set.seed(1L)
    tryCatch(list(do.call(f, arguments)), error = function(error) NULL)
  }
  differs <- function(arguments) {
    expected <- outcome(builtin_function(name), arguments)
    !is.null(expected) && !identical(outcome(callee, arguments), expected)
  }
  utils::capture.output(different <- suppressMessages(suppressWarnings(Find(differs, trials))))
  length(trials) > 0L && is.null(different)
}

restore_seed <- function(seed) {
  if (!is.null(seed)) {
    assign(".Random.seed", seed, globalenv()) # nolint: object_name_linter.
  } else if (exists(".Random.seed", globalenv(), inherits = FALSE)) {
    rm(".Random.seed", envir = globalenv())
  }
}

# Lists of arguments to try: each number alone, each pair, and a spread of longer lists. There are
# none for control flow, whose meaning is in what it leaves unevaluated.
trial_arguments <- function(name) {
  row <- builtins[[name]]
  if (!is.null(syntax_resolvers[[name]]) && !name %in% c("list", "ifelse")) {
    return(list())
  }
  numbers <- list(0, 1, -1, 0.25, 0.5, 2.5, -7.125, 10, 0L, 3L, -2L, TRUE, FALSE, NA, NA_real_, NaN)
  if (!is.null(row)) numbers <- c(numbers, 1e-300, 1e300, -1e300, Inf, -Inf, .Machine$integer.max)
  if (is.null(row)) numbers <- c(numbers, list(c(2.5, -1, 2.5), c(3L, NA, 1L), c(TRUE, FALSE)))
  count <- length(numbers)
  first <- rep(seq_len(count), each = count)
  second <- rep(seq_len(count), count)
  longer <- function(size) {
    Map(function(i, j) numbers[c(i, j, (i * 1:3 + j) %% count + 1L)[seq_len(size)]], first, second)
  }
  most <- if (is.null(row) || takes_many(row)) 3L else min(length(formals(row$signature)), 5L)
  trials <- c(lapply(numbers, list), unlist(lapply(seq_len(most)[-1L], longer), recursive = FALSE))
  if (isTRUE(row$draws)) {
    return(lapply(trials, function(arguments) c(1, arguments[-1L])))
  }
  takes_na_rm <- name %in% names(fold_types) || "na.rm" %in% row$flags
  c(trials, if (takes_na_rm) lapply(trials, c, na.rm = TRUE))
}
