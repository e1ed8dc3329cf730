#' What stays on the device
#'
#' @name vector_operations
NULL
