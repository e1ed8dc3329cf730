# Tables of results as users save and join them, across versions of cur.

# Marks a result with the version of its columns. A new column leaves the version as it is: it goes
# at the end, and into `added_columns`.
stamp_format <- function(result, class = NULL) {
  structure(result, class = c(class, "data.frame"), cur_format = 1L)
}

# For each class of result, the columns that a saved one may lack, each as a missing value.
added_columns <- list(
  cuda_smi = list(
    host = NA_character_, driver = NA_character_, pcie_gen = NA_integer_,
    pcie_gen_max = NA_integer_, pcie_width = NA_integer_, pcie_width_max = NA_integer_,
    ecc_corrected = NA_real_, ecc_uncorrected = NA_real_, throttle = NA_character_,
    alert = NA_character_
  ),
  cuda_bench_bandwidth = list(link_gb_per_s = NA_real_)
)

# `x`, a result of this `class` from any version, with the added columns that it lacks.
upgrade_result <- function(x, class, columns = names(added_columns[[class]])) {
  blanks <- added_columns[[class]]
  for (name in setdiff(intersect(names(blanks), columns), names(x))) {
    x[[name]] <- rep(blanks[[name]], nrow(x))
  }
  x
}

# As rbind() of `arguments`. An added column that any of the tables has is given to them all.
rbind_results <- function(arguments, class) {
  is_table <- vapply(arguments, is.data.frame, NA)
  in_use <- unlist(lapply(arguments[is_table], names))
  arguments[is_table] <- lapply(arguments[is_table], upgrade_result, class, in_use)
  do.call(rbind.data.frame, arguments)
}
