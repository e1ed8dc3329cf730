# The option `cur.<name>`, or else the variable `CUR_<NAME>`, or else NULL.
setting <- function(name) {
  value <- getOption(paste0("cur.", name))
  if (!is.null(value)) {
    return(value)
  }
  value <- Sys.getenv(paste0("CUR_", toupper(name)))
  if (nzchar(value)) value
}
