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
#' @seealso [vector_operations] for the list.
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
device_versions <- local({
  versions <- NULL
  function() {
    if (is.null(versions)) versions <<- make_versions()
    versions
  }
})

make_versions <- function() {
  on_device <- c(
    lapply(closure_builtins(), builtin_on_device),
    lapply(stats::setNames(nm = c("pmin", "pmax")), device_extreme),
    lapply(stats::setNames(nm = setdiff(names(summary_statistics), "mean")), device_summary),
    ifelse = device_ifelse, "%in%" = device_in, c = device_c, drop = device_drop,
    matrix = device_matrix, which.max = device_which(1), which.min = device_which(-1),
    var = device_var, sd = device_sd, cov = device_covariance(FALSE), cor = device_covariance(TRUE),
    weighted.mean = device_weighted_mean, max.col = device_max_col,
    rowSums = margin_sums("sum", FALSE), colSums = margin_sums("sum", TRUE),
    rowMeans = margin_sums("mean", FALSE), colMeans = margin_sums("mean", TRUE),
    class = unmarked_class, is.vector = unmarked_is_vector,
    lapply(stats::setNames(nm = c("identical", "all.equal")), compare_unmarked)
  )
  c(
    Map(new_version, names(on_device), on_device),
    outer = outer_version, sweep = sweep_version, apply = apply_version,
    "%o%" = function(X, Y) outer_version(X, Y) # nolint: object_name_linter.
  )
}

r_function <- function(name) get(name, asNamespace("stats"))

# `on_device` takes R's arguments, and gives NULL to leave the call to R. The call names R's
# function, so that its errors do.
new_version <- function(name, on_device) {
  scope <- list2env(list(on_device = on_device, original = r_function(name)), parent = topenv())
  assign(name, scope$original, scope)
  eval(bquote(function(...) if (is.null(result <- on_device(...))) .(as.name(name))(...) else result), scope)
}

# R's function of which `f` is the device version, or else `f`.
original_of <- function(f) {
  is_ours <- typeof(f) == "closure" && identical(topenv(environment(f)), topenv())
  name <- if (is_ours) Find(function(name) identical(f, device_versions()[[name]]), names(device_versions()))
  if (is.null(name)) f else r_function(name)
}

# These would otherwise see the mark that is in a device vector's class.

unmarked_class <- function(x) {
  if (is_marked(x)) own_class(x) %||% if (is.array(x)) c(if (is.matrix(x)) "matrix", "array") else class(vector(typeof(x)))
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
