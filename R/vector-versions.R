#' Attach the device versions of R's functions
#'
#' Many of R's functions, such as `ifelse()`, `pmax()`, `dnorm()`, `var()` and `rowSums()`, look for
#' no method, and so would download a [device vector][as_cuda]. `use_cuda()` puts versions of them
#' on the search path, which stay on the device, and which call R's own when no argument is a device
#' vector. `library(cur)` alone masks nothing.
#'
#' The code of a package does not see the search path first. Give its functions to [as_cuda()].
#'
#' @param on `TRUE` to attach the versions, and `FALSE` to detach them.
#' @return Whether they were attached before, invisibly.
#' @seealso [as_cuda()], which says what stays on the device.
#' @examples
#' before <- use_cuda()
#' is_cuda(pmax(as_cuda(c(-1, 2)), 0))
#' use_cuda(before)
#' @export
use_cuda <- function(on = TRUE) {
  if (!is_flag(on)) cur_abort("argument", "`on` must be TRUE or FALSE.")
  was_on <- versions_place %in% search()
  if (was_on) detach(versions_place, character.only = TRUE)
  # R CMD check takes any attach() for a side effect, but here it is the whole purpose.
  if (on) do.call("attach", list(device_versions(), name = versions_place, warn.conflicts = FALSE))
  invisible(was_on)
}

versions_place <- "cur:versions"

# Made at first use, since they hold R's own functions, which must be those of the running R.
device_versions <- made_once(function() make_versions())

make_versions <- function() {
  on_device <- c(
    lapply(closure_builtins(), builtin_on_device),
    lapply(stats::setNames(nm = c("pmin", "pmax")), device_extreme),
    lapply(stats::setNames(nm = setdiff(names(summary_statistics), "mean")), device_summary),
    lapply(product_turns, device_product),
    ifelse = device_ifelse, "%in%" = device_in, c = device_c, drop = device_drop,
    array = device_array, as.matrix = device_as_matrix,
    matrix = device_matrix, which.max = device_which(1), which.min = device_which(-1),
    var = device_var, sd = device_sd, cov = device_covariance(FALSE), cor = device_covariance(TRUE),
    weighted.mean = device_weighted_mean, max.col = device_max_col,
    rowSums = margin_sums("sum", FALSE), colSums = margin_sums("sum", TRUE),
    rowMeans = margin_sums("mean", FALSE), colMeans = margin_sums("mean", TRUE),
    which = device_which_true, order = device_order, rank = device_rank, match = device_match,
    factor = device_factor, as.factor = device_as_factor, findInterval = device_find_interval,
    tabulate = device_tabulate, rowsum = device_rowsum, tapply = device_tapply, ave = device_ave,
    seq_along = device_seq_along, class = unmarked_class, is.vector = unmarked_is_vector,
    lapply(stats::setNames(nm = c("identical", "all.equal")), compare_unmarked)
  )
  versions <- Map(new_version, names(on_device), on_device)
  # A function's name is looked up from where tapply() was called.
  find_function <- quote(if (!is.null(FUN)) FUN <- match.fun(FUN)) # nolint: object_name_linter.
  versions$tapply <- with_first_step(versions$tapply, find_function)
  c(
    versions,
    table = seeing(
      table,
      factor = versions$factor, match = versions$match,
      tabulate = function(...) to_host(versions$tabulate(...))
    ),
    mad = seeing(stats::mad, sort = sort_wholly),
    lapply(stats::setNames(nm = refusing_classes), host_version),
    outer = outer_version, sweep = sweep_version, apply = apply_version,
    "%o%" = function(X, Y) outer_version(X, Y) # nolint: object_name_linter.
  )
}

r_function <- function(name) get(name, asNamespace("stats"))

# `on_device` takes R's arguments, and gives NULL to leave the call to R. All of a script's calls
# come through here, so those on plain values must take few steps.
new_version <- function(name, on_device) {
  original <- r_function(name)
  if (is.primitive(original)) {
    return(primitive_version(name, on_device))
  }
  # ifelse() evaluates only the branches that it needs.
  is_of_interest <- if (name == "ifelse") {
    quote(length(test) > 1L || .any_special(list(test)))
  } else {
    bquote(.any_special(.(supplied_values(original))))
  }
  with_first_step(original, .on_device = on_device, bquote(if (.(is_of_interest)) {
    .result <- .(handing_over(original))
    if (!is.null(.result)) {
      return(.result)
    }
  }))
}

# R's own closure, with `step` before its body. So its parameters, errors and dispatch are R's.
with_first_step <- function(original, step, ...) {
  scope <- list2env(parent = environment(original), list(
    ..., .cur_version = TRUE, .any_special = any_special, .passing_on = passing_on
  ))
  as.function(c(formals(original), call("{", step, body(original))), scope)
}

# R's own closure, which finds the functions in `...` in place of R's.
seeing <- function(original, ...) with_first_step(original, step = NULL, ...)

# Whether any of a list has a class or is a device vector.
any_special <- function(values) .Call(C_any_special, values)

# Code for a list of the arguments of `f` that are not missing.
supplied_values <- function(f) {
  value <- function(name) if (name == "...") name else bquote(if (!missing(.(name))) .(name))
  as.call(c(quote(list), lapply(lapply(names(formals(f)), as.name), value)))
}

# Code that gives `.on_device` the arguments of a call of `f`. Matching the call is slow, and is
# spared when it has just the first parameters, up to any that has a default.
handing_over <- function(f) {
  has_default <- nzchar(as.character(formals(f))) | names(formals(f)) == "..."
  first <- names(formals(f))[cumsum(has_default) == 0L]
  is_given <- lapply(first, function(name) bquote(!missing(.(as.name(name)))))
  is_short <- Reduce(function(a, b) call("&&", a, b), is_given, bquote(nargs() == .(length(first))))
  bquote(if (.(is_short)) {
    .(as.call(c(quote(.on_device), lapply(first, as.name))))
  } else {
    eval(.passing_on(match.call(expand.dots = FALSE)))
  })
}

# From the matched call `dnorm(x = a, sd = 2)`, the call `.on_device(x = x, sd = sd)`.
passing_on <- function(call) {
  supplied <- names(call)[-1L]
  arguments <- `names<-`(lapply(supplied, as.name), replace(supplied, supplied == "...", ""))
  as.call(c(quote(.on_device), arguments))
}

primitive_version <- function(name, on_device) {
  scope <- list2env(list(on_device = on_device), parent = topenv())
  eval(envir = scope, bquote(function(...) {
    if (!.Call(C_any_special, list(...))) {
      return(.(as.name(name))(...))
    }
    on_device(...) %||% dispatching_from(parent.frame(), .(name))(...)
  }))
}

# R's function `name`, which finds the methods that are visible in `frame`.
dispatching_from <- function(frame, name) {
  scope <- new.env(parent = frame)
  scope[[name]] <- r_function(name)
  eval(call("function", formals(function(...) NULL), call(name, quote(...))), scope)
}

# The device versions by R's functions, and R's functions by their versions.
version_tables <- made_once(function() {
  tables <- list(versions = utils::hashtab("address"), originals = utils::hashtab("address"))
  for (name in names(device_versions())) {
    utils::sethash(tables$versions, r_function(name), device_versions()[[name]])
    utils::sethash(tables$originals, device_versions()[[name]], r_function(name))
  }
  tables
})

# The device version of one of R's functions, or else NULL.
version_of <- function(f) utils::gethash(version_tables()$versions, f)

# R's function of which `f` is the device version, or else `f`.
original_of <- function(f) {
  if (is_part_of_cur(f)) utils::gethash(version_tables()$originals, f, f) else f
}

# The functions below would otherwise see the mark that is in a device vector's class.

# These ask is.vector() about their first argument.
refusing_classes <- c("embed", "mahalanobis", "rle", "toeplitz", "writeBin")

host_version <- function(name) {
  first <- as.name(names(formals(r_function(name)))[[1L]])
  step <- bquote(if (.is_marked(.(first))) .(first) <- .fetched(.(first)))
  with_first_step(r_function(name), step, .is_marked = is_marked, .fetched = fetched)
}

unmarked_class <- function(x) {
  if (is_marked(x)) own_class(x) %||% class(empty_like(x))
}

unmarked_is_vector <- function(x, mode = "any") {
  if (is_marked(x)) all(names(own_attributes(x)) == "names") && is.vector(vector(typeof(x)), mode)
}

compare_unmarked <- function(name) {
  function(...) {
    values <- list(...)
    if (any(vapply(values, is_marked, NA))) call_on_host(name, lapply(values, fetched))
  }
}
