#' Run an R function on every element, in one kernel
#'
#' Translates `f` into CUDA, and returns a function that applies it across vectors on the current
#' device, as [mapply()] would. It suits code that is scalar by nature, such as a simulation with
#' one replicate to each element. For code that is written for whole vectors, use [as_cuda()]. The
#' kernel is compiled on first use for each combination of argument types, by NVRTC for a GPU and by
#' R's C++ compiler for the CPU device.
#'
#' @section Calling the result:
#' An argument is a logical, integer or double vector, a buffer or a device vector. Unless it is
#' named in `whole`, it has a value for each element, or length 1; `.n` gives the number of elements
#' when no argument does. An argument may also be a string, a function or `NULL`.
#'
#' R vectors give R vectors, any buffer among the arguments gives buffers, and any device vector
#' gives device vectors. With a float buffer, and no double or int64 one, the computation is in
#' float. Indices, lengths, the range of a `for` loop, and a counter that ends any other loop are
#' still computed in double, from literals, numbers from outside and R scalars as they are in R.
#'
#' If `f` gives k numbers, the call gives a matrix of k rows and a column for each element. If it
#' gives a list, so does the call. `sum()`, `mean()`, `prod()`, `min()`, `max()`, `any()` and
#' `all()` of one number reduce over all elements, in one pass however many there are. The call then
#' gives what `f` computes from those totals and from arguments of length 1, as plain R values.
#'
#' @section What `f` may contain:
#' * Arithmetic, comparison and logic, local variables and lists, and default arguments.
#' * `if`, `ifelse()`, `switch()`, `for`, `while`, `repeat`, `break`, `next` and `return()`.
#' * The [Math][S3groupGeneric] group; `atan2()`, `factorial()`, `lfactorial()`, `beta()`,
#'   `lbeta()`, `choose()`, `lchoose()`, `pmin()` and `pmax()`.
#' * `is.na()`, `is.nan()`, `is.finite()`, `is.infinite()`, `isTRUE()`, `isFALSE()`, `xor()`,
#'   `is.numeric()`, `as.logical()`, `as.integer()`, `as.double()`, `as.numeric()` and
#'   `as.vector()`.
#' * `bitwAnd()`, `bitwOr()`, `bitwXor()`, `bitwNot()`, `bitwShiftL()` and `bitwShiftR()`.
#' * The density and distribution functions of the normal, uniform, logistic, Cauchy, exponential,
#'   Weibull, log-normal, gamma, chi-squared, t, beta, geometric, Poisson, binomial and negative
#'   binomial, and the quantiles of all but the beta and the last three.
#' * The generators of those families but the logistic and Cauchy, `sample()` and `sample.int()`,
#'   for one draw or several. [set.seed()] repeats them: see [cuda_runif()].
#' * Vectors and matrices that are named in `whole` or come from outside, and local ones from
#'   `c()`, `numeric()`, `integer()`, `logical()`, `rep()`, `:`, `seq()`, `seq_len()`,
#'   `seq_along()`, `vector()` and `matrix()`. They take indices, assignment by index and all of the
#'   above.
#' * On such vectors, the reductions above, and `length()`, `nrow()`, `ncol()`, `dim()`, `var()`,
#'   `sd()`, `median()`, `range()`, `sort()`, `rev()`, `diff()`, `which()`, `which.min()`,
#'   `which.max()`, `anyNA()`, `anyDuplicated()`, `drop()`, `%*%`, `head()`, `tail()`,
#'   `quantile()`, `mad()`, `weighted.mean()`, `cor()`, `cov()`, `%in%`, `match()`, `duplicated()`,
#'   `unique()`, `rank()`, `order()`, `tabulate()` and `findInterval()`.
#' * `sapply()`, `vapply()` and `replicate()`, of a function that gives one number.
#' * Text, with `switch()`, `match.arg()`, `==` and `%in%`; `is.null()`; and functions as values.
#'   These are settled before compiling, so each choice has a kernel of its own.
#' * `stop()` and `stopifnot()`, which raise a `cur_stop_error`. Its message and its field `element`
#'   name the first element that stopped.
#' * Calls to your own functions and to closures such as those of [make.link()], and data from
#'   outside, such as `rate` or `model$theta`. Both are looked up at every call, and changed data
#'   needs no compilation unless it changes the length of a local vector.
#'
#' Anything else is a `cur_unsupported_error` whose field `expression` holds the offending code.
#' That includes recursion, and a part of an argument that is not `whole`. A local vector holds at
#' most 4,096 numbers, or 1,024 if the call gives no bound on its length. To be returned or changed
#' by index, its length must be known when the call is made. One that is only reduced or looped over
#' is never stored, and has no such limit. With those that it calls, `f` may nest calls 100 deep,
#' hold 20,000 calls, names and constants, keep 32,768 numbers in local vectors, and have 256
#' arguments, captured numbers and results.
#'
#' @section Differences from R:
#' * Where R would stop on an NA condition or an invalid range, that element's results are NA. No
#'   warnings are raised.
#' * Where a vector's length or type would depend on the data, as for an index of 0, an assignment
#'   past the end or `sort()` of an NA, the call raises a `cur_unsupported_error`.
#' * A value whose type depends on the path taken always has the widest of those types. `from:to`
#'   is of doubles if `from` is a double variable.
#' * Names that depend on the data, as those of `sort(x)` and `x[i]` do, are dropped.
#' * Transcendental functions may differ in the last digits, and `%%` is exact for any quotient.
#' * An int64 with a double gives a double, or NA where that would lose digits that bit64 keeps.
#'   Comparisons are exact, and `floor()`, `round()` and their kin give an int64.
#' * In float, a condition on the data can end a loop a step sooner or later than in R.
#' * Arguments of your own functions are evaluated even if unused, so they must end.
#' * On a GPU, float arithmetic turns NA into NaN. A NaN result is NA if any input of that element
#'   was.
#' * Ctrl-C cannot stop a loop that never ends.
#'
#' @section Saving:
#' The result survives [saveRDS()] and the trip to a worker, and compiles again there. It takes
#' along the functions and data that it uses from the global environment, as they are when it is
#' saved, and the restored copy keeps using those. A buffer's contents are not saved.
#'
#' @param f An R function of one element.
#' @param whole The names of the arguments that every element sees whole: vectors, matrices, or
#'   lists of them.
#' @param reduce What `sum()` and its kin do with one number. `TRUE`: they reduce over all elements.
#'   `FALSE`: they never do. `NULL` is as `TRUE`, but refuses a function whose meaning would change
#'   if a single number from outside it were a longer vector.
#' @return A function of class `cuda_function`, with the arguments of `f` and `.n`.
#' @seealso [kernel_source()], [cuda_export()], and [buffer_arithmetic] for operators on buffers.
#' @examples
#' decay <- cuda_function(function(x, rate = 2) if (x < 0) 0 else rate * exp(-rate * x))
#' decay(c(-1, 0, 1))
#' decay(to_device(c(-1, 0, 1)), rate = 3)
#'
#' resample <- cuda_function(function(x) median(sample(x, replace = TRUE)), whole = "x")
#' quantile(resample(precip, .n = 1000), c(0.025, 0.975))
#'
#' in_circle <- cuda_function(function() mean(runif(1)^2 + runif(1)^2 < 1))
#' 4 * in_circle(.n = 1e5)
#' @export
cuda_function <- function(f, whole = NULL, reduce = NULL) {
  label <- if (is.symbol(substitute(f))) symbol_text(substitute(f)) else "function"
  if (missing(f) || !is.function(f)) {
    cur_abort("argument", "`f` must be an R function, such as `function(x) sqrt(x)`.")
  }
  name <- called_name(as.call(list(substitute(f))))
  f <- original_of(f)
  check_not_rs_own(f, name)
  if (inherits(f, "cuda_function")) {
    if (is.null(whole) && is.null(reduce)) {
      return(f)
    }
    whole <- whole %||% session_of(f)$whole
    reduce <- reduce %||% session_of(f)$reduce
    f <- session_of(f)$definition
  }
  if (!is.null(reduce) && !is_flag(reduce)) {
    cur_abort("argument", "`reduce` must be TRUE, FALSE or NULL.")
  }
  if (any(c("...", ".n") %in% names(formals(f)))) {
    cur_abort("argument", "`f` cannot take `...` or `.n`. Give each argument a name of its own.")
  }
  whole <- check_whole_names(whole, as.character(names(formals(f))))
  home <- new_function_home(f, label, whole, reduce)
  # Refuses what cannot be translated now, and not at the first call.
  keep_globals(home$.record$saved, translation_bindings(early_translation(function_session(home))))
  extras <- formals(function(..., .n = NULL) NULL)
  wrapper <- as.function(c(formals(f), extras, quote(.run_function())), home)
  structure(wrapper, class = c("cuda_function", "function"))
}

check_whole_names <- function(whole, names) {
  if (!is.null(whole) && (!is.character(whole) || !all(whole %in% names))) {
    cur_abort("argument", paste0(
      "`whole` must be the names of some of the arguments of `f`, which takes (", toString(names),
      ")."
    ))
  }
  if (length(whole) > 0L) intersect(names, whole)
}

# The translation for double vectors, or NULL if the code depends on more than that.
early_translation <- function(session, ...) {
  tryCatch(
    {
      plan <- translate_session(session, ...)
      if (!is.null(plan[["second"]])) plan$early_second <- early_translation(plan$second)
      plan
    },
    cur_awaits_call_error = function(error) NULL
  )
}

# R's functions are translated where they are called, and not from their bodies.
check_not_rs_own <- function(f, label) {
  name <- if (is_part_of_r(f)) name_among(f, c(value_function_names(), "ifelse"))
  if (is.null(name) && !is_named_part_of_r(f, label)) {
    return(invisible())
  }
  if (is.null(name)) {
    cur_abort("argument", paste(
      "`f` is one of R's own functions, and is not among those in ?cuda_function.",
      "Write it in terms of those, as a function of your own."
    ))
  }
  row <- builtins[[name]]
  count <- if (name %in% c("pmin", "pmax")) 2L else max(row$required, 1L)
  arguments <- if (name == "ifelse") c("test", "yes", "no") else c("x", "y", letters)[1:count]
  operands <- lapply(arguments, as.name)
  if (isTRUE(row$draws)) {
    arguments <- arguments[-1L]
    operands[[1L]] <- 1
  }
  cur_abort("argument", sprintf(
    "`f` is one of R's own functions. Wrap it, as in `function(%s) %s`.",
    toString(arguments), deparse(as.call(c(as.name(name), operands)))
  ))
}

session_of <- function(f) {
  if (typeof(f) != "closure" || !is.list(environment(f)$.record)) refuse_non_kernel()
  function_session(environment(f))
}

#' @export
print.cuda_function <- function(x, ...) {
  cat("<cuda_function>\n")
  definition <- session_of(x)$definition
  source <- attr(definition, "srcref")
  writeLines(if (is.null(source)) deparse(definition) else as.character(source))
  invisible(x)
}

#' @export
kernel_source.cuda_function <- function(k, # nolint: object_name_linter.
                                        format = c("cuda", "ptx"), ...) {
  session <- session_of(k)
  plan <- session$latest
  if (is.null(plan)) {
    plan <- translate_session(session)
  } else if (!names_still_hold(plan)) {
    plan <- early_translation(session, plan$inputs$names, plan$signature)
    if (is.null(plan)) plan <- session$latest
  }
  program_source(generated_program(plan), format)
}
