#' Run an R function of scalars on every element, in one kernel
#'
#' Translates `f` into CUDA, and returns a function that applies it across vectors on the current
#' device. The result is that of calling `f` on each element. The kernel is compiled on first use
#' for each combination of argument types, by NVRTC for a GPU and by R's C++ compiler for the CPU
#' device.
#'
#' @section Calling the result:
#' Each argument is a logical, integer or double vector, or a buffer. All have one length, or
#' length 1; `.n` gives the length when no argument does. R vectors give R vectors, and any buffer
#' among the arguments gives buffers. With a float buffer, and no double or int64 one, the
#' computation is in float. The range of a `for` loop, and a counter that ends any other loop, are
#' still computed in double, from literals, numbers from outside and R scalars as they are in R.
#'
#' If `f` returns a list, so does the call. If `sum()`, `mean()`, `min()` or `max()` encloses its
#' result, the call reduces over all elements and returns one R number, or an integer64 as
#' [reductions of buffers][buffer_reductions] do.
#'
#' @section What `f` may contain:
#' * Arithmetic, comparison and logic, local variables, and default arguments.
#' * `if`, `ifelse()`, `while`, `repeat`, `break`, `next`, `return()`, and `for` over `from:to`,
#'   `seq_len()`, `seq(from, to, by)` or `c()`.
#' * The [Math][S3groupGeneric] group but for its cumulative members; `atan2()`, `factorial()`,
#'   `lfactorial()`, `pmin()`, `pmax()`, and `min()` and `max()` of several values.
#' * `is.na()`, `is.nan()`, `is.finite()`, `is.infinite()`, `isTRUE()`, `isFALSE()`, `xor()`,
#'   `as.logical()`, `as.integer()`, `as.double()` and `as.numeric()`.
#' * `bitwAnd()`, `bitwOr()`, `bitwXor()`, `bitwNot()`, `bitwShiftL()` and `bitwShiftR()`.
#' * `dnorm()`, `pnorm()`, `qnorm()`, `plogis()` and `qlogis()`.
#' * `runif(1)` and `rnorm(1)`, which [set.seed()] repeats: see [cuda_runif()].
#' * Calls to your own functions, and single numbers from outside, such as `rate`, `model$rate` or
#'   `theta[2]`. Both are looked up at every call, and a changed number needs no compilation.
#'
#' Anything else is a `cur_unsupported_error` whose field `expression` holds the offending code.
#' That includes recursion, a function as an argument or its default, a reduction such as `mean(x)`
#' anywhere but round the result, and any of the functions above that you have redefined. With those
#' that it calls, `f` may nest calls 100 deep, hold 20,000 calls, names and constants, and have 256
#' arguments, captured numbers and results. A function of an attached package, or an S4 generic, may
#' mask one of those above if it gives the same answers on plain numbers, as bit64's `:` does.
#'
#' @section Differences from R:
#' * Where R would stop on an NA condition or an invalid `for` sequence, that element's results are
#'   NA. No warnings are raised.
#' * A value whose type depends on the path taken always has the widest of those types. `from:to`
#'   is of doubles if `from` is a double variable.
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
#' along the functions and numbers that it uses from the global environment, as they are when it is
#' saved, and the restored copy keeps using those.
#'
#' @param f An R function of scalars.
#' @return A function of class `cuda_function`, with the arguments of `f` and `.n`.
#' @seealso [kernel_source()], [cuda_export()], and [buffer_arithmetic] for operators on buffers.
#' @examples
#' decay <- cuda_function(function(x, rate = 2) if (x < 0) 0 else rate * exp(-rate * x))
#' decay(c(-1, 0, 1))
#' decay(to_device(c(-1, 0, 1)), rate = 3)
#'
#' in_circle <- cuda_function(function() mean(runif(1)^2 + runif(1)^2 < 1))
#' 4 * in_circle(.n = 1e5)
#' @export
cuda_function <- function(f) {
  label <- if (is.symbol(substitute(f))) symbol_text(substitute(f)) else "function"
  if (missing(f) || !is.function(f)) {
    cur_abort("argument", "`f` must be an R function, such as `function(x) sqrt(x)`.")
  }
  if (is_part_of_r(original_of(f))) refuse_unwrapped(original_of(f))
  if (inherits(f, "cuda_function")) {
    return(f)
  }
  if (any(c("...", ".n") %in% names(formals(f)))) {
    cur_abort("argument", "`f` cannot take `...` or `.n`. Give each argument a name of its own.")
  }
  home <- new_function_home(f, label)
  # Refuses what cannot be translated now, and not at the first call.
  keep_globals(home$.record$saved, list(translate_session(function_session(home))))
  extras <- formals(function(..., .n = NULL) NULL)
  wrapper <- as.function(c(formals(f), extras, quote(.run_function())), home)
  structure(wrapper, class = c("cuda_function", "function"))
}

# R's functions are translated where they are called, and not from their bodies.
refuse_unwrapped <- function(f) {
  name <- name_among(f, c(names(builtins), "sum", "mean", "ifelse"))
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

# The body of every cuda_function. That is saved with it, so this name must stay.
.run_function <- function() {
  frame <- parent.frame()
  session <- function_session(parent.env(frame))
  call <- supplied_arguments(session, frame)
  plan <- NULL
  outputs <- with_input_attributes(call$inputs, function(inputs) {
    prepared <- prepare_call(session, inputs)
    plan <<- prepared$plan
    run_function_plan(plan, prepared$inputs, call$n)
  })
  if (plan$kind == "reduce") {
    return(outputs)
  }
  if (plan$is_list) `names<-`(outputs, plan$labels) else outputs[[1L]]
}

# A list with each output, or the value of a reduction.
run_function_plan <- function(plan, inputs, n, as_buffers = plan$inputs$resident,
                              as_integer64 = any(vapply(inputs, is_integer64, NA))) {
  reduction <- plan$reduction
  if (is.null(reduction)) {
    return(run_plan(C_plan_map, plan$cache_name, inputs, plan, n, as_buffers))
  }
  statistic <- summary_statistics[[reduction$name]]
  reduced <- run_plan(C_plan_reduce, plan$cache_name, inputs, plan, n, statistic, plan$outputs)
  reduced_value(reduced, reduction$name, reduction$na_rm, as_integer64)
}

supplied_arguments <- function(session, frame) {
  absent <- eval(session$count_absent, frame)
  if (absent[[1L]] > 0L) {
    cur_abort("argument", paste0(
      "The argument ", first_unused(frame), " is unused. The function takes (",
      toString(c(session$names, ".n")), ")."
    ))
  }
  list(inputs = mget(session$names[absent[-1L] == 0L], frame), n = frame$.n)
}

# By its name, or else by its code.
first_unused <- function(frame) {
  unused <- eval(as.call(list(substitute, quote(list(...)))), frame)[2L]
  text <- c(names(unused), "")[[1L]]
  if (!nzchar(text)) text <- strtrim(deparse(unused[[1L]], nlines = 1L), 40L)
  paste0("`", text, "`")
}

# The plan that serves these inputs, and the inputs with the captured numbers and seed added.
# A translation is kept with its function, since it holds only while the names that it used do.
prepare_call <- function(session, inputs) {
  signature <- native(C_input_signature, inputs)
  given <- if (length(inputs) < length(session$names)) match(names(inputs), session$names)
  key <- paste(c("inputs:", signature, given), collapse = " ")
  plan <- session$translations[[key]]
  captures <- if (!is.null(plan)) current_captures(plan)
  if (is.null(captures)) {
    plan <- translate_session(session, names(inputs), signature)
    session$translations[[key]] <- plan
    captures <- current_captures(plan)
    if (is.null(captures)) {
      cur_abort("unsupported", "A name that the function uses changes each time that it is read.")
    }
  }
  session$latest <- plan
  list(plan = plan, inputs = c(inputs, captures, if (plan$random) list(cuda_seed())))
}

# By default for double vectors.
translate_session <- function(session, names = session$names,
                              signature = toString(rep("double vector", length(names)))) {
  plan <- translate_plan(session$definition, session$label, names, signature, session$saved)
  cache_name <- paste(checksum(charToRaw(plan$source)), collapse = "")
  c(plan, signature = signature, cache_name = cache_name)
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
  } else if (is.null(current_captures(plan))) {
    plan <- translate_session(session, plan$inputs$names, plan$signature)
  }
  program_source(generated_program(plan), format)
}
