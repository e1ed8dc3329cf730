# The option `cur.<name>`, or else the variable `CUR_<NAME>`, or else NULL.
setting <- function(name, option = paste0("cur.", name), variable = paste0("CUR_", toupper(name))) {
  value <- getOption(option)
  if (!is.null(value)) {
    return(value)
  }
  value <- Sys.getenv(variable)
  if (nzchar(value)) value
}

means_auto <- function(x) is_string(x) && nzchar(x) && startsWith("auto", tolower(x))

# The length from which with_cuda() uses the device, or NA for "auto".
threshold_setting <- function() {
  given <- setting("threshold", "cur.threshold", "CUR_THRESHOLD")
  if (is.null(given) || means_auto(given)) {
    return(NA_real_)
  }
  length <- if (is_string(given)) quietly(as.double(given)) else given
  if (!is.numeric(length) || length(length) != 1L || !isTRUE(length >= 0)) {
    cur_abort("argument", paste(
      'The option `cur.threshold`, or the variable CUR_THRESHOLD, must be "auto" or a length,',
      "such as 1e6."
    ))
  }
  max(length, 2)
}
