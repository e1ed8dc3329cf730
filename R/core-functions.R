# Telling whose a function is.

is_part_of_r <- function(callee) {
  env <- environment(callee)
  is.null(env) ||
    (isNamespace(env) && getNamespaceName(env) %in% c("base", "stats", "utils", "methods"))
}

is_part_of_cur <- function(f) {
  typeof(f) == "closure" &&
    (identical(topenv(environment(f)), topenv()) || !is.null(environment(f)[[".cur_version"]]))
}
