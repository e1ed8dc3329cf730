#' Run an R function on every element, in one kernel
#'
#' Translates `f` into CUDA, and returns a function that applies it across vectors on the current
#' device, much as [mapply()] would. It suits code that is scalar by nature, such as a simulation
#' with one replicate to each element. For code that is written for whole vectors, use
#' [with_cuda()].
#'
#' The results are not always R's. Chiefly, an NA condition gives NA and no error, there are no
#' warnings, and random draws come from cur's own generator. These guides have the rules:
#'
#' * `vignette("r-functions", "cur")`: calling, totals over the elements, errors and saving.
#' * `vignette("function-vectors", "cur")`: vectors within an element, and their limits.
#' * `vignette("function-results", "cur")`: each difference from R, and precision.
#'
#' @section What `f` may contain:
#' Local variables and lists, default arguments, indexing and assignment by index, data from
#' outside, calls of your own functions, and the following. Anything else is a
#' `cur_unsupported_error`, whose field `expression` holds the code.
#'
#' `r paste(function_listing(), collapse = "\n")`
#'
#' @param f An R function of one element.
#' @param whole The names of the arguments that every element sees whole: vectors, matrices, or
#'   lists of them.
#' @param reduce What `sum()` and its kin do with one number. `TRUE`: they reduce over all elements.
#'   `FALSE`: they never do. `NULL` is as `TRUE`, but refuses a function whose meaning would change
#'   if a single number from outside it were a longer vector.
#' @return A function of class `cuda_function`, with the arguments of `f`. Each that is not `whole`
#'   has a value for each element, or one for all. A further argument, `.n`, gives the number of
#'   elements when no other does.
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
