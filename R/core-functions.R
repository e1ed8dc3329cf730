# Telling whose a function is.

is_part_of_r <- function(callee) {
  env <- environment(callee)
  is.null(env) ||
    (isNamespace(env) && getNamespaceName(env) %in% c("base", "stats", "utils", "methods"))
}

is_part_of_cur <- function(f) typeof(f) == "closure" && identical(topenv(environment(f)), topenv())

# One of the functions of base, stats, utils or graphics, whatever is attached.
r_function <- function(name) get(name, asNamespace("stats"))

# The function of which `f` is a device version, or a copy from as_cuda(), or else `f`.
original_of <- function(f) {
  scope <- if (is_part_of_cur(f)) environment(f)
  version <- scope[[".version"]]
  if (is.null(version)) scope[[".original"]] %||% f else r_function(as.character(version$name))
}
