# Results as users save and join them.

# Marks a result with the version of its columns. Adding a column at the end leaves the version as
# it is, since the methods read an older result through with_columns().
stamp_format <- function(result, class = NULL) {
  structure(result, class = c(class, "data.frame"), cur_format = 1L)
}

# `x`, with those columns of `blanks` that it lacks.
with_columns <- function(x, blanks) {
  for (name in setdiff(names(blanks), names(x))) x[[name]] <- rep(blanks[[name]], nrow(x))
  x
}

# As rbind() of `arguments`, where only some of the tables may have the columns of `later`.
rbind_results <- function(arguments, later) {
  is_table <- vapply(arguments, is.data.frame, NA)
  in_use <- names(later) %in% unlist(lapply(arguments[is_table], names))
  arguments[is_table] <- lapply(arguments[is_table], with_columns, later[in_use])
  do.call(rbind.data.frame, arguments)
}
