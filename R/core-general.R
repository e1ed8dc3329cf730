# What any part of the package may need.

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x

# A function that gives what `make()` gave at its first call.
made_once <- function(make) {
  made <- NULL
  function() {
    if (is.null(made)) made <<- make()
    made
  }
}

# The value of `expr`, or NULL if it fails.
quietly <- function(expr) tryCatch(suppressWarnings(expr), error = function(failure) NULL)
