# The option `cur.<name>`, or else the variable `CUR_<NAME>`, or else NULL.
setting <- function(name, option = paste0("cur.", name), variable = paste0("CUR_", toupper(name))) {
  value <- getOption(option)
  if (!is.null(value)) {
    return(value)
  }
  value <- Sys.getenv(variable)
  if (nzchar(value)) value
}
